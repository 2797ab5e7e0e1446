"""The edits to the files that many programs read in place of tokenizer.json: vocab.json, vocab.txt and a .model."""

from collections.abc import Collection, Mapping, Sequence

from inspector.checkpoint import file_names as names
from inspector.display import quoted
from inspector.editing.config_draft import with_token_renamed
from inspector.editing.tokenizer_json_draft import with_key_renamed
from inspector.errors import InspectorError
from inspector.formats import json_files
from inspector.formats.sentencepiece import model_file, rewriting
from inspector.formats.source import Source

_MERGES_FILES = ("merges.txt", "vocab.bpe")


def is_older_file(source: Source) -> bool:
    name = source.name.lower()
    is_config = names.is_tokenizer_config(name) or name in (*names.MODEL_CONFIGS, names.TRAINING_RECORD)
    return not is_config and not name.endswith(".jinja")


def is_merges(source: Source) -> bool:
    return source.name.lower().endswith(_MERGES_FILES)


def _with_lines(source: Source, lines: Sequence[str]) -> bytes:
    if list(lines) == source.lines:
        return source.data
    line_end = "\r\n" if "\r\n" in source.text else "\n"
    return line_end.join(lines).encode("utf-8", "surrogatepass")


def with_token(source: Source, token_id: int, old: str, new: str | None) -> bytes:
    """Return the file with a token renamed, or with no new text removed. One that lacks it keeps its bytes."""
    if model_file.looks_like(source):
        return rewriting.with_piece(source, old, new)
    if source.is_json:
        return json_files.rewritten(source, _vocabulary_with(source, old, new))
    lines = list(source.lines)
    if is_merges(source) or lines[token_id : token_id + 1] != [old]:
        return source.data
    if new and new != new.strip().replace("\n", "").replace("\r", ""):
        raise InspectorError(
            f"{source.name} has one token to a line, so it cannot hold {quoted(new)}. Leave the whitespace out."
        )
    lines[token_id : token_id + 1] = [new] if new else []
    return _with_lines(source, lines)


def _vocabulary_with(source: Source, old: str, new: str | None) -> dict[str, object]:
    entries = source.json
    if new is None:
        return {text: value for text, value in entries.items() if text != old}
    if type(entries.get(old)) is int:
        return with_key_renamed(entries, old, new)
    renamed: dict[str, object] = with_token_renamed(entries, old, new)  # Tekken has a list of special tokens.
    return renamed


def _is_vocabulary(source: Source) -> bool:
    return source.is_json and all(type(value) is int for value in source.json.values())


def renumbered(source: Source, new_id_of: Mapping[int, int], dropped: Collection[str]) -> bytes | None:
    """Return the file without the dropped tokens, or None if its format cannot be rewritten."""
    if is_merges(source):
        return source.data
    if model_file.looks_like(source):
        return rewriting.without_pieces(source, dropped)
    if _is_vocabulary(source):
        kept = {text: new_id_of[old] for text, old in source.json.items() if old in new_id_of}
        return json_files.rewritten(source, kept)
    if source.name.lower().endswith(".txt"):
        return _with_lines(
            source, [*(line for old, line in enumerate(source.lines) if line and old in new_id_of), ""]
        )
    return None


def with_more_tokens(source: Source, tokens: Mapping[str, int]) -> bytes | None:
    """Return None for a format that has no list of merges, and so could not make the tokens as they were learned."""
    if is_merges(source):
        return source.data
    return json_files.rewritten(source, source.json | dict(tokens)) if _is_vocabulary(source) else None


def with_merges(source: Source, merges: Sequence[tuple[str, str]]) -> bytes:
    version = [line for line in source.lines[:1] if line.startswith("#version")]
    return _with_lines(source, [*version, *(f"{left} {right}" for left, right in merges), ""])

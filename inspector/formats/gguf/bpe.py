"""A GGUF's BPE tokenizer. The file only names its split, and llama.cpp knows what each name stands for."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from inspector import paths
from inspector.display import quoted
from inspector.engine.definition import Definition
from inspector.engine.models.bpe.alphabets import CharacterRules
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.stages import decoders, normalizers
from inspector.engine.stages.base import Stage
from inspector.engine.stages.patterns import NAMED, Pattern
from inspector.engine.stages.pre_tokenizers import Metaspace, PrependScheme, Split, WhitespaceSplit
from inspector.findings import Case
from inspector.formats.base import TokenizerFile
from inspector.formats.fields import Fields
from inspector.formats.sentencepiece.scored_pieces import PieceType, ScoredPieces, Spacing
from inspector.formats.token_lists import numbered

KINDS = ("gpt2", "gemma4", "whitespace")  # of `tokenizer.ggml.model`


@dataclass(frozen=True, kw_only=True)
class NamedSplit:
    """All that llama.cpp does for a `tokenizer.ggml.pre` name. It is one row of gguf-splits.json."""

    names: Sequence[str]
    patterns: Sequence[str]  # Each cuts the pieces that the one before it left.
    replace: Sequence[Sequence[str]] = ()  # patterns, each with the text that takes its place beforehand
    lowercase: bool = False
    # What merging starts from. Marked characters have ▁ for a space.
    symbols: Literal["bytes", "characters", "marked"] = "bytes"
    uses_unknown: bool = False  # A character with no token becomes the unknown token, and not its bytes.
    ignore_merges: bool = False
    add_bos: bool = False  # where the header is silent
    force_bos: bool = False  # whatever the header says


@cache
def known_splits() -> dict[str, NamedSplit]:
    rows = json.loads((paths.resources() / "gguf-splits.json").read_bytes())
    return {name: NamedSplit(**row) for row in rows for name in row["names"]}


def split_name(fields: Fields) -> str:
    """Return the name that llama.cpp goes by. Only BPE has one."""
    kind = fields.get("model", str)
    if kind == "gemma4":
        return kind
    return fields.get("pre", str, "") if kind in KINDS else ""


def split_of(fields: Fields) -> NamedSplit:
    return known_splits().get(split_name(fields) or "default", known_splits()["gpt-2"])


def texts_under(fields: Fields, key: str) -> list[str]:
    texts = fields.get(key, list)
    if not all(type(text) is str for text in texts):
        raise fields.error(f'"{key}" must be a list of texts')
    return texts


def _with_merges(file: TokenizerFile, fields: Fields, settings: BpeSettings) -> TokenizerFile:
    # Unlike `tokenizers`, llama.cpp goes by the first of two equal merges.
    lines = Counter(texts_under(fields, "merges"))
    merges = []
    cases = []
    for rank, line in enumerate(lines, 1):
        # The left part may itself be a space, so the search for the separator starts after it.
        rest_of_left, _, right = line[1:].partition(" ")
        left = line[:1] + rest_of_left
        missing = settings.missing_from(file.definition.tokens, left, right)
        if missing is None:
            merges.append((left, right))
        else:
            error = fields.error(f"merge {rank:,} needs {quoted(missing)}, which is no token")
            cases.append(Case.of("merge-unknown-token", str(error)))
    cases += [Case.of("duplicate-merge", quoted(line)) for line, count in lines.items() if count > 1]
    model = replace(settings, merges=merges, derived_from="")
    return replace(file.changing(model=model), cases=tuple(cases))


def _bare_definition(
    fields: Fields, pieces: ScoredPieces, split: NamedSplit
) -> tuple[Definition, BpeSettings]:
    """Return the tokens and their notation, and the model's settings without its merges."""
    if split.symbols == "marked":
        settings = pieces.bpe(merging=False)
        return pieces.definition(settings, Spacing(dummy_prefix=False), ""), settings
    tokens, shadowed = numbered(pieces.texts, fields.where)
    if split.symbols == "bytes":
        settings = BpeSettings((), whole_pieces=split.ignore_merges)
        return Definition(tokens, settings, shadowed=shadowed), settings
    unknown_id = fields.get("unknown_token_id", int, -1)
    if split.uses_unknown and 0 <= unknown_id < len(pieces.texts):
        rules = CharacterRules(pieces.texts[unknown_id])
    else:
        rules = CharacterRules(None, byte_fallback=PieceType.BYTE in pieces.types)
    settings = BpeSettings((), rules)
    joining = (decoders.ByteFallback(), decoders.Fuse())
    return Definition(tokens, settings, decoders=joining, shadowed=shadowed), settings


def _normalizers(fields: Fields, split: NamedSplit, spacing: Sequence[Stage]) -> Iterator[Stage]:
    if fields.get("normalizer.nfc", bool, False):
        yield normalizers.NFC()
    yield from spacing
    for pattern, text in split.replace:
        yield normalizers.Replace(Pattern(pattern), text)
    reads_case_key = fields.get("model", str) == "whitespace"
    if split.lowercase or (reads_case_key and fields.get("normalizer.lowercase", bool, False)):
        yield normalizers.Lowercase()


def _pre_tokenizers(fields: Fields, split: NamedSplit) -> Iterator[Stage]:
    if split.symbols == "marked" and fields.get("metaspace.prepend_scheme", str, "") == "first":
        yield Metaspace(prepend_scheme=PrependScheme.FIRST, split=False)
    if fields.get("model", str) == "whitespace":
        yield WhitespaceSplit()
    for source in split.patterns:
        yield Split(Pattern(NAMED.get(source, source)))


def read(fields: Fields, pieces: ScoredPieces) -> TokenizerFile:
    name = split_name(fields)
    split = split_of(fields)
    bare, settings = _bare_definition(fields, pieces, split)
    definition = replace(
        bare,
        normalizers=tuple(_normalizers(fields, split, spacing=bare.normalizers)),
        pre_tokenizers=tuple(_pre_tokenizers(fields, split)),
    )
    file = _with_merges(TokenizerFile(definition, ()), fields, settings)
    if not name:
        return file.assuming(
            "split", "The file does not name its split, so llama.cpp's default is assumed. It is often wrong."
        )
    if name not in known_splits():
        return file.assuming(
            "split",
            f"Warning: the split {quoted(name)} is not known, so GPT-2's is assumed. Choose the right one.",
        )
    return file

"""Telling what a file or a folder holds, by its content."""

import re
from contextlib import suppress
from pathlib import Path

from inspector.errors import InspectorError
from inspector.formats.base import Format
from inspector.formats.source import Folder, Source
from inspector.formats.table import FORMATS, TOKENIZER_JSON, USUAL_NAMES, VOCAB_MERGES
from inspector.formats.vocab_merges import partner

_KNOWN = (
    "tokenizer.json, vocab.json with merges.txt, vocab.txt, a SentencePiece .model, a GGUF or a rank file"
)
_PLAIN_STEM = re.compile(r"vocab|encoder|merges|tokenizer|spiece|tekken|", re.IGNORECASE)
# Keys near the start of a JSON file that holds a whole tokenizer. They spare us parsing every other one.
_TOKENIZER_KEYS = re.compile(r'"(?:added_tokens|pre_tokenizer|normalizer)"\s*:\s*[\[{n]|"default_vocab_size"')
# Only the first part of a model has its tokenizer, and a projector for images has none.
_GGUF_WITHOUT_TOKENIZER = re.compile(r"mmproj|-0*(?:[2-9]|[1-9]\d+)-of-\d+\.gguf$")
# Files that are not JSON and end so are meant as tokenizers, even if they turn out to be damaged.
_ENDINGS = tuple(ending for format in FORMATS for ending in format.endings if ending != ".json")


def sniffed(source: Source) -> Format | None:
    return next((format for format in FORMATS if format.sniff(source)), None)


def format_of(source: Source) -> Format:
    source.refuse_placeholder()
    if format := sniffed(source):
        return format
    if source.is_json:
        raise InspectorError(f"{source.name} is JSON, but not a tokenizer. Open its folder, or {_KNOWN}.")
    raise InspectorError(f"{source.name} is not a tokenizer file. Open {_KNOWN}.")


def looks_like_tokenizer(path: Path) -> bool:
    """Say whether something that was dropped on the window is meant as a tokenizer rather than as text."""
    if path.is_dir():
        return True
    source = Source(path)
    if source.is_json:
        return partner.is_vocabulary(source) or _is_whole_json(source) or "tokenizer" in path.name.lower()
    return sniffed(source) is not None or _has_tokenizer_ending(source)


def holds_tokenizer(path: Path) -> bool:
    """Like `looks_like_tokenizer`, for where a folder could as well be one of texts."""
    try:
        return looks_like_tokenizer(main_file(Folder.on_disk(path)).path if path.is_dir() else path)
    except InspectorError:
        return False


def main_file(folder: Folder) -> Source:
    """Return the file that opening the folder opens."""
    found = leading_files(folder)
    if len(found) == 1:
        return found[0]
    if found:
        names = ", ".join(source.name for source in found[:4])
        raise InspectorError(f"{folder.path} holds several tokenizers ({names}). Open one of those files.")
    raise InspectorError(f"{folder.path} holds no tokenizer. Choose a folder with {_KNOWN}.")


def leading_files(folder: Folder) -> list[Source]:
    """Return the files with the best claim to be the folder's tokenizer. With several, it is ambiguous."""
    if tokenizer_json := folder.get(TOKENIZER_JSON.main_name):
        return [tokenizer_json]
    found = (
        [source for source in folder.top_level if partner.is_named_merges(source)]
        or _whole_tokenizers(folder)
        or partner.merges_in(folder)
        or partner.vocabularies_in(folder)
        or [source for source in folder.top_level if _has_tokenizer_ending(source)]
    )
    plainly_named = [source for source in found if _PLAIN_STEM.fullmatch(source.path.stem)]
    return plainly_named or found


def _whole_tokenizers(folder: Folder) -> list[Source]:
    """Return the files that each hold a tokenizer by themselves."""
    found = []
    for source in folder.top_level[: partner.MOST_FILES_TRIED]:
        if "config" in source.name.lower() or _GGUF_WITHOUT_TOKENIZER.search(source.name):
            continue
        with suppress(InspectorError):
            if _is_whole_json(source) if source.is_json else sniffed(source) not in (None, VOCAB_MERGES):
                found.append(source)
    return found


def _is_whole_json(source: Source) -> bool:
    has_usual_name = source.name.lower() in USUAL_NAMES and not partner.is_vocabulary(source)
    return has_usual_name or bool(_TOKENIZER_KEYS.search(source.opening))


def _has_tokenizer_ending(source: Source) -> bool:
    return source.name.lower().endswith(_ENDINGS)

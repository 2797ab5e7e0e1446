"""Finding the other half of vocab.json + merges.txt, whatever the two are called."""

import re
from collections.abc import Callable
from pathlib import Path

from inspector.errors import InspectorError
from inspector.formats.source import Source, files_in

_VOCABULARY_WORDS, _MERGES_WORDS = "vocab|encoder", "merges?|codes|bpe"
_KIND_WORDS = re.compile(rf"{_VOCABULARY_WORDS}|{_MERGES_WORDS}|json|txt|[\W_]")
_NOT_VOCABULARIES = re.compile(r"added_tokens|config|special_tokens")
_FIRST_ENTRY = re.compile(r'\{\s*"(?:[^"\\]|\\.)*"\s*:\s*\d')
_MERGE_LINE = re.compile(r"[^ \t]+[ \t]+[^ \t]+(?:[ \t]+\d+)?")
_MOST_FILES_TRIED = 200


def is_named_vocabulary(path: Path) -> bool:
    return bool(re.search(rf"({_VOCABULARY_WORDS}).*\.json", path.name.lower()))


def is_named_merges(path: Path) -> bool:
    name = path.name.lower()
    return bool(re.search(r"merges|\.bpe$", name)) and path.suffix.lower() in ("", ".txt", ".bpe")


def looks_like_vocabulary(source: Source) -> bool:
    return bool(_FIRST_ENTRY.match(source.opening)) and not _NOT_VOCABULARIES.search(source.name.lower())


def looks_like_merges(source: Source) -> bool:
    if source.opening.startswith("#version"):
        return True
    lines = [line.strip(" \t") for line in re.split(r"[\r\n]+", source.opening)]
    lines = [line for line in lines[: max(len(lines) - 1, 1)] if line]
    # The first merge can only join two base symbols, which tells it from any other two words.
    opens_with_symbols = bool(re.match(r"[^ \t][ \t]+([^ \t](</w>)?|</w>)\s", source.opening + "\n"))
    return opens_with_symbols and "\0" not in source.opening and all(map(_MERGE_LINE.fullmatch, lines))


def _model_name(path: Path) -> str:
    """Return what is left of a file's name without the words for its kind: `mine` for mine-vocab.json."""
    return _KIND_WORDS.sub("", path.name.lower())


def _candidates(folder: Path, named: Callable[[Path], bool], looks: Callable[[Source], bool]) -> list[Path]:
    paths = sorted(files_in(folder).values())
    return [path for path in paths if named(path)] or [
        path for path in paths[:_MOST_FILES_TRIED] if _readable_and(looks, path)
    ]


def _readable_and(looks: Callable[[Source], bool], path: Path) -> bool:
    try:
        return looks(Source(path))
    except InspectorError:
        return False


def merges_in(folder: Path) -> list[Path]:
    return _candidates(folder, is_named_merges, looks_like_merges)


def vocabularies_in(folder: Path) -> list[Path]:
    return _candidates(folder, is_named_vocabulary, looks_like_vocabulary)


def partner_of(path: Path, candidates: list[Path], rivals: list[Path]) -> Path | None:
    """Choose the candidate with the same model name, or else the only one that no rival's name claims."""
    candidates = [candidate for candidate in candidates if candidate != path]
    namesakes = [candidate for candidate in candidates if _model_name(candidate) == _model_name(path)]
    claimed = {_model_name(rival) for rival in rivals}
    choices = namesakes or [candidate for candidate in candidates if _model_name(candidate) not in claimed]
    if len(choices) > 1:
        raise InspectorError(
            f"{path.name} could belong with {' or '.join(choice.name for choice in choices[:4])}. "
            "Put the two files that belong together in a folder of their own."
        )
    return choices[0] if choices else None

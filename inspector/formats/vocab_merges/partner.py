"""Finding the other half of vocab.json + merges.txt, whatever the two are called."""

import re
from collections.abc import Callable
from contextlib import suppress

from inspector.errors import InspectorError
from inspector.formats.source import Folder, Source

MOST_FILES_TRIED = 200  # in one folder, when their names say nothing

_VOCABULARY_WORDS = "vocab|encoder"
_KIND_WORDS = re.compile(rf"{_VOCABULARY_WORDS}|merges?|codes|bpe|json|txt|[\W_]")
_NOT_VOCABULARIES = re.compile(r"added_tokens|config|special_tokens")
_FIRST_ENTRY = re.compile(r'\{\s*"(?:[^"\\]|\\.)*"\s*:\s*\d')
_MERGE_LINE = re.compile(r"[^ \t]+[ \t]+[^ \t]+(?:[ \t]+\d+)?")
# The first merge can only join two base symbols, which tells it from any other two words.
_FIRST_MERGE = re.compile(r"[^ \t][ \t]+([^ \t](</w>)?|</w>)\s")


def is_named_vocabulary(source: Source) -> bool:
    return bool(re.search(rf"({_VOCABULARY_WORDS}).*\.json", source.name.lower()))


def is_named_merges(source: Source) -> bool:
    has_merges_ending = source.path.suffix.lower() in ("", ".txt", ".bpe")
    return has_merges_ending and bool(re.search(r"merges|\.bpe$", source.name.lower()))


def _opens_like_vocabulary(source: Source) -> bool:
    return bool(_FIRST_ENTRY.match(source.opening)) and not _NOT_VOCABULARIES.search(source.name.lower())


def _opens_like_merges(source: Source) -> bool:
    if source.opening.startswith("#version"):
        return True
    if "\0" in source.opening or not _FIRST_MERGE.match(source.opening + "\n"):
        return False
    lines = [line.strip(" \t") for line in re.split(r"[\r\n]+", source.opening)]
    whole_lines = lines[:-1] or lines  # The opening may end in the middle of a line.
    return all(_MERGE_LINE.fullmatch(line) for line in whole_lines if line)


def is_vocabulary(source: Source) -> bool:
    return _opens_like_vocabulary(source) or is_named_vocabulary(source)


def is_merges(source: Source) -> bool:
    return _opens_like_merges(source) or is_named_merges(source)


def _candidates(
    folder: Folder, is_named: Callable[[Source], bool], opens_like: Callable[[Source], bool]
) -> list[Source]:
    """Go by the files' names, and by their content only if no name fits."""
    found = [source for source in folder.top_level if is_named(source)]
    if not found:
        for source in folder.top_level[:MOST_FILES_TRIED]:
            with suppress(InspectorError):
                if opens_like(source):
                    found.append(source)
    return found


def merges_in(folder: Folder) -> list[Source]:
    return _candidates(folder, is_named_merges, _opens_like_merges)


def vocabularies_in(folder: Folder) -> list[Source]:
    return _candidates(folder, is_named_vocabulary, _opens_like_vocabulary)


def _model_name(source: Source) -> str:
    """Return what is left of a file's name without the words for its kind: `mine` for mine-vocab.json."""
    return _KIND_WORDS.sub("", source.name.lower())


def _partner_of(source: Source, candidates: list[Source], rivals: list[Source]) -> Source | None:
    """Choose the candidate with the same model name, or else the only one that no rival's name claims."""
    candidates = [candidate for candidate in candidates if candidate.path != source.path]
    namesakes = [candidate for candidate in candidates if _model_name(candidate) == _model_name(source)]
    claimed = {_model_name(rival) for rival in rivals}
    choices = namesakes or [candidate for candidate in candidates if _model_name(candidate) not in claimed]
    if len(choices) > 1:
        raise InspectorError(
            f"{source.name} could belong with {' or '.join(choice.name for choice in choices[:4])}. "
            "Put the two files that belong together in a folder of their own."
        )
    return choices[0] if choices else None


def both_halves(source: Source, folder: Folder) -> tuple[Source | None, Source | None]:
    """Return the vocabulary and the merges, given either. The other may be missing."""
    if is_merges(source):
        return _partner_of(source, vocabularies_in(folder), rivals=merges_in(folder)), source
    _ = source.json  # A damaged file is reported as that, rather than as lacking its merges.
    return source, _partner_of(source, merges_in(folder), rivals=vocabularies_in(folder))

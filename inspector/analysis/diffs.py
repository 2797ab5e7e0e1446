"""The difference between two texts: as the lines of a unified diff, and with the changed words marked."""

import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

HEADING = "@"
SAME = " "
REMOVED = "-"
ADDED = "+"

_WORD = re.compile(r"\w+|[ \t]+|.", re.DOTALL)
_MAX_COMPARED_WORDS = 1500  # Matching takes quadratic time or worse, so a longer stretch is marked whole.
_LONG_TEMPLATE_LINE = 200
_BEFORE_STATEMENT = re.compile(r"(?<=[^ \t\n])(?=[ \t]*\{%)")


class Run(NamedTuple):
    """A stretch of a line that either changed or did not."""

    text: str
    changed: bool = False


class DiffLine(NamedTuple):
    """One line of a difference. Its text ends in a line feed only where that itself changed."""

    sign: str  # HEADING, SAME, REMOVED or ADDED
    runs: tuple[Run, ...]


def heading(text: str) -> DiffLine:
    return DiffLine(HEADING, (Run(text),))


def lines_of(sign: str, runs: Iterable[Run]) -> Iterator[DiffLine]:
    """Cut one side of a change into lines."""
    line: list[Run] = []
    for text, changed in runs:
        *ended, rest = text.split("\n")
        for part in ended:
            yield DiffLine(sign, (*line, Run(part + "\n" if changed else part, changed)))
            line = []
        if rest:
            line.append(Run(rest, changed))
    if line:
        yield DiffLine(sign, tuple(line))


def _runs(words: Sequence[str], same: set[int]) -> list[Run]:
    return [
        Run("".join(words[index] for index in indices), changed)
        for changed, indices in groupby(range(len(words)), key=lambda index: index not in same)
    ]


def _shared_length(old: Iterable[str], new: Iterable[str]) -> int:
    length = 0
    for mine, theirs in zip(old, new, strict=False):
        if mine != theirs:
            break
        length += 1
    return length


def _matching_blocks(old: list[str], new: list[str]) -> Iterator[tuple[int, int, int]]:
    """Yield where each stretch of shared words starts on either side, and its length."""
    head = _shared_length(old, new)
    tail = _shared_length(reversed(old[head:]), reversed(new[head:]))
    yield 0, 0, head
    yield len(old) - tail, len(new) - tail, tail
    old_middle = old[head : len(old) - tail]
    new_middle = new[head : len(new) - tail]
    if max(len(old_middle), len(new_middle)) <= _MAX_COMPARED_WORDS:
        for old_start, new_start, length in difflib.SequenceMatcher(
            None, old_middle, new_middle
        ).get_matching_blocks():
            yield head + old_start, head + new_start, length


def _marked_change(lines: Sequence[str]) -> Iterator[DiffLine]:
    """Compare the removed lines of one change with the added ones, word by word."""
    old = _WORD.findall("".join(line[1:] + "\n" for line in lines if line.startswith(REMOVED)))
    new = _WORD.findall("".join(line[1:] + "\n" for line in lines if line.startswith(ADDED)))
    if not (old and new):  # Whole lines came or went, which their signs say.
        yield from (DiffLine(line[0], (Run(line[1:]),)) for line in lines)
        return
    same_in_old: set[int] = set()
    same_in_new: set[int] = set()
    for old_start, new_start, length in _matching_blocks(old, new):
        same_in_old.update(range(old_start, old_start + length))
        same_in_new.update(range(new_start, new_start + length))
    yield from lines_of(REMOVED, _runs(old, same_in_old))
    yield from lines_of(ADDED, _runs(new, same_in_new))


def _with_names_as_headings(lines: list[str]) -> list[str]:
    """A pair of lines names two files only if a hunk starts next. Otherwise "--- a" is the removal of "-- a"."""
    for index, (old, new, hunk) in enumerate(zip(lines[:-2], lines[1:], lines[2:], strict=False)):
        if old.startswith("--- ") and new.startswith("+++ ") and hunk.startswith("@@"):
            lines[index] = f"Lines with - are in {old[4:]}"
            lines[index + 1] = f"Lines with + are in {new[4:]}"
    return lines


def marked(unified: Iterable[str]) -> Iterator[DiffLine]:
    """Mark the changed words in the lines of a unified diff. The lines may keep their line feeds."""
    lines = _with_names_as_headings([line.removesuffix("\n") for line in unified])
    for is_change, group in groupby(lines, key=lambda line: line.startswith((REMOVED, ADDED))):
        if is_change:
            yield from _marked_change(list(group))
            continue
        for line in group:
            yield DiffLine(SAME, (Run(line[1:]),)) if line.startswith(SAME) else heading(line)


def of_templates(old: str, new: str, old_name: str, new_name: str) -> list[str]:
    """Return the unified diff of two chat templates.

    Many are written on one line. Those are broken before each statement, and their own line ends shown as ↵.
    """
    texts = [old, new]
    if any(len(line) > _LONG_TEMPLATE_LINE for text in texts for line in text.split("\n")):
        texts = [_BEFORE_STATEMENT.sub("\n", text.replace("\n", "↵\n")) for text in texts]
    old_lines, new_lines = (text.split("\n") for text in texts)
    return list(difflib.unified_diff(old_lines, new_lines, old_name, new_name, n=2, lineterm=""))

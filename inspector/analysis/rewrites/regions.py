"""Which stretches of a prompt are JSON, which are code, and which are prose.

JSON is recognised here, and not by the `json` module, whose every failure costs a pass over the text before it.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from inspector.progress import Progress, Work

STRING = r'"(?:[^"\\\x00-\x1f]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"'
SPACE = r"[ \t\r\n]*+"
_NUMBER = r"-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?(?:[eE][-+]?[0-9]++)?"
# Python writes NaN and Infinity, though the standard has neither.
_SCALAR = rf"{STRING}|{_NUMBER}|true|false|null|NaN|-?Infinity"
_KEY = rf"{SPACE}{STRING}{SPACE}:"
# A value that is whole, or else the opening of an array or an object, up to its first value.
_VALUE = re.compile(rf"{SPACE}(?:{_SCALAR}|\[{SPACE}\]|\{{{SPACE}\}}|(?P<array>\[)|(?P<object>\{{){_KEY})")
_AFTER_VALUE = {
    "array": re.compile(rf"{SPACE}(?:,|(?P<end>\]))"),
    "object": re.compile(rf"{SPACE}(?:,{_KEY}|(?P<end>\}}))"),
}
# A string is JSON by itself only where it has a line to itself, as in JSON Lines.
_CANDIDATE = re.compile(rf"[\[{{]|^[ \t\ufeff]*+(?P<string>{STRING})(?=[ \t\r]*+$)", re.MULTILINE)
_FENCE = re.compile(r"^[ \t\ufeff]*+(?P<bar>`{3,}+|~{3,}+)(?P<language>[^`\n]*+)$", re.MULTILINE)
_MAX_INDENT = 200
_VALUES_PER_STEP = 5000

Span = tuple[int, int]


class Kind(Enum):
    PROSE = auto()
    CODE = auto()  # a fenced block, but for any JSON in it
    JSON = auto()


class Region(NamedTuple):
    kind: Kind
    start: int
    end: int


def _read_containers(text: str, start: int, limit: int) -> Work[tuple[list[Span], int]]:
    """Read the array or object that starts here. Return its span, and where reading stopped.

    If it proves not to be JSON, the spans are those of the largest arrays and objects in it that are.
    """
    whole: list[Span] = []
    unclosed: list[tuple[str, int]] = []
    position = start
    count = 0
    while value := _VALUE.match(text, position, limit):
        position = value.end()
        count += 1
        if count % _VALUES_PER_STEP == 0:
            yield Progress("Looking for JSON", position, len(text))
        if value.lastgroup:
            unclosed.append((value.lastgroup, value.start(value.lastgroup)))
            continue
        if not unclosed:
            return [(start, position)], position
        while after := _AFTER_VALUE[unclosed[-1][0]].match(text, position, limit):
            position = after.end()
            if not after["end"]:
                break
            _, opened_at = unclosed.pop()
            while whole and whole[-1][0] > opened_at:
                whole.pop()
            whole.append((opened_at, position))
            if not unclosed:
                return whole, position
        else:
            break
    return whole, max(position, start + 1)


def _is_meant_as_json(text: str, start: int, end: int) -> bool:
    """In a sentence, [1, 2] is a citation and [ ] a box to tick. JSON has a string, or lines to itself."""
    if text.find('"', start, end) >= 0:
        return True
    before = text[max(start - _MAX_INDENT, 0) : start].rpartition("\n")[2]
    after = text[end : end + _MAX_INDENT].partition("\n")[0]
    return not (before + after).strip(" \t\r\ufeff")


def _json_spans(text: str, start: int, end: int) -> Work[list[Span]]:
    spans = []
    position = start
    count = 0
    while candidate := _CANDIDATE.search(text, position, end):
        count += 1
        if count % _VALUES_PER_STEP == 0:
            yield Progress("Looking for JSON", position, len(text))
        if candidate["string"]:
            spans.append(candidate.span("string"))
            position = candidate.end()
        else:
            found, position = yield from _read_containers(text, candidate.start(), end)
            spans += [span for span in found if _is_meant_as_json(text, *span)]
    return spans


def _blocks(text: str) -> Iterator[tuple[Region, str]]:
    """Yield the prose and the fenced blocks in turn, each with its language. An open fence runs to the end."""
    position = 0
    opening = None
    for fence in _FENCE.finditer(text):
        if opening is None:
            yield Region(Kind.PROSE, position, fence.start("bar")), ""
            position = fence.start("bar")
            opening = fence
        elif fence["bar"].startswith(opening["bar"]) and not fence["language"].strip():
            yield Region(Kind.CODE, position, fence.end("bar")), opening["language"]
            position = fence.end("bar")
            opening = None
    if opening:
        yield Region(Kind.CODE, position, len(text)), opening["language"]
    else:
        yield Region(Kind.PROSE, position, len(text)), ""


def regions_of(text: str) -> Work[list[Region]]:
    """Divide the whole text into regions. What looks like JSON in a block of another language is code."""
    regions = []
    for block, language in _blocks(text):
        position = block.start
        if not language.strip() or "json" in language.lower():
            for start, end in (yield from _json_spans(text, block.start, block.end)):
                regions += [Region(block.kind, position, start), Region(Kind.JSON, start, end)]
                position = end
        regions.append(Region(block.kind, position, block.end))
    return regions

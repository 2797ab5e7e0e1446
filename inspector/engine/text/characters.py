"""Facts about characters, looked up for whole arrays at once."""

import json
from bisect import bisect_right
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np
import regex

from inspector import paths
from inspector.engine.arrays import Bytes, Mask, in_parts
from inspector.engine.text import CodePoints, code_points, from_code_points

CODE_POINT_COUNT = 0x110000
_NOT_YET_KNOWN = 255
_CACHED_REPLACEMENTS = 1 << 15


class CharacterTable:
    """A number below 255 for each character, worked out the first time that the character is met."""

    def __init__(self, describe: Callable[[str], int]) -> None:
        self._describe = describe
        self._table = np.full(CODE_POINT_COUNT, _NOT_YET_KNOWN, np.uint8)

    def __call__(self, codes: CodePoints) -> Bytes:
        return in_parts(self._look_up, codes)

    def _look_up(self, codes: CodePoints) -> Bytes:
        values = self._table.take(codes)
        if values.max(initial=0) == _NOT_YET_KNOWN:
            for code in np.unique(codes[values == _NOT_YET_KNOWN]).tolist():
                self._table[code] = self._describe(chr(code))
            values = self._table.take(codes)
        return values


@cache
def reference_tables() -> dict[str, Any]:
    """How the reference libraries class characters, which depends on the age of their Unicode tables."""
    tables: dict[str, Any] = json.loads((paths.resources() / "character-tables.json").read_bytes())
    return tables


def is_listed(table: str, character: str) -> bool:
    """Look a character up in one of the reference tables, which holds the starts and ends of ranges in turn."""
    return bisect_right(reference_tables()[table], ord(character)) % 2 == 1


@cache
def listed(table: str) -> CharacterTable:
    """Return `is_listed` for whole arrays."""
    return CharacterTable(partial(is_listed, table))


class CharacterMap:
    """A replacement for each character on its own, of any length."""

    def __init__(self, replacement: Callable[[str], str]) -> None:
        self.replacement = lru_cache(maxsize=_CACHED_REPLACEMENTS)(replacement)
        self.changes = CharacterTable(lambda character: replacement(character) != character)


_ASSIGNED = regex.compile(r"\P{Cn}")
_FIRST_UNASSIGNED = "\u0378"  # Text below it is spared the reading of the reference tables.
_NEVER_ASSIGNED = 0x10FFFF


def _is_newer_than_unicode_16(character: str) -> bool:
    if character < _FIRST_UNASSIGNED:
        return False
    return is_listed("unassigned", character) and bool(_ASSIGNED.match(character))


_newer_than_unicode_16 = CharacterTable(_is_newer_than_unicode_16)


def as_unicode_16(text: str) -> str:
    """Return the text with the characters added since Unicode 16 swapped for an unassigned one.

    The reference libraries class characters by Unicode 16 and `regex` by the latest version, so
    patterns are matched against this text instead. Positions stay the same.
    """
    if text.isascii():
        return text
    codes = code_points(text)
    newer = _newer_than_unicode_16(codes)
    if not newer.any():
        return text
    return from_code_points(np.where(newer, _NEVER_ASSIGNED, codes))


# The classes that the well-known split patterns tell apart. Each is one bit, so that `&` tests for several.
LOWER = 1 << 0
UPPER = 1 << 1
CASELESS = 1 << 2  # a letter with no case
NUMBER = 1 << 3
NEWLINE = 1 << 4
BLANK = 1 << 5  # any other whitespace
COMBINING_MARK = 1 << 6
SYMBOL = 1 << 7  # everything else
LETTER = LOWER | UPPER | CASELESS
WHITESPACE = NEWLINE | BLANK

# One group for each of the bits above, in their order.
_CLASSES = regex.compile(r"(\p{Ll})|([\p{Lu}\p{Lt}])|(\p{L})|(\p{N})|([\r\n])|(\s)|(\p{M})|(.)")


def _class_of(character: str) -> int:
    if _is_newer_than_unicode_16(character):
        return SYMBOL
    match = _CLASSES.match(character)
    if match and match.lastindex:
        return 1 << (match.lastindex - 1)
    return SYMBOL


character_classes = CharacterTable(_class_of)


def is_whitespace(text: str) -> Mask:
    """Return which characters of the text are whitespace."""
    found: Mask = (character_classes(code_points(text)) & WHITESPACE) != 0
    return found

"""Finding tokens and merges by text, ID, rank, hex or regular expression."""

import time
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np
import regex

from inspector import limits
from inspector.display import WHITESPACE_MARKS, quoted
from inspector.engine.arrays import Bytes, Indices, Mask
from inspector.engine.stages.patterns import compiled
from inspector.engine.text import to_bytes, to_text
from inspector.engine.vocabulary import Vocabulary
from inspector.errors import InspectorError

_TOKENS_BETWEEN_CHECKS = 100
_UNMARK = str.maketrans({mark: character for character, mark in WHITESPACE_MARKS.items()})
_NUMBER = regex.compile(r"\s*(#?)(\d[\d,]{0,14})\s*")
_PAIR = regex.compile(r"( ?[^ ]+) (?:\+ )?( ?[^ ]+)")
_HEX_PREFIX = regex.compile(r"0x|\\x|[‹›<>,]", regex.IGNORECASE)
_CLEARLY_HEX = regex.compile(r"(?i)\s*(?:(?:0x|\\x)[0-9a-f]{2}.*|[0-9a-f]{2}(?: [0-9a-f]{2})+\s*)")


class Mode(StrEnum):
    ANY = "Anything"
    TEXT = "Text"
    ID = "ID"
    RANK = "Rank"
    HEX = "Hex bytes"
    REGEX = "Regex"


@dataclass(frozen=True)
class SearchResult:
    """Masks over the rows: all that match, and those that are just what was asked for."""

    matching: Mask
    exact: Mask


class TokenSearch:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary

    @cached_property
    def _texts(self) -> list[str]:
        return [to_text(data) for data in self._vocabulary.all_bytes]

    @cached_property
    def byte_order(self) -> Indices:
        """Each token's place when all are sorted by their bytes."""
        data = self._vocabulary.all_bytes
        return np.argsort(sorted(range(len(data)), key=data.__getitem__))

    def find(
        self,
        query: str,
        mode: Mode,
        ids: Indices,
        ranks: Indices,
        parts: tuple[Indices, Indices] | None = None,
    ) -> SearchResult:
        """Search rows that each have a token and a rank, counted from 0 and -1 for none, and perhaps two parts."""
        if not query:
            return SearchResult(np.ones(len(ids), bool), np.zeros(len(ids), bool))
        matching, exact = np.zeros((2, len(ids)), bool)
        if mode == Mode.REGEX:
            return SearchResult(self._by_regex(query)[ids], exact)
        for needle in self._needles(query, mode):
            holds = self._holding(needle)[ids]
            matching |= holds
            exact |= holds & (self._vocabulary.byte_lengths[ids] == len(needle))
        if mode in (Mode.ANY, Mode.TEXT) and not matching.any() and not (query.isascii() and query.isalnum()):
            # Only as a fallback: the spelling of one token is often the text of quite another.
            matching, exact = (mask[ids] for mask in self._by_spelling(query))
        if parts and mode in (Mode.ANY, Mode.TEXT) and (pair := _PAIR.fullmatch(query)):
            named = self._being(pair[1])[parts[0]] & self._being(pair[2])[parts[1]]
            matching, exact = matching | named, exact | named
        numbered = _by_number(query, mode, ids, ranks)
        return SearchResult(matching | numbered, numbered if numbered.any() else exact)

    @cached_property
    def _packed(self) -> tuple[Bytes, Indices]:
        """All the tokens' bytes end to end, and the token that each belongs to."""
        lengths = self._vocabulary.byte_lengths
        owners = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
        return np.frombuffer(b"".join(self._vocabulary.all_bytes), np.uint8), owners

    def _holding(self, needle: bytes) -> Mask:
        (data, owners), found = self._packed, np.zeros(len(self._vocabulary.spellings), bool)
        if 0 < len(needle) <= len(data):
            starts = np.flatnonzero(data[: len(data) - len(needle) + 1] == needle[0])
            for offset, byte in enumerate(needle):
                starts = starts[data[starts + offset] == byte]
            found[owners[starts[owners[starts] == owners[starts + len(needle) - 1]]]] = True
        return found

    def _being(self, text: str) -> Mask:
        """Which tokens are this one, as people read it or as the file spells it."""
        needle = to_bytes(text.translate(_UNMARK))
        found: Mask = self._holding(needle) & (self._vocabulary.byte_lengths == len(needle))
        if not found.any() and text in self._vocabulary.id_of:
            found[self._vocabulary.id_of[text]] = True
        return found

    def _needles(self, query: str, mode: Mode) -> set[bytes]:
        needles = (
            {to_bytes(query), to_bytes(query.translate(_UNMARK))} if mode in (Mode.ANY, Mode.TEXT) else set()
        )
        if mode == Mode.HEX or (mode == Mode.ANY and _CLEARLY_HEX.fullmatch(query)):
            try:
                needles.add(bytes.fromhex(_HEX_PREFIX.sub(" ", query)))
            except ValueError:
                if mode == Mode.HEX:
                    raise InspectorError(
                        f"{quoted(query)} is not hex. Type two digits a byte, like E2 80."
                    ) from None
        return needles

    def _by_spelling(self, query: str) -> tuple[Mask, Mask]:
        spellings = self._vocabulary.spellings
        return _mask([query in (s or "") for s in spellings]), _mask([query == s for s in spellings])

    def _by_regex(self, query: str) -> Mask:
        search = compiled(query).search
        seconds = limits.pattern_seconds(len(self._texts))
        deadline = time.monotonic() + seconds
        found: list[bool] = []
        try:
            for first in range(0, len(self._texts), _TOKENS_BETWEEN_CHECKS):
                # A time-out costs more than the search itself, and a few characters cannot take long.
                found += [
                    (search(text, 0, None, False) if len(text) < 14 else search(text, timeout=seconds))
                    is not None
                    for text in self._texts[first : first + _TOKENS_BETWEEN_CHECKS]
                ]
                if time.monotonic() > deadline:
                    raise TimeoutError
        except TimeoutError:
            raise InspectorError(
                f"The pattern {quoted(query)} takes too long. Remove its nested repeats."
            ) from None
        return _mask(found)


def _mask(values: list[bool]) -> Mask:
    return np.frombuffer(bytes(values), bool)


def _by_number(query: str, mode: Mode, ids: Indices, ranks: Indices) -> Mask:
    found = np.zeros(len(ids), bool)
    if not (match := _NUMBER.fullmatch(query)):
        if mode in (Mode.ID, Mode.RANK):
            raise InspectorError(f"{quoted(query)} is not a number. Type digits, or search by Text.")
        return found
    number = int(match[2].replace(",", ""))
    if mode == Mode.ID or (mode == Mode.ANY and not match[1]):
        found |= ids == number
    if mode in (Mode.RANK, Mode.ANY) and number > 0:
        found |= ranks == number - 1
    return found

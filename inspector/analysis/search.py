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

_TOKENS_BETWEEN_CHECKS = 100  # of the deadline
# A time-out costs more than the search itself, and no pattern can take long on so few characters.
_LONGEST_WITHOUT_TIMEOUT = 13
_UNMARK = str.maketrans({mark: character for character, mark in WHITESPACE_MARKS.items()})
_NUMBER = regex.compile(r"\s*(#?)(\d[\d,]{0,14})\s*")  # With `#` in front it is a rank.
_PAIR = regex.compile(r"( ?[^ ]+) (?:\+ )?( ?[^ ]+)")  # a merge, as `a b` or `a + b`
_AROUND_HEX = regex.compile(r"0x|\\x|[‹›<>,]", regex.IGNORECASE)
_CLEARLY_HEX = regex.compile(r"(?i)\s*(?:(?:0x|\\x)[0-9a-f]{2}.*|[0-9a-f]{2}(?: [0-9a-f]{2})+\s*)")


class Mode(StrEnum):
    """How a query is to be read."""

    ANY = "Text, ID or bytes"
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
    """A search over one vocabulary. What it needs of the tokens is built at the first use, and kept."""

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
        """Search the rows of a table of tokens or merges.

        Each row has a token's ID and a rank, counted from 0 or -1 for none. For merges, `parts` has the
        IDs of the left and the right parts.
        """
        matching = np.zeros(len(ids), bool)
        exact = np.zeros(len(ids), bool)
        if not query:
            return SearchResult(~matching, exact)
        if mode == Mode.REGEX:
            return SearchResult(self._by_regex(query)[ids], exact)
        for needle in _needles(query, mode):
            contains = self._containing(needle)[ids]
            matching |= contains
            exact |= contains & (self._vocabulary.byte_lengths[ids] == len(needle))
        if mode in (Mode.ANY, Mode.TEXT):
            # Spellings such as `Ġthe` are only a fallback: that of one token is often the text of quite
            # another. Plain letters and digits are spelled as they are, so they need no second search.
            is_plain = query.isascii() and query.isalnum()
            if not matching.any() and not is_plain:
                spelled = self._by_spelling(query)
                matching = spelled.matching[ids]
                exact = spelled.exact[ids]
            pair = _PAIR.fullmatch(query)
            if parts and pair:
                lefts, rights = parts
                is_pair = self._equal_to(pair[1])[lefts] & self._equal_to(pair[2])[rights]
                matching |= is_pair
                exact |= is_pair
        numbered = _by_number(query, mode, ids, ranks)
        return SearchResult(matching | numbered, numbered if numbered.any() else exact)

    @cached_property
    def _packed(self) -> tuple[Bytes, Indices]:
        """All the tokens' bytes end to end, and the token that each belongs to."""
        lengths = self._vocabulary.byte_lengths
        owners = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
        return np.frombuffer(b"".join(self._vocabulary.all_bytes), np.uint8), owners

    def _containing(self, needle: bytes) -> Mask:
        """Return which tokens contain these bytes.

        All tokens are searched as one string. A match counts only if its first and last bytes belong to
        the same token, since otherwise it runs from one into the next.
        """
        data, owners = self._packed
        found = np.zeros(len(self._vocabulary.spellings), bool)
        if 0 < len(needle) <= len(data):
            starts = np.flatnonzero(data[: len(data) - len(needle) + 1] == needle[0])
            for offset, byte in enumerate(needle):
                starts = starts[data[starts + offset] == byte]
            in_one_token = owners[starts] == owners[starts + len(needle) - 1]
            found[owners[starts[in_one_token]]] = True
        return found

    def _equal_to(self, text: str) -> Mask:
        """Return which tokens are this one, as people read it or else as the file spells it."""
        needle = to_bytes(text.translate(_UNMARK))
        found: Mask = self._containing(needle) & (self._vocabulary.byte_lengths == len(needle))
        if not found.any() and text in self._vocabulary.id_of:
            found[self._vocabulary.id_of[text]] = True
        return found

    def _by_spelling(self, query: str) -> SearchResult:
        spellings = self._vocabulary.spellings
        return SearchResult(
            matching=_mask([query in (spelling or "") for spelling in spellings]),
            exact=_mask([query == spelling for spelling in spellings]),
        )

    def _by_regex(self, query: str) -> Mask:
        search = compiled(query).search
        seconds = limits.pattern_seconds(len(self._texts))
        deadline = time.monotonic() + seconds
        found: list[bool] = []
        try:
            for first in range(0, len(self._texts), _TOKENS_BETWEEN_CHECKS):
                for text in self._texts[first : first + _TOKENS_BETWEEN_CHECKS]:
                    if len(text) <= _LONGEST_WITHOUT_TIMEOUT:
                        # These are pos, endpos and concurrent, which keywords would make slower.
                        match = search(text, 0, None, False)
                    else:
                        match = search(text, timeout=seconds)
                    found.append(match is not None)
                if time.monotonic() > deadline:
                    raise TimeoutError
        except TimeoutError:
            raise InspectorError(
                f"The pattern {quoted(query)} takes too long. Remove its nested repeats."
            ) from None
        return _mask(found)


def _mask(values: list[bool]) -> Mask:
    """Going through `bytes` is quicker than `np.array`. The result is read-only."""
    return np.frombuffer(bytes(values), bool)


def _needles(query: str, mode: Mode) -> set[bytes]:
    """Return the bytes that a query may mean: as typed, with marks such as · read as whitespace, or as hex."""
    needles = set()
    if mode in (Mode.ANY, Mode.TEXT):
        needles.add(to_bytes(query))
        needles.add(to_bytes(query.translate(_UNMARK)))
    if mode == Mode.HEX or (mode == Mode.ANY and _CLEARLY_HEX.fullmatch(query)):
        try:
            needles.add(bytes.fromhex(_AROUND_HEX.sub(" ", query)))
        except ValueError:
            if mode == Mode.HEX:
                raise InspectorError(
                    f"{quoted(query)} is not hex. Type two digits a byte, like E2 80."
                ) from None
    return needles


def _by_number(query: str, mode: Mode, ids: Indices, ranks: Indices) -> Mask:
    found = np.zeros(len(ids), bool)
    match = _NUMBER.fullmatch(query)
    if not match:
        if mode in (Mode.ID, Mode.RANK):
            raise InspectorError(f"{quoted(query)} is not a number. Type digits, or search by Text.")
        return found
    rank_sign, digits = match.groups()
    number = int(digits.replace(",", ""))
    if mode == Mode.ID or (mode == Mode.ANY and not rank_sign):
        found |= ids == number
    if mode in (Mode.RANK, Mode.ANY) and number > 0:
        found |= ranks == number - 1  # Users count ranks from 1.
    return found

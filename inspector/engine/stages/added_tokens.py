"""Tokens that are matched whole, before the model sees the text. Special tokens are among them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import regex

from inspector.engine.arrays import Indices, Mask, Spans, indices
from inspector.engine.pieces import Matches, Pieces
from inspector.engine.text import code_points
from inspector.engine.text.characters import as_unicode_16

# Text that looks like a control token.
MARKER = re.compile(
    r"""<[|｜][^<>\s'"{}]{1,60}[|｜]>|</?s>|<[be]os>|<(?:start|end)_of_\w+>"""
    r"|\[/?(?:INST|TOOL_\w+|AVAILABLE_TOOLS|SYSTEM_PROMPT)\]"
)
# Text such as <think>, which is a marker only if the vocabulary has it.
TAG = re.compile(r"<[^<>\s]+>")
# The spelling of a token that only keeps an ID free, and that no text is meant to give.
PLACEHOLDER = re.compile(r"<.+>|\[.+\]|(?i:madeupword|unused|reserved|dummy)_?\d+|")

_WORD_CHARACTER = regex.compile(r"\w")
_SPACES = regex.compile(r"\s*")
_SPACES_BACKWARDS = regex.compile(r"(?r)\s*")
_OPENING_LENGTH = 2  # A token's opening is this many of its first characters, or all of a shorter one.
_MIN_PIECES_TO_FILTER = 100  # Fewer are searched sooner than numpy could rule them out.


@dataclass(frozen=True)
class AddedToken:
    """A token that is found by its text rather than made by the model, with the rules for finding it."""

    text: str
    id: int
    special: bool = True
    lstrip: bool = False  # it swallows the whitespace before it
    rstrip: bool = False
    single_word: bool = False  # it does not match inside a word
    normalized: bool = False  # it is matched after the normalizers


def _inside_a_word(text: str, start: int, end: int) -> bool:
    neighbours = text[max(start - 1, 0) : start] + text[end : end + 1]
    return bool(_WORD_CHARACTER.search(as_unicode_16(neighbours)))


def _overlapping(spans: Spans, ranges: Spans) -> Mask:
    """Return which spans overlap any of the ranges, which are in order and apart."""
    # Only the first range that ends after a span's start can tell. Past the last, none starts early enough.
    candidates = np.searchsorted(ranges[:, 1], spans[:, 0], side="right")
    candidate_starts = np.append(ranges[:, 0], spans.max())[candidates]
    overlaps: Mask = candidate_starts < spans[:, 1]
    return overlaps


def _with_matches(pieces: Pieces, starts: Indices, ends: Indices, ids: Indices) -> Pieces:
    """Take these ranges out of the pieces, and record them in order among the earlier matches."""
    earlier = pieces.matches
    rows = np.searchsorted(earlier.positions, starts, side="right")
    matches = Matches(
        ids=np.insert(earlier.ids, rows, ids),
        positions=np.insert(earlier.positions, rows, starts),
        spans=np.insert(earlier.spans, rows, pieces.original_spans(starts, ends), axis=0),
    )
    return replace(pieces.between(starts, ends), matches=matches)


class AddedTokenMatcher:
    """A search for a set of added tokens. It takes the leftmost, and the longest where several start at one place."""

    def __init__(self, tokens: Mapping[str, AddedToken]) -> None:
        """The keys are the texts to look for, which differ from the tokens' own if they were normalized."""
        self._tokens = {text: token for text, token in tokens.items() if text}
        # A pattern of thousands of alternatives is slow to compile and to run. So a pattern finds
        # the openings, and a dict is asked for each length that tokens with that opening have.
        self._lengths_by_opening = {
            opening: sorted({len(text) for text in texts}, reverse=True)
            for opening, texts in groupby(sorted(self._tokens), key=lambda text: text[:_OPENING_LENGTH])
        }
        self._openings = regex.compile("|".join(map(regex.escape, self._lengths_by_opening)) or "(*FAIL)")
        self.longest = max(map(len, self._tokens), default=0)

    def _length_at(self, text: str, start: int) -> int:
        """Return the length of the longest token that starts here, or 0."""
        for length in self._lengths_by_opening.get(text[start : start + _OPENING_LENGTH], []):
            if start + length <= len(text) and text[start : start + length] in self._tokens:
                return length
        return 1 if text[start] in self._tokens else 0

    def touches(self, text: str, place: int) -> bool:
        """Say whether the text of any token covers this place, or starts or ends at it."""
        earliest = max(place - self.longest, 0)
        for opening in self._openings.finditer(text, earliest, place + _OPENING_LENGTH, overlapped=True):
            start = opening.start()
            length = self._length_at(text, start)
            if length and start <= place <= start + length:
                return True
        return False

    def find(self, text: str, *, parse_special: bool) -> Iterator[tuple[int, int, int]]:
        """Yield the start, end and ID of each token in one piece, with any whitespace that it swallows."""
        search_from = 0
        previous_end = 0
        while opening := self._openings.search(text, search_from):
            start = opening.start()
            end = start + self._length_at(text, start)
            search_from = max(end, start + 1)
            token = self._tokens.get(text[start:end])
            if not token or (token.special and not parse_special):
                continue
            if token.single_word and _inside_a_word(text, start, end):
                continue
            if token.lstrip and (spaces := _SPACES_BACKWARDS.match(text, min(previous_end, start), start)):
                start = max(spaces.start(), previous_end)
            if token.rstrip and (spaces := _SPACES.match(text, end)):
                end = spaces.end()
            if start < end:  # A token of whitespace may have been swallowed whole by the one before it.
                yield start, end, token.id
                previous_end = end

    def _worth_searching(self, pieces: Pieces) -> Pieces:
        """Return the pieces that have the first character of a token. Of many pieces, few do."""
        if len(pieces) < _MIN_PIECES_TO_FILTER:
            return pieces
        first_codes = [ord(opening[0]) for opening in self._lengths_by_opening]
        places = np.flatnonzero(np.isin(code_points(pieces.text), first_codes))
        has_one = np.searchsorted(places, pieces.starts) < np.searchsorted(places, pieces.ends)
        return pieces.cut(pieces.starts[has_one], pieces.ends[has_one])

    def take_from(self, pieces: Pieces, *, parse_special: bool) -> Pieces:
        """Return the pieces with the added tokens in them taken out and recorded as matches."""
        if not self._tokens:
            return pieces
        found = [
            (offset + start, offset + end, token_id)
            for offset, piece in self._worth_searching(pieces)
            for start, end, token_id in self.find(piece, parse_special=parse_special)
        ]
        if not found:
            return pieces
        rows = indices(found)
        starts, ends, ids = rows.T
        if pieces.plain is not None:
            special_ids = [token.id for token in self._tokens.values() if token.special]
            in_plain_text = _overlapping(pieces.original_spans(starts, ends), pieces.plain)
            ignored = in_plain_text & np.isin(ids, special_ids)
            if ignored.all():
                return pieces
            starts, ends, ids = rows[~ignored].T
        return _with_matches(pieces, starts, ends, ids)

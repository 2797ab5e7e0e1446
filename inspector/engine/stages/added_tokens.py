"""Tokens that are matched whole, before the model sees the text. Special tokens are among them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import regex

from inspector.engine.arrays import indices
from inspector.engine.pieces import Matches, Pieces
from inspector.engine.text import code_points
from inspector.engine.text.characters import as_unicode_16

# Text that looks like a control token.
MARKER = re.compile(
    r"""<[|｜][^<>\s'"{}]{1,60}[|｜]>|</?s>|<[be]os>|<(?:start|end)_of_\w+>"""
    r"|\[/?(?:INST|TOOL_\w+|AVAILABLE_TOOLS|SYSTEM_PROMPT)\]"
)
# The spelling of a token that only keeps an ID free, and that no text is meant to give.
PLACEHOLDER = re.compile(r"<.+>|\[.+\]|(?i:madeupword|unused|reserved|dummy)_?\d+|")
_WORD = regex.compile(r"\w")
_SPACES = regex.compile(r"\s*")
_SPACES_BACKWARDS = regex.compile(r"(?r)\s*")


@dataclass(frozen=True)
class AddedToken:
    text: str
    id: int
    special: bool = True
    lstrip: bool = False  # it swallows the whitespace before it
    rstrip: bool = False
    single_word: bool = False  # it does not match inside a word
    normalized: bool = False  # it is matched after the normalizers


class AddedTokenMatcher:
    """Finds the leftmost token, and the longest where several start at one place."""

    def __init__(self, tokens: Mapping[str, AddedToken]) -> None:
        self._tokens = {text: token for text, token in tokens.items() if text}
        # A pattern of thousands of alternatives is slow to compile and to run. So a pattern finds
        # the first two characters, and a dict is asked for each length that tokens have.
        self._lengths = {
            opening: sorted({len(text) for text in texts}, reverse=True)
            for opening, texts in groupby(sorted(self._tokens), key=lambda text: text[:2])
        }
        self._opening = regex.compile("|".join(map(regex.escape, self._lengths)) or "(*FAIL)")
        self.longest = max(map(len, self._tokens), default=0)

    def _length_at(self, text: str, start: int) -> int:
        for length in self._lengths.get(text[start : start + 2], []):
            if start + length <= len(text) and text[start : start + length] in self._tokens:
                return length
        return int(text[start] in self._tokens)

    def touches(self, text: str, place: int) -> bool:
        """Say whether the text of any token covers this place, or starts or ends at it."""
        nearby = self._opening.finditer(text, max(place - self.longest, 0), place + 2, overlapped=True)
        lengths = ((match.start(), self._length_at(text, match.start())) for match in nearby)
        return any(length and start <= place <= start + length for start, length in lengths)

    def _find(self, text: str, parse_special: bool) -> Iterator[tuple[int, int, int]]:
        searched = taken = 0
        while match := self._opening.search(text, searched):
            start = match.start()
            end = start + self._length_at(text, start)
            searched = max(end, start + 1)
            token = self._tokens.get(text[start:end])
            if not token or (token.special and not parse_special):
                continue
            if token.single_word and _WORD.search(
                as_unicode_16(text[max(start - 1, 0) : start] + text[end : end + 1])
            ):
                continue
            if token.lstrip and (spaces := _SPACES_BACKWARDS.match(text, min(taken, start), start)):
                start = max(spaces.start(), taken)
            if token.rstrip and (spaces := _SPACES.match(text, end)):
                end = spaces.end()
            if start < end:
                yield start, end, token.id
                taken = end

    def _worth_searching(self, pieces: Pieces) -> Pieces:
        """Of many pieces, few have even the first character of a token."""
        if len(pieces) < 100:
            return pieces
        places = np.flatnonzero(
            np.isin(code_points(pieces.text), [ord(opening[0]) for opening in self._lengths])
        )
        kept = np.searchsorted(places, pieces.starts) < np.searchsorted(places, pieces.ends)
        return pieces.cut(pieces.starts[kept], pieces.ends[kept])

    def take_from(self, pieces: Pieces, *, parse_special: bool) -> Pieces:
        """Return the pieces with the added tokens in them taken out and recorded as matches."""
        if not self._tokens:
            return pieces
        found = [
            (offset + start, offset + end, token_id)
            for offset, piece in self._worth_searching(pieces)
            for start, end, token_id in self._find(piece, parse_special)
        ]
        starts, ends, ids = indices(found).reshape(-1, 3).T
        if pieces.plain is not None and found:
            spans, special = (
                pieces.original_spans(starts, ends),
                [t.id for t in self._tokens.values() if t.special],
            )
            following = np.append(pieces.plain[:, 0], spans.max())[
                np.searchsorted(pieces.plain[:, 1], spans[:, 0], "right")
            ]
            kept = (following >= spans[:, 1]) | ~np.isin(ids, special)
            starts, ends, ids = starts[kept], ends[kept], ids[kept]
        if not len(ids):
            return pieces
        earlier = pieces.matches
        at = np.searchsorted(earlier.positions, starts, side="right")
        matches = Matches(
            np.insert(earlier.ids, at, ids),
            np.insert(earlier.positions, at, starts),
            np.insert(earlier.spans, at, pieces.original_spans(starts, ends), axis=0),
        )
        return replace(pieces.between(starts, ends), matches=matches)

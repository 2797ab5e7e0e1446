"""Between the true text and what the editor holds.

Qt's editor rewrites some characters, counts in UTF-16, and is slow on very long lines. So the
editor only ever holds a picture of the text: fragile characters are swapped for a blank that is
drawn over, and long lines get breaks that the text does not have.
"""

from bisect import bisect_left, bisect_right
from itertools import pairwise

import numpy as np
import regex

from inspector.engine.text import code_points

STAND_IN = "\u00a0"
# Characters that Qt would change, drop, or draw as nothing. Joiners and direction marks stay, for shaping.
FRAGILE = regex.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u200b\u2028\u2029\u2060\ud800-\udfff\ufdd0\ufdd1\ufeff\ufffc\ufffe\uffff]"
)
LONGEST_LINE = 1200
_GRAPHEME = regex.compile(r"\X")


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _with_breaks(text: str, breaks: list[int]) -> str:
    shown = FRAGILE.sub(STAND_IN, text)
    return "\n".join(shown[a:b] for a, b in pairwise([0, *breaks, len(shown)]))


def _break_place(text: str, wanted: int) -> int:
    """Return a place at or a little before this one where a break spoils no character."""
    low = max(wanted - 80, 0)
    if (space := text.rfind(" ", low, wanted)) >= 0:
        return space + 1
    starts = [match.start() for match in _GRAPHEME.finditer(text, low, wanted + 1)]
    return starts[-1] if len(starts) > 1 else wanted


def _breaks_in(text: str, column: int) -> list[int]:
    breaks, line_start = [], -min(column, LONGEST_LINE - 100)
    while (limit := line_start + LONGEST_LINE) < len(text):
        if (newline := text.rfind("\n", max(line_start, 0), limit + 1)) >= 0:
            line_start = newline + 1
        else:
            line_start = _break_place(text, limit)
            breaks.append(line_start)
    return breaks


class DisplayMap:
    def __init__(self) -> None:
        self.shown = 0  # The editor holds this many characters of the text; the rest is on its way.
        # Lists, not arrays: numpy gives up the GIL on each look-up, and a paint makes hundreds.
        self._wide: list[int] = []  # characters that take two UTF-16 units
        self._breaks: list[int] = []  # characters that have a display-only break before them

    def to_editor(self, position: int, *, before_break: bool = False) -> int:
        position = min(position, self.shown)
        breaks = (bisect_left if before_break else bisect_right)(self._breaks, position)
        return position + bisect_left(self._wide, position) + breaks

    def to_text(self, position: int) -> int:
        lowest = max(position - len(self._wide) - len(self._breaks), 0)
        candidates = range(lowest, min(position, self.shown) + 1)
        found = bisect_right(candidates, position, key=lambda at: self.to_editor(at, before_break=True))
        return min(lowest + max(found - 1, 0), self.shown)

    def picture(self, text: str, editor_start: int, editor_end: int) -> str:
        """Return what the editor holds between two of its own positions."""
        start, end = self.to_text(editor_start), self.to_text(editor_end)
        nearby = self._breaks[bisect_left(self._breaks, start) : bisect_right(self._breaks, end)]
        inside = [at - start for at in nearby if editor_start < self.to_editor(at) <= editor_end]
        return _with_breaks(text[start:end], inside)

    def replace(self, start: int, end: int, inserted: str, column: int | None) -> str:
        """Follow an edit, and return what the editor should insert. With no column, no breaks are added."""
        breaks = [] if column is None else _breaks_in(inserted, column)
        wide = np.flatnonzero(code_points(inserted) > 0xFFFF).tolist()
        growth = len(inserted) - (end - start)
        self.shown += growth
        for places, new, find in ((self._wide, wide, bisect_left), (self._breaks, breaks, bisect_right)):
            later = places[find(places, end) :]
            places[find(places, start) :] = [start + at for at in new] + [at + growth for at in later]
        return _with_breaks(inserted, breaks)

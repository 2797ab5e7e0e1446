"""Between the true text and what the editor holds.

Qt's editor rewrites some characters, counts in UTF-16, and is slow on very long lines. So the
editor only ever holds a display form of the text: fragile characters are swapped for a blank that is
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
_MIN_BEFORE_BREAK = 100  # Text that is inserted into a full line runs on about this far before it is broken.
_BREAK_SEARCH = 80  # how far back to look for a good place to break
_GRAPHEME = regex.compile(r"\X")


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _display_form(text: str, breaks: list[int]) -> str:
    """Return the text with stand-ins for fragile characters, and a newline at each break."""
    shown = FRAGILE.sub(STAND_IN, text)
    return "\n".join(shown[start:end] for start, end in pairwise([0, *breaks, len(shown)]))


def _break_place(text: str, wanted: int) -> int:
    """Return a place at or a little before this one to break a line: after a space, or between graphemes."""
    low = max(wanted - _BREAK_SEARCH, 0)
    if (space := text.rfind(" ", low, wanted)) >= 0:
        return space + 1
    starts = [match.start() for match in _GRAPHEME.finditer(text, low, wanted + 1)]
    # The first match starts where the search did, which may be inside a grapheme.
    return starts[-1] if len(starts) > 1 else wanted


def _breaks_in(text: str, column: int) -> list[int]:
    """Return where to break the long lines of a text that is inserted at this column."""
    breaks = []
    line_start = -min(column, LONGEST_LINE - _MIN_BEFORE_BREAK)  # The first line began before the text.
    while (limit := line_start + LONGEST_LINE) < len(text):
        if (newline := text.rfind("\n", max(line_start, 0), limit + 1)) >= 0:
            line_start = newline + 1
        else:
            line_start = _break_place(text, limit)
            breaks.append(line_start)
    return breaks


class DisplayMap:
    """The conversion between positions in the text and in the editor.

    The text counts code points. The editor counts UTF-16 units, and display-only breaks as well.
    """

    def __init__(self) -> None:
        self.shown = 0  # The editor holds this many characters of the text; the rest is on its way.
        # Lists, not arrays: numpy gives up the GIL on each look-up, and a paint makes hundreds.
        self._wide: list[int] = []  # characters that take two UTF-16 units
        self._breaks: list[int] = []  # characters that have a display-only break before them

    def to_editor(self, position: int, *, before_break: bool = False) -> int:
        """At a display-only break one position of the text has two in the editor; `before_break` picks."""
        position = min(position, self.shown)
        count_before = bisect_left if before_break else bisect_right
        return position + bisect_left(self._wide, position) + count_before(self._breaks, position)

    def to_text(self, position: int) -> int:
        """Return the last position of the text that is at or before this one of the editor."""
        # `to_editor` only grows, and adds at most one for each wide character and break, so bisect that range.
        lowest = max(position - len(self._wide) - len(self._breaks), 0)
        candidates = range(lowest, min(position, self.shown) + 1)
        found = bisect_right(candidates, position, key=lambda at: self.to_editor(at, before_break=True))
        return min(lowest + max(found - 1, 0), self.shown)

    def displayed(self, text: str, editor_start: int, editor_end: int) -> str:
        """Return what the editor holds between two of its own positions."""
        start, end = self.to_text(editor_start), self.to_text(editor_end)
        nearby = self._breaks[bisect_left(self._breaks, start) : bisect_right(self._breaks, end)]
        inside = [at - start for at in nearby if editor_start < self.to_editor(at) <= editor_end]
        return _display_form(text[start:end], inside)

    def replace(self, start: int, end: int, inserted: str, column: int | None) -> str:
        """Follow an edit, and return what the editor should insert. With no column, no breaks are added."""
        breaks = [] if column is None else _breaks_in(inserted, column)
        wide = np.flatnonzero(code_points(inserted) > 0xFFFF).tolist()
        growth = len(inserted) - (end - start)
        self.shown += growth

        def splice(places: list[int], first: int, stop: int, new: list[int]) -> None:
            """Replace `places[first:stop]` with those of the inserted text, and shift the later ones."""
            places[first:] = [start + at for at in new] + [at + growth for at in places[stop:]]

        splice(self._wide, bisect_left(self._wide, start), bisect_left(self._wide, end), wide)
        # A break at `start` is before the edit and stays. One at `end` is inside it and goes.
        splice(self._breaks, bisect_right(self._breaks, start), bisect_right(self._breaks, end), breaks)
        return _display_form(inserted, breaks)

"""Where the characters of one laid-out line are, in any script and direction."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import cast

import regex
from PySide6.QtGui import QTextBlock, QTextLine

from inspector.engine.text import to_bytes

Interval = tuple[float, float]  # left, right

_PITCH_TOLERANCE = 0.01  # pixels
_MAX_JOINED_GAP = 2  # pixels

RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}\p{Bidi_Class=AN}\p{Bidi_Control}]")


def _utf16_positions(text: str, first: int) -> Sequence[int]:
    """Return Qt's position of each character, and of the end, for a line that starts at `first`."""
    if text.isascii():
        return range(first, first + len(text) + 1)
    sizes = (2 if character > "\uffff" else 1 for character in text)
    return list(accumulate(sizes, initial=first))


class LineGeometry:
    """The x coordinates of one line's characters.

    Positions count the line's own characters. A fraction is a share of a character's bytes, for a
    token that ends inside it.
    """

    def __init__(self, block: QTextBlock, line: QTextLine, text: str, *, bidirectional: bool) -> None:
        """`bidirectional` says that the line's paragraph has right-to-left text in it."""
        # PySide keeps the wrapper of a layout alive as long as that of the block it came from. A wrapper that
        # outlives Qt's layout is taken for whatever Qt next makes at that address, and crashes. So this
        # keeps a copy of the block that is never asked for its layout; see `_grapheme_at`.
        self._block = QTextBlock(block)
        self._line = line
        self._text = text
        self._bidirectional = bidirectional
        self._ascii = text.isascii()
        self._units = _utf16_positions(text, line.textStart())
        self._known_x: dict[int, float] = {}
        self._left = 0.0
        self._pitch = 0.0  # the width of every character, or 0 if they differ
        if self._ascii and text.isprintable() and len(text) > 2 and not bidirectional:
            self._measure_pitch()

    def _measure_pitch(self) -> None:
        """If the characters are evenly spaced, as ASCII is in a monospaced font, `x` need not ask Qt."""
        left = self.x(0)
        pitch = self.x(1) - left
        samples = (len(self._text) // 2, len(self._text) - 1)
        if all(abs(self.x(at) - left - at * pitch) < _PITCH_TOLERANCE for at in samples):
            self._left = left
            self._pitch = pitch

    def x(self, position: int) -> float:
        """Return where the caret stands before this character."""
        if self._pitch:
            return self._left + position * self._pitch
        if position not in self._known_x:
            x, _ = cast(tuple[float, int], self._line.cursorToX(self._units[position]))
            self._known_x[position] = x
        return self._known_x[position]

    def intervals(self, start: float, end: float) -> list[Interval]:
        """Return the stretches of x that this range covers, left to right."""
        if self._ascii and start % 1 == 0 and end % 1 == 0:
            return self._of_whole_graphemes(int(start), int(end))
        first = self._grapheme_at(start)
        last = self._grapheme_at(math.ceil(end) - 1)
        parts = []
        # Only a grapheme that tokens share is divided by bytes. Dividing all would leave gaps in ligatures.
        inner_start, inner_end = first.start, last.stop
        if start > first.start:
            parts += self._within_grapheme(first, start, min(end, first.stop))
            inner_start = first.stop
        if inner_start < end < last.stop:
            parts += self._within_grapheme(last, last.start, end)
            inner_end = last.start
        if inner_start < min(inner_end, end):
            parts += self._of_whole_graphemes(inner_start, inner_end)
        return _joined(parts)

    def _grapheme_at(self, position: float) -> range:
        start, end = int(position), int(position) + 1
        block = QTextBlock(self._block)  # The layout's wrapper is freed with this copy, on return.
        layout = block.layout()
        while start > 0 and not layout.isValidCursorPosition(self._units[start]):
            start -= 1
        while end < len(self._text) and not layout.isValidCursorPosition(self._units[end]):
            end += 1
        return range(start, end)

    def _of_whole_graphemes(self, start: int, end: int) -> list[Interval]:
        if not self._bidirectional:
            return [(self.x(start), self.x(end))]
        # Where directions meet, the cursor's x belongs to the other run. Glyphs are always where they are drawn.
        runs = self._line.glyphRuns(self._units[start], self._units[end] - self._units[start])
        rects = (run.boundingRect() for run in runs)
        boxes = [(rect.left(), rect.right()) for rect in rects if rect.width() > 0]
        tabs = [at for at in range(start, end) if self._text[at] == "\t"]  # They have no glyphs.
        boxes += [(min(self.x(at), self.x(at + 1)), max(self.x(at), self.x(at + 1))) for at in tabs]
        return _joined(boxes) or [(self.x(start), self.x(start))]

    def _within_grapheme(self, grapheme: range, start: float, end: float) -> list[Interval]:
        """Return the part of a grapheme's width that is this range's share of its bytes."""
        whole = self._of_whole_graphemes(grapheme.start, grapheme.stop)
        left, right = whole[0][0], whole[-1][1]
        if self._bidirectional and RIGHT_TO_LEFT.match(self._text, grapheme.start):
            left, right = right, left

        def bytes_before(position: float) -> float:
            at = int(position)
            in_whole_characters = len(to_bytes(self._text[grapheme.start : at]))
            character_size = len(to_bytes(self._text[at : at + 1]))
            return in_whole_characters + (position % 1) * character_size

        size = bytes_before(grapheme.stop)
        start_x = left + (right - left) * bytes_before(start) / size
        end_x = left + (right - left) * bytes_before(end) / size
        return [(min(start_x, end_x), max(start_x, end_x))]


def _joined(intervals: list[Interval]) -> list[Interval]:
    """Sort the intervals, and join those that touch or nearly do."""
    joined: list[Interval] = []
    for left, right in sorted(intervals):
        if joined and left <= joined[-1][1] + _MAX_JOINED_GAP:
            last_left, last_right = joined[-1]
            joined[-1] = last_left, max(right, last_right)
        else:
            joined.append((left, right))
    return joined

"""Where the characters of one laid-out line are, in any script and direction."""

import math
from itertools import accumulate
from typing import cast

import regex
from PySide6.QtGui import QTextBlock, QTextLine

from inspector.engine.text import to_bytes

Interval = tuple[float, float]

RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}\p{Bidi_Class=AN}\p{Bidi_Control}]")


class LineGeometry:
    """Positions count the line's own characters. A fraction is a share of a character's bytes."""

    def __init__(self, block: QTextBlock, line: QTextLine, text: str, *, mixed: bool) -> None:
        # A block's Python object keeps that of its layout alive. One that outlives Qt's own would be taken for
        # whatever Qt next makes at its address, and crash. So the layout is only ever asked of a passing copy.
        self._block, self._line, self._text, self._mixed = QTextBlock(block), line, text, mixed
        self._plain = text.isascii()
        first = line.textStart()
        self._units = (
            range(first, first + len(text) + 1)
            if self._plain
            else list(accumulate((1 + (character > "\uffff") for character in text), initial=first))
        )
        self._xs: dict[int, float] = {}
        # In a monospaced font, plain ASCII needs no questions to Qt.
        self._left = self._pitch = 0.0
        if self._plain and text.isprintable() and len(text) > 2 and not mixed:
            pitch = self.x(1) - self.x(0)
            if all(abs(self.x(at) - self.x(0) - at * pitch) < 0.01 for at in (len(text) // 2, len(text) - 1)):
                self._left, self._pitch = self.x(0), pitch

    def x(self, position: int) -> float:
        if self._pitch:
            return self._left + position * self._pitch
        if position not in self._xs:
            self._xs[position] = cast(tuple[float, int], self._line.cursorToX(self._units[position]))[0]
        return self._xs[position]

    def intervals(self, start: float, end: float) -> list[Interval]:
        """Return the stretches of x that this range covers, left to right."""
        if self._plain and start % 1 == end % 1 == 0:
            return self._whole(int(start), int(end))
        first, last = self._grapheme_at(start), self._grapheme_at(math.ceil(end) - 1)
        parts = []
        # Only a grapheme that tokens share is divided by bytes. Dividing all would leave gaps in ligatures.
        inner_start, inner_end = first.start, last.stop
        if start > first.start:
            parts += self._share(first, start, min(end, first.stop))
            inner_start = first.stop
        if inner_start < end < last.stop:
            parts += self._share(last, last.start, end)
            inner_end = last.start
        if inner_start < min(inner_end, end):
            parts += self._whole(inner_start, inner_end)
        return _joined(parts)

    def _grapheme_at(self, position: float) -> range:
        start, end = int(position), int(position) + 1
        layout = (_passing := QTextBlock(self._block)).layout()
        while start > 0 and not layout.isValidCursorPosition(self._units[start]):
            start -= 1
        while end < len(self._text) and not layout.isValidCursorPosition(self._units[end]):
            end += 1
        return range(start, end)

    def _whole(self, start: int, end: int) -> list[Interval]:
        if not self._mixed:
            return [(self.x(start), self.x(end))]
        # Where directions meet, the cursor's x belongs to the other run. Glyphs are always where they are drawn.
        runs = self._line.glyphRuns(self._units[start], self._units[end] - self._units[start])
        boxes = [(box.left(), box.right()) for run in runs if (box := run.boundingRect()).width() > 0]
        tabs = [at for at in range(start, end) if self._text[at] == "\t"]  # They have no glyphs.
        boxes += [(min(self.x(at), self.x(at + 1)), max(self.x(at), self.x(at + 1))) for at in tabs]
        return _joined(boxes) or [(self.x(start), self.x(start))]

    def _share(self, grapheme: range, start: float, end: float) -> list[Interval]:
        whole = self._whole(grapheme.start, grapheme.stop)
        left, right = whole[0][0], whole[-1][1]
        if self._mixed and RIGHT_TO_LEFT.match(self._text, grapheme.start):
            left, right = right, left

        def bytes_before(position: float) -> float:
            at = int(position)
            return len(to_bytes(self._text[grapheme.start : at])) + position % 1 * len(
                to_bytes(self._text[at : at + 1])
            )

        a, b = (left + (right - left) * bytes_before(at) / bytes_before(grapheme.stop) for at in (start, end))
        return [(min(a, b), max(a, b))]


def _joined(intervals: list[Interval]) -> list[Interval]:
    joined: list[Interval] = []
    for left, right in sorted(intervals):
        if joined and left <= joined[-1][1] + 2:
            joined[-1] = joined[-1][0], max(right, joined[-1][1])
        else:
            joined.append((left, right))
    return joined

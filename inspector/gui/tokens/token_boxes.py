"""The rectangles of the tokens that are on screen."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import groupby

import regex
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QTextBlock, QTextLine

from inspector.analysis.alterations import Alteration
from inspector.engine.encoding import Encoding, tokens_in
from inspector.engine.vocabulary import Vocabulary
from inspector.gui.editor.exact_edit import ExactEdit
from inspector.gui.editor.line_geometry import RIGHT_TO_LEFT, LineGeometry

_LEADING_PART = regex.compile(rb"[\x80-\xbf]{1,3}")
_TRAILING_PART = regex.compile(rb"[\xc0-\xff][\x80-\xbf]{0,2}\Z")


@dataclass(frozen=True)
class Line:
    """One line on screen. It runs from `start` to `end` in the text, its newline included."""

    start: int
    end: int
    text: str  # without the newline
    qt_line: QTextLine
    origin: QPointF  # of its paragraph
    top: float
    height: float
    geometry: LineGeometry
    newline: tuple[float, float]  # where the newline's marker goes
    shape: Hashable  # equal for lines whose characters stand at the same places

    def rects(self, start: float, end: float) -> list[QRectF]:
        return [QRectF(left, self.top, width, self.height) for left, width in self.stretches(start, end)]

    def place_of(self, alteration: Alteration) -> list[QRectF]:
        """An insertion has no width, so it gets a sliver at its place."""
        if alteration.start < alteration.end:
            return self.rects(alteration.start, alteration.end)
        x = self.origin.x() + self.geometry.x(min(max(alteration.start - self.start, 0), len(self.text)))
        return [QRectF(x - 4, self.top, 8, self.height)]

    def stretches(self, start: float, end: float) -> list[tuple[float, float]]:
        """Return the left and the width of each part of the line that this range of the text covers."""
        start, end = max(start - self.start, 0), min(end, self.end) - self.start
        length = len(self.text)
        intervals = self.geometry.intervals(start, min(end, length)) if start < min(end, length) else []
        if end > length:
            left, right = self.newline
            if intervals and abs(intervals[-1][1] - left) < 1:
                left = intervals.pop()[0]
            intervals.append((left, right))
        x = self.origin.x()
        return [(x + left, max(right - left, 3)) for left, right in intervals]


def visible_lines(edit: ExactEdit) -> Iterator[Line]:
    block, offset, height = edit.firstVisibleBlock(), edit.contentOffset(), edit.viewport().height()
    while (
        block.isValid()
        and (origin := edit.blockBoundingGeometry(block).translated(offset).topLeft()).y() < height
    ):
        # While an input method composes, the layout holds characters that the text does not.
        if not block.layout().preeditAreaText():
            yield from _lines_of(edit, block, origin, height)
        block = block.next()


def _lines_of(edit: ExactEdit, block: QTextBlock, origin: QPointF, height: int) -> Iterator[Line]:
    layout, text, position = block.layout(), edit.source.text, block.position()
    start, block_end = edit.map.to_text(position), edit.map.to_text(position + block.length() - 1)
    mixed = not (paragraph := text[start:block_end]).isascii() and bool(
        RIGHT_TO_LEFT.search(paragraph, concurrent=False)
    )
    has_newline = (
        text[block_end : block_end + 1] == "\n" and edit.map.to_editor(block_end) < position + block.length()
    )
    all_narrow = block_end - start == block.length() - 1
    count, width = layout.lineCount(), edit.fontMetrics().horizontalAdvance("0")
    for number in range(count):
        line, is_last = layout.lineAt(number), number == count - 1
        units = line.textLength()
        end = start + units if all_narrow else edit.map.to_text(position + line.textStart() + units)
        if (top := origin.y() + line.y()) >= height:
            return
        if top > -line.height():
            geometry = LineGeometry(block, line, text[start:end], mixed=mixed)
            if not mixed:
                x = geometry.x(end - start)
            elif block.textDirection() == Qt.LayoutDirection.RightToLeft:
                x = max(line.naturalTextRect().left() - width, -origin.x())
            else:
                x = line.naturalTextRect().right()
            stop = end + (is_last and has_newline)
            yield Line(
                start,
                stop,
                text[start:end],
                line,
                origin,
                top + 1,
                line.height() - 2,
                geometry,
                (x, x + width),
                (
                    text[start:stop],
                    width,
                    line.height(),
                    origin.x(),
                    (paragraph, number, x) if mixed else None,
                ),
            )
        start = end


def token_extents(
    encoding: Encoding, vocabulary: Vocabulary, start: int, end: int
) -> Iterator[tuple[int, float, float]]:
    """Yield each token in a range with its start and end. Tokens that share a character divide it by bytes."""
    tokens = tokens_in(encoding, start, end)
    spans: list[list[float]] = encoding.spans[tokens.start : tokens.stop].tolist()
    seams = [(spans[i][0], i) for i in range(1, len(spans)) if spans[i][0] < spans[i - 1][1]]
    for character, group in groupby(seams, key=lambda seam: seam[0]):
        followers = [i for _, i in group]
        data = [
            vocabulary.bytes_of(int(encoding.ids[tokens.start + i])) for i in (followers[0] - 1, *followers)
        ]
        parts = [_TRAILING_PART.search(data[0]), *map(_LEADING_PART.match, data[1:])]
        sizes = [len(part[0]) if part else 1 for part in parts]
        for number, i in enumerate(followers, 1):
            spans[i - 1][1] = spans[i][0] = character + sum(sizes[:number]) / sum(sizes)
    for index, (token_start, token_end) in zip(tokens, spans, strict=True):
        yield index, token_start, token_end

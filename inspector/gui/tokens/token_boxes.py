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

# In UTF-8: the end of a character that began in an earlier token, and the start of one that goes on in a later.
_LEADING_PART = regex.compile(rb"[\x80-\xbf]{1,3}")
_TRAILING_PART = regex.compile(rb"[\xc0-\xff][\x80-\xbf]{0,2}\Z")
_MIN_BOX_WIDTH = 3  # so that a token of no width can still be seen
_INSERTION_WIDTH = 8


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
    newline: tuple[float, float]  # the left and the right of the newline's marker
    shape: Hashable  # equal for lines whose characters stand at the same places

    def rects(self, start: float, end: float) -> list[QRectF]:
        """Return the rectangles of a range of the text. Where directions mix, it can have several."""
        return [QRectF(left, self.top, width, self.height) for left, width in self.stretches(start, end)]

    def place_of(self, alteration: Alteration) -> list[QRectF]:
        """Return the rectangles to mark. An insertion has no width, so it gets a narrow one at its place."""
        if alteration.start < alteration.end:
            return self.rects(alteration.start, alteration.end)
        position = min(max(alteration.start - self.start, 0), len(self.text))
        x = self.origin.x() + self.geometry.x(position)
        return [QRectF(x - _INSERTION_WIDTH / 2, self.top, _INSERTION_WIDTH, self.height)]

    def stretches(self, start: float, end: float) -> list[tuple[float, float]]:
        """Return the left and the width of each part of the line that this range of the text covers."""
        start = max(start - self.start, 0)
        end = min(end, self.end) - self.start
        text_end = min(end, len(self.text))
        intervals = self.geometry.intervals(start, text_end) if start < text_end else []
        if end > len(self.text):  # The range has the newline in it.
            left, right = self.newline
            if intervals and abs(intervals[-1][1] - left) < 1:  # Its marker touches the text: make one box.
                left, _ = intervals.pop()
            intervals.append((left, right))
        x = self.origin.x()
        return [(x + left, max(right - left, _MIN_BOX_WIDTH)) for left, right in intervals]


def visible_lines(edit: ExactEdit) -> Iterator[Line]:
    offset = edit.contentOffset()
    view_height = edit.viewport().height()
    block = edit.firstVisibleBlock()
    while block.isValid():
        origin = edit.blockBoundingGeometry(block).translated(offset).topLeft()
        if origin.y() >= view_height:
            return
        # While an input method composes, the layout holds characters that the text does not.
        if not block.layout().preeditAreaText():
            yield from _lines_of(edit, block, origin, view_height)
        block = block.next()


def _lines_of(edit: ExactEdit, block: QTextBlock, origin: QPointF, view_height: int) -> Iterator[Line]:
    """Yield those lines of one paragraph that are on screen."""
    text = edit.source.text
    block_position = block.position()
    block_units = block.length() - 1  # Qt counts the paragraph's separator too.
    start = edit.map.to_text(block_position)
    block_end = edit.map.to_text(block_position + block_units)
    paragraph = text[start:block_end]
    # `concurrent=False` keeps the GIL, which a paint would otherwise have to wait for again.
    bidirectional = not paragraph.isascii() and bool(RIGHT_TO_LEFT.search(paragraph, concurrent=False))
    # After a display-only break, a newline of the text belongs to the next paragraph.
    ends_in_break = edit.map.to_editor(block_end) > block_position + block_units
    has_newline = text[block_end : block_end + 1] == "\n" and not ends_in_break
    one_unit_each = len(paragraph) == block_units
    marker_width = edit.fontMetrics().horizontalAdvance("0")

    layout = block.layout()
    line_count = layout.lineCount()
    for number in range(line_count):
        line = layout.lineAt(number)
        if one_unit_each:
            end = start + line.textLength()
        else:
            end = edit.map.to_text(block_position + line.textStart() + line.textLength())
        top = origin.y() + line.y()
        if top >= view_height:
            return
        if top > -line.height():
            geometry = LineGeometry(block, line, text[start:end], bidirectional=bidirectional)
            if bidirectional:
                marker_x = beside_line(block, line, marker_width, origin)
                # Here the order of a line's characters depends on the rest of its paragraph.
                context = (paragraph, number, marker_x)
            else:
                marker_x = geometry.x(end - start)
                context = None
            end_with_newline = end + 1 if has_newline and number == line_count - 1 else end
            yield Line(
                start=start,
                end=end_with_newline,
                text=text[start:end],
                qt_line=line,
                origin=origin,
                top=top + 1,
                height=line.height() - 2,
                geometry=geometry,
                newline=(marker_x, marker_x + marker_width),
                shape=(text[start:end_with_newline], marker_width, line.height(), origin.x(), context),
            )
        start = end


def beside_line(block: QTextBlock, line: QTextLine, width: float, origin: QPointF) -> float:
    """Return the left of a marker of this width, on the side where the paragraph's lines end."""
    if block.textDirection() == Qt.LayoutDirection.RightToLeft:
        return max(line.naturalTextRect().left() - width, -origin.x())
    return line.naturalTextRect().right()


def _bytes_of_shared_character(tokens: list[bytes]) -> list[int]:
    """Return how many bytes of one character each token has: the first at its end, the others at their start.

    A token that has no such part, as when a normalizer made several characters of one, counts as one byte.
    """
    first, *others = tokens
    parts = [_TRAILING_PART.search(first), *map(_LEADING_PART.match, others)]
    return [len(part[0]) if part else 1 for part in parts]


def token_extents(
    encoding: Encoding, vocabulary: Vocabulary, start: int, end: int
) -> Iterator[tuple[int, float, float]]:
    """Yield each token in a range with its start and end. Tokens that share a character divide it by bytes."""
    tokens = tokens_in(encoding, start, end)
    spans: list[list[float]] = encoding.spans[tokens.start : tokens.stop].tolist()
    # A token that starts before the one before it ends shares its first character with that one.
    overlaps = [(spans[i][0], i) for i in range(1, len(spans)) if spans[i][0] < spans[i - 1][1]]
    for character, group in groupby(overlaps, key=lambda overlap: overlap[0]):
        followers = [i for _, i in group]
        sharing = [followers[0] - 1, *followers]
        data = [vocabulary.bytes_of(int(encoding.ids[tokens.start + i])) for i in sharing]
        sizes = _bytes_of_shared_character(data)
        for tokens_before, i in enumerate(followers, 1):
            boundary = character + sum(sizes[:tokens_before]) / sum(sizes)
            spans[i - 1][1] = boundary
            spans[i][0] = boundary
    for index, (token_start, token_end) in zip(tokens, spans, strict=True):
        yield index, token_start, token_end

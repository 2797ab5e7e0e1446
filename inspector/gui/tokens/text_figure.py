"""A document's coloured text as a figure. It is laid out afresh, for the paper's width and in shapes alone."""

from collections.abc import Iterator
from functools import partial

import regex
from PySide6.QtCore import QRectF
from PySide6.QtGui import (
    QFontMetricsF,
    QPainter,
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextOption,
)

from inspector.analysis.alterations import How
from inspector.gui import theme
from inspector.gui.document import Document
from inspector.gui.editor.display_map import DisplayMap
from inspector.gui.editor.line_geometry import RIGHT_TO_LEFT, LineGeometry
from inspector.gui.figures.figure import CAPTION, TITLE, Figure, Labels, Part, exact
from inspector.gui.tokens import painting, text_marks
from inspector.gui.tokens.excerpt import Excerpt
from inspector.gui.tokens.token_boxes import Line, beside_line, token_extents

_FONT_PIXELS = 15
_TAB_COLUMNS = 4
_LINE_GAP = 3
# After plain ASCII, these are the only characters that could be shaped together with it.
_JOINS_BACKWARDS = regex.compile(r"[\p{M}\u200c\u200d]")


def _alteration_swatch(how: How, painter: QPainter, rect: QRectF) -> None:
    text_marks.paint_alteration(painter, how, [rect.adjusted(7, 0, -7, 0)])


class _TextDrawing:
    """An excerpt, wrapped to a width."""

    def __init__(self, excerpt: Excerpt, width: float, *, whitespace: bool) -> None:
        self._excerpt = excerpt
        self._whitespace = whitespace
        font = exact(theme.mono(_FONT_PIXELS))
        self._marker_width = QFontMetricsF(font).horizontalAdvance("0")
        option = QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        option.setTabStopDistance(_TAB_COLUMNS * self._marker_width)
        option.setUseDesignMetrics(True)
        self._map = DisplayMap()
        self._document = QTextDocument()
        self._document.setDefaultFont(font)
        self._document.setDefaultTextOption(option)
        self._document.setDocumentMargin(self._marker_width)  # for a space or a newline at a line's end
        self._document.setTextWidth(width)
        QTextCursor(self._document).insertText(self._map.replace(0, 0, excerpt.text, column=None))
        self._set_tokens_apart()
        self._document.size()  # This lays it out.
        self.height = max((line.top + line.height for line in self._lines()), default=0) + 1

    def _set_tokens_apart(self) -> None:
        """Make each token a run of text with its own place, where that cannot change how it is shaped.

        A reader of the SVG who has other fonts then still finds each token on its ground.
        """
        excerpt = self._excerpt
        cursor = QTextCursor(self._document)
        cursor.beginEditBlock()
        for index, (start, end) in enumerate(excerpt.encoding.spans.tolist()):
            is_plain = excerpt.text[start:end].isascii() and not _JOINS_BACKWARDS.match(excerpt.text, end)
            if start < end and (is_plain or excerpt.special[index]):
                look = QTextCharFormat()
                look.setProperty(QTextCharFormat.Property.UserProperty, index)
                if excerpt.special[index]:
                    look.setForeground(theme.colour(theme.current().special_text))
                cursor.setPosition(self._map.to_editor(start))
                cursor.setPosition(self._map.to_editor(end), QTextCursor.MoveMode.KeepAnchor)
                cursor.setCharFormat(look)
        cursor.endEditBlock()

    def _lines(self) -> Iterator[Line]:
        top = 0.0
        block = self._document.begin()
        while block.isValid():
            for number in range(block.layout().lineCount()):
                line = self._line(block, number, top)
                top += line.height + _LINE_GAP
                if line.start < line.end:
                    yield line
            block = block.next()

    def _line(self, block: QTextBlock, number: int, top: float) -> Line:
        text = self._excerpt.text
        layout = block.layout()
        qt_line = layout.lineAt(number)
        start = self._map.to_text(block.position() + qt_line.textStart())
        end = self._map.to_text(block.position() + qt_line.textStart() + qt_line.textLength())
        has_newline = number == layout.lineCount() - 1 and end < len(text)
        bidirectional = bool(RIGHT_TO_LEFT.search(block.text()))
        geometry = LineGeometry(block, qt_line, text[start:end], bidirectional=bidirectional)
        origin = layout.position()
        origin.setY(top - qt_line.y())
        marker_x = geometry.x(end - start)
        if bidirectional:
            marker_x = beside_line(block, qt_line, self._marker_width, origin)
        return Line(
            start=start,
            end=end + 1 if has_newline else end,
            text=text[start:end],
            qt_line=qt_line,
            origin=origin,
            top=top,
            height=qt_line.height(),
            geometry=geometry,
            newline=(marker_x, marker_x + self._marker_width),
            shape=None,
        )

    def paint(self, painter: QPainter) -> None:
        excerpt = self._excerpt
        for line in self._lines():
            for index, start, end in token_extents(
                excerpt.encoding, excerpt.vocabulary, line.start, line.end
            ):
                for rect in line.rects(start, end):
                    excerpt.paint_ground(painter, index, rect)
                    if excerpt.is_stop(index):
                        painting.stop_sign(painter, rect)
            text_marks.paint(painter, line, whitespace=self._whitespace)
            for each in excerpt.altered:
                inserted_here = line.start <= each.start == each.end < line.end
                if inserted_here or (each.start < line.end and each.end > line.start):
                    text_marks.paint_alteration(painter, each.how, line.place_of(each))
            painter.setPen(theme.colour(theme.current().text))
            line.qt_line.draw(painter, line.origin)


def text_figure(source: Document, title: str, *, whitespace: bool) -> Figure | None:
    if not (excerpt := Excerpt.of(source)):
        return None

    def lay_out(_labels: Labels, width: float, _height: float) -> Part:
        drawing = _TextDrawing(excerpt, width, whitespace=whitespace)
        return Part(width, drawing.height, drawing.paint)

    marks = {str(each.how): partial(_alteration_swatch, each.how) for each in excerpt.altered}
    return Figure(
        name="text",
        labels={TITLE: title, CAPTION: excerpt.caption},
        lay_out=lay_out,
    ).with_key(excerpt.key | marks)

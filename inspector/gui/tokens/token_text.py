"""The text pane: an exact editor with token colours painted behind the text.

Colouring through character formats would cut the text into runs, which breaks Devanagari,
ligatures and joined emoji. Rectangles behind it leave the shaping alone.
"""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPixmap, QTextOption, QWheelEvent

from inspector.analysis.alterations import Alteration, cause_of
from inspector.engine.encoding import count_below
from inspector.gui import theme
from inspector.gui.document import Document
from inspector.gui.editor.exact_edit import ExactEdit
from inspector.gui.session import Session
from inspector.gui.tokens import painting
from inspector.gui.tokens.line_art import RADIUS, Box, LineArt
from inspector.gui.tokens.linking import follow_pointer
from inspector.gui.tokens.token_boxes import Line, visible_lines

_FONT_PIXELS = 18


class TokenText(ExactEdit):
    def __init__(self, session: Session, source: Document, pixels: int = _FONT_PIXELS) -> None:
        super().__init__(source)
        self._session, self._pixels = session, pixels
        self._art = LineArt(source)
        self._lines: tuple[object, list[Line]] = None, []
        self.setAccessibleName("Text")
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.viewport().setMouseTracking(True)
        source.on_any_change(self.viewport().update)
        session.appearance_changed.connect(self._restyle)
        session.tokenizer_changed.connect(self._restyle)
        self._restyle()

    def _restyle(self) -> None:
        font = theme.mono(self._session.zoomed(self._pixels))
        if font != self.font():
            self.setFont(font)
            self.setTabStopDistance(4 * self.fontMetrics().horizontalAdvance("0"))
        self._art = LineArt(self.source)
        self.viewport().update()

    def lines(self) -> list[Line]:
        """Return the lines on screen. They are worked out again only when something moved."""
        block = self.textCursor().block()
        view = self.firstVisibleBlock().position(), self.contentOffset(), self.viewport().size(), self.font()
        key = self.source.revision, self.map.shown, block.layout().preeditAreaText(), view
        if key != self._lines[0]:
            self._lines = key, list(visible_lines(self))
        return self._lines[1]

    def boxes(self) -> list[Box]:
        return [box for line in self.lines() for box in self._art.boxes(line)]

    def token_at(self, point: QPointF) -> int | None:
        lines = (line for line in self.lines() if line.top - 1 <= point.y() < line.top + line.height + 1)
        boxes = (box for line in lines for box in self._art.boxes(line))
        return next((box.token for box in boxes if box.rect.left() <= point.x() < box.rect.right()), None)

    def altered(self) -> list[Alteration]:
        return [alteration for line in self.lines() for alteration in self._art.altered(line)]

    def note_at(self, point: QPointF) -> str:
        """Say what was found here, or what happened to the text."""
        text, pipeline = self.source.text, self.source.pipeline
        for line in self.lines():
            if notes := [note for rect, note in self._marked(line) if note and rect.contains(point)]:
                return "\n\n".join(notes)
            for each in self._art.altered(line):
                if pipeline and any(rect.contains(point) for rect in line.place_of(each)):
                    return f"{each.describe(text)}. The cause is {cause_of(pipeline, text, each)}."
        return ""

    def picture(self) -> QPixmap:
        """Return the text in view at twice its size on screen, without the selection."""
        lines, scale = self.lines(), 2 * self.devicePixelRatioF()
        height = min(round(lines[-1].top + lines[-1].height) + 6 if lines else 1, self.viewport().height())
        picture = QPixmap(QSize(self.viewport().width(), height) * scale)
        picture.setDevicePixelRatio(scale)
        picture.fill(theme.colour(theme.current().panel))
        with QPainter(picture) as painter:
            for line in lines:
                self._art.paint_ground(painter, line, whitespace=self._session.settings.show_whitespace)
                painter.setPen(theme.colour(theme.current().text))
                line.qt_line.draw(painter, line.origin)
                self._paint_over(painter, line)
        return picture

    def paintEvent(self, event: QPaintEvent) -> None:
        area = event.rect().adjusted(0, -2, 0, 2)
        lines = [
            line for line in self.lines() if area.top() < line.top + line.height and line.top < area.bottom()
        ]
        with QPainter(self.viewport()) as painter:
            for line in lines:
                self._art.paint_ground(painter, line, whitespace=self._session.settings.show_whitespace)
        super().paintEvent(event)
        current, hover = self.source.selection.current, self.source.hover
        with QPainter(self.viewport()) as painter:
            for line in lines:
                self._paint_over(painter, line)
                for box in self._art.boxes(line, only={current, hover}):
                    painting.outline(painter, box.rect, strong=box.token == current, radius=RADIUS)

    def _paint_over(self, painter: QPainter, line: Line) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for box in self._art.special_boxes(line):
            self._paint_special(painter, line, box.rect)
        if looks := self.source.looks:
            for box in self._art.boxes(line):
                if looks.stops[box.token]:
                    painting.stop_sign(painter, box.rect)
        for rect, note in self._marked(line):
            bar = QRectF(rect.left() + 1, rect.bottom() - 2, rect.width() - 2, 3)
            painting.chip(
                painter, bar, theme.colour(theme.current().bad if note else theme.current().text), 1.5
            )

    def _marked(self, line: Line) -> Iterator[tuple[QRectF, str]]:
        if marks := self.source.marks:
            # Findings are few, and may overlap. Other marks are in order.
            spans = marks.spans
            rows = (
                range(len(spans))
                if marks.notes
                else range(count_below(spans[:, 1], line.start + 1), count_below(spans[:, 0], line.end))
            )
            for row, (start, end) in zip(rows, spans[rows.start : rows.stop].tolist(), strict=True):
                if start < line.end and end > line.start:
                    yield from (
                        (rect, marks.notes[row] if marks.notes else "") for rect in line.rects(start, end)
                    )

    def _paint_special(self, painter: QPainter, line: Line, rect: QRectF) -> None:
        """Draw the token again in reversed colours, and the caret too if that hides it."""
        ground, ink = theme.current().token_colours(0, special=True)
        painting.chip(painter, rect.adjusted(0, 0, -1, 0), ground, RADIUS)
        painter.save()
        painter.setClipRect(rect)
        painter.setPen(ink)
        line.qt_line.draw(painter, line.origin)
        if self.hasFocus() and self.getPaintContext().cursorPosition >= 0:
            painter.fillRect(self.cursorRect(), ink)
        painter.restore()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self.source.set_hover(self.token_at(event.position()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        # The caret can only stand between characters, but a click can point at one token within a character.
        if not self.textCursor().hasSelection() and (token := self.token_at(event.position())) is not None:
            self.source.point_at(token, self)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._session.zoom_by(int(np.sign(event.angleDelta().y())))
        else:
            super().wheelEvent(event)

    def viewportEvent(self, event: QEvent) -> bool:
        note = self.note_at(QPointF(event.pos())) if isinstance(event, QHelpEvent) else ""
        return follow_pointer(self, self.source, event, note) or super().viewportEvent(event)

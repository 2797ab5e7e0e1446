"""The text pane: an exact editor with token colours painted behind the text.

Colouring through character formats would cut the text into runs, which breaks Devanagari,
ligatures and joined emoji. Rectangles behind it leave the shaping alone.
"""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPixmap, QTextOption, QWheelEvent

from inspector.engine.encoding import count_below
from inspector.gui import theme
from inspector.gui.document import Document
from inspector.gui.session import Session
from inspector.gui.widgets import painting, text_marks
from inspector.gui.widgets.exact_edit import ExactEdit
from inspector.gui.widgets.linking import follow_pointer
from inspector.gui.widgets.token_boxes import Line, token_extents, visible_lines

_FONT_PIXELS = 18
_RADIUS = 4


@dataclass(frozen=True)
class Box:
    token: int  # its place in the encoding
    special: bool
    rect: QRectF
    line: Line


class TokenText(ExactEdit):
    def __init__(self, session: Session, source: Document) -> None:
        super().__init__(source)
        self._session = session
        self._scene: tuple[object, list[Line], list[Box]] = None, [], []
        self.setAccessibleName("Text")
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.viewport().setMouseTracking(True)
        source.on_any_change(self.viewport().update)
        session.appearance_changed.connect(self._restyle)
        self._restyle()

    def _restyle(self) -> None:
        self.setFont(theme.mono(self._session.zoomed(_FONT_PIXELS)))
        width = self.fontMetrics().horizontalAdvance("0")
        self.setTabStopDistance(4 * width)
        self.viewport().update()

    def scene(self) -> tuple[list[Line], list[Box]]:
        """Return the lines and token boxes on screen. They are worked out again only when something moved."""
        view = self.firstVisibleBlock().position(), self.contentOffset(), self.viewport().size(), self.font()
        key = self.source.revision, self.document().revision(), self.map.shown, view
        if key != self._scene[0]:
            lines = list(visible_lines(self))
            self._scene = key, lines, [box for line in lines for box in self._boxes_in(line)]
        return self._scene[1:]

    def _boxes_in(self, line: Line) -> list[Box]:
        encoding, pipeline = self.source.encoding, self.source.pipeline
        if pipeline is None:
            return []
        special = pipeline.vocabulary.special
        return [
            Box(index, bool(special[encoding.ids[index]]), rect, line)
            for index, start, end in token_extents(encoding, pipeline.vocabulary, line.start, line.end)
            for rect in line.rects(start, end)
        ]

    def token_at(self, point: QPointF) -> int | None:
        return next(
            (box.token for box in self.scene()[1] if box.rect.adjusted(0, -1, 0, 1).contains(point)), None
        )

    def picture(self) -> QPixmap:
        """Return the text in view at twice its size on screen, without the selection."""
        (lines, boxes), scale = self.scene(), 2 * self.devicePixelRatioF()
        height = min(round(lines[-1].top + lines[-1].height) + 6 if lines else 1, self.viewport().height())
        picture = QPixmap(QSize(self.viewport().width(), height) * scale)
        picture.setDevicePixelRatio(scale)
        picture.fill(theme.colour(theme.current().panel))
        with QPainter(picture) as painter:
            self._paint_grounds(painter, boxes)
            painter.setPen(theme.colour(theme.current().text))
            for line in lines:
                line.qt_line.draw(painter, line.origin)
            self._paint_over(painter, lines, boxes)
        return picture

    def paintEvent(self, event: QPaintEvent) -> None:
        lines, boxes = self.scene()
        area = QRectF(event.rect()).adjusted(-2, -2, 2, 2)
        boxes = [box for box in boxes if area.intersects(box.rect)]
        lines = [line for line in lines if area.top() < line.top + line.height and line.top < area.bottom()]
        with QPainter(self.viewport()) as painter:
            self._paint_grounds(painter, boxes)
        super().paintEvent(event)
        with QPainter(self.viewport()) as painter:
            self._paint_over(painter, lines, boxes)
            self._paint_outlines(painter, boxes)

    def _paint_grounds(self, painter: QPainter, boxes: list[Box]) -> None:
        colours = theme.current().token_colours
        for box in boxes:
            painting.token_ground(painter, box.rect, colours(box.token)[0], _RADIUS)

    def _paint_over(self, painter: QPainter, lines: list[Line], boxes: list[Box]) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for line in lines:
            text_marks.paint(painter, line, whitespace=self._session.settings.show_whitespace)
            self._paint_marks(painter, line)
        for box in boxes:
            if box.special:
                self._paint_special(painter, box)

    def _paint_special(self, painter: QPainter, box: Box) -> None:
        """Draw the token again in reversed colours, and the caret too if that hides it."""
        ground, ink = theme.current().token_colours(0, special=True)
        painting.chip(painter, box.rect, ground, _RADIUS)
        painter.save()
        painter.setClipRect(box.rect)
        painter.setPen(ink)
        box.line.qt_line.draw(painter, box.line.origin)
        if self.hasFocus() and self.getPaintContext().cursorPosition >= 0:
            painter.fillRect(self.cursorRect(), ink)
        painter.restore()

    def _paint_marks(self, painter: QPainter, line: Line) -> None:
        if self.source.marks:
            spans = self.source.marks.spans
            here = spans[count_below(spans[:, 1], line.start + 1) : count_below(spans[:, 0], line.end)]
            for start, end in here.tolist():
                for rect in line.rects(start, end):
                    bar = QRectF(rect.left() + 1, rect.bottom() - 3, rect.width() - 2, 3)
                    painting.chip(painter, bar, theme.colour(theme.current().text), 1.5)

    def _paint_outlines(self, painter: QPainter, boxes: list[Box]) -> None:
        for box in boxes:
            if box.token in (self.source.selection.current, self.source.hover):
                painting.outline(
                    painter, box.rect, strong=box.token == self.source.selection.current, radius=_RADIUS
                )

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
        return follow_pointer(self, self.source, event) or super().viewportEvent(event)

"""The text pane: an exact editor with token colours painted behind the text.

Colouring through character formats would cut the text into runs, which breaks Devanagari,
ligatures and joined emoji. Rectangles behind it leave the shaping alone.
"""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QTextOption, QWheelEvent
from PySide6.QtWidgets import QMenu

from inspector.analysis.alterations import Alteration, cause_of
from inspector.engine.encoding import count_below
from inspector.gui import theme
from inspector.gui.controls import basics, exporting
from inspector.gui.document import Document
from inspector.gui.editor.searchable_edit import SearchableEdit
from inspector.gui.session import Session
from inspector.gui.tokens import painting
from inspector.gui.tokens.line_art import RADIUS, Box, LineArt
from inspector.gui.tokens.text_figure import text_figure
from inspector.gui.tokens.token_boxes import Line, visible_lines
from inspector.gui.tokens.token_events import follow_pointer

_FONT_PIXELS = 18
_TAB_COLUMNS = 4


class TokenText(SearchableEdit):
    """An editor that shows each token of its document as a coloured box behind the text."""

    def __init__(self, session: Session, source: Document, pixels: int = _FONT_PIXELS) -> None:
        super().__init__(source)
        self._session = session
        self._pixels = pixels
        self._art = LineArt(source)
        self._lines: list[Line] = []
        self._lines_state: object = None  # all that `_lines` depended on when they were worked out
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
            self.setTabStopDistance(_TAB_COLUMNS * self.fontMetrics().horizontalAdvance("0"))
        self._art = LineArt(self.source)
        self.viewport().update()

    def lines(self) -> list[Line]:
        """Return the lines on screen. They are worked out again only when something moved."""
        block = self.textCursor().block()
        state = (
            self.source.revision,
            self.map.shown,
            block.layout().preeditAreaText(),
            self.firstVisibleBlock().position(),
            self.contentOffset(),
            self.viewport().size(),
            self.font(),
        )
        if state != self._lines_state:
            self._lines = list(visible_lines(self))
            self._lines_state = state
        return self._lines

    def boxes(self) -> list[Box]:
        return [box for line in self.lines() for box in self._art.boxes(line)]

    def token_at(self, point: QPointF) -> int | None:
        for line in self.lines():
            # Boxes are a pixel short of their line at the top and the bottom. A point there still counts.
            if line.top - 1 <= point.y() < line.top + line.height + 1:
                for box in self._art.boxes(line):
                    if box.rect.left() <= point.x() < box.rect.right():
                        return box.token
        return None

    def altered(self) -> list[Alteration]:
        """Return the places on screen where the tokens do not spell the text."""
        return [alteration for line in self.lines() for alteration in self._art.altered(line)]

    def note_at(self, point: QPointF) -> str:
        """Say what was found here, or what happened to the text."""
        text = self.source.text
        pipeline = self.source.pipeline
        for line in self.lines():
            if notes := [note for rect, note in self._marked(line) if note and rect.contains(point)]:
                return "\n\n".join(notes)
            for each in self._art.altered(line):
                if pipeline and any(rect.contains(point) for rect in line.place_of(each)):
                    return f"{each.describe(text)}. The cause is {cause_of(pipeline, text, each)}."
        return ""

    def export(self) -> None:
        figure = text_figure(
            self.source, self._session.tokenizer_name, whitespace=self._session.settings.show_whitespace
        )
        exporting.request(self._session, figure)

    def context_menu(self) -> QMenu:
        menu = super().context_menu()
        menu.addSeparator()
        basics.add_action(menu, exporting.MENU_TEXT, self.export)
        return menu

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint three layers: the grounds, Qt's text and selection, and what goes over the text."""
        area = event.rect().adjusted(0, -2, 0, 2)
        lines = [
            line for line in self.lines() if area.top() < line.top + line.height and line.top < area.bottom()
        ]
        with QPainter(self.viewport()) as painter:
            for line in lines:
                self._art.paint_ground(painter, line, whitespace=self._session.settings.show_whitespace)
        super().paintEvent(event)
        current = self.source.selection.current
        hover = self.source.hover
        with QPainter(self.viewport()) as painter:
            for line in lines:
                self._paint_over(painter, line)
                for box in self._art.boxes(line, only={current, hover}):
                    painting.outline(painter, box.rect, strong=box.token == current, radius=RADIUS)

    def _paint_over(self, painter: QPainter, line: Line) -> None:
        """Paint what covers the line's glyphs: special tokens, stop signs and underlines."""
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for box in self._art.special_boxes(line):
            self._paint_special(painter, line, box.rect)
        if looks := self.source.looks:
            for box in self._art.boxes(line):
                if looks.stops[box.token]:
                    painting.stop_sign(painter, box.rect)
        for rect, note in self._marked(line):
            underline = QRectF(rect.left() + 1, rect.bottom() - 2, rect.width() - 2, 3)
            ink = theme.current().bad if note else theme.current().text
            painting.chip(painter, underline, theme.colour(ink), radius=1.5)

    def _marked(self, line: Line) -> Iterator[tuple[QRectF, str]]:
        """Yield the rectangles of the document's marks on this line, each with its note if it has one."""
        marks = self.source.marks
        if marks is None:
            return
        spans = marks.spans
        if marks.notes:  # Findings are few, and may overlap, so all are looked at.
            first, stop = 0, len(spans)
        else:  # Other marks can be millions, but they are in order.
            first = count_below(spans[:, 1], line.start + 1)
            stop = count_below(spans[:, 0], line.end)
        for index, (start, end) in enumerate(spans[first:stop].tolist(), first):
            if start < line.end and end > line.start:
                note = marks.notes[index] if marks.notes else ""
                for rect in line.rects(start, end):
                    yield rect, note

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
        if self.textCursor().hasSelection():
            return
        token = self.token_at(event.position())
        if token is not None:
            self.source.point_at(token, self)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._session.zoom_by(int(np.sign(event.angleDelta().y())))
        else:
            super().wheelEvent(event)

    def viewportEvent(self, event: QEvent) -> bool:
        note = self.note_at(QPointF(event.pos())) if isinstance(event, QHelpEvent) else ""
        return follow_pointer(self, self.source, event, note) or super().viewportEvent(event)

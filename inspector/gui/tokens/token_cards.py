"""Every token as a card or as its ID alone. Only the rows on screen are ever laid out."""

from bisect import bisect_right
from collections.abc import Iterator

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QShowEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea

from inspector.gui.controls import basics, exporting
from inspector.gui.document import Document
from inspector.gui.session import Session
from inspector.gui.tokens import painting
from inspector.gui.tokens.card_style import GAP, CardStyle, Face, cards_figure
from inspector.gui.tokens.token_events import extends_selection, follow_pointer, step_by_key

# A new row starts at every multiple of this, so a token's row can be found without laying out all before it.
_SECTION_TOKENS = 500
_MARGIN = 2
_RADIUS = 6
_REFRESH_DELAY_MS = 25  # The pane shows a keystroke first, and the cards follow.
_WHEEL_PER_ROW = 60  # in eighths of a degree: half a notch of the usual wheel


class TokenCards(QAbstractScrollArea):
    """A document's tokens as cards that wrap into rows.

    The scroll bar counts tokens, and the row that holds its value is at the top.
    """

    def __init__(self, session: Session, source: Document, *, ids_only: bool = False) -> None:
        super().__init__()
        self._session = session
        self.source = source
        self._ids_only = ids_only
        self._faces: dict[int, Face] = {}  # by ID
        self._row_starts: dict[int, list[int]] = {}  # by section
        self._wheel_rest = 0  # what the wheel has turned that did not yet make a whole row
        self.setAccessibleName("Token IDs" if ids_only else "Token cards")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.viewport().setMouseTracking(True)
        self._refresh = basics.delayed(self, _REFRESH_DELAY_MS, self._catch_up)
        source.encoding_changed.connect(self._forget_rows)
        source.hover_changed.connect(self.viewport().update)
        source.selection_changed.connect(self._show_selection)
        session.tokenizer_changed.connect(self._restyle)
        session.appearance_changed.connect(self._restyle)
        exporting.add_context_menu(self, self.export)
        self._restyle()

    def export(self) -> None:
        figure = cards_figure(self.source, self._session.tokenizer_name, ids_only=self._ids_only)
        exporting.request(self._session, figure)

    def _restyle(self) -> None:
        self._style = CardStyle(self._session.zoomed, ids_only=self._ids_only)
        self._faces.clear()
        self._forget_rows()

    def _forget_rows(self) -> None:
        self._row_starts.clear()
        if self.isVisible() and not self._refresh.isActive():
            self._refresh.start()

    def _catch_up(self) -> None:
        """Fit the scroll bar to the rows as they now wrap, and bring the selection into view."""
        bar = self.verticalScrollBar()
        if count := len(self.source.encoding):
            bar.setRange(0, self._top_that_ends_with(count - 1))
            bar.setPageStep(max(self._rows_away(0, self._rows_that_fit()), 1))
        else:
            bar.setRange(0, 0)
            bar.setPageStep(1)
        self._show_selection(None)

    def _face(self, token_id: int) -> Face:
        if token_id not in self._faces and self.source.pipeline:
            self._faces[token_id] = self._style.face(self.source.pipeline.vocabulary, token_id)
        return self._faces[token_id]

    def _rows_of(self, section: int) -> list[int]:
        """Return the first token of each of a section's rows, and last the token after them."""
        if section not in self._row_starts:
            first = section * _SECTION_TOKENS
            ids = self.source.encoding.ids[first : first + _SECTION_TOKENS].tolist()
            room = self.viewport().width() - 2 * _MARGIN
            starts = [first]
            x = 0
            for index, token_id in enumerate(ids, first):
                width = self._face(token_id).width
                if x and x + width > room:
                    starts.append(index)
                    x = 0
                x += width + GAP
            self._row_starts[section] = [*starts, first + len(ids)]
        return self._row_starts[section]

    def _row(self, token: int) -> range:
        """Return the tokens of the row that this one is in."""
        starts = self._rows_of(token // _SECTION_TOKENS)
        number = bisect_right(starts, token)
        return range(starts[number - 1], starts[number])

    def _rows_away(self, token: int, rows: int) -> int:
        """Return the first token of the row this many below the token's own, or above it."""
        row = self._row(token)
        last = len(self.source.encoding) - 1
        for _ in range(abs(rows)):
            neighbour = min(row.stop, last) if rows > 0 else max(row.start - 1, 0)
            row = self._row(neighbour)
        return row.start

    def _top_that_ends_with(self, token: int) -> int:
        """Return the scroll position at which this token's row is the last that fits."""
        return self._rows_away(token, 1 - self._rows_that_fit())

    def _rows_that_fit(self) -> int:
        return max((self.viewport().height() - _MARGIN) // (self._style.height + GAP), 1)

    def _cards_in(self, row: range, y: float) -> Iterator[tuple[int, QRectF]]:
        x = _MARGIN
        for index in row:
            width = self._face(int(self.source.encoding.ids[index])).width
            yield index, QRectF(x, y, width, self._style.height)
            x += width + GAP

    def cards(self) -> Iterator[tuple[int, QRectF]]:
        """Yield the tokens on screen with their rectangles."""
        count = len(self.source.encoding)
        token = min(self.verticalScrollBar().value(), count - 1)
        y = _MARGIN
        while 0 <= token < count and y < self.viewport().height():
            row = self._row(token)
            yield from self._cards_in(row, y)
            token = row.stop
            y += self._style.height + GAP

    def token_at(self, point: QPointF) -> int | None:
        return next((index for index, rect in self.cards() if rect.contains(point)), None)

    def _show_selection(self, _source: object) -> None:
        """Scroll no further than it takes to show the current token."""
        current = self.source.selection.current
        if current is not None and self.isVisible():
            bar = self.verticalScrollBar()
            at_bottom = self._top_that_ends_with(current)
            at_top = self._row(current).stop - 1
            bar.setValue(min(max(bar.value(), at_bottom), at_top))
        self.viewport().update()

    def paintEvent(self, _event: QPaintEvent) -> None:
        if not len(self.source.encoding) or self.source.pipeline is None:
            basics.paint_message(self.viewport(), self.source.empty_message, bad=bool(self.source.problem))
            return
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
            for index, rect in self.cards():
                self._paint_card(painter, index, int(self.source.encoding.ids[index]), rect)

    def _paint_card(self, painter: QPainter, index: int, token_id: int, rect: QRectF) -> None:
        ground, ink = self.source.colours_of(index)
        painting.token_ground(painter, rect.adjusted(0, 0, 1, 0), ground, _RADIUS)
        painter.setPen(ink)
        self._style.write(painter, self._face(token_id), rect)
        if self.source.looks and self.source.looks.stops[index]:
            painting.stop_sign(painter, rect)
        selected = index in self.source.selection.tokens
        if selected or index == self.source.hover:
            painting.outline(painter, rect, strong=selected, radius=_RADIUS)

    def _token_rows_away(self, token: int, rows: int) -> int:
        """Return the card that is most nearly straight above or below this one."""
        own_row = dict(self._cards_in(self._row(token), y=0))
        other_row = dict(self._cards_in(self._row(self._rows_away(token, rows)), y=0))
        x = own_row[token].center().x()
        return min(other_row, key=lambda other: abs(other_row[other].center().x() - x))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        current = self.source.selection.current
        page = self._rows_that_fit()
        rows: dict[int, int] = {
            Qt.Key.Key_Up: -1,
            Qt.Key.Key_Down: 1,
            Qt.Key.Key_PageUp: -page,
            Qt.Key.Key_PageDown: page,
        }
        if event.key() in rows and len(self.source.encoding):
            target = 0 if current is None else self._token_rows_away(current, rows[event.key()])
            self.source.move_to_token(target, extend=extends_selection(event), source=self)
        elif not step_by_key(self.source, event):
            event.ignore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        token = self.token_at(event.position())
        if event.button() == Qt.MouseButton.LeftButton and token is not None:
            self.source.move_to_token(token, extend=extends_selection(event), source=self)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        token = self.token_at(event.position())
        self.source.set_hover(token)
        if event.buttons() & Qt.MouseButton.LeftButton and token is not None:
            self.source.move_to_token(token, extend=True, source=self)

    def wheelEvent(self, event: QWheelEvent) -> None:
        # A touchpad turns by small amounts. Round to the nearest row, and carry the rest to the next event.
        turned = self._wheel_rest - event.angleDelta().y()
        rows = (turned + _WHEEL_PER_ROW // 2) // _WHEEL_PER_ROW
        self._wheel_rest = turned - rows * _WHEEL_PER_ROW
        if count := len(self.source.encoding):
            bar = self.verticalScrollBar()
            bar.setValue(self._rows_away(min(bar.value(), count - 1), rows))

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._forget_rows()

    def showEvent(self, _event: QShowEvent) -> None:
        self._catch_up()

    def viewportEvent(self, event: QEvent) -> bool:
        return follow_pointer(self, self.source, event) or super().viewportEvent(event)

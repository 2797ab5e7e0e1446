"""Every token as a card or as its ID alone. Only the rows on screen are ever laid out."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QFont,
    QFontMetricsF,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QShowEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea

from inspector.display import hex_bytes, shortened
from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.document import Document
from inspector.gui.session import Session
from inspector.gui.tokens import painting
from inspector.gui.tokens.linking import extends, follow_pointer, step_by_key

# A new row starts at every multiple of this, so a token's row can be found without laying out all before it.
_CHAPTER = 500
_GAP, _MARGIN = 5, 2


@dataclass(frozen=True)
class _Face:
    lines: tuple[str, ...]
    width: int


class TokenCards(QAbstractScrollArea):
    """The scroll bar counts tokens, and the row that holds its value is at the top."""

    def __init__(self, session: Session, source: Document, *, ids_only: bool = False) -> None:
        super().__init__()
        self._session, self.source, self._ids_only = session, source, ids_only
        self._faces: dict[int, _Face] = {}
        self._row_starts: dict[int, list[int]] = {}
        self._fonts: list[QFont] = []
        self._wheel = 0
        self.setAccessibleName("Token IDs" if ids_only else "Token cards")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.viewport().setMouseTracking(True)
        # The pane shows a keystroke first, and the cards follow.
        self._refresh = basics.delayed(self, 25, self._catch_up)
        source.encoding_changed.connect(self._forget_rows)
        source.hover_changed.connect(self.viewport().update)
        source.selection_changed.connect(self._show_selection)
        session.tokenizer_changed.connect(self._restyle)
        session.appearance_changed.connect(self._restyle)
        self._restyle()

    def _restyle(self) -> None:
        size = self._session.zoomed
        whole = [theme.mono(size(15)), theme.mono(size(12), bold=True), theme.mono(size(10))]
        self._fonts = [theme.mono(size(14))] if self._ids_only else whole
        self._metrics = [QFontMetricsF(font) for font in self._fonts]
        self._height = round(sum(metrics.height() for metrics in self._metrics)) + (
            6 if self._ids_only else 10
        )
        self._faces.clear()
        self._forget_rows()

    def _forget_rows(self) -> None:
        self._row_starts.clear()
        if self.isVisible() and not self._refresh.isActive():
            self._refresh.start()

    def _catch_up(self) -> None:
        count = len(self.source.encoding)
        bar = self.verticalScrollBar()
        bar.setRange(0, self._rows_away(count - 1, 1 - self._rows_that_fit()) if count else 0)
        bar.setPageStep(max(self._rows_away(0, self._rows_that_fit()), 1) if count else 1)
        self._show_selection(None)

    def _face(self, token_id: int) -> _Face:
        if token_id not in self._faces and self.source.pipeline:
            vocabulary = self.source.pipeline.vocabulary
            data = vocabulary.bytes_of(token_id)
            shown = (
                shortened(vocabulary.label(token_id), 24),
                str(token_id),
                hex_bytes(data[:8]) + " …" * (len(data) > 8),
            )
            lines = shown[1:2] if self._ids_only else shown
            width = max(
                metrics.horizontalAdvance(line) for metrics, line in zip(self._metrics, lines, strict=True)
            )
            self._faces[token_id] = _Face(lines, round(width) + 14)
        return self._faces[token_id]

    def _rows_of(self, chapter: int) -> list[int]:
        """Return the first token of each of a chapter's rows, and last the token after them."""
        if chapter not in self._row_starts:
            first = chapter * _CHAPTER
            ids = self.source.encoding.ids[first : first + _CHAPTER].tolist()
            starts, x, room = [first], 0, self.viewport().width() - 2 * _MARGIN
            for index, token_id in enumerate(ids, first):
                width = self._face(token_id).width
                if x and x + width > room:
                    starts.append(index)
                    x = 0
                x += width + _GAP
            self._row_starts[chapter] = [*starts, first + len(ids)]
        return self._row_starts[chapter]

    def _row(self, token: int) -> range:
        starts = self._rows_of(token // _CHAPTER)
        number = bisect_right(starts, token)
        return range(starts[number - 1], starts[number])

    def _rows_away(self, token: int, rows: int) -> int:
        """Return the first token of the row this many below the token's own, or above it."""
        row = self._row(token)
        for _ in range(abs(rows)):
            row = self._row(
                min(row.stop, len(self.source.encoding) - 1) if rows > 0 else max(row.start - 1, 0)
            )
        return row.start

    def _rows_that_fit(self) -> int:
        return max((self.viewport().height() - _MARGIN) // (self._height + _GAP), 1)

    def _cards_in(self, row: range, y: float) -> Iterator[tuple[int, QRectF]]:
        x = _MARGIN
        for index in row:
            width = self._face(int(self.source.encoding.ids[index])).width
            yield index, QRectF(x, y, width, self._height)
            x += width + _GAP

    def cards(self) -> Iterator[tuple[int, QRectF]]:
        """Yield the tokens on screen with their rectangles."""
        count = len(self.source.encoding)
        token, y = min(self.verticalScrollBar().value(), count - 1), _MARGIN
        while 0 <= token < count and y < self.viewport().height():
            row = self._row(token)
            yield from self._cards_in(row, y)
            token, y = row.stop, y + self._height + _GAP

    def token_at(self, point: QPointF) -> int | None:
        return next((index for index, rect in self.cards() if rect.contains(point)), None)

    def _show_selection(self, _source: object) -> None:
        current, bar = self.source.selection.current, self.verticalScrollBar()
        if current is not None and self.isVisible():
            highest_top = self._rows_away(current, 1 - self._rows_that_fit())
            bar.setValue(min(max(bar.value(), highest_top), self._row(current).stop - 1))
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
        painting.token_ground(painter, rect.adjusted(0, 0, 1, 0), ground, 6)
        painter.setPen(ink)
        y = rect.top() + (3 if self._ids_only else 5)
        for text, font, metrics in zip(self._face(token_id).lines, self._fonts, self._metrics, strict=True):
            painter.setFont(font)
            painter.drawText(QRectF(rect.left(), y, rect.width(), metrics.height()), painting.CENTRED, text)
            y += metrics.height()
        if self.source.looks and self.source.looks.stops[index]:
            painting.stop_sign(painter, rect)
        if (selected := index in self.source.selection.tokens) or index == self.source.hover:
            painting.outline(painter, rect, strong=selected, radius=6)

    def _token_rows_away(self, token: int, rows: int) -> int:
        """Return the card that is most nearly straight above or below this one."""
        x = dict(self._cards_in(self._row(token), 0))[token].center().x()
        cards = self._cards_in(self._row(self._rows_away(token, rows)), 0)
        return min(cards, key=lambda card: abs(card[1].center().x() - x))[0]

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, current, page = Qt.Key, self.source.selection.current, self._rows_that_fit()
        rows: dict[int, int] = {
            key.Key_Up: -1,
            key.Key_Down: 1,
            key.Key_PageUp: -page,
            key.Key_PageDown: page,
        }
        if event.key() in rows and len(self.source.encoding):
            target = 0 if current is None else self._token_rows_away(current, rows[event.key()])
            self.source.move_to_token(target, extend=extends(event), source=self)
        elif not step_by_key(self.source, event):
            event.ignore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (
            event.button() == Qt.MouseButton.LeftButton
            and (token := self.token_at(event.position())) is not None
        ):
            self.source.move_to_token(token, extend=extends(event), source=self)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        token = self.token_at(event.position())
        self.source.set_hover(token)
        if event.buttons() & Qt.MouseButton.LeftButton and token is not None:
            self.source.move_to_token(token, extend=True, source=self)

    def wheelEvent(self, event: QWheelEvent) -> None:
        rows, self._wheel = divmod(self._wheel - event.angleDelta().y() + 30, 60)
        self._wheel -= 30
        if count := len(self.source.encoding):
            bar = self.verticalScrollBar()
            bar.setValue(self._rows_away(min(bar.value(), count - 1), rows))

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._forget_rows()

    def showEvent(self, _event: QShowEvent) -> None:
        self._catch_up()

    def viewportEvent(self, event: QEvent) -> bool:
        return follow_pointer(self, self.source, event) or super().viewportEvent(event)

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
from inspector.engine.vocabulary import Vocabulary
from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.controls.bidi import isolated
from inspector.gui.document import Document
from inspector.gui.session import Session
from inspector.gui.tokens import painting
from inspector.gui.tokens.token_events import extends_selection, follow_pointer, step_by_key

# A new row starts at every multiple of this, so a token's row can be found without laying out all before it.
_SECTION_TOKENS = 500
_GAP = 5
_MARGIN = 2
_SIDE_PADDING = 7
_RADIUS = 6
_MAX_LABEL_CHARACTERS = 24
_MAX_BYTES_SHOWN = 8
_REFRESH_DELAY_MS = 25  # The pane shows a keystroke first, and the cards follow.
_WHEEL_PER_ROW = 60  # in eighths of a degree: half a notch of the usual wheel


@dataclass(frozen=True)
class _Face:
    """What one token's card says, and how wide that makes it."""

    lines: tuple[str, ...]
    width: int


class TokenCards(QAbstractScrollArea):
    """A document's tokens as cards that wrap into rows.

    The scroll bar counts tokens, and the row that holds its value is at the top.
    """

    def __init__(self, session: Session, source: Document, *, ids_only: bool = False) -> None:
        super().__init__()
        self._session = session
        self.source = source
        self._ids_only = ids_only
        self._faces: dict[int, _Face] = {}  # by ID
        self._row_starts: dict[int, list[int]] = {}  # by section
        self._fonts: list[QFont] = []  # one for each line of a card
        self._metrics: list[QFontMetricsF] = []
        self._top_padding = 3 if ids_only else 5
        self._height = 0  # of a card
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
        self._restyle()

    def _restyle(self) -> None:
        zoomed = self._session.zoomed
        if self._ids_only:
            self._fonts = [theme.mono(zoomed(14))]
        else:
            self._fonts = [theme.mono(zoomed(15)), theme.mono(zoomed(12), bold=True), theme.mono(zoomed(10))]
        self._metrics = [QFontMetricsF(font) for font in self._fonts]
        text_height = round(sum(metrics.height() for metrics in self._metrics))
        self._height = text_height + 2 * self._top_padding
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

    def _lines_of(self, vocabulary: Vocabulary, token_id: int) -> tuple[str, ...]:
        if self._ids_only:
            return (str(token_id),)
        label = shortened(vocabulary.label(token_id), _MAX_LABEL_CHARACTERS)
        data = vocabulary.bytes_of(token_id)
        shown_bytes = hex_bytes(data[:_MAX_BYTES_SHOWN])
        if len(data) > _MAX_BYTES_SHOWN:
            shown_bytes += " …"
        return label, str(token_id), shown_bytes

    def _face(self, token_id: int) -> _Face:
        if token_id not in self._faces and self.source.pipeline:
            lines = self._lines_of(self.source.pipeline.vocabulary, token_id)
            width = max(
                metrics.horizontalAdvance(line) for metrics, line in zip(self._metrics, lines, strict=True)
            )
            self._faces[token_id] = _Face(lines, round(width) + 2 * _SIDE_PADDING)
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
                x += width + _GAP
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
        token = min(self.verticalScrollBar().value(), count - 1)
        y = _MARGIN
        while 0 <= token < count and y < self.viewport().height():
            row = self._row(token)
            yield from self._cards_in(row, y)
            token = row.stop
            y += self._height + _GAP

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
        y = rect.top() + self._top_padding
        for text, font, metrics in zip(self._face(token_id).lines, self._fonts, self._metrics, strict=True):
            painter.setFont(font)
            painter.drawText(
                QRectF(rect.left(), y, rect.width(), metrics.height()), painting.CENTRED, isolated(text)
            )
            y += metrics.height()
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

"""Several tokenizers' tokens in lanes, one above another, lined up by their place in the text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QFontMetricsF, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea

from inspector.analysis.comparing.alignment import Alignment
from inspector.display import harmless, shortened
from inspector.engine.vocabulary import Vocabulary
from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.session import Session
from inspector.gui.tokens import painting

_MOST_TOKENS, _GAP, _NAMES, _BETWEEN_ROWS = 24, 4, 150, 14


@dataclass(frozen=True)
class Lined:
    alignment: Alignment
    vocabularies: Sequence[Vocabulary]
    names: Sequence[str]


class Lanes(QAbstractScrollArea):
    """The scroll bar counts stretches, and rows are laid out from its value on."""

    pointed = Signal()  # at another stretch, by the pointer or the keys
    chosen = Signal(int)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.empty_message, self.failed, self.show_ids = session, "", False, False
        self.lined: Lined | None = None
        self.current, self.hover = 0, -1
        self.setAccessibleName("Tokens side by side")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.viewport().setMouseTracking(True)
        session.appearance_changed.connect(self._restyle)
        self._restyle()

    def _restyle(self) -> None:
        self._font = theme.mono(self._session.zoomed(14))
        self._metrics = QFontMetricsF(self._font)
        self._lane = self._metrics.height() + 6
        self.viewport().update()

    def show_lined(self, lined: Lined | None, empty_message: str = "", *, failed: bool = False) -> None:
        self.lined, self.empty_message, self.failed, self.hover = lined, empty_message, failed, -1
        if lined:
            self.verticalScrollBar().setRange(0, len(lined.alignment) - 1)
            self.verticalScrollBar().setPageStep(50)
        self.viewport().update()

    def _cells(self, lined: Lined, lane: int, stretch: int) -> list[tuple[str, float, int]]:
        """Return each token's label, the width that it needs, and its ID."""
        tokens = lined.alignment.tokens(lane, stretch)
        ids = lined.alignment.encodings[lane].ids[tokens.start : tokens.stop][:_MOST_TOKENS].tolist()
        labels = [str(i) if self.show_ids else shortened(lined.vocabularies[lane].label(i), 24) for i in ids]
        if len(tokens) > _MOST_TOKENS:
            labels[-1] = f"and {len(tokens) - _MOST_TOKENS + 1:,} more"
        return [
            (label, self._metrics.horizontalAdvance(label) + 10, i)
            for label, i in zip(labels, ids, strict=True)
        ]

    def _width(self, lined: Lined, stretch: int) -> float:
        needed = max(
            sum(cell[1] for cell in self._cells(lined, lane, stretch)) for lane in range(len(lined.names))
        )
        return min(max(needed, 10), self.viewport().width() - _NAMES - _GAP)

    def places(self) -> Iterator[tuple[int, QRectF]]:
        """Yield the stretches on screen with their rectangles."""
        if not (lined := self.lined):
            return
        x, y, height = float(_NAMES), 3.0, self._lane * len(lined.names)
        for stretch in range(self.verticalScrollBar().value(), len(lined.alignment)):
            if x + (width := self._width(lined, stretch)) > self.viewport().width() - _GAP and x > _NAMES:
                x, y = _NAMES, y + height + _BETWEEN_ROWS
            if y > self.viewport().height():
                return
            yield stretch, QRectF(x, y, width, height)
            x += width + _GAP

    def _row_away(self, stretch: int, step: int) -> int:
        """Return the stretch about one row further on, or back."""
        room = float(self.viewport().width() - _NAMES)
        while self.lined and 0 <= stretch + step < len(self.lined.alignment):
            if (room := room - self._width(self.lined, stretch + min(step, 0)) - _GAP) < 0:
                break
            stretch += step
        return stretch

    def go_to(self, stretch: int) -> None:
        self.current = stretch
        if not any(
            each == stretch and rect.bottom() <= self.viewport().height() for each, rect in self.places()
        ):
            self.verticalScrollBar().setValue(max(stretch - 2, 0))
        self.viewport().update()
        self.pointed.emit()

    def paintEvent(self, _event: QPaintEvent) -> None:
        if not (lined := self.lined):
            basics.paint_message(self.viewport(), self.empty_message, bad=self.failed)
            return
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
            for stretch, rect in self.places():
                for lane in range(len(lined.names)):
                    place = QRectF(rect.left(), rect.top() + lane * self._lane, rect.width(), self._lane - 2)
                    if rect.left() == _NAMES:
                        self._paint_name(
                            painter, lined.names[lane], QRectF(0, place.top(), _NAMES - 10, place.height())
                        )
                    self._paint_tokens(painter, lined, lane, stretch, place)
                if stretch in (self.current, self.hover):
                    painting.outline(painter, rect.adjusted(-2, -2, 1, 0), strong=stretch == self.current)

    def _paint_name(self, painter: QPainter, name: str, place: QRectF) -> None:
        painter.setFont(self.font())
        painter.setPen(theme.colour(theme.current().muted))
        shown = self.fontMetrics().elidedText(
            harmless(name), Qt.TextElideMode.ElideMiddle, int(place.width())
        )
        painter.drawText(place, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, shown)

    def _paint_tokens(self, painter: QPainter, lined: Lined, lane: int, stretch: int, place: QRectF) -> None:
        """Amber marks other boundaries, blue the same boundaries with other IDs, and grey agreement."""
        alignment, others = lined.alignment, slice(lane - 1, lane) if lane else slice(None)
        colour = (
            1
            if alignment.boundaries_differ[others, stretch].any()
            else 0
            if alignment.ids_differ[others, stretch].any()
            else -1
        )
        cells, x = self._cells(lined, lane, stretch), place.left()
        scale = place.width() / max(sum(cell[1] for cell in cells), 1)
        painter.setFont(self._font)
        for label, width, token_id in cells:
            rect, x = QRectF(x, place.top(), width * scale, place.height()), x + width * scale
            ground, ink = theme.current().token_colours(colour, lined.vocabularies[lane].special[token_id])
            painting.token_ground(painter, rect.adjusted(0, 0, -1, 0), ground, 4)
            painter.setPen(ink)
            painter.drawText(rect, painting.CENTRED, label)

    def set_hover(self, stretch: int) -> None:
        if stretch != self.hover:
            self.hover = stretch
            self.viewport().update()
            self.pointed.emit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.set_hover(
            next((stretch for stretch, rect in self.places() if rect.contains(event.position())), -1)
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        if self.hover >= 0:
            self.chosen.emit(self.hover)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self.set_hover(-1)
        return super().viewportEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        bar = self.verticalScrollBar()
        if turned := event.angleDelta().y():
            target = self._row_away(bar.value(), -1 if turned > 0 else 1)
            bar.setValue(bar.value() + round((target - bar.value()) * min(abs(turned) / 120, 1)))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, last = Qt.Key, len(self.lined.alignment) - 1 if self.lined else 0
        targets: dict[int, int] = {
            key.Key_Left: self.current - 1,
            key.Key_Right: self.current + 1,
            key.Key_Home: 0,
            key.Key_End: last,
        }
        if self.lined and event.key() in (key.Key_Up, key.Key_Down):
            targets[event.key()] = self._row_away(self.current, 1 if event.key() == key.Key_Down else -1)
        if self.lined and event.key() in targets:
            self.chosen.emit(min(max(targets[event.key()], 0), last))
        else:
            event.ignore()

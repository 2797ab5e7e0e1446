"""Several tokenizers' tokens in lanes, one above another, lined up by their place in the text."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea

from inspector.gui.controls import basics, exporting
from inspector.gui.pages.compare.lane_art import GAP, AlignedTokens, LaneArt, lanes_figure
from inspector.gui.session import Session
from inspector.gui.tokens import painting

_FONT_PIXELS = 14
_WHEEL_NOTCH = 120  # Qt's angle for one click of a mouse wheel


class Lanes(QAbstractScrollArea):
    """A view of aligned tokens, with one lane for each tokenizer. The stretches wrap into rows as words do.

    The scroll bar counts stretches, and rows are laid out from its value on.
    """

    pointed = Signal()  # The pointer or the keys have moved to another stretch.
    chosen = Signal(int)

    def __init__(self, session: Session, inputs: Callable[[], Iterable[Path]]) -> None:
        """`inputs` gives the files that an export must not replace."""
        super().__init__()
        self._inputs = inputs
        self._session = session
        self.aligned: AlignedTokens | None = None
        self.empty_message = ""
        self.failed = False
        self.show_ids = False
        self.current = 0
        self.hover: int | None = None  # the stretch under the pointer
        self.setAccessibleName("Tokens side by side")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.viewport().setMouseTracking(True)
        session.appearance_changed.connect(self.viewport().update)
        exporting.add_context_menu(self, self.export)

    def show_aligned(
        self, aligned: AlignedTokens | None, empty_message: str = "", *, failed: bool = False
    ) -> None:
        self.aligned = aligned
        self.empty_message = empty_message
        self.failed = failed
        self.hover = None
        if aligned:
            self.verticalScrollBar().setRange(0, len(aligned.alignment) - 1)
            self.verticalScrollBar().setPageStep(50)
        self.viewport().update()

    def export(self) -> None:
        figure = None
        if self.aligned:
            figure = lanes_figure(
                self.aligned, first=self.verticalScrollBar().value(), show_ids=self.show_ids
            )
            figure = replace(figure, inputs=self._inputs)
        exporting.request(self._session, figure)

    def _art(self, aligned: AlignedTokens) -> LaneArt:
        pixels = self._session.zoomed(_FONT_PIXELS)
        return LaneArt(aligned, self.viewport().width(), show_ids=self.show_ids, pixels=pixels)

    def places(self) -> Iterator[tuple[int, QRectF]]:
        """Yield the stretches on screen with their rectangles."""
        if not (aligned := self.aligned):
            return
        stretches = range(self.verticalScrollBar().value(), len(aligned.alignment))
        for stretch, rect in self._art(aligned).places(stretches):
            if rect.top() > self.viewport().height():
                return
            yield stretch, rect

    def _one_row_from(self, stretch: int, direction: int) -> int:
        """Return the stretch about one row further on (1), or back (-1)."""
        if not (aligned := self.aligned):
            return stretch
        art = self._art(aligned)
        room = art.room
        while 0 <= stretch + direction < len(aligned.alignment):
            passed = min(stretch, stretch + direction)
            room -= art.width_of(passed) + GAP
            if room < 0:
                break
            stretch += direction
        return stretch

    def _is_in_view(self, stretch: int) -> bool:
        height = self.viewport().height()
        return any(each == stretch and rect.bottom() <= height for each, rect in self.places())

    def go_to(self, stretch: int) -> None:
        self.current = stretch
        if not self._is_in_view(stretch):
            self.verticalScrollBar().setValue(max(stretch - 2, 0))
        self.viewport().update()
        self.pointed.emit()

    def paintEvent(self, _event: QPaintEvent) -> None:
        if not (aligned := self.aligned):
            basics.paint_message(self.viewport(), self.empty_message, bad=self.failed)
            return
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
            places = list(self.places())
            self._art(aligned).paint(painter, places)
            for stretch, rect in places:
                if stretch in (self.current, self.hover):
                    painting.outline(painter, rect.adjusted(-2, -2, 1, 0), strong=stretch == self.current)

    def set_hover(self, stretch: int | None) -> None:
        if stretch != self.hover:
            self.hover = stretch
            self.viewport().update()
            self.pointed.emit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        under_pointer = (stretch for stretch, rect in self.places() if rect.contains(event.position()))
        self.set_hover(next(under_pointer, None))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        if self.hover is not None:
            self.chosen.emit(self.hover)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self.set_hover(None)
        return super().viewportEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        bar = self.verticalScrollBar()
        if angle := event.angleDelta().y():
            target = self._one_row_from(bar.value(), -1 if angle > 0 else 1)
            share = min(abs(angle) / _WHEEL_NOTCH, 1)  # A touchpad turns by less than a notch at a time.
            bar.setValue(bar.value() + round((target - bar.value()) * share))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self.aligned:
            event.ignore()
            return
        last = len(self.aligned.alignment) - 1
        match event.key():
            case Qt.Key.Key_Left:
                target = self.current - 1
            case Qt.Key.Key_Right:
                target = self.current + 1
            case Qt.Key.Key_Up:
                target = self._one_row_from(self.current, -1)
            case Qt.Key.Key_Down:
                target = self._one_row_from(self.current, 1)
            case Qt.Key.Key_Home:
                target = 0
            case Qt.Key.Key_End:
                target = last
            case _:
                event.ignore()
                return
        self.chosen.emit(min(max(target, 0), last))

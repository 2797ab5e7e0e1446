"""Buttons that step back and forth through something, or play it."""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent
from PySide6.QtWidgets import QWidget

from inspector.gui.controls import basics

_PLAY_MS = 900


class Stepper(QWidget):
    """Steps count from 0, the state before the first. The arrow keys, Home and End work on any of its buttons."""

    moved = Signal()

    def __init__(self, noun: str = "step") -> None:
        super().__init__()
        self.step = self.last = 0
        self.noun, self._timer = noun, QTimer(self, interval=_PLAY_MS)
        self.back, self.forward = (
            basics.button("‹", lambda: self.go_to(self.step - 1)),
            basics.button("›", lambda: self.go_to(self.step + 1)),
        )
        self.play, self.place = basics.button("Play", self._toggle), basics.label(role="muted")
        for button, name in (
            (self.back, "Previous step"),
            (self.forward, "Next step"),
            (self.play, "Play or pause"),
        ):
            button.setAccessibleName(name)
            button.setToolTip(name)
            button.installEventFilter(self)
        basics.column(self, basics.row(self.back, self.forward, self.play, self.place, None))
        self._timer.timeout.connect(lambda: self._move(self.step + 1))

    def reset(self, last: int, step: int) -> None:
        self.last = last
        self.go_to(step)

    def go_to(self, step: int) -> None:
        self._timer.stop()
        self._move(step)

    def _move(self, step: int) -> None:
        self.step = min(max(step, 0), self.last)
        if self.step == self.last:
            self._timer.stop()
        self.play.setText("Pause" if self._timer.isActive() else "Play")
        self.place.setText(f"{self.noun} {self.step} of {self.last}")
        self.moved.emit()

    def _toggle(self) -> None:
        if self._timer.isActive():
            self.go_to(self.step)
        else:
            self._timer.start()
            self._move(0 if self.step == self.last else self.step + 1)

    def hideEvent(self, _event: QHideEvent) -> None:
        self._timer.stop()
        self.play.setText("Play")

    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
        key = Qt.Key
        steps: dict[int, int] = {
            key.Key_Left: -1,
            key.Key_Up: -1,
            key.Key_Right: 1,
            key.Key_Down: 1,
            key.Key_Home: -self.last,
            key.Key_End: self.last,
        }
        if event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent) and event.key() in steps:
            self.go_to(self.step + steps[event.key()])
            return True
        return False

"""Buttons that step back and forth through something, or play it."""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent
from PySide6.QtWidgets import QWidget

from inspector.gui.controls import basics

_PLAY_MS = 900  # for each step


class Stepper(QWidget):
    """A row of buttons: back, forward and play. The arrow keys, Home and End work on any of them.

    So do Page Up and Page Down, which a presenter's remote control sends. Step 0 is the state before the first step.
    """

    moved = Signal()

    def __init__(self, noun: str = "step") -> None:
        super().__init__()
        self.step = 0
        self.last = 0
        self.noun = noun
        self._timer = QTimer(self, interval=_PLAY_MS)
        self.back = basics.button("‹", lambda: self.go_to(self.step - 1))
        self.forward = basics.button("›", lambda: self.go_to(self.step + 1))
        self.play = basics.button("Play", self._play_or_pause)
        self.place = basics.label(role="muted")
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
        """Stop playing, and move to this step."""
        self._timer.stop()
        self._move(step)

    def _move(self, step: int) -> None:
        self.step = min(max(step, 0), self.last)
        if self.step == self.last:
            self._timer.stop()
        self.play.setText("Pause" if self._timer.isActive() else "Play")
        self.place.setText(f"{self.noun} {self.step} of {self.last}")
        self.moved.emit()

    def _play_or_pause(self) -> None:
        if self._timer.isActive():
            self.go_to(self.step)
        else:
            self._timer.start()
            self._move(0 if self.step == self.last else self.step + 1)

    def hideEvent(self, _event: QHideEvent) -> None:
        self._timer.stop()
        self.play.setText("Play")

    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
        steps: dict[int, int] = {
            Qt.Key.Key_Left: -1,
            Qt.Key.Key_Up: -1,
            Qt.Key.Key_PageUp: -1,
            Qt.Key.Key_PageDown: 1,
            Qt.Key.Key_Right: 1,
            Qt.Key.Key_Down: 1,
            Qt.Key.Key_Home: -self.last,
            Qt.Key.Key_End: self.last,
        }
        if event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent) and event.key() in steps:
            self.go_to(self.step + steps[event.key()])
            return True
        return False

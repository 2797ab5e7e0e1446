"""The window's messages. They float over the page, so that nothing moves under the pointer."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QWidget

from inspector.display import harmless
from inspector.gui.controls import basics

_SHOWN_MS = 10_000
_MAX_WIDTH = 760
_MARGIN = 22
_WIDTH_BESIDE_TEXT = 110  # the Dismiss button and the padding


class Toast(basics.Notice):
    """A message at the bottom of the widget that it floats over.

    An error stays until it is dismissed or replaced. Other messages leave by themselves.
    """

    def __init__(self, over: QWidget) -> None:
        super().__init__(basics.tool_button("Dismiss", lambda: self.say(""), "link"))
        self.setParent(over)
        self.setProperty("floating", True)
        self.hide()
        self._over = over
        self._timer = basics.delayed(self, _SHOWN_MS, lambda: self.say(""))
        over.installEventFilter(self)

    def say(self, text: str, *, error: bool = False) -> None:
        super().say(harmless(text), error=error)
        self._timer.stop()
        if text and not error:
            self._timer.start()
        self._place()

    def outdate(self) -> None:
        """Take a message away early. An error stays."""
        if self._timer.isActive():
            self.say("")

    def _place(self) -> None:
        text_width = self.message.fontMetrics().horizontalAdvance(self.message.text())
        width = min(text_width + _WIDTH_BESIDE_TEXT, _MAX_WIDTH, self._over.width() - 2 * _MARGIN)
        height = self.heightForWidth(width) + 8
        left = (self._over.width() - width) // 2
        top = self._over.height() - height - _MARGIN
        self.setGeometry(left, top, width, height)
        self.raise_()

    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

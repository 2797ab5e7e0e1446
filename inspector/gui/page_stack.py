"""The place where one page at a time is shown."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QStackedWidget, QWidget


class _Stack(QStackedWidget):
    """A stack that asks for no more than the least room of the page on top."""

    def minimumSizeHint(self) -> QSize:
        page = self.currentWidget()
        return page.minimumSizeHint() if page else QSize()

    def heightForWidth(self, _width: int) -> int:
        # A scroll area takes this for the least height, where Qt would answer with the preferred one.
        return self.minimumSizeHint().height()


class PageStack(QScrollArea):
    """The pages. One that is zoomed past the window's size scrolls, so the window never outgrows the screen."""

    def __init__(self) -> None:
        super().__init__()
        self._stack = _Stack()
        self.setWidget(self._stack)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def add(self, page: QWidget) -> None:
        self._stack.addWidget(page)

    def bring_up(self, page: QWidget) -> None:
        self._stack.setCurrentWidget(page)
        self._stack.updateGeometry()

    @property
    def overflows(self) -> bool:
        """Whether the page needs more room than it has."""
        return self.horizontalScrollBar().maximum() > 0 or self.verticalScrollBar().maximum() > 0

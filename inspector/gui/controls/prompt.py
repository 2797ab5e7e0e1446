"""What stands in a view's place until it has something to show: why, what to press, and how far it has come."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from inspector.display import harmless
from inspector.gui import theme
from inspector.gui.controls import basics, icons, shapes
from inspector.gui.controls.progress_row import ProgressRow
from inspector.gui.jobs import Jobs
from inspector.progress import Progress

_WIDTH = 480
_EMBLEM_SIZE = 56


class _Emblem(QWidget):
    """The page's icon on a tile."""

    def __init__(self, icon: str) -> None:
        super().__init__()
        self._icon = icon

    def paintEvent(self, _event: QPaintEvent) -> None:
        size = self.height()
        tile = QRectF((self.width() - size) / 2, 0, size, size)
        inset = size / 5
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            shapes.chip(painter, tile, theme.colour(theme.current().selected), size / 4)
            inner = tile.adjusted(inset, inset, -inset, -inset).toRect()
            icons.draw(painter, self._icon, inner, theme.current().accent)


class Prompt(QWidget):
    """A title and a text in the middle, over one button. While a job runs, that is Cancel, under its progress."""

    def __init__(self, *jobs: Jobs, icon: str, field: QWidget | None = None) -> None:
        """`field` goes above the button."""
        super().__init__()
        self._action: Callable[[], object] = tuple
        self._emblem = _Emblem(icon)
        self.title = basics.label(role="title", wrap=True)
        self.text = basics.label(role="muted", wrap=True)
        self.problem = basics.Notice()
        self.progress = ProgressRow()
        self.button = basics.button("", lambda: self._action(), "primary")
        for label in (self.title, self.text):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._card = QWidget()
        parts = [self._emblem, self.title, self.text, self.problem, self.progress]
        if field is not None:
            parts.append(field)
        basics.column(self._card, None, *parts, basics.row(None, self.button, None), None, spacing=12)
        basics.column(self, basics.row(None, self._card, None))
        self.setFocusProxy(self.button)
        self._fit()
        for each in jobs:
            each.progressed.connect(self.progress.show_progress)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:  # The zoom has changed.
            self._fit()
        super().changeEvent(event)

    def _fit(self) -> None:
        self._card.setFixedWidth(theme.zoomed(_WIDTH))
        self._emblem.setFixedHeight(theme.zoomed(_EMBLEM_SIZE))
        self.title.setStyleSheet(f"font-size:{theme.zoomed(17)}px")

    def offer(
        self, title: str, text: str, caption: str, action: Callable[[], object], problem: object = None
    ) -> None:
        self._action = action
        self.title.setText(harmless(title))
        self.text.setText(harmless(text))
        self.text.setVisible(bool(text))
        self.problem.say(harmless(str(problem or "")), error=True)
        self.progress.hide()
        self.button.setText(caption)
        basics.restyle(self.button, "role", "primary")

    def show_work(self, title: str, text: str, cancel: Callable[[], object]) -> None:
        if self.progress.isHidden():
            self.progress.restart_clock()
            self.progress.show_progress(Progress("Starting", 0, 0))
        self.offer(title, text, "Cancel", cancel)
        self.progress.show()
        basics.restyle(self.button, "role", "")

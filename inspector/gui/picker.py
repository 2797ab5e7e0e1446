"""The button that names the open tokenizer and offers the others."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QPushButton

from inspector.display import counted, harmless
from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.library_menu import LibraryMenu
from inspector.gui.session import Session

_MAX_NAME_SHARE = 0.6  # of the button's width, so that some is left for the summary


class Picker(QPushButton):
    """A button with the open tokenizer's name, model and size. Its menu is the library."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.name = "Opening…"
        self.summary = ""
        self.setMinimumWidth(200)
        self.setAccessibleName("Tokenizer")
        self.choices = LibraryMenu(
            "Choose &Tokenizer", self, session, lambda source, name: session.open_tokenizer(source, name=name)
        )
        self.setMenu(self.choices)
        session.tokenizer_changed.connect(self._describe)

    def sizeHint(self) -> QSize:
        return QSize(self._session.zoomed(400), super().sizeHint().height())

    def _describe(self) -> None:
        if opened := self._session.opened:
            checkpoint = opened.checkpoint
            self.name = harmless(checkpoint.name)
            size = counted(len(opened.pipeline.vocabulary), "token")
            self.summary = f"{checkpoint.definition.model.describe()} · {size}"
            self.setToolTip(basics.tooltip("\n".join([self.name, self.summary, *map(str, checkpoint.files)])))
            self.setAccessibleDescription(f"{self.name}, {self.summary}")
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        room = self.rect().adjusted(self._session.zoomed(12), 0, -self._session.zoomed(28), 0)
        colours = theme.current()
        with QPainter(self) as painter:

            def draw(text: str, ink: str, *, bold: bool, max_width: int) -> int:
                """Draw a text at the left of the room, and return the width that it took."""
                font = self.font()
                font.setBold(bold)
                painter.setFont(font)
                painter.setPen(theme.colour(ink))
                shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, max_width)
                painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, shown)
                return painter.fontMetrics().horizontalAdvance(shown)

            name_width = draw(
                self.name, colours.text, bold=True, max_width=int(room.width() * _MAX_NAME_SHARE)
            )
            room.setLeft(room.left() + name_width + 10)
            draw(self.summary, colours.muted, bold=False, max_width=room.width())

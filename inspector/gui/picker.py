"""The button that names the open tokenizer and offers the others."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QPushButton

from inspector.display import counted, harmless
from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.library_menu import LibraryMenu
from inspector.gui.session import Session


class Picker(QPushButton):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.name, self.summary = "Opening…", ""
        self.setFixedHeight(36)
        self.setMinimumWidth(200)
        self.setAccessibleName("Tokenizer")
        self.choices = LibraryMenu(
            "Choose &Tokenizer", self, session, lambda source, name: session.open_tokenizer(source, "", name)
        )
        self.setMenu(self.choices)
        session.tokenizer_changed.connect(self._describe)

    def sizeHint(self) -> QSize:
        return QSize(330, 36)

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
        room = self.rect().adjusted(12, 0, -28, 0)
        with QPainter(self) as painter:
            for text, ink, bold, share in (
                (self.name, theme.current().text, True, 0.6),
                (self.summary, theme.current().muted, False, 1),
            ):
                font = self.font()
                font.setBold(bold)
                painter.setFont(font)
                painter.setPen(theme.colour(ink))
                shown = painter.fontMetrics().elidedText(
                    text, Qt.TextElideMode.ElideRight, int(room.width() * share)
                )
                painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, shown)
                room = QRect(room).adjusted(painter.fontMetrics().horizontalAdvance(shown) + 10, 0, 0, 0)

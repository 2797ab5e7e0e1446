"""A label in which right-to-left tokens leave the sentence around them in order."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QClipboard, QContextMenuEvent, QGuiApplication, QKeyEvent, QKeySequence, QMouseEvent
from PySide6.QtWidgets import QLabel, QMenu

from inspector.gui.controls import bidi


class Label(QLabel):
    """A QLabel that draws its text with isolates, and gives it back and copies it without them."""

    def setText(self, text: str) -> None:
        is_html = self.textFormat() == Qt.TextFormat.RichText
        super().setText(bidi.isolated_html(text) if is_html else bidi.isolated(text))

    def text(self) -> str:
        return bidi.without_isolates(super().text())

    def _has_isolates(self) -> bool:
        return self.text() != super().text()

    def _copy(self, mode: QClipboard.Mode = QClipboard.Mode.Clipboard) -> None:
        # In a selection, Qt writes a line break as one of Unicode's separators.
        selected = self.selectedText().replace("\u2029", "\n").replace("\u2028", "\n")
        QGuiApplication.clipboard().setText(bidi.without_isolates(selected), mode)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy) and self.hasSelectedText() and self._has_isolates():
            self._copy()
        else:
            super().keyPressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        # On X11, to select a text is to copy it for the middle button.
        if (
            self.hasSelectedText()
            and self._has_isolates()
            and QGuiApplication.clipboard().supportsSelection()
        ):
            self._copy(QClipboard.Mode.Selection)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if not (self.hasSelectedText() and self._has_isolates()):
            super().contextMenuEvent(event)
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("&Copy").triggered.connect(lambda: self._copy())
        menu.popup(event.globalPos())

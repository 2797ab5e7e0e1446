"""An exact editor with a find bar of its own, which opens above its text."""

from PySide6.QtCore import QEvent, QMargins, Qt
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QTextEdit, QToolButton

from inspector.gui import theme
from inspector.gui.document import Document
from inspector.gui.editor.exact_edit import ExactEdit
from inspector.gui.editor.find_bar import FindBar, Matches

_MAX_TINTED_MATCHES = 500  # Qt draws these slowly. The others are still counted and stepped to.
_GAP_BELOW_BAR = 4


class _InsetFindBar(FindBar):
    """A find bar inside its editor, which may be too narrow for words on the buttons."""

    def __init__(self, document: Document, matches: Matches) -> None:
        super().__init__(document, matches)
        for button, sign in zip(self.findChildren(QToolButton), "↑↓×", strict=True):
            button.setAccessibleName(button.text())
            button.setToolTip(button.text())
            button.setText(sign)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        super().keyPressEvent(event)
        if event.key() == Qt.Key.Key_F3:
            event.ignore()
        else:
            event.accept()  # Otherwise the editor around the bar would act on the key.


class SearchableEdit(ExactEdit):
    """An editor that Find works in. A page that lays out a bar for it sets `find_bar`."""

    def __init__(self, source: Document) -> None:
        super().__init__(source)
        self.find_bar: FindBar | None = None
        self._matches = Matches(self)
        self._matches.marks_changed.connect(self._show_tints)

    def start_search(self) -> bool:
        if self.find_bar is None:
            self.find_bar = _InsetFindBar(self.source, self._matches)
            self.find_bar.setParent(self)
            self.find_bar.dismissed.connect(self._close_find_bar)
            self.source.text_changed.connect(self._forget_matches)
        self.find_bar.start()
        self._arrange()
        return True

    def _forget_matches(self) -> None:
        self._matches.set_marks(None)

    def _close_find_bar(self) -> None:
        self._arrange()
        self.setFocus()

    @property
    def _open_bar(self) -> FindBar | None:
        bar = self.find_bar
        return bar if isinstance(bar, _InsetFindBar) and not bar.isHidden() else None

    def _gutter_width(self) -> int:
        return 0

    def _arrange(self) -> None:
        """Make room around the text for the bar and the gutter."""
        bar = self._open_bar
        bar_height = bar.sizeHint().height() if bar else 0
        margins = QMargins(self._gutter_width(), bar_height + _GAP_BELOW_BAR if bar else 0, 0, 0)
        if margins != self.viewportMargins():
            self.setViewportMargins(margins)
        if bar:
            area = self.viewport().geometry().marginsAdded(margins)
            bar.setGeometry(area.left(), area.top(), area.width(), bar_height)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._arrange()

    def _tints(self) -> list[QTextEdit.ExtraSelection]:
        marks = self._matches.marks
        tints = []
        for start, end in marks.spans[:_MAX_TINTED_MATCHES].tolist() if marks else []:
            if end <= self.map.shown:
                tint = QTextEdit.ExtraSelection()
                tint.cursor = self._cursor(start, end)
                tint.format.setBackground(theme.colour(theme.current().match))
                tints.append(tint)
        return tints

    def _show_tints(self) -> None:
        self.setExtraSelections(self._tints())

    def event(self, event: QEvent) -> bool:
        is_f3 = isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_F3
        if is_f3 and event.type() == QEvent.Type.ShortcutOverride and self._open_bar:
            event.accept()  # While the bar is open, F3 is its key and not the page's.
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        bar = self._open_bar
        if bar and event.key() == Qt.Key.Key_F3:
            bar.step(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
        elif bar and event.key() == Qt.Key.Key_Escape:
            bar.dismiss()
        else:
            super().keyPressEvent(event)

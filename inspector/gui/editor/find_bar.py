"""Searching a document's text, and stepping through its marked places wherever they came from."""

from itertools import chain

import numpy as np
import regex
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit

from inspector.display import counted
from inspector.engine.encoding import count_below
from inspector.gui.controls import basics
from inspector.gui.document import Document, Marks
from inspector.gui.jobs import Jobs, in_one_step


def _find(text: str, query: str) -> Marks:
    matches = regex.finditer(regex.escape(query), text, regex.IGNORECASE)
    spans = np.fromiter(chain.from_iterable(match.span() for match in matches), np.int32).reshape(-1, 2)
    return Marks(counted(len(spans), "match", "matches"), spans)


class FindBar(basics.Notice):
    def __init__(self, document: Document) -> None:
        self.field = QLineEdit(placeholderText="Find in the text")
        super().__init__(
            self.field,
            basics.tool_button("Previous", lambda: self.step(-1), "link"),
            basics.tool_button("Next", lambda: self.step(1), "link"),
            basics.tool_button("Close", self.dismiss, "link"),
        )
        self._document, self._jobs = document, Jobs(self)
        self.field.setAccessibleName("Find in the text")
        self.field.setFixedWidth(220)
        self.field.hide()
        self.field.textChanged.connect(self._search)
        document.marks_changed.connect(self._show_marks)
        document.text_changed.connect(self._jobs.cancel)

    def start(self) -> None:
        self.field.show()
        self.show()
        self.field.setFocus()
        self.field.selectAll()
        self._search()

    def dismiss(self) -> None:
        self._jobs.cancel()
        self.field.hide()
        self._document.set_marks(None)
        self.hide()

    def _show_marks(self) -> None:
        self.message.setText(self._document.marks.caption if self._document.marks else "")
        self.setVisible(bool(self._document.marks) or not self.field.isHidden())

    def _search(self) -> None:
        text, query = self._document.text, self.field.text()
        self._jobs.cancel()
        self._document.set_marks(None)
        if query:
            self._jobs.start(in_one_step(lambda: _find(text, query)), self._show_matches)

    def _show_matches(self, marks: Marks) -> None:
        self._document.set_marks(marks)
        self.step(0)

    def step(self, direction: int) -> None:
        """Select the place after the selection, the one before it, or with 0 the first from its start on."""
        marks = self._document.marks
        if marks is None and not self.field.isHidden():
            self._search()
        elif marks and len(marks.spans):
            place = count_below(marks.spans[:, 0], self._document.selection.start + (direction > 0)) - (
                direction < 0
            )
            self._document.select_range(*marks.spans[place % len(marks.spans)].tolist())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.step(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
            return
        if event.key() == Qt.Key.Key_Escape:
            self.dismiss()
        event.ignore()

"""Searching a document's text, and stepping through its marked places wherever they came from."""

from itertools import chain

import numpy as np
import regex
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit

from inspector.display import counted
from inspector.engine.encoding import count_below
from inspector.gui.controls import basics
from inspector.gui.document import Document, Marks
from inspector.gui.jobs import Jobs, in_one_step


def _find(text: str, query: str) -> Marks:
    matches = regex.finditer(regex.escape(query), text, regex.IGNORECASE)
    edges = chain.from_iterable(match.span() for match in matches)
    spans = np.fromiter(edges, np.int32).reshape(-1, 2)
    return Marks(counted(len(spans), "match", "matches"), spans)


class Matches(QObject):
    """The places that a search found, kept apart so that the document's own marks, such as findings, stay."""

    marks_changed = Signal()
    marks: Marks | None = None

    def set_marks(self, marks: Marks | None) -> None:
        self.marks = marks
        self.marks_changed.emit()


class FindBar(basics.Notice):
    """A strip that counts a document's marks and steps through them. Its search field shows on `start`."""

    dismissed = Signal()

    def __init__(self, document: Document, holder: Matches | None = None) -> None:
        """Without a holder, the marks are the document's own."""
        self.field = QLineEdit(placeholderText="Find in the text")
        super().__init__(
            self.field,
            basics.tool_button("Previous", lambda: self.step(-1), "link"),
            basics.tool_button("Next", lambda: self.step(1), "link"),
            basics.tool_button("Close", self.dismiss, "link"),
        )
        self._document = document
        self._holder = holder or document
        self._jobs = Jobs(self)
        self.field.setAccessibleName("Find in the text")
        self.field.setMinimumWidth(70)
        self.message.setWordWrap(False)
        self.message.setMinimumWidth(0)
        self.field.hide()
        self.field.textChanged.connect(self._search)
        self._holder.marks_changed.connect(self._show_marks)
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
        self._holder.set_marks(None)
        self.hide()
        self.dismissed.emit()

    def _show_marks(self) -> None:
        self.message.setText(self._holder.marks.caption if self._holder.marks else "")
        self.setVisible(bool(self._holder.marks) or not self.field.isHidden())

    def _search(self) -> None:
        text = self._document.text
        query = self.field.text()
        self._jobs.cancel()
        self._holder.set_marks(None)
        if query:
            self._jobs.start(in_one_step(lambda: _find(text, query)), self._show_matches)

    def _show_matches(self, marks: Marks) -> None:
        self._holder.set_marks(marks)
        self.step(0)

    def step(self, direction: int) -> None:
        """Select the next mark (1), the previous one (-1), or the first from the selection's start on (0)."""
        marks = self._holder.marks
        if marks is None and not self.field.isHidden():
            self._search()  # An edit has cleared the matches.
        elif marks and len(marks.spans):
            starts = marks.spans[:, 0]
            here = self._document.selection.start
            if direction > 0:
                index = count_below(starts, here + 1)
            elif direction < 0:
                index = count_below(starts, here) - 1
            else:
                index = count_below(starts, here)
            start, end = marks.spans[index % len(starts)].tolist()  # It wraps round at either end.
            self._document.select_range(start, end)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.step(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
            return
        if event.key() == Qt.Key.Key_Escape:
            self.dismiss()
        event.ignore()

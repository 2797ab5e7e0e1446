"""A check box that marks, in a text, the tokens that the model seems never to have learned."""

from functools import cache, partial

import numpy as np
from PySide6.QtWidgets import QCheckBox

from inspector.display import counted
from inspector.engine.encoding import Encoding
from inspector.gui.controls import basics
from inspector.gui.document import Document, Marks
from inspector.gui.session import Session
from inspector.weights import report
from inspector.weights.scan import Scan

_MAX_MARKS = 1000  # Marks that have notes are all looked at for each line that is painted.


def suspect_marks(scan: Scan, encoding: Encoding) -> Marks:
    ids = encoding.ids
    has_score = ids < len(scan.suspects)
    places = np.flatnonzero(has_score & scan.suspects[np.where(has_score, ids, 0)])
    caption = f"{counted(len(places), 'token')} here may be under-trained, to judge by the weights alone."
    if len(places) == 0:
        caption = "No token here looks under-trained."
    elif len(places) > _MAX_MARKS:
        caption += f" The first {_MAX_MARKS:,} are marked."
    places = places[:_MAX_MARKS]
    note = cache(partial(report.suspicion, scan))
    return Marks(caption, encoding.spans[places], [note(token_id) for token_id in ids[places].tolist()])


class SuspectToggle(QCheckBox):
    """It works for any Document that the open tokenizer encodes, and is hidden where there are no weights.

    A document has one set of marks, so it switches itself off when they are closed or a search replaces them.
    """

    def __init__(self, session: Session, document: Document) -> None:
        super().__init__("Mark suspect tokens")
        self._session = session
        self._weights = session.weights
        self._document = document
        self._marks: Marks | None = None
        self._marked_revision = -1
        tip = "Scan the model's weights, and underline the tokens whose rows look under-trained."
        self.setToolTip(basics.tooltip(tip))
        if not self._weights.may_exist:
            self.hide()
        self.toggled.connect(self._switch)
        self._weights.changed.connect(self._refresh)
        session.tokenizer_changed.connect(self._follow_tokenizer)
        document.encoding_changed.connect(self._refresh)
        document.marks_changed.connect(self._give_way)

    def _switch(self, on: bool) -> None:
        if on:
            self._weights.ask_for_scan()
            self._refresh()
            return
        if self._weights.scan is None:
            self._weights.cancel()
        was_shown = self._document.marks is self._marks
        self._marks = None
        if was_shown:
            self._document.set_marks(None)

    def _follow_tokenizer(self) -> None:
        self.setVisible(self._weights.may_exist)

    def _refresh(self) -> None:
        if not self.isChecked():
            return
        if self._weights.scan:
            self._show(suspect_marks(self._weights.scan, self._document.encoding))
        elif self._weights.busy:
            self._show(Marks("Scanning the model's weights…", self._document.encoding.spans[:0]))
        else:  # The scan failed or was cancelled, or another model was opened.
            self.setChecked(False)
            if self._weights.problem:
                self._session.problem.emit(self._weights.problem)

    def _show(self, marks: Marks) -> None:
        self._marks = marks
        self._marked_revision = self._document.revision
        self._document.set_marks(marks)

    def _give_way(self) -> None:
        # Each new encoding clears the marks too, but that changes the revision first.
        if self._document.marks is not self._marks and self._document.revision == self._marked_revision:
            self.setChecked(False)

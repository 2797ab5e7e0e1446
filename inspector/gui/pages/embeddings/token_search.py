"""A field that finds tokens, and chooses each in turn."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from inspector.analysis.search import Mode
from inspector.display import counted, shortened
from inspector.engine.arrays import Indices, indices
from inspector.gui.controls import basics
from inspector.gui.jobs import in_one_step
from inspector.gui.pages.embeddings.neighbours import label_of
from inspector.gui.session import Opened, Session
from inspector.gui.tokens.chips import Chip, Chips

_CHIPS_SHOWN = 6


def _find(opened: Opened, query: str) -> Indices:
    """Return the matching IDs: what was typed, and then the shortest, so that the whole word comes early."""
    vocabulary = opened.pipeline.vocabulary
    ids = vocabulary.ids
    is_id = query.startswith("#") and query[1:].isdecimal()
    found = opened.search.find(query[1:] if is_id else query, Mode.ANY, ids, np.full(len(ids), -1))
    places = np.flatnonzero(found.matching)
    if len(places) == 0 and query != query.lower():  # Some vocabularies have no capitals.
        return _find(opened, query.lower())
    # Of two that are equally long, the one with a space before it is the word itself.
    is_word = np.isin(ids[places], vocabulary.with_bytes(f" {query}".encode(errors="replace")))
    order = np.lexsort((vocabulary.byte_lengths[ids[places]], ~found.exact[places], ~is_word))
    return ids[places[order]]


class TokenSearch(QWidget):
    """The first match is chosen as the user types. Enter and the arrows step through the others."""

    picked = Signal(int)
    matches_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._jobs = session.new_jobs()
        self._place = 0
        self.matches = indices([])
        self.field = QLineEdit(placeholderText="Find a token by its text or ID", clearButtonEnabled=True)
        self.field.setAccessibleName("Find a token")
        self.field.setToolTip("Enter or Down goes to the next match, and Up back. The map marks them all.")
        self._chips = Chips("Matches", 12)
        self.count = basics.label(role="muted")
        basics.column(self, basics.row(self.field, self.count), self._chips, spacing=4)
        self.field.textChanged.connect(self._search)
        self._show_matches()

    def _search(self, query: str) -> None:
        if query and self._session.opened:
            self._jobs.start(in_one_step(partial(_find, self._session.opened, query)), self._take)
        else:
            self._jobs.cancel()
            self._take(indices([]))

    def _take(self, matches: Indices) -> None:
        self.matches = matches
        self.matches_changed.emit()
        self._go_to(0)

    def _go_to(self, place: int) -> None:
        if len(self.matches):
            self._place = place % len(self.matches)
            self.picked.emit(int(self.matches[self._place]))
        self._show_matches()

    def _show_matches(self) -> None:
        first = self._place - self._place % _CHIPS_SHOWN
        self._chips.show_chips(
            [
                Chip(
                    shortened(label_of(self._session, token_id), 20),
                    ringed=place == self._place,
                    tip=f"ID {token_id}",
                    clicked=partial(self._go_to, place),
                )
                for place, token_id in enumerate(self.matches[first : first + _CHIPS_SHOWN].tolist(), first)
            ]
        )
        total = len(self.matches)
        self._chips.setVisible(total > 1)
        self.count.setText(f"{self._place + 1:,} of {total:,}" if total else counted(0, "match", "matches"))
        self.count.setVisible(bool(self.field.text()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        steps: dict[int, int] = {
            Qt.Key.Key_Return: 1,
            Qt.Key.Key_Enter: 1,
            Qt.Key.Key_Down: 1,
            Qt.Key.Key_Up: -1,
        }
        if event.key() in steps:
            self._go_to(self._place + steps[event.key()])
        elif event.key() == Qt.Key.Key_Escape and self.field.text():
            self.field.clear()
        else:
            event.ignore()

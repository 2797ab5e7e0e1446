"""A dialog that searches the vocabulary for one token."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import QDialog, QLineEdit, QWidget

from inspector.analysis import summary
from inspector.analysis.search import Mode
from inspector.engine.arrays import Indices, indices
from inspector.errors import InspectorError
from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.controls.table import Column, Table
from inspector.gui.jobs import Jobs, in_one_step
from inspector.gui.session import Opened, Session


def _matches(opened: Opened, query: str) -> Indices:
    """Return just what was asked for first, then the special and added tokens, and then the others."""
    vocabulary = opened.pipeline.vocabulary
    ids = np.arange(len(vocabulary.spellings))
    found = opened.search.find(query, Mode.ANY, ids, opened.graph.first_rules)
    keys: Indices = np.flatnonzero(found.matching & np.isin(ids, vocabulary.ids))
    is_special = np.isin(keys, summary.special_ids(opened.checkpoint))
    return keys[np.lexsort((~is_special, ~found.exact[keys]))]


class TokenChooser(QDialog):
    """A search field over a list of tokens. `chosen` gets the ID of the one that the user takes."""

    def __init__(
        self, parent: QWidget, session: Session, opened: Opened, title: str, chosen: Callable[[int], object]
    ) -> None:
        super().__init__(parent.window())  # The widget that asks may be made anew while this is open.
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._session = session
        self._opened = opened
        self._chosen = chosen
        self._accept_when_found = False
        self._searching = Jobs(self)
        self._searching.failed.connect(self._show_error)
        self.search = QLineEdit(clearButtonEnabled=True, placeholderText="Search: part of a token, or its ID")
        self.search.setAccessibleName("Search tokens")
        self.search.textChanged.connect(self._find)
        self.table = Table(session, "Tokens", self._columns())
        self.table.opened.connect(lambda _token: self.accept())
        self.choose = basics.button("Choose", self.accept, "primary")
        self.choose.setDefault(True)
        panel = basics.Panel(title)
        basics.fill(panel.body, self.search, self.table)
        buttons = basics.row(None, basics.button("Cancel", self.reject), self.choose)
        basics.column(self, panel, buttons).setContentsMargins(16, 16, 16, 16)
        self.resize(session.zoomed(640), session.zoomed(480))
        self.search.setFocus()
        self._find()

    def _columns(self) -> list[Column]:
        vocabulary = self._opened.pipeline.vocabulary
        roles = summary.roles_by_id(self._opened.checkpoint)

        def colours(token_id: int) -> tuple[QColor, QColor]:
            return theme.current().token_colours(token_id, bool(vocabulary.special[token_id]))

        return [
            Column("ID", str, width=70, tip="The number that the model gets for this token", number=True),
            Column("Token", vocabulary.label, width=230, tip="The token's text", chip=colours),
            Column(
                "Used as",
                lambda token_id: ", ".join(roles.get(token_id, [])),
                width=200,
                tip="The roles that it has already",
                muted=True,
            ),
        ]

    def _find(self) -> None:
        opened = self._opened
        query = self.search.text()
        self._searching.start(in_one_step(lambda: _matches(opened, query)), self._show_matches)

    def _show_matches(self, keys: Indices) -> None:
        self.table.show_rows(keys, "No token matches. Summary can add one.")
        self.choose.setEnabled(len(keys) > 0)
        if len(keys):
            self.table.choose(int(keys[0]))
        if self._accept_when_found:
            self._accept_when_found = False
            self.accept()

    def _show_error(self, error: InspectorError) -> None:
        self._accept_when_found = False
        self.table.show_rows(indices(), str(error), failed=True)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Down and self.search.hasFocus():
            self.table.setFocus()
        else:
            super().keyPressEvent(event)

    def accept(self) -> None:
        token_id = self.table.current_key
        if self._searching.busy:  # Enter came before the search's result.
            self._accept_when_found = True
        elif token_id is not None and self.isVisible():
            super().accept()
            # An ID means another token in any other vocabulary.
            if self._session.definition is self._opened.checkpoint.definition:
                self._chosen(token_id)

    def done(self, result: int) -> None:
        self._searching.close()
        super().done(result)

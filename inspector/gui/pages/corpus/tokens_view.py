"""Every token with its count in the corpus."""

import numpy as np
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QLineEdit

from inspector.analysis.auditing.places import token_finder
from inspector.analysis.search import Mode
from inspector.display import harmless
from inspector.engine.arrays import Indices, indices
from inspector.gui import theme
from inspector.gui.controls import basics, forms
from inspector.gui.controls.table import Column, Table
from inspector.gui.jobs import Jobs, in_one_step
from inspector.gui.pages.corpus.places_panel import PlacesPanel
from inspector.gui.pages.corpus.view import View, count_column, export_button
from inspector.gui.session import Opened, Session


def _listed(opened: Opened, counts: Indices, text: str, used: bool | None) -> Indices:
    """Return the IDs that match, the commonest first."""
    ids = opened.pipeline.vocabulary.ids
    if text:
        found = opened.search.find(text, Mode.ANY, np.arange(len(counts)), opened.graph.first_rules, None)
        ids = ids[found.matching[ids]]
    if used is not None:
        ids = ids[(counts[ids] > 0) == used]
    return ids[np.argsort(-counts[ids], kind="stable")]


class TokensView(View):
    """A table in which a row's key is the token's ID."""

    has_places = True

    def __init__(self, session: Session, places: PlacesPanel) -> None:
        super().__init__(session)
        self._places = places
        self._wanted: int | None = None  # the ID to choose when the next list comes
        self._listing = Jobs(self)
        self.search = QLineEdit(clearButtonEnabled=True, placeholderText="Search: text or ID")
        self.search.setAccessibleName("Search the tokens")
        self.search.setToolTip("Type part of a token, an ID such as 262, or bytes such as E2 80")
        self.which = forms.Choice({"All": None, "Used": True, "Unused": False}, self._list)
        self.which.setAccessibleName("Which tokens")
        self.which.setToolTip("List only the tokens that occur in the corpus, or only those that never do")
        self.count = basics.label(role="muted")
        columns = [
            Column("ID", str, 72, tip="The number that the model gets for this token", number=True),
            Column(
                "Token",
                self._label,
                190,
                tip="The token's text. Double-click it, or press Enter, to see it in the vocabulary.",
                chip=self._colours,
            ),
            count_column("Count", self._count_of, "How often it occurs in the corpus", width=104),
            Column(
                "Share",
                lambda token: f"{self._share_of(token):.3%}",
                84,
                tip="Its share of all the corpus's tokens",
                number=True,
                muted=True,
                falling=True,
                value=self._share_of,
            ),
        ]
        self.table = Table(session, "Token counts", columns)
        basics.column(
            self, basics.row(self.search, self.which, self.count, export_button(self.table)), self.table
        )
        self.search.textChanged.connect(self._list)
        self.search.returnPressed.connect(self.table.setFocus)
        self.table.chosen.connect(self.show_places)
        self.table.opened.connect(session.token_requested)
        self._listing.failed.connect(
            lambda error: self.table.show_rows(indices(), harmless(str(error)), failed=True)
        )

    def _label(self, token_id: int) -> str:
        return self.audit.vocabulary.label(token_id) if self.audit else ""

    def _colours(self, token_id: int) -> tuple[QColor, QColor]:
        special = self.audit is not None and bool(self.audit.vocabulary.special[token_id])
        return theme.current().token_colours(token_id, special)

    def _count_of(self, token_id: int) -> int:
        return int(self.audit.counts[token_id]) if self.audit else 0

    def _share_of(self, token_id: int) -> float:
        return self._count_of(token_id) / max(self.audit.whole.tokens, 1) if self.audit else 0

    def refresh(self) -> None:
        self._listing.cancel()
        self.table.show_rows(indices(), "Listing…")
        self._list()

    def _list(self) -> None:
        opened = self.session.opened
        if self.audit and opened:
            counts = self.audit.counts
            text = self.search.text()
            used = self.which.value
            self._listing.start(in_one_step(lambda: _listed(opened, counts, text, used)), self._show_list)

    def _show_list(self, ids: Indices) -> None:
        self.table.show_rows(ids, "No token matches. Clear the search, or list them all.")
        self.count.setText(f"{len(ids):,}")
        if len(ids):
            self.table.choose(int(ids[0]) if self._wanted is None else self._wanted)
        self._wanted = None
        self.show_places()

    def reveal(self, token_id: int) -> None:
        self.search.clear()
        self.which.choose(None)
        self._wanted = token_id
        self._list()
        self.table.setFocus()

    def show_places(self) -> None:
        if not self.isVisible():
            return
        token_id = self.table.current_key
        if self.audit is None or token_id is None:
            self._places.say("Choose a token to see where it occurs.")
        elif not self._count_of(token_id):
            self._places.say(f"{self._label(token_id)} does not occur in the corpus.")
        else:
            self._places.look_for(
                self._label(token_id), token_finder(self.audit.checkpoint.pipeline, token_id)
            )

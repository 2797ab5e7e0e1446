"""The Embeddings page: from an ID to its row, its neighbours, and the tokens that the model never learned."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedLayout, QWidget

from inspector.display import harmless
from inspector.gui.controls import basics
from inspector.gui.page import Page
from inspector.gui.pages.embeddings.gate import Gate
from inspector.gui.pages.embeddings.map_art import Marked
from inspector.gui.pages.embeddings.map_view import MapView
from inspector.gui.pages.embeddings.matrix import TextView
from inspector.gui.pages.embeddings.sum_view import SumView
from inspector.gui.pages.embeddings.suspects import SuspectsView
from inspector.gui.pages.embeddings.token_view import TokenView
from inspector.gui.session import Session
from inspector.weights.embeddings import Embeddings

_NEIGHBOURS_ON_THE_MAP = 10


class EmbeddingsPage(Page):
    """Three views of many tokens, beside the one that is chosen in any of them."""

    name = "embeddings"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._weights = session.weights
        self._shown: Embeddings | None = None
        self._wanted: int | None = None  # the token to show once there is a table
        self.gate = Gate(session)
        self.text = TextView(session)
        self.map = MapView(session)
        self.suspects = SuspectsView(session)
        self.token = TokenView(session)
        self.sum = SumView(session)
        self.facts = basics.Elided("muted")
        self.views = basics.TabPanel(
            "Views", {"Text": self.text, "Map": self.map, "Under-trained": self.suspects}
        )
        self.details = basics.TabPanel("Details", {"Token": self.token, "Arithmetic": self.sum})
        self.views.heading.takeAt(self.views.heading.count() - 1)  # The facts take the spare room.
        self.views.heading.addSpacing(16)
        self.views.heading.addWidget(self.facts, 1)
        self.pick_again = basics.tool_button("Pick another", lambda: self._weights.pick(None), "link")
        self.pick_again.setToolTip("Take another tensor for the input table")
        self.views.heading.addWidget(self.pick_again)
        self._content = basics.splitter(
            "embeddings", Qt.Orientation.Horizontal, (self.views, 67), (self.details, 33)
        )
        holder = QWidget()
        self._stack = QStackedLayout(holder)
        self._stack.addWidget(self.gate)
        self._stack.addWidget(self._content)
        basics.column(self, holder)
        self._connect()
        self._refresh()

    def _connect(self) -> None:
        for signal in (
            self.text.matrix.picked,
            self.map.canvas.picked,
            self.suspects.picked,
            self.token.neighbours.picked,
            self.sum.neighbours.picked,
        ):
            signal.connect(self.choose)
        self.token.search.picked.connect(lambda token_id: self.choose(token_id, close=True))
        for signal in (
            self.token.changed,
            self.token.search.matches_changed,
            self.sum.changed,
            self.details.tabs.currentChanged,
            self.views.tabs.currentChanged,
            self.session.document.encoding_changed,
        ):
            signal.connect(self._mark_map)
        self.details.tabs.currentChanged.connect(self._refresh_sum)
        self._weights.changed.connect(self._refresh)
        self.session.tokenizer_changed.connect(self._follow_tokenizer)

    def showEvent(self, _event: QShowEvent) -> None:
        self._load()
        self._mark_map()

    def _follow_tokenizer(self) -> None:
        if not self.session.keeps_place:  # In another tokenizer, the ID would mean nothing.
            self._wanted = None
        self._load()

    def _load(self) -> None:
        if self.isVisible() and self._weights.problem is None:
            self._weights.load()
        self.gate.refresh()

    def _refresh(self) -> None:
        embeddings = self._weights.embeddings
        self.gate.refresh()
        if embeddings is self._shown:
            return
        had_focus = self.gate.prompt.button.hasFocus()
        self._shown = embeddings
        self._stack.setCurrentWidget(self._content if embeddings else self.gate)
        self.token.search.field.clear()
        self.token.show_token(self._first_token(embeddings) if embeddings else None)
        self.text.matrix.refresh()
        self.map.follow_table()
        self._refresh_sum()
        self.pick_again.setVisible(self._weights.tensor is not None)
        if embeddings:
            facts = dict(self._weights.facts)
            self.facts.setText(harmless(f"{facts['Shape']}  ·  {embeddings.table.name}"))
            self.facts.setToolTip(
                basics.tooltip("\n".join(f"{name}: {text}" for name, text in facts.items()))
            )
        if had_focus:
            self.focus_main()

    def _first_token(self, embeddings: Embeddings) -> int | None:
        """Return the token that was asked for, or else the one that is selected in the text, or else any."""
        document = self.session.document
        current = document.selection.current or 0
        candidates = [self._wanted, *document.encoding.ids[current : current + 1].tolist()]
        candidates += embeddings.vocabulary.ids[:1].tolist()
        return next((each for each in candidates if each is not None and each in embeddings.vocabulary), None)

    def _refresh_sum(self) -> None:
        if self.details.current == "Arithmetic":
            self.sum.refresh()

    def choose(self, token_id: int, *, close: bool = False) -> None:
        """Show a token's row and neighbours. With `close`, the map zooms in on it."""
        self._wanted = token_id
        self.details.show_tab("Token")
        if self._shown and token_id in self._shown.vocabulary:
            self.token.show_token(token_id)
            self.map.canvas.bring_into_view(token_id, close=close)

    def _mark_map(self) -> None:
        if not self.map.isVisible():
            return
        is_sum = self.details.current == "Arithmetic"
        nearest = (self.sum if is_sum else self.token).neighbours.cosines
        marked = Marked(
            chosen=None if is_sum else self.token.token_id,
            neighbours=list(nearest)[:_NEIGHBOURS_ON_THE_MAP],
            text=np.flatnonzero(np.bincount(self.session.document.encoding.ids)),
            matches=self.token.search.matches,
        )
        self.map.mark(marked)

    def reveal(self, key: int) -> None:
        self.choose(key)
        self.session.page_requested.emit(self.name)

    def focus_main(self) -> None:
        if self._shown is None:
            self.gate.prompt.setFocus()
        elif self.details.current == "Token":
            self.token.search.field.setFocus()
        else:
            self.sum.field.setFocus()

    def start_search(self) -> bool:
        if self._shown:
            self.details.show_tab("Token")
            self.token.search.field.setFocus()
            self.token.search.field.selectAll()
        return self._shown is not None

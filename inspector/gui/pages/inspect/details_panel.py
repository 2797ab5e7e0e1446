"""The details of the selected token, in four tabs. Only the one on show is kept up to date."""

import numpy as np
from PySide6.QtWidgets import QCheckBox

from inspector.analysis.alterations import alterations
from inspector.display import counted
from inspector.gui.controls import basics
from inspector.gui.jobs import Jobs, in_one_step
from inspector.gui.pages.inspect.characters_view import CharactersView
from inspector.gui.pages.inspect.focus import Focus, FocusRequest
from inspector.gui.pages.inspect.stages_view import StagesView
from inspector.gui.pages.inspect.what_if_view import WhatIfView
from inspector.gui.pages.inspect.why import Why
from inspector.gui.session import Opened, Session
from inspector.gui.tokens.token_details import TokenDetails

_AFTER_TYPING_MS = 40  # The pane shows a keystroke first, and the details follow.
_MAX_ALTERATIONS = 3


class DetailsPanel(basics.TabPanel):
    """The tabs beside the text: Token, Pipeline, Characters and What if."""

    def __init__(self, session: Session, ids_only: QCheckBox) -> None:
        self.why = Why(session)
        self.stages = StagesView()
        self.characters = CharactersView(session)
        self.token = TokenDetails(session, above_tree=self.why)
        self.what_if = WhatIfView(session, ids_only)
        tabs = {
            "Token": self.token,
            "Pipeline": basics.scrolled(self.stages),
            "Characters": basics.scrolled(self.characters),
            "What if": basics.scrolled(self.what_if),
        }
        super().__init__("Details", tabs)
        self._session = session
        self._document = session.document
        self._jobs = Jobs(self)
        self.timer = basics.delayed(self, _AFTER_TYPING_MS, self._refresh)
        self._document.encoding_changed.connect(self._refresh_soon)
        self._jobs.failed.connect(lambda _error: self._show(None))
        for signal in (
            self._document.selection_changed,
            session.appearance_changed,
            session.tokenizer_changed,
            self.tabs.currentChanged,
        ):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh_soon(self) -> None:
        self._jobs.cancel()
        self.timer.start()

    def _refresh(self, *_: object) -> None:
        needs_trace = self.current != "Characters"
        request = FocusRequest.of(self._document) if needs_trace else None
        if request:
            self._jobs.start(in_one_step(request.answer), self._show)
        else:
            self._jobs.cancel()
            self._show(None)

    def _show(self, focus: Focus | None) -> None:
        if self.current == "Characters":
            self.characters.show_selection()
        elif self.current == "Pipeline":
            self.stages.show_focus(focus)
        elif self.current == "What if":
            self.what_if.show_focus(focus)
        else:
            self._show_token_tab(focus)

    def _show_token_tab(self, focus: Focus | None) -> None:
        index = self._document.selection.current
        if index is not None and self._session.opened:
            self.why.show_focus(focus)
            self._show_token(self._session.opened, index)
        elif len(self._document.encoding):
            self.token.show_nothing("Click a token to see why the text splits there.")
        else:
            self.token.show_nothing("No token is selected.")

    def _show_token(self, opened: Opened, index: int) -> None:
        document = self._document
        encoding = document.encoding
        token_id = int(encoding.ids[index])
        start, end = encoding.spans[index].tolist()
        place = f"at {start:,}–{end:,}"
        if document.settled:
            uses = counted(int(np.count_nonzero(encoding.ids == token_id)), "use")
            place = f"token {index + 1:,} of {len(encoding):,}, {place}; {uses}"
            altered = alterations(opened.pipeline, document.text, document.bare, start, end)
            for alteration in altered[:_MAX_ALTERATIONS]:
                place += f"\n{alteration.describe(document.text)}"
        self.token.show_token(opened, token_id, place, colour=index)

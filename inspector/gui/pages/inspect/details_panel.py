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


class DetailsPanel(basics.TabPanel):
    def __init__(self, session: Session, ids_only: QCheckBox) -> None:
        self.why, self.stages, self.characters = Why(session), StagesView(), CharactersView(session)
        self.token, self.what_if = TokenDetails(session, above_tree=self.why), WhatIfView(session, ids_only)
        scrolling = {"Pipeline": self.stages, "Characters": self.characters, "What if": self.what_if}
        super().__init__(
            "Details",
            {"Token": self.token} | {title: basics.scrolled(view) for title, view in scrolling.items()},
        )
        self._session, self._document, self._jobs = session, session.document, Jobs(self)
        self.timer = basics.delayed(self, _AFTER_TYPING_MS, self._refresh)
        self._document.encoding_changed.connect(self._outdate)
        self._jobs.failed.connect(lambda _error: self._show(None))
        for signal in (
            self._document.selection_changed,
            session.appearance_changed,
            session.tokenizer_changed,
            self.tabs.currentChanged,
        ):
            signal.connect(self._refresh)
        self._refresh()

    def _outdate(self) -> None:
        self._jobs.cancel()
        self.timer.start()

    def _refresh(self, *_: object) -> None:
        if self.current != "Characters" and (request := FocusRequest.of(self._document)):
            self._jobs.start(in_one_step(request.answer), self._show)
        else:
            self._jobs.cancel()
            self._show(None)

    def _show(self, focus: Focus | None) -> None:
        if self.current == "Characters":
            self.characters.show_selection()
        elif self.current != "Token":
            (self.stages if self.current == "Pipeline" else self.what_if).show_focus(focus)
        elif (index := self._document.selection.current) is not None and self._session.opened:
            self.why.show_focus(focus)
            self._show_token(self._session.opened, index)
        else:
            has_tokens = len(self._document.encoding) > 0
            self.token.show_nothing(
                "Click a token to see why the text splits there." if has_tokens else "No token is selected."
            )

    def _show_token(self, opened: Opened, index: int) -> None:
        document, encoding = self._document, self._document.encoding
        token_id, (start, end) = int(encoding.ids[index]), encoding.spans[index].tolist()
        place = f"at {start:,}–{end:,}"
        if document.settled:
            uses = counted(int(np.count_nonzero(encoding.ids == token_id)), "use")
            place = f"token {index + 1:,} of {len(encoding):,}, {place}; {uses}"
            altered = alterations(opened.pipeline, document.text, document.bare, start, end)
            place += "".join(f"\n{each.describe(document.text)}" for each in altered[:3])
        self.token.show_token(opened, token_id, place, colour=index)

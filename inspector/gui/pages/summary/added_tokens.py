"""The table of special and added tokens."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from inspector.analysis import summary
from inspector.editing.edits import FLAGS, RemoveToken, SetFlags
from inspector.gui.controls import basics
from inspector.gui.controls.table import Column
from inspector.gui.editing.token_edits import ask_to_add, ask_to_rename, edit_token
from inspector.gui.pages.summary.section import link
from inspector.gui.session import Session
from inspector.gui.tokens.special_tokens import SpecialTokens

_ROLE_COLUMN = 2
_MATCHING_TIP = """How the token is found in a text.
special: only while special tokens are parsed
added: always
lstrip, rstrip: it takes the spaces to its left, or its right
single_word: never inside a word
normalized: after the text has been normalized"""
_FLAG_MEANINGS = {
    "special": "a marker, and no part of the text",
    "lstrip": "takes the spaces to its left",
    "rstrip": "takes the spaces to its right",
    "single_word": "never inside a word",
    "normalized": "found in the normalized text",
}


class AddedTokensSection(basics.Panel):
    """Every token that is matched whole, or that has a role. The table follows the open tokenizer by itself."""

    def __init__(self, session: Session) -> None:
        super().__init__("Special and added tokens")
        self._session = session
        self.table = SpecialTokens(
            session, Column("Matching", self._flags, width=150, tip=_MATCHING_TIP, muted=True)
        )
        self.table.widths[_ROLE_COLUMN] = 380  # A stop token's role holds its reason.
        self.table.setMinimumHeight(240)
        self.body.addWidget(self.table, stretch=1)
        self._add_tools()

    def _add_tools(self) -> None:
        self.add_menu = QMenu("Add", self)
        basics.add_action(self.add_menu, "A Special Token…", partial(ask_to_add, self, self._session))
        basics.add_action(
            self.add_menu, "An Ordinary Token…", partial(ask_to_add, self, self._session, special=False)
        )
        self.flags_menu = QMenu("Matching", self)
        self.flags_menu.aboutToShow.connect(self._list_flags)
        add = basics.menu_button(self.add_menu)
        add.setToolTip("Add a token, with the next free ID")
        flags = basics.menu_button(self.flags_menu)
        flags.setToolTip("Change how the chosen token is found in a text")
        for button in (add, flags):
            basics.restyle(button, "role", "link")
        rename = link("Rename…", "Rename the chosen token", self._rename)
        remove = link("Remove", "Remove the chosen token", self._remove)
        basics.fill(self.heading, add, rename, flags, remove)
        basics.add_action(self.table, "Rename", self._rename, "F2").setShortcutContext(
            Qt.ShortcutContext.WidgetShortcut
        )

    def _rename(self) -> None:
        ask_to_rename(self, self._session, self.table.current_key)

    def _remove(self) -> None:
        edit_token(self._session, self.table.current_key, RemoveToken)

    def _list_flags(self) -> None:
        self.flags_menu.clear()
        opened = self._session.opened
        token_id = self.table.current_key
        if opened is None or token_id is None:
            self.flags_menu.addAction("Choose a token in the list first").setEnabled(False)
            return
        token = opened.pipeline.vocabulary.added.get(token_id)
        for flag in FLAGS:
            is_on = getattr(token, flag, False)
            switch = partial(edit_token, self._session, token_id, partial(SetFlags, flags={flag: not is_on}))
            action = basics.add_action(self.flags_menu, f"{flag}: {_FLAG_MEANINGS[flag]}", switch)
            action.setCheckable(True)
            action.setChecked(is_on)

    def _flags(self, token_id: int) -> str:
        opened = self._session.opened
        return summary.flags_of(opened.pipeline.vocabulary.added.get(token_id)) if opened else ""

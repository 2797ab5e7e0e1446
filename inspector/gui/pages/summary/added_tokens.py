"""The table of special and added tokens."""

from inspector.analysis import summary
from inspector.gui.controls import basics
from inspector.gui.controls.table import Column
from inspector.gui.session import Session
from inspector.gui.tokens.special_tokens import SpecialTokens

_ROLE_COLUMN = 2
_MATCHING_TIP = """How the token is found in a text.
special: only while special tokens are parsed
added: always
lstrip, rstrip: it takes the spaces to its left, or its right
single_word: never inside a word
normalized: after the text has been normalized"""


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

    def _flags(self, token_id: int) -> str:
        opened = self._session.opened
        return summary.flags_of(opened.pipeline.vocabulary.added.get(token_id)) if opened else ""

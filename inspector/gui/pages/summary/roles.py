"""Which token is BOS, EOS, padding and so on."""

from PySide6.QtWidgets import QWidget

from inspector.analysis.summary import role_name
from inspector.display import quoted
from inspector.gui.pages.summary.section import Section, note
from inspector.gui.pages.summary.token_rows import TokenRows
from inspector.gui.session import Opened, Session

_PURPOSES = {
    "bos": "begins a text",
    "eos": "ends a text",
    "pad": "fills the short rows of a batch",
    "unk": "stands for what has no token",
    "sep": "separates two texts",
    "cls": "stands for the whole input",
    "mask": "hides a token to be guessed",
}


class RolesSection(Section):
    """One row for each role that has a token."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Roles", "The tokens that programs and templates ask for by what they do")

    def describe(self, opened: Opened) -> QWidget:
        checkpoint = opened.checkpoint
        roles = dict(checkpoint.roles)
        if (unknown_id := opened.pipeline.model.unknown_id) is not None:
            roles.setdefault("unk", opened.pipeline.vocabulary.spelling(unknown_id))
        if not roles:
            return note("The files give no token a role.")
        rows = TokenRows(self.session, opened)
        for role in dict.fromkeys([*_PURPOSES, *roles]):
            if role in roles:
                token_id = checkpoint.definition.id_of(roles[role])
                rows.add(
                    token_id, _PURPOSES.get(role, ""), title=role_name(role), missing=quoted(roles[role])
                )
        return rows

"""Which token is BOS, EOS, padding and so on."""

from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from inspector.analysis.summary import role_name
from inspector.display import harmless, quoted
from inspector.editing.edits import SetRole
from inspector.gui.controls import basics
from inspector.gui.editing.token_edits import choose_and_edit
from inspector.gui.pages.summary.section import Section, link, note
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
        self.menu = QMenu("Set a role", self)
        for role, purpose in _PURPOSES.items():
            basics.add_action(self.menu, f"{role_name(role)}: {purpose}…", partial(self._choose, role))
        button = basics.menu_button(self.menu)
        basics.restyle(button, "role", "link")
        button.setToolTip("Give a token a role, in every file that holds it.")
        self.heading.addWidget(button)

    def _choose(self, role: str) -> None:
        choose_and_edit(self, self.session, f"Choose the {role_name(role)} token", partial(SetRole, role))

    def _tools(self, role: str, *, can_clear: bool) -> list[QWidget]:
        name = harmless(role_name(role))
        change = link("Change…", f"Change the {name} token", partial(self._choose, role))
        if not can_clear:
            return [change]
        clear = partial(self.session.editing.apply, [SetRole(role, None)])
        return [change, link("✕", f"Clear the {name} token", clear)]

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
                    token_id,
                    _PURPOSES.get(role, ""),
                    title=role_name(role),
                    missing=quoted(roles[role]),
                    tools=self._tools(role, can_clear=role in checkpoint.roles),
                )
        return rows

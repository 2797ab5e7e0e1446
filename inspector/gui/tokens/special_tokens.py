"""A tokenizer's special and added tokens, with their roles."""

from inspector.analysis import summary
from inspector.engine.arrays import indices
from inspector.engine.pipeline import Pipeline
from inspector.gui import theme
from inspector.gui.controls.table import Column, Table
from inspector.gui.session import Session


class SpecialTokens(Table):
    """A table of the open tokenizer's special and added tokens. The page that shows it gives the last column."""

    def __init__(self, session: Session, last_column: Column) -> None:
        self._pipeline: Pipeline | None = None
        self._roles: dict[int, list[str]] = {}
        columns = [
            Column("ID", str, width=70, tip="The number that the model gets for this token", number=True),
            Column(
                "Token",
                self._label,
                width=200,
                tip="The token's text. Enter or a double click shows it in the vocabulary.",
                chip=lambda _: theme.current().token_colours(0, special=True),
            ),
            Column(
                "Role",
                self._role_names,
                width=190,
                tip="What it is used for, such as bos to begin a text, eos to end one, or pad to fill a batch",
            ),
            last_column,
        ]
        super().__init__(session, "Special tokens", columns)
        self.opened.connect(session.token_requested)
        session.tokenizer_changed.connect(self._list)
        self._list()

    def _label(self, token_id: int) -> str:
        return self._pipeline.vocabulary.label(token_id) if self._pipeline else ""

    def _role_names(self, token_id: int) -> str:
        return ", ".join(self._roles.get(token_id, []))

    def _list(self) -> None:
        opened = self._session.opened
        if opened is None:
            self.show_rows(indices(), "Opening a tokenizer…")
            return
        self._pipeline = opened.pipeline
        self._roles = summary.roles_by_id(opened.checkpoint)
        token_ids = indices(summary.special_ids(opened.checkpoint))
        show = self.update_rows if self._session.keeps_place else self.show_rows
        show(token_ids, "This tokenizer has no special tokens.")

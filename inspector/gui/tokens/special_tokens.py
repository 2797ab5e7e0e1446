"""A tokenizer's special and added tokens, with their roles."""

from inspector.analysis import summary
from inspector.engine.arrays import indices
from inspector.engine.pipeline import Pipeline
from inspector.gui import theme
from inspector.gui.controls.table import Column, Table
from inspector.gui.session import Session


class SpecialTokens(Table):
    def __init__(self, session: Session, last: Column) -> None:
        self._pipeline: Pipeline | None = None
        self._roles: dict[int, list[str]] = {}
        columns = [
            Column("ID", str, 70, number=True),
            Column("Token", self._label, 200, chip=lambda _: theme.current().token_colours(0, special=True)),
            Column("Role", lambda token: ", ".join(self._roles.get(token, [])), 190),
            last,
        ]
        super().__init__(session, "Special tokens", columns)
        self.opened.connect(session.token_requested)
        session.tokenizer_changed.connect(self._list)
        self._list()

    def _label(self, token_id: int) -> str:
        return self._pipeline.vocabulary.label(token_id) if self._pipeline else ""

    def _list(self) -> None:
        if opened := self._session.opened:
            self._pipeline, self._roles = opened.pipeline, summary.roles_by_id(opened.checkpoint)
            self.show_rows(
                indices(summary.special_ids(opened.checkpoint)), "This tokenizer has no special tokens."
            )
        else:
            self.show_rows(indices(), "Opening a tokenizer…")

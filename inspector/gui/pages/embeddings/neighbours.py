"""A table of the tokens nearest to a row, and the columns that the page's tables share."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QMenu

from inspector.engine.arrays import indices
from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.controls.table import Column, Table
from inspector.gui.pages.embeddings.strip import Strip
from inspector.gui.session import Session
from inspector.weights.embeddings import Neighbours

COUNT = 30


def label_of(session: Session, token_id: int) -> str:
    """A table may be painted once more after its tokenizer has gone."""
    vocabulary = session.opened.pipeline.vocabulary if session.opened else None
    return vocabulary.label(token_id) if vocabulary and token_id in vocabulary else ""


def token_columns(session: Session, colour: int) -> list[Column]:
    """Return the columns Token and ID, for a table whose keys are IDs."""

    def chip(token_id: int) -> tuple[QColor, QColor]:
        special = session.opened.pipeline.vocabulary.special if session.opened else ()
        return theme.current().token_colours(colour, token_id < len(special) and bool(special[token_id]))

    tip = "Click a token, or press Enter, to see its row and its neighbours"
    return [
        Column("Token", lambda token_id: label_of(session, token_id), width=200, tip=tip, chip=chip),
        Column("ID", str, width=68, tip="The number of its row", number=True),
    ]


class NeighbourTable(Table):
    """Tokens with their cosines, the nearest first."""

    picked = Signal(int)

    def __init__(self, session: Session, name: str) -> None:
        self.cosines: dict[int, float] = {}
        cosine = Column(
            "Cosine",
            lambda token_id: f"{self.cosines[token_id]:.3f}",
            width=74,
            tip="Of the two rows, after the mean row is taken from both. 1 is the same direction, and 0 unrelated.",
            number=True,
            falling=True,
            value=lambda token_id: self.cosines[token_id],
        )
        super().__init__(session, name, [*token_columns(session, colour=0), cosine])
        self.row_clicked.connect(self.picked)
        self.opened.connect(self.picked)

    def export_menu_with(self, strip: Strip) -> QMenu:
        """Return the menu that exports this table, or the row that its tokens are near."""
        menu = self.export_menu()
        menu.addSeparator()
        basics.add_action(menu, "&Row as a Figure…", strip.export)
        return menu

    def show_neighbours(self, neighbours: Neighbours, empty_message: str, *, failed: bool = False) -> None:
        self.show_rows(range(0))
        self.cosines = dict(neighbours)
        self.show_rows(indices(list(self.cosines)), empty_message, failed=failed)

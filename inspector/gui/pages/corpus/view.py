"""What the tabs of the Corpus page share."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from inspector.analysis.auditing.audit import CorpusAudit
from inspector.gui.controls import basics
from inspector.gui.controls.table import Column, Table
from inspector.gui.session import Session


class View(QWidget):
    """One tab. A subclass supplies `refresh`."""

    has_places = False  # whether its rows lead to places in the corpus, which are shown beside it

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.audit: CorpusAudit | None = None

    def show_audit(self, audit: CorpusAudit | None) -> None:
        self.audit = audit
        self.refresh()

    def refresh(self) -> None:
        """Show `audit`, or nothing if there is none."""

    def show_places(self) -> None:
        """Ask for the places of the current row."""


def count_column(title: str, count: Callable[[int], int], tip: str, width: int = 92) -> Column:
    return Column(title, lambda key: f"{count(key):,}", width, tip=tip, number=True, falling=True)


def export_button(table: Table) -> QWidget:
    button = basics.menu_button(table.export_menu())
    button.setToolTip("Save the rows that are listed, in this order")
    return button

"""The first rows of the chosen files, with the field that the text is taken from."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QWidget

from inspector.corpus.first_rows import FirstRows, first_rows
from inspector.corpus.reading import Corpus
from inspector.display import harmless, quoted, shortened
from inspector.gui.controls import basics
from inspector.gui.controls.table.columns import Column
from inspector.gui.controls.table.view import Table
from inspector.gui.jobs import Jobs
from inspector.gui.session import Session

_ROWS_IN_VIEW = 3
_MAX_COLUMNS = 12
_MAX_SHOWN_CHARACTERS = 200
_TEXT_WIDTH = 360
_OTHER_WIDTH = 160


def _cell(rows: list[list[str]], column: int, row: int) -> str:
    return rows[row][column]


def _on_one_line(rows: list[list[str]], column: int, row: int) -> str:
    return harmless(shortened(rows[row][column], _MAX_SHOWN_CHARACTERS)).replace("\n", "↵").replace("\t", "→")


def _column(found: FirstRows, index: int) -> Column:
    name = found.fields[index]
    in_use = name == found.in_use
    return Column(
        harmless(name),
        partial(_on_one_line, found.rows, index),
        _TEXT_WIDTH if in_use else _OTHER_WIDTH,
        tip="The text is taken from this field" if in_use else "Not used. Click to take the text from here.",
        muted=not in_use,
        value=partial(_cell, found.rows, index),
    )


class RowPreview(QWidget):
    """A few rows as they are read, and whether a table has a header. It is hidden for plain text."""

    header_changed = Signal()
    field_clicked = Signal(str)
    looked = Signal()  # once `found` is up to date

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._templated: Collection[Path] = ()
        self.found: FirstRows | None = None
        self._jobs = Jobs(self)
        self.header = basics.check_box(
            "The first row names the columns",
            True,
            lambda _: self.header_changed.emit(),
            "Turn this off for CSV and TSV files whose first row is data",
        )
        self.caption = basics.Elided("muted")
        no_rows = Column("", str, _TEXT_WIDTH, tip="The first rows of the file")
        self.table = Table(session, "First rows", [no_rows], presorted=True)
        self.table.horizontalHeader().setSortIndicatorShown(False)  # A click on a title chooses the field.
        self.table.horizontalHeader().sectionClicked.connect(self._choose_column)
        basics.column(self, self.header, self.caption, self.table, spacing=4)
        self._jobs.failed.connect(lambda _: self._show(None))
        session.appearance_changed.connect(self._fit_height)
        self.hide()

    def set_header(self, has_header: bool) -> None:
        """Set the box without reporting a change."""
        with QSignalBlocker(self.header):
            self.header.setChecked(has_header)

    def look_at(self, corpus: Corpus) -> None:
        if corpus.sources:
            self._jobs.start(first_rows(corpus), self._show)
        else:
            self._jobs.cancel()
            self._show(None)

    def _choose_column(self, index: int) -> None:
        if self.found:
            self.field_clicked.emit(self.found.fields[index])

    def _show(self, found: FirstRows | None) -> None:
        self.found = found
        self.setVisible(found is not None)
        if found:
            self.header.setVisible(found.is_table or not self.header.isChecked())
            self.caption.setVisible(bool(found.rows))
            self.table.setVisible(bool(found.rows))
        if found and found.rows:
            self._show_rows(found)
        self.looked.emit()

    def show_templated(self, paths: Collection[Path]) -> None:
        """The rows of these files go through the chat template whole, so no one field holds their text."""
        self._templated = paths
        if self.found:
            self._show_caption(self.found)

    def _show_caption(self, found: FirstRows) -> None:
        use = f"the text is in {quoted(found.in_use)}" if found.in_use else "click the field with the text"
        if found.path in self._templated:
            use = "conversations. Click a field to take only its text."
        self.caption.setText(f"{harmless(found.path.name)}: {use}")

    def _show_rows(self, found: FirstRows) -> None:
        self._show_caption(found)
        count = min(len(found.fields), _MAX_COLUMNS)
        self.table.set_columns([_column(found, index) for index in range(count)])
        self.table.inputs = lambda: [found.path]
        self.table.show_rows(range(len(found.rows)))
        self._fit_height()

    def _fit_height(self) -> None:
        table = self.table
        rows = min(len(table.rows.keys), _ROWS_IN_VIEW) * table.verticalHeader().defaultSectionSize()
        bars = table.horizontalHeader().sizeHint().height() + table.horizontalScrollBar().sizeHint().height()
        table.setFixedHeight(rows + bars + 2 * table.frameWidth())

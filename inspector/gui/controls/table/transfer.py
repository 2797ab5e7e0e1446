"""A table's rows on their way to the clipboard or a file."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from PySide6.QtWidgets import QWidget

from inspector.analysis import table_files
from inspector.analysis.table_files import Heading, Layout, TableFormat
from inspector.display import counted
from inspector.errors import InspectorError
from inspector.gui.controls import clipboard
from inspector.gui.controls.table.columns import Column, Keys
from inspector.gui.controls.table.slices import SlicedJobs, in_batches
from inspector.gui.session import Session
from inspector.progress import Work

FORMAT_NAMES = {".csv": "CSV", ".md": "Markdown", ".tex": "LaTeX"}


def _written(phase: str, table_format: TableFormat, columns: Sequence[Column], keys: Keys) -> Work[list[str]]:
    """Return the table's text, in parts."""
    layout = Layout([Heading(column.title, column.number) for column in columns], len(keys))
    readers = [column.exact if table_format.exact else column.readable for column in columns]

    def write_rows(batch: list[int]) -> str:
        return table_format.rows([read(key) for read in readers] for key in batch)

    rows = yield from in_batches(phase, keys, write_rows)
    return [table_format.opening(layout), *rows, table_format.closing(layout)]


class RowTransfer(SlicedJobs):
    """The copying and exporting of one table's rows, one request at a time."""

    def __init__(self, table: QWidget, session: Session) -> None:
        super().__init__(table)
        self._session = session

    def copy(self, columns: Sequence[Column], keys: Keys) -> None:
        """Copy rows under their header, with tabs between the cells, as spreadsheets paste them."""

        def done(parts: list[str]) -> None:
            clipboard.copy("".join(parts))
            self._session.told.emit(f"Copied {counted(len(keys), 'row')}.")

        if self._is_ready(keys):
            self.start(_written("Copying", table_files.TABBED, columns, keys), done)

    def ask_for_file(self, keys: Keys, name: str, chosen: Callable[[Path], None]) -> None:
        if self._is_ready(keys):
            self._session.target_needed.emit("Export the table as .csv, .md or .tex", name, chosen)

    def export(
        self, path: Path, columns: Sequence[Column], keys: Keys, inputs: Callable[[], Iterable[Path]]
    ) -> None:
        def done(parts: list[str]) -> None:
            message = f"Exported {counted(len(keys), 'row')} to {path}."
            self._session.write({path: map(table_files.file_bytes, parts)}, message, inputs())

        try:
            table_format = table_files.format_of(path)
        except InspectorError as error:
            self._session.problem.emit(error)
            return
        if self._is_ready(keys):
            self.start(_written("Exporting", table_format, columns, keys), done)

    def _is_ready(self, keys: Keys) -> bool:
        if self.busy:
            self._session.told.emit("This table is still being read. Wait, or press Escape in it to stop.")
        elif not len(keys):
            self._session.told.emit("This table has no rows to take yet.")
        return not self.busy and len(keys) > 0

    def stop(self) -> None:
        self.cancel()
        self._session.told.emit("Stopped. Nothing was copied or written.")

    def abandon(self) -> None:
        """Give up, because the rows still to be read are no longer those that were asked for."""
        if self.busy:
            self.cancel()
            self._session.problem.emit(
                InspectorError(
                    "The table changed while it was read, so nothing was copied or written. Try again."
                )
            )

"""The Export menu: the good rows, the rejected ones, or IDs and labels."""

from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from inspector.dataset.exporting import Export, export_rows
from inspector.gui import dialogs
from inspector.gui.controls import basics
from inspector.gui.pages.data.run import Run
from inspector.gui.session import Session
from inspector.processes import in_process

_FORMATS = {".jsonl": "&JSON Lines…", ".parquet": "&Parquet…"}
_ROWS_WRITTEN_IN_A_THREAD = 2000  # So few are written before a process could start.


class ExportMenu(QMenu):
    """It writes one file at a time, which goes on while the data set is checked again."""

    def __init__(self, page: QWidget, session: Session, run: Run) -> None:
        super().__init__("Export", page)
        self._page = page
        self._session = session
        self._run = run
        self.jobs = session.new_jobs()
        for title, rows, tokenized in (
            ("&Good rows, unchanged", "good", False),
            ("&Rejected rows, with reasons", "rejected", False),
            ("&input_ids and labels of the good rows", "good", True),
        ):
            formats = self.addMenu(title)
            for ending, name in _FORMATS.items():
                basics.add_action(formats, name, partial(self.ask, rows, ending, tokenized=tokenized))

    def ask(self, rows: str, ending: str, *, tokenized: bool = False) -> None:
        data = self._run.data
        summary = self._run.summary
        if self.jobs.busy:
            self._session.told.emit("An export is still being written. Wait for it, or cancel it.")
            return
        if data is None or summary is None:
            self._session.told.emit("There is nothing to export yet. Open a data set.")
            return
        report = summary.report
        note = self._run.describe_gap(report)
        if note and not dialogs.ask(
            self._page, "Export a part?", f"{note} Those will be left out.", "Export"
        ):
            return
        name = f"{'tokenized' if tokenized else rows}{ending}"
        path = dialogs.choose_target(self._page, f"Export the {rows} rows", name)
        if path is None:
            return
        export = Export(path=path, rows=rows, tokenized=tokenized, limit=summary.limit)
        if len(report) <= _ROWS_WRITTEN_IN_A_THREAD:
            work = export_rows(data, report, export)
        else:
            work = in_process(export_rows, data, report, export)
        self.jobs.start(
            work, lambda exported: self._session.told.emit(f"{exported.describe()} {note}".strip())
        )

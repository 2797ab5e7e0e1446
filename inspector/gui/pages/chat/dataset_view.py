"""Checking a whole data set in the background: lengths, rows over the budget, and findings by row."""

from collections import Counter
from pathlib import Path

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from inspector.chat.setup import Setup
from inspector.checkpoint.whole import Checkpoint
from inspector.checks.rows import Checked, RowReport, check_file
from inspector.display import counted, harmless
from inspector.engine.arrays import indices
from inspector.gui.controls import basics
from inspector.gui.controls.chart import Chart, Series
from inspector.gui.controls.progress_row import ProgressRow
from inspector.gui.controls.table import Column, Table
from inspector.gui.session import Session
from inspector.processes import Steps, in_process

_REDRAW_MS, _BINS = 400, 30


class DatasetView(QWidget):
    wanted = Signal()  # a check
    row_chosen = Signal(int)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.reports: list[RowReport] = []
        self._limit, self._name = 0, ""
        self._jobs, self._redraw = session.new_jobs(), basics.delayed(self, _REDRAW_MS, self._draw)
        self.check = basics.tool_button("Check every row…", self.wanted.emit, "link")
        self.cancel = basics.tool_button("Cancel", self._jobs.cancel, "link")
        self.summary, self.row = basics.label(role="muted", wrap=True), ProgressRow()
        columns = [
            Column("Row", lambda row: f"{row + 1:,}", 66, number=True),
            Column("Tokens", lambda row: f"{self.reports[row].tokens or 0:,}", 70, number=True),
            Column("Findings", self._describe, 160),
        ]
        self.table, self.lengths = (
            Table(session, "Rows with findings", columns),
            Chart(session, "Rows by length", "tokens"),
        )
        heading, views = (
            basics.row(self.summary, self.check, self.cancel),
            basics.row(self.table, self.lengths),
        )
        heading.setStretch(0, 1)
        views.setStretch(0, 3)
        views.setStretch(1, 2)
        basics.column(self, heading, self.row, spacing=4).addLayout(views, 1)
        self.table.chosen.connect(self.row_chosen)
        self.table.opened.connect(self.row_chosen)
        self._jobs.progressed.connect(self._take)
        self._jobs.busy_changed.connect(self._draw)
        self._draw()

    def start(self, checkpoint: Checkpoint, setup: Setup, path: Path) -> None:
        self.forget()
        self._name = path.name
        self.row.restart_clock()
        self._jobs.start(in_process(check_file, checkpoint, setup, path), lambda _: None)

    def forget(self) -> None:
        """The results no longer hold."""
        self._jobs.cancel()
        self.table.show_rows(range(0))
        self.reports = []
        self._draw()

    def set_limit(self, limit: int) -> None:
        if limit != self._limit:
            self._limit = limit
            self._draw()

    def _take(self, progress: Steps) -> None:
        self.reports += [step.report for step in progress.steps if isinstance(step, Checked)]
        self.row.show_progress(progress)
        if not self._redraw.isActive():
            self._redraw.start()

    def _describe(self, row: int) -> str:
        report = self.reports[row]
        over = ["over the budget"] * ((report.tokens or 0) > self._limit)
        found = (finding.effect if finding.code == "bad-row" else finding.code for finding in report.findings)
        return harmless(", ".join(dict.fromkeys([*over, *found])))

    def _draw(self) -> None:
        busy, reports = self._jobs.busy, self.reports
        for widget, shown in ((self.row, busy), (self.cancel, busy), (self.check, not busy)):
            widget.setVisible(shown)
        lengths = indices([-1 if report.tokens is None else report.tokens for report in reports])
        over, found = lengths > self._limit, np.array([bool(report.findings) for report in reports], bool)
        self.table.update_rows(
            np.flatnonzero(over | found),
            "No row has a finding." if reports else "Rows with findings appear here.",
        )
        known = lengths[lengths >= 0]
        width = max(-(-int(known.max(initial=0)) // _BINS), 1)
        heights = np.bincount(known // width)
        self.lengths.show_series(
            [Series("", (np.arange(len(heights)) + 0.5) * width, heights, width)],
            self._limit if over.any() else None,
        )
        general = Counter(finding.code for report in reports for finding in report.general)
        summary = (
            f"{self._name}: {counted(len(reports), 'row')}, "
            f"{int(over.sum()):,} over {self._limit:,} tokens, {int(found.sum()):,} with findings."
        )
        summary += f" For the whole set: {', '.join(general)}." * bool(general)
        self.summary.setText(
            harmless(summary) if reports else "Check a JSON Lines data set with this tokenizer and template."
        )

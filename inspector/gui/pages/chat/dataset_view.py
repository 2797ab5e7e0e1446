"""Checking a whole data set in the background: lengths, rows over the budget, and findings by row."""

import math
from pathlib import Path

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from inspector.chat.setup import Setup
from inspector.checkpoint.whole import Checkpoint
from inspector.checks.rows import Checked, RowReport, check_file
from inspector.display import counted, harmless
from inspector.engine.arrays import Indices, indices
from inspector.gui.controls import basics
from inspector.gui.controls.chart import Chart, Series
from inspector.gui.controls.progress_row import ProgressRow
from inspector.gui.controls.table import Column, Table
from inspector.gui.session import Session
from inspector.processes import Steps, in_process

_REDRAW_MS = 400
_HISTOGRAM_BINS = 30
_NO_LENGTH = -1  # for a row that could not be rendered


class DatasetView(QWidget):
    """The Data set tab: the rows that have findings or are too long, beside a histogram of all lengths."""

    check_requested = Signal()
    row_chosen = Signal(int)  # counted from 0

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.reports: list[RowReport] = []
        self._limit = 0  # the most tokens that a row may have
        self._file_name = ""
        self._jobs = session.new_jobs()
        self._redraw_timer = basics.delayed(self, _REDRAW_MS, self._draw)
        self.check = basics.tool_button("Check every row…", self.check_requested.emit, role="link")
        self.check.setToolTip("Run the checks on every conversation of a file.")
        self.cancel = basics.tool_button("Cancel", self._jobs.cancel, role="link")
        self.summary = basics.label(role="muted", wrap=True)
        self._progress = ProgressRow()
        columns = [
            Column(
                "Row",
                lambda row: f"{row + 1:,}",
                width=66,
                tip="The row's number in the file, counted from 1",
                number=True,
            ),
            Column(
                "Tokens",
                lambda row: f"{self.reports[row].tokens or 0:,}",
                width=70,
                tip="Its length once the template has been applied",
                number=True,
            ),
            Column(
                "Findings",
                self._describe,
                width=160,
                tip="What is wrong with it. Choose the row to see more.",
            ),
        ]
        self.table = Table(session, "Rows with findings", columns)
        self.lengths = Chart(session, title="Rows by length", x_title="tokens")
        heading = basics.row(self.summary, self.check, self.cancel)
        views = basics.row(self.table, self.lengths)
        heading.setStretch(0, 1)
        views.setStretch(0, 3)
        views.setStretch(1, 2)
        layout = basics.column(self, heading, self._progress, spacing=4)
        layout.addLayout(views, stretch=1)
        self.table.chosen.connect(self.row_chosen)
        self.table.opened.connect(self.row_chosen)
        self._jobs.progressed.connect(self._add_reports)
        self._jobs.busy_changed.connect(self._draw)
        self._draw()

    def start(self, checkpoint: Checkpoint, setup: Setup, path: Path) -> None:
        self.forget()
        self._file_name = path.name
        self.table.inputs = lambda: [path]
        self._progress.restart_clock()
        self._jobs.start(in_process(check_file, checkpoint, setup, path), lambda _: None)

    def forget(self) -> None:
        """Stop any check and clear its results, which hold only for one file, tokenizer and template."""
        self._jobs.cancel()
        self.table.show_rows(range(0))
        self.reports = []
        self._draw()

    def set_limit(self, limit: int) -> None:
        if limit != self._limit:
            self._limit = limit
            self._draw()

    def _add_reports(self, progress: Steps) -> None:
        self.reports += [step.report for step in progress.steps if isinstance(step, Checked)]
        self._progress.show_progress(progress)
        if not self._redraw_timer.isActive():
            self._redraw_timer.start()

    def _describe(self, row: int) -> str:
        report = self.reports[row]
        labels = [
            finding.effect if finding.code == "bad-row" else finding.code for finding in report.findings
        ]
        if (report.tokens or 0) > self._limit:
            labels.insert(0, "over the budget")
        return harmless(", ".join(dict.fromkeys(labels)))

    def _draw(self) -> None:
        busy = self._jobs.busy
        self._progress.setVisible(busy)
        self.cancel.setVisible(busy)
        self.check.setVisible(not busy)

        lengths = indices([_NO_LENGTH if report.tokens is None else report.tokens for report in self.reports])
        too_long = lengths > self._limit
        has_findings = np.array([bool(report.findings) for report in self.reports], bool)
        empty_message = "No row has a finding." if self.reports else "Rows with findings appear here."
        self.table.update_rows(np.flatnonzero(too_long | has_findings), empty_message)
        histogram = _histogram(lengths[lengths != _NO_LENGTH])
        self.lengths.show_series([histogram], self._limit if too_long.any() else None)
        self.summary.setText(
            self._summarize(too_long=int(too_long.sum()), with_findings=int(has_findings.sum()))
        )

    def _summarize(self, *, too_long: int, with_findings: int) -> str:
        if not self.reports:
            return "Check a JSON Lines data set with this tokenizer and template."
        summary = (
            f"{self._file_name}: {counted(len(self.reports), 'row')}, "
            f"{too_long:,} over {self._limit:,} tokens, {with_findings:,} with findings."
        )
        general_codes = dict.fromkeys(finding.code for report in self.reports for finding in report.general)
        if general_codes:
            summary += f" For the whole set: {', '.join(general_codes)}."
        return harmless(summary)


def _histogram(lengths: Indices) -> Series:
    longest = int(lengths.max(initial=0))
    bin_width = max(math.ceil(longest / _HISTOGRAM_BINS), 1)
    heights = np.bincount(lengths // bin_width)
    centres = (np.arange(len(heights)) + 0.5) * bin_width
    return Series(name="", x=centres, y=heights, bar_width=bin_width)

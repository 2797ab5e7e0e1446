"""Checking a data set in the background, and summing up what is known of it so far."""

import time
from contextlib import closing
from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from inspector.analysis.plots import Plot
from inspector.dataset import checking
from inspector.dataset.checking import Checked
from inspector.dataset.report import Report, Totals
from inspector.dataset.source import DataSet
from inspector.engine.arrays import Mask
from inspector.errors import InspectorError
from inspector.gui.controls.table.columns import Keys
from inspector.gui.jobs import Jobs, in_one_step
from inspector.processes import Steps, in_process
from inspector.progress import Work

# Besides a finding's code, these choose the rows to list.
ALL = "All rows"
GOOD = "Good"
REJECTED = "Rejected"
CUT = "Cut"

_HEAD_START_SECONDS = 0.15
_SMALL_BYTES = 200_000  # So little is checked before a process could start.
_REFRESH_MS = 300
_TAIL_FACTOR = (
    2  # Past this many times the 99th percentile, a few rows would squeeze all the rest into one bar.
)


def _check(data: DataSet) -> Work[None]:
    """Check the first rows on this thread, and if there are more, all of them in a process.

    A process takes most of a second to start, and a thread that went on would slow the window's painting.
    """
    deadline = time.monotonic() + _HEAD_START_SECONDS
    with closing(checking.check(data)) as work:
        for progress in work:
            yield progress
            has_more = isinstance(progress, Checked) and len(progress.part.rows) > 0
            is_small = progress.done == progress.total and progress.total + len(data.pasted) < _SMALL_BYTES
            if has_more and not is_small and time.monotonic() > deadline:
                break
        else:
            return
    yield from in_process(checking.check, data)


@dataclass(frozen=True, kw_only=True)
class Summary:
    """A report as it was at one moment, judged by one limit."""

    report: Report
    limit: int | None
    wanted: str  # the rows to list
    keys: Keys  # those rows, from 0
    totals: Totals
    counts: dict[str, int]  # of rows, for all that could be wanted
    percentiles: dict[int, int]
    histogram: Plot
    reach: int  # the greatest length in the histogram


def _rows_wanted(report: Report, limit: int | None, wanted: str) -> Mask:
    if wanted == GOOD:
        return report.good(limit)
    if wanted == REJECTED:
        return ~report.good(limit)
    if wanted == CUT:
        return report.lengths > limit if limit else np.zeros(len(report), bool)
    return report.has(wanted, limit)


def _summarize(report: Report, limit: int | None, wanted: str) -> Summary:
    totals = report.totals(limit)
    counts = {ALL: totals.rows, GOOD: totals.good, REJECTED: totals.rows - totals.good}
    if limit:
        counts[CUT] = totals.cut
    counts |= report.counts(limit)
    counts.setdefault(wanted, 0)
    percentiles = report.percentiles()
    reach = min(percentiles[100], _TAIL_FACTOR * percentiles[99]) if percentiles else 0
    return Summary(
        report=report,
        limit=limit,
        wanted=wanted,
        keys=range(len(report)) if wanted == ALL else np.flatnonzero(_rows_wanted(report, limit, wanted)),
        totals=totals,
        counts=counts,
        percentiles=percentiles,
        histogram=report.histogram(up_to=reach),
        reach=reach,
    )


class Run(QObject):
    """One check at a time. What it has found stays if it is cancelled, or if it fails on a later row."""

    summarized = Signal(object)  # a Summary
    state_changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.data: DataSet | None = None
        self.summary: Summary | None = None
        self.problem: InspectorError | None = None
        self.is_complete = False
        self._limit: int | None = None
        self._wanted = ALL
        self._head = Report()  # of the first rows, from the thread
        self._whole = Report()  # from the process, which starts again at the first row
        self._is_outdated = False
        self.checking = Jobs(self)
        self._summing = Jobs(self)
        self._timer = QTimer(self, singleShot=True, interval=_REFRESH_MS)
        self._timer.timeout.connect(self._refresh)
        self.checking.progressed.connect(self._add)
        self.checking.failed.connect(self._fail)
        self.checking.busy_changed.connect(self._follow_state)

    @property
    def report(self) -> Report:
        return max(self._whole, self._head, key=len)

    @property
    def busy(self) -> bool:
        return self.checking.busy or self._summing.busy

    def describe_gap(self, report: Report) -> str:
        """Say where a report of this run stops short of the data set's end, if it does."""
        if not len(report) or (self.is_complete and len(report) == len(self.report)):
            return ""
        return f"No row after row {len(report):,} has been checked."

    def forget(self) -> None:
        self.data = None
        self.summary = None
        self.problem = None
        self.is_complete = False
        self._head = Report()
        self._whole = Report()
        self._summing.cancel()
        self.checking.cancel()

    def start(self, data: DataSet) -> None:
        self.forget()
        self.data = data
        self.checking.start(_check(data), self._complete)

    def set_limit(self, limit: int | None) -> None:
        self._limit = limit
        self._refresh()

    def list_only(self, wanted: str) -> None:
        self._wanted = wanted
        self._refresh()

    def _add(self, progress: object) -> None:
        if isinstance(progress, Checked):
            self._head.add(progress.part)
            self._refresh()
        elif isinstance(progress, Steps):
            for step in progress.steps:
                if isinstance(step, Checked):
                    self._whole.add(step.part)
            if progress.steps and not self._timer.isActive():
                self._timer.start()

    def _complete(self, _: None) -> None:
        self.is_complete = True

    def _fail(self, error: InspectorError) -> None:
        self.problem = error

    def _follow_state(self) -> None:
        self._refresh()
        self.state_changed.emit()

    def _refresh(self) -> None:
        """Sum up again. One that is under way may end first, so that steady dragging cannot starve them all."""
        self._timer.stop()
        self._is_outdated = self._summing.busy
        if len(self.report) and not self._is_outdated:
            summarize = partial(_summarize, self.report.snapshot(), self._limit, self._wanted)
            self._summing.start(in_one_step(summarize), self._show)

    def _show(self, summary: Summary) -> None:
        self.summary = summary
        if self._is_outdated:
            self._refresh()
        self.summarized.emit(summary)
        self.state_changed.emit()

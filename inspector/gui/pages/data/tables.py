"""The findings with their counts, and the table of the rows that one of them chooses."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtGui import QColor, QResizeEvent

from inspector.checks.catalogue import CODES
from inspector.dataset.report import Report
from inspector.engine.arrays import Indices, indices
from inspector.gui import theme
from inspector.gui.controls.table import Column, Table
from inspector.gui.jobs import in_one_step
from inspector.gui.pages.data.run import ALL, CUT, GOOD, REJECTED, Summary
from inspector.gui.session import Session
from inspector.progress import Work

# A key is a place in this list, so it keeps its meaning as findings come and go.
_CHOICES = (ALL, GOOD, REJECTED, CUT, *CODES)
_CHIP_ALPHA = 36
_MIN_WIDTH_FOR_TRAINED = 340  # In a narrower table, the findings need that column's room.
_NUMBER_WIDTH = 68
_DIGIT_WIDTH = 8
_CELL_MARGIN = 24


def _width_for(number: int) -> int:
    return _CELL_MARGIN + _DIGIT_WIDTH * len(f"{max(number, 100):,}")


def _chip(code: str) -> tuple[QColor, QColor]:
    """Return the ground and the ink for a finding's code. Any other text has no ground."""
    colours = theme.current()
    if code not in CODES:
        return theme.colour(colours.panel, 0), theme.colour(colours.text)
    ink = {"error": colours.bad, "warning": colours.warning, "note": colours.muted}[CODES[code].severity]
    return theme.colour(ink, _CHIP_ALPHA), theme.colour(ink)


class CountTable(Table):
    """How many rows are good, are rejected, and have each finding."""

    wanted = Signal(str)

    def __init__(self, session: Session) -> None:
        self.counts: dict[str, int] = {}
        columns = [
            Column(
                "Finding",
                _CHOICES.__getitem__,
                width=150,
                tip="Choose one to list only its rows. A row with an error or a warning is rejected.",
                chip=lambda key: _chip(_CHOICES[key]),
            ),
            Column(
                "Rows",
                lambda key: f"{self.counts.get(_CHOICES[key], 0):,}",
                width=_width_for(0),
                tip="How many rows have it",
                number=True,
                falling=True,
            ),
        ]
        super().__init__(session, "Findings", columns)
        self.horizontalHeader().hide()
        self.chosen.connect(lambda key: self.wanted.emit(_CHOICES[key]))

    def want(self, choice: str) -> None:
        self.choose(_CHOICES.index(choice))

    def show_summary(self, summary: Summary | None) -> None:
        self.counts = summary.counts if summary else {}
        self.widths[1] = _width_for(self.counts.get(ALL, 0))
        self.fit_columns()
        self.update_rows(indices([_CHOICES.index(choice) for choice in self.counts]), "")
        if summary and self.current_key is None:
            with QSignalBlocker(self):
                self.want(summary.wanted)


def _worst_findings(report: Report, limit: int | None) -> Indices:
    """Rank the rows by their worst finding. Those with none come last."""
    codes = list(report.counts(limit))
    ranks = np.full(len(report), len(codes), np.int16)
    for rank in reversed(range(len(codes))):
        ranks[report.has(codes[rank], limit)] = rank
    return ranks


class RowTable(Table):
    """A row of the table for each row of the data set. Its key is the row's number less one."""

    def __init__(self, session: Session) -> None:
        self._report = Report()
        self._limit: int | None = None
        self._wanted = ""
        columns = [
            Column(
                "Row",
                lambda key: f"{key + 1:,}",
                width=_NUMBER_WIDTH,
                tip="The row's number in the whole data set, counted from 1",
                number=True,
                muted=True,
                sort_values=self._sorting(lambda report, _: np.arange(len(report))),
            ),
            self._count_column(
                "Tokens", "length", "Its length before any cut. A pair has its longer side's."
            ),
            self._count_column(
                "Trained", "trained", "Its tokens in the loss mask before any cut, on both sides of a pair"
            ),
            Column(
                "Findings",
                lambda key: ", ".join(self._codes(key)),
                width=150,
                tip="What is wrong with it, the worst first. Choose the row to read more.",
                chip=lambda key: _chip(self._codes(key)[0]),
                sort_values=self._sorting(_worst_findings),
            ),
        ]
        super().__init__(session, "Rows", columns)
        self.inputs = lambda: [file.path for file in self._report.files if file.path]

    def _count_column(self, title: str, field: str, tip: str) -> Column:
        return Column(
            title,
            lambda key: f"{self._report.rows[field][key]:,}",
            width=_NUMBER_WIDTH,
            tip=tip,
            number=True,
            falling=True,
            sort_values=self._sorting(lambda report, _: report.rows[field]),
        )

    def _sorting(
        self, values: Callable[[Report, int | None], NDArray[Any]]
    ) -> Callable[[], Work[NDArray[Any]]]:
        return lambda: in_one_step(partial(values, self._report, self._limit))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.show_column("Trained", self.width() >= self._session.zoomed(_MIN_WIDTH_FOR_TRAINED))

    @property
    def is_sorting(self) -> bool:
        return self._sorter.busy

    def _codes(self, key: int) -> list[str]:
        return self._report.codes_of(key + 1, self._limit)

    def clear_rows(self, message: str) -> None:
        self.show_rows(range(0), message)
        self._report = Report()
        self._wanted = ""

    def show_summary(self, summary: Summary) -> None:
        is_same_list = summary.wanted == self._wanted
        self._report = summary.report
        self._limit = summary.limit
        self._wanted = summary.wanted
        self.widths[0] = _width_for(len(summary.report))
        self.fit_columns()
        show = self.update_rows if is_same_list else self.show_rows
        show(summary.keys, "No row is of this kind.")

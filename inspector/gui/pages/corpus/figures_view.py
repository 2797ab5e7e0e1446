"""The figures of each file or folder, their mean and worst, and a chart of one."""

import math
from functools import partial
from typing import Any

from PySide6.QtCore import Qt

from inspector.analysis.auditing.charts import measure_plot
from inspector.analysis.auditing.figures import Figures
from inspector.analysis.auditing.measures import FERTILITY, MAIN_MEASURES, MEASURES, Measure
from inspector.analysis.plots import Plot
from inspector.analysis.table_files import Value
from inspector.display import harmless
from inspector.gui.controls import basics
from inspector.gui.controls.chart import Chart
from inspector.gui.controls.table import Column, Table
from inspector.gui.pages.corpus.view import View, export_button
from inspector.gui.session import Session

_MEASURES = (*MAIN_MEASURES, *(measure for measure in MEASURES if measure not in MAIN_MEASURES))
_GINI_TIP = (
    "How unequal the rows' costs are, from 0 to 1. That of tokens compares languages if the rows are translations "
    "of one text. That per byte needs no translations, but scripts differ in the bytes that they take."
)


def _exact(value: float | None) -> Value:
    return "" if value is None or math.isnan(value) else value


class FiguresView(View):
    """A row for each file at the left. At the right is a row for each measure, and choosing one charts it."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._base = 0  # the row that costs are relative to
        names = Column("Row", self._row_name, 140, tip="The file or folder that was measured", fixed=True)
        self.table = Table(session, "Figures", [names, *map(self._measure_column, _MEASURES)])
        self.summary = Table(session, "Mean and worst", self._summary_columns())
        self.gini = basics.Elided()
        self.gini.setToolTip(basics.tooltip(_GINI_TIP))
        self.notes = basics.label(role="muted", wrap=True)
        self.chart = Chart(session, "")
        self.summary.chosen.connect(self._draw_chart)

        tools = basics.row(self.gini, export_button(self.table))
        tools.setStretch(0, 1)
        left = basics.stack(tools, self.table, self.notes, stretch=self.table)
        parts = (self.summary, 40), (basics.scrolled(self.chart), 60)
        right = basics.splitter("corpus-summary", Qt.Orientation.Vertical, *parts)
        basics.column(
            self, basics.splitter("corpus-figures", Qt.Orientation.Horizontal, (left, 57), (right, 43))
        )

    @property
    def _figures(self) -> Figures:
        assert self.audit  # The tables have no rows without one.
        return self.audit.figures

    def _row_name(self, row: int) -> str:
        return harmless(self._figures.rows[row].name)

    def _measure_column(self, measure: Measure) -> Column:
        return Column(
            measure.title,
            lambda row: self._figures.text(measure, row, 0, self._base),
            max(round(self.fontMetrics().horizontalAdvance(measure.title) / self.session.scale) + 30, 86),
            tip=measure.meaning,
            number=True,
            value=lambda row: _exact(self._figures.value(measure, row, 0, self._base)),
        )

    def _across(self, which: str, key: int) -> Any:
        """Return a measure's "mean", "worst" or "worst_row", or None if no row has anything to measure."""
        return self.audit.summary[which][_MEASURES[key].key] if self.audit else None

    def _summary_columns(self) -> list[Column]:
        def figure(title: str, tip: str) -> Column:
            value = partial(self._across, title.lower())
            return Column(
                title,
                lambda key: _MEASURES[key].text(value(key)),
                80,
                tip=tip,
                number=True,
                value=lambda key: _exact(value(key)),
            )

        def worst_row(key: int) -> str:
            all_do_alike = self._across("worst", key) == self._across("mean", key)
            return "" if all_do_alike else harmless(self._across("worst_row", key))

        return [
            Column("Measure", lambda key: _MEASURES[key].title, 180, tip="Choose one to chart it"),
            figure("Mean", "The mean of the rows. Each weighs the same, whatever its size."),
            figure("Worst", "The figure of the row that does worst"),
            Column("In", worst_row, 110, tip="The row that does worst", muted=True),
        ]

    def refresh(self) -> None:
        chosen = self.summary.current_key
        if self.audit is None:
            self.table.show_rows(range(0))
            self.summary.show_rows(range(0))
            self.chart.show_plot(Plot("", []))
            return
        figures = self._figures
        self._base = figures.base_row(None)
        self.table.show_rows(range(len(figures.rows)))
        self.summary.show_rows(range(len(_MEASURES)))
        self.summary.choose(_MEASURES.index(FERTILITY) if chosen is None else chosen)
        self.gini.setText(
            f"Gini across the rows: {figures.gini(0):.3f} of tokens, {figures.gini_per_byte(0):.3f} per byte"
            if len(figures.rows) > 1
            else "Choose a file for each language to see their Gini."
        )
        self.notes.setText(harmless(" ".join(figures.notes())))
        self.notes.setVisible(bool(self.notes.text()))

    def _draw_chart(self, key: int) -> None:
        self.chart.show_plot(measure_plot(self._figures, _MEASURES[key], self._base))

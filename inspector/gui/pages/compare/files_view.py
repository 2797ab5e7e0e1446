"""The tokenizers on files: a table with a row for each file or language, and charts."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from PySide6.QtCore import Qt

from inspector.analysis.auditing.charts import frequency_plot, length_plot, measure_plot
from inspector.analysis.auditing.figures import Figures
from inspector.analysis.auditing.measures import FERTILITY, Measure
from inspector.analysis.comparing.figures import measures_at
from inspector.analysis.comparing.on_corpus import figures_for
from inspector.analysis.plots import Plot
from inspector.analysis.table_files import records_file
from inspector.corpus.reading import files_of
from inspector.display import harmless
from inspector.errors import InspectorError
from inspector.gui import dialogs
from inspector.gui.controls import basics, forms
from inspector.gui.controls.chart import Chart
from inspector.gui.controls.price import PriceBox
from inspector.gui.controls.progress_row import ProgressRow
from inspector.gui.controls.table import Column, Table
from inspector.gui.pages.compare.figure_columns import ACROSS_ROWS, ROW_TIP, FigureColumns
from inspector.gui.pages.compare.tokenizer_list import TokenizerList
from inspector.gui.pages.compare.view import View
from inspector.gui.session import Session
from inspector.gui.sources import Sources

_CHARTS = {"The table's measure": None, "Frequency by rank": frequency_plot, "Tokens by length": length_plot}
_EMPTY = "Choose or drop files, or a folder with one file for each language."


class FilesView(View):
    """The tab that measures the tokenizers on files, with one figure in a table and a chart beside it."""

    def __init__(self, session: Session, tokenizer_list: TokenizerList) -> None:
        super().__init__(session, tokenizer_list)
        self.figures: Figures | None = None
        self.sources = Sources(session, "No files are chosen.")
        self.progress = ProgressRow()
        self.cancel = basics.tool_button("Cancel", self._cancel, "link")
        groupings = {"A row for each file": False, "A row for each folder": True}
        self.by_folder = forms.Choice(groupings, self.outdate)
        self.measure = forms.Choice({}, self._show_measure)
        self.price = PriceBox(session)
        self.base = forms.Choice({}, self._show_measure)  # the row that costs are relative to
        self._legend = basics.label(role="muted", wrap=True)
        self.table = Table(session, "Figures", [Column("Row", str, 100, tip=ROW_TIP)])
        self.table.inputs = self._inputs
        self.summary = Table(session, "Across the rows", [Column("Row", str, 100, tip=ROW_TIP)])
        self.summary.inputs = self._inputs
        self.summary.horizontalHeader().hide()
        self.summary.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.table.horizontalScrollBar().valueChanged.connect(self.summary.horizontalScrollBar().setValue)
        self.chart = Chart(session, "")
        self.chart.inputs = self._inputs
        self.chart_choice = forms.Choice(_CHARTS, self._draw_chart)
        self._offer_measures()
        self._lay_out()
        session.price_changed.connect(self._follow_price)
        session.appearance_changed.connect(self._fit_summary)
        self.sources.changed.connect(self.outdate)
        self.jobs.progressed.connect(self.progress.show_progress)
        self.jobs.busy_changed.connect(lambda: self._busy_row.setVisible(self.jobs.busy))

    def _lay_out(self) -> None:
        for box, name in (
            (self.by_folder, "Rows"),
            (self.measure, "Measure"),
            (self.base, "Cost relative to"),
            (self.chart_choice, "Chart"),
        ):
            box.setAccessibleName(name)
            box.setToolTip(name)
        self.save_table = basics.tool_button("Export all measures…", self._save_table, "link")
        self._busy_row = basics.stack(basics.row(self.progress, self.cancel))
        self._busy_row.hide()
        left = basics.stack(
            basics.row(self.by_folder, self.measure, self.base, self.save_table),
            self.table,
            self.summary,
            self._legend,
            basics.row(*self.price.with_title(), None),
            stretch=self.table,
        )
        chart_area = basics.scrolled(self.chart)
        right = basics.stack(self.chart_choice, chart_area, stretch=chart_area)
        split = basics.splitter("compare-files", Qt.Orientation.Horizontal, (left, 56), (right, 44))
        basics.column(self, self.sources, self._busy_row, split, spacing=4).setStretchFactor(split, 1)

    def clear_result(self) -> None:
        self.table.set_columns([Column("Row", str, 100, tip=ROW_TIP)])
        self.table.show_rows(range(0), "Reading the files…" if self.sources.paths else _EMPTY)
        self.summary.hide()
        self.figures = None
        self._legend.clear()
        self.base.hide()
        self._draw_chart()
        self.save_table.setEnabled(False)

    def start_work(self) -> None:
        checkpoints = self.tokenizer_list.checkpoints
        if self.sources.paths and checkpoints:
            self.progress.restart_clock()
            work = figures_for(checkpoints, self.sources.corpus(), by_folder=self.by_folder.value)
            self.jobs.start(work, self._show)

    def _cancel(self) -> None:
        self.jobs.cancel()
        self.table.show_rows(range(0), "It was cancelled. Choose the files again to start over.")

    def show_error(self, error: InspectorError) -> None:
        self.sources.offer_remedy(error)
        self.table.show_rows(range(0), harmless(str(error)), failed=True)

    def _show(self, figures: Figures) -> None:
        self.figures = figures
        self.sources.show_reading(figures.reading)
        bases = {f"to {harmless(row.name)}": number for number, row in enumerate(figures.rows)}
        self.base.offer(bases, figures.base_row(None))
        self.save_table.setEnabled(True)
        self._show_measure()

    def _measures(self) -> tuple[Measure, ...]:
        return measures_at(self.session.settings.price or None)

    def _offer_measures(self) -> None:
        """List the measures anew, since the cost is one only while there is a price."""
        measures = {measure.title: measure for measure in self._measures()}
        self.measure.offer(measures, measures.get(self.measure.currentText(), FERTILITY))

    def _follow_price(self) -> None:
        self._offer_measures()
        if self.isVisible():  # The price was typed here, so its effect is what the user wants to see.
            self.measure.setCurrentText("Cost")
        self._show_measure()

    def _show_measure(self) -> None:
        self._fill_table()
        self._draw_chart()

    def _fill_table(self) -> None:
        if not (figures := self.figures):
            return
        measure: Measure = self.measure.value
        columns = FigureColumns(figures, measure, self.base.value)
        self.table.set_columns(columns.by_row())
        self.table.show_rows(range(len(figures.rows)))
        self.summary.set_columns(columns.across_rows())
        self.summary.show_rows(range(len(ACROSS_ROWS)))
        self.summary.setVisible(len(figures.rows) > 1)
        self._fit_summary()
        self.base.setVisible(measure.key == "relative_cost")
        self._legend.setText(columns.legend())

    def _fit_summary(self) -> None:
        self.summary.setFixedHeight(len(ACROSS_ROWS) * self.summary.verticalHeader().defaultSectionSize() + 4)

    def _draw_chart(self) -> None:
        if not (figures := self.figures):
            self.chart.show_plot(Plot("", []))
        elif distribution := self.chart_choice.value:
            self.chart.show_plot(distribution(figures))
        else:
            self.chart.show_plot(measure_plot(figures, self.measure.value, self.base.value))

    def export(self) -> None:
        self.chart.export()

    def _inputs(self) -> Iterable[Path]:
        return chain(files_of(self.sources.corpus()), self.tokenizer_list.files)

    def _save_table(self) -> None:
        if not (figures := self.figures):
            return
        if path := dialogs.choose_target(self, "Export every measure as .csv, .md or .tex", "comparison.csv"):
            table = records_file(list(figures.records(self.base.value or 0, self._measures())), path)
            self.session.write({path: table}, f"Exported every measure to {path}.", inputs=self._inputs())

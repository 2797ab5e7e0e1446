"""The tokenizers on files: a table with a row for each file or language, and charts."""

from collections.abc import Iterable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QStackedWidget

from inspector.analysis.comparing.figures import MEASURES, Figures
from inspector.analysis.comparing.on_corpus import figures_for
from inspector.analysis.table_files import records_file
from inspector.corpus.reading import files_of
from inspector.display import harmless, shortened
from inspector.errors import InspectorError
from inspector.gui import dialogs
from inspector.gui.controls import basics, forms
from inspector.gui.controls.chart import Chart, Series
from inspector.gui.controls.progress_row import ProgressRow
from inspector.gui.controls.table import Column, Table
from inspector.gui.pages.compare.tokenizer_list import TokenizerList
from inspector.gui.pages.compare.view import View
from inspector.gui.session import Session
from inspector.gui.sources import Sources
from inspector.gui.tokens import painting

_FERTILITY = next(measure for measure in MEASURES if measure.key == "fertility")
_MAX_CHART_ROWS = 150
_MAX_CHART_TOKEN_BYTES = 24
_GROUP_WIDTH = 0.8  # of one row's bars together. The rest is the gap to the next row.
_FERTILITY_LEGEND = "Tokens per word; with * per character, as the script has no spaces."
_ROW_TIP = "The file or folder that was measured"
_EMPTY = "Choose or drop files, or a folder with one file for each language."


def _numbered_from_one(name: str, values: NDArray[Any]) -> Series:
    return Series(name, np.arange(len(values)) + 1, values)


class FilesView(View):
    """The tab that measures the tokenizers on files, with one figure in a table and a chart beside it."""

    def __init__(self, session: Session, tokenizer_list: TokenizerList) -> None:
        super().__init__(session, tokenizer_list)
        self.figures: Figures | None = None
        self.sources = Sources("No files are chosen.")
        self.progress = ProgressRow()
        self.cancel = basics.tool_button("Cancel", self._cancel, "link")
        groupings = {"A row for each file": False, "A row for each folder": True}
        self.by_folder = forms.Choice(groupings, self.outdate)
        self.measure = forms.Choice({measure.title: measure for measure in MEASURES}, self._fill_table)
        self.base = forms.Choice({}, self._fill_table)  # the row that costs are relative to
        self._legend = basics.Elided("muted")
        self.table = Table(session, "Figures", [Column("Row", str, 100, tip=_ROW_TIP)])
        self.table.inputs = self._inputs
        self._fertility_chart = Chart(session, "Tokens per word", "per character where there are no spaces")
        self._frequency_chart = Chart(session, "Frequency by rank", "rank", logarithmic=True)
        self._length_chart = Chart(session, "Percent of tokens by length", "bytes")
        self.charts = [self._fertility_chart, self._frequency_chart, self._length_chart]
        self._chart_stack = QStackedWidget()
        for chart in self.charts:
            self._chart_stack.addWidget(basics.scrolled(chart))
        self.chart = forms.Choice(
            {"Fertility by language": 0, "Rank against frequency": 1, "Token lengths": 2},
            lambda: self._chart_stack.setCurrentIndex(self.chart.value),
        )
        with QSignalBlocker(self.measure):
            self.measure.choose(_FERTILITY)
        self._lay_out()
        self.sources.changed.connect(self.outdate)
        self.jobs.progressed.connect(self.progress.show_progress)
        self.jobs.busy_changed.connect(lambda: self._busy_row.setVisible(self.jobs.busy))

    def _lay_out(self) -> None:
        for box, name in (
            (self.by_folder, "Rows"),
            (self.measure, "Figure"),
            (self.base, "Cost relative to"),
            (self.chart, "Chart"),
        ):
            box.setAccessibleName(name)
            box.setToolTip(name)
        self.save_table = basics.tool_button("Export all figures…", self._save_table, "link")
        self.save_chart = basics.tool_button("Export PNG…", self._save_chart, "link")
        self._busy_row = basics.stack(basics.row(self.progress, self.cancel))
        self._busy_row.hide()
        left = basics.stack(
            basics.row(self.by_folder, self.measure, self.base, self.save_table),
            self.table,
            self._legend,
            stretch=self.table,
        )
        right = basics.stack(
            basics.row(self.chart, self.save_chart), self._chart_stack, stretch=self._chart_stack
        )
        split = basics.splitter("compare-files", Qt.Orientation.Horizontal, (left, 56), (right, 44))
        basics.column(self, self.sources, self._busy_row, split, spacing=4).setStretchFactor(split, 1)

    def clear_result(self) -> None:
        self.table.set_columns([Column("Row", str, 100, tip=_ROW_TIP)])
        self.table.show_rows(range(0), "Reading the files…" if self.sources.paths else _EMPTY)
        self.figures = None
        self._legend.clear()
        self.base.hide()
        for chart in self.charts:
            chart.show_series([])
        self.save_table.setEnabled(False)
        self.save_chart.setEnabled(False)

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
        self.save_chart.setEnabled(True)
        self._fill_table()
        self._draw_charts(figures)

    def _fill_table(self) -> None:
        if not (figures := self.figures):
            return
        measure = self.measure.value
        base = self.base.value

        def exact(lane: int, row: int) -> float:
            return figures.value(measure, row, lane, base)

        def cell(lane: int, row: int) -> str:
            return format(exact(lane, row), measure.format)

        def row_name(row: int) -> str:
            name = harmless(figures.rows[row].name)
            per_character = measure is _FERTILITY and figures.rows[row].unit != "word"
            return f"{name} *" if per_character else name

        tokenizer_columns = [
            Column(
                harmless(name),
                partial(cell, lane),
                104,
                tip=f"{measure.title}, with this tokenizer",
                value=partial(exact, lane),
                number=True,
            )
            for lane, name in enumerate(figures.names)
        ]
        self.table.set_columns([Column("Row", row_name, 190, tip=_ROW_TIP), *tokenizer_columns])
        self.table.show_rows(range(len(figures.rows)))
        self.base.setVisible(measure.key == "relative_cost")
        self._legend.setText(_FERTILITY_LEGEND if measure is _FERTILITY else "")

    def _draw_charts(self, figures: Figures) -> None:
        names = [harmless(shortened(name, 40)) for name in figures.names]
        self._draw_fertility(figures, names)
        frequencies = []
        lengths = []
        for name, by_rank, by_length in zip(names, figures.frequencies, figures.lengths, strict=True):
            percentages = 100 * by_length[1 : _MAX_CHART_TOKEN_BYTES + 1] / max(by_length.sum(), 1)
            frequencies.append(_numbered_from_one(name, by_rank))
            lengths.append(_numbered_from_one(name, percentages))
        self._frequency_chart.show_series(frequencies)
        self._length_chart.show_series(lengths)

    def _draw_fertility(self, figures: Figures, names: list[str]) -> None:
        """Draw a group of bars for each row, from the first tokenizer's highest fertility down."""

        def fertility(lane: int, rows: Iterable[int]) -> NDArray[Any]:
            return np.array([figures.value(_FERTILITY, row, lane, base=0) for row in rows])

        of_first = fertility(0, range(len(figures.rows)))
        rows = np.argsort(-of_first, kind="stable")[:_MAX_CHART_ROWS].tolist()
        bar_width = _GROUP_WIDTH / len(names)
        group_starts = np.arange(len(rows)) - _GROUP_WIDTH / 2
        series = []
        for lane, name in enumerate(names):
            centres = group_starts + (lane + 0.5) * bar_width
            series.append(Series(name, x=centres, y=fertility(lane, rows), bar_width=bar_width))
        row_names = [harmless(shortened(Path(figures.rows[row].name).stem, 18)) for row in rows]
        row_height = max(6 * len(names) + 6, 18)
        self._fertility_chart.setMinimumHeight(80 + len(rows) * row_height)
        self._fertility_chart.show_series(series, names=row_names)

    def _inputs(self) -> Iterable[Path]:
        return chain(files_of(self.sources.corpus()), self.tokenizer_list.files)

    def _save_table(self) -> None:
        if not (figures := self.figures):
            return
        if path := dialogs.choose_target(self, "Export every figure as .csv, .md or .tex", "comparison.csv"):
            table = records_file(list(figures.records(self.base.value or 0)), path)
            self.session.write({path: table}, f"Exported every figure to {path}.", inputs=self._inputs())

    def _save_chart(self) -> None:
        if path := dialogs.choose_target(self, "Export PNG", "chart.png"):
            picture = painting.png(self.charts[self.chart.value].grab())
            self.session.write({path: picture}, f"Exported the chart to {path}.", inputs=self._inputs())

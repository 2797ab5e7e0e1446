"""The tokenizers on files: a table with a row for each file or language, and charts."""

from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QStackedWidget

from inspector.analysis.comparing.figures import MEASURES, Figures, as_csv
from inspector.analysis.comparing.on_corpus import figures_for
from inspector.corpus.reading import files_of
from inspector.display import harmless, shortened
from inspector.errors import InspectorError
from inspector.gui import dialogs
from inspector.gui.controls import basics, forms
from inspector.gui.controls.chart import Chart, Series
from inspector.gui.controls.progress_row import ProgressRow
from inspector.gui.controls.sources import Sources
from inspector.gui.controls.table import Column, Table
from inspector.gui.pages.compare.tokenizer_list import TokenizerList
from inspector.gui.pages.compare.view import View
from inspector.gui.session import Session
from inspector.gui.tokens import painting

_FERTILITY = next(measure for measure in MEASURES if measure.key == "fertility")
_MOST_BARS, _LONGEST = 150, 24
_EMPTY = "Choose or drop files, or a folder with one file for each language."


class FilesView(View):
    def __init__(self, session: Session, tokenizer_list: TokenizerList) -> None:
        super().__init__(session, tokenizer_list)
        self.figures: Figures | None = None
        self.sources, self.progress = Sources("No files are chosen."), ProgressRow()
        self.cancel = basics.tool_button("Cancel", self._cancel, "link")
        self.by = forms.Choice({"A row for each file": False, "A row for each folder": True}, self.outdate)
        self.measure = forms.Choice({measure.title: measure for measure in MEASURES}, self._list)
        self.base, self._key = forms.Choice({}, self._list), basics.Elided("muted")
        self.table = Table(session, "Figures", [Column("Row", str, 100)])
        self.charts = [
            Chart(session, "Tokens per word", "per character where there are no spaces"),
            Chart(session, "Frequency by rank", "rank", logarithmic=True),
            Chart(session, "Percent of tokens by length", "bytes"),
        ]
        self._charts = QStackedWidget()
        for chart in self.charts:
            self._charts.addWidget(basics.scrolled(chart))
        self.chart = forms.Choice(
            {"Fertility by language": 0, "Rank against frequency": 1, "Token lengths": 2},
            lambda: self._charts.setCurrentIndex(self.chart.value),
        )
        with QSignalBlocker(self.measure):
            self.measure.choose(_FERTILITY)
        self._lay_out()
        self.sources.changed.connect(self.outdate)
        self.jobs.progressed.connect(self.progress.show_progress)
        self.jobs.busy_changed.connect(lambda: self._busy.setVisible(self.jobs.busy))

    def _lay_out(self) -> None:
        for box, name in (
            (self.by, "Rows"),
            (self.measure, "Figure"),
            (self.base, "Cost relative to"),
            (self.chart, "Chart"),
        ):
            box.setAccessibleName(name)
            box.setToolTip(name)
        self.save_table = basics.tool_button("Export CSV…", self._save_table, "link")
        self.save_chart = basics.tool_button("Export PNG…", self._save_chart, "link")
        self._busy = basics.stack(basics.row(self.progress, self.cancel))
        self._busy.hide()
        left = basics.stack(
            basics.row(self.by, self.measure, self.base, self.save_table),
            self.table,
            self._key,
            stretch=self.table,
        )
        right = basics.stack(basics.row(self.chart, self.save_chart), self._charts, stretch=self._charts)
        split = basics.splitter("compare-files", Qt.Orientation.Horizontal, (left, 56), (right, 44))
        basics.column(self, self.sources, self._busy, split, spacing=4).setStretchFactor(split, 1)

    def forget(self) -> None:
        self.table.set_columns([Column("Row", str, 100)])
        self.table.show_rows(range(0), "Reading the files…" if self.sources.paths else _EMPTY)
        self.figures = None
        self._key.clear()
        self.base.hide()
        for chart, button in zip(
            self.charts, (self.save_table, self.save_chart, self.save_chart), strict=True
        ):
            chart.show_series([])
            button.setEnabled(False)

    def work(self) -> None:
        if self.sources.paths and (checkpoints := self.tokenizer_list.checkpoints):
            self.progress.restart_clock()
            self.jobs.start(
                figures_for(checkpoints, self.sources.corpus(), by_folder=self.by.value), self._show
            )

    def _cancel(self) -> None:
        self.jobs.cancel()
        self.table.show_rows(range(0), "It was cancelled. Choose the files again to start over.")

    def show_error(self, error: InspectorError) -> None:
        self.sources.offer_remedy(error)
        self.table.show_rows(range(0), harmless(str(error)), failed=True)

    def _show(self, figures: Figures) -> None:
        self.figures = figures
        self.sources.show_reading(figures.reading)
        self.base.offer(
            {f"to {harmless(row.name)}": number for number, row in enumerate(figures.rows)},
            figures.base_row(None),
        )
        self.save_table.setEnabled(True)
        self.save_chart.setEnabled(True)
        self._list()
        self._draw(figures)

    def _list(self) -> None:
        if not (figures := self.figures):
            return
        measure, base = self.measure.value, self.base.value

        def cell(lane: int, row: int) -> str:
            return format(figures.value(measure, row, lane, base), measure.format)

        def name(row: int) -> str:
            return harmless(figures.rows[row].name) + " *" * (
                measure is _FERTILITY and figures.rows[row].unit != "word"
            )

        lanes = [
            Column(harmless(title), partial(cell, lane), 104, number=True)
            for lane, title in enumerate(figures.names)
        ]
        self.table.set_columns([Column("Row", name, 190), *lanes])
        self.table.show_rows(range(len(figures.rows)))
        self.base.setVisible(measure.key == "relative_cost")
        self._key.setText(
            "Tokens per word; with * per character, as the script has no spaces." * (measure is _FERTILITY)
        )

    def _draw(self, figures: Figures) -> None:
        lanes, names = range(len(figures.names)), [harmless(shortened(name, 40)) for name in figures.names]
        fertility = np.array(
            [[figures.value(_FERTILITY, row, lane, 0) for row in range(len(figures.rows))] for lane in lanes]
        )
        rows, width = np.argsort(-fertility[0], kind="stable")[:_MOST_BARS], 0.8 / len(lanes)
        self.charts[0].setMinimumHeight(80 + len(rows) * max(6 * len(lanes) + 6, 18))
        self.charts[0].show_series(
            [
                Series(
                    names[lane],
                    np.arange(len(rows)) - 0.4 + (lane + 0.5) * width,
                    fertility[lane, rows],
                    width,
                )
                for lane in lanes
            ],
            names=[harmless(shortened(Path(figures.rows[row].name).stem, 18)) for row in rows.tolist()],
        )
        self.charts[1].show_series(
            [
                Series(name, np.arange(len(each)) + 1, each)
                for name, each in zip(names, figures.frequencies, strict=True)
            ]
        )
        shares = [100 * each[1 : _LONGEST + 1] / max(each.sum(), 1) for each in figures.lengths]
        self.charts[2].show_series(
            [Series(name, np.arange(len(each)) + 1, each) for name, each in zip(names, shares, strict=True)]
        )

    def _save_table(self) -> None:
        if (figures := self.figures) and (
            path := dialogs.choose_target(self, "Export CSV", "comparison.csv")
        ):
            self.session.write(
                {path: as_csv(list(figures.records(self.base.value or 0)))},
                f"Exported every figure to {path}.",
                inputs=files_of(self.sources.corpus()),
            )

    def _save_chart(self) -> None:
        if path := dialogs.choose_target(self, "Export PNG", "chart.png"):
            self.session.write(
                {path: painting.png(self.charts[self.chart.value].grab())}, f"Exported the chart to {path}."
            )

"""A run's tokens, curves and sources, laid out for the room that there is."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import QSize
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from inspector.analysis.plots import Axis, Kind, Panel, Plot
from inspector.display import harmless
from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.controls.chart import Chart, Series
from inspector.gui.controls.table import Column, Table
from inspector.gui.pages.train.run import Run
from inspector.gui.session import Session
from inspector.training.report import SourceRow

_CHART_HEIGHT = 190  # Any lower, a chart is mostly its axes.
_MOST_SOURCE_ROWS = 4  # when the sources share the room with the charts
_MOST_COST_POINTS = 500  # for each language. Its curve is smooth, and there may be dozens.
_COMPRESSION_TAB = 0
_SECOND_CHART_TAB = 1
_SOURCES_TAB = 2


class RunViews(QWidget):
    """The learned tokens beside the charts. Where not all fit at once, tabs choose among them."""

    def __init__(self, session: Session, run: Run) -> None:
        super().__init__()
        self._session = session
        self._run = run
        self._rows: list[SourceRow] = []
        self._second_title = "Frequency"
        self.tabs = basics.tab_bar("Views of the run")
        for title, tip in (
            ("Compression", "How many bytes of text a token holds, at each size of the vocabulary"),
            ("Frequency", "How the run went, from its first step to its last"),
            ("Sources", "How many tokens a word takes in each part of the corpus"),
        ):
            self.tabs.setTabToolTip(self.tabs.addTab(title), tip)
        self.merges = self._make_merges()
        self.sources = self._make_sources()
        for table in (self.merges, self.sources):
            table.inputs = lambda: [Path(row.source.name) for row in self._rows]
        self.compression = Chart(session, "Bytes per token", "vocabulary size")
        self.frequencies = Chart(session, "Frequency", "rank", logarithmic=True)
        self.likelihood = Chart(session, "Log-likelihood per byte", "step of EM")
        self.costs = Chart(session, "Each language's cost")
        charts = (self.compression, self.frequencies, self.likelihood, self.costs)
        for view in (self.merges, self.sources, *charts):
            view.inputs = run.inputs
        self._charts = basics.stack(*charts)
        both = basics.row(self.merges, self._charts)
        both.setSpacing(14)
        both.setStretch(0, 1)
        both.setStretch(1, 1)
        self._beside = basics.stack(both)
        basics.column(self, self.tabs, self.sources, self._beside, spacing=6)
        self.tabs.currentChanged.connect(self.arrange)
        session.appearance_changed.connect(self.arrange)
        self.arrange()

    def _make_merges(self) -> Table:
        columns = [
            Column(
                "Rank",
                lambda rank: f"{rank + 1:,}",
                62,
                tip="The order in which the tokens were learned or ranked",
                number=True,
                muted=True,
            ),
            Column(
                "Token",
                lambda rank: self._run.learned.describe(rank)[0],
                170,
                tip="The two tokens that were joined, or the token that was kept",
                chip=lambda rank: theme.current().token_colours(rank),
            ),
            Column(
                "Count",
                lambda rank: f"{self._run.learned.describe(rank)[1]:,}",
                76,
                tip="How often it occurred in the corpus",
                number=True,
            ),
        ]
        return Table(self._session, "Newest merges", columns)

    def _make_sources(self) -> Table:
        columns = [
            Column(
                "Source (measured on a sample)",
                lambda row: harmless(Path(self._rows[row].source.name).name),
                220,
                tip="A file or folder of the corpus. Its figures come from a sample of its text.",
            ),
            Column(
                "Share",
                lambda row: f"{self._rows[row].source.share:.1%}",
                70,
                tip="Its share of the corpus, after weighting",
                number=True,
            ),
            Column(
                "Tokens/word",
                lambda row: f"{self._rows[row].fertility:.2f}",
                104,
                tip="How many tokens a word takes on average. Fewer is better.",
                value=lambda row: self._rows[row].fertility,
                number=True,
            ),
            Column(
                "Lost",
                lambda row: f"{self._rows[row].lost_share:.2%}",
                76,
                tip="The share of characters that become the unknown token. A loss flatters the other figures.",
                value=lambda row: self._rows[row].lost_share,
                number=True,
            ),
            Column(
                "Change",
                lambda row: self._rows[row].change,
                130,
                tip="The number of tokens, against that of the tokenizer that was extended",
                number=True,
            ),
        ]
        return Table(self._session, "Fertility by source", columns)

    def minimumSizeHint(self) -> QSize:
        """What is shown follows from the size, so the size must not follow from what is shown."""
        return QSize(300, 150)

    def sizeHint(self) -> QSize:
        return self.minimumSizeHint()

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self.arrange()

    def arrange(self) -> None:
        title, second = self._second_chart()
        if title != self._second_title:
            self._second_title = title
            self.tabs.setTabText(_SECOND_CHART_TAB, title)
            if second is self.costs:  # It is what such a run is watched for.
                self.tabs.setCurrentIndex(_SECOND_CHART_TAB)
        row_height = self.sources.verticalHeader().defaultSectionSize()
        sources_height = (min(len(self._rows), _MOST_SOURCE_ROWS) + 1) * row_height + 2 if self._rows else 0
        chart_heights = 3 if second is self.costs else 2  # A legend of many languages needs room too.
        all_fit = self.height() >= sources_height + chart_heights * self._session.zoomed(_CHART_HEIGHT)
        if self.tabs.isTabVisible(_SOURCES_TAB) != bool(self._rows):
            self.tabs.setTabVisible(_SOURCES_TAB, bool(self._rows))
        self.tabs.setVisible(not all_fit)
        shown = range(self.tabs.count()) if all_fit else [self.tabs.currentIndex()]
        self.sources.setMaximumHeight(sources_height if all_fit else self.height())
        self.sources.setVisible(_SOURCES_TAB in shown and bool(self._rows))
        self._beside.setVisible(all_fit or _SOURCES_TAB not in shown)
        self.compression.setVisible(_COMPRESSION_TAB in shown)
        for chart in (self.frequencies, self.likelihood, self.costs):
            chart.setVisible(_SECOND_CHART_TAB in shown and chart is second)

    def _second_chart(self) -> tuple[str, Chart]:
        """Return the chart that says most about this kind of run, with its tab's title."""
        options = self._run.learned.options
        if options.balances_languages:
            return "Languages", self.costs
        if options.family.trainer == "unigram":
            return "Likelihood", self.likelihood
        return "Frequency", self.frequencies

    def show_sources(self, rows: list[SourceRow]) -> None:
        self._rows = rows
        self.sources.show_rows(range(len(rows)))
        self.sources.show_column("Change", self._run.learned.options.base is not None)
        self.arrange()

    def list_tokens(self, count: int) -> None:
        run = self._run
        if run.finished:
            empty_message = "Nothing was learned beyond the base symbols."
        elif run.active:
            empty_message = "Tokens appear once the corpus is counted."
        elif run.reading:
            empty_message = "Reading the run…"
        else:
            empty_message = "Press Start training, and the merges appear here as they are learned."
        # Merges come newest first, and a ranking best first.
        keys = range(count)[::-1] if run.learned.merges else range(count)
        if (keys, empty_message) != (self.merges.given_keys, self.merges.empty_message):
            self.merges.show_rows(keys, empty_message)
        self.merges.viewport().update()

    def draw_charts(self, kept: int) -> None:
        """Draw the whole run, with a mark at the chosen size if that keeps only some of the learned tokens."""
        learned = self._run.learned
        is_cut = kept < learned.gained
        curves = [
            Series("training", *learned.bytes_per_token()),
            Series("held out", *learned.bytes_per_token(held_out=True)),
        ]
        marked = learned.base_size + kept if is_cut else None
        self.compression.show_series(curves, marked)
        self._draw_costs(marked)

        counts = np.array(learned.counts)
        ranks = np.arange(len(counts)) + 1
        self.frequencies.show_series([Series("", ranks, counts)], kept if is_cut else None)

        text_bytes = max(learned.corpus_counts.learned_from.bytes, 1)
        likelihoods = np.array([value / text_bytes for each in learned.rounds for value in each.likelihoods])
        self.likelihood.show_series([Series("", np.arange(len(likelihoods)), likelihoods)])

    def _draw_costs(self, marked: int | None) -> None:
        learned = self._run.learned
        languages = learned.corpus_counts.languages
        sizes, costs = learned.language_costs()
        # The points lie closest at the start, where the costs fall fastest.
        rows = np.unique(np.geomspace(1, max(len(sizes), 1), _MOST_COST_POINTS).round().astype(int) - 1)
        has_ratios = any(language.ratio for language in languages)
        panel = Panel(
            series=[
                Series(language.name, sizes[rows], costs[rows, number])
                for number, language in enumerate(languages)
            ],
            kind=Kind.LINES,
            x=Axis("vocabulary size"),
            y=Axis("tokens a byte × target ratio" if has_ratios else "tokens", log=True),
            marked=marked,
        )
        self.costs.show_plot(Plot(self.costs.plot.title, [panel]))

"""Watching a run, and choosing its size afterwards."""

from pathlib import Path

import numpy as np
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QPushButton, QWidget

from inspector.display import counted, harmless
from inspector.errors import InspectorError
from inspector.gui import samples, theme
from inspector.gui.controls import basics, forms
from inspector.gui.controls.chart import Chart, Series
from inspector.gui.controls.progress_row import ProgressRow
from inspector.gui.controls.table import Column, Table
from inspector.gui.jobs import in_one_step
from inspector.gui.pages.train.run import Run
from inspector.gui.saving import SaveMenu
from inspector.gui.session import Session
from inspector.gui.sources import list_skipped
from inspector.progress import Progress
from inspector.training.report import SourceRow, by_source
from inspector.training.result import SourceSample

_REDRAW_MS = 250
_SLIDER_REST_MS = 150
_SAMPLE_CHARACTERS = 200_000  # of the Inspect page's text


class RunPanel(basics.Panel):
    """A run's progress, its tokens and charts, and once it has ended the choice of a size to keep."""

    def __init__(self, session: Session, run: Run) -> None:
        self.pause = basics.tool_button("Pause", run.toggle_pause, "link")
        self.stop = basics.tool_button("Stop and keep", run.stop_and_keep, "link")
        self.cancel = basics.tool_button("Cancel", run.cancel, "link")
        self.skipped = basics.tool_button(
            "", lambda: list_skipped(self, run.learned.corpus_counts.skipped), "warning"
        )
        super().__init__("Run", self.skipped, self.pause, self.stop, self.cancel)
        self._session = session
        self._run = run
        self._drawn = (0, 0, 0)  # what the charts show now; see `_draw`
        self.row = ProgressRow()
        self.problem = basics.Notice()
        self._redraw = basics.delayed(self, _REDRAW_MS, self._draw)
        self._slider_rest = basics.delayed(self, _SLIDER_REST_MS, self._settle_on_size)
        self._measuring = session.new_jobs()
        self._rows: list[SourceRow] = []
        self.outcome = self._make_outcome()
        views = self._make_views()
        results = basics.scrolled(basics.stack(self.outcome, views, stretch=views))
        basics.fill(self.body, self.row, self.problem).addWidget(results, 1)
        run.changed.connect(self._show_state)
        run.progressed.connect(self._show_progress)
        run.failed.connect(self._show_error)
        # Measuring waits for the new tokenizer to be opened and checked, so as not to slow that down.
        session.checker.checked.connect(self._measure)
        self._show_state()

    def _make_outcome(self) -> QWidget:
        run = self._run
        self.size_slider = forms.slider("Vocabulary size", self._size_changed)
        self.size_box = forms.Number(0, (0, 0), lambda: self.size_slider.setValue(self.size_box.value()))
        self.size_box.setAccessibleName("Vocabulary size")
        self.size_box.setKeyboardTracking(False)
        self.keep = basics.button("Keep this size", lambda: run.keep(self.size_slider.value()))
        self.export = SaveMenu(
            "Export", self, self._session, lambda: run.learned.checkpoint("trained", self.size_slider.value())
        )
        export = QPushButton("Export")
        export.setProperty("role", "menu")
        export.setMenu(self.export)
        self.summary = basics.label(role="muted", wrap=True)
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
                "Change",
                lambda row: self._rows[row].change,
                130,
                tip="The number of tokens, against that of the tokenizer that was extended",
                number=True,
            ),
        ]
        self.sources = Table(self._session, "Fertility by source", columns)
        outcome = QWidget()
        basics.column(
            outcome,
            basics.row(basics.label("Size"), self.size_slider, self.size_box, self.keep, export),
            self.summary,
            self.sources,
        )
        return outcome

    def _make_views(self) -> QWidget:
        columns = [
            Column(
                "Rank",
                lambda rank: f"{rank + 1:,}",
                66,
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
                84,
                tip="How often it occurred in the corpus",
                number=True,
            ),
        ]
        self.merges = Table(self._session, "Newest merges", columns)
        self.frequencies = Chart(self._session, "Frequency", "rank", logarithmic=True)
        self.compression = Chart(self._session, "Bytes per token", "vocabulary size")
        views = QWidget()
        charts = QWidget()
        self.likelihood = Chart(self._session, "Log-likelihood per byte", "step of EM")
        basics.column(charts, self.compression, self.frequencies, self.likelihood)
        both = basics.row(self.merges, charts)
        both.setSpacing(14)
        both.setStretch(0, 9)
        both.setStretch(1, 11)
        basics.column(views, both)
        return views

    @property
    def busy(self) -> bool:
        return self._redraw.isActive() or self._slider_rest.isActive()

    def _show_state(self) -> None:
        run = self._run
        learned = self._run.learned
        for widget in (self.pause, self.stop, self.cancel, self.row):
            widget.setVisible(run.active)
        self.pause.setText("Resume" if run.paused else "Pause")
        self.stop.setEnabled(bool(learned.gained))
        self.row.restart_clock()
        if run.active:
            self.problem.say("")
            self.row.phase.setText("Paused" if run.paused else "Starting")
        self.skipped.setText(f"{len(learned.corpus_counts.skipped):,} skipped…")
        self.skipped.setVisible(bool(learned.corpus_counts.skipped))
        if run.finished and self.outcome.isHidden():
            self._reset_size()
            self._show_sources([])
        self.outcome.setVisible(run.finished)
        self.likelihood.setVisible(learned.options.family.trainer == "unigram")
        self.frequencies.setVisible(learned.options.family.trainer != "unigram")
        self._describe()
        self._draw()

    def _reset_size(self) -> None:
        learned = self._run.learned
        for widget in (self.size_slider, self.size_box):
            widget.blockSignals(True)
            widget.setRange(learned.smallest_size, learned.size)
            widget.setValue(learned.size)
            widget.blockSignals(False)
        self.size_slider.setPageStep(max(learned.gained // 10, 1))

    def _show_progress(self, progress: Progress) -> None:
        if not self._run.paused:
            self.row.show_progress(progress)
        self.stop.setEnabled(bool(self._run.learned.gained))
        self._list_merges(self._run.learned.gained)
        if not self._redraw.isActive():
            self._redraw.start()

    def _show_error(self, error: InspectorError) -> None:
        if self.isVisible():
            self._session.told.emit("")  # It need not be on screen twice.
        self.problem.say(harmless(str(error)), error=True)

    def _settle_on_size(self) -> None:
        self._run.use(self.size_slider.value())

    def _measure(self) -> None:
        if not self._run.finished:
            return
        learned = self._run.learned
        size = self.size_slider.value()
        others = []
        if learned.options.base:  # Show what the new merges do to text that they were not learned from.
            texts = {
                "English prose": samples.TEXTS[1].read(),
                "Code": samples.TEXTS[2].read(),
                "The Inspect page's text": self._session.document.text[:_SAMPLE_CHARACTERS],
            }
            others = [SourceSample(name, share=0, text=text) for name, text in texts.items() if text]
        self._measuring.start(in_one_step(lambda: by_source(learned, size, others)), self._show_sources)

    def _show_sources(self, rows: list[SourceRow]) -> None:
        self._rows = rows
        self.sources.show_rows(range(len(rows)))
        self.sources.setVisible(bool(rows))
        self.sources.show_column("Change", self._run.learned.options.base is not None)
        self.sources.setFixedHeight(
            (min(len(rows), 4) + 1) * self.sources.verticalHeader().defaultSectionSize() + 2
        )

    def _size_changed(self) -> None:
        self.size_box.setValue(self.size_slider.value())
        self._describe()
        self._draw()
        self._slider_rest.start()

    def _describe(self) -> None:
        run = self._run
        if not run.finished:
            self.title.setText("Run")
            return
        learned = run.learned
        size = self.size_slider.value()
        folder = run.folders.get(size)
        where = f"Saved in {folder}." if folder else "This size is not kept in the library yet."
        self.summary.setText(harmless(" ".join([learned.compression(size), *learned.notes, where])))
        self.keep.setEnabled(folder is None)
        self.title.setText(f"Learned {counted(learned.gained, 'merge' if learned.merges else 'token')}")

    def _list_merges(self, count: int) -> None:
        idle = "Press Start training, and the merges appear here as they are learned."
        empty_message = "Tokens appear once the corpus is counted." if self._run.active else idle
        # Merges come newest first, and a ranking best first.
        keys = range(count)[::-1] if self._run.learned.merges else range(count)
        if (keys, empty_message) != (self.merges.given_keys, self.merges.empty_message):
            self.merges.show_rows(
                keys, "Nothing was learned beyond the base symbols." if self._run.finished else empty_message
            )
        self.merges.viewport().update()

    def showEvent(self, _event: QShowEvent) -> None:
        if self._run.active:
            self._redraw.start()  # Drawing the charts anew now would slow the page's first frame.
        else:
            self._draw()

    def _draw(self) -> None:
        learned = self._run.learned
        size = self.size_slider.value() if self._run.finished else None
        kept = learned.gained if size is None else size - learned.base_size
        self._list_merges(kept)
        state = (id(learned), learned.gained + len(learned.rounds), kept)
        if self.isVisible() and state != self._drawn:
            self._drawn = state
            self._draw_charts(kept)

    def _draw_charts(self, kept: int) -> None:
        """Draw the whole run, with a mark at the chosen size if that keeps only some of the learned tokens."""
        learned = self._run.learned
        is_cut = kept < learned.gained

        counts = np.array(learned.counts)
        ranks = np.arange(len(counts)) + 1
        self.frequencies.show_series([Series("", ranks, counts)], kept if is_cut else None)

        text_bytes = learned.corpus_counts.learned_from.bytes
        likelihoods = np.array([value / text_bytes for each in learned.rounds for value in each.likelihoods])
        self.likelihood.show_series([Series("", np.arange(len(likelihoods)), likelihoods)])

        curves = [
            Series("training", *learned.bytes_per_token()),
            Series("held out", *learned.bytes_per_token(held_out=True)),
        ]
        self.compression.show_series(curves, learned.base_size + kept if is_cut else None)

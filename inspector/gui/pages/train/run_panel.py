"""Watching a run, and choosing its size afterwards."""

import numpy as np
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QPushButton, QWidget

from inspector.display import counted, harmless
from inspector.errors import InspectorError
from inspector.gui import theme
from inspector.gui.pages.train.corpus_panel import list_skipped
from inspector.gui.pages.train.run import Run
from inspector.gui.saving import SaveMenu
from inspector.gui.session import Session
from inspector.gui.widgets import basics, forms
from inspector.gui.widgets.chart import Chart, Series
from inspector.gui.widgets.progress_row import ProgressRow
from inspector.gui.widgets.table import Column, Table
from inspector.progress import Progress

_REDRAW_MS, _SLIDER_REST_MS = 250, 150


class RunPanel(basics.Panel):
    def __init__(self, session: Session, run: Run) -> None:
        self.pause = basics.tool_button("Pause", run.toggle_pause, "link")
        self.stop = basics.tool_button("Stop and keep", run.stop_and_keep, "link")
        self.cancel = basics.tool_button("Cancel", run.cancel, "link")
        self.skipped = basics.tool_button(
            "", lambda: list_skipped(self, run.learned.census.skipped), "warning"
        )
        super().__init__("Run", self.skipped, self.pause, self.stop, self.cancel)
        self._session, self._run, self._drawn = session, run, (0, 0, 0)
        self.row, self.problem = ProgressRow(), basics.Notice()
        self._redraw = basics.delayed(self, _REDRAW_MS, self._draw)
        self._slider_rest = basics.delayed(self, _SLIDER_REST_MS, lambda: run.use(self.size_slider.value()))
        self.outcome = self._make_outcome()
        basics.fill(self.body, self.row, self.problem, self.outcome).addWidget(self._make_views(), 1)
        run.changed.connect(self._show_state)
        run.progressed.connect(self._show_progress)
        run.failed.connect(self._show_error)
        self._show_state()

    def _make_outcome(self) -> QWidget:
        run = self._run
        self.size_slider = forms.slider("Vocabulary size", self._slid)
        self.size_box = forms.Number(0, (0, 0), lambda: self.size_slider.setValue(self.size_box.value()))
        self.size_box.setAccessibleName("Vocabulary size")
        self.size_box.setKeyboardTracking(False)
        self.keep = basics.button("Keep this size", lambda: run.keep(self.size_slider.value()))
        self.export = SaveMenu(
            "Export", self, self._session, lambda: run.learned.definition("trained", self.size_slider.value())
        )
        export = QPushButton("Export")
        export.setProperty("role", "menu")
        export.setMenu(self.export)
        self.summary = basics.label(role="muted", wrap=True)
        outcome = QWidget()
        basics.column(
            outcome,
            basics.row(basics.label("Size"), self.size_slider, self.size_box, self.keep, export),
            self.summary,
        )
        return outcome

    def _make_views(self) -> QWidget:
        columns = [
            Column("Rank", lambda rank: f"{rank + 1:,}", 70, number=True, muted=True),
            Column("Merge", self._merge_text, 150, chip=lambda rank: theme.current().token_colours(rank)),
            Column("Count", lambda rank: f"{self._run.learned.merges[rank].frequency:,}", 96, number=True),
        ]
        self.merges = Table(self._session, "Newest merges", columns)
        self.frequencies = Chart(self._session, "Pair frequency", "merge rank", logarithmic=True)
        self.compression = Chart(self._session, "Bytes per token", "vocabulary size")
        views, charts = QWidget(), QWidget()
        basics.column(charts, self.frequencies, self.compression)
        both = basics.row(self.merges, charts)
        both.setSpacing(14)
        both.setStretch(0, 9)
        both.setStretch(1, 11)
        basics.column(views, both)
        return views

    def _merge_text(self, rank: int) -> str:
        learned = self._run.learned
        return "\u200e + ".join(map(learned.label, learned.merges[rank][:2]))

    @property
    def busy(self) -> bool:
        return self._redraw.isActive() or self._slider_rest.isActive()

    def _show_state(self) -> None:
        run, learned = self._run, self._run.learned
        for widget in (self.pause, self.stop, self.cancel, self.row):
            widget.setVisible(run.active)
        self.pause.setText("Resume" if run.paused else "Pause")
        self.stop.setEnabled(bool(learned.merges))
        self.row.restart_clock()
        if run.active:
            self.problem.say("")
            self.row.phase.setText("Paused" if run.paused else "Starting")
        self.skipped.setText(f"{len(learned.census.skipped):,} skipped…")
        self.skipped.setVisible(bool(learned.census.skipped))
        if run.finished and self.outcome.isHidden():
            self._reset_size()
        self.outcome.setVisible(run.finished)
        self._describe()
        self._draw()

    def _reset_size(self) -> None:
        learned = self._run.learned
        for widget in (self.size_slider, self.size_box):
            widget.blockSignals(True)
            widget.setRange(learned.smallest_size, learned.size)
            widget.setValue(learned.size)
            widget.blockSignals(False)
        self.size_slider.setPageStep(max(len(learned.merges) // 10, 1))

    def _show_progress(self, progress: Progress) -> None:
        if not self._run.paused:
            self.row.show_progress(progress)
        self.stop.setEnabled(bool(self._run.learned.merges))
        self._list_merges(len(self._run.learned.merges))
        if not self._redraw.isActive():
            self._redraw.start()

    def _show_error(self, error: InspectorError) -> None:
        if self.isVisible():
            self._session.told.emit("")  # It need not be on screen twice.
        self.problem.say(harmless(str(error)), error=True)

    def _slid(self) -> None:
        self.size_box.setValue(self.size_slider.value())
        self._describe()
        self._draw()
        self._slider_rest.start()

    def _describe(self) -> None:
        run, size = self._run, self.size_slider.value()
        if run.finished:
            where = f"Saved in {run.folders[size]}." if size in run.folders else "This size is not saved."
            self.summary.setText(
                harmless(" ".join([run.learned.compression(size), *run.learned.notes, where]))
            )
            self.keep.setEnabled(size not in run.folders)
        self.title.setText(f"Learned {counted(len(run.learned.merges), 'merge')}" if run.finished else "Run")

    def _list_merges(self, count: int) -> None:
        idle = "Press Start training, and the merges appear here as they are learned."
        excuse = "Merging starts once the corpus is counted." if self._run.active else idle
        if (count, excuse) != (len(self.merges.rows.keys), self.merges.excuse):
            self.merges.show_rows(
                range(count)[::-1], "No pair was frequent enough to merge." if self._run.finished else excuse
            )

    def showEvent(self, _event: QShowEvent) -> None:
        self._draw()

    def _draw(self) -> None:
        learned, size = self._run.learned, self.size_slider.value() if self._run.finished else None
        kept = len(learned.merges) if size is None else size - learned.smallest_size
        self._list_merges(kept)
        if not self.isVisible() or self._drawn == (drawn := (id(learned), len(learned.merges), kept)):
            return
        self._drawn, cut = drawn, kept < len(learned.merges)
        counts = np.array([merge.frequency for merge in learned.merges])
        self.frequencies.show_series([Series("", np.arange(len(counts)) + 1, counts)], kept if cut else None)
        curves = {"training": learned.bytes_per_token(), "held out": learned.bytes_per_token(held_out=True)}
        series = [Series(name, learned.smallest_size + np.arange(len(y)), y) for name, y in curves.items()]
        self.compression.show_series(series, size if cut else None)

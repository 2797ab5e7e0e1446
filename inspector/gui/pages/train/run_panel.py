"""Watching a run, and choosing its size afterwards."""

from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QPushButton, QWidget

from inspector.display import counted, harmless
from inspector.errors import InspectorError
from inspector.gui import samples
from inspector.gui.controls import basics, forms
from inspector.gui.controls.progress_row import ProgressRow
from inspector.gui.jobs import in_one_step
from inspector.gui.pages.train.extension import ExtensionOffer
from inspector.gui.pages.train.run import Run
from inspector.gui.pages.train.run_picker import RunPicker
from inspector.gui.pages.train.run_views import RunViews
from inspector.gui.saving import SaveMenu
from inspector.gui.session import Session
from inspector.gui.sources import list_skipped
from inspector.progress import Progress
from inspector.training.report import by_source
from inspector.training.result import SourceSample, TrainingResult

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
        self.stop.setToolTip("End the run now, and save what it has learned")
        self.cancel.setToolTip("End the run, and save nothing")
        super().__init__("", self.skipped, self.pause, self.stop, self.cancel)
        self.picker = RunPicker(session, run)
        self.title.hide()
        self.heading.setStretch(1, 0)  # The list of runs takes the spare room, in place of the gap.
        self.heading.insertWidget(0, self.picker, stretch=1)
        self._session = session
        self._run = run
        self._shown: TrainingResult | None = None  # the ended run that the slider is set for
        self._folder: Path | None = None  # the saved run that a problem on show is about
        self._drawn = (0, 0, 0)  # what the charts show now; see `_draw`
        self.row = ProgressRow()
        self.problem = basics.Notice()
        self._redraw = basics.delayed(self, _REDRAW_MS, self._draw)
        self._slider_rest = basics.delayed(self, _SLIDER_REST_MS, self._settle_on_size)
        self._measuring = session.new_jobs()
        self.outcome = self._make_outcome()
        self.views = RunViews(session, run)
        basics.fill(self.body, self.row, self.problem, self.outcome).addWidget(self.views, 1)
        run.kept.connect(self._tell_kept)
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
        self.save_menu = SaveMenu(
            "Export", self, self._session, lambda: run.learned.checkpoint("trained", self.size_slider.value())
        )
        self.save_menu.addSeparator()
        basics.add_action(self.save_menu, "Give It Roles and a Template First…", self._prepare_for_chat)
        self.export_button = QPushButton("Export")
        self.export_button.setProperty("role", "menu")
        self.export_button.setMenu(self.save_menu)
        self.export_button.setToolTip(
            "Save the tokenizer at this size in a folder and a format of your choice"
        )
        self.keep.setToolTip("Save this size as a run of its own")
        for field in (self.size_slider, self.size_box):
            field.setToolTip(
                "Try a smaller vocabulary without training again. It becomes the current tokenizer."
            )
        self.summary = basics.label(role="muted", wrap=True)
        self.extension = ExtensionOffer(self._session, run, self.size_slider.value)
        outcome = QWidget()
        basics.column(
            outcome,
            basics.row(basics.label("Size"), self.size_slider, self.size_box, self.keep, self.export_button),
            self.summary,
            self.extension,
        )
        return outcome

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
        if run.active or run.folder != self._folder:
            self.problem.say("")
        self._folder = run.folder
        if run.active:
            self.row.phase.setText("Paused" if run.paused else "Starting")
        self.skipped.setText(f"{len(learned.corpus_counts.skipped):,} skipped…")
        self.skipped.setVisible(bool(learned.corpus_counts.skipped))
        ended = learned if run.finished else None
        if ended is not self._shown:
            self._shown = ended
            self._slider_rest.stop()
            self._measuring.cancel()
            self._reset_size()
            self.views.show_sources([])
        self.outcome.setVisible(run.finished)
        for action in self.save_menu.actions():
            action.setEnabled(run.finished)
        self.views.arrange()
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
        # Each redraw shapes a screen of tokens that were never seen, so it does not follow every report.
        if not self._redraw.isActive():
            self._redraw.start()

    def _show_error(self, error: InspectorError) -> None:
        if self.isVisible():
            self._session.told.emit("")  # It need not be on screen twice.
        self.problem.say(harmless(str(error)), error=True)

    def _tell_kept(self, folder: Path) -> None:
        if not self.isVisible():  # Here the summary says so, and a message would cover the charts.
            self._session.told.emit(f"{folder.name} is saved, and is now the current tokenizer.")

    def _settle_on_size(self) -> None:
        self._run.use(self.size_slider.value())

    def _prepare_for_chat(self) -> None:
        self._settle_on_size()
        self._session.page_requested.emit("summary")
        self._session.told.emit(
            "Set its roles here and its template on Chat. File → Save As then exports it."
        )

    def _measure(self) -> None:
        if not self._run.finished or self._run.is_read_back:  # No sample of a corpus is saved.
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
        self._measuring.start(in_one_step(lambda: by_source(learned, size, others)), self.views.show_sources)

    def _size_changed(self) -> None:
        self.size_box.setValue(self.size_slider.value())
        self._describe()
        self._draw()
        self._slider_rest.start()

    def _describe(self) -> None:
        run = self._run
        if not run.finished:
            return
        learned = run.learned
        size = self.size_slider.value()
        folder = run.folders.get(size)
        gained = counted(size - learned.base_size, "merge" if learned.merges else "token")
        state = f"Saved as {folder.name}." if folder else "This size is not saved yet."
        sentences = [
            f"Learned {gained}.",
            learned.compression(size),
            learned.particulars(size),
            *learned.notes,
            state,
        ]
        if not run.corpus:
            sentences.append("Its corpus was not recorded.")
        self.summary.setText(harmless(" ".join(filter(None, sentences))))
        self.summary.setToolTip(basics.tooltip(harmless(str(folder or ""))))
        self.keep.setEnabled(folder is None and not run.working)

    def showEvent(self, _event: QShowEvent) -> None:
        if self._run.active:
            self._redraw.start()  # Drawing the charts anew now would slow the page's first frame.
        else:
            self._draw()

    def _draw(self) -> None:
        learned = self._run.learned
        size = self.size_slider.value() if self._run.finished else None
        kept = learned.gained if size is None else size - learned.base_size
        self.views.list_tokens(kept)
        state = (id(learned), learned.gained + len(learned.rounds), kept)
        if self.isVisible() and state != self._drawn:
            self._drawn = state
            self.views.draw_charts(kept)

"""The Train page: choose a corpus and options, and watch a tokenizer being learned."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QStackedWidget, QWidget

from inspector.display import harmless
from inspector.errors import InspectorError
from inspector.gui import dialogs
from inspector.gui.controls import basics
from inspector.gui.page import Page
from inspector.gui.pages.train.corpus_panel import CorpusPanel
from inspector.gui.pages.train.lesson_view import LessonView
from inspector.gui.pages.train.options_panel import OptionsPanel
from inspector.gui.pages.train.preview_panel import PreviewPanel
from inspector.gui.pages.train.run import Run, corpus_name
from inspector.gui.pages.train.run_panel import RunPanel
from inspector.gui.session import Session
from inspector.library import trained
from inspector.training.options import Options

_KEEP = "Stop and keep"
_DISCARD = "Discard"
_CORPUS_TAB = 0
_LESSON_TAB = 1
_MODE_DRAFT = "train mode"
_NAME_WIDTH = 230


class TrainPage(Page):
    """The page with two tabs: training on a corpus, and training step by step on a few words."""

    name = "train"
    about_the_text = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.run = Run(self, session)
        self.corpus = CorpusPanel(session)
        self.options = OptionsPanel(session)
        self.preview = PreviewPanel()
        self.progress = RunPanel(session, self.run)
        self.lesson = LessonView(session)
        self._edited_while_reading = False
        self.run_name = QLineEdit(maxLength=trained.MAX_NAME_BYTES)
        self.run_name.setAccessibleName("Name of the next run")
        self.run_name.setToolTip("The next run is saved under this name. Leave it empty for the one in grey.")
        self.start_button = basics.button("Start training", self.start, "primary")
        self.start_button.setToolTip("Ctrl+Enter")
        basics.add_action(self.start_button, "Start training", self.start_button.click, "Ctrl+Return")
        self._lay_out()
        self._connect()
        self._preview()
        self._restore()

    def _lay_out(self) -> None:
        left = QWidget()
        right = QWidget()
        basics.column(left, self.corpus, self.options, spacing=10).setStretch(1, 1)
        basics.column(right, self.preview, self.progress, spacing=10).setStretch(1, 1)
        self.modes = basics.tab_bar("Ways to train")
        self._stack = QStackedWidget()
        training = basics.splitter(self.name, Qt.Orientation.Horizontal, (left, 33), (right, 67))
        for title, view in (("Train on a corpus", training), ("Step by step", self.lesson)):
            self.modes.addTab(title)
            self._stack.addWidget(view)
        # The main buttons are at the top, where none of the window's messages covers them.
        self.run_name.setMinimumWidth(_NAME_WIDTH)
        self._tools = (
            basics.stack(basics.row(basics.label("Name", "muted"), self.run_name, self.start_button)),
            basics.stack(basics.row(self.lesson.show_setup, self.lesson.export_button)),
        )
        basics.column(self, basics.row(self.modes, None, *self._tools), self._stack, spacing=6).setStretch(
            1, 1
        )
        self._tools[_LESSON_TAB].hide()

    def _connect(self) -> None:
        self.modes.currentChanged.connect(self._show_mode)
        self.session.tokenizer_changed.connect(self._preview)
        for changed in (self.corpus.changed, self.corpus.weighed, self.options.changed):
            changed.connect(self._preview)
        for edited in (self.corpus.edited, self.options.changed):
            edited.connect(self._form_edited)
        self.run.changed.connect(lambda: self.start_button.setEnabled(not self.run.active))
        self.run.failed.connect(self._run_failed)
        self.run.reopened.connect(self._show_saved_choices)
        self.run.kept.connect(self._run_kept)

    def _restore(self) -> None:
        settings = self.session.settings
        if settings.drafts.get(_MODE_DRAFT) == "lesson":
            self.modes.setCurrentIndex(_LESSON_TAB)
        for folder in trained.folders():
            if folder.name == settings.training_run:
                self.run.reopen(folder)

    def _show_mode(self, mode: int) -> None:
        self._stack.setCurrentIndex(mode)
        self._tools[_CORPUS_TAB if mode == _LESSON_TAB else _LESSON_TAB].hide()
        self._tools[mode].show()
        self.session.keep_draft(_MODE_DRAFT, "lesson" if mode == _LESSON_TAB else "corpus")

    def _form_edited(self) -> None:
        self.preview.show_sample(True)
        self._edited_while_reading = self.run.reading

    def _show_saved_choices(self) -> None:
        """Put the corpus and the options of the run that has been read back into the form."""
        if not self._edited_while_reading:  # What the user has just entered is worth more.
            options = self.run.learned.options
            if self.run.corpus:
                self.corpus.show_corpus(self.run.corpus)
                self.options.show_other_texts(self.run.corpus)
            self.corpus.temperature.setValue(options.temperature)
            self.options.show_options(options)
            self.preview.hide()
        self._edited_while_reading = False

    def _run_failed(self, error: InspectorError) -> None:
        self._edited_while_reading = False
        self.corpus.offer_remedy(error)

    def _run_kept(self, folder: Path) -> None:
        if folder.name == self.run_name.text().strip():
            self.run_name.clear()
        if self.preview.sample.isHidden():  # Its warnings were forecasts, and the run has its own notes now.
            self.preview.hide()

    def export(self) -> None:
        """Export the lesson, or the tokenizer of the run on show."""
        if self.modes.currentIndex() == _LESSON_TAB:
            self.lesson.export()
        elif self.run.finished:
            basics.open_menu(self.progress.export_button)
        else:
            self.session.told.emit(
                "There is nothing to export yet. Train a tokenizer, or choose a saved run."
            )

    def _options(self) -> Options:
        return self.options.options(self.corpus.temperature.value())

    def reveal(self, _key: int) -> None:
        self.modes.setCurrentIndex(_LESSON_TAB)
        self.session.page_requested.emit(self.name)

    def _preview(self) -> None:
        try:
            options = self._options()
        except InspectorError as error:
            self.preview.show_error(error)
            return
        corpus = self.options.with_other_texts(self.corpus.listed())
        self.preview.show_options(corpus, options, self.corpus.survey)
        name = corpus_name(corpus)
        self.run_name.setPlaceholderText(harmless(trained.default_name(name, options, options.wanted_size)))

    def start(self) -> None:
        try:
            options = self._options()
            corpus = self.options.with_other_texts(self.corpus.corpus())
            if not (corpus.sources or corpus.texts):
                raise InspectorError(
                    "There is nothing to train on. Drop files or a folder here, or add them."
                )
            if name := self.run_name.text().strip():
                trained.check_name(name)
        except InspectorError as error:
            self.session.problem.emit(error)
            return
        if self.may_close():  # A new run replaces the last one, which may not be saved.
            self.session.told.emit("")
            self.preview.show_sample(False)
            self._edited_while_reading = False
            self.run.start(corpus, options, name)

    def take_files(self, paths: list[Path]) -> bool:
        self.modes.setCurrentIndex(_CORPUS_TAB)
        self.corpus.add(map(str, paths))
        return True

    def may_close(self) -> bool:
        if self.run.active:
            choices = [_KEEP, _DISCARD] if self.run.learned.gained else [_DISCARD]
            answer = dialogs.ask(
                self, "Training is running", "Closing the window ends the training run.", *choices
            )
            return answer == _DISCARD or (answer == _KEEP and self.run.keep_before_closing())
        return self.run.may_be_replaced(self)

    def focus_main(self) -> None:
        if self.modes.currentIndex() == _LESSON_TAB:
            self.lesson.stepper.forward.setFocus()
        else:
            self.corpus.add_files.setFocus()

    @property
    def busy(self) -> bool:
        return self.corpus.busy or self.progress.busy

"""The Train page: choose a corpus and options, and watch a tokenizer being learned."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget, QWidget

from inspector.errors import InspectorError
from inspector.gui import dialogs
from inspector.gui.controls import basics
from inspector.gui.page import Page
from inspector.gui.pages.train.corpus_panel import CorpusPanel
from inspector.gui.pages.train.lesson_view import LessonView
from inspector.gui.pages.train.options_panel import OptionsPanel
from inspector.gui.pages.train.preview_panel import PreviewPanel
from inspector.gui.pages.train.run import Run
from inspector.gui.pages.train.run_panel import RunPanel
from inspector.gui.session import Session
from inspector.training.options import Options

_KEEP = "Stop and keep"
_DISCARD = "Discard"
_CORPUS_TAB = 0
_LESSON_TAB = 1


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
        self.start_button = basics.button("Start training", self.start, "primary")
        self.start_button.setToolTip("Ctrl+Enter")
        basics.add_action(self.start_button, "Start training", self.start_button.click, "Ctrl+Return")
        left = QWidget()
        right = QWidget()
        basics.column(left, self.corpus, self.options, self.start_button, spacing=10).setStretch(1, 1)
        basics.column(right, self.preview, self.progress, spacing=10).setStretch(1, 1)
        self.lesson = LessonView(session)
        self.modes = basics.tab_bar("Ways to train")
        stack = QStackedWidget()
        training = basics.splitter(self.name, Qt.Orientation.Horizontal, (left, 33), (right, 67))
        for title, view in (("Train on a corpus", training), ("Step by step", self.lesson)):
            self.modes.addTab(title)
            stack.addWidget(view)
        self.modes.currentChanged.connect(stack.setCurrentIndex)
        basics.column(self, self.modes, stack, spacing=4)
        session.tokenizer_changed.connect(self._preview)
        for changed in (self.corpus.changed, self.options.changed):
            changed.connect(self._preview)
        self.options.changed.connect(lambda: self.preview.show_sample(True))
        self.corpus.edited.connect(lambda: self.preview.show_sample(True))
        self.run.changed.connect(lambda: self.start_button.setEnabled(not self.run.active))
        self.run.failed.connect(self.corpus.offer_remedy)
        self._preview()

    def _options(self) -> Options:
        return self.options.options(self.corpus.temperature.value())

    def reveal(self, _key: int) -> None:
        self.modes.setCurrentIndex(_LESSON_TAB)
        self.session.page_requested.emit(self.name)

    def _preview(self) -> None:
        try:
            self.preview.show_options(self._options(), self.corpus.survey)
        except InspectorError as error:
            self.preview.show_error(error)

    def start(self) -> None:
        try:
            options = self._options()
            corpus = self.corpus.corpus()
            if not (corpus.sources or corpus.texts):
                raise InspectorError(
                    "There is nothing to train on. Drop files or a folder here, or add them."
                )
        except InspectorError as error:
            self.session.problem.emit(error)
            return
        if self.may_close():  # A new run replaces the last one, which may not be saved.
            self.session.told.emit("")
            self.preview.show_sample(False)
            name = Path(corpus.sources[0]).stem if corpus.sources else "text"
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
        if self.run.unsaved:
            question = (
                "The last trained tokenizer could not be saved. Unless you exported it, it will be lost."
            )
            return bool(dialogs.ask(self, "Not saved", question, _DISCARD))
        return True

    def focus_main(self) -> None:
        if self.modes.currentIndex() == _LESSON_TAB:
            self.lesson.stepper.forward.setFocus()
        else:
            self.corpus.add_files.setFocus()

    @property
    def busy(self) -> bool:
        return self.corpus.busy or self.progress.busy

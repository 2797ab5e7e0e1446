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

_KEEP, _DISCARD = "Stop and keep", "Discard"


class TrainPage(Page):
    name, about_the_text = "train", False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.run = Run(self, session)
        self.corpus, self.options = CorpusPanel(session), OptionsPanel(session)
        self.preview, self.progress = PreviewPanel(), RunPanel(session, self.run)
        self.start_button = basics.button("Start training", self.start, "primary")
        self.start_button.setToolTip("Ctrl+Enter")
        basics.add_action(self.start_button, "Start training", self.start_button.click, "Ctrl+Return")
        left, right = QWidget(), QWidget()
        basics.column(left, self.corpus, self.options, self.start_button, spacing=10).setStretch(1, 1)
        basics.column(right, self.preview, self.progress, spacing=10).setStretch(1, 1)
        self.lesson, self.modes, stack = (
            LessonView(session),
            basics.tab_bar("Ways to train"),
            QStackedWidget(),
        )
        training = basics.splitter(self.name, Qt.Orientation.Horizontal, (left, 33), (right, 67))
        for title, view in (("Train on a corpus", training), ("Step by step", self.lesson)):
            self.modes.addTab(title)
            stack.addWidget(view)
        self.modes.currentChanged.connect(stack.setCurrentIndex)
        basics.column(self, self.modes, stack, spacing=4)
        session.tokenizer_changed.connect(self._preview)
        for changed in (self.corpus.changed, self.options.changed):
            changed.connect(self._preview)
        self.options.changed.connect(lambda: self.preview.make_room(False))
        self.corpus.edited.connect(lambda: self.preview.make_room(False))
        self.run.changed.connect(lambda: self.start_button.setEnabled(not self.run.active))
        self.run.failed.connect(self.corpus.offer_remedy)
        self._preview()

    def _options(self) -> Options:
        return self.options.options(self.corpus.temperature.value())

    def reveal(self, _key: int) -> None:
        self.modes.setCurrentIndex(1)
        self.session.page_requested.emit(self.name)

    def _preview(self) -> None:
        try:
            self.preview.show_options(self._options(), self.corpus.survey)
        except InspectorError as error:
            self.preview.show_error(error)

    def start(self) -> None:
        try:
            options, corpus = self._options(), self.corpus.corpus()
            if not (corpus.sources or corpus.texts):
                raise InspectorError(
                    "There is nothing to train on. Drop files or a folder here, or add them."
                )
        except InspectorError as error:
            self.session.problem.emit(error)
        else:
            if self.may_close():
                self.session.told.emit("")
                self.preview.make_room(True)
                self.run.start(corpus, options, Path(corpus.sources[0]).stem if corpus.sources else "text")

    def take_files(self, paths: list[Path]) -> bool:
        self.modes.setCurrentIndex(0)
        self.corpus.add(map(str, paths))
        return True

    def may_close(self) -> bool:
        if self.run.active:
            choices = [_KEEP] * bool(self.run.learned.gained) + [_DISCARD]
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
        (self.lesson.stepper.forward if self.modes.currentIndex() else self.corpus.add_files).setFocus()

    @property
    def busy(self) -> bool:
        return self.corpus.busy or self.progress.busy

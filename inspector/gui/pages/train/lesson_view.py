"""Training step by step on a tiny corpus."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QSizePolicy, QWidget

from inspector.display import harmless
from inspector.errors import InspectorError
from inspector.gui import dialogs, theme
from inspector.gui.controls import basics, forms
from inspector.gui.controls.table import Column, Table
from inspector.gui.editor.code_edit import CodeEdit
from inspector.gui.jobs import Jobs, in_one_step
from inspector.gui.pages.train.lesson_stage import LessonStage
from inspector.gui.pages.train.options_panel import MARKS, MARKS_TIP
from inspector.gui.session import Session
from inspector.training.lesson import EXAMPLES, FIRST_EXAMPLE, MODELS, Candidate, LessonMerge
from inspector.training.slides import NEW_COLOUR, NEXT_COLOUR, Deck, make_deck

_NO_COLOUR = -1
_FONT_PIXELS = 13
_MIN_EDITOR_HEIGHT = 70
_OWN_WORDS = "My own words"
# The names under which the settings keep the lesson, among the user's drafts.
_CORPUS_DRAFT = "lesson corpus"
_MODEL_DRAFT = "lesson model"
_MARK_DRAFT = "lesson end of word"
_WORD_DRAFT = "lesson word"
_STEP_DRAFT = "lesson step"


def _coloured(colour: int, only_if: bool) -> tuple[QColor, QColor]:
    return theme.current().token_colours(colour if only_if else _NO_COLOUR)


class LessonView(QWidget):
    """A few words, the state of training on them at each step, and the candidates for the next step."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.deck: Deck | None = None
        self._candidates: list[Candidate] = []
        self._merges: list[LessonMerge] = []
        self._wanted_step = 0  # where the deck that is being made will open
        self._jobs = Jobs(self)
        self.export_button = basics.button("Export as HTML…", self.export)
        self.export_button.setToolTip("One file that students step through in a browser, offline")
        self.stage = LessonStage(session)
        self.stepper = self.stage.stepper
        setup = self._make_setup()
        self.show_setup = basics.check_box(
            "Show the corpus editor", True, setup.setVisible, "Hide it to give the lesson more room"
        )
        lists = QWidget()
        basics.column(lists, self._make_candidates(), self._make_merges(), spacing=10)
        parts = ((setup, 22), (self.stage, 52), (lists, 26))
        basics.column(self, basics.splitter("lesson slides", Qt.Orientation.Horizontal, *parts))
        self._jobs.failed.connect(self._show_error)
        self.stepper.moved.connect(self._show_step)
        self.text.edited.connect(self._start_over)
        self.stage.word.textEdited.connect(self._make_deck)
        session.appearance_changed.connect(self._restyle)
        self._restyle()
        self._restore()

    def _make_setup(self) -> basics.Panel:
        self.example = forms.Choice({**EXAMPLES, _OWN_WORDS: None}, self._use_example)
        self.model = forms.Choice(MODELS, self._start_over)
        self.end_of_word = forms.Choice(MARKS, self._start_over)
        self._form = forms.Form()
        self._form.rows.setRowWrapPolicy(self._form.rows.RowWrapPolicy.WrapAllRows)
        self._form.add("Example", self.example, "A classic corpus. It replaces the words below.")
        self._form.add(
            "Model",
            self.model,
            "BPE merges the most frequent pair, and WordPiece the pair that is most often together. "
            "Unigram starts with many tokens, and prunes them.",
        )
        self._form.add("End of word", self.end_of_word, MARKS_TIP)
        self.text = CodeEdit(self, self._session, "A tiny corpus")
        self.text.setToolTip("The words to train on")
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.text.setMinimumHeight(_MIN_EDITOR_HEIGHT)
        hint = basics.label("Type some text, or words with counts: low×5 or low 5.", "muted", wrap=True)
        panel = basics.Panel("A tiny corpus")
        panel.body.addWidget(basics.scrolled(basics.stack(self._form, self.text, hint, stretch=self.text)))
        return panel

    def _make_candidates(self) -> basics.Panel:
        columns = [
            Column(
                "Tokens",
                lambda row: self._candidates[row].label,
                130,
                tip="A pair that could be merged next, or a token that could be dropped",
                chip=lambda row: _coloured(NEXT_COLOUR, self._candidates[row].chosen),
            ),
            Column(
                "Count",
                lambda row: f"{self._candidates[row].count:,}",
                58,
                tip="How often it occurs in the corpus",
                number=True,
            ),
            Column(
                "Share",
                lambda row: f"{self._candidates[row].share:.1%}",
                62,
                tip="Its count, as a share of all pairs or tokens",
                number=True,
            ),
            Column(
                "Score",
                lambda row: f"{self._candidates[row].score or 0:.3f}",
                68,
                tip="What the trainer chooses by. The line above the table says how it is computed.",
                number=True,
            ),
        ]
        self.table = Table(self._session, "Candidates", columns)
        self._legend = basics.label(role="muted", wrap=True)
        panel = basics.Panel("Candidates")
        basics.fill(panel.body, self._legend, self.table)
        return panel

    def _make_merges(self) -> basics.Panel:
        columns = [
            Column(
                "Step",
                lambda row: str(row + 1),
                48,
                tip="The step at which it was made. Double-click a row to go there.",
                number=True,
                muted=True,
            ),
            Column(
                "Merge",
                lambda row: self._merges[row].label,
                170,
                tip="The two tokens that were joined, and the token that they made",
                chip=lambda row: _coloured(NEW_COLOUR, row == len(self._merges) - 1),
            ),
        ]
        self.merges = Table(self._session, "Merges so far", columns)
        self.merges.opened.connect(lambda row: self.stepper.go_to(row + 1))
        self._merges_panel = basics.Panel("Merges so far")
        self._merges_panel.body.addWidget(self.merges)
        return self._merges_panel

    def _restyle(self) -> None:
        self.setStyleSheet(f"QWidget {{ font-size: {self._session.zoomed(_FONT_PIXELS)}px; }}")

    def _restore(self) -> None:
        drafts = self._session.settings.drafts
        with QSignalBlocker(self.model), QSignalBlocker(self.end_of_word):
            self.model.choose(drafts.get(_MODEL_DRAFT))
            self.end_of_word.choose(drafts.get(_MARK_DRAFT))
        self.text.load(drafts.get(_CORPUS_DRAFT, FIRST_EXAMPLE.corpus))
        self.stage.word.setText(drafts.get(_WORD_DRAFT, FIRST_EXAMPLE.unseen))
        step = drafts.get(_STEP_DRAFT, "")
        self._wanted_step = int(step[:9]) if step.isdecimal() else 0
        self._make_deck()

    def _use_example(self) -> None:
        if example := self.example.value:
            self.stage.word.setText(example.unseen)
            self.text.source.set_text(example.corpus)  # as an edit, so Undo brings the user's words back
        else:
            self.text.setFocus()
            self.text.selectAll()

    def _start_over(self) -> None:
        self._wanted_step = 0
        self._make_deck()

    def _make_deck(self) -> None:
        text = self.text.text
        model = self.model.value
        mark = self.end_of_word.value
        word = self.stage.word.text()
        drafts = {_CORPUS_DRAFT: text, _MODEL_DRAFT: model, _MARK_DRAFT: mark, _WORD_DRAFT: word}
        for name, value in drafts.items():
            self._session.keep_draft(name, value)
        with QSignalBlocker(self.example):
            self.example.choose(next((each for each in EXAMPLES.values() if each.corpus == text), None))
        self._form.show_row(self.end_of_word, model == "char-bpe")
        self.export_button.setEnabled(False)
        self.stepper.place.setText("Training…")
        work = in_one_step(lambda: make_deck(text, model, end_of_word=mark, unseen=word))
        self._jobs.start(work, self._show_deck)

    def _show_deck(self, deck: Deck) -> None:
        self.deck = deck
        self.export_button.setEnabled(True)
        self._legend.setText(deck.legend)
        self.table.show_column("Score", deck.has_scores)
        self.table.show_column("Share", not deck.has_scores)
        self._merges_panel.setVisible(deck.has_merges)
        self.stepper.reset(len(deck.slides) - 1, self._wanted_step)

    def _show_error(self, error: InspectorError) -> None:
        self.deck = None
        self.stepper.reset(0, 0)
        self.stage.show_error(harmless(str(error)))
        self.table.show_rows(range(0))
        self.merges.show_rows(range(0))

    def _show_step(self) -> None:
        if not self.deck:
            return
        self._wanted_step = self.stepper.step
        self._session.keep_draft(_STEP_DRAFT, str(self.stepper.step))
        slide = self.deck.slides[self.stepper.step]
        self.stage.show_slide(slide)
        self._candidates = slide.candidates
        self.table.show_rows(range(len(slide.candidates)), "Nothing is left.")
        self._merges = slide.merges
        self.merges.show_rows(range(len(slide.merges)), "None yet. Step forward with › or the right arrow.")
        self.merges.scrollToBottom()

    def export(self) -> None:
        deck = self.deck
        if not deck:
            self._session.problem.emit(InspectorError("There is no lesson to export. Mend the corpus first."))
        elif path := dialogs.choose_target(self, "Export the lesson", "lesson.html"):
            message = f"The lesson is in {path}. It opens in any browser, offline."
            self._session.one_job().start(
                in_one_step(deck.html), lambda page: self._session.write({path: page}, message)
            )

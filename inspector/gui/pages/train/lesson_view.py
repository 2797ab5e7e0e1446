"""Training step by step on a tiny corpus."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from inspector.display import counted, harmless
from inspector.errors import InspectorError
from inspector.gui import theme
from inspector.gui.controls import basics, forms
from inspector.gui.controls.stepper import Stepper
from inspector.gui.controls.table import Column, Table
from inspector.gui.editor.code_edit import CodeEdit
from inspector.gui.jobs import Jobs, in_one_step
from inspector.gui.pages.train.options_panel import MARKS
from inspector.gui.session import Session
from inspector.gui.tokens.chips import Chip, Chips
from inspector.training.lesson import EXAMPLES, Candidate, LessonStep, lesson

# Places among the colours of tokens.
_AMBER = 1
_GREEN = 3
_NO_COLOUR = -1
_MODELS = {"BPE": "char-bpe", "WordPiece": "wordpiece", "Unigram": "unigram"}
_LEGENDS = {
    "char-bpe": "Every pair of neighbours, with how often it occurs.",
    "wordpiece": "Score: the pair's count, divided by the counts of both its parts.",
    "unigram": "Least useful first. Score: the log-likelihood that would be lost without the token.",
}


class LessonView(QWidget):
    """A few words, the state of training on them at each step, and the candidates for the next step."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._steps: list[LessonStep] = []
        self._candidates: list[Candidate] = []
        self._jobs = Jobs(self)
        parts = (
            (self._make_input(session), 26),
            (self._make_state(), 40),
            (self._make_candidates(session), 34),
        )
        basics.column(self, basics.splitter("lesson", Qt.Orientation.Horizontal, *parts))
        self._jobs.failed.connect(self._show_error)
        self.stepper.moved.connect(self._show_step)
        self.text.edited.connect(self._run)
        self._use_example()

    def _make_input(self, session: Session) -> basics.Panel:
        self.example = forms.Choice(EXAMPLES, self._use_example)
        self.model = forms.Choice(_MODELS, self._run)
        self.end_of_word = forms.Choice(MARKS, self._run)
        self._form = forms.Form()
        for title, field in (
            ("Example", self.example),
            ("Model", self.model),
            ("End of word", self.end_of_word),
        ):
            self._form.add(title, field)
        self.text = CodeEdit(self, session, "A tiny corpus")
        panel = basics.Panel("A tiny corpus")
        basics.fill(
            panel.body,
            self._form,
            self.text,
            basics.label("Type some text, or words with counts: low×5 or low 5.", "muted", wrap=True),
        )
        return panel

    def _make_state(self) -> basics.Panel:
        self.stepper = Stepper()
        self.verdict = basics.label(wrap=True)
        self.corpus = Chips("The corpus", 15)
        self.vocabulary = Chips("The vocabulary")
        self._length = basics.label(role="title")
        self._size = basics.label(role="title")
        panel = basics.Panel("Step by step")
        state = basics.stack(self.verdict, self._length, self.corpus, self._size, self.vocabulary, None)
        self.verdict.setMinimumHeight(4 * self.fontMetrics().height())
        self.verdict.setAlignment(Qt.AlignmentFlag.AlignTop)
        basics.fill(panel.body, self.stepper, basics.scrolled(state))
        return panel

    def _make_candidates(self, session: Session) -> basics.Panel:
        columns = [
            Column(
                "Tokens",
                lambda row: self._candidates[row].label,
                130,
                tip="A pair that could be merged next, or a token that could be dropped",
                chip=lambda row: theme.current().token_colours(
                    _AMBER if self._candidates[row].chosen else _NO_COLOUR
                ),
            ),
            Column(
                "Count",
                lambda row: f"{self._candidates[row].count:,}",
                60,
                tip="How often it occurs in the corpus",
                number=True,
            ),
            Column(
                "Share",
                lambda row: f"{self._candidates[row].share:.1%}",
                66,
                tip="Its count, as a share of all pairs or tokens",
                number=True,
            ),
            Column(
                "Score",
                lambda row: f"{self._candidates[row].score or 0:.3f}",
                74,
                tip="What the trainer chooses by. The line above the table says how it is computed.",
                number=True,
            ),
        ]
        self.table = Table(session, "Candidates", columns)
        self._legend = basics.label(role="muted", wrap=True)
        panel = basics.Panel("What is weighed")
        basics.fill(panel.body, self._legend, self.table)
        return panel

    def _use_example(self) -> None:
        self.text.load(self.example.value)
        self._run()

    def _run(self) -> None:
        text = self.text.text
        model = self.model.value
        mark = self.end_of_word.value
        self._form.show_row(self.end_of_word, model == "char-bpe")
        self._jobs.start(in_one_step(lambda: lesson(text, model, mark)), self._show_steps)

    def _show_steps(self, steps: list[LessonStep]) -> None:
        self._steps = steps
        self._legend.setText(_LEGENDS[self.model.value])
        self.table.show_column("Score", self.model.value != "char-bpe")
        self.stepper.reset(len(steps) - 1, 0)

    def _show_error(self, error: InspectorError) -> None:
        message = harmless(str(error)).replace("Add files that hold text", "Type some words")
        self._show_steps([LessonStep(words=[], vocabulary=[], candidates=[], verdict=message)])

    def _show_step(self) -> None:
        step = self._steps[self.stepper.step]
        earlier = set(self._steps[max(self.stepper.step - 1, 0)].vocabulary)
        made = "".join(f"Just made (green): {token}\n" for token in step.vocabulary if token not in earlier)
        lead = "Next (amber): " if self.stepper.step < self.stepper.last else ""
        self.verdict.setText(made + lead + step.verdict)
        self._length.setText(f"The corpus: {counted(step.length, 'token')}")
        self._size.setText(f"The vocabulary: {counted(len(step.vocabulary), 'token')}")
        self.corpus.show_chips(
            [
                Chip(
                    "│".join(word), _NO_COLOUR if earlier.issuperset(word) else _GREEN, caption=f"×{count:,}"
                )
                for word, count in step.words
            ]
        )
        self.vocabulary.show_chips(
            [Chip(token, _NO_COLOUR if token in earlier else _GREEN) for token in step.vocabulary]
        )
        self._candidates = step.candidates
        self.table.show_rows(range(len(step.candidates)), "Nothing is left.")

"""The centre of the lesson: one slide, and the buttons that move to another."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLabel, QLineEdit, QWidget

from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.controls.stepper import Stepper
from inspector.gui.pages.train.word_boxes import WordBoxes
from inspector.gui.session import Session
from inspector.training.slides import MAX_UNSEEN_CHARACTERS, NEW_COLOUR, NEXT_COLOUR, Slide

_WORD_PIXELS = 20
_LARGEST_WORD_PIXELS = 34
_WORD_SHARE_OF_HEIGHT = 1 / 24  # Between those sizes, the words grow with the window.
_VOCABULARY_PIXELS = 15
_HEADLINE_PIXELS = 17
_TEXT_PIXELS = 15
_WORD_FIELD_WIDTH = 170
_VERDICT_LINES = 3  # kept free, so that the corpus stays in place from step to step


class LessonStage(basics.Panel):
    """The corpus, the unseen word and the vocabulary at one step. The headlines are also the key to the colours."""

    def __init__(self, session: Session, *tools: QWidget) -> None:
        super().__init__("", *tools)
        self._session = session
        self._has_new_token = False
        self.stepper = Stepper()
        self.problem = basics.Notice()
        self.done = basics.label(wrap=True)
        self.upcoming = basics.label(wrap=True)
        self.verdict = basics.label(wrap=True)
        self.verdict.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.corpus = WordBoxes(session, "The corpus", pixels=_WORD_PIXELS, word_gap=0.9)
        self.word = QLineEdit(placeholderText="Type a word", maxLength=MAX_UNSEEN_CHARACTERS)
        self.word.setAccessibleName("A word to encode")
        self.word.setToolTip("It is not trained on. At each step it is encoded with what is learned by then.")
        self.unseen = WordBoxes(session, "The word's tokens", pixels=_WORD_PIXELS, word_gap=0.9)
        self.unseen_note = basics.label(role="muted", wrap=True)
        self.vocabulary = WordBoxes(session, "The vocabulary", pixels=_VOCABULARY_PIXELS, word_gap=0.1)
        self._corpus_title = basics.label(role="title", wrap=True)
        self._vocabulary_title = basics.label(role="title", wrap=True)
        self._lay_out()
        session.appearance_changed.connect(self._restyle)
        self._restyle()

    def _lay_out(self) -> None:
        self.title.hide()
        self.heading.insertWidget(0, self.stepper)
        headlines = basics.row(self.done, self.upcoming)
        headlines.setStretch(0, 3)
        headlines.setStretch(1, 2)
        self._slide = basics.stack(
            headlines,
            self.verdict,
            self._corpus_title,
            self.corpus,
            basics.row(basics.label("A word to encode", "title"), self.word, None),
            self.unseen,
            self.unseen_note,
            self._vocabulary_title,
            self.vocabulary,
            None,
        )
        self.body.addWidget(self.problem)
        self.body.addWidget(basics.scrolled(basics.stack(self._slide)), 1)

    def resizeEvent(self, _event: QResizeEvent) -> None:
        pixels = min(max(round(self.height() * _WORD_SHARE_OF_HEIGHT), _WORD_PIXELS), _LARGEST_WORD_PIXELS)
        self.corpus.set_pixels(pixels)
        self.unseen.set_pixels(pixels)

    def _restyle(self) -> None:
        zoomed = self._session.zoomed
        colours = theme.current()
        self._slide.setStyleSheet(
            f"QLabel, QLineEdit {{ font-size: {zoomed(_TEXT_PIXELS)}px; }}"
            f'QLabel[role="title"] {{ padding: {zoomed(5)}px 0; }}'
        )
        done_ground = colours.tokens[NEW_COLOUR] if self._has_new_token else colours.grey
        self._style_headline(self.done, ground=done_ground, ring=done_ground)
        self._style_headline(self.upcoming, ground=colours.tokens[NEXT_COLOUR], ring=colours.warning)
        self.verdict.ensurePolished()
        self.verdict.setMinimumHeight(_VERDICT_LINES * self.verdict.fontMetrics().lineSpacing())
        self.word.setMaximumWidth(zoomed(_WORD_FIELD_WIDTH))

    def _style_headline(self, label: QLabel, *, ground: str, ring: str) -> None:
        zoomed = self._session.zoomed
        label.setStyleSheet(
            f"font-size: {zoomed(_HEADLINE_PIXELS)}px; font-weight: 600; padding: {zoomed(4)}px;"
            f"background: {ground}; border: {zoomed(2)}px solid {ring}; border-radius: {zoomed(7)}px;"
        )

    def show_slide(self, slide: Slide) -> None:
        self.problem.say("")
        self._slide.show()
        self.done.setText(slide.done)
        self.upcoming.setText(slide.upcoming)
        self.upcoming.setVisible(bool(slide.upcoming))
        self.verdict.setText(slide.verdict)
        self._corpus_title.setText(slide.corpus_title)
        self.corpus.show_words(slide.corpus)
        self.unseen.show_words(slide.unseen)
        self.unseen_note.setText(slide.unseen_note)
        self._vocabulary_title.setText(slide.vocabulary_title)
        self.vocabulary.show_words(slide.vocabulary)
        if self._has_new_token != bool(slide.merges):
            self._has_new_token = bool(slide.merges)
            self._restyle()

    def show_error(self, message: str) -> None:
        self.problem.say(message, error=True)
        self._slide.setVisible(self.word.hasFocus())  # The word itself may be what has to be mended.

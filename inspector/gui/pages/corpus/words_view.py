"""The words that split worst and those that cost most, and a search for any other."""

from functools import lru_cache

from PySide6.QtWidgets import QLineEdit

from inspector.analysis.auditing.places import text_finder, word_finder
from inspector.analysis.auditing.words import LONGEST_WORD_BYTES, WordCost
from inspector.display import text_label
from inspector.engine.text import code_points
from inspector.engine.text.scripts import UNSPACED, word_classes
from inspector.gui.controls import basics, forms
from inspector.gui.controls.table import Column, Table
from inspector.gui.pages.corpus.places_panel import PlacesPanel
from inspector.gui.pages.corpus.view import View, count_column, export_button
from inspector.gui.session import Session

_COSTLIEST = "The words that would save the most tokens if each were one."
_WORST = "The words of letters that take the most tokens."


class WordsView(View):
    """A table in which a row's key is the word's place in the chosen list."""

    has_places = True

    def __init__(self, session: Session, places: PlacesPanel) -> None:
        super().__init__(session)
        self._places = places
        self._words: list[WordCost] = []
        self._split_of = lru_cache(maxsize=None)(self._split)
        self.search = QLineEdit(
            clearButtonEnabled=True, placeholderText="Find any word or phrase", maxLength=LONGEST_WORD_BYTES
        )
        self.search.setAccessibleName("Find a word")
        self.search.setToolTip("Show where this text occurs in the corpus, other than inside a longer word")
        self.which = forms.Choice({"Cost most": _COSTLIEST, "Split worst": _WORST}, self.refresh)
        self.which.setAccessibleName("Which words")
        self.which.setToolTip("Rank the words by all their tokens in the corpus, or by the tokens of one")
        self.note = basics.label(role="muted", wrap=True)
        columns = [
            Column(
                "Word",
                lambda row: text_label(self._words[row].word),
                150,
                tip="What whitespace separates. In a script without spaces, each character is a word.",
            ),
            count_column("Count", lambda row: self._words[row].occurrences, "How often it occurs", width=76),
            Column(
                "Tokens",
                lambda row: f"{self._words[row].tokens_each:.1f}",
                72,
                tip="How many tokens it takes, on average: that can depend on what stands before it",
                number=True,
                falling=True,
                value=lambda row: self._words[row].tokens_each,
            ),
            count_column(
                "Extra",
                lambda row: self._words[row].extra_tokens,
                "The tokens that the corpus would save if this word were one",
                width=76,
            ),
            Column("Split", self._split_of, 190, tip="Its tokens in the middle of a sentence", muted=True),
        ]
        self.table = Table(session, "Words", columns)
        basics.column(
            self, basics.row(self.search, self.which, export_button(self.table)), self.table, self.note
        )
        self.search.textChanged.connect(self.show_places)
        self.table.chosen.connect(self._show_chosen)
        self.table.row_clicked.connect(self._show_chosen)

    def _split(self, row: int) -> str:
        assert self.audit  # The table has no rows without one.
        word = self._words[row].word
        is_unspaced = word_classes(code_points(word))[0] == UNSPACED
        space = "" if is_unspaced else " "
        encoding = self.audit.checkpoint.pipeline.encode(space + word)
        ids = encoding.ids[encoding.spans[:, 1] > len(space)]  # A token of the space alone is not the word's.
        return "│".join(map(self.audit.vocabulary.label, ids.tolist()))

    def refresh(self) -> None:
        self.table.show_rows(range(0))
        self._split_of.cache_clear()
        if self.audit is None:
            self._words = []
            return
        self._words = self.audit.worst_words if self.which.value == _WORST else self.audit.costliest_words
        self.note.setText(f"{self.which.value} {self.audit.words_note()}".strip())
        self.table.show_rows(range(len(self._words)), "No word is split.")
        self.table.choose(0)

    def _show_chosen(self) -> None:
        self.search.clear()
        self.show_places()

    def show_places(self) -> None:
        if not self.isVisible():
            return
        row = self.table.current_key
        if typed := self.search.text():
            self._places.look_for(text_label(typed), text_finder(typed))
        elif row is None:
            self._places.say("Type a word to see where it occurs.")
        else:
            word = self._words[row].word
            self._places.look_for(text_label(word), word_finder(word))

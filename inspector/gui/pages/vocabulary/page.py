"""The Vocabulary page: every token, by ID."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inspector.display import counted
from inspector.engine.arrays import Mask, Spans
from inspector.engine.encoding import Encoding
from inspector.engine.text.scripts import token_script
from inspector.engine.vocabulary import Kind, Vocabulary
from inspector.gui.controls import basics
from inspector.gui.controls.table import Column
from inspector.gui.editing.token_edits import ask_to_rename
from inspector.gui.session import Opened, Session
from inspector.gui.tokens.browser import Browser
from inspector.gui.tokens.browser_rows import BrowserRows

_KINDS: dict[str, str] = {
    Kind.BYTE: "one byte, from which any text can be built",
    Kind.CHARACTER: "one character",
    Kind.MERGED: "made by joining two shorter tokens",
    Kind.PARTIAL: "bytes that begin or end in the middle of a character",
    Kind.PIECE: "several characters, in a tokenizer that has no merges",
    Kind.UNKNOWN: "stands for text that the vocabulary cannot spell",
    Kind.SPECIAL: "a marker for the model, such as the end of a text",
    Kind.ADDED: "ordinary text that is matched whole, before any splitting",
}


def _vocabulary(listing: BrowserRows) -> Vocabulary:
    return listing.opened.pipeline.vocabulary


def _kind_text(listing: BrowserRows, token_id: int) -> str:
    return _vocabulary(listing).kind(token_id)


def _length_text(listing: BrowserRows, token_id: int) -> str:
    return str(_vocabulary(listing).byte_lengths[token_id])


def _script_text(listing: BrowserRows, token_id: int) -> str:
    return token_script(_vocabulary(listing).bytes_of(token_id))


def _scores(listing: BrowserRows) -> Sequence[float]:
    return listing.opened.pipeline.definition.model.token_scores


def _score_text(listing: BrowserRows, token_id: int) -> str:
    scores = _scores(listing)
    return f"{scores[token_id]:.3f}" if token_id < len(scores) else ""


class VocabularyPage(Browser):
    """A table of every token, in which a row's key is the token's ID."""

    name = "vocabulary"
    noun = "token"

    def __init__(self, session: Session) -> None:
        columns = [
            Column("ID", str, width=72, tip="The number that the model gets for this token", number=True),
            Column(
                "Token",
                self.token_text,
                width=160,
                fixed=True,
                tip="The token's text. · is a space, ↵ a line break, and ‹E2› one byte of a character.",
                chip=lambda token: self.token_colours(token, token),
            ),
            Column(
                "Kind",
                self.cell(_kind_text),
                width=150,
                tip="\n".join(f"{kind}: {meaning}" for kind, meaning in _KINDS.items()),
                muted=True,
            ),
            Column("Length", self.cell(_length_text), width=78, tip="Its length in UTF-8 bytes", number=True),
            Column(
                "Script",
                self.cell(_script_text),
                width=130,
                tip="The writing system of its letters, such as Latin or Han",
                muted=True,
            ),
            Column(
                "Score",
                self.cell(_score_text),
                width=84,
                tip="The score in the tokenizer's file. Higher is preferred. For Unigram it is a log-probability.",
                number=True,
                falling=True,
                value=self._exact_score,
            ),
            self.uses_column("How often this token occurs in the text on the Inspect page"),
            self.corpus_column("How often this token occurs in the files on the Corpus page"),
            self.bytes_column(width=100),
        ]
        super().__init__(session, columns, _KINDS)
        self.rename = basics.tool_button("Rename…", self._ask_to_rename, "link")
        self.rename.setToolTip("Give a reserved or an added token another text. It keeps its ID (F2).")
        self.side.heading.addWidget(self.rename)
        basics.add_action(self, "Rename the Token…", self._ask_to_rename, "F2")
        session.tokenizer_changed.connect(self._choose_columns)
        self._choose_columns()

    def _ask_to_rename(self) -> None:
        self.table.setFocus()  # Undo then takes the edit back, and not the typing in the search field.
        ask_to_rename(self, self.session, self.table.current_key)

    def _exact_score(self, token_id: int) -> float | str:
        scores = _scores(self.listing) if self.listing else ()
        return scores[token_id] if token_id < len(scores) else ""

    def _choose_columns(self) -> None:
        definition = self.session.definition
        self.show_column("Score", bool(definition and definition.model.token_scores))

    @staticmethod
    def make_listing(opened: Opened, encoding: Encoding) -> BrowserRows:
        vocabulary = opened.pipeline.vocabulary
        ids = np.arange(len(vocabulary.spellings))
        uses = np.bincount(encoding.ids, minlength=len(ids))

        @cache
        def sort_keys(title: str) -> NDArray[Any]:
            if title == "Kind":
                return np.array([vocabulary.kind(token).value for token in range(len(ids))], object)
            if title == "Script":
                return np.array([token_script(data) for data in vocabulary.all_bytes], object)
            if title == "Score":
                scores = opened.pipeline.definition.model.token_scores
                unscored = [-np.inf] * (len(ids) - len(scores))  # added tokens, which sort last
                return np.array([*scores, *unscored])
            if title in ("Token", "Bytes"):
                return opened.search.byte_order
            numbers = {"ID": ids, "Length": vocabulary.byte_lengths, "Uses": uses}
            return numbers[title]

        def of_kind(kind: str) -> Mask:
            return np.asarray(sort_keys("Kind") == kind, bool)

        return BrowserRows(
            opened,
            encoding,
            exists=np.isin(ids, vocabulary.ids),
            ids=ids,
            ranks=opened.graph.first_rules,
            uses=uses,
            sort_keys=sort_keys,
            groups=of_kind,
        )

    @staticmethod
    def places(listing: BrowserRows, key: int) -> Spans:
        spans: Spans = listing.encoding.spans[listing.encoding.ids == key]
        return spans

    def describe(self, listing: BrowserRows, key: int) -> str:
        uses = counted(int(listing.uses[key]), "time") if listing.uses[key] else "not used"
        self.details.show_token(listing.opened, key, uses, colour=key)
        return f"token {key} is used"

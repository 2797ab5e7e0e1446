"""The Vocabulary page: every token, by ID."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inspector.display import counted, hex_bytes
from inspector.engine.arrays import Mask, Spans
from inspector.engine.encoding import Encoding
from inspector.engine.text.scripts import token_script
from inspector.engine.vocabulary import Kind, Vocabulary
from inspector.gui.controls.table import Column
from inspector.gui.session import Opened, Session
from inspector.gui.tokens.browser import Browser, BrowserRows

_MAX_BYTES_SHOWN = 64


def _vocabulary(listing: BrowserRows) -> Vocabulary:
    return listing.opened.pipeline.vocabulary


def _kind_text(listing: BrowserRows, token_id: int) -> str:
    return _vocabulary(listing).kind(token_id)


def _length_text(listing: BrowserRows, token_id: int) -> str:
    return str(_vocabulary(listing).byte_lengths[token_id])


def _script_text(listing: BrowserRows, token_id: int) -> str:
    return token_script(_vocabulary(listing).bytes_of(token_id))


def _score_text(listing: BrowserRows, token_id: int) -> str:
    scores = listing.opened.pipeline.definition.model.token_scores
    return f"{scores[token_id]:.3f}" if token_id < len(scores) else ""


def _bytes_text(listing: BrowserRows, token_id: int) -> str:
    return hex_bytes(_vocabulary(listing).bytes_of(token_id)[:_MAX_BYTES_SHOWN])


class VocabularyPage(Browser):
    """A table of every token, in which a row's key is the token's ID."""

    name = "vocabulary"
    noun = "token"

    def __init__(self, session: Session) -> None:
        columns = [
            Column("ID", str, width=72, number=True),
            Column("Token", self.token_text, width=190, chip=lambda token: self.token_colours(token, token)),
            Column("Kind", self.cell(_kind_text), width=150, muted=True),
            Column("Length", self.cell(_length_text), width=78, number=True),
            Column("Script", self.cell(_script_text), width=100, muted=True),
            Column("Score", self.cell(_score_text), width=84, number=True, falling=True),
            Column("Uses", self.uses_text, width=70, number=True, falling=True),
            Column("Bytes", self.cell(_bytes_text), width=100, muted=True),
        ]
        super().__init__(session, columns, list(Kind))
        session.tokenizer_changed.connect(self._choose_columns)
        self._choose_columns()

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

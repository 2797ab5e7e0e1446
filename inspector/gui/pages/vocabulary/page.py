"""The Vocabulary page: every token, by ID."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inspector.display import counted, hex_bytes
from inspector.engine.arrays import Mask, Spans
from inspector.engine.definition import Definition
from inspector.engine.encoding import Encoding
from inspector.engine.models.unigram.model import UnigramSettings
from inspector.engine.text.scripts import token_script
from inspector.engine.vocabulary import Kind, Vocabulary
from inspector.gui.controls.table import Column
from inspector.gui.session import Opened, Session
from inspector.gui.tokens.browser import Browser, BrowserRows


def _vocabulary(listing: BrowserRows) -> Vocabulary:
    return listing.opened.pipeline.vocabulary


def _scores(definition: Definition) -> Sequence[float]:
    return definition.model.scores if isinstance(definition.model, UnigramSettings) else ()


def _score_text(listing: BrowserRows, token_id: int) -> str:
    scores = _scores(listing.opened.pipeline.definition)
    return f"{scores[token_id]:.3f}" if token_id < len(scores) else ""


class VocabularyPage(Browser):
    name, noun = "vocabulary", "token"

    def __init__(self, session: Session) -> None:
        cell = self.cell
        columns = [
            Column("ID", str, 72, number=True),
            Column("Token", self.token_text, 190, chip=lambda token: self.token_colours(token, token)),
            Column("Kind", cell(lambda listing, token: _vocabulary(listing).kind(token)), 150, muted=True),
            Column(
                "Length",
                cell(lambda listing, token: str(_vocabulary(listing).byte_lengths[token])),
                78,
                number=True,
            ),
            Column(
                "Script",
                cell(lambda listing, token: token_script(_vocabulary(listing).bytes_of(token))),
                100,
                muted=True,
            ),
            Column("Score", cell(_score_text), 84, number=True, falling=True),
            Column("Uses", self.uses_text, 70, number=True, falling=True),
            Column(
                "Bytes",
                cell(lambda listing, token: hex_bytes(_vocabulary(listing).bytes_of(token)[:64])),
                100,
                muted=True,
            ),
        ]
        super().__init__(session, columns, list(Kind))
        session.tokenizer_changed.connect(self._choose_columns)
        self._choose_columns()

    def _choose_columns(self) -> None:
        self.show_column("Score", bool(self.session.definition and _scores(self.session.definition)))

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
                scores = _scores(opened.pipeline.definition)
                return np.array([*scores, *[-np.inf] * (len(ids) - len(scores))])
            numbers = {"ID": ids, "Length": vocabulary.byte_lengths, "Uses": uses}
            return opened.search.byte_order if title in ("Token", "Bytes") else numbers[title]

        def of_kind(kind: str) -> Mask:
            return np.asarray(sort_keys("Kind") == kind, bool)

        return BrowserRows(
            opened,
            encoding,
            np.isin(ids, vocabulary.ids),
            ids,
            opened.graph.first_rules,
            uses,
            sort_keys,
            of_kind,
        )

    @staticmethod
    def places(listing: BrowserRows, key: int) -> Spans:
        spans: Spans = listing.encoding.spans[listing.encoding.ids == key]
        return spans

    def describe(self, listing: BrowserRows, key: int) -> str:
        uses = counted(int(listing.uses[key]), "time") if listing.uses[key] else "not used"
        self.details.show_token(listing.opened, key, uses, colour=key)
        return f"token {key} is used"

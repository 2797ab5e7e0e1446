"""The Merges page: every rule, in the order of its priority."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inspector.display import counted, hex_bytes
from inspector.engine.arrays import Indices, Spans, indices
from inspector.engine.encoding import Encoding
from inspector.engine.models.bpe.merge_table import MergeTable
from inspector.gui.controls.table import Column
from inspector.gui.session import Opened, Session
from inspector.gui.tokens.browser import Browser, BrowserRows


class MergesPage(Browser):
    name, noun = "merges", "merge"

    def __init__(self, session: Session) -> None:
        columns = [
            Column("Rank", lambda rule: str(rule + 1), 78, number=True),
            self._token_column("Left", lambda table: table.lefts, 120, 0),
            self._token_column("Right", lambda table: table.rights, 120, 3),
            self._token_column("Result", lambda table: table.results, 170, 1),
            Column("ID", self.cell(lambda listing, rule: str(listing.ids[rule])), 72, number=True),
            Column("Fires", self.uses_text, 76, number=True, falling=True),
            Column("Trained", self.cell(_training_count), 96, number=True, falling=True),
            Column("Bytes", self.cell(_bytes), 110, muted=True),
        ]
        super().__init__(session, columns)
        session.tokenizer_changed.connect(self._choose_columns)
        self._choose_columns()

    def _choose_columns(self) -> None:
        self.show_column("Trained", bool(self.session.checkpoint and self.session.checkpoint.merge_counts))
        model = self.session.definition.model if self.session.definition else None
        self.to_vocabulary.setVisible(not (model and model.has_merges))
        self.note.say(model.merges_note() if model else "")

    def _token_column(
        self, title: str, tokens: Callable[[MergeTable], Indices], width: int, colour: int
    ) -> Column:
        def token(rule: int) -> int:
            return int(tokens(self.listing.opened.graph.table)[rule]) if self.listing else 0

        return Column(
            title,
            lambda rule: self.token_text(token(rule)),
            width,
            chip=lambda rule: self.token_colours(token(rule), colour),
        )

    @staticmethod
    def make_listing(opened: Opened, encoding: Encoding) -> BrowserRows:
        table, vocabulary = opened.graph.table, opened.pipeline.vocabulary
        ranks = np.arange(len(table))
        fires = opened.graph.fires(np.bincount(encoding.ids, minlength=len(vocabulary.spellings)))
        numbers = {"Rank": ranks, "ID": table.results, "Fires": fires}
        numbers["Trained"] = indices(opened.checkpoint.merge_counts or ranks)
        tokens = {"Left": table.lefts, "Right": table.rights}

        @cache
        def sort_keys(title: str) -> NDArray[Any]:
            return (
                numbers[title]
                if title in numbers
                else opened.search.byte_order[tokens.get(title, table.results)]
            )

        return BrowserRows(
            opened,
            encoding,
            ranks >= 0,
            table.results,
            ranks,
            fires,
            sort_keys,
            parts=(table.lefts, table.rights),
        )

    @staticmethod
    def places(listing: BrowserRows, key: int) -> Spans:
        return listing.opened.graph.places(key, listing.encoding)

    def describe(self, listing: BrowserRows, key: int) -> str:
        fires = f"fires {counted(int(listing.uses[key]), 'time')}" if listing.uses[key] else "does not fire"
        if count := _training_count(listing, key):
            fires += f"\n{count} in training"
        self.details.show_token(listing.opened, int(listing.ids[key]), fires, rule=key)
        return f"merge #{key + 1} fires"


def _bytes(listing: BrowserRows, rule: int) -> str:
    return hex_bytes(listing.opened.pipeline.vocabulary.bytes_of(int(listing.ids[rule]))[:64])


def _training_count(listing: BrowserRows, rule: int) -> str:
    counts = listing.opened.checkpoint.merge_counts
    return f"{counts[rule]:,}" if counts else ""

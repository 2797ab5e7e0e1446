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

_MAX_BYTES_SHOWN = 64


class MergesPage(Browser):
    """A browser of the merge rules. A row's key is its rule's index, which is one less than the rank shown."""

    name = "merges"
    noun = "merge"

    def __init__(self, session: Session) -> None:
        columns = [
            Column("Rank", lambda rule: str(rule + 1), width=78, number=True),
            self._token_column("Left", lambda table: table.lefts, width=120, colour=0),
            self._token_column("Right", lambda table: table.rights, width=120, colour=3),
            self._token_column("Result", lambda table: table.results, width=170, colour=1),
            Column("ID", self.cell(lambda listing, rule: str(listing.ids[rule])), width=72, number=True),
            Column("Fires", self.uses_text, width=76, number=True, falling=True),
            Column("Trained", self.cell(_training_count), width=96, number=True, falling=True),
            Column("Bytes", self.cell(_bytes), width=110, muted=True),
        ]
        super().__init__(session, columns)
        session.tokenizer_changed.connect(self._choose_columns)
        self._choose_columns()

    def _choose_columns(self) -> None:
        """Show training counts only if there are any, and lead to the Vocabulary page if there are no merges."""
        checkpoint = self.session.checkpoint
        model = checkpoint.pipeline.definition.model if checkpoint else None
        self.show_column("Trained", bool(checkpoint and checkpoint.merge_counts))
        self.to_vocabulary.setVisible(not (model and model.has_merges))
        self.note.say(model.merges_note() if model else "")

    def _token_column(
        self, title: str, tokens: Callable[[MergeTable], Indices], *, width: int, colour: int
    ) -> Column:
        """Return a column of chips. `tokens` picks the array of the merge table that it shows."""

        def token(rule: int) -> int:
            return int(tokens(self.listing.opened.graph.table)[rule]) if self.listing else 0

        return Column(
            title,
            lambda rule: self.token_text(token(rule)),
            width=width,
            chip=lambda rule: self.token_colours(token(rule), colour),
        )

    @staticmethod
    def make_listing(opened: Opened, encoding: Encoding) -> BrowserRows:
        table = opened.graph.table
        ranks = np.arange(len(table))
        token_counts = np.bincount(encoding.ids, minlength=len(opened.pipeline.vocabulary.spellings))
        fires = opened.graph.fires(token_counts)
        number_columns = {
            "Rank": ranks,
            "ID": table.results,
            "Fires": fires,
            "Trained": indices(opened.checkpoint.merge_counts or ranks),
        }
        token_columns = {"Left": table.lefts, "Right": table.rights}

        @cache
        def sort_keys(title: str) -> NDArray[Any]:
            if title in number_columns:
                return number_columns[title]
            # Tokens sort by their bytes. Both Result and Bytes show the token that the merge makes.
            tokens = token_columns.get(title, table.results)
            return opened.search.byte_order[tokens]

        return BrowserRows(
            opened=opened,
            encoding=encoding,
            exists=np.ones(len(table), dtype=bool),
            ids=table.results,
            ranks=ranks,
            uses=fires,
            sort_keys=sort_keys,
            parts=(table.lefts, table.rights),
        )

    @staticmethod
    def places(listing: BrowserRows, key: int) -> Spans:
        return listing.opened.graph.places(key, listing.encoding)

    def describe(self, listing: BrowserRows, key: int) -> str:
        fires = int(listing.uses[key])
        usage = f"fires {counted(fires, 'time')}" if fires else "does not fire"
        if count := _training_count(listing, key):
            usage += f"\n{count} in training"
        self.details.show_token(listing.opened, int(listing.ids[key]), usage, rule=key)
        return f"merge #{key + 1} fires"


def _bytes(listing: BrowserRows, rule: int) -> str:
    data = listing.opened.pipeline.vocabulary.bytes_of(int(listing.ids[rule]))
    return hex_bytes(data[:_MAX_BYTES_SHOWN])


def _training_count(listing: BrowserRows, rule: int) -> str:
    counts = listing.opened.checkpoint.merge_counts
    return f"{counts[rule]:,}" if counts else ""

"""The Merges page: every rule, in the order of its priority."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inspector.display import counted
from inspector.engine.arrays import Indices, Spans, indices
from inspector.engine.encoding import Encoding
from inspector.engine.models.bpe.merge_table import MergeTable
from inspector.gui.controls.table import Column
from inspector.gui.session import Opened, Session
from inspector.gui.tokens.browser import Browser
from inspector.gui.tokens.browser_rows import BrowserRows


class MergesPage(Browser):
    """A browser of the merge rules. A row's key is its rule's index, which is one less than the rank shown."""

    name = "merges"
    noun = "merge"

    def __init__(self, session: Session) -> None:
        columns = [
            Column(
                "Rank",
                lambda rule: str(rule + 1),
                width=78,
                tip="The merge's priority. Where several could be used, the lowest rank goes first.",
                number=True,
            ),
            self._token_column(
                "Left",
                lambda table: table.lefts,
                width=120,
                colour=0,
                tip="The first of the two tokens joined",
            ),
            self._token_column(
                "Right", lambda table: table.rights, width=120, colour=3, tip="The token that follows it"
            ),
            self._token_column(
                "Result",
                lambda table: table.results,
                width=170,
                colour=1,
                tip="The token that the two become",
            ),
            Column(
                "ID",
                self.cell(lambda listing, rule: str(listing.ids[rule])),
                width=72,
                tip="The number that the model gets for the result",
                number=True,
            ),
            self.uses_column(
                "How often this merge is used for the text on the Inspect page, "
                "even where a later merge takes its result"
            ),
            Column(
                "In training",
                self.cell(_training_count),
                width=96,
                tip="How often the pair occurred in the training corpus when it was merged",
                number=True,
                falling=True,
            ),
            self.corpus_column(
                "How often this merge is used for the files on the Corpus page, "
                "even where a later merge takes its result"
            ),
            self.bytes_column(width=110),
        ]
        super().__init__(session, columns, groups={})
        session.tokenizer_changed.connect(self._choose_columns)
        self._choose_columns()

    def _choose_columns(self) -> None:
        """Show training counts only if there are any, and lead to the Vocabulary page if there are no merges."""
        checkpoint = self.session.checkpoint
        model = checkpoint.pipeline.definition.model if checkpoint else None
        self.show_column("In training", bool(checkpoint and checkpoint.merge_counts))
        self.to_vocabulary.setVisible(not (model and model.has_merges))
        self.note.say(model.merges_note() if model else "")

    def _token_column(
        self, title: str, tokens: Callable[[MergeTable], Indices], *, width: int, colour: int, tip: str
    ) -> Column:
        """Return a column of chips. `tokens` picks the array of the merge table that it shows."""

        def token(rule: int) -> int:
            return int(tokens(self.listing.opened.graph.table)[rule]) if self.listing else 0

        return Column(
            title,
            lambda rule: self.token_text(token(rule)),
            width=width,
            tip=tip,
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
            "Uses": fires,
            "In training": indices(opened.checkpoint.merge_counts or ranks),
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
    def uses_from(opened: Opened, counts: Indices) -> Indices:
        return opened.graph.fires(counts)

    @staticmethod
    def places(listing: BrowserRows, key: int) -> Spans:
        return listing.opened.graph.places(key, listing.encoding)

    def describe(self, listing: BrowserRows, key: int) -> str:
        uses = int(listing.uses[key])
        usage = f"used {counted(uses, 'time')}" if uses else "not used"
        if count := _training_count(listing, key):
            usage += f"\n{count} in training"
        self.details.show_token(listing.opened, int(listing.ids[key]), usage, rule=key)
        return f"merge #{key + 1} is used"


def _training_count(listing: BrowserRows, rule: int) -> str:
    counts = listing.opened.checkpoint.merge_counts
    return f"{counts[rule]:,}" if counts else ""

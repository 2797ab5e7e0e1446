"""A model's embedding table."""

import logging
from dataclasses import replace
from functools import cached_property
from operator import index
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from inspector.api.tokenizer import Tokenizer, opened
from inspector.checkpoint.whole import Checkpoint
from inspector.display import harmless
from inspector.errors import InspectorError
from inspector.library import hub_weights
from inspector.paths import StrPath
from inspector.progress import finish
from inspector.weights import arithmetic, scan
from inspector.weights import embeddings as table_rows

if TYPE_CHECKING:
    from inspector.weights.tables import Tables


class Embeddings:
    """The table that turns each ID into a vector. Get one from `embeddings`. Rows are read as they are needed."""

    def __init__(self, checkpoint: Checkpoint, tables: "Tables") -> None:
        self._checkpoint = checkpoint
        self._tables = tables

    def __repr__(self) -> str:
        table = self._tables.input
        return (
            f"<Embeddings of {self._checkpoint.name!r}: {table.rows:,} × {table.width:,}, {table.type_name}>"
        )

    @cached_property
    def _loaded(self) -> table_rows.Embeddings:
        return finish(table_rows.load(self._tables, self._checkpoint.pipeline.vocabulary))

    @cached_property
    def _scan(self) -> scan.Scan:
        return finish(scan.scan(self._loaded))

    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows, which may be more than there are tokens, and the width of each."""
        return self._tables.input.rows, self._tables.input.width

    @property
    def tied(self) -> bool:
        """Whether this table also gives the model's output."""
        return self._tables.are_tied()

    def row(self, id: int) -> NDArray[np.float32]:
        """Return the input row for the token with this `id`."""
        return table_rows.row_of(self._tables.input, _whole_number(id, "An ID"))

    def neighbours(self, id: int | str, count: int = 10) -> list[tuple[int, float]]:
        """Return the nearest other tokens, each as its ID and the cosine of the two centred rows.

        Args:
            id: A token's ID, or words to add and subtract, as in "king - man + woman".
            count: How many to return.
        """
        if _whole_number(count, "The count") < 0:
            raise InspectorError(f"The count is {count}. Give one from 0 up.")
        if not isinstance(id, str):
            return finish(self._loaded.neighbours(_whole_number(id, "An ID"), count))
        terms = list(arithmetic.terms_of(id, self._checkpoint.pipeline))
        return finish(arithmetic.nearest_to_sum(self._loaded, terms, count))

    def under_trained(self) -> list[tuple[int, float]]:
        """Return every token's ID and score, the most suspect first. `method` says what the score is."""
        order = self._scan.order
        return list(zip(order.tolist(), self._scan.scores[order].tolist(), strict=True))

    @property
    def method(self) -> str:
        """How `under_trained` scores this model's rows."""
        return self._scan.method


def _whole_number(value: int, what: str) -> int:
    try:
        return index(value)
    except TypeError:
        raise InspectorError(
            f"{what} must be a whole number, and this one is {type(value).__name__}."
        ) from None


def embeddings(source: Tokenizer | StrPath, *, tensor: str | None = None) -> Embeddings:
    """Open a model's embedding table, from safetensors or GGUF.

    Args:
        source: A Tokenizer, or a folder, a GGUF or a hub ID. Of a model on the hub only the tables are
            fetched, once, after the logger "inspector" has said how large they are.
        tensor: The input table's name, where it is none that we know.
    """
    checkpoint = opened(source)._checkpoint
    if remote := hub_weights.to_fetch(checkpoint):
        fetch = finish(hub_weights.plan_fetch(remote, checkpoint.definition.next_id, tensor))
        logging.getLogger("inspector").warning("%s", harmless(fetch.describe()))
        checkpoint = replace(checkpoint, fetched_tables=finish(hub_weights.fetch_tables(fetch)))
    tables = checkpoint.find_tables(tensor)
    tables.input.refuse_unless_whole()
    return Embeddings(checkpoint, tables)

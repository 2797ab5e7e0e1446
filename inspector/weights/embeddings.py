"""An input table that has been gone through once, so that its rows can be compared."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from inspector.engine.arrays import Mask
from inspector.engine.vocabulary import Vocabulary
from inspector.errors import InspectorError
from inspector.progress import Progress, Work
from inspector.weights.number_types import Floats
from inspector.weights.scoring import lengths
from inspector.weights.tables import Tables
from inspector.weights.tensor import Tensor

_MOST_HELD_VALUES = 2**26  # A table of up to 256 MB stays in memory. A larger one is read for each query.

Neighbours = list[tuple[int, float]]  # IDs with their cosines, nearest first


def row_of(table: Tensor, token_id: int) -> Floats:
    if not 0 <= token_id < table.rows:
        raise InspectorError(
            f"The table has {table.rows:,} rows, so none for the ID {token_id}. Choose another."
        )
    row: Floats = table.read(token_id, token_id + 1)[0]
    return row


def unit(rows: Floats) -> Floats:
    """Scale each row to a length of 1. A zero or a damaged row becomes zeros, and so is like no other."""
    row_lengths = lengths(rows)[:, None]
    is_usable = np.isfinite(row_lengths) & (row_lengths > 0)
    scaled: Floats = np.divide(rows, row_lengths, out=np.zeros_like(rows), where=is_usable)
    return scaled


@dataclass(frozen=True, kw_only=True, eq=False)
class Embeddings:
    """A model's tables, with the mean and the lengths of the input rows.

    Rows are compared after taking the mean away. Rows that were never trained lie close to it, and would
    otherwise be among the nearest to everything.
    """

    tables: Tables
    vocabulary: Vocabulary
    mean: Floats
    lengths: Floats  # NaN for a damaged row
    edges: Floats  # each row's first and last value, which tell most rows of equal length apart
    held: Floats | None  # the whole table, if it is small

    @property
    def table(self) -> Tensor:
        return self.tables.input

    @property
    def is_comparable(self) -> Mask:
        """Which rows belong to a token, and are neither zero nor damaged."""
        has_token = np.zeros(self.table.rows, bool)
        has_token[self.vocabulary.ids[self.vocabulary.ids < self.table.rows]] = True
        return has_token & np.isfinite(self.lengths) & (self.lengths > 0)

    def for_vocabulary(self, vocabulary: Vocabulary) -> "Embeddings":
        """Return the same table under an edited vocabulary. Only rows that join or leave the mean are read."""
        is_whole = np.isfinite(self.lengths)
        old_end = min(len(self.vocabulary.spellings), self.table.rows)
        new_end = min(len(vocabulary.spellings), self.table.rows)
        if old_end == new_end:
            return replace(self, vocabulary=vocabulary)
        first, last = sorted((old_end, new_end))
        change = np.zeros(self.table.width)
        for start, stop in self.table.block_ranges():
            start, stop = max(start, first), min(stop, last)
            if start < stop:
                change += self.table.read(start, stop)[is_whole[start:stop]].sum(axis=0)
        total = self.mean * is_whole[:old_end].sum() + (change if new_end > old_end else -change)
        mean = (total / max(is_whole[:new_end].sum(), 1)).astype(np.float32)
        return replace(self, vocabulary=vocabulary, mean=mean)

    def blocks(self) -> Iterator[tuple[int, Floats]]:
        """Yield the table a block at a time, each with the ID of its first row."""
        for start, stop in self.table.block_ranges():
            yield start, self.table.read(start, stop) if self.held is None else self.held[start:stop]

    def rows(self, ids: Sequence[int]) -> Floats:
        return np.array([row_of(self.table, token_id) for token_id in ids], np.float32).reshape(
            -1, self.table.width
        )

    def directions(self, ids: Sequence[int]) -> Floats:
        """Return the centred rows, each with a length of 1."""
        return unit(self.rows(ids) - self.mean)

    def similarities(self, ids: Sequence[int]) -> Floats:
        directions = self.directions(ids)
        return directions @ directions.T

    def neighbours(self, token_id: int, count: int) -> Work[Neighbours]:
        return (yield from self.nearest(self.directions([token_id])[0], count, leave_out=[token_id]))

    def nearest(self, direction: Floats, count: int, leave_out: Collection[int] = ()) -> Work[Neighbours]:
        """Return the tokens whose centred rows point most nearly this way. There are none for a zero."""
        query = unit(direction[None])[0]
        if not query.any():
            return []
        cosines: Floats = np.empty(self.table.rows, np.float32)
        for start, rows in self.blocks():
            yield Progress("Comparing the rows", start, self.table.rows, "rows")
            cosines[start : start + len(rows)] = self._cosines(rows, start, query)
        is_candidate = self.is_comparable & np.isfinite(cosines)
        is_candidate[list(leave_out)] = False
        candidates = np.flatnonzero(is_candidate)
        best = candidates[np.argsort(-cosines[candidates], kind="stable")[:count]]
        return list(zip(best.tolist(), np.clip(cosines[best], -1, 1).tolist(), strict=True))

    def _cosines(self, rows: Floats, start: int, query: Floats) -> Floats:
        """Centring every row would copy the table, so the sums are multiplied out: |r - m|² = |r|² - 2r·m + |m|²."""
        row_lengths = self.lengths[start : start + len(rows)]
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            squared_lengths = row_lengths**2 - 2 * (rows @ self.mean) + self.mean @ self.mean
            return np.asarray((rows @ query - self.mean @ query) / np.sqrt(squared_lengths), np.float32)


def load(tables: Tables, vocabulary: Vocabulary) -> Work[Embeddings]:
    """Go through the input table once. The mean is of the tokens' rows, less any that are damaged."""
    table = tables.input
    table.refuse_unless_whole()
    held = (
        np.empty((table.rows, table.width), np.float32)
        if table.rows * table.width <= _MOST_HELD_VALUES
        else None
    )
    row_lengths = np.empty(table.rows, np.float32)
    edges = np.empty((table.rows, 2), np.float32)
    total = np.zeros(table.width)
    count = 0
    for start, stop in table.block_ranges():
        yield Progress("Reading the table", start, table.rows, "rows")
        rows = table.read(start, stop)
        if held is not None:
            held[start:stop] = rows
        row_lengths[start:stop] = lengths(rows)
        edges[start:stop] = rows[:, [0, -1]]
        counts = np.isfinite(row_lengths[start:stop]) & (np.arange(start, stop) < len(vocabulary.spellings))
        counted_rows = rows if counts.all() else rows[counts]
        total += np.ones(len(counted_rows), np.float32) @ counted_rows  # This is faster than `sum`.
        count += len(counted_rows)
    row_lengths[~np.isfinite(row_lengths)] = np.nan
    mean = (total / max(count, 1)).astype(np.float32)
    return Embeddings(
        tables=tables, vocabulary=vocabulary, mean=mean, lengths=row_lengths, edges=edges, held=held
    )

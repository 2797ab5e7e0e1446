"""BPE on many short segments at once. Each is a column of a grid, and each round makes one merge in every column."""

import numpy as np

from inspector.engine.arrays import Indices
from inspector.engine.models.bpe.merge_table import MergeTable

_PLACE_BITS = 8
LONGEST = (1 << _PLACE_BITS) - 2
_CELLS = 1 << 18  # in one grid, which then stays in the processor's cache
_FEWEST_COLUMNS = 24  # With fewer, a round costs more than their merges do one by one.
_NONE = -1


class _Grid:
    """Cells are numbered row by row. An empty row above and below spares the edges any special case."""

    def __init__(self, table: MergeTable, symbols: Indices) -> None:
        self._table, (self._height, self._width) = table, symbols.shape
        self.symbols = np.pad(symbols, ((1, 1), (0, 0)), constant_values=_NONE).ravel()
        cells = np.arange(len(self.symbols))
        self._below, self._above = cells + self._width, cells - self._width
        self._rows = np.arange(self._height + 2, dtype=np.uint8).repeat(self._width)
        self._rules = np.empty(len(cells), np.int32)
        # A pair's priority and then its row, so that the least in a column is the merge to make.
        self._no_merge = len(table) << _PLACE_BITS
        self._keys = np.full(len(cells), self._no_merge, np.min_scalar_type(len(table) + 2 << _PLACE_BITS))
        self._rank(
            np.flatnonzero(np.minimum(self.symbols[: -self._width], self.symbols[self._width :]) != _NONE)
        )

    def _rank(self, cells: Indices) -> None:
        rules = self._table.rules_for(self.symbols.take(cells), self.symbols.take(self._below.take(cells)))
        self._rules[cells] = rules
        # NO_RULE is all ones, so it stays the greatest however narrow the keys are.
        priorities = self._table.priorities(rules).astype(self._keys.dtype)
        self._keys[cells] = priorities << _PLACE_BITS | self._rows.take(cells)

    def best_cells(self) -> Indices:
        """Return the cell at which each column that is not finished merges next."""
        best = self._keys.reshape(-1, self._width).min(axis=0)
        columns = np.flatnonzero(best < self._no_merge)
        rows = (best.take(columns) & (1 << _PLACE_BITS) - 1).astype(np.intp)
        cells: Indices = rows * self._width + columns
        return cells

    def merge(self, cells: Indices) -> None:
        taken = self._below.take(cells)
        self.symbols[cells], self.symbols[taken] = self._table.results.take(self._rules.take(cells)), _NONE
        self._keys[taken] = self._no_merge
        self._below[cells] = following = self._below.take(taken)
        self._above[following] = cells
        self._rank(np.concatenate((cells, self._above.take(cells))))


def _merge_alike(
    table: MergeTable, symbols: Indices, starts: Indices, lengths: Indices, merged: Indices
) -> None:
    rows = np.arange(lengths.max())[:, None]
    places, filled = starts + rows, rows < lengths
    grid = _Grid(table, np.where(filled, symbols.take(places, mode="clip"), _NONE))
    while len(cells := grid.best_cells()) >= _FEWEST_COLUMNS:
        grid.merge(cells)
    merged[places[filled]] = grid.symbols.reshape(-1, len(starts))[1:-1][filled]
    for column in (cells % len(starts)).tolist():
        left = starts[column] + np.flatnonzero(merged[starts[column] :][: lengths[column]] != _NONE)
        merged[left] = table.merge(merged[left].tolist())


def merge_short(
    table: MergeTable, symbols: Indices, starts: Indices, lengths: Indices, merged: Indices
) -> None:
    """Write what `table.merge` gives for these segments into `merged`. Those of like length share a grid."""
    merged[starts] = symbols[starts]
    order = np.flatnonzero(lengths > 1)
    order = order[np.argsort(lengths[order].astype(np.uint8), kind="stable")]
    starts, lengths = starts[order], lengths[order]
    while len(starts):
        # The longest go first, with as many as fit the grid and fill at least half of their columns.
        first = max(len(starts) - _CELLS // lengths[-1], np.searchsorted(lengths, lengths[-1] // 2, "right"))
        _merge_alike(table, symbols, starts[first:], lengths[first:], merged)
        starts, lengths = starts[:first], lengths[:first]

"""BPE on many short segments at once. Each is a column of a grid, and each round makes one merge in every column."""

import numpy as np

from inspector.engine.arrays import Indices
from inspector.engine.models.bpe.merge_table import MergeTable

_ROW_BITS = 8
_ROW_MASK = (1 << _ROW_BITS) - 1
LONGEST = (1 << _ROW_BITS) - 2  # symbols in a segment, which with the two empty rows fill the row bits
_MAX_CELLS = 1 << 18  # in one grid, which then stays in the processor's cache
_FEWEST_COLUMNS = 24  # With fewer, a round costs more than their merges do one by one.
_EMPTY = -1


class _Grid:
    """Segments that are being merged side by side, one in each column.

    Cells are numbered row by row. An empty row above and below spares the edges any special case.
    A cell's key is the priority of its pair with the next symbol, followed by its row. The least key in
    a column is therefore the lowest rule at its leftmost place: the very merge that `MergeTable.merge`
    makes next. Columns never affect each other, so a round can make that merge in all of them.
    """

    def __init__(self, table: MergeTable, symbols: Indices) -> None:
        height, width = symbols.shape
        self._table = table
        self._width = width
        self.symbols = np.pad(symbols, ((1, 1), (0, 0)), constant_values=_EMPTY).ravel()
        cells = np.arange(len(self.symbols))
        # Each column is a doubly linked list, which skips the cells that merges have emptied.
        self._below = cells + width
        self._above = cells - width
        self._rows = np.arange(height + 2, dtype=np.uint8).repeat(width)
        self._rules = np.empty(len(cells), np.int32)
        self._no_merge = len(table) << _ROW_BITS  # the least key that stands for no rule
        key_type = np.min_scalar_type((len(table) + 2) << _ROW_BITS)
        self._keys = np.full(len(cells), self._no_merge, key_type)
        starts_pair = np.minimum(self.symbols[:-width], self.symbols[width:]) != _EMPTY
        self._update_keys(np.flatnonzero(starts_pair))

    def _update_keys(self, cells: Indices) -> None:
        rules = self._table.rules_for(self.symbols.take(cells), self.symbols.take(self._below.take(cells)))
        self._rules[cells] = rules
        # NO_RULE is all ones, so it stays the greatest however narrow the keys are.
        priorities = self._table.priorities(rules).astype(self._keys.dtype)
        self._keys[cells] = (priorities << _ROW_BITS) | self._rows.take(cells)

    def best_cells(self) -> Indices:
        """Return the cell at which each column that is not finished merges next."""
        best = self._keys.reshape(-1, self._width).min(axis=0)
        columns = np.flatnonzero(best < self._no_merge)
        rows = (best.take(columns) & _ROW_MASK).astype(np.intp)
        cells: Indices = rows * self._width + columns
        return cells

    def merge(self, cells: Indices) -> None:
        """Join each of these cells with the next symbol of its column."""
        taken = self._below.take(cells)
        self.symbols[cells] = self._table.results.take(self._rules.take(cells))
        self.symbols[taken] = _EMPTY
        self._keys[taken] = self._no_merge
        following = self._below.take(taken)
        self._below[cells] = following
        self._above[following] = cells
        self._update_keys(np.concatenate((cells, self._above.take(cells))))


def _merge_in_one_grid(
    table: MergeTable, symbols: Indices, starts: Indices, lengths: Indices, merged: Indices
) -> None:
    rows = np.arange(lengths.max())[:, None]
    places = starts + rows
    filled = rows < lengths
    grid = _Grid(table, np.where(filled, symbols.take(places, mode="clip"), _EMPTY))
    cells = grid.best_cells()
    while len(cells) >= _FEWEST_COLUMNS:
        grid.merge(cells)
        cells = grid.best_cells()
    merged[places[filled]] = grid.symbols.reshape(-1, len(starts))[1:-1][filled]

    unfinished_columns = cells % len(starts)
    for column in unfinished_columns.tolist():
        start = starts[column]
        remaining = start + np.flatnonzero(merged[start : start + lengths[column]] != _EMPTY)
        merged[remaining] = table.merge(merged[remaining].tolist())


def merge_short(
    table: MergeTable, symbols: Indices, starts: Indices, lengths: Indices, merged: Indices
) -> None:
    """Write what `table.merge` gives for these segments into `merged`. Those of like length share a grid."""
    merged[starts] = symbols[starts]  # This is all there is to do for a segment of one symbol.
    order = np.flatnonzero(lengths > 1)
    order = order[np.argsort(lengths[order].astype(np.uint8), kind="stable")]
    starts, lengths = starts[order], lengths[order]
    while len(starts):
        # The longest go first, with as many as fit the grid and fill at least half of their columns.
        height = lengths[-1]
        first_that_fits = len(starts) - _MAX_CELLS // height
        first_long_enough = np.searchsorted(lengths, height // 2, "right")
        first = max(first_that_fits, first_long_enough)
        _merge_in_one_grid(table, symbols, starts[first:], lengths[first:], merged)
        starts, lengths = starts[:first], lengths[:first]

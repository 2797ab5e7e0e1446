"""Adding up tables of different strings, each of which has some counts."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from inspector.engine.arrays import Indices
from inspector.engine.text.strings import Strings
from inspector.parallel import on_threads

# Large tables are added up a range of lengths at a time, which takes a fraction of the memory.
_LENGTH_EDGES = (6, 8, 10, 12, 14, 16, 20, 25, 32, 64)
_MAX_STRINGS_AT_ONCE = 100_000


def sums(places: Indices, values: Indices | None) -> Indices:
    """Add each value to its place, or with None count the places.

    The sums pass through 64-bit floats, which hold every whole number up to 2^53 exactly.
    """
    return np.bincount(places, values).astype(np.int64, copy=False)


def add_up(tables: Sequence[Strings], *columns: Sequence[Indices]) -> tuple[Strings, list[Indices]]:
    """Return each string once, with its sum in each column. A column has an array for each table.

    The tables have their short strings first, as `Strings.distinct` leaves them, and so has the result.
    """
    edges = _LENGTH_EDGES if sum(map(len, tables)) > _MAX_STRINGS_AT_ONCE else ()
    ranges_by_table = [
        [slice(*ends) for ends in pairwise([0, *np.searchsorted(table.lengths, edges).tolist(), len(table)])]
        for table in tables
    ]

    def add_up_range(ranges: Sequence[slice]) -> tuple[Strings, list[Indices]]:
        distinct, places = Strings.joined(
            [table[rows] for table, rows in zip(tables, ranges, strict=True)]
        ).distinct()
        values = (
            np.concatenate([counts[rows] for counts, rows in zip(column, ranges, strict=True)])
            for column in columns
        )
        return distinct, [sums(places, each) for each in values]

    strings, totals = zip(*on_threads(add_up_range, list(zip(*ranges_by_table, strict=True))), strict=True)
    return Strings.joined(strings), [np.concatenate(column) for column in zip(*totals, strict=True)]

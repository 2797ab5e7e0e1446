"""A list of merges that is kept as numbers: spelling out 200,000, and looking them up again, takes half a second."""

from collections.abc import Iterator, Mapping, Sequence
from typing import overload

import numpy as np

from inspector.engine.arrays import Indices


class NumberedMerges(Sequence[tuple[str, str]]):
    """A sequence of (left, right) merges that are spelled out only when they are read.

    Each row has a merge's left part, right part and result, as places in `spellings`.

    >>> list(NumberedMerges(["a", "b", "ab"], np.array([[0, 1, 2]])))
    [('a', 'b')]
    """

    def __init__(self, spellings: Sequence[str], rows: Indices) -> None:
        self._spellings = spellings
        self._rows = rows

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, rule: int) -> tuple[str, str]: ...
    @overload
    def __getitem__(self, rule: slice) -> "NumberedMerges": ...
    def __getitem__(self, rule: int | slice) -> "tuple[str, str] | NumberedMerges":
        if isinstance(rule, slice):
            return NumberedMerges(self._spellings, self._rows[rule])
        left, right, _ = self._rows[rule].tolist()
        return self._spellings[left], self._spellings[right]

    def __iter__(self) -> Iterator[tuple[str, str]]:
        lefts = map(self._spellings.__getitem__, self._rows[:, 0].tolist())
        rights = map(self._spellings.__getitem__, self._rows[:, 1].tolist())
        return zip(lefts, rights, strict=True)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def ids(self, tokens: Mapping[str, int]) -> Indices:
        """Return the left parts, the right parts and the results, by ID."""
        return np.array([tokens[spelling] for spelling in self._spellings], np.int32).take(self._rows.T)

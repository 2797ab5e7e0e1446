"""A list of merges that is kept as numbers: spelling out 200,000, and looking them up again, takes half a second."""

from collections.abc import Iterator, Mapping, Sequence
from typing import overload

import numpy as np

from inspector.engine.arrays import Indices


class NumberedMerges(Sequence[tuple[str, str]]):
    """Each row has a merge's left part, right part and result, as places in `spellings`.

    >>> list(NumberedMerges(["a", "b", "ab"], np.array([[0, 1, 2]])))
    [('a', 'b')]
    """

    def __init__(self, spellings: Sequence[str], rows: Indices) -> None:
        self._spellings, self._rows = spellings, rows

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, rule: int) -> tuple[str, str]: ...
    @overload
    def __getitem__(self, rule: slice) -> "NumberedMerges": ...
    def __getitem__(self, rule: int | slice) -> "tuple[str, str] | NumberedMerges":
        if isinstance(rule, slice):
            return NumberedMerges(self._spellings, self._rows[rule])
        return self._spellings[self._rows[rule, 0]], self._spellings[self._rows[rule, 1]]

    def __iter__(self) -> Iterator[tuple[str, str]]:
        lefts, rights = (map(self._spellings.__getitem__, part.tolist()) for part in self._rows.T[:2])
        return zip(lefts, rights, strict=True)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def ids(self, tokens: Mapping[str, int]) -> Indices:
        """Return the left parts, the right parts and the results, by ID."""
        return np.array([tokens[spelling] for spelling in self._spellings], np.int32).take(self._rows.T)

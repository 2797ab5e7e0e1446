"""Counting the distinct pieces of a corpus: a map over blocks of text, and a fold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inspector.engine.arrays import Indices, indices
from inspector.engine.splitter import Splitter
from inspector.engine.strings import Strings

_SMALLEST_FOLD = 200_000  # pieces


@dataclass(frozen=True)
class PieceCounts:
    pieces: Strings
    counts: Indices

    @classmethod
    def folded(cls, parts: Sequence["PieceCounts"]) -> "PieceCounts":
        pieces, places = Strings.joined([part.pieces for part in parts]).distinct()
        counts = np.zeros(len(pieces), np.int64)
        np.add.at(counts, places, np.concatenate([indices(), *(part.counts for part in parts)]))
        return cls(pieces, counts)


def count_block(splitter: Splitter, text: str) -> PieceCounts:
    pieces = splitter.split(text)
    distinct, places = Strings.cut_from(pieces.text, pieces.starts, pieces.ends).distinct()
    return PieceCounts(distinct, np.bincount(places, minlength=len(distinct)))


class Tally:
    """Adds up the counts of blocks, in memory that follows the number of distinct pieces."""

    def __init__(self) -> None:
        self._parts = [PieceCounts.folded([])]
        self._waiting = 0

    def add(self, part: PieceCounts) -> None:
        self._parts.append(part)
        self._waiting += len(part.counts)
        # Folding only when as much is waiting as is folded keeps the total work linear.
        if self._waiting > max(len(self._parts[0].counts), _SMALLEST_FOLD):
            self.total()

    def total(self) -> PieceCounts:
        if self._waiting:
            self._parts, self._waiting = [PieceCounts.folded(self._parts)], 0
        return self._parts[0]

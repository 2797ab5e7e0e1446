"""Choosing the next pairs to merge: by frequency, or by WordPiece's likelihood score."""

import numpy as np
from numpy.typing import NDArray

from inspector.engine.arrays import Indices, indices
from inspector.training.merges.pairs import Pairs, with_room


class Queue:
    """The best pairs in order: the highest count first, and on a tie the smallest (left, right).

    Only a short list is kept. It holds every pair that is at least as good as a floor, and is
    filled again when it runs dry.
    """

    def __init__(self, pairs: Pairs, min_count: int, length: int = 2048) -> None:
        self._pairs, self._min_count, self._length = pairs, max(min_count, 1), length
        self._listed, self._seen = indices(), pairs.size
        self._floor = (0, 0)

    def best(self) -> Indices:
        listed = np.append(self._listed, np.arange(self._seen, self._pairs.size))
        counts, (floor_count, floor_key) = self._pairs.counts[listed], self._floor
        listed = listed[
            (counts > floor_count) | (counts == floor_count) & (self._pairs.keys[listed] <= floor_key)
        ]
        self._listed, self._seen = self._sorted(listed), self._pairs.size
        if not len(self._listed):
            self._refill()
        return self._listed

    def merged(self, left: int, right: int, fired: int) -> None:
        """Counts are read afresh each time, so there is nothing to note."""

    def _sorted(self, pairs: Indices) -> Indices:
        return pairs[np.lexsort((self._pairs.keys[pairs], -self._pairs.counts[pairs]))]

    def _refill(self) -> None:
        counts = self._pairs.counts
        live = np.flatnonzero(counts[: self._pairs.size] >= self._min_count)
        if len(live) > self._length:
            lowest = np.partition(counts[live], -self._length)[-self._length]
            tied = live[counts[live] == lowest]
            if len(tied) > self._length:
                tied = tied[np.argpartition(self._pairs.keys[tied], self._length)[: self._length]]
            live = np.append(live[counts[live] > lowest], tied)
        self._listed = self._sorted(live)
        if len(live):
            self._floor = (int(counts[self._listed[-1]]), int(self._pairs.keys[self._listed[-1]]))


class LikelihoodQueue:
    """The best pair by freq(xy) / (freq(x) · freq(y)), and on a tie the smallest (left, right).

    A merge changes the count and the score only of pairs that have one of its two symbols, or the new one.
    """

    def __init__(self, pairs: Pairs, min_count: int) -> None:
        self._pairs, self._min_count = pairs, max(min_count, 1)
        self._frequencies = pairs.symbol_counts().astype(np.float64)
        self._symbols = len(self._frequencies)
        self.scores: NDArray[np.float64] = np.zeros(1)
        self._with_symbol: dict[int, list[Indices]] = {}
        self._seen, self._stale = 1, list[int]()

    def merged(self, left: int, right: int, fired: int) -> None:
        self._frequencies = with_room(self._frequencies, self._symbols + 1)
        self._frequencies[self._symbols] = fired
        np.subtract.at(self._frequencies, [left, right], fired)
        self._symbols += 1

    def _index(self, rows: Indices) -> None:
        keys = self._pairs.keys[rows]
        symbols = np.concatenate((keys >> 32, keys & 0xFFFFFFFF))
        order = np.argsort(symbols, kind="stable")
        firsts = np.flatnonzero(np.diff(symbols[order], prepend=-1))
        for symbol, group in zip(
            symbols[order[firsts]].tolist(), np.split(np.tile(rows, 2)[order], firsts)[1:], strict=True
        ):
            self._with_symbol.setdefault(symbol, []).append(group)

    def _live_with(self, symbol: int) -> Indices:
        """Return the pairs with this symbol, and forget those that can never be merged."""
        rows = np.concatenate(self._with_symbol[symbol])
        self._with_symbol[symbol] = [rows[self._pairs.counts[rows] >= self._min_count]]
        return rows

    def best(self) -> Indices:
        pairs, new = self._pairs, np.arange(self._seen, self._pairs.size)
        self._index(new)
        rows, self._seen = np.concatenate([new, *map(self._live_with, self._stale)]), pairs.size
        keys, counts = pairs.keys[rows], pairs.counts[rows]
        products = self._frequencies[keys >> 32] * self._frequencies[keys & 0xFFFFFFFF]
        self.scores = with_room(self.scores, pairs.size)
        self.scores[rows] = np.where(counts >= self._min_count, counts / np.maximum(products, 1), 0)
        scores = self.scores[: pairs.size]
        if not (highest := scores.max()):
            return indices()
        tied = np.flatnonzero(scores == highest)
        winner = tied[pairs.keys[tied].argmin()]
        self._stale = list(divmod(int(pairs.keys[winner]), 1 << 32))
        return indices([winner])

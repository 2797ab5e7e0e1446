"""Choosing the next pairs to merge: by frequency, or by WordPiece's likelihood score."""

import numpy as np
from numpy.typing import NDArray

from inspector.engine.arrays import Indices, indices
from inspector.training.merges.pairs import Pairs, symbols_of, with_room


class Queue:
    """The best pairs in order: the highest count first, and on a tie the smallest (left, right).

    Only a short list is kept. It holds every pair that is at least as good as a floor, and is filled
    again when it runs dry. That is exact because counts only fall: no pair below the floor can rise
    above it, and each new pair is looked at once.
    """

    def __init__(self, pairs: Pairs, min_count: int, length: int = 2048) -> None:
        self._pairs = pairs
        self._min_count = max(min_count, 1)
        self._length = length
        self._listed = indices()
        self._rows_seen = pairs.size
        # The floor is the count and the key of the worst pair at the last refill.
        self._floor_count = 0
        self._floor_key = 0

    def best(self) -> Indices:
        """Return the rows of the best pairs, in order. There are none when no pair is frequent enough."""
        rows = np.append(self._listed, np.arange(self._rows_seen, self._pairs.size))
        self._rows_seen = self._pairs.size
        counts = self._pairs.counts[rows]
        wins_tie = (counts == self._floor_count) & (self._pairs.keys[rows] <= self._floor_key)
        self._listed = self._sorted(rows[(counts > self._floor_count) | wins_tie])
        if not len(self._listed):
            self._refill()
        return self._listed

    def merged(self, left: int, right: int, fired: int) -> None:
        """Counts are read afresh each time, so there is nothing to note."""

    def _sorted(self, rows: Indices) -> Indices:
        return rows[np.lexsort((self._pairs.keys[rows], -self._pairs.counts[rows]))]

    def _refill(self) -> None:
        counts = self._pairs.counts
        rows = np.flatnonzero(counts[: self._pairs.size] >= self._min_count)
        if len(rows) > self._length:
            lowest = np.partition(counts[rows], -self._length)[-self._length]
            tied = rows[counts[rows] == lowest]
            # Late in a run very many pairs share a low count. Only those that win the tie are listed.
            if len(tied) > self._length:
                tied = tied[np.argpartition(self._pairs.keys[tied], self._length)[: self._length]]
            rows = np.append(rows[counts[rows] > lowest], tied)
        self._listed = self._sorted(rows)
        if len(rows):
            worst = self._listed[-1]
            self._floor_count = int(counts[worst])
            self._floor_key = int(self._pairs.keys[worst])


class LikelihoodQueue:
    """The best pair by freq(xy) / (freq(x) · freq(y)), and on a tie the smallest (left, right).

    A merge changes the count and the score only of pairs that have one of its two symbols, or the new
    one, so only those are scored again. Scores can rise, so pairs are handed out one at a time.
    """

    def __init__(self, pairs: Pairs, min_count: int) -> None:
        self._pairs = pairs
        self._min_count = max(min_count, 1)
        self._frequencies = pairs.symbol_counts().astype(np.float64)
        self._symbol_count = len(self._frequencies)
        self.scores: NDArray[np.float64] = np.zeros(1)  # for each row of the pairs
        self._rows_by_symbol: dict[int, list[Indices]] = {}
        self._rows_seen = 1  # Row 0 is no pair.
        self._changed_symbols: tuple[int, ...] = ()  # those of the pair that was last handed out

    def best(self) -> Indices:
        """Return the row of the best pair, or none when no pair is frequent enough."""
        pairs = self._pairs
        new_rows = np.arange(self._rows_seen, pairs.size)
        self._rows_seen = pairs.size
        self._index_by_symbol(new_rows)
        self._score(np.concatenate([new_rows, *map(self._rows_with, self._changed_symbols)]))
        scores = self.scores[: pairs.size]
        highest = scores.max()
        if not highest:
            return indices()
        tied = np.flatnonzero(scores == highest)
        winner = tied[pairs.keys[tied].argmin()]
        self._changed_symbols = symbols_of(int(pairs.keys[winner]))
        return indices([winner])

    def merged(self, left: int, right: int, fired: int) -> None:
        """Move the merged occurrences from the two parts to the new symbol."""
        self._frequencies = with_room(self._frequencies, self._symbol_count + 1)
        self._frequencies[self._symbol_count] = fired
        np.subtract.at(self._frequencies, [left, right], fired)
        self._symbol_count += 1

    def _score(self, rows: Indices) -> None:
        lefts, rights = symbols_of(self._pairs.keys[rows])
        counts = self._pairs.counts[rows]
        products = self._frequencies[lefts] * self._frequencies[rights]
        self.scores = with_room(self.scores, self._pairs.size)
        self.scores[rows] = np.where(counts >= self._min_count, counts / np.maximum(products, 1), 0)

    def _index_by_symbol(self, rows: Indices) -> None:
        """File each row under its left symbol and under its right one."""
        symbols = np.concatenate(symbols_of(self._pairs.keys[rows]))
        order = np.argsort(symbols, kind="stable")
        firsts = np.flatnonzero(np.diff(symbols[order], prepend=-1))
        groups = np.split(np.tile(rows, 2)[order], firsts)[1:]
        for symbol, group in zip(symbols[order[firsts]].tolist(), groups, strict=True):
            self._rows_by_symbol.setdefault(symbol, []).append(group)

    def _rows_with(self, symbol: int) -> Indices:
        """Return the pairs with this symbol. Those that have become too rare are returned for the last time."""
        rows = np.concatenate(self._rows_by_symbol[symbol])
        self._rows_by_symbol[symbol] = [rows[self._pairs.counts[rows] >= self._min_count]]
        return rows

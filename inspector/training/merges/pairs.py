"""Every pair of neighbouring symbols in a corpus, with its count and its places."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inspector.engine.arrays import Indices, concatenated_ranges, every_second, offsets
from inspector.engine.arrays.pair_table import ABSENT, PairTable, pair_keys
from inspector.parallel import on_threads

# How often each merge applied, in the words learned from and in those held out.
Fired = tuple[list[int], list[int]]
# Some pairs' keys, counts and numbers of places, and those places.
_Found = tuple[Indices, Indices, Indices, Indices]

_SEPARATOR = -1
_NO_PAIR = 0  # Row 0 is no pair. It absorbs updates, which saves filtering them out.
_PLACES_AT_ONCE = 1 << 19


def with_room(array: NDArray[Any], size: int) -> NDArray[Any]:
    if size <= len(array):
        return array
    grown = np.zeros(size * 3 // 2, array.dtype)
    grown[: len(array)] = array
    return grown


def _sorted_together(
    keys: Indices, places: Indices, key_limit: int, place_limit: int
) -> tuple[Indices, Indices]:
    """Where both fit in one number, a plain sort does it: that is quicker, and leaves each key's places in order."""
    bits = place_limit.bit_length()
    if key_limit << bits >= 2**63:
        order = np.argsort(keys)
        return keys[order], places[order]
    both = keys << bits | places
    both.sort()
    return both >> bits, both & (1 << bits) - 1


class Pairs:
    """The distinct words lie end to end as a linked list, and each place weighs its word's count.

    A pair's count only falls once it exists, so pairs below `min_count` are never stored. Nor are
    those that would make a token of more than `longest` base symbols.
    """

    def __init__(
        self, symbols: Indices, lengths: Indices, weights: Indices, held_weights: Indices, *,
        base: int, min_count: int, longest: int | None,
    ) -> None:  # fmt: skip
        """The last words are held out, one for each of `held_weights`: they are merged but never counted."""
        self._min_count, self._longest = max(min_count, 1), longest
        self._token_lengths = np.ones(base, np.intp)
        self._lay_out(symbols, lengths, np.append(weights, np.zeros_like(held_weights)))
        self._held_weights = np.repeat(held_weights, lengths[len(weights) :] + 1)
        self._first_held = len(self._symbols) - len(self._held_weights)
        self.size = 1
        self.keys, self.counts = np.zeros(1, np.int64), np.zeros(1, np.int64)
        # Pair p was made at the places pool[bounds[p] : bounds[p + 1]]. Stale ones are dropped when read.
        # Each merge adds at most two places, and the system lends no memory for the part never used.
        self._pool, self._bounds = np.empty(3 * len(self._symbols), np.int32), np.zeros(2, np.int64)

    def _lay_out(self, symbols: Indices, lengths: Indices, weights: Indices) -> None:
        size = len(symbols) + len(lengths) + 1
        inside = np.ones(size, bool)
        inside[0] = inside[np.cumsum(lengths + 1)] = False
        # A place's facts lie side by side, so that one fetch from memory brings them all.
        self._symbols, self._next, self._previous, self._pair_at = np.zeros((size, 4), np.int32).T
        self._symbols[~inside], self._symbols[inside] = _SEPARATOR, symbols
        self._next[:] = np.arange(1, size + 1, dtype=np.int32)
        np.subtract(self._next, 2, out=self._previous)
        narrow = weights.astype(np.int32 if weights.max(initial=0) < 2**31 else np.int64)
        self._weights = np.repeat(np.append(narrow, narrow.dtype.type(0)), np.append(lengths + 1, 1))

    def add_first_pairs(self) -> Iterator[int]:
        """Add the pairs a few left symbols at a time, since sorting all at once takes much memory. Yield how many."""
        base = len(self._token_lengths)
        symbols, totals = self._symbols.astype(np.min_scalar_type(-base - 1)), np.zeros(base + 1, np.int64)
        np.add.at(totals, symbols, 1)
        firsts = np.flatnonzero(np.diff(offsets(totals[:base]) // _PLACES_AT_ONCE, prepend=-1)).tolist()

        def find(bounds: tuple[int, int]) -> _Found:
            return self._pairs_at(np.flatnonzero((symbols >= bounds[0]) & (symbols < bounds[1])))

        groups = list(pairwise([*firsts, base]))
        for (_, high), found in zip(groups, on_threads(find, groups), strict=True):
            self._store(*found)
            yield int(totals[:high].sum())

    def merge(self, pairs: Indices) -> Fired:
        """Turn each pair into a new symbol. They must not overlap one another, and only the last may be (x, x)."""
        sizes = self._bounds[pairs + 1] - self._bounds[pairs]
        places = self._pool[concatenated_ranges(self._bounds[pairs], sizes)].astype(np.intp)
        which = np.repeat(np.arange(len(pairs)), sizes)
        live = self._pair_at[places] == pairs[which]
        return self._join(self.keys[pairs], places[live], which[live])

    def force(self, lefts: Indices, rights: Indices) -> Fired:
        """Like `merge`, for pairs however rare. A rare one is not stored, so its places are searched for."""
        places = np.flatnonzero(np.isin(self._symbols, lefts, kind="table"))
        places = places[
            self._previous[self._next[places]] == places
        ]  # Merged-away symbols are still in the array.
        following = self._symbols[self._next[places]]
        places, following = places[following != _SEPARATOR], following[following != _SEPARATOR]
        which = PairTable(lefts, rights, np.arange(len(lefts))).get(self._symbols[places], following)
        order = np.argsort(which, kind="stable")[: np.count_nonzero(which != ABSENT)]
        return self._join(pair_keys(lefts, rights), places[order], which[order].astype(np.intp))

    def symbol_counts(self) -> Indices:
        """Return how often each symbol occurs. It must be called before any merge."""
        real = self._symbols != _SEPARATOR
        return np.bincount(self._symbols[real], self._weights[real], len(self._token_lengths)).astype(
            np.int64
        )

    def words(self) -> Iterator[list[int]]:
        """Yield the words as they now are. This walks the list in Python, so it is for tiny corpora."""
        place, word = 1, list[int]()
        while place < len(self._symbols):
            if self._symbols[place] == _SEPARATOR:
                yield word
                word = []
            else:
                word.append(int(self._symbols[place]))
            place = self._next[place]

    def _join(self, keys: Indices, lefts: Indices, which: Indices) -> Fired:
        """Merge at these places, each of which has the index of its pair in `which`."""
        first_new = len(self._token_lengths)
        new_lengths = self._token_lengths[keys >> 32] + self._token_lengths[keys & 0xFFFFFFFF]
        self._token_lengths = np.append(self._token_lengths, new_lengths)
        if keys[-1] >> 32 == keys[-1] & 0xFFFFFFFF:
            lefts, which = self._without_overlaps(lefts, which, len(keys) - 1)

        rights = self._next[lefts].astype(np.intp)
        for places in (lefts, rights, self._previous[lefts].astype(np.intp)):
            np.subtract.at(self.counts, self._pair_at[places], self._weights[places].astype(np.int64))
            self._pair_at[places] = _NO_PAIR
        self._symbols[lefts] = first_new + which
        self._next[lefts] = following = self._next[rights]
        self._previous[following] = lefts

        preceding = self._previous[lefts]
        symbols = self._symbols[preceding]
        preceding = preceding[(symbols != _SEPARATOR) & (symbols < first_new)]
        self._store(*self._pairs_at(np.concatenate((lefts, preceding))))
        return self._fired(lefts, which, len(keys))

    def _without_overlaps(self, places: Indices, which: Indices, pair: int) -> tuple[Indices, Indices]:
        """In a run such as `aaa` the last pair's places overlap, and merging goes from the left."""
        first = np.searchsorted(which, pair)
        run = np.sort(places[first:])
        run = run[every_second(self._previous[run] == np.append(-1, run[:-1]))]
        return np.append(places[:first], run), which[: first + len(run)]

    def _fired(self, places: Indices, which: Indices, pairs: int) -> Fired:
        held = places >= self._first_held
        own = np.bincount(which, self._weights[places], pairs)
        others = np.bincount(which[held], self._held_weights[places[held] - self._first_held], pairs)
        return own.astype(np.int64).tolist(), others.astype(np.int64).tolist()

    def _pairs_at(self, places: Indices) -> _Found:
        lefts, rights = self._symbols[places], self._symbols[self._next[places]]
        wanted = rights != _SEPARATOR
        if self._longest is not None:
            wanted &= self._token_lengths[lefts] + self._token_lengths[rights] <= self._longest
        base = len(self._token_lengths)
        keys, places = _sorted_together(
            (lefts.astype(np.int64) * base + rights)[wanted], places[wanted], base**2, len(self._symbols)
        )

        firsts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1])[: len(keys)])
        sizes = np.diff(firsts, append=len(keys))
        counts = np.add.reduceat(self._weights[places], firsts, dtype=np.int64)
        kept = counts >= self._min_count
        return (
            pair_keys(*np.divmod(keys[firsts[kept]], base)),
            counts[kept],
            sizes[kept],
            places[np.repeat(kept, sizes)],
        )

    def _store(self, keys: Indices, counts: Indices, sizes: Indices, places: Indices) -> None:
        first, self.size = self.size, self.size + len(keys)
        used = int(self._bounds[first])
        self.keys, self.counts = with_room(self.keys, self.size), with_room(self.counts, self.size)
        self._bounds = with_room(self._bounds, self.size + 1)
        self.keys[first : self.size], self.counts[first : self.size] = keys, counts
        self._bounds[first + 1 : self.size + 1] = used + np.cumsum(sizes)
        self._pool[used : used + len(places)] = places
        self._pair_at[places] = np.repeat(np.arange(first, self.size), sizes)

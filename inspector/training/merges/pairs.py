"""Every pair of neighbouring symbols in a corpus, with its count and its places."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from inspector.engine.arrays import Indices, concatenated_ranges, every_second, indices, offsets
from inspector.engine.arrays.pair_table import ABSENT, PairTable, pair_keys
from inspector.parallel import on_threads

_Key = TypeVar("_Key", int, Indices)
# How often each merge applied, in the words learned from and in those held out.
Fired = tuple[list[int], list[int]]

_SEPARATOR = -1  # lies between words. An unknown character has the same value, so it is in no pair either.
_NO_PAIR = 0  # Row 0 is no pair. It absorbs updates, which saves filtering them out.
_PLACES_AT_ONCE = 1 << 19


class _NewPairs(NamedTuple):
    """Distinct pairs that are about to be stored."""

    keys: Indices
    counts: Indices
    sizes: Indices  # how many places each has
    places: Indices  # of all of them, end to end


def symbols_of(key: _Key) -> tuple[_Key, _Key]:
    """Return the left and the right symbol of a key from `pair_keys`, or of each key in an array."""
    return key >> 32, key & 0xFFFFFFFF


def with_room(array: NDArray[Any], size: int) -> NDArray[Any]:
    """Return the array if it has this size, or else a copy with zeros added and room to spare."""
    if size <= len(array):
        return array
    grown = np.zeros(size * 3 // 2, array.dtype)
    grown[: len(array)] = array
    return grown


def _sorted_by_key(
    keys: Indices, places: Indices, *, key_limit: int, place_limit: int
) -> tuple[Indices, Indices]:
    """Sort both arrays by the keys.

    Where a key and a place fit in one number, those numbers are sorted. That is quicker than
    `argsort`, and leaves each key's places in order.
    """
    place_bits = place_limit.bit_length()
    if key_limit << place_bits >= 2**63:
        order = np.argsort(keys)
        return keys[order], places[order]
    packed = (keys << place_bits) | places
    packed.sort()
    place_mask = (1 << place_bits) - 1
    return packed >> place_bits, packed & place_mask


class Pairs:
    """The distinct words as they are being merged, and a table of the pairs in them.

    The words lie end to end in arrays, as a doubly linked list with separators between them. A *place*
    is an index into those arrays, and weighs as much as its word's count. Each distinct pair has a *row*
    in `keys` and `counts`, and a list of the places of its left symbol, so a merge visits only those.

    A pair's count only falls once it exists, so pairs below `min_count` are never stored. Nor are
    those that would make a token of more than `longest` base symbols.
    """

    def __init__(
        self,
        symbols: Indices,
        lengths: Indices,
        weights: Indices,
        held_weights: Indices,
        *,
        base: int,
        min_count: int,
        longest: int | None,
    ) -> None:
        """Take the words' symbols end to end, their lengths and their counts. `base` is the alphabet's size.

        The last words are held out, one for each of `held_weights`: they are merged but never counted.
        """
        self._min_count = max(min_count, 1)
        self._longest = longest
        self._token_lengths = np.ones(base, np.intp)  # for each symbol so far, in base symbols
        self._lay_out(symbols, lengths, np.append(weights, np.zeros_like(held_weights)))
        self._held_weights = np.repeat(held_weights, lengths[len(weights) :] + 1)
        self._first_held = len(self._symbols) - len(self._held_weights)

        self._word_ends = np.cumsum(lengths + 1)  # the place of the separator after each word
        # The places that the last round of merges joined, and for each the number of its merge in that round.
        self.last_joined = (indices(), indices())

        self.size = 1  # the rows in use, of which the first is _NO_PAIR
        self.keys = np.zeros(1, np.int64)
        self.counts = np.zeros(1, np.int64)
        # Row r was made at the places pool[bounds[r] : bounds[r + 1]]. Stale ones are dropped when read.
        self._bounds = np.zeros(2, np.int64)
        # A merge removes one symbol and makes at most two pairs, so the pool cannot overflow. The part
        # that is never written takes no real memory.
        self._pool = np.empty(3 * len(self._symbols), np.int32)

    def _lay_out(self, symbols: Indices, lengths: Indices, weights: Indices) -> None:
        """Build the linked list, with a separator before the first word and after each word."""
        size = len(symbols) + len(lengths) + 1
        in_word = np.ones(size, bool)
        in_word[0] = False
        in_word[np.cumsum(lengths + 1)] = False
        # These are the columns of one array, so that one fetch from memory brings all four for a place.
        self._symbols, self._next, self._previous, self._row_at = np.zeros((size, 4), np.int32).T
        self._symbols[~in_word] = _SEPARATOR
        self._symbols[in_word] = symbols
        self._next[:] = np.arange(1, size + 1, dtype=np.int32)
        np.subtract(self._next, 2, out=self._previous)
        # A word's weight also covers the separator before it, and the last separator weighs nothing.
        weight_type = np.int32 if weights.max(initial=0) < 2**31 else np.int64
        word_weights = np.append(weights.astype(weight_type), weight_type(0))
        self._weights = np.repeat(word_weights, np.append(lengths + 1, 1))

    def add_first_pairs(self) -> Iterator[int]:
        """Count the pairs before any merge, and yield how many symbols are done.

        Sorting all places at once would take much memory, so they are taken a few left symbols at a time.
        All the places of a pair have the same left symbol, so each pair is still counted whole.
        """
        base = len(self._token_lengths)
        # This compact copy is quicker to scan, which is done once for each group.
        symbols = self._symbols.astype(np.min_scalar_type(-base - 1))
        totals = np.zeros(base + 1, np.int64)  # The separators fall in the extra entry at the end.
        np.add.at(totals, symbols, 1)
        group_of_symbol = offsets(totals[:base]) // _PLACES_AT_ONCE
        firsts = np.flatnonzero(np.diff(group_of_symbol, prepend=-1)).tolist()
        groups = list(pairwise([*firsts, base]))

        def find(group: tuple[int, int]) -> _NewPairs:
            low, high = group
            return self._pairs_at(np.flatnonzero((symbols >= low) & (symbols < high)))

        for (_, high), found in zip(groups, on_threads(find, groups), strict=True):
            self._store(found)
            yield int(totals[:high].sum())

    def merge(self, rows: Indices) -> Fired:
        """Turn each pair into a new symbol. They must not overlap one another, and only the last may be (x, x)."""
        return self._join(self.keys[rows], *self.places_of(rows))

    def places_of(self, rows: Indices) -> tuple[Indices, Indices]:
        """Return the places where these pairs now are, and for each the index of its pair in `rows`."""
        sizes = self._bounds[rows + 1] - self._bounds[rows]
        places = self._pool[concatenated_ranges(self._bounds[rows], sizes)].astype(np.intp)
        row_of = np.repeat(np.arange(len(rows)), sizes)
        live = self._row_at[places] == rows[row_of]
        return places[live], row_of[live]

    def words_at(self, places: Indices) -> Indices:
        """Return the number of the word that each place is in."""
        return np.searchsorted(self._word_ends, places)

    def weights_at(self, places: Indices) -> Indices:
        return self._weights[places]

    def force(self, lefts: Indices, rights: Indices) -> Fired:
        """Like `merge`, for pairs however rare. A rare one is not stored, so its places are searched for."""
        places = np.flatnonzero(np.isin(self._symbols, lefts, kind="table"))
        # A symbol that was merged away is still in the array, but its neighbour no longer links back to it.
        places = places[self._previous[self._next[places]] == places]
        following = self._symbols[self._next[places]]
        in_word = following != _SEPARATOR
        places = places[in_word]
        following = following[in_word]
        merge_of = PairTable(lefts, rights, np.arange(len(lefts))).get(self._symbols[places], following)
        # ABSENT is the largest value, so the places of other pairs sort last and are cut off.
        order = np.argsort(merge_of, kind="stable")[: np.count_nonzero(merge_of != ABSENT)]
        return self._join(pair_keys(lefts, rights), places[order], merge_of[order].astype(np.intp))

    def symbol_counts(self) -> Indices:
        """Return how often each symbol occurs. It must be called before any merge."""
        in_word = self._symbols != _SEPARATOR
        counts = np.bincount(self._symbols[in_word], self._weights[in_word], len(self._token_lengths))
        return counts.astype(np.int64)

    def words(self) -> Iterator[list[int]]:
        """Yield the words as they now are. This walks the list in Python, so it is for tiny corpora."""
        word: list[int] = []
        place = 1
        while place < len(self._symbols):
            if self._symbols[place] == _SEPARATOR:
                yield word
                word = []
            else:
                word.append(int(self._symbols[place]))
            place = self._next[place]

    def _join(self, keys: Indices, places: Indices, merge_of: Indices) -> Fired:
        """Join the symbol at each place to the next. `merge_of` ascends, and gives each one's index in `keys`."""
        first_new = len(self._token_lengths)
        lefts, rights = symbols_of(keys)
        new_lengths = self._token_lengths[lefts] + self._token_lengths[rights]
        self._token_lengths = np.append(self._token_lengths, new_lengths)
        if lefts[-1] == rights[-1]:
            places, merge_of = self._without_overlaps(places, merge_of, len(keys) - 1)

        # Three pairs end at each place: the merged one and those on either side. A pair between two
        # merges is met twice but subtracted once, since the first visit leaves _NO_PAIR behind.
        right_places = self._next[places].astype(np.intp)
        for ended in (places, right_places, self._previous[places].astype(np.intp)):
            np.subtract.at(self.counts, self._row_at[ended], self._weights[ended].astype(np.int64))
            self._row_at[ended] = _NO_PAIR

        # The new symbol takes the left place, and the right place is unlinked.
        self._symbols[places] = first_new + merge_of
        following = self._next[right_places]
        self._next[places] = following
        self._previous[following] = places

        # Two pairs begin: one at the new symbol and one before it. Where the symbol before is new
        # too, its place is in `places` already.
        preceding = self._previous[places]
        symbols_before = self._symbols[preceding]
        preceding = preceding[(symbols_before != _SEPARATOR) & (symbols_before < first_new)]
        self._store(self._pairs_at(np.concatenate((places, preceding))))
        self.last_joined = (places, merge_of)
        return self._fired(places, merge_of, len(keys))

    def _without_overlaps(self, places: Indices, merge_of: Indices, last: int) -> tuple[Indices, Indices]:
        """Keep every second place of the last merge, (x, x), in a run such as `aaa`: merging goes from the left."""
        first = np.searchsorted(merge_of, last)
        run = np.sort(places[first:])
        overlaps_previous = self._previous[run] == np.append(-1, run[:-1])
        run = run[every_second(overlaps_previous)]
        return np.append(places[:first], run), merge_of[: first + len(run)]

    def _fired(self, places: Indices, merge_of: Indices, merge_count: int) -> Fired:
        is_held = places >= self._first_held
        own = np.bincount(merge_of, self._weights[places], merge_count)
        held_weights = self._held_weights[places[is_held] - self._first_held]
        held = np.bincount(merge_of[is_held], held_weights, merge_count)
        return own.astype(np.int64).tolist(), held.astype(np.int64).tolist()

    def _pairs_at(self, places: Indices) -> _NewPairs:
        """Group and count the pairs that start at these places. Leave out those that can never be merged."""
        lefts = self._symbols[places]
        rights = self._symbols[self._next[places]]
        wanted = rights != _SEPARATOR
        if self._longest is not None:
            wanted &= self._token_lengths[lefts] + self._token_lengths[rights] <= self._longest
        # These keys sort as `pair_keys` do, but are small enough to share a number with a place.
        symbol_count = len(self._token_lengths)
        dense_keys, places = _sorted_by_key(
            (lefts.astype(np.int64) * symbol_count + rights)[wanted],
            places[wanted],
            key_limit=symbol_count**2,
            place_limit=len(self._symbols),
        )

        # The slice is for when there are no keys, and so no first one.
        firsts = np.flatnonzero(np.append(True, dense_keys[1:] != dense_keys[:-1])[: len(dense_keys)])
        sizes = np.diff(firsts, append=len(dense_keys))
        counts = np.add.reduceat(self._weights[places], firsts, dtype=np.int64)
        kept = counts >= self._min_count
        return _NewPairs(
            keys=pair_keys(*np.divmod(dense_keys[firsts[kept]], symbol_count)),
            counts=counts[kept],
            sizes=sizes[kept],
            places=places[np.repeat(kept, sizes)],
        )

    def _store(self, new: _NewPairs) -> None:
        """Give each pair a row, and put its places at the end of the pool."""
        first = self.size
        self.size += len(new.keys)
        self.keys = with_room(self.keys, self.size)
        self.counts = with_room(self.counts, self.size)
        self._bounds = with_room(self._bounds, self.size + 1)
        self.keys[first : self.size] = new.keys
        self.counts[first : self.size] = new.counts
        used = int(self._bounds[first])
        self._bounds[first + 1 : self.size + 1] = used + np.cumsum(new.sizes)
        self._pool[used : used + len(new.places)] = new.places
        self._row_at[new.places] = np.repeat(np.arange(first, self.size), new.sizes)

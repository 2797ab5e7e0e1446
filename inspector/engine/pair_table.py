"""A hash table from pairs of numbers to a number, for whole arrays at once."""

import numpy as np

from inspector.engine.arrays import Indices

ABSENT = np.iinfo(np.int32).max
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def pair_keys(lefts: Indices, rights: Indices) -> Indices:
    """Return one number for each pair, which sorts as the pairs do."""
    return lefts.astype(np.int64) << 32 | rights


class PairTable:
    """Open addressing. Where a pair is given twice, the later value counts."""

    def __init__(self, lefts: Indices, rights: Indices, values: Indices) -> None:
        keys, from_end = np.unique(pair_keys(lefts, rights)[::-1], return_index=True)
        bits = (4 * len(keys) + 1).bit_length()
        self._shift = np.uint64(64 - bits)
        homes = self._home_slots(keys)
        order = np.argsort(homes)
        # In order of their home slots, each key lands at home or just after the key before it.
        count = np.arange(len(keys))
        slots = np.maximum.accumulate(homes[order] - count) + count
        size = max(1 << bits, slots.max(initial=0) + 1) + 1
        self._keys, self._values = np.full(size, -1, np.int64), np.full(size, ABSENT, np.int32)
        self._keys[slots], self._values[slots] = keys[order], values[::-1][from_end[order]]

    def _home_slots(self, keys: Indices) -> Indices:
        return (keys.view(np.uint64) * _MULTIPLIER >> self._shift).view(np.int64)

    def get(self, lefts: Indices, rights: Indices) -> Indices:
        """Return the value for each pair, or ABSENT."""
        keys = pair_keys(lefts, rights)
        slots = self._home_slots(keys)
        found = self._keys[slots]
        pending = np.flatnonzero((found != keys) & (found >= 0))
        while len(pending):
            slots[pending] += 1
            found = self._keys[slots[pending]]
            pending = pending[(found != keys[pending]) & (found >= 0)]
        return self._values[slots]

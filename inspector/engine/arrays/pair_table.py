"""A hash table from pairs of numbers to a number, for whole arrays at once."""

import numpy as np

from inspector.engine.arrays import GOLDEN_RATIO, Indices, Words, in_parts, top_bits

ABSENT = np.iinfo(np.int32).max
_FREE, _RESERVED = -1, -2  # Slot 0 is reserved: it answers for every pair that is absent.


def pair_keys(lefts: Indices, rights: Indices) -> Indices:
    """Return one number for each pair, which sorts as the pairs do."""
    return lefts.astype(np.int64) << 32 | rights


class PairTable:
    """Perfect hashing, so that a look-up never has to probe. Where a pair is given twice, the later value counts.

    A first hash sorts the keys into small buckets. Each bucket has a multiplier of its own for the
    second hash, chosen so that its keys land on slots that no other key has.
    """

    def __init__(self, lefts: Indices, rights: Indices, values: Indices) -> None:
        """The pairs that are stored cannot have negative numbers; those that are asked for can."""
        keys = pair_keys(lefts, rights)
        self._bits = max(len(keys).bit_length(), 4)
        self._multipliers = np.full(1 << self._bits, GOLDEN_RATIO, np.uint64)
        self._keys = np.full(2 << self._bits, _FREE, np.int64)
        self._values = np.full(2 << self._bits, ABSENT, np.int32)
        self._keys[0] = _RESERVED
        waiting = keys
        while len(waiting):
            waiting = self._place(waiting)
        self._values[self._slots(keys)] = values

    def _hashes(self, keys: Indices) -> tuple[Words, Indices]:
        hashes = ~keys.view(np.uint64) * np.uint64(GOLDEN_RATIO)  # A key of 0 would never leave slot 0.
        return hashes, top_bits(hashes, self._bits)

    def _slots(self, keys: Indices) -> Indices:
        hashes, buckets = self._hashes(keys)
        hashes *= self._multipliers.take(buckets)
        return top_bits(hashes, self._bits + 1)

    def _place(self, keys: Indices) -> Indices:
        """Settle the buckets whose keys all find a free slot. Return the other keys, with new multipliers."""
        buckets, slots = self._hashes(keys)[1], self._slots(keys)
        free = self._keys[slots] == _FREE
        self._keys[slots[free]] = keys[free]
        failed = np.zeros(len(self._multipliers), bool)
        failed[buckets[self._keys[slots] != keys]] = True
        again = failed[buckets]
        self._keys[slots[again & (self._keys[slots] == keys)]] = _FREE
        self._multipliers[buckets[again]] *= np.uint64(GOLDEN_RATIO)
        return keys[again]

    def get(self, lefts: Indices, rights: Indices) -> Indices:
        """Return the value for each pair, or ABSENT."""
        return in_parts(self._get, lefts, rights)

    def _get(self, lefts: Indices, rights: Indices) -> Indices:
        keys = pair_keys(lefts, rights)
        slots = self._slots(keys)
        slots *= self._keys.take(slots) == keys
        return self._values.take(slots)

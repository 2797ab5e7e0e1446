"""A hash table from pairs of numbers to a number, for whole arrays at once."""

import numpy as np

from inspector.engine.arrays import GOLDEN_RATIO, Indices, Uint64s, in_parts, top_bits

ABSENT = np.iinfo(np.int32).max

# Stored keys are never negative, so these two can mark slots.
_FREE = -1
_RESERVED = -2  # for slot 0, which answers for every pair that is absent

_MIN_BUCKET_BITS = 4


def pair_keys(lefts: Indices, rights: Indices) -> Indices:
    """Return one number for each pair, which sorts as the pairs do."""
    return (lefts.astype(np.int64) << 32) | rights


class PairTable:
    """Perfect hashing, so that a look-up never has to probe. Where a pair is given twice, the later value counts.

    A first hash sorts the keys into small buckets. Each bucket has a multiplier of its own for the
    second hash, chosen so that its keys land on slots that no other key has.
    """

    def __init__(self, lefts: Indices, rights: Indices, values: Indices) -> None:
        """The pairs that are stored cannot have negative numbers; those that are asked for can."""
        keys = pair_keys(lefts, rights)
        self._bucket_bits = max(len(keys).bit_length(), _MIN_BUCKET_BITS)
        self._slot_bits = self._bucket_bits + 1  # At least half of the slots stay free.
        self._multipliers = np.full(1 << self._bucket_bits, GOLDEN_RATIO, np.uint64)
        self._keys = np.full(1 << self._slot_bits, _FREE, np.int64)
        self._values = np.full(1 << self._slot_bits, ABSENT, np.int32)
        self._keys[0] = _RESERVED
        waiting = keys
        while len(waiting):
            waiting = self._place(waiting)
        self._values[self._slots(keys)] = values

    def _hashes_and_buckets(self, keys: Indices) -> tuple[Uint64s, Indices]:
        # The bits are inverted because no multiplier could move a key of 0 out of slot 0.
        hashes = ~keys.view(np.uint64) * np.uint64(GOLDEN_RATIO)
        return hashes, top_bits(hashes, self._bucket_bits)

    def _slots(self, keys: Indices) -> Indices:
        hashes, buckets = self._hashes_and_buckets(keys)
        hashes *= self._multipliers.take(buckets)
        return top_bits(hashes, self._slot_bits)

    def _place(self, keys: Indices) -> Indices:
        """Settle the buckets whose keys all find a free slot. Return the other keys, with new multipliers."""
        buckets = self._hashes_and_buckets(keys)[1]
        slots = self._slots(keys)
        free = self._keys[slots] == _FREE
        self._keys[slots[free]] = keys[free]  # Of several keys that want one slot, the last gets it.

        bucket_failed = np.zeros(len(self._multipliers), bool)
        bucket_failed[buckets[self._keys[slots] != keys]] = True
        retry = bucket_failed[buckets]
        # A new multiplier moves all of a bucket's keys, so those that did get a slot give it back.
        self._keys[slots[retry & (self._keys[slots] == keys)]] = _FREE
        self._multipliers[buckets[retry]] *= np.uint64(GOLDEN_RATIO)
        return keys[retry]

    def get(self, lefts: Indices, rights: Indices) -> Indices:
        """Return the value for each pair, or ABSENT."""
        return in_parts(self._get, lefts, rights)

    def _get(self, lefts: Indices, rights: Indices) -> Indices:
        keys = pair_keys(lefts, rights)
        slots = self._slots(keys)
        # Where a slot holds another key, this turns it into slot 0, in place and with no branch.
        slots *= self._keys.take(slots) == keys
        return self._values.take(slots)

"""Learning BPE merges: again and again, join the most frequent pair of neighbours."""

from collections.abc import Iterator
from typing import NamedTuple

from inspector.engine.arrays import Indices
from inspector.training.pairs import Pairs, Queue

_LARGEST_ROUND = 256


class Merge(NamedTuple):
    left: int
    right: int
    frequency: int


def learn_merges(pairs: Pairs, queue: Queue, wanted: int) -> Iterator[list[Merge]]:
    """Yield the merges a round at a time, until there are enough or no pair is frequent enough."""
    while wanted > 0 and len(best := queue.best()[: min(wanted, _LARGEST_ROUND)]):
        merges = list(_independent(pairs.keys[best], pairs.counts[best]))
        pairs.merge(best[: len(merges)])
        wanted -= len(merges)
        yield merges


def _independent(keys: Indices, counts: Indices) -> Iterator[Merge]:
    """Yield the leading pairs that can be merged together with the same result as one at a time.

    Pairs that cannot overlap do not change one another's counts. A pair that one of them creates
    is at most as frequent as an overlapping pair further down the queue, and loses a tie to it
    by its new, higher ID. That fails only after (x, x), which overlaps itself.
    """
    lefts, rights = set(), set()
    for key, count in zip(keys.tolist(), counts.tolist(), strict=True):
        left, right = divmod(key, 1 << 32)
        if left in rights or right in lefts:
            return
        yield Merge(left, right, count)
        if left == right:
            return
        lefts.add(left)
        rights.add(right)

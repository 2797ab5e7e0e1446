"""Learning BPE merges: again and again, join the most frequent pair of neighbours."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from inspector.engine.arrays import Indices, indices
from inspector.engine.models.bpe.merge_table import MergeTable
from inspector.training.counts.symbols import BYTE_IDS
from inspector.training.merges.pairs import Pairs
from inspector.training.merges.queues import LikelihoodQueue, Queue

_LARGEST_ROUND = 256


class Merge(NamedTuple):
    left: int
    right: int
    frequency: int  # In `aaa` the pair counts twice,
    fired: int = 0  # but is merged once.
    fired_held_out: int = 0


class Spellings:
    """The tokens so far. Two tokens with one spelling could not both be saved."""

    def __init__(self, alphabet: Sequence[str], reserved: Sequence[str] = (), prefix: str = "") -> None:
        self.tokens, self._prefix = list(alphabet), prefix
        self._taken = {*alphabet, *reserved}

    def add(self, left: int, right: int) -> bool:
        """Add the merged token, unless its spelling is taken: by `</w>` in the text itself, say."""
        merged = self.tokens[left] + self.tokens[right][len(self._prefix) :]
        if merged in self._taken:
            return False
        self.tokens.append(merged)
        self._taken.add(merged)
        return True


def learn_merges(
    pairs: Pairs, queue: Queue | LikelihoodQueue, spellings: Spellings, wanted: int
) -> Iterator[list[Merge]]:
    """Yield the merges a round at a time, until there are enough or no pair is frequent enough."""
    while wanted > 0 and len(best := queue.best()[: min(wanted, _LARGEST_ROUND)]):
        merges: list[Merge] = []
        for merge in _independent(pairs.keys[best], pairs.counts[best]):
            if not spellings.add(merge.left, merge.right):
                pairs.counts[best[len(merges)]] = 0
                break
            merges.append(merge)
        if merges:
            fired = zip(*pairs.merge(best[: len(merges)]), strict=True)
            wanted -= len(merges)
            merges = [Merge(*merge[:3], *counts) for merge, counts in zip(merges, fired, strict=True)]
            for merge in merges:
                queue.merged(merge.left, merge.right, merge.fired)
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


def run_merges(pairs: Pairs, spellings: Spellings, symbol: int, longest: int) -> Iterator[Merge]:
    """Make every run of one symbol up to this length a single token, whether the corpus has it or not.

    Doublings come first, so that long runs stay cheap. Once every shorter run is one token, the
    merges so far leave a run in two parts, and those are merged.
    """
    made: list[tuple[int, int, int]] = []
    for length in sorted(range(2, longest + 1), key=lambda length: (length.bit_count() > 1, length)):
        table = MergeTable(*np.array(made, np.intp).reshape(-1, 3).T)
        left, right = (token for token in table.merge([symbol] * length) if token >= 0)
        if not spellings.add(left, right):
            return
        made.append((left, right, len(spellings.tokens) - 1))
        (fired,), (fired_held_out,) = pairs.force(indices([left]), indices([right]))
        yield Merge(left, right, fired, fired, fired_held_out)


def character_merges(pairs: Pairs, spellings: Spellings, characters: Sequence[str]) -> Iterator[list[Merge]]:
    """Make each character one token, by joining its bytes from the left before any other merge can take one."""
    ids = {bytes([byte]): int(BYTE_IDS[byte]) for byte in range(256)}
    for length in (2, 3, 4):
        starts = sorted(
            {data[:length] for character in characters if len(data := character.encode()) >= length}
        )
        chosen = []
        for start in starts:
            if start[:-1] in ids and spellings.add(*(pair := (ids[start[:-1]], ids[start[-1:]]))):
                ids[start] = len(spellings.tokens) - 1
                chosen.append(pair)
        if chosen:
            fired = zip(chosen, *pairs.force(*indices(chosen).T), strict=True)
            yield [Merge(left, right, own, own, held) for (left, right), own, held in fired]

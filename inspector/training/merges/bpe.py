"""Learning BPE merges: again and again, join the most frequent pair of neighbours."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from inspector.engine.arrays import Indices, indices
from inspector.engine.models.bpe.merge_table import MergeTable
from inspector.engine.text import byte_level
from inspector.training.merges.pairs import Pairs, symbols_of
from inspector.training.merges.parity import ParityQueue
from inspector.training.merges.queues import LikelihoodQueue, Queue

_MAX_MERGES_PER_ROUND = 256


class Merge(NamedTuple):
    """A learned merge, with how common its pair was. In `aaa` the pair occurs twice, but the merge fires once."""

    left: int
    right: int
    frequency: int
    fired: int = 0
    fired_held_out: int = 0


class Spellings:
    """The tokens so far. Each has a spelling of its own, since a file could not hold two that share one."""

    def __init__(self, alphabet: Sequence[str], reserved: Sequence[str] = (), prefix: str = "") -> None:
        self.tokens = list(alphabet)
        self._prefix = prefix  # WordPiece's `##`, which a right part loses when it is merged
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
    pairs: Pairs, queue: Queue | LikelihoodQueue | ParityQueue, spellings: Spellings, wanted: int
) -> Iterator[list[Merge]]:
    """Yield the merges a round at a time, until there are enough or no pair is frequent enough."""
    while wanted > 0:
        best = queue.best()[: min(wanted, _MAX_MERGES_PER_ROUND)]
        if not len(best):
            return
        chosen: list[Merge] = []
        for merge in _independent(pairs.keys[best], pairs.counts[best]):
            if not spellings.add(merge.left, merge.right):
                refused = best[len(chosen)]
                pairs.counts[refused] = 0  # This takes it out of the queue for good.
                break
            chosen.append(merge)
        if not chosen:
            continue
        fired, fired_held_out = pairs.merge(best[: len(chosen)])
        merges = [
            Merge(merge.left, merge.right, merge.frequency, own, held)
            for merge, own, held in zip(chosen, fired, fired_held_out, strict=True)
        ]
        for merge in merges:
            queue.merged(merge.left, merge.right, merge.fired)
        wanted -= len(merges)
        yield merges


def _independent(keys: Indices, counts: Indices) -> Iterator[Merge]:
    """Yield the leading pairs that can be merged together with the same result as one at a time.

    Pairs that cannot overlap do not change one another's counts. A pair that one of them creates
    is at most as frequent as an overlapping pair further down the queue, and loses a tie to it
    by its new, higher ID. That fails only after (x, x), which overlaps itself.
    """
    lefts = set()
    rights = set()
    for key, count in zip(keys.tolist(), counts.tolist(), strict=True):
        left, right = symbols_of(key)
        if left in rights or right in lefts:
            return
        yield Merge(left, right, count)
        if left == right:
            return
        lefts.add(left)
        rights.add(right)


def run_merges(pairs: Pairs, spellings: Spellings, symbol: int, longest: int) -> Iterator[Merge]:
    """Make every run of one symbol up to this length a single token, whether the corpus has it or not.

    Powers of two come first, so that long runs stay cheap. Once every shorter run is one token, the
    merges so far leave a run in two parts, and those are merged.
    """
    lengths = range(2, longest + 1)
    powers_of_two = [length for length in lengths if length.bit_count() == 1]
    other_lengths = [length for length in lengths if length.bit_count() > 1]
    rules: list[tuple[int, int, int]] = []  # left, right and merged token
    for length in powers_of_two + other_lengths:
        table = MergeTable(*np.array(rules, np.intp).reshape(-1, 3).T)
        left, right = (token for token in table.merge([symbol] * length) if token >= 0)
        if not spellings.add(left, right):
            return
        rules.append((left, right, len(spellings.tokens) - 1))
        yield from _forced(pairs, [(left, right)])


def character_merges(pairs: Pairs, spellings: Spellings, characters: Sequence[str]) -> Iterator[list[Merge]]:
    """Make each character one token, by joining its bytes from the left before any other merge can take one."""
    token_of = {bytes([byte]): token for token, byte in enumerate(byte_level.BYTE_ORDER)}
    encoded = [character.encode() for character in characters]
    for length in (2, 3, 4):
        chosen = []
        for prefix in sorted({data[:length] for data in encoded if len(data) >= length}):
            if prefix[:-1] not in token_of:
                continue  # The shorter prefix was refused, because its spelling is taken.
            left = token_of[prefix[:-1]]
            right = token_of[prefix[-1:]]
            if spellings.add(left, right):
                token_of[prefix] = len(spellings.tokens) - 1
                chosen.append((left, right))
        if chosen:
            yield _forced(pairs, chosen)


def _forced(pairs: Pairs, chosen: list[tuple[int, int]]) -> list[Merge]:
    """Merge these pairs however rare they are. They were never counted, so each reports how often it fired."""
    lefts, rights = indices(chosen).T
    fired, fired_held_out = pairs.force(lefts, rights)
    return [
        Merge(left, right, frequency=own, fired=own, fired_held_out=held)
        for (left, right), own, held in zip(chosen, fired, fired_held_out, strict=True)
    ]

"""Parity-aware BPE (arXiv 2508.04796): each merge is the most frequent pair of the language that fares worst.

The choices, ties included, are those of `ParityBpeTrainer` in `tokenizers`.
"""

import heapq
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inspector.engine.arrays import Indices, indices
from inspector.training.merges.pairs import Pairs, symbols_of

# Within the moving window, a language is passed over once it has had this many times its even share.
_ALPHA = 2
_ROWS_AT_ONCE = 2048
_INVERTED = bytes(range(255, -1, -1))


class Language(NamedTuple):
    """A language of a run, and what its cost starts from."""

    name: str
    tokens: int  # of the text that its cost is measured on, before any merge
    ratio: float | None = None  # its target compression, if it is measured against one


class LanguageWords(NamedTuple):
    """For each word of a run: its language, and how often it is in the text that the costs are measured on."""

    languages: Indices
    measured_counts: Indices


def costs_of(languages: Sequence[Language], tokens: Indices) -> NDArray[np.float64]:
    """Return the costs for these numbers of tokens, whose last axis is the language.

    With a target ratio, a cost is the tokens for each byte times that ratio, and otherwise the tokens themselves.
    """
    scales = [each.ratio / each.tokens if each.ratio else 1.0 for each in languages]
    return tokens.astype(np.float64) * np.array(scales, np.float64)


class Costs:
    """How many tokens each language's measured text takes, as the merges go on."""

    def __init__(self, pairs: Pairs, languages: Sequence[Language], words: LanguageWords) -> None:
        self.languages = languages
        self.words = words
        self.tokens = indices([each.tokens for each in languages])
        self._pairs = pairs

    def follow(self, merge_count: int) -> tuple[int, ...]:
        """Take in the merges that were just made. Return the tokens that each saved in each language, end to end."""
        places, merge_of = self._pairs.last_joined
        words = self._pairs.words_at(places)
        saved = np.zeros((merge_count, len(self.languages)), np.int64)
        np.add.at(saved, (merge_of, self.words.languages[words]), self.words.measured_counts[words])
        self.tokens -= saved.sum(axis=0)
        return tuple(saved.ravel().tolist())

    def worst_first(self) -> list[int]:
        """Return the languages in order of their need. Of two that tie, the earlier comes first."""
        standings = [
            # The reference divides in this order, and another order could round a tie apart.
            language.tokens / tokens / language.ratio if language.ratio else -tokens
            for language, tokens in zip(self.languages, self.tokens.tolist(), strict=True)
        ]
        return sorted(range(len(standings)), key=standings.__getitem__)


class _Candidate(NamedTuple):
    """A pair in a heap. The most frequent sorts first, and on a tie the one whose spellings are largest."""

    negated_count: int
    left: bytes  # from `_descending`
    right: bytes
    row: int
    count_in_all: int  # when it was counted. While that stands, so does its count in each language.


def _descending(spelling: str) -> bytes:
    """Return a key that sorts spellings backwards. Its last byte puts a spelling after those that it begins."""
    return spelling.encode().translate(_INVERTED) + b"\xff"


class ParityQueue:
    """The next pair to merge, one at a time.

    Each language has a heap of its pairs. Counts only fall, so an entry is counted again only when it comes
    to the top, and is the best if its count still stands.
    """

    def __init__(
        self,
        pairs: Pairs,
        costs: Costs,
        spellings: Sequence[str],
        *,
        min_count: int,
        global_merges: int,
        window: int,
    ) -> None:
        """`spellings` grows with the merges. The first `global_merges` go by the counts of all languages together."""
        self._pairs = pairs
        self._costs = costs
        self._spellings = spellings
        self._sort_keys: list[bytes] = []  # for each spelling
        self._min_count = max(min_count, 1)
        self._global_merges_left = global_merges
        self._language_count = len(costs.languages)
        self._heaps: list[list[_Candidate]] = [[] for _ in costs.languages]
        self._global_heap: list[_Candidate] = []
        self._exhausted: set[int] = set()
        self._window = window
        self._recent: deque[int] = deque(maxlen=window)  # the languages that were chosen last
        self._rows_seen = 1  # Row 0 is no pair.

    def best(self) -> Indices:
        """Return the row of the pair to merge, or none when no language has one that is frequent enough."""
        self._sort_keys += map(_descending, self._spellings[len(self._sort_keys) :])
        for first in range(self._rows_seen, self._pairs.size, _ROWS_AT_ONCE):
            self._add(np.arange(first, min(first + _ROWS_AT_ONCE, self._pairs.size)))
        self._rows_seen = self._pairs.size
        if self._global_merges_left > 0:
            return self._pop(self._global_heap, language=None)
        while len(self._exhausted) < self._language_count:
            language = self._neediest()
            self._recent.append(language)
            if len(row := self._pop(self._heaps[language], language)):
                return row
            self._exhausted.add(language)
        return indices()

    def merged(self, left: int, right: int, fired: int) -> None:
        self._global_merges_left -= 1

    def _neediest(self) -> int:
        languages = [each for each in self._costs.worst_first() if each not in self._exhausted]
        if not self._window:
            return languages[0]
        largest_share = _ALPHA / self._language_count
        within_share = (
            each for each in languages if self._recent.count(each) / self._window <= largest_share
        )
        return next(within_share, languages[0])

    def _counts_by_language(self, rows: Indices) -> Indices:
        places, row_of = self._pairs.places_of(rows)
        languages = self._costs.words.languages[self._pairs.words_at(places)]
        cells = row_of * self._language_count + languages
        counts = np.bincount(cells, self._pairs.weights_at(places), len(rows) * self._language_count)
        return counts.astype(np.int64).reshape(len(rows), self._language_count)

    def _add(self, rows: Indices) -> None:
        """Put new pairs in the heap of each language in which they are frequent enough."""
        lefts, rights = symbols_of(self._pairs.keys[rows])
        pairs = zip(
            rows.tolist(),
            lefts.tolist(),
            rights.tolist(),
            self._pairs.counts[rows].tolist(),
            self._counts_by_language(rows).tolist(),
            strict=True,
        )
        for row, left, right, count_in_all, counts in pairs:
            pair = (self._sort_keys[left], self._sort_keys[right], row, count_in_all)
            if self._global_merges_left > 0 and count_in_all >= self._min_count:
                heapq.heappush(self._global_heap, _Candidate(-count_in_all, *pair))
            for heap, count in zip(self._heaps, counts, strict=True):
                if count >= self._min_count:
                    heapq.heappush(heap, _Candidate(-count, *pair))

    def _pop(self, heap: list[_Candidate], language: int | None) -> Indices:
        """Take the best pair off a language's heap, or with None off that of all languages together."""
        while heap:
            top = heapq.heappop(heap)
            row = indices([top.row])
            count_in_all = int(self._pairs.counts[top.row])
            if count_in_all == top.count_in_all:
                return row
            if count_in_all < self._min_count:
                continue
            count = count_in_all if language is None else int(self._counts_by_language(row)[0, language])
            if count >= self._min_count:
                heapq.heappush(heap, top._replace(negated_count=-count, count_in_all=count_in_all))
        return indices()

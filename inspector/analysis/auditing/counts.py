"""What is counted in a block. All of it is whole numbers, so totals are the same in any order and grouping."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from inspector.analysis.auditing.words import WordTable
from inspector.engine.arrays import Indices, Mask, indices


@dataclass(frozen=True, eq=False)
class Histogram:
    """How often each of some numbers occurs. The keys are in order, and no count is 0."""

    keys: Indices = field(default_factory=indices)
    counts: Indices = field(default_factory=indices)

    @classmethod
    def of(cls, values: Indices) -> "Histogram":
        """Count small numbers, such as IDs or code points."""
        return cls.from_dense(np.bincount(values))

    @classmethod
    def from_dense(cls, counts: Indices) -> "Histogram":
        keys = np.flatnonzero(counts)
        return cls(keys, counts[keys])

    @classmethod
    def total(cls, parts: Sequence["Histogram"]) -> "Histogram":
        keys, places = np.unique(np.concatenate([part.keys for part in parts]), return_inverse=True)
        counts = np.zeros(len(keys), np.int64)
        np.add.at(counts, places, np.concatenate([part.counts for part in parts]))
        return cls(keys, counts)

    def sum(self, where: Mask | None = None) -> int:
        """`where` marks some of the keys."""
        return int(self.counts.sum() if where is None else self.counts[where].sum())

    def dense(self, size: int) -> Indices:
        counts = np.zeros(size, np.int64)
        counts[self.keys] = self.counts
        return counts

    def most_common(self) -> list[tuple[int, int]]:
        order = np.argsort(-self.counts, kind="stable")
        return list(zip(self.keys[order].tolist(), self.counts[order].tolist(), strict=True))


@dataclass(frozen=True, kw_only=True, eq=False)
class AuditCounts:
    """What one tokenizer makes of some text: a block, a file or a whole corpus."""

    tokens: Histogram = field(default_factory=Histogram)  # by ID
    # These four are by code point.
    characters: Histogram = field(default_factory=Histogram)
    lost: Histogram = field(default_factory=Histogram)
    fallback: Histogram = field(default_factory=Histogram)  # spelled in tokens such as <0xE2>
    split: Histogram = field(default_factory=Histogram)  # shared between tokens
    digit_scores: Histogram = field(default_factory=Histogram)  # see `digits`
    words: int = 0
    single_token_words: int = 0
    word_table: WordTable = field(default_factory=WordTable.empty)
    failed_documents: int = 0  # that decoding does not give back
    # The same for documents in several blocks, which are named by file and number so as to count once.
    failed_long_documents: frozenset[tuple[str, int]] = frozenset()

    @classmethod
    def total(cls, parts: Sequence["AuditCounts"]) -> "AuditCounts":
        if len(parts) < 2:
            return parts[0] if parts else cls()
        return cls(
            tokens=Histogram.total([part.tokens for part in parts]),
            characters=Histogram.total([part.characters for part in parts]),
            lost=Histogram.total([part.lost for part in parts]),
            fallback=Histogram.total([part.fallback for part in parts]),
            split=Histogram.total([part.split for part in parts]),
            digit_scores=Histogram.total([part.digit_scores for part in parts]),
            words=sum(part.words for part in parts),
            single_token_words=sum(part.single_token_words for part in parts),
            word_table=WordTable.total([part.word_table for part in parts]),
            failed_documents=sum(part.failed_documents for part in parts),
            failed_long_documents=frozenset().union(*(part.failed_long_documents for part in parts)),
        )

    @property
    def entries(self) -> int:
        """A measure of the memory that it takes, and of the time to add it to another."""
        return len(self.word_table) + len(self.tokens.keys) + len(self.characters.keys) + 1


class RunningTotal:
    """A sum of counts that arrive one by one.

    Adding each to the total at once would go through the whole table of words every time. So they
    wait until together they are as large as the total.
    """

    def __init__(self) -> None:
        self._parts: list[AuditCounts] = []  # the total so far, and then those that wait
        self._entries = 0

    def add(self, counts: AuditCounts) -> None:
        self._parts.append(counts)
        self._entries += counts.entries
        if self._entries > 2 * self._parts[0].entries:
            self.result()

    def result(self) -> AuditCounts:
        total = AuditCounts.total(self._parts)
        self._parts = [total]
        self._entries = total.entries
        return total

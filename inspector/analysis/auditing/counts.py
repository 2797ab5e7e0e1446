"""What is counted in a block. All of it is whole numbers, so totals are the same in any order and grouping."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

import numpy as np

from inspector.analysis.auditing.string_sums import sums
from inspector.analysis.auditing.words import WordTable
from inspector.engine.arrays import Indices, Mask, indices


@dataclass(frozen=True, eq=False)
class Histogram:
    """How often each of some numbers occurs. The keys are in order, and no count is 0."""

    keys: Indices = field(default_factory=indices)
    counts: Indices = field(default_factory=indices)

    @classmethod
    def of(cls, values: Indices, weights: Indices | None = None) -> "Histogram":
        """Count small numbers, such as IDs or code points."""
        counts = sums(values, weights)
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
        parts = [part for part in parts if part.size or part.failed_documents]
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
    def size(self) -> int:
        """A measure of the memory that it takes, and of the time to add it to another."""
        return len(self.word_table) + len(self.tokens.keys) + len(self.characters.keys)


class _Sized(Protocol):
    @property
    def size(self) -> int: ...


T = TypeVar("T", bound=_Sized)


class RunningTotal(Generic[T]):
    """A sum of tables that arrive one by one.

    Adding each to the total at once would go through the whole of it every time. So they wait until
    together they are as large as the total.
    """

    def __init__(self, total: Callable[[Sequence[T]], T], least: int = 0) -> None:
        """Tables also wait until they have the `least` size."""
        self._total = total
        self._least = least
        self._parts: list[T] = []  # the total so far, and then those that wait
        self._size = 0  # of them all

    @property
    def size(self) -> int:
        """The size of the total so far, without the tables that wait."""
        return self._parts[0].size if self._parts else 0

    def add(self, part: T) -> None:
        self._parts.append(part)
        self._size += part.size
        if self._size > self.size + max(self.size, self._least):
            self.result()

    def result(self) -> T:
        total = self._total(self._parts)
        self._parts = [total]
        self._size = total.size
        return total

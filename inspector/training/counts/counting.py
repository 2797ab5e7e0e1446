"""Counting the distinct pieces of a corpus: each block of text is counted alone, and the counts are added up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from inspector import limits
from inspector.corpus.reading import Block
from inspector.engine.arrays import Indices, Mask, indices
from inspector.engine.pieces import Pieces
from inspector.engine.text import to_bytes
from inspector.engine.text.strings import Strings
from inspector.training.counts.held_out import divide
from inspector.training.options import SplitterStages

_MIN_PIECES_TO_SUM = 200_000  # Fewer take too little memory to be worth a pass over the total.
# About how many bytes of memory merging needs for each byte of a distinct piece, and for the piece itself.
_MEMORY_PER_BYTE = 32
_MEMORY_PER_PIECE = 64


@dataclass(frozen=True)
class PieceCounts:
    """The distinct pieces of some text, and how often each occurs."""

    pieces: Strings
    counts: Indices
    text_bytes: int = 0  # of the text that was counted
    special_tokens: int = 0  # how many were in it; they are not among the pieces

    @classmethod
    def summed(cls, parts: Sequence["PieceCounts"]) -> "PieceCounts":
        joined = cls.end_to_end(parts)
        pieces, places = joined.pieces.distinct()
        counts = np.zeros(len(pieces), np.int64)
        np.add.at(counts, places, joined.counts)
        return replace(joined, pieces=pieces, counts=counts)

    @classmethod
    def end_to_end(cls, parts: Sequence["PieceCounts"]) -> "PieceCounts":
        """Unlike `summed`, keep the parts apart: a piece is listed once for each part that has it."""
        return cls(
            Strings.joined([part.pieces for part in parts]),
            np.concatenate([indices(), *(part.counts for part in parts)]),
            text_bytes=sum(part.text_bytes for part in parts),
            special_tokens=sum(part.special_tokens for part in parts),
        )

    def only(self, kept: Mask) -> "PieceCounts":
        """Return these pieces alone. The size of the text stays what it was."""
        return replace(self, pieces=self.pieces[kept].packed(), counts=self.counts[kept])


def count_block(
    stages: SplitterStages, held_out: float, delimiter: str, block: Block
) -> tuple[int, PieceCounts, PieceCounts]:
    """Return the block's source, the counts to learn from, and those of the share of each file that is held out.

    It takes and gives plain data only, so any executor can run it anywhere.
    """
    uncut = [delimiter, *(token.text for token in stages.added_tokens)]
    own, held = divide(block.documents, held_out, uncut)
    return block.source, _count(own, stages, delimiter), _count(held, stages, delimiter)


def _count(documents: list[str], stages: SplitterStages, delimiter: str) -> PieceCounts:
    if not documents:
        return PieceCounts.summed([])
    pieces = stages.splitter.split_further(Pieces.of(documents))
    distinct, places = Strings.cut_from(pieces.text, pieces.starts, pieces.ends).distinct()
    text = "".join(documents)
    delimiters = sum(document.count(delimiter) for document in documents) if delimiter else 0
    return PieceCounts(
        distinct,
        np.bincount(places, minlength=len(distinct)),
        text_bytes=len(to_bytes(text)) - delimiters * len(to_bytes(delimiter)),
        special_tokens=len(pieces.matches.spans),
    )


class PieceCounter:
    """The sum of many blocks' counts, in memory that follows the number of distinct pieces."""

    def __init__(self, memory_mb: int | None = None) -> None:
        self._budget = memory_mb * limits.MEGABYTE if memory_mb else None
        self._parts = [PieceCounts.summed([])]  # the total so far, and then what waits to be added to it
        self._waiting = 0
        self.dropped_pieces = 0
        self.dropped_occurrences = 0

    @classmethod
    def joined(cls, counters: Sequence["PieceCounter"]) -> "PieceCounter":
        """Return the sum of counters that have one budget."""
        total = cls()
        total._budget = counters[0]._budget
        total.dropped_pieces = sum(each.dropped_pieces for each in counters)
        total.dropped_occurrences = sum(each.dropped_occurrences for each in counters)
        total._parts = [total._within_budget(PieceCounts.summed([each.total() for each in counters]))]
        return total

    def add(self, part: PieceCounts) -> None:
        self._parts.append(part)
        self._waiting += len(part.counts) + 1  # A part without pieces still has a size to add.
        # Summing only when more is waiting than is in the total keeps the whole work linear.
        if self._waiting > max(len(self._parts[0].counts), _MIN_PIECES_TO_SUM):
            self.total()

    def total(self) -> PieceCounts:
        if self._waiting:
            self._parts = [self._within_budget(PieceCounts.summed(self._parts))]
            self._waiting = 0
        return self._parts[0]

    def _within_budget(self, counted: PieceCounts) -> PieceCounts:
        """Keep the most frequent pieces that fit in the budget. Among equally frequent ones, the shortest."""
        costs = counted.pieces.lengths * _MEMORY_PER_BYTE + _MEMORY_PER_PIECE
        if not self._budget or costs.sum() <= self._budget:
            return counted
        order = np.lexsort((costs, -counted.counts))
        kept = np.zeros(len(costs), bool)
        kept[order[np.cumsum(costs[order]) <= self._budget]] = True
        self.dropped_pieces += int(np.count_nonzero(~kept))
        self.dropped_occurrences += int(counted.counts[~kept].sum())
        return counted.only(kept)

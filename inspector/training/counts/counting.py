"""Counting the distinct pieces of a corpus: a map over blocks of text, and a fold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inspector import limits
from inspector.corpus.reading import Block
from inspector.engine.arrays import Indices, Mask, indices
from inspector.engine.pieces import Pieces
from inspector.engine.text import to_bytes
from inspector.engine.text.strings import Strings
from inspector.training.options import SplitterStages

_SMALLEST_FOLD = 200_000  # pieces
_SMALLEST_HELD_OUT = 200  # characters
# About what merging needs for each byte of a distinct piece, and for the piece itself.
_COST_OF_BYTE, _COST_OF_PIECE = 32, 64


@dataclass(frozen=True)
class PieceCounts:
    pieces: Strings
    counts: Indices
    text_bytes: int = 0  # of the text that was counted
    special_tokens: int = 0

    @classmethod
    def folded(cls, parts: Sequence["PieceCounts"]) -> "PieceCounts":
        pieces, places = Strings.joined([part.pieces for part in parts]).distinct()
        counts = np.zeros(len(pieces), np.int64)
        np.add.at(counts, places, np.concatenate([indices(), *(part.counts for part in parts)]))
        return cls(
            pieces, counts, sum(part.text_bytes for part in parts), sum(part.special_tokens for part in parts)
        )

    def only(self, kept: Mask) -> "PieceCounts":
        return PieceCounts(
            self.pieces[kept].packed(), self.counts[kept], self.text_bytes, self.special_tokens
        )


def count_block(
    front: SplitterStages, held_out: float, delimiter: str, block: Block
) -> tuple[int, PieceCounts, PieceCounts]:
    """Count what is learned from and what is held out, which is the end of the block.

    It takes and gives plain data only, so any executor can run it anywhere.
    """
    whole = Pieces.of(block.documents)
    pieces = front.splitter.split_further(whole)
    strings = Strings.cut_from(pieces.text, pieces.starts, pieces.ends)
    first_held, boundary = len(pieces), len(whole.text)
    if (held := int(boundary * held_out)) >= _SMALLEST_HELD_OUT:
        starts = pieces.original_spans(pieces.starts, pieces.ends)[:, 0]
        first_held = max(int(np.searchsorted(starts, boundary - held)), 1)
        boundary = int(starts[first_held]) if first_held < len(starts) else boundary

    def count(part: Strings, start: int, end: int) -> PieceCounts:
        distinct, places = part.distinct()
        between_documents = (
            end - start - int((whole.ends.clip(start, end) - whole.starts.clip(start, end)).sum())
        )
        special = int(
            np.count_nonzero((pieces.matches.spans[:, 0] >= start) & (pieces.matches.spans[:, 0] < end))
        )
        size = len(to_bytes(whole.text[start:end])) - between_documents
        size -= whole.text.count(delimiter, start, end) * len(to_bytes(delimiter))
        return PieceCounts(distinct, np.bincount(places, minlength=len(distinct)), size, special)

    return (
        block.source,
        count(strings[:first_held], 0, boundary),
        count(strings[first_held:], boundary, len(whole.text)),
    )


class PieceCounter:
    """Adds up the counts of blocks, in memory that follows the number of distinct pieces."""

    def __init__(self, memory_mb: int | None = None) -> None:
        self._budget = memory_mb and memory_mb * limits.MEGABYTE
        self._parts = [PieceCounts.folded([])]
        self._waiting = 0
        self.dropped_pieces = self.dropped_occurrences = 0

    def add(self, part: PieceCounts) -> None:
        self._parts.append(part)
        self._waiting += len(part.counts) + 1
        # Folding only when as much is waiting as is folded keeps the total work linear.
        if self._waiting > max(len(self._parts[0].counts), _SMALLEST_FOLD):
            self.total()

    def total(self) -> PieceCounts:
        if self._waiting:
            self._parts, self._waiting = [self._within_budget(PieceCounts.folded(self._parts))], 0
        return self._parts[0]

    def _within_budget(self, counted: PieceCounts) -> PieceCounts:
        costs = counted.pieces.lengths * _COST_OF_BYTE + _COST_OF_PIECE
        if not self._budget or costs.sum() <= self._budget:
            return counted
        order = np.lexsort((costs, -counted.counts))
        kept = np.zeros(len(costs), bool)
        kept[order[np.cumsum(costs[order]) <= self._budget]] = True
        self.dropped_pieces += int(np.count_nonzero(~kept))
        self.dropped_occurrences += int(counted.counts[~kept].sum())
        return counted.only(kept)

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
from inspector.training.options import SplitterStages

_MIN_PIECES_TO_SUM = 200_000  # Fewer take too little memory to be worth a pass over the total.
_MIN_HELD_OUT_CHARACTERS = 200  # A block whose share would be shorter holds nothing out.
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
        pieces, places = Strings.joined([part.pieces for part in parts]).distinct()
        counts = np.zeros(len(pieces), np.int64)
        np.add.at(counts, places, np.concatenate([indices(), *(part.counts for part in parts)]))
        return cls(
            pieces,
            counts,
            text_bytes=sum(part.text_bytes for part in parts),
            special_tokens=sum(part.special_tokens for part in parts),
        )

    def only(self, kept: Mask) -> "PieceCounts":
        """Return these pieces alone. The size of the text stays what it was."""
        return replace(self, pieces=self.pieces[kept].packed(), counts=self.counts[kept])


def count_block(
    stages: SplitterStages, held_out: float, delimiter: str, block: Block
) -> tuple[int, PieceCounts, PieceCounts]:
    """Return the block's source, the counts to learn from, and those of its end, which is held out.

    It takes and gives plain data only, so any executor can run it anywhere.
    """
    documents = Pieces.of(block.documents)
    pieces = stages.splitter.split_further(documents)
    strings = Strings.cut_from(pieces.text, pieces.starts, pieces.ends)
    special_starts = pieces.matches.spans[:, 0]

    def count(part: Strings, start: int, end: int) -> PieceCounts:
        distinct, places = part.distinct()
        return PieceCounts(
            distinct,
            np.bincount(places, minlength=len(distinct)),
            text_bytes=_text_bytes(documents, start, end, delimiter),
            special_tokens=int(np.count_nonzero((special_starts >= start) & (special_starts < end))),
        )

    length = len(documents.text)
    first_held, boundary = _start_of_held_out(pieces, length, held_out)
    own = count(strings[:first_held], 0, boundary)
    held = count(strings[first_held:], boundary, length)
    return block.source, own, held


def _start_of_held_out(pieces: Pieces, length: int, share: float) -> tuple[int, int]:
    """Return the first held-out piece, and its place in the text. At least one piece is left to learn from."""
    held_characters = int(length * share)
    if held_characters < _MIN_HELD_OUT_CHARACTERS:
        return len(pieces), length
    starts = pieces.original_spans(pieces.starts, pieces.ends)[:, 0]
    first = max(int(np.searchsorted(starts, length - held_characters)), 1)
    boundary = int(starts[first]) if first < len(starts) else length
    return first, boundary


def _text_bytes(documents: Pieces, start: int, end: int, delimiter: str) -> int:
    """Return the size of a range, less the delimiters and the one-byte separators between documents."""
    in_documents = int((documents.ends.clip(start, end) - documents.starts.clip(start, end)).sum())
    separator_bytes = end - start - in_documents
    delimiter_bytes = documents.text.count(delimiter, start, end) * len(to_bytes(delimiter))
    return len(to_bytes(documents.text[start:end])) - separator_bytes - delimiter_bytes


class PieceCounter:
    """The sum of many blocks' counts, in memory that follows the number of distinct pieces."""

    def __init__(self, memory_mb: int | None = None) -> None:
        self._budget = memory_mb * limits.MEGABYTE if memory_mb else None
        self._parts = [PieceCounts.summed([])]  # the total so far, and then what waits to be added to it
        self._waiting = 0
        self.dropped_pieces = 0
        self.dropped_occurrences = 0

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

"""BPE on long segments, such as runs of one character: each round applies a segment's lowest rule everywhere."""

from dataclasses import dataclass

import numpy as np

from inspector.engine.arrays import Indices, Mask, every_second
from inspector.engine.models.bpe.merge_table import NO_RULE, MergeTable

_MIN_MERGED_SHARE = 1 / 8  # Below this, another pass over every symbol costs more than it saves.


@dataclass
class _Segments:
    """Segments that are being merged, end to end. Each array has one entry for each symbol that is left."""

    symbols: Indices
    places: Indices  # where each symbol's first part stood in the input
    rules: Indices  # for each symbol and the next
    is_last: Mask

    def keep(self, kept: Mask) -> None:
        rows = np.flatnonzero(kept)
        self.symbols = self.symbols[rows]
        self.places = self.places[rows]
        self.rules = self.rules[rows]
        self.is_last = self.is_last[rows]

    def bounds(self) -> tuple[Indices, Indices]:
        """Return where each segment starts and ends."""
        ends = np.flatnonzero(self.is_last) + 1
        return np.append(0, ends)[:-1], ends


def merge_repeats(table: MergeTable, symbols: Indices, is_last: Mask) -> tuple[Indices, Indices, Mask]:
    """Make the first merges, for as long as this way is quick. Return the places left, their symbols and ends."""
    segments = _Segments(
        symbols=symbols.copy(),
        places=np.arange(len(symbols)),
        rules=np.full(len(symbols), NO_RULE, np.int32),
        is_last=is_last.copy(),
    )
    _look_up(table, segments, np.flatnonzero(~is_last))
    while True:
        merge_count = _round(table, segments)
        if merge_count <= _MIN_MERGED_SHARE * len(segments.symbols):
            return segments.places, segments.symbols, segments.is_last


def _look_up(table: MergeTable, segments: _Segments, lefts: Indices) -> None:
    """Find the rule for each of these symbols and the next."""
    segments.rules[lefts] = table.rules_for(segments.symbols[lefts], segments.symbols[lefts + 1])


def _round(table: MergeTable, segments: _Segments) -> int:
    """Apply each segment's lowest rule, and count the merges."""
    starts, ends = segments.bounds()
    priorities = table.priorities(segments.rules)
    lowest = np.repeat(np.minimum.reduceat(priorities, starts), ends - starts)
    lefts: Indices = np.flatnonzero((priorities == lowest) & (lowest != NO_RULE))
    lefts = _places_to_merge(table, segments, lefts, starts)

    segments.symbols[lefts] = table.results[segments.rules[lefts]]
    segments.is_last[lefts] = segments.is_last[lefts + 1]
    segments.rules[lefts] = NO_RULE
    kept = np.ones(len(lowest), bool)
    kept[lefts + 1] = False
    segments.keep(kept)

    # Each new token makes a new pair with the symbol after it, and with the one before.
    stale = np.zeros(len(kept), bool)
    stale[lefts] = True
    stale = stale[kept]
    stale[:-1] |= stale[1:]
    _look_up(table, segments, np.flatnonzero(stale & ~segments.is_last))
    return len(lefts)


def _places_to_merge(table: MergeTable, segments: _Segments, lefts: Indices, starts: Indices) -> Indices:
    """Choose among the places where a segment's lowest rule applies.

    Taking them all equals taking them one by one, unless the new token makes a pair whose rule is
    lower still. For those rules only the leftmost place is taken.
    """
    # In "aaaa" the rule a + a fits three times, but the first merge takes a part of the second.
    overlaps = np.diff(lefts, prepend=-2) == 1
    if overlaps.any():
        lefts = lefts[every_second(overlaps)]
    risky = table.out_of_order[segments.rules[lefts]]
    if risky.any():
        leftmost = np.diff(np.searchsorted(starts, lefts, side="right"), prepend=0) != 0
        lefts = lefts[leftmost | ~risky]
    return lefts

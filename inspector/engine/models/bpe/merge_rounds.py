"""BPE on long segments, such as runs of one character: each round applies a segment's lowest rule everywhere."""

from dataclasses import dataclass

import numpy as np

from inspector.engine.arrays import Indices, Mask, every_second
from inspector.engine.models.bpe.merge_table import NO_RULE, MergeTable

_WORTHWHILE = 8  # A round is, while it merges one symbol in this many.


@dataclass
class _Segments:
    symbols: Indices
    places: Indices  # where each symbol's first part stood in the input
    rules: Indices  # for each symbol and the next
    is_last: Mask

    def keep(self, kept: Mask) -> None:
        rows = np.flatnonzero(kept)
        self.symbols, self.places = self.symbols[rows], self.places[rows]
        self.rules, self.is_last = self.rules[rows], self.is_last[rows]

    def bounds(self) -> tuple[Indices, Indices]:
        ends = np.flatnonzero(self.is_last) + 1
        return np.append(0, ends)[:-1], ends


def merge_repeats(table: MergeTable, symbols: Indices, is_last: Mask) -> tuple[Indices, Indices, Mask]:
    """Make the first merges, for as long as this way is quick. Return the places left, their symbols and ends."""
    segments = _Segments(
        symbols.copy(), np.arange(len(symbols)), np.full(len(symbols), NO_RULE, np.int32), is_last.copy()
    )
    _look_up(table, segments, np.flatnonzero(~is_last))
    while _round(table, segments) * _WORTHWHILE > len(segments.symbols):
        pass
    return segments.places, segments.symbols, segments.is_last


def _look_up(table: MergeTable, segments: _Segments, lefts: Indices) -> None:
    segments.rules[lefts] = table.rules_for(segments.symbols[lefts], segments.symbols[lefts + 1])


def _round(table: MergeTable, segments: _Segments) -> int:
    """Merge once in every segment, and count the merges."""
    starts, ends = segments.bounds()
    priorities = table.priorities(segments.rules)
    lowest = np.repeat(np.minimum.reduceat(priorities, starts), ends - starts)
    kept = np.ones(len(lowest), bool)

    lefts = _places_to_merge(
        table, segments, np.flatnonzero((priorities == lowest) & (lowest != NO_RULE)), starts
    )
    segments.symbols[lefts] = table.results[segments.rules[lefts]]
    segments.is_last[lefts] = segments.is_last[lefts + 1]
    segments.rules[lefts] = NO_RULE
    kept[lefts + 1] = False
    stale = np.zeros(len(kept), bool)
    stale[lefts] = True
    segments.keep(kept)

    stale = stale[kept]
    stale[:-1] |= stale[1:]
    _look_up(table, segments, np.flatnonzero(stale & ~segments.is_last))
    return len(lefts)


def _places_to_merge(table: MergeTable, segments: _Segments, lefts: Indices, starts: Indices) -> Indices:
    """Choose among the places where a segment's lowest rule applies.

    Taking them all equals taking them one by one, unless the new token makes a pair whose rule is
    lower still. For those rules only the leftmost place is taken.
    """
    overlaps = np.diff(lefts, prepend=-2) == 1
    if overlaps.any():
        lefts = lefts[every_second(overlaps)]
    risky = table.overtaken[segments.rules[lefts]]
    if risky.any():
        leftmost = np.diff(np.searchsorted(starts, lefts, side="right"), prepend=0) != 0
        lefts = lefts[leftmost | ~risky]
    return lefts

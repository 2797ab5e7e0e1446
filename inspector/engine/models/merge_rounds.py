"""BPE on many segments at once: in each round, every segment applies its own lowest rule."""

from dataclasses import dataclass

import numpy as np

from inspector.engine.arrays import Indices, Mask, every_second
from inspector.engine.models.merge_table import NO_RULE, MergeTable

# Costs in units of one symbol in one round, to tell when the plain heap has become the quicker way.
_ROUND_COST = 3000
_HEAP_MERGE_COST = 150
_PATIENCE = 8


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


def merge_segments(table: MergeTable, symbols: Indices, is_last: Mask) -> Indices:
    """Return what `table.merge` gives for each segment. `is_last` marks the symbols that end one."""
    merged = np.full(len(symbols), -1, np.int32)
    segments = _Segments(
        symbols.copy(), np.arange(len(symbols)), np.full_like(merged, NO_RULE), is_last.copy()
    )
    _look_up(table, segments, np.flatnonzero(~is_last))
    poor_rounds = 0
    while len(segments.symbols) and poor_rounds < _PATIENCE:
        size = len(segments.symbols)
        merges = _round(table, segments, merged)
        poor_rounds = poor_rounds + 1 if merges * _HEAP_MERGE_COST < size + _ROUND_COST else 0
    for start, end in zip(*segments.bounds(), strict=True):
        merged[segments.places[start:end]] = table.merge(segments.symbols[start:end].tolist())
    return merged


def _look_up(table: MergeTable, segments: _Segments, lefts: Indices) -> None:
    segments.rules[lefts] = table.rules_for(segments.symbols[lefts], segments.symbols[lefts + 1])


def _round(table: MergeTable, segments: _Segments, merged: Indices) -> int:
    """Merge once in every segment, move the finished segments to `merged`, and count the merges."""
    starts, ends = segments.bounds()
    priorities = table.priorities(segments.rules)
    lowest = np.repeat(np.minimum.reduceat(priorities, starts), ends - starts)
    kept = lowest != NO_RULE
    finished = np.flatnonzero(~kept)
    merged[segments.places[finished]] = segments.symbols[finished]

    lefts = _places_to_merge(table, segments, np.flatnonzero((priorities == lowest) & kept), starts)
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

"""BPE on many segments at once, each in the quickest way that is exact for its length."""

import numpy as np

from inspector.engine.arrays import Indices, Mask, concatenated_ranges
from inspector.engine.models.bpe.merge_grid import LONGEST, merge_short
from inspector.engine.models.bpe.merge_rounds import merge_repeats
from inspector.engine.models.bpe.merge_table import MergeTable

_WINDOW, _TRIES = 64, 3
_STRETCH = 1 << 20  # More symbols at once would need fresh memory from the system for every array.


def _bounds(is_last: Mask) -> tuple[Indices, Indices]:
    ends = np.flatnonzero(is_last) + 1
    lengths = np.diff(ends, prepend=0)
    return ends - lengths, lengths


def merge_segments(table: MergeTable, symbols: Indices, is_last: Mask, stretch: int = _STRETCH) -> Indices:
    """Return what `table.merge` gives for each segment. `is_last` marks the symbols that end one.

    Each stretch starts at a token near the end of the one before. That cut is right if the same
    token comes out again, for the reason given at `merge_by_windows`.
    """
    if len(symbols) <= stretch:
        return _merge_at_once(table, symbols, is_last)
    merged, start, expected = np.empty(len(symbols), np.int32), 0, 0
    while True:
        rows = slice(start, start + stretch)
        merged[rows] = _merge_at_once(table, symbols[rows], np.append(is_last[rows][:-1], True))
        edges = start + np.flatnonzero(np.append(merged[rows] >= 0, True))
        if start and edges[1] != expected:
            break
        if rows.stop >= len(symbols):
            return merged
        if not (cut := np.searchsorted(edges, start + stretch * 63 // 64, side="right") - 1):
            break
        start, expected = edges[cut : cut + 2].tolist()
    return _merge_at_once(table, symbols, is_last)


def _merge_at_once(table: MergeTable, symbols: Indices, is_last: Mask) -> Indices:
    merged, (starts, lengths) = np.full(len(symbols), -1, np.int32), _bounds(is_last)
    long = lengths > LONGEST
    merge_short(table, symbols, starts[~long], lengths[~long], merged)
    if long.any():
        places = concatenated_ranges(starts[long], lengths[long])
        kept, rest, rest_is_last = merge_repeats(table, symbols[places], is_last[places])
        merged[places[kept]] = merge_by_windows(table, rest, rest_is_last)
    return merged


def _merge_apart(
    table: MergeTable, symbols: Indices, starts: Indices, lengths: Indices, merged: Indices
) -> None:
    long = lengths > LONGEST
    merge_short(table, symbols, starts[~long], lengths[~long], merged)
    for start, length in zip(starts[long].tolist(), lengths[long].tolist(), strict=True):
        merged[start : start + length] = table.merge(symbols[start : start + length].tolist())


def _neighbours(merged: Indices, seams: Indices) -> Indices:
    """Return where the token before each seam starts, and where the one after it ends."""
    firsts = np.append(np.flatnonzero(merged >= 0), len(merged))
    at = np.searchsorted(firsts, seams)
    return np.stack((firsts[at - 1], firsts[at + 1]), axis=1)


def merge_by_windows(table: MergeTable, symbols: Indices, is_last: Mask, window: int = _WINDOW) -> Indices:
    """Cut long segments where a first look finds a token's edge, and keep the cuts that prove right.

    Tokens are the right ones if every two neighbours, merged on their own, come out as themselves. That
    holds for any two that one run of merging has left side by side. So a cut is right if the tokens on
    its two sides are those that stood there in a window that reached across it.
    """
    edges = np.append(True, is_last)
    frames = edges.copy()
    frames[::window] = True
    guess, merged = np.full((2, len(symbols)), -1, np.int32)
    _merge_apart(table, symbols, *_bounds(frames[1:]), guess)
    firsts = np.append(np.flatnonzero(guess >= 0), len(symbols))
    seams = firsts[np.searchsorted(firsts, np.arange(window // 2, len(symbols), window))]
    seams = np.unique(seams[~frames[seams]])
    expected, changed = _neighbours(guess, seams), np.flatnonzero(edges[:-1]).tolist() + seams.tolist()
    for tries_left in range(_TRIES, -1, -1):
        cuts = edges.copy()
        cuts[seams] = True
        starts, lengths = _bounds(cuts[1:])
        stale = np.unique(np.searchsorted(starts, changed, side="right")) - 1
        _merge_apart(table, symbols, starts[stale], lengths[stale], merged)
        right = (_neighbours(merged, seams) == expected).all(axis=1)
        if right.all():
            break
        right &= tries_left > 1  # Where cuts keep failing, the whole segment is merged in one run.
        seams, expected, changed = seams[right], expected[right], seams[~right].tolist()
    return merged

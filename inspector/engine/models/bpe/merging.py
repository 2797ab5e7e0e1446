"""BPE on many segments at once, each in the quickest way that is exact for its length.

A segment is a run of symbols that no merge can reach out of. Results have the form that
`MergeTable.merge` gives: each token at the place of its first symbol, and -1 at the other places.
"""

import numpy as np

from inspector.engine.arrays import Indices, Mask, concatenated_ranges
from inspector.engine.models.bpe.merge_grid import LONGEST, merge_short
from inspector.engine.models.bpe.merge_rounds import merge_repeats
from inspector.engine.models.bpe.merge_table import MergeTable

_WINDOW = 64  # symbols
_TRIES = 3  # rounds of dropping wrong cuts, of which the last drops all
_STRETCH = 1 << 20  # More symbols at once would need fresh memory from the system for every array.
_KEPT_SHARE = 63 / 64  # of a stretch. The rest is merged again with the next, as the cut may have changed it.


def _bounds(is_last: Mask) -> tuple[Indices, Indices]:
    """Return each segment's start and length."""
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
    merged = np.empty(len(symbols), np.int32)
    start = 0
    expected_end = 0  # of the token at `start`, as the stretch before found it
    while True:
        rows = slice(start, start + stretch)
        merged[rows] = _merge_at_once(table, symbols[rows], np.append(is_last[rows][:-1], True))
        token_edges = start + np.flatnonzero(np.append(merged[rows] >= 0, True))
        if start and token_edges[1] != expected_end:
            break
        if rows.stop >= len(symbols):
            return merged
        next_token = np.searchsorted(token_edges, start + int(stretch * _KEPT_SHARE), side="right") - 1
        if next_token == 0:
            break
        start, expected_end = token_edges[next_token : next_token + 2].tolist()
    # A cut was wrong, or one token fills a whole stretch.
    return _merge_at_once(table, symbols, is_last)


def _merge_at_once(table: MergeTable, symbols: Indices, is_last: Mask) -> Indices:
    """Merge short segments in grids. Long ones are shortened by rounds, and then merged by windows."""
    merged = np.full(len(symbols), -1, np.int32)
    starts, lengths = _bounds(is_last)
    long = lengths > LONGEST
    merge_short(table, symbols, starts[~long], lengths[~long], merged)
    if long.any():
        places = concatenated_ranges(starts[long], lengths[long])
        kept, rest, rest_is_last = merge_repeats(table, symbols[places], is_last[places])
        merged[places[kept]] = merge_by_windows(table, rest, rest_is_last)
    return merged


def _merge_each(
    table: MergeTable, symbols: Indices, starts: Indices, lengths: Indices, merged: Indices
) -> None:
    """Merge each of these ranges on its own, with no further cuts, and write the result into `merged`."""
    long = lengths > LONGEST
    merge_short(table, symbols, starts[~long], lengths[~long], merged)
    for start, length in zip(starts[long].tolist(), lengths[long].tolist(), strict=True):
        merged[start : start + length] = table.merge(symbols[start : start + length].tolist())


def _neighbours(merged: Indices, cuts: Indices) -> Indices:
    """Return where the token before each cut starts, and where the one after it ends."""
    token_edges = np.append(np.flatnonzero(merged >= 0), len(merged))
    at = np.searchsorted(token_edges, cuts)
    return np.stack((token_edges[at - 1], token_edges[at + 1]), axis=1)


def _propose_cuts(
    table: MergeTable, symbols: Indices, is_segment_edge: Mask, window: int
) -> tuple[Indices, Indices]:
    """Merge fixed windows. Return a token's edge near the middle of each, and the `_neighbours` it had there."""
    is_window_edge = is_segment_edge.copy()
    is_window_edge[::window] = True
    guess = np.full(len(symbols), -1, np.int32)
    starts, lengths = _bounds(is_window_edge[1:])
    _merge_each(table, symbols, starts, lengths, guess)
    token_edges = np.append(np.flatnonzero(guess >= 0), len(symbols))
    middles = np.arange(window // 2, len(symbols), window)
    cuts = token_edges[np.searchsorted(token_edges, middles)]
    cuts = np.unique(cuts[~is_window_edge[cuts]])
    return cuts, _neighbours(guess, cuts)


def merge_by_windows(table: MergeTable, symbols: Indices, is_last: Mask, window: int = _WINDOW) -> Indices:
    """Cut long segments where a first look finds a token's edge, and keep the cuts that prove right.

    Tokens are the right ones if every two neighbours, merged on their own, come out as themselves. That
    holds for any two that one run of merging has left side by side. So a cut is right if the tokens on
    its two sides are those that stood there in a window that reached across it.
    """
    is_segment_edge = np.append(True, is_last)
    cuts, expected = _propose_cuts(table, symbols, is_segment_edge, window)
    merged = np.full(len(symbols), -1, np.int32)
    # The ranges that hold these places have to be merged: at first all, later those that lost a cut.
    changed = np.flatnonzero(is_segment_edge[:-1]).tolist() + cuts.tolist()
    for tries_left in range(_TRIES, -1, -1):
        is_edge = is_segment_edge.copy()
        is_edge[cuts] = True
        starts, lengths = _bounds(is_edge[1:])
        stale = np.unique(np.searchsorted(starts, changed, side="right")) - 1
        _merge_each(table, symbols, starts[stale], lengths[stale], merged)
        kept = (_neighbours(merged, cuts) == expected).all(axis=1)
        if kept.all():
            break
        if tries_left <= 1:
            kept[:] = False  # Where cuts keep failing, each segment is merged in one run.
        changed = cuts[~kept].tolist()
        cuts = cuts[kept]
        expected = expected[kept]
    return merged

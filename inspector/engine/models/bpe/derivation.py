"""Merges for vocabularies that list none: tiktoken's ranks and SentencePiece's scores.

Those encoders join any neighbours whose concatenation is a token, best token first. No merge crosses
the edge of a finished token, so each token is always made by the same last merge as when its own
text is encoded. One merge for each token therefore gives exactly the same results.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from inspector.engine.arrays import Indices, concatenated_ranges, indices, offsets
from inspector.engine.arrays.pair_table import ABSENT, PairTable
from inspector.engine.arrays.trie import prefix_tree
from inspector.engine.models.base import check_lengths
from inspector.engine.models.bpe.merge_list import NumberedMerges
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.text import code_points
from inspector.parallel import on_threads


def _halves(symbols: Indices, lengths: Indices, step: int) -> Indices:
    """For each place in each token, return the token that its beginning up to there is, or -1.

    With a step of -1, it is the token that runs from there to the end.
    """
    nodes, word_at = prefix_tree(symbols[::step], lengths[::step])
    tokens = np.append(np.arange(len(lengths), dtype=np.int32)[::step], np.int32(-1))
    return tokens[word_at][nodes[::step]]


def _all_splits(symbols: Indices, lengths: Indices) -> PairTable:
    heads, tails = on_threads(partial(_halves, symbols, lengths), (1, -1))
    owners = np.repeat(np.arange(len(lengths)), lengths)
    seams = np.flatnonzero((heads[:-1] >= 0) & (tails[1:] >= 0) & (owners[:-1] == owners[1:]))
    return PairTable(heads[seams], tails[seams + 1], owners[seams])


def _merge_once(parts: Indices, splits: PairTable, priorities: Indices) -> tuple[Indices, Indices]:
    """Apply each row's best merge. Return the rows that had one, and what they have become."""
    merged = splits.get(parts[:, :-1].ravel(), parts[:, 1:].ravel()).reshape(len(parts), parts.shape[1] - 1)
    best = priorities.take(merged, mode="clip").argmin(axis=1)
    rows = np.flatnonzero(merged[np.arange(len(parts)), best] != ABSENT)
    parts, best = parts[rows], best[rows]
    shorter = np.where(np.arange(parts.shape[1] - 1) < best[:, None], parts[:, :-1], parts[:, 1:])
    shorter[np.arange(len(rows)), best] = merged[rows, best]
    return rows, shorter


def _last_merges(tokens: Sequence[str], priorities: Indices) -> tuple[Indices, Indices]:
    """Encode all tokens until two parts are left. Those with equally many parts are the rows of one array."""
    symbols, lengths = (
        code_points("".join(tokens)).astype(np.int32),
        indices([len(token) for token in tokens]),
    )
    splits, firsts = _all_splits(symbols, lengths), offsets(lengths)
    alphabet = np.full(0x110000, len(tokens), np.int32)
    alphabet[symbols[firsts[lengths == 1]]] = np.flatnonzero(lengths == 1)
    priorities, widest = np.append(priorities, ABSENT), max(int(lengths.max(initial=0)), 2)
    owners, parts = indices(), indices().reshape(0, widest)
    for width in range(widest, 1, -1):
        joining = np.flatnonzero(lengths == width)
        spelled = alphabet[symbols[concatenated_ranges(firsts[joining], lengths[joining])]].reshape(-1, width)
        owners, parts = np.append(owners, joining), np.concatenate((parts, spelled))
        if width > 2:
            rows, parts = _merge_once(parts, splits, priorities)
            owners = owners[rows]
    whole = (parts < len(tokens)).all(axis=1)
    return owners[whole], parts[whole]


def with_derived_merges(settings: BpeSettings, costs: Mapping[str, float], source: str) -> BpeSettings:
    """The token with the lowest cost is made first."""
    tokens = [token for token in costs if token]
    check_lengths(tokens)
    priorities = np.unique([cost for token, cost in costs.items() if token], return_inverse=True)[1]
    made, parts = _last_merges(tokens, priorities)
    # Among equals the longer goes first, which for runs of spaces is the same as going leftmost first.
    order = np.lexsort((made, -indices(list(map(len, tokens)))[made], priorities[made]))
    merges = NumberedMerges(tokens, np.column_stack((parts, made))[order])
    ties = np.searchsorted(priorities[made[order]], priorities[made[order]])
    tied = (ties != np.arange(len(ties))).any()
    return replace(settings, merges=merges, ties=ties.tolist() if tied else (), derived_from=source)

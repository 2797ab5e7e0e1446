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

_CODE_POINTS = 0x110000
_FORWARDS = 1
_BACKWARDS = -1


def _halves(symbols: Indices, lengths: Indices, direction: int) -> Indices:
    """For each place in each token, return the token that its beginning up to there is, or -1.

    Backwards, it is the token that runs from there to the end.
    """
    nodes, word_at = prefix_tree(symbols[::direction], lengths[::direction])
    # The last entry is for the nodes whose word is -1.
    tokens = np.append(np.arange(len(lengths), dtype=np.int32)[::direction], np.int32(-1))
    return tokens[word_at][nodes[::direction]]


def _all_splits(symbols: Indices, lengths: Indices) -> PairTable:
    """Return a table from every two tokens whose concatenation is a token, to that token."""
    heads, tails = on_threads(partial(_halves, symbols, lengths), (_FORWARDS, _BACKWARDS))
    owners = np.repeat(np.arange(len(lengths)), lengths)
    seams = np.flatnonzero((heads[:-1] >= 0) & (tails[1:] >= 0) & (owners[:-1] == owners[1:]))
    return PairTable(heads[seams], tails[seams + 1], owners[seams])


def _merge_once(parts: Indices, splits: PairTable, priorities: Indices) -> tuple[Indices, Indices]:
    """Apply each row's best merge. Return the rows that had one, and what they have become."""
    row_count, width = parts.shape
    merged = splits.get(parts[:, :-1].ravel(), parts[:, 1:].ravel()).reshape(row_count, width - 1)
    # ABSENT is clipped to the last priority, which is the worst. Of equals, argmin takes the leftmost.
    best = priorities.take(merged, mode="clip").argmin(axis=1)
    rows = np.flatnonzero(merged[np.arange(row_count), best] != ABSENT)
    parts = parts[rows]
    best = best[rows]
    # The parts after the merge move one column to the left.
    shorter = np.where(np.arange(width - 1) < best[:, None], parts[:, :-1], parts[:, 1:])
    shorter[np.arange(len(rows)), best] = merged[rows, best]
    return rows, shorter


def _last_merges(tokens: Sequence[str], priorities: Indices) -> tuple[Indices, Indices]:
    """Encode every token's own text until two parts are left. Return the tokens that get there, and the parts.

    Those with equally many parts are the rows of one array. Each round makes it one column narrower,
    and the tokens of that length join it.
    """
    symbols = code_points("".join(tokens)).astype(np.int32)
    lengths = indices([len(token) for token in tokens])
    splits = _all_splits(symbols, lengths)
    firsts = offsets(lengths)
    no_token = len(tokens)
    token_of_character = np.full(_CODE_POINTS, no_token, np.int32)
    token_of_character[symbols[firsts[lengths == 1]]] = np.flatnonzero(lengths == 1)
    priorities = np.append(priorities, ABSENT)

    widest = max(int(lengths.max(initial=0)), 2)
    owners = indices()  # the token that each row spells
    parts = indices().reshape(0, widest)
    for width in range(widest, 1, -1):
        joining = np.flatnonzero(lengths == width)
        spelled = token_of_character[symbols[concatenated_ranges(firsts[joining], lengths[joining])]]
        owners = np.append(owners, joining)
        parts = np.concatenate((parts, spelled.reshape(-1, width)))
        if width > 2:
            rows, parts = _merge_once(parts, splits, priorities)
            owners = owners[rows]
    both_are_tokens = (parts < no_token).all(axis=1)
    return owners[both_are_tokens], parts[both_are_tokens]


def with_derived_merges(settings: BpeSettings, costs: Mapping[str, float], source: str) -> BpeSettings:
    """Return the settings with one merge for each token. The token with the lowest cost is made first.

    `source` says what the costs are, such as ranks or scores.
    """
    tokens = [token for token in costs if token]
    check_lengths(tokens)
    _, priorities = np.unique([cost for token, cost in costs.items() if token], return_inverse=True)
    made, parts = _last_merges(tokens, priorities)
    # Among equals the longer goes first, which for runs of spaces is the same as going leftmost first.
    lengths = indices(list(map(len, tokens)))
    order = np.lexsort((made, -lengths[made], priorities[made]))
    merges = NumberedMerges(tokens, np.column_stack((parts, made))[order])

    merge_priorities = priorities[made[order]]
    first_equal = np.searchsorted(merge_priorities, merge_priorities)
    has_ties = (first_equal != np.arange(len(first_equal))).any()
    return replace(
        settings, merges=merges, ties=first_equal.tolist() if has_ties else (), derived_from=source
    )

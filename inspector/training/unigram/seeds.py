"""Unigram's first, far too large vocabulary: the frequent substrings of the corpus."""

import numpy as np

from inspector.engine.arrays import Indices, concatenated_ranges, indices
from inspector.progress import Progress, Work

SEEDING = "Finding substrings"


def frequent_substrings(
    symbols: Indices, lengths: Indices, weights: Indices, *, longest: int, min_count: int, most: int
) -> Work[tuple[Indices, Indices, Indices]]:
    """Return the symbols, lengths and counts of the substrings that cover the most text.

    A substring that only ever occurs inside one longer one is left out, since that one does its work.
    Each length is counted from the one before: only a frequent substring can start a frequent one.
    """
    places, weight_at = np.arange(len(symbols)), np.repeat(weights, lengths)
    room = np.repeat(np.cumsum(lengths), lengths) - places
    number_at, base = (
        symbols.astype(np.int64),
        int(symbols.max(initial=0)) + 1,
    )  # of the substring at each place
    levels: list[tuple[Indices, Indices]] = []  # for each length, a place and the count of each substring
    for length in range(2, longest + 1):
        places = places[room[places] >= length]
        _, numbers = np.unique(number_at[places] * base + symbols[places + length - 1], return_inverse=True)
        counts = np.bincount(numbers, weight_at[places]).astype(np.int64)
        examples = np.empty(len(counts), np.intp)
        examples[numbers] = places
        if levels:
            shorter, frequent = levels[-1][1], np.flatnonzero(counts >= min_count)
            for inner in (number_at[examples[frequent]], number_at[examples[frequent] + 1]):
                shorter[inner[shorter[inner] == counts[frequent]]] = 0
        levels.append((examples, counts.copy()))
        number_at[places] = numbers
        places = places[counts[numbers] >= min_count]
        yield Progress(SEEDING, length, longest, "lengths")
    sizes = np.repeat(np.arange(len(levels)) + 2, [len(counts) for _, counts in levels])
    starts, seen = (np.concatenate([indices(), *(level[column] for level in levels)]) for column in (0, 1))
    kept = np.flatnonzero(seen >= min_count)
    kept = kept[np.argsort(-(seen * sizes)[kept], kind="stable")[:most]]
    return symbols[concatenated_ranges(starts[kept], sizes[kept])], sizes[kept], seen[kept]

"""Unigram's first, far too large vocabulary: the frequent substrings of the corpus."""

from typing import NamedTuple

import numpy as np

from inspector.engine.arrays import Indices, concatenated_ranges, indices
from inspector.progress import Progress, Work

SEEDING = "Finding substrings"
_SHORTEST = 2  # Single symbols are tokens anyway.


class Seeds(NamedTuple):
    """The substrings that Unigram training starts from."""

    symbols: Indices  # of all of them, end to end
    lengths: Indices
    counts: Indices


class _Substrings(NamedTuple):
    """The distinct substrings of one length. A substring's number is its index in these arrays."""

    starts: Indices  # any one place where each occurs
    counts: Indices


def frequent_substrings(
    symbols: Indices, lengths: Indices, weights: Indices, *, longest: int, min_count: int, most: int
) -> Work[Seeds]:
    """Return the substrings that cover the most text, given the words end to end and their counts.

    A substring that only ever occurs inside one longer one is left out, since that one does its work.
    Each length is counted from the one before: only a frequent substring can start a frequent one.
    """
    places = np.arange(len(symbols))  # where a frequent substring of the last length starts
    number_at = symbols.astype(np.int64)  # the number of that substring
    weight_at = np.repeat(weights, lengths)
    left_in_word = np.repeat(np.cumsum(lengths), lengths) - places
    base = int(symbols.max(initial=0)) + 1
    by_length: list[_Substrings] = []
    for length in range(_SHORTEST, longest + 1):
        places = places[left_in_word[places] >= length]
        # Two substrings are equal if they begin with the same shorter one and end with the same symbol.
        _, numbers = np.unique(number_at[places] * base + symbols[places + length - 1], return_inverse=True)
        counts = np.bincount(numbers, weight_at[places]).astype(np.int64)
        starts = np.empty(len(counts), np.intp)
        starts[numbers] = places
        substrings = _Substrings(starts, counts)
        if by_length:
            _drop_contained(by_length[-1], substrings, number_at, min_count)
        by_length.append(substrings)
        number_at[places] = numbers
        places = places[counts[numbers] >= min_count]
        yield Progress(SEEDING, length, longest, "lengths")
    return _covering_most(symbols, by_length, min_count, most)


def _drop_contained(shorter: _Substrings, longer: _Substrings, shorter_at: Indices, min_count: int) -> None:
    """Zero the count of each substring that only ever occurs inside one that is a symbol longer.

    A substring occurs at least as often as one that contains it. If no more often, it occurs nowhere else.
    """
    frequent = np.flatnonzero(longer.counts >= min_count)
    prefixes = shorter_at[longer.starts[frequent]]
    suffixes = shorter_at[longer.starts[frequent] + 1]
    for inner in (prefixes, suffixes):
        nowhere_else = shorter.counts[inner] == longer.counts[frequent]
        shorter.counts[inner[nowhere_else]] = 0


def _covering_most(symbols: Indices, by_length: list[_Substrings], min_count: int, most: int) -> Seeds:
    """Choose the frequent substrings with the highest count times length."""
    lengths = np.repeat(np.arange(len(by_length)) + _SHORTEST, [len(each.counts) for each in by_length])
    starts = np.concatenate([indices(), *(each.starts for each in by_length)])
    counts = np.concatenate([indices(), *(each.counts for each in by_length)])
    kept = np.flatnonzero(counts >= min_count)
    kept = kept[np.argsort(-(counts * lengths)[kept], kind="stable")[:most]]
    return Seeds(symbols[concatenated_ranges(starts[kept], lengths[kept])], lengths[kept], counts[kept])

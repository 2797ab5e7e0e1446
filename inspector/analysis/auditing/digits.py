"""Whether numbers are cut into threes from the right, as people write them: 1,234,567.

Each number scores the F1 of its real cuts against those ideal ones. A score is kept as a fraction, with
the numerator in the high half of an integer, so that blocks add up without rounding.
"""

import math

import numpy as np
import regex

from inspector.analysis.auditing.counts import Histogram
from inspector.analysis.auditing.string_sums import sums
from inspector.engine.arrays import Indices, concatenated_ranges, runs
from inspector.engine.text import CodePoints
from inspector.engine.text.characters import CharacterTable

_GROUP = 3
_HALF_BITS = 32
_DIGIT = regex.compile(r"\d")
_is_digit = CharacterTable(lambda character: bool(_DIGIT.match(character)))


def digit_scores(codes: CodePoints, token_starts: Indices, weights: Indices) -> Histogram:
    """Score each run of digits in a text. `weights` says how many times each character counts."""
    starts, ends = runs(_is_digit(codes).view(bool))
    firsts = np.searchsorted(token_starts, starts, side="right")
    inner_tokens = np.searchsorted(token_starts, ends) - firsts
    cuts = token_starts[concatenated_ranges(firsts, inner_tokens)]
    numbers = np.repeat(np.arange(len(starts)), inner_tokens)
    is_new = np.diff(cuts, prepend=-1) != 0  # The tokens of a digit that is split in bytes all start at it.
    is_ideal = (ends[numbers] - cuts) % _GROUP == 0

    real = np.bincount(numbers[is_new], minlength=len(starts))
    shared = np.bincount(numbers[is_new & is_ideal], minlength=len(starts))
    ideal = (ends - starts - 1) // _GROUP
    is_rightly_whole = real + ideal == 0
    numerators = np.where(is_rightly_whole, 1, 2 * shared)
    denominators = np.where(is_rightly_whole, 1, real + ideal)
    scores, places = np.unique(numerators << _HALF_BITS | denominators, return_inverse=True)
    return Histogram(scores, sums(places, weights[starts]))


def mean_score(scores: Histogram) -> float:
    """Return the mean F1, or NaN if there was no number."""
    if not scores.sum():
        return math.nan
    numerators, denominators = np.divmod(scores.keys, 1 << _HALF_BITS)
    return math.fsum(scores.counts * numerators / denominators) / scores.sum()

"""The best path through a piece of many words, such as a whole text that SentencePiece does not split.

The reference adds the scores along the whole piece, and its rounding decides near ties. So the running total has
to be followed from word to word. But nearly every word's best path is the same after any total, and those
paths are found for all the distinct words at once.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from inspector.engine.arrays import Indices, indices
from inspector.engine.models.base import PieceTokens, Token
from inspector.engine.models.unigram.lattice import Scores
from inspector.engine.models.unigram.paths import DOUBLE, MARK, RESET_AT, SINGLE, Path, PathFinder
from inspector.engine.pieces import Pieces
from inspector.engine.stages.word_marks import WordStarts
from inspector.engine.text.strings import Strings

_PART_CHARACTERS = 1 << 20
_WORDS_AHEAD = 256  # About one word in a hundred is a near tie, and the sums beyond it are made in vain.
_CACHED_NEAR_TIES = 1 << 16
_SINGLE_DIGITS = 24  # binary ones


class Part(NamedTuple):
    """Some of a piece's words in order, each with its best path."""

    words: Strings
    starts: Indices  # of each word in the piece
    paths: PieceTokens


def long_paths(finder: PathFinder, piece: str) -> Iterator[Part]:
    """Yield what `finder.best_path` gives, a part at a time."""
    walk = _Walk(finder)
    start = 0
    while start < len(piece):
        word = finder.word_pattern.match(piece, min(start + _PART_CHARACTERS, len(piece) - 1))
        end = word.end() if word else len(piece)
        words = WordStarts(MARK, finder.joined).apply(Pieces.whole(piece[start:end]))
        strings = Strings.cut_from(words.text, words.starts, words.ends)
        alone, sure_below = _paths_alone(finder, strings)
        yield Part(strings, words.starts + start, walk.through(words, alone, sure_below))
        start = end


def _paths_alone(finder: PathFinder, words: Strings) -> tuple[PieceTokens, Scores]:
    """Return each word's best path on its own, and the size of running total up to which it stays the best."""
    distinct, places = words.distinct()
    paths = finder.in_lattice(distinct, DOUBLE, with_margins=True)
    sure_below = np.where(paths.is_left_out, 0, finder.sure_below(distinct.character_counts(), paths.margins))
    return paths.tokens.of_pieces(places), sure_below[places]


class _Walk:
    """The running total on its way along a piece."""

    def __init__(self, finder: PathFinder) -> None:
        self._finder = finder
        self._scores = np.array(finder.scores, finder.precision)
        self._total = np.zeros(1, finder.precision)  # To store a number in it rounds it.
        self._near_ties: dict[tuple[str, float], Path] = {}

    def through(self, words: Pieces, alone: PieceTokens, sure_below: Scores) -> PieceTokens:
        """Return the words' paths: those that they have alone, but where the total may change them."""
        scores = self._scores[alone.ids]
        bounds = np.append(alone.firsts, len(scores))
        redone: dict[int, Sequence[Token]] = {}  # by the word's row
        row = 0
        while row < len(words):
            stop = min(row + _WORDS_AHEAD, len(words))
            row += self._pass_sure_words(scores, bounds[row : stop + 1], sure_below[row:stop])
            if row < stop:
                redone[row] = self._exactly(words.text[words.starts[row] : words.ends[row]])
                row += 1
        return alone.replacing(indices(list(redone)), PieceTokens.of(list(redone.values())))

    def _pass_sure_words(self, scores: Scores, bounds: Indices, sure_below: Scores) -> int:
        """Move the total on to the first word that it may change, and return how many words were passed.

        A word's scores lie between two of the `bounds`. A cumulative sum adds them one by one in the array's
        precision, so it rounds just as the reference does.
        """
        totals = np.concatenate((self._total, scores[bounds[0] : bounds[-1]])).cumsum()
        at_bounds = totals[bounds - bounds[0]]
        is_sure = np.abs(at_bounds[:-1]) < sure_below
        count = len(is_sure) if is_sure.all() else int(is_sure.argmin())
        self._total[0] = at_bounds[count]
        return count

    def _exactly(self, word: str) -> Sequence[Token]:
        """Search the word after the present total, and move the total on."""
        total = float(self._total[0])
        alike = self._alike_total(word, total)
        path = self._near_ties.get((word, alike))
        if path is None:
            if len(self._near_ties) >= _CACHED_NEAR_TIES:
                self._near_ties.clear()
            path = self._finder.viterbi(word, alike, self._finder.precision)
            self._near_ties[word, alike] = path
        self._total[0] = path.total if alike == total else total + (path.total - alike)
        return path.tokens

    def _alike_total(self, word: str, total: float) -> float:
        """Return a total after which the word is rounded just as after this one, and that many totals share.

        Between two powers of two, 32-bit numbers are all multiples of one step. To add a score there adds that
        score rounded to the step, and at a tie the result is an even multiple. So while every sum stays between
        the same two powers, only the step matters, and whether the total is an even or an odd multiple of it.
        """
        finder = self._finder
        _, exponent = math.frexp(total)
        step = 2.0 ** (exponent - _SINGLE_DIGITS)
        lowest = 2.0 ** (exponent - 1)
        # How far the sums can move toward zero, and away from it, with their rounding.
        toward = len(word) * (max(finder.highest_score, 0) + step)
        away = len(word) * (finder.largest_magnitude + step)
        stays_between = lowest + toward < -total < min(2 * lowest, RESET_AT) - away
        if finder.precision != SINGLE or not stays_between:
            return total
        double_steps_to_spare = (-total - lowest - toward) // (2 * step)
        return total + double_steps_to_spare * 2 * step

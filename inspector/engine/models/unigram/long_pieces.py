"""The best path through a piece of many words, such as a whole text that SentencePiece does not split.

The reference adds the scores along the whole piece, and its rounding decides near ties. So the running total has
to be followed from word to word. But nearly every word's best path is the same after any total, and those
paths are found for all the distinct words at once.
"""

import math
from array import array
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from inspector.engine.arrays import Indices, indices
from inspector.engine.models.base import PieceTokens, Token
from inspector.engine.models.unigram.paths import DOUBLE, MARK, RESET_AT, SINGLE, Path, PathFinder
from inspector.engine.pieces import Pieces
from inspector.engine.stages.word_marks import WordStarts
from inspector.engine.text.strings import Strings

_PART_CHARACTERS = 1 << 20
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
        yield Part(strings, words.starts + start, walk.through(strings))
        start = end


class _Walk:
    """The running total on its way along a piece."""

    def __init__(self, finder: PathFinder) -> None:
        self._finder = finder
        self._total = array(finder.precision, [0.0])  # To store a number in it rounds it.
        self._near_ties: dict[tuple[str, float], Path] = {}

    def through(self, words: Strings) -> PieceTokens:
        finder = self._finder
        distinct, places = words.distinct()
        texts = distinct.tolist()
        alone = finder.in_lattice(distinct, DOUBLE, with_margins=True)
        limits = finder.sure_below(indices(list(map(len, texts))), alone.margins)
        sure_below = np.where(alone.is_left_out, 0, limits).tolist()
        all_scores = (finder.scores[token_id] for token_id in alone.tokens.ids.tolist())
        scores = [tuple(islice(all_scores, count)) for count in alone.tokens.counts.tolist()]

        total = self._total
        redone: dict[int, Sequence[Token]] = {}  # by the word's row
        for row, place in enumerate(places.tolist()):
            if abs(total[0]) < sure_below[place]:
                for score in scores[place]:
                    total[0] += score
            else:
                redone[row] = self._exactly(texts[place])
        return alone.tokens.of_pieces(places).replacing(
            indices(list(redone)), PieceTokens.of(list(redone.values()))
        )

    def _exactly(self, word: str) -> Sequence[Token]:
        """Search the word after the present total, and move the total on."""
        total = self._total[0]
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

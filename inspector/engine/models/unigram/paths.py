"""Finding the best way to spell a piece with scored tokens, rounding as the reference libraries do."""

import math
import re
from array import array
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from inspector.engine.arrays import Indices, Mask, indices
from inspector.engine.arrays.trie import Trie
from inspector.engine.models.base import PieceCache, PieceTokens, Token, characters_before
from inspector.engine.models.unigram.lattice import UNKNOWN, Lattice, Scores
from inspector.engine.text import code_points
from inspector.engine.text.strings import Strings

MARK = "▁"
RESET_AT = 100_000  # where `sentencepiece` starts its running total again from zero
_LONGEST_WORD = 400  # characters; a longer one is neither cached nor put in a lattice
_CACHED_WORDS = 1 << 18

# The precisions in which scores are added, as `array` and numpy name them.
SINGLE = "f"
DOUBLE = "d"
# The most by which one addition's rounding can move two totals apart, as a share of their size.
# Each total moves by up to half a step, which is 2**-24 or 2**-53 of it, so the gap moves by twice that.
# The rest is room for the error of the margins, which are found in 64 bits.
_ROUNDING_ERROR = {SINGLE: 1.01 * 2**-23, DOUBLE: 2**-51}


class Path(NamedTuple):
    """The best way to spell a word."""

    tokens: list[Token]
    total: float
    margin: float  # the least by which any step of it beat another way there


class LatticePaths(NamedTuple):
    """The best paths of many pieces."""

    tokens: PieceTokens  # with UNKNOWN for each character that is no token
    is_left_out: Mask  # Such a piece is too long for a lattice, and has no tokens here.
    margins: Scores | None  # for each piece, if they were asked for


class PathFinder:
    """The search for the best way to spell a piece. `best_path` defines the result."""

    def __init__(self, ids: Mapping[str, int], scores: Sequence[float], *, single_precision: bool) -> None:
        """`ids` are of the tokens that text can match. The last of the `scores` is that of UNKNOWN."""
        self._ids = ids
        self.scores = scores
        self.precision = SINGLE if single_precision else DOUBLE
        matched_scores = [scores[token_id] for token_id in [UNKNOWN, *ids.values()]]
        self.largest_magnitude = max(map(abs, matched_scores))
        self.highest_score = max(matched_scores)
        self._word_paths = PieceCache[tuple[Path, float]](_CACHED_WORDS)

    @cached_property
    def _prefixes(self) -> set[str]:
        """Every beginning of a token. A search for longer tokens can stop at a text that is none."""
        prefixes: set[str] = set()
        for text in self._ids:
            while text and text not in prefixes:
                prefixes.add(text)
                text = text[:-1]
        return prefixes

    def edges_from(self, piece: str, start: int) -> Iterator[tuple[int, int]]:
        """Yield the ID and the end of every token that starts here."""
        ids = self._ids
        prefixes = self._prefixes
        if piece[start] not in ids:
            yield UNKNOWN, start + 1
        for end in range(start + 1, len(piece) + 1):
            text = piece[start:end]
            if text not in prefixes:
                return
            if text in ids:
                yield ids[text], end

    def viterbi(self, word: str, total: float, precision: str) -> Path:
        """Find the best path, going on from a running total and rounding as the reference does."""
        # To store a number in an `array` rounds it to that array's precision.
        best = array(precision, [total] + [-math.inf] * len(word))
        rounded = array(precision, [0.0])
        arriving: list[Token] = [(UNKNOWN, place - 1, place) for place in range(len(word) + 1)]
        margins = [math.inf] * (len(word) + 1)
        furthest = 0
        for start in range(len(word)):
            if precision == SINGLE and abs(best[start]) > RESET_AT:
                offset = best[start]
                for place in range(start, furthest + 1):
                    best[place] -= offset
            for token_id, end in self.edges_from(word, start):
                furthest = max(furthest, end)
                rounded[0] = best[start] + self.scores[token_id]
                lead = rounded[0] - best[end]
                if lead > 0:
                    best[end] = rounded[0]
                    arriving[end] = (token_id, start, end)
                    margins[end] = lead
                else:
                    margins[end] = min(margins[end], -lead)

        path = []
        end = len(word)
        while end > 0:
            path.append(arriving[end])
            _, end, _ = arriving[end]
        path.reverse()
        return Path(path, total=best[-1], margin=min(margins[end] for _, _, end in path))

    def sure_below(self, lengths: Any, margins: Any) -> Any:
        """Return the size of running total up to which a word's best path on its own stays the best.

        The total adds the same to every path, so it can change the winner only through rounding. A path
        that wins by more than all the word's roundings together wins anywhere in a text. It takes numbers
        or arrays.
        """
        largest_totals = margins / (lengths * _ROUNDING_ERROR[self.precision])
        if self.precision == SINGLE:
            largest_totals = np.minimum(largest_totals, RESET_AT)
        return largest_totals - lengths * self.largest_magnitude

    def _path_and_limit(self, word: str) -> tuple[Path, float]:
        path = self.viterbi(word, 0, DOUBLE)
        return path, float(self.sure_below(len(word), path.margin))

    def _cached_path(self, word: str, total: float) -> Path | None:
        """Return the word's best path on its own, if it is sure to be the best after this running total too."""
        if len(word) > _LONGEST_WORD:
            return None
        path, limit = self._word_paths.get(word, self._path_and_limit)
        return path if abs(total) < limit else None

    @cached_property
    def joined(self) -> frozenset[str]:
        """The characters that some token has just before a mark."""
        return characters_before(MARK, self._ids)

    @cached_property
    def word_pattern(self) -> re.Pattern[str]:
        """Matches the stretches that no token crosses. Each ends before a ▁, unless some token could span that."""
        joined = re.escape("".join(self.joined))
        if joined:
            return re.compile(rf"(?s).(?:[^▁]+|(?<=[{joined}])▁)*+")
        return re.compile(r"(?s).[^▁]*")

    def best_path(self, piece: str) -> list[Token]:
        """Find the best path word by word, keeping the running total that the reference would have."""
        tokens: list[Token] = []
        total = array(self.precision, [0.0])
        for match in self.word_pattern.finditer(piece):
            word = match[0]
            path = self._cached_path(word, total[0])
            if path:
                for token_id, _, _ in path.tokens:
                    total[0] += self.scores[token_id]
            else:
                path = self.viterbi(word, total[0], self.precision)
                total[0] = path.total
            offset = match.start()
            tokens += [(token_id, offset + start, offset + end) for token_id, start, end in path.tokens]
        return tokens

    @cached_property
    def _trie(self) -> Trie:
        codes = code_points("".join(self._ids)).astype(np.int32)
        return Trie(codes, indices([len(text) for text in self._ids]))

    @cached_property
    def _ids_and_scores(self) -> tuple[Indices, Scores]:
        """Both are indexed by the trie's word numbers, and their last entries by UNKNOWN."""
        ids = indices([*self._ids.values(), UNKNOWN])
        return ids, np.array(self.scores)[ids]

    def in_lattice(self, batch: Strings, precision: str, *, with_margins: bool = False) -> LatticePaths:
        """Find all best paths at once. It adds as `viterbi` does, in the same order and precision."""
        ids, scores = self._ids_and_scores
        codes, lengths = batch.characters()
        # The lattice takes a step for each character of its longest piece, and never resets a total.
        # So long pieces go into it as empty ones.
        is_long = (lengths > _LONGEST_WORD) | (lengths * self.largest_magnitude > RESET_AT)
        lattice = Lattice.of(self._trie, codes[np.repeat(~is_long, lengths)], np.where(is_long, 0, lengths))
        edge_scores = scores[lattice.words].astype(precision)
        edges, best = lattice.best_edges_and_totals(edge_scores)
        owners = np.searchsorted(lattice.lasts, lattice.ends[edges])  # each edge's piece
        first_nodes = lattice.firsts[owners]
        tokens = PieceTokens(
            ids=ids[lattice.words[edges]],
            starts=lattice.starts[edges] - first_nodes,
            ends=lattice.ends[edges] - first_nodes,
            counts=np.bincount(owners, minlength=len(batch)),
        )
        margins = lattice.margins(edge_scores, edges, best) if with_margins else None
        return LatticePaths(tokens, is_long, margins)

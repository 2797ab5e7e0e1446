"""Unigram: of all ways to spell a piece, take the one whose tokens' scores add up to the most."""

import math
import re
from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby, pairwise
from random import Random
from typing import NamedTuple

import numpy as np

from inspector.engine.arrays import Indices, indices
from inspector.engine.arrays.trie import Trie
from inspector.engine.models.base import (
    BATCH_BYTES,
    Model,
    ModelSettings,
    PieceCache,
    PieceTokens,
    Token,
    Working,
    characters_before,
    check_lengths,
    missing_unknown,
)
from inspector.engine.models.unigram.lattice import UNKNOWN, Lattice, Scores
from inspector.engine.text import code_points, to_bytes
from inspector.engine.text.notation import Notation, byte_token
from inspector.engine.text.strings import Strings
from inspector.parallel import on_threads

UNKNOWN_PENALTY = 10  # An unknown character scores this much less than the worst token.
_RESET_AT = 100_000  # where `sentencepiece` starts its running total again from zero
_LONGEST_WORD = 400  # characters; a longer one is neither cached nor put in a lattice
_CACHED_WORDS = 1 << 18

# The precisions in which scores are added, as `array` and numpy name them.
_SINGLE = "f"
_DOUBLE = "d"
# The most by which one addition's rounding can move two totals apart, as a share of their size, with room to spare.
_ROUNDING_ERROR = {_SINGLE: 2**-22, _DOUBLE: 2**-51}


@dataclass(frozen=True)
class UnigramSettings(ModelSettings):
    """The settings of a Unigram model, as `tokenizers` or `sentencepiece` runs it."""

    scores: Sequence[float]  # log probabilities, by ID
    unknown_id: int | None
    byte_fallback: bool = False
    hidden: frozenset[int] = frozenset()  # IDs that no text matches
    # Without one this is `tokenizers`' model: an unknown character scores the least, less the penalty.
    unknown_score: float | None = None
    single_precision: bool = False  # `sentencepiece` adds in 32 bits, which decides near ties.

    def build(self, tokens: Mapping[str, int]) -> "Unigram":
        return Unigram(tokens, self)

    @property
    def notation(self) -> Notation:
        return Notation(byte_fallback=self.byte_fallback)

    def describe(self) -> str:
        return "Unigram"

    def merges_note(self) -> str:
        return "Unigram has no merges. Each token has a score, and the spelling whose scores add up highest wins."

    @property
    def token_scores(self) -> Sequence[float]:
        return self.scores


def _as_tokenizers_reads(score: float) -> float:
    """Return a score as `tokenizers` reads it from JSON.

    Its parser divides the digits by a power of ten, which can be one bit off. That bit decides ties.
    """
    digits, _, exponent = repr(score).partition("e")
    whole, _, fraction = digits.partition(".")
    number = float(int(whole + fraction))
    power = int(exponent or 0) - len(fraction)
    return number * float(f"1e{power}") if power >= 0 else number / float(f"1e{-power}")


@dataclass(frozen=True)
class UnigramWorking(Working):
    """A word's lattice, and the best path through it."""

    path: Sequence[Token]  # with UNKNOWN for each character that is no token
    edges: Sequence[Token]  # every token that could have been on it, by start and then by end

    @property
    def start(self) -> int:
        """Where the word starts in its piece."""
        _, start, _ = self.path[0]
        return start

    @property
    def end(self) -> int:
        _, _, end = self.path[-1]
        return end


class _Path(NamedTuple):
    """The best way to spell a word."""

    tokens: list[Token]
    total: float
    margin: float  # the least by which any step of it beat another way there


class Unigram(Model):
    """The Unigram model. `encode_piece` defines the result, and `encode_many` gives the same with numpy."""

    def __init__(self, tokens: Mapping[str, int], settings: UnigramSettings) -> None:
        check_lengths(tokens)
        self.settings = settings
        self.unknown_id = settings.unknown_id
        self._tokens = tokens
        # The tokens that text can match.
        self._ids = {
            text: token_id for text, token_id in tokens.items() if text and token_id not in settings.hidden
        }
        # The unknown score comes last, so that UNKNOWN indexes it.
        if settings.unknown_score is None:
            self.scores = list(map(_as_tokenizers_reads, settings.scores))
            self.scores.append(min(self.scores) - UNKNOWN_PENALTY)
        else:
            self.scores = [*settings.scores, settings.unknown_score]
        self._precision = _SINGLE if settings.single_precision else _DOUBLE
        self._largest_magnitude = max(
            abs(self.scores[token_id]) for token_id in [UNKNOWN, *self._ids.values()]
        )
        self._word_paths = PieceCache[_Path](_CACHED_WORDS)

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

    def _viterbi(self, word: str, total: float, precision: str) -> _Path:
        """Find the best path, going on from a running total and rounding as the reference does."""
        # To store a number in an `array` rounds it to that array's precision.
        best = array(precision, [total] + [-math.inf] * len(word))
        rounded = array(precision, [0.0])
        arriving: list[Token] = [(UNKNOWN, place - 1, place) for place in range(len(word) + 1)]
        margins = [math.inf] * (len(word) + 1)
        furthest = 0
        for start in range(len(word)):
            if precision == _SINGLE and abs(best[start]) > _RESET_AT:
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
        return _Path(path, total=best[-1], margin=min(margins[end] for _, _, end in path))

    def _path_alone(self, word: str) -> _Path:
        return self._viterbi(word, 0, _DOUBLE)

    def _cached_path(self, word: str, total: float) -> _Path | None:
        """Return the word's best path on its own, if it is sure to be the best after this running total too.

        The total adds the same to every path, so it can change the winner only through rounding. A path
        that wins by more than all the word's roundings together wins anywhere in a text.
        """
        if len(word) > _LONGEST_WORD:
            return None
        largest_total = abs(total) + len(word) * self._largest_magnitude
        if self._precision == _SINGLE and largest_total > _RESET_AT:
            return None
        path = self._word_paths.get(word, self._path_alone)
        return path if path.margin > len(word) * largest_total * _ROUNDING_ERROR[self._precision] else None

    @cached_property
    def _word_pattern(self) -> re.Pattern[str]:
        """Matches the stretches that no token crosses. Each ends before a ▁, unless some token could span that."""
        joined = re.escape("".join(characters_before("▁", self._ids)))
        if joined:
            return re.compile(rf"(?s).(?:[^▁]+|(?<=[{joined}])▁)*+")
        return re.compile(r"(?s).[^▁]*")

    def best_path(self, piece: str) -> list[Token]:
        """Find the best path word by word, keeping the running total that the reference would have."""
        tokens: list[Token] = []
        total = array(self._precision, [0.0])
        for match in self._word_pattern.finditer(piece):
            word = match[0]
            path = self._cached_path(word, total[0])
            if path:
                for token_id, _, _ in path.tokens:
                    total[0] += self.scores[token_id]
            else:
                path = self._viterbi(word, total[0], self._precision)
                total[0] = path.total
            offset = match.start()
            tokens += [(token_id, offset + start, offset + end) for token_id, start, end in path.tokens]
        return tokens

    def encode_piece(self, piece: str) -> Sequence[Token]:
        return self.with_unknowns(piece, self.best_path(piece))

    def _edges(self, piece: str, start: int, end: int) -> list[Token]:
        """Return every token that starts in this range of the piece."""
        return [
            (token_id, at, stop) for at in range(start, end) for token_id, stop in self.edges_from(piece, at)
        ]

    def trace_piece(self, piece: str) -> Sequence[Working]:
        """Return one working for each word. A run of unknown characters is one token, so it is never divided."""
        path = self.best_path(piece)
        word_starts = {match.start() for match in self._word_pattern.finditer(piece)}
        firsts = [
            index
            for index, (token_id, start, _) in enumerate(path)
            if start in word_starts and (index == 0 or token_id not in (UNKNOWN, self.unknown_id))
        ]
        workings = []
        for first, stop in pairwise([*firsts, len(path)]):
            _, start, _ = path[first]
            _, _, end = path[stop - 1]
            word_path = path[first:stop]
            tokens = self.with_unknowns(piece, word_path)
            workings.append(UnigramWorking(tokens, word_path, edges=self._edges(piece, start, end)))
        return workings

    def sample_piece(self, piece: str, chance: Random, strength: float) -> Sequence[Token]:
        """Draw a path with a probability in step with its own, raised to this power.

        This is forward filtering and backward sampling, with every weight kept as its logarithm.
        """
        # For each place: the weight of all paths to it, and the edges that end there, each with its share.
        totals = [0.0] + [-math.inf] * len(piece)
        arriving: list[list[tuple[Token, float]]] = [[] for _ in range(len(piece) + 1)]
        for edge in self._edges(piece, 0, len(piece)):
            token_id, start, end = edge
            share = totals[start] + strength * self.scores[token_id]
            arriving[end].append((edge, share))
            totals[end] = float(np.logaddexp(totals[end], share))

        path = []
        place = len(piece)
        while place > 0:
            edges = [edge for edge, _ in arriving[place]]
            weights = [math.exp(share - totals[place]) for _, share in arriving[place]]
            (drawn,) = chance.choices(edges, weights)
            path.append(drawn)
            _, place, _ = drawn
        path.reverse()
        return self.with_unknowns(piece, path)

    def with_unknowns(self, piece: str, path: Sequence[Token]) -> list[Token]:
        """Turn each run of unknown characters on a path into bytes, or into one unknown token."""
        tokens: list[Token] = []
        for unknown, group in groupby(path, key=lambda token: token[0] in (UNKNOWN, self.unknown_id)):
            run = list(group)
            if unknown:
                _, start, _ = run[0]
                _, _, end = run[-1]
                tokens += self._stand_ins(piece, start, end)
            else:
                tokens += run
        return tokens

    def _stand_ins(self, piece: str, start: int, end: int) -> list[Token]:
        """Return the tokens for a run of unknown characters."""
        text = piece[start:end]
        if text in self._ids:  # The text spells out the unknown token itself.
            return [(self._ids[text], start, end)]
        if self.settings.byte_fallback:
            spelled = [(byte_token(byte), at) for at in range(start, end) for byte in to_bytes(piece[at])]
            if all(spelling in self._tokens for spelling, _ in spelled):
                return [(self._tokens[spelling], at, at + 1) for spelling, at in spelled]
        if self.unknown_id is None:
            raise missing_unknown(text, None)
        return [(self.unknown_id, start, end)]

    @cached_property
    def _trie(self) -> Trie:
        codes = code_points("".join(self._ids)).astype(np.int32)
        return Trie(codes, indices([len(text) for text in self._ids]))

    def encode_many(self, pieces: Strings) -> PieceTokens:
        # Both are indexed by the trie's word numbers, and their last entries by UNKNOWN.
        ids = indices([*self._ids.values(), UNKNOWN])
        scores = np.array(self.scores, self._precision)[ids]
        encode_batch = partial(self._encode_batch, self._trie, ids, scores)
        return PieceTokens.joined(list(on_threads(encode_batch, pieces.batches(BATCH_BYTES))))

    def _encode_batch(self, trie: Trie, ids: Indices, scores: Scores, batch: Strings) -> PieceTokens:
        """Find all best paths in one lattice. It adds as `_viterbi` does, in the same order and precision."""
        codes, lengths = batch.characters()
        # The lattice takes a step for each character of its longest piece, and never resets a total.
        # So long pieces go into it as empty ones, and are encoded one by one.
        is_long = (lengths > _LONGEST_WORD) | (lengths * self._largest_magnitude > _RESET_AT)
        lattice = Lattice.of(trie, codes[np.repeat(~is_long, lengths)], np.where(is_long, 0, lengths))
        edges = lattice.best_edges(scores[lattice.words])
        owners = np.searchsorted(lattice.lasts, lattice.ends[edges])  # each edge's piece
        first_nodes = lattice.firsts[owners]
        paths = PieceTokens(
            ids=ids[lattice.words[edges]],
            starts=lattice.starts[edges] - first_nodes,
            ends=lattice.ends[edges] - first_nodes,
            counts=np.bincount(owners, minlength=len(batch)),
        )

        with_unknown = np.unique(owners[(paths.ids == UNKNOWN) | (paths.ids == self.unknown_id)])
        redone: list[Sequence[Token]] = []
        redone += map(
            self.with_unknowns, batch[with_unknown].tolist(), paths.of_pieces(with_unknown).tolist()
        )
        redone += map(self.encode_piece, batch[is_long].tolist())
        return paths.replacing(np.append(with_unknown, np.flatnonzero(is_long)), PieceTokens.of(redone))

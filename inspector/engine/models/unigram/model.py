"""Unigram: of all ways to spell a piece, take the one whose tokens' scores add up to the most."""

import math
import re
from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from random import Random
from typing import NamedTuple

import numpy as np

from inspector.engine.arrays import indices
from inspector.engine.arrays.trie import Trie
from inspector.engine.models.base import (
    BATCH_BYTES,
    Memo,
    Model,
    ModelSettings,
    PieceTokens,
    Token,
    Working,
    characters_before,
    check_lengths,
    missing_unknown,
)
from inspector.engine.models.unigram.lattice import UNKNOWN, Lattice
from inspector.engine.text import code_points, to_bytes
from inspector.engine.text.notation import Notation, byte_token
from inspector.engine.text.strings import Strings
from inspector.parallel import on_threads

UNKNOWN_PENALTY = 10
_RESET_AT = 100_000  # where `sentencepiece` starts its running total again from zero
_LONGEST_WORD, _CACHED_WORDS = 400, 1 << 18


@dataclass(frozen=True)
class UnigramSettings(ModelSettings):
    scores: Sequence[float]  # by ID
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
    """Its JSON parser divides the digits by a power of ten, which can be one bit off. That bit decides ties."""
    digits, _, exponent = repr(score).partition("e")
    whole, _, fraction = digits.partition(".")
    number, power = float(int(whole + fraction)), int(exponent or 0) - len(fraction)
    return number * float(f"1e{power}") if power >= 0 else number / float(f"1e{-power}")


@dataclass(frozen=True)
class Choosing(Working):
    path: Sequence[Token]  # the best one, with UNKNOWN for each character that is no token
    edges: Sequence[Token]  # every token that could have been on it


class _Path(NamedTuple):
    tokens: list[Token]
    total: float
    margin: float  # the least by which any step of it beat another way there


class Unigram(Model):
    def __init__(self, tokens: Mapping[str, int], settings: UnigramSettings) -> None:
        check_lengths(tokens)
        self.settings, self.unknown_id, self._tokens = settings, settings.unknown_id, tokens
        self._ids = {text: i for text, i in tokens.items() if text and i not in settings.hidden}
        # The unknown score comes last, so that UNKNOWN indexes it.
        if settings.unknown_score is None:
            self.scores = list(map(_as_tokenizers_reads, settings.scores))
            self.scores.append(min(self.scores) - UNKNOWN_PENALTY)
        else:
            self.scores = [*settings.scores, settings.unknown_score]
        self._precision = "f" if settings.single_precision else "d"
        self._largest = max(abs(self.scores[i]) for i in [UNKNOWN, *self._ids.values()])
        self._alone = Memo[_Path](_CACHED_WORDS)

    @cached_property
    def _prefixes(self) -> set[str]:
        prefixes: set[str] = set()
        for text in self._ids:
            while text and text not in prefixes:
                prefixes.add(text)
                text = text[:-1]
        return prefixes

    def edges_from(self, piece: str, start: int) -> Iterator[tuple[int, int]]:
        """Yield the ID and the end of every token that starts here."""
        ids, prefixes = self._ids, self._prefixes
        if piece[start] not in ids:
            yield UNKNOWN, start + 1
        for end in range(start + 1, len(piece) + 1):
            if (text := piece[start:end]) not in prefixes:
                return
            if text in ids:
                yield ids[text], end

    def _best_path(self, piece: str, total: float, precision: str) -> _Path:
        """Viterbi's algorithm, going on from a running total and rounding as the reference does."""
        best, rounded = array(precision, [total] + [-math.inf] * len(piece)), array(precision, [0.0])
        arriving: list[Token] = [(UNKNOWN, place - 1, place) for place in range(len(piece) + 1)]
        margins, reached = [math.inf] * (len(piece) + 1), 0
        for start in range(len(piece)):
            if precision == "f" and abs(offset := best[start]) > _RESET_AT:
                for place in range(start, reached + 1):
                    best[place] -= offset
            for token_id, end in self.edges_from(piece, start):
                rounded[0] = best[start] + self.scores[token_id]
                lead, reached = rounded[0] - best[end], max(reached, end)
                margins[end] = lead if lead > 0 else min(margins[end], -lead)
                if lead > 0:
                    best[end], arriving[end] = rounded[0], (token_id, start, end)
        path = [arriving[-1]]
        while path[-1][1] > 0:
            path.append(arriving[path[-1][1]])
        return _Path(path[::-1], best[-1], min(margins[end] for _, _, end in path))

    def _path_alone(self, word: str) -> _Path:
        return self._best_path(word, 0, "d")

    @cached_property
    def _words(self) -> re.Pattern[str]:
        """Matches the stretches that no token crosses."""
        joined = re.escape("".join(characters_before("▁", self._ids)))
        return re.compile(rf"(?s).(?:[^▁]+|(?<=[{joined}])▁)*+" if joined else r"(?s).[^▁]*")

    def best_path(self, piece: str) -> list[Token]:
        """A word's best path is the same anywhere in a text, unless it is so close a call that rounding decides."""
        tokens: list[Token] = []
        total, single = array(self._precision, [0.0]), self.settings.single_precision
        for match in self._words.finditer(piece):
            word, offset = match[0], match.start()
            bound = abs(total[0]) + len(word) * self._largest
            path = (
                self._alone.get(word, self._path_alone)
                if len(word) <= _LONGEST_WORD and not (single and bound > _RESET_AT)
                else None
            )
            if path and path.margin > len(word) * bound * (2**-22 if single else 2**-51):
                for token_id, _, _ in path.tokens:
                    total[0] += self.scores[token_id]
            else:
                path = self._best_path(word, total[0], self._precision)
                total[0] = path.total
            tokens += [(token_id, offset + start, offset + end) for token_id, start, end in path.tokens]
        return tokens

    def encode_piece(self, piece: str) -> Sequence[Token]:
        return self.with_unknowns(piece, self.best_path(piece))

    def _edges(self, piece: str, start: int, end: int) -> list[Token]:
        return [
            (token_id, at, stop) for at in range(start, end) for token_id, stop in self.edges_from(piece, at)
        ]

    def trace_piece(self, piece: str) -> Sequence[Working]:
        path = self.best_path(piece)
        starts = {match.start() for match in self._words.finditer(piece)}
        # A run of unknown characters is one token, so it stays in one part.
        firsts = [
            n
            for n, (token_id, start, _) in enumerate(path)
            if start in starts and (n == 0 or token_id not in (UNKNOWN, self.unknown_id))
        ]
        parts = (path[first:last] for first, last in pairwise([*firsts, len(path)]))
        return [
            Choosing(self.with_unknowns(piece, part), part, self._edges(piece, part[0][1], part[-1][2]))
            for part in parts
        ]

    def sample_piece(self, piece: str, chance: Random, strength: float) -> Sequence[Token]:
        """Draw a path with a probability in step with its own, raised to this power."""
        arriving: list[list[tuple[Token, float]]] = [[] for _ in range(len(piece) + 1)]
        totals = [0.0] + [-math.inf] * len(piece)
        for edge in self._edges(piece, 0, len(piece)):
            arriving[edge[2]].append((edge, total := totals[edge[1]] + strength * self.scores[edge[0]]))
            totals[edge[2]] = float(np.logaddexp(totals[edge[2]], total))
        path, end = [], len(piece)
        while end:
            edges, weights = zip(
                *((edge, math.exp(total - totals[end])) for edge, total in arriving[end]), strict=True
            )
            path += chance.choices(edges, weights)
            end = path[-1][1]
        return self.with_unknowns(piece, path[::-1])

    def with_unknowns(self, piece: str, path: Sequence[Token]) -> list[Token]:
        """Turn each run of unknown characters on a path into bytes, or into one unknown token."""
        tokens: list[Token] = []
        for unknown, group in groupby(path, key=lambda token: token[0] in (UNKNOWN, self.unknown_id)):
            run = list(group)
            tokens += self._stand_ins(piece, run[0][1], run[-1][2]) if unknown else run
        return tokens

    def _stand_ins(self, piece: str, start: int, end: int) -> list[Token]:
        if (text := piece[start:end]) in self._ids:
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
        return Trie(
            code_points("".join(self._ids)).astype(np.int32), indices([len(text) for text in self._ids])
        )

    def encode_many(self, pieces: Strings) -> PieceTokens:
        ids, trie = indices([*self._ids.values(), UNKNOWN]), self._trie
        scores = np.array(self.scores, self._precision)[ids]

        def encode_batch(batch: Strings) -> PieceTokens:
            codes, lengths = batch.characters()
            # The lattice takes a step for each character of its longest piece, and never resets a total.
            long = (lengths > _LONGEST_WORD) | (lengths * self._largest > _RESET_AT)
            lattice = Lattice.of(trie, codes[np.repeat(~long, lengths)], lengths * ~long)
            edges = lattice.best_edges(scores[lattice.words])
            owners, found = np.searchsorted(lattice.lasts, lattice.ends[edges]), ids[lattice.words[edges]]
            shifts, counts = lattice.firsts[owners], np.bincount(owners, minlength=len(batch))
            tokens = PieceTokens(found, lattice.starts[edges] - shifts, lattice.ends[edges] - shifts, counts)
            awkward = np.unique(owners[(found == UNKNOWN) | (found == self.unknown_id)])
            mended = map(self.with_unknowns, batch[awkward].tolist(), tokens.of_pieces(awkward).tolist())
            whole = map(self.encode_piece, batch[long].tolist())
            return tokens.replacing(
                np.append(awkward, np.flatnonzero(long)), PieceTokens.of([*mended, *whole])
            )

        return PieceTokens.joined(list(on_threads(encode_batch, pieces.batches(BATCH_BYTES))))

"""Unigram: of all ways to spell a piece, take the one whose tokens' scores add up to the most."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from random import Random

import numpy as np

from inspector.engine.arrays import Indices, after, before, indices
from inspector.engine.models.base import (
    BATCH_BYTES,
    Model,
    ModelSettings,
    PieceTokens,
    Token,
    Working,
    check_lengths,
    missing_unknown,
)
from inspector.engine.models.unigram.lattice import UNKNOWN
from inspector.engine.models.unigram.long_pieces import long_paths
from inspector.engine.models.unigram.paths import MARK, PathFinder
from inspector.engine.text import to_bytes
from inspector.engine.text.notation import Notation, byte_token
from inspector.engine.text.strings import Strings
from inspector.parallel import on_threads
from inspector.progress import Progress, Work, finish

UNKNOWN_PENALTY = 10  # An unknown character scores this much less than the worst token.
_MIN_VECTORISED_CHARACTERS = 20_000  # of a long piece. A shorter one has too few words that repeat.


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


def _with_runs_fused(paths: PieceTokens, owners: Indices, unknown_id: int) -> PieceTokens:
    """Make one token of each run of unknown characters. `owners` has each token's piece."""
    is_unknown = paths.ids == UNKNOWN
    continues_a_run = is_unknown & before(is_unknown) & (np.diff(owners, prepend=-1) == 0)
    fused = paths.only(np.flatnonzero(~continues_a_run))
    ends = paths.ends[~after(continues_a_run)]
    return replace(fused, ids=np.where(fused.ids == UNKNOWN, unknown_id, fused.ids), ends=ends)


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
        self.paths = PathFinder(self._ids, self.scores, single_precision=settings.single_precision)

    def encode_piece(self, piece: str) -> Sequence[Token]:
        return self.with_unknowns(piece, self.paths.best_path(piece))

    def _edges(self, piece: str, start: int, end: int) -> list[Token]:
        """Return every token that starts in this range of the piece."""
        return [
            (token_id, at, stop)
            for at in range(start, end)
            for token_id, stop in self.paths.edges_from(piece, at)
        ]

    def trace_piece(self, piece: str) -> Sequence[Working]:
        """Return one working for each word. A run of unknown characters is one token, so it is never divided."""
        path = self.paths.best_path(piece)
        word_starts = {match.start() for match in self.paths.word_pattern.finditer(piece)}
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

    def encode_many(self, pieces: Strings) -> PieceTokens:
        return finish(self.encode_many_in_steps(pieces))

    def encode_many_in_steps(self, pieces: Strings) -> Work[PieceTokens]:
        groups = []
        batches = pieces.batches(BATCH_BYTES)
        for batch, (tokens, long_rows) in zip(batches, on_threads(self._short_ones, batches), strict=True):
            long_ones = []
            for piece in batch[long_rows].tolist():
                long_ones.append((yield from self._encode_long(piece)))
            groups.append(tokens.replacing(long_rows, PieceTokens.joined(long_ones)))
        return PieceTokens.joined(groups)

    def _short_ones(self, batch: Strings) -> tuple[PieceTokens, Indices]:
        """Encode all in one lattice, but for those that are too long for it. Their rows are returned too."""
        paths = self.paths.in_lattice(batch, self.paths.precision)
        return self._with_unknowns_in(batch, paths.tokens), np.flatnonzero(paths.is_left_out)

    def _with_unknowns_in(self, batch: Strings, paths: PieceTokens) -> PieceTokens:
        """Do `with_unknowns` for every piece. Most runs just become the unknown token, which is done all at once."""
        owners = np.repeat(np.arange(len(batch)), paths.counts)
        is_unknown = paths.ids == UNKNOWN
        # With a score below zero, a run that some token spells would have lost to that token.
        runs_are_plain = not self.settings.byte_fallback and self.scores[UNKNOWN] < 0
        needs_care = paths.ids == self.unknown_id
        fused = paths
        if runs_are_plain and self.unknown_id is not None:
            fused = _with_runs_fused(paths, owners, self.unknown_id)
        else:
            needs_care = needs_care | is_unknown
        rows = np.unique(owners[needs_care])
        redone = map(self.with_unknowns, batch[rows].tolist(), paths.of_pieces(rows).tolist())
        return fused.replacing(rows, PieceTokens.of(list(redone)))

    def _encode_long(self, piece: str) -> Work[PieceTokens]:
        """A SentencePiece model has no split, so a whole text comes as one piece."""
        # With no token for the mark, a run of unknown characters could cross from one word into the next.
        if len(piece) < _MIN_VECTORISED_CHARACTERS or MARK not in self._ids:
            return PieceTokens.of([self.encode_piece(piece)])
        parts = []
        for part in long_paths(self.paths, piece):
            tokens = self._with_unknowns_in(part.words, part.paths)
            shifts = np.repeat(part.starts, tokens.counts)
            parts.append(replace(tokens, starts=tokens.starts + shifts, ends=tokens.ends + shifts))
            yield Progress("Encoding", int(part.starts[-1]), len(piece), "characters")
        whole = PieceTokens.joined(parts)
        return replace(whole, counts=indices([len(whole.ids)]))

"""Learning a Unigram model: estimate each token's probability by EM, prune the least useful, and repeat."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from inspector.engine.arrays import Indices, Mask, after, before, concatenated_ranges, offsets
from inspector.engine.arrays.trie import Trie
from inspector.engine.models.unigram.lattice import Lattice, Scores
from inspector.parallel import on_threads
from inspector.training.counts.symbols import NO_SYMBOL

KEPT_EACH_ROUND, EM_STEPS = 0.8, 2
# Sums of probabilities are kept as they are, not as logarithms, which is several times quicker. Cutting
# long words, and scaling each probability by its token's length, keeps every product within a float's range.
LONGEST_WORD, _SCALE = 40, 100.0
_LEAST_COUNT = 0.5
_BATCH = 1 << 18


def chunks(symbols: Indices, lengths: Indices) -> tuple[Indices, Indices, Indices]:
    """Cut words at unknown characters and at the longest length. Return the symbols, lengths, and each one's word."""
    known, is_last = symbols != NO_SYMBOL, np.zeros(len(symbols), bool)
    is_last[np.cumsum(lengths) - 1] = True
    is_last |= concatenated_ranges(np.ones_like(lengths), lengths) % LONGEST_WORD == 0
    starts, ends = (
        np.flatnonzero(known & ~before(known & ~is_last)),
        np.flatnonzero(known & (is_last | ~after(known))) + 1,
    )
    return symbols[known], ends - starts, np.searchsorted(np.cumsum(lengths), starts, side="right")


@dataclass(frozen=True)
class _Batch:
    lattice: Lattice
    weights: Indices
    held_weights: Indices

    def expected_counts(self, scaled: Scores) -> tuple[Scores, float]:
        """The forward-backward algorithm. Return each token's expected count, and the log-likelihood."""
        lattice, steps = self.lattice, list(self.lattice.steps())
        chances, forward, backward = scaled[lattice.words], np.zeros(lattice.size), np.zeros(lattice.size)
        forward[lattice.firsts] = 1
        for step in steps:
            forward[lattice.ends[step]] += forward[lattice.starts[step]] * chances[step]
        totals = np.maximum(forward[lattice.lasts], np.finfo(float).tiny)
        backward[lattice.lasts] = self.weights / totals
        for step in reversed(steps):
            chances[step] *= backward[lattice.ends[step]]
            np.add.at(backward, lattice.starts[step], chances[step])
        likelihoods = np.log(totals) - (lattice.lasts - lattice.firsts) * np.log(_SCALE)
        counts = np.bincount(lattice.words, chances * forward[lattice.starts], len(scaled))
        return counts.astype(float), float((self.weights * likelihoods).sum())

    def tokens(self, scores: Scores) -> tuple[int, int]:
        lattice = self.lattice
        owners = np.searchsorted(lattice.lasts, lattice.ends[lattice.best_edges(scores[lattice.words])])
        return int(self.weights[owners].sum()), int(self.held_weights[owners].sum())


class UnigramTrainer:
    """Tokens are numbered with the alphabet first, and keep their numbers when others are pruned."""

    def __init__(self, base: int, seeds: tuple[Indices, Indices, Indices]) -> None:
        self.base = base
        self.symbols, self.lengths = (
            np.append(np.arange(base), seeds[0]),
            np.append(np.ones(base, np.intp), seeds[1]),
        )
        self.counts: Scores = np.append(np.zeros(base), seeds[2])
        self.alive: Mask = np.ones(len(self.lengths), bool)
        self._trie, self._batches = Trie(self.symbols, self.lengths), list[_Batch]()
        own = Lattice.of(self._trie, self.symbols, self.lengths)
        self._other_ways = own.only(
            own.ends - own.starts < self.lengths[np.searchsorted(own.lasts, own.ends)]
        )

    def add_words(
        self, symbols: Indices, lengths: Indices, weights: Indices, held_weights: Indices
    ) -> Iterator[int]:
        """Yield how many symbols are done."""
        self.counts[: self.base] += np.bincount(symbols, np.repeat(weights, lengths), self.base)
        edges = np.append(offsets(lengths), len(symbols))
        firsts = np.flatnonzero(np.diff(edges[:-1] // _BATCH, prepend=-1)).tolist()

        def batch(rows: slice) -> _Batch:
            lattice = Lattice.of(self._trie, symbols[edges[rows.start] : edges[rows.stop]], lengths[rows])
            return _Batch(lattice, weights[rows], held_weights[rows])

        parts = [slice(first, last) for first, last in pairwise([*firsts, len(lengths)])]
        for rows, made in zip(parts, on_threads(batch, parts), strict=True):
            self._batches.append(made)
            yield int(edges[rows.stop])

    def begin_round(self) -> None:
        """Give every token some chance again, since one that was not needed so far may be once others are pruned."""
        self.counts = np.maximum(self.counts, _LEAST_COUNT) * self.alive

    def em_step(self) -> float:
        """Estimate the counts again. Return the log-likelihood of the corpus under the old ones."""
        scaled = self.counts / self.counts.sum() * _SCALE**self.lengths
        counts, likelihoods = zip(
            *on_threads(lambda batch: batch.expected_counts(scaled), self._batches), strict=True
        )
        self.counts = np.sum(counts, axis=0)
        return float(sum(likelihoods))

    @property
    def scores(self) -> Scores:
        counts = np.maximum(self.counts, _LEAST_COUNT)
        scores: Scores = np.log(counts / counts[self.alive].sum())
        return scores

    def usefulness(self) -> Scores:
        """Return about how much log-likelihood would be lost if each token had to be spelled with others."""
        lattice, scores = self._other_ways, self.scores
        edges = lattice.best_edges(scores[lattice.words])
        others = np.bincount(
            np.searchsorted(lattice.lasts, lattice.ends[edges]), scores[lattice.words[edges]], len(scores)
        )
        losses: Scores = self.counts * (scores - others)
        return losses

    def ranked(self, usefulness: Scores) -> Indices:
        """Return the tokens beyond the alphabet, the most useful first. The alphabet is never pruned."""
        tokens = np.flatnonzero(self.alive)[self.base :]
        return tokens[np.argsort(-usefulness[tokens], kind="stable")]

    def prune(self, tokens: Indices) -> None:
        self.alive[tokens] = False
        self._other_ways = self._other_ways.only(self.alive[self._other_ways.words])
        self._batches = list(
            on_threads(
                lambda b: replace(b, lattice=b.lattice.only(self.alive[b.lattice.words])), self._batches
            )
        )

    def tokens_in_corpus(self) -> tuple[int, int]:
        """Return the length of the text that is learned from, and of the held-out text."""
        scores = self.scores
        own, held = zip(*on_threads(lambda batch: batch.tokens(scores), self._batches), strict=True)
        return sum(own), sum(held)

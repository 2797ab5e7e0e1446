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
from inspector.training.unigram.seeds import Seeds

# Probabilities are summed as they are, not as logarithms, which is several times quicker. Two things keep
# every product within a float's range: long words are cut, and a token's probability is scaled up for each
# of its symbols. All paths through a word are scaled alike, so the expected counts do not change.
LONGEST_WORD = 40
_SCALE_PER_SYMBOL = 100.0
_MIN_COUNT = 0.5  # A token that was never used counts as this, so that its probability is not 0.
_SYMBOLS_PER_BATCH = 1 << 18


def cut_words(symbols: Indices, lengths: Indices) -> tuple[Indices, Indices, Indices]:
    """Cut words at unknown characters, which are dropped, and after every LONGEST_WORD symbols.

    Return the parts' symbols, their lengths, and the word that each is from.
    """
    known = symbols != NO_SYMBOL
    cut_after = np.zeros(len(symbols), bool)
    cut_after[np.cumsum(lengths) - 1] = True
    cut_after |= concatenated_ranges(np.ones_like(lengths), lengths) % LONGEST_WORD == 0
    starts = np.flatnonzero(known & ~before(known & ~cut_after))
    ends = np.flatnonzero(known & (cut_after | ~after(known))) + 1
    word_of_part = np.searchsorted(np.cumsum(lengths), starts, side="right")
    return symbols[known], ends - starts, word_of_part


def _word_of_node(lattice: Lattice, nodes: Indices) -> Indices:
    """Return which of the lattice's words each node lies in."""
    return np.searchsorted(lattice.lasts, nodes)


@dataclass(frozen=True)
class _Batch:
    """Some words of the corpus, as one lattice. Its edges are tokens, whose numbers are in `lattice.words`."""

    lattice: Lattice
    weights: Indices  # each word's count in the text that is learned from
    held_weights: Indices  # and in the held-out text

    def expected_counts(self, scaled_probabilities: Scores) -> tuple[Scores, float]:
        """The forward-backward algorithm. Return each token's expected count, and the log-likelihood."""
        lattice = self.lattice
        steps = list(lattice.steps())
        edge_probabilities = scaled_probabilities[lattice.words]

        # The edges of one step all end at different nodes, so `+=` loses none of them.
        forward = np.zeros(lattice.size)
        forward[lattice.firsts] = 1
        for step in steps:
            forward[lattice.ends[step]] += forward[lattice.starts[step]] * edge_probabilities[step]
        word_probabilities = np.maximum(forward[lattice.lasts], np.finfo(float).tiny)

        # Starting from count / P(word), not from 1, makes forward × edge × backward an expected count.
        # Each edge takes in its backward factor on the way. Edges do share starts, so this needs `add.at`.
        backward = np.zeros(lattice.size)
        backward[lattice.lasts] = self.weights / word_probabilities
        for step in reversed(steps):
            edge_probabilities[step] *= backward[lattice.ends[step]]
            np.add.at(backward, lattice.starts[step], edge_probabilities[step])

        log_scales = (lattice.lasts - lattice.firsts) * np.log(_SCALE_PER_SYMBOL)
        log_likelihood = float((self.weights * (np.log(word_probabilities) - log_scales)).sum())
        edge_counts = edge_probabilities * forward[lattice.starts]
        counts = np.bincount(lattice.words, edge_counts, len(scaled_probabilities))
        return counts.astype(float), log_likelihood

    def token_counts(self, scores: Scores) -> tuple[int, int]:
        """Return how many tokens the best paths have, in the text that is learned from and in the held-out text."""
        lattice = self.lattice
        words = _word_of_node(lattice, lattice.ends[lattice.best_edges(scores[lattice.words])])
        return int(self.weights[words].sum()), int(self.held_weights[words].sum())

    def with_only(self, alive: Mask) -> "_Batch":
        """Return the batch without the edges of tokens that were pruned."""
        return replace(self, lattice=self.lattice.only(alive[self.lattice.words]))


class UnigramTrainer:
    """The candidate tokens of a Unigram model, their estimated counts, and the corpus as lattices of them.

    Tokens are numbered with the alphabet first, and keep their numbers when others are pruned.
    """

    def __init__(self, base: int, seeds: Seeds) -> None:
        self.base = base  # the size of the alphabet
        self.symbols = np.append(np.arange(base), seeds.symbols)  # of all the tokens, end to end
        self.lengths = np.append(np.ones(base, np.intp), seeds.lengths)
        self.counts: Scores = np.append(np.zeros(base), seeds.counts)
        self.alive: Mask = np.ones(len(self.lengths), bool)
        self._trie = Trie(self.symbols, self.lengths)
        self._batches: list[_Batch] = []
        self._alternatives = self._lattice_of_alternatives()

    def _lattice_of_alternatives(self) -> Lattice:
        """Return every way to spell each token with shorter ones."""
        lattice = Lattice.of(self._trie, self.symbols, self.lengths)
        is_shorter = lattice.ends - lattice.starts < self.lengths[_word_of_node(lattice, lattice.ends)]
        return lattice.only(is_shorter)

    def add_words(
        self, symbols: Indices, lengths: Indices, weights: Indices, held_weights: Indices
    ) -> Iterator[int]:
        """Build the lattices of the corpus a batch at a time, and yield how many symbols are done."""
        self.counts[: self.base] += np.bincount(symbols, np.repeat(weights, lengths), self.base)
        bounds = np.append(offsets(lengths), len(symbols))  # Word w is symbols[bounds[w] : bounds[w + 1]].
        first_words = np.flatnonzero(np.diff(bounds[:-1] // _SYMBOLS_PER_BATCH, prepend=-1)).tolist()
        groups = [slice(start, stop) for start, stop in pairwise([*first_words, len(lengths)])]

        def batch_of(words: slice) -> _Batch:
            own_symbols = symbols[bounds[words.start] : bounds[words.stop]]
            lattice = Lattice.of(self._trie, own_symbols, lengths[words])
            return _Batch(lattice, weights[words], held_weights[words])

        for words, batch in zip(groups, on_threads(batch_of, groups), strict=True):
            self._batches.append(batch)
            yield int(bounds[words.stop])

    def begin_round(self) -> None:
        """Give every token some chance again, since one that was not needed so far may be once others are pruned."""
        self.counts = np.maximum(self.counts, _MIN_COUNT) * self.alive

    def em_step(self) -> float:
        """Estimate the counts again. Return the log-likelihood of the corpus under the old ones."""
        scaled_probabilities = self.counts / self.counts.sum() * _SCALE_PER_SYMBOL**self.lengths
        results = on_threads(lambda batch: batch.expected_counts(scaled_probabilities), self._batches)
        counts, log_likelihoods = zip(*results, strict=True)
        self.counts = np.sum(counts, axis=0)
        return float(sum(log_likelihoods))

    @property
    def scores(self) -> Scores:
        """Each token's log-probability."""
        counts = np.maximum(self.counts, _MIN_COUNT)
        scores: Scores = np.log(counts / counts[self.alive].sum())
        return scores

    def usefulness(self) -> Scores:
        """Return about how much log-likelihood would be lost if each token had to be spelled with others."""
        lattice = self._alternatives
        scores = self.scores
        edges = lattice.best_edges(scores[lattice.words])
        spelled_tokens = _word_of_node(lattice, lattice.ends[edges])
        alternative_scores = np.bincount(spelled_tokens, scores[lattice.words[edges]], len(scores))
        losses: Scores = self.counts * (scores - alternative_scores)
        return losses

    def ranked(self, usefulness: Scores) -> Indices:
        """Return the tokens beyond the alphabet, the most useful first. The alphabet is never pruned."""
        tokens = np.flatnonzero(self.alive)[self.base :]
        return tokens[np.argsort(-usefulness[tokens], kind="stable")]

    def prune(self, tokens: Indices) -> None:
        self.alive[tokens] = False
        self._alternatives = self._alternatives.only(self.alive[self._alternatives.words])
        self._batches = list(on_threads(lambda batch: batch.with_only(self.alive), self._batches))

    def tokens_in_corpus(self) -> tuple[int, int]:
        """Return the length of the text that is learned from, and of the held-out text."""
        scores = self.scores
        results = on_threads(lambda batch: batch.token_counts(scores), self._batches)
        own, held = zip(*results, strict=True)
        return sum(own), sum(held)

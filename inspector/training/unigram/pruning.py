"""The rounds of a Unigram run, and what each reports."""

import math

import numpy as np

from inspector.engine.arrays import Indices, indices, offsets
from inspector.engine.text import code_points, from_code_points
from inspector.progress import Progress, Work
from inspector.training.counts.corpus_counts import Counted
from inspector.training.counts.source_counter import PREPARING
from inspector.training.options import Options
from inspector.training.result import Learning, Ranking, Round
from inspector.training.unigram.seeds import frequent_substrings
from inspector.training.unigram.trainer import LONGEST_WORD, UnigramTrainer, cut_words

PRUNING = "Estimating and pruning"
_DEFAULT_LONGEST_TOKEN = 16
_SEEDS_PER_TOKEN = 10
_EXTRA_SEEDS = 100  # so that even a tiny vocabulary has some to choose from
_MIN_KEPT_SHARE = 0.8  # of the tokens, in one round
_EM_STEPS = 2  # in one round


def pruning(counted: Counted, options: Options, *, list_all: bool = False) -> Work[None]:
    """Train a Unigram model. Each round reports the best tokens that would fit, or with `list_all` all it has."""
    wanted = counted.wanted(options)
    alphabet = counted.corpus_counts.alphabet
    trainer = yield from _seeded_trainer(counted, options, wanted)
    spellings = _spellings(trainer, counted.characters)
    # A file could not hold a seed that is spelled like a special token or a byte token.
    taken = {*alphabet, *options.reserved}
    is_taken = [spelling in taken for spelling in spellings[trainer.base :]]
    trainer.prune(trainer.base + np.flatnonzero(is_taken))

    sizes = _round_sizes(int(trainer.alive.sum()) - trainer.base, wanted)
    fixed_own, fixed_held = _fixed_tokens(counted)
    ranked = indices()
    for number, size in enumerate(sizes):
        trainer.prune(ranked[size:])
        trainer.begin_round()
        # The last round's scores are the ones that are saved, so they get one more step.
        steps = _EM_STEPS + 1 if number == len(sizes) - 1 else _EM_STEPS
        likelihoods = []
        for _ in range(steps):
            likelihoods.append(trainer.em_step())
            yield Progress(PRUNING, number, len(sizes), "rounds")

        usefulness = trainer.usefulness()
        ranked = trainer.ranked(usefulness)
        best = ranked if list_all else ranked[:wanted]
        ranking = Ranking(
            spellings=[spellings[token] for token in best.tolist()],
            counts=trainer.counts[best].round().astype(int).tolist(),
            scores=_saved_scores(trainer, len(alphabet), best),
            usefulness=usefulness[best].tolist(),
        )
        own, held = trainer.tokens_in_corpus()
        summary = Round(
            tokens=len(ranked),
            likelihoods=tuple(likelihoods),
            length=own + fixed_own,
            held_out_length=held + fixed_held,
        )
        yield Learning(PRUNING, number + 1, len(sizes), "rounds", ranking=ranking, round=summary)


def _seeded_trainer(counted: Counted, options: Options, wanted: int) -> Work[UnigramTrainer]:
    symbols, lengths, word_of_part = cut_words(counted.words.symbols, counted.words.lengths)
    own = counted.own.counts
    held = counted.held.counts
    weights = np.append(own, np.zeros_like(held))[word_of_part]
    held_weights = np.append(np.zeros_like(own), held)[word_of_part]
    seeds = yield from frequent_substrings(
        symbols,
        lengths,
        weights,
        longest=min(options.max_token_length or _DEFAULT_LONGEST_TOKEN, LONGEST_WORD),
        min_count=max(options.min_frequency, 1),
        most=_SEEDS_PER_TOKEN * wanted + _EXTRA_SEEDS,
    )
    trainer = UnigramTrainer(len(counted.characters), seeds)
    for done in trainer.add_words(symbols, lengths, weights, held_weights):
        yield Progress(PREPARING, done, len(symbols), "symbols")
    return trainer


def _spellings(trainer: UnigramTrainer, characters: list[str]) -> list[str]:
    text = from_code_points(code_points("".join(characters))[trainer.symbols])
    spans = zip(offsets(trainer.lengths).tolist(), trainer.lengths.tolist(), strict=True)
    return [text[start : start + length] for start, length in spans]


def _round_sizes(seeds: int, wanted: int) -> list[int]:
    """Return how many tokens each round has, from all the seeds down to the wanted number.

    Every round keeps the same share, so that the last does not prune only a few that were left over.
    """
    first = max(seeds, 1)
    last = max(min(wanted, seeds), 1)
    prunings = math.ceil(math.log(last / first, _MIN_KEPT_SHARE))
    sizes: list[int] = np.geomspace(first, last, prunings + 1).round().astype(int).tolist()
    return sizes


def _saved_scores(trainer: UnigramTrainer, alphabet_size: int, tokens: Indices) -> list[float]:
    """Return the scores of the alphabet and then of these tokens, in 32 bits as SentencePiece has them."""
    scores = trainer.scores.astype(np.float32)
    # Byte tokens are never chosen by their score, so they get the lowest.
    byte_scores = np.full(alphabet_size - trainer.base, scores.min())
    saved: list[float] = np.concatenate((scores[: trainer.base], byte_scores, scores[tokens])).tolist()
    return saved


def _fixed_tokens(counted: Counted) -> tuple[int, int]:
    """Count the tokens that no learning can shorten: special ones, and stand-ins for unknown characters.

    Return those in the text that is learned from, and those in the held-out text.
    """
    words = counted.words
    first_held = len(counted.own.counts)
    known_in_word = np.add.reduceat(words.symbols >= 0, offsets(words.lengths), dtype=np.intp)
    own = counted.corpus_counts.learned_from.tokens - int(counted.own.counts @ known_in_word[:first_held])
    held = counted.corpus_counts.held_out.tokens - int(counted.held.counts @ known_in_word[first_held:])
    return own, held

"""The rounds of a Unigram run, and what each reports."""

import math

import numpy as np

from inspector.engine.arrays import Indices, indices, offsets
from inspector.engine.text import code_points, from_code_points
from inspector.progress import Progress, Work
from inspector.training.counts.corpus_counts import PREPARING, Counted
from inspector.training.options import Options
from inspector.training.result import Learning, Ranking, Round
from inspector.training.unigram.seeds import frequent_substrings
from inspector.training.unigram.trainer import EM_STEPS, KEPT_EACH_ROUND, LONGEST_WORD, UnigramTrainer, chunks

PRUNING = "Estimating and pruning"
_USUAL_LONGEST, _SEEDS_FOR_EACH = 16, 10


def _seeded_trainer(counted: Counted, options: Options, wanted: int) -> Work[UnigramTrainer]:
    words, own, held = counted.words, counted.own.counts, counted.held.counts
    symbols, lengths, owners = chunks(words.symbols, words.lengths)
    weights, held_weights = np.append(own, held * 0)[owners], np.append(own * 0, held)[owners]
    seeds = yield from frequent_substrings(
        symbols, lengths, weights, longest=min(options.max_token_length or _USUAL_LONGEST, LONGEST_WORD),
        min_count=max(options.min_frequency, 1), most=_SEEDS_FOR_EACH * wanted + 100,
    )  # fmt: skip
    trainer = UnigramTrainer(len(counted.characters), seeds)
    for done in trainer.add_words(symbols, lengths, weights, held_weights):
        yield Progress(PREPARING, done, len(symbols), "symbols")
    return trainer


def _spelled(trainer: UnigramTrainer, characters: list[str]) -> list[str]:
    text = from_code_points(code_points("".join(characters))[trainer.symbols])
    return [
        text[at : at + size]
        for at, size in zip(offsets(trainer.lengths).tolist(), trainer.lengths.tolist(), strict=True)
    ]


def pruning(counted: Counted, options: Options, *, list_all: bool = False) -> Work[None]:
    """Each round reports the best tokens that would fit, or with `list_all` every one that is left."""
    wanted, corpus_counts = counted.wanted(options), counted.corpus_counts
    trainer = yield from _seeded_trainer(counted, options, wanted)
    spellings, taken = _spelled(trainer, counted.characters), {*corpus_counts.alphabet, *options.reserved}
    trainer.prune(trainer.base + np.flatnonzero([text in taken for text in spellings[trainer.base :]]))
    left, unknown = int(trainer.alive.sum()) - trainer.base, _unknown_tokens(counted)
    # Equal steps of at most a fifth, so that the last is no smaller than the others.
    rounds = math.ceil(math.log(max(wanted, 1) / left, KEPT_EACH_ROUND)) if left > max(wanted, 1) else 0
    sizes, ranked = (
        np.geomspace(max(left, 1), max(min(wanted, left), 1), rounds + 1).round().astype(int),
        indices(),
    )
    for number, size in enumerate(sizes.tolist()):
        trainer.prune(ranked[size:])
        trainer.begin_round()
        likelihoods = []
        for _ in range(EM_STEPS + (number == rounds)):
            likelihoods.append(trainer.em_step())
            yield Progress(PRUNING, number, rounds + 1, "rounds")
        ranked = trainer.ranked(usefulness := trainer.usefulness())
        best: Indices = ranked if list_all else ranked[:wanted]
        # Rounded to 32 bits as SentencePiece has them. Byte tokens are never chosen by their score.
        scores = trainer.scores.astype(np.float32)
        listed = np.concatenate(
            (
                scores[: trainer.base],
                np.full(len(corpus_counts.alphabet) - trainer.base, scores.min()),
                scores[best],
            )
        )
        counts = trainer.counts[best].round().astype(int).tolist()
        own, held = trainer.tokens_in_corpus()
        names = [spellings[token] for token in best.tolist()]
        yield Learning(
            PRUNING, number + 1, rounds + 1, "rounds",
            ranking=Ranking(names, counts, listed.tolist(), usefulness[best].tolist()),
            round=Round(len(ranked), tuple(likelihoods), own + unknown[0], held + unknown[1]),
        )  # fmt: skip


def _unknown_tokens(counted: Counted) -> tuple[int, int]:
    """Count the tokens that no learning can shorten: special ones, and stand-ins for unknown characters."""
    words, size = counted.words, len(counted.own.counts)
    known = np.add.reduceat(words.symbols >= 0, offsets(words.lengths), dtype=np.intp)
    corpus_counts = counted.corpus_counts
    unknown_in_own = corpus_counts.learned_from.tokens - int(counted.own.counts @ known[:size])
    unknown_in_held = corpus_counts.held_out.tokens - int(counted.held.counts @ known[size:])
    return unknown_in_own, unknown_in_held

"""One training run: count the corpus, and then hand it to the model's own trainer."""

import math
from collections.abc import Callable
from concurrent.futures import Executor
from itertools import islice

from inspector.corpus.reading import Corpus
from inspector.engine.text import SURROGATE, byte_level
from inspector.errors import InspectorError
from inspector.progress import Progress, Work
from inspector.training import definitions
from inspector.training.counts.corpus_counts import PREPARING, Counted, count_corpus
from inspector.training.merges.bpe import Spellings, character_merges, learn_merges, run_merges
from inspector.training.merges.pairs import Pairs
from inspector.training.merges.queues import LikelihoodQueue, Queue
from inspector.training.options import Options
from inspector.training.result import Learning, Ranking, TrainingResult
from inspector.training.unigram.pruning import pruning

MERGING = "Merging"
_LONGEST_RUNS = {" ": 32, "\t": 8}


def prepare_merging(counted: Counted, options: Options) -> Work[tuple[Pairs, Spellings]]:
    words = counted.words
    pairs = Pairs(
        words.symbols, words.lengths, counted.own.counts, counted.held.counts,
        base=len(words.alphabet), min_count=options.min_frequency, longest=options.max_token_length,
    )  # fmt: skip
    for done in pairs.add_first_pairs():
        yield Progress(PREPARING, done, len(words.symbols), "symbols")
    return pairs, Spellings(words.alphabet, options.reserved, definitions.prefix_of(options))


def queue_for(pairs: Pairs, options: Options) -> Queue | LikelihoodQueue:
    by_likelihood = options.model == "wordpiece" and options.wordpiece_score == "likelihood"
    return (LikelihoodQueue if by_likelihood else Queue)(pairs, options.min_frequency)


def _merging(counted: Counted, options: Options) -> Work[None]:
    pairs, spellings = yield from prepare_merging(counted, options)
    wanted, done, family = counted.wanted(options), 0, options.family
    for merges in character_merges(pairs, spellings, counted.characters if family.byte_level else ()):
        if (done := done + len(merges)) > wanted:
            raise InspectorError(
                "The guaranteed characters do not fit in the vocabulary. Raise its size, or ask for fewer."
            )
        yield Learning(MERGING, done, wanted, "merges", merges=tuple(merges), required=True)
    for character, longest in _LONGEST_RUNS.items() if options.indentation else ():
        spelled = byte_level.spell(character.encode()) if family.byte_level else character
        symbol = spellings.tokens.index("▁" if family.marks_spaces and character == " " else spelled)
        for merge in islice(
            run_merges(pairs, spellings, symbol, min(longest, options.max_token_length or longest)),
            wanted - done,
        ):
            yield Learning(MERGING, done := done + 1, wanted, "merges", merges=(merge,))
    for merges in learn_merges(pairs, queue_for(pairs, options), spellings, wanted - done):
        yield Learning(MERGING, done := done + len(merges), wanted, "merges", merges=tuple(merges))


def _ranking_words(counted: Counted, options: Options) -> Work[None]:
    taken, longest = (
        {*counted.corpus_counts.alphabet, *options.reserved},
        options.max_token_length or math.inf,
    )
    frequent = counted.own.only(counted.own.counts >= options.min_frequency)
    entries = sorted(zip((-frequent.counts).tolist(), frequent.pieces.tolist(), strict=True))
    usable = (
        (-count, word)
        for count, word in entries
        if word not in taken and len(word) <= longest and not SURROGATE.search(word)
    )
    best = list(islice(usable, counted.wanted(options)))
    yield Learning(
        "Ranking words",
        len(best),
        len(best),
        "words",
        ranking=Ranking([word for _, word in best], [count for count, _ in best]),
    )


_TRAINERS: dict[str, Callable[[Counted, Options], Work[None]]] = {
    "merges": _merging,
    "unigram": pruning,
    "words": _ranking_words,
}


def train_in_steps(corpus: Corpus, options: Options, executor: Executor | None = None) -> Work[None]:
    """Yield progress that a `TrainingResult` takes in."""
    counted = yield from count_corpus(corpus, options, executor)
    yield Learning(PREPARING, 0, 0, corpus_counts=counted.corpus_counts)
    if trainer := _TRAINERS.get(options.family.trainer):
        yield from trainer(counted, options)


def train(corpus: Corpus, options: Options, executor: Executor | None = None) -> TrainingResult:
    learned = TrainingResult(options)
    for progress in train_in_steps(corpus, options, executor):
        learned.take(progress)
    learned.ran_to_the_end = True
    return learned

"""One training run: count the corpus, and then hand it to the model's own trainer.

The run is one Work, `train_in_steps`. All that it learns travels in its progress, which a `TrainingResult`
takes in. So the result can live in another process, and a run that is stopped keeps what it has.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import closing
from itertools import islice

from inspector.corpus.reading import Corpus
from inspector.engine.text import SURROGATE, byte_level
from inspector.errors import InspectorError
from inspector.progress import Progress, Work, finish
from inspector.training import definitions
from inspector.training.counts.corpus_counts import Counted, count_corpus
from inspector.training.counts.source_counter import PREPARING
from inspector.training.merges.bpe import Merge, Spellings, character_merges, learn_merges, run_merges
from inspector.training.merges.pairs import Pairs
from inspector.training.merges.parity import Costs, ParityQueue
from inspector.training.merges.queues import LikelihoodQueue, Queue
from inspector.training.options import Options
from inspector.training.result import Finished, Learning, Ranking, TrainingResult
from inspector.training.superwords import merging_across_spaces
from inspector.training.unigram.pruning import pruning

MERGING = "Merging"
_LONGEST_RUNS = {" ": 32, "\t": 8}


def prepare_merging(counted: Counted, options: Options) -> Work[tuple[Pairs, Spellings]]:
    """Count the pairs of neighbours that merging starts from."""
    words = counted.words
    pairs = Pairs(
        words.symbols,
        words.lengths,
        counted.own.counts,
        counted.held.counts,
        base=len(words.alphabet),
        min_count=options.min_frequency,
        longest=options.max_token_length,
    )
    for done in pairs.add_first_pairs():
        yield Progress(PREPARING, done, len(words.symbols), "symbols")
    return pairs, Spellings(words.alphabet, options.reserved, definitions.prefix_of(options))


def queue_for(pairs: Pairs, options: Options) -> Queue | LikelihoodQueue:
    if options.model == "wordpiece" and options.wordpiece_score == "likelihood":
        return LikelihoodQueue(pairs, options.min_frequency)
    return Queue(pairs, options.min_frequency)


def _indentation_merges(pairs: Pairs, spellings: Spellings, options: Options) -> Iterator[Merge]:
    """Make tokens for runs of spaces, and then for runs of tabs."""
    for character, longest in _LONGEST_RUNS.items():
        if options.family.marks_spaces and character == " ":
            spelling = "▁"
        elif options.family.byte_level:
            spelling = byte_level.spell(character.encode())
        else:
            spelling = character
        symbol = spellings.tokens.index(spelling)
        yield from run_merges(pairs, spellings, symbol, min(longest, options.max_token_length or longest))


def _merge_until(counted: Counted, options: Options, last: int) -> Work[tuple[list[str], list[Merge]]]:
    """Merge the guaranteed characters, then indentation, and then the best pairs until there are `last` merges.

    Return the tokens and the merges.
    """
    pairs, spellings = yield from prepare_merging(counted, options)
    wanted = counted.wanted(options)
    made: list[Merge] = []
    costs = None
    if counted.language_words:
        costs = Costs(pairs, counted.corpus_counts.languages, counted.language_words)

    def learning(merges: Sequence[Merge], *, required: bool = False) -> Learning:
        made.extend(merges)
        savings = costs.follow(len(merges)) if costs else ()
        return Learning(
            MERGING, len(made), wanted, "merges", merges=tuple(merges), required=required, savings=savings
        )

    guaranteed = counted.characters if options.family.byte_level else ()
    for merges in character_merges(pairs, spellings, guaranteed):
        if len(made) + len(merges) > wanted:
            raise InspectorError(
                "The guaranteed characters do not fit in the vocabulary. Raise its size, or ask for fewer."
            )
        yield learning(merges, required=True)
    if options.indentation:
        for merge in islice(_indentation_merges(pairs, spellings, options), wanted - len(made)):
            yield learning([merge])
    queue = _parity_queue(pairs, costs, spellings, options) if costs else queue_for(pairs, options)
    for merges in learn_merges(pairs, queue, spellings, last - len(made)):
        yield learning(merges)
    return spellings.tokens, made


def _parity_queue(pairs: Pairs, costs: Costs, spellings: Spellings, options: Options) -> ParityQueue:
    return ParityQueue(
        pairs,
        costs,
        spellings.tokens,
        min_count=options.min_frequency,
        global_merges=options.global_merges,
        window=options.parity_window,
    )


def _merging(counted: Counted, options: Options) -> Work[None]:
    yield from _merge_until(counted, options, counted.wanted(options))


def _ranking_words(counted: Counted, options: Options) -> Work[None]:
    """Take the most frequent words as tokens. Words that tie go in alphabetical order."""
    taken = {*counted.corpus_counts.alphabet, *options.reserved}
    longest = options.max_token_length or math.inf
    frequent = counted.own.only(counted.own.counts >= options.min_frequency)
    entries = sorted(zip((-frequent.counts).tolist(), frequent.pieces.tolist(), strict=True))
    usable = (
        (word, -negated_count)
        for negated_count, word in entries
        if word not in taken and len(word) <= longest and not SURROGATE.search(word)
    )
    best = list(islice(usable, counted.wanted(options)))
    ranking = Ranking(spellings=[word for word, _ in best], counts=[count for _, count in best])
    yield Learning("Ranking words", len(best), len(best), "words", ranking=ranking)


_TRAINERS: dict[str, Callable[[Counted, Options], Work[None]]] = {
    "merges": _merging,
    "unigram": pruning,
    "words": _ranking_words,
}


def train_in_steps(corpus: Corpus, options: Options, executor: Executor | None = None) -> Work[None]:
    """Yield progress that a `TrainingResult` takes in."""
    counted = yield from count_corpus(corpus, options, executor)
    yield Learning(PREPARING, 0, 0, corpus_counts=counted.corpus_counts)
    if options.crosses_spaces:
        wanted = counted.wanted(options)
        ordinary = wanted - (options.vocab_size - options.transition_size)
        tokens, merges = yield from _merge_until(counted, options, ordinary)
        del counted  # The second stage needs all the memory that it can get.
        yield from merging_across_spaces(
            corpus, options, executor, tokens=tokens, merges=merges, wanted=wanted
        )
    elif trainer := _TRAINERS.get(options.family.trainer):
        yield from trainer(counted, options)
    yield Finished("Finished", 0, 0)


def recording(run: Work[None], result: TrainingResult) -> Work[TrainingResult]:
    """Pass on a run's progress while the result takes it in. A caller that stops early still has the result."""
    with closing(run):
        for progress in run:
            result.take(progress)
            if not isinstance(progress, Finished):  # It is no phase, and needs no progress bar.
                yield progress
    return result


def train(corpus: Corpus, options: Options, executor: Executor | None = None) -> TrainingResult:
    """Train to the end, with no progress."""
    return finish(recording(train_in_steps(corpus, options, executor), TrainingResult(options)))

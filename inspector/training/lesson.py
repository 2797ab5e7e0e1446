"""The real trainers on a tiny corpus, one step at a time, with everything that they weigh up."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import dropwhile
from typing import NamedTuple

import numpy as np

from inspector.corpus.reading import Corpus
from inspector.display import counted, text_label
from inspector.engine.arrays import Indices
from inspector.engine.definition import Definition
from inspector.engine.models.unigram.lattice import Scores
from inspector.engine.pipeline import Pipeline
from inspector.engine.text import SURROGATE
from inspector.errors import InspectorError
from inspector.progress import finish
from inspector.training.counts.corpus_counts import Counted, count_corpus
from inspector.training.merges.bpe import Merge, learn_merges
from inspector.training.merges.pairs import Pairs, symbols_of
from inspector.training.merges.queues import LikelihoodQueue
from inspector.training.options import Options
from inspector.training.result import Learning, Round, TrainingResult
from inspector.training.run import prepare_merging, queue_for
from inspector.training.unigram.pruning import pruning


class Example(NamedTuple):
    """A classic corpus, with a word that is not in it."""

    corpus: str
    unseen: str


EXAMPLES = {
    "low, lower, newest, widest": Example("low×5 lower×2 newest×6 widest×3", "lowest"),
    "hug, pug, pun, hugs": Example("hug×10 pug×5 pun×12 hugs×5", "pugs"),
    "low, lower, lowest": Example("low low low lower lowest", "slower"),
}
FIRST_EXAMPLE = next(iter(EXAMPLES.values()))
MODELS = {"BPE": "char-bpe", "WordPiece": "wordpiece", "Unigram": "unigram"}  # by title
_WORD_AND_COUNT = re.compile(
    r"""
    (\S+?) (?: \s*[×*]\s* | :?[ \t]+x? ) (\d{1,9}) (?: , | (?!\S) )  # a word and its count
    | (\S+)                                                          # or a word alone
    """,
    re.VERBOSE,
)
_MAX_WORDS = 1_000_000
_MAX_CHARACTERS = 1500  # of the distinct words
_MAX_STEPS = 200
_AMPLE_VOCABULARY = 100_000  # more than a lesson can reach
_RIVALS_NAMED = 3


@dataclass(frozen=True)
class Candidate:
    """A pair that could be merged, or a Unigram token that could be pruned."""

    label: str
    count: int
    share: float
    score: float | None  # WordPiece's, or Unigram's usefulness
    chosen: bool  # to be merged or pruned in this step


class LessonMerge(NamedTuple):
    """A merge, with its tokens as people read them."""

    left: str
    right: str
    token: str
    frequency: int

    @property
    def label(self) -> str:
        return f"{self.left} + {self.right} → {self.token}"


@dataclass(frozen=True)
class LessonStep:
    """The state of training before one merge or one round of pruning, and why the trainer chooses as it does."""

    words: list[tuple[list[str], int]]  # each word's tokens, and its count
    vocabulary: list[str]
    candidates: list[Candidate]
    verdict: str
    definition: Definition  # the tokenizer so far
    next_merge: LessonMerge | None = None

    @property
    def length(self) -> int:
        """The length of the whole corpus, in tokens."""
        return sum(len(word) * count for word, count in self.words)


def _corpus(text: str) -> Corpus:
    """Read words, each with an optional count after it: `low×5`, `low*5`, `low 5` or `low: 5`."""
    if invalid := SURROGATE.search(text):
        raise InspectorError(
            f"The corpus holds {text_label(invalid[0])}, which is no character. Take it out."
        )
    words = [(word or alone, int(count or 1)) for word, count, alone in _WORD_AND_COUNT.findall(text)]
    total_words = sum(count for _, count in words)
    if not total_words:
        raise InspectorError("The corpus is empty. Give it some words, such as: low×5 lower×2")
    distinct_words = {word for word, _ in words}
    if total_words > _MAX_WORDS or sum(map(len, distinct_words)) > _MAX_CHARACTERS:
        raise InspectorError(
            f"Stepping is for tiny corpora: {_MAX_CHARACTERS:,} characters of different words, "
            f"and {_MAX_WORDS:,} words in all. Shorten it, or train on it as a corpus."
        )
    return Corpus(texts=("".join(f"{word} " * count for word, count in words),))


def _merge_verdict(ranked: list[Candidate], most_frequent: Candidate) -> str:
    """Say why the first of the pairs wins."""
    best, *others = ranked
    if best.score is None:
        verdict = f"{best.label} is the most frequent pair, with {best.count:,}."
        rivals = [other for other in others if other.count == best.count]
    else:
        verdict = f"{best.label} has the highest score, {best.score:.4f}."
        rivals = [other for other in others if other.score == best.score]
        if most_frequent is best:
            verdict += " By frequency it would win too."
        else:
            verdict += f" By frequency {most_frequent.label} would win, with {most_frequent.count:,}."
    if rivals:
        names = ", ".join(rival.label for rival in rivals[:_RIVALS_NAMED])
        if len(rivals) > _RIVALS_NAMED:
            names += " and others"
        verdict += (
            f" It wins a tie with {names}: the pair whose left token has the lower ID goes first, "
            "and then the right."
        )
    return verdict


def _best_first(pairs: Pairs, values: Indices | Scores) -> list[int]:
    """Return the rows of the pairs that still occur: the highest value first, and on a tie the smallest key."""
    rows = np.flatnonzero(pairs.counts[: pairs.size] > 0)
    ranked: list[int] = rows[np.lexsort((pairs.keys[rows], -values[rows]))].tolist()
    return ranked


def _merge_candidates(
    pairs: Pairs, labels: list[str], scores: Scores | None
) -> dict[tuple[int, int], Candidate]:
    """Return a candidate for each pair of symbols, in the trainer's order."""
    ranked = _best_first(pairs, pairs.counts if scores is None else scores)
    total = int(pairs.counts[ranked].sum())
    candidates = {}
    for row in ranked:
        left, right = symbols_of(int(pairs.keys[row]))
        candidates[left, right] = Candidate(
            label=f"{labels[left]} + {labels[right]}",
            count=int(pairs.counts[row]),
            share=pairs.counts[row] / total,
            score=None if scores is None else float(scores[row]),
            chosen=False,
        )
    return candidates


def _merging_steps(counted_corpus: Counted, options: Options) -> Iterator[LessonStep]:
    pairs, spellings = finish(prepare_merging(counted_corpus, options))
    queue = queue_for(pairs, options)
    learned = TrainingResult(options)
    learned.start_from(counted_corpus.corpus_counts)
    word_counts = counted_corpus.own.counts.tolist()
    for number in range(_MAX_STEPS + 1):
        labels = [text_label(token) for token in spellings.tokens]
        words = [
            ([labels[symbol] for symbol in word], count)
            for word, count in zip(pairs.words(), word_counts, strict=True)
        ]
        step = LessonStep(words, labels, candidates=[], verdict="", definition=learned.definition())
        queue.best()  # Asking brings the queue's scores up to date.
        scores = queue.scores if isinstance(queue, LikelihoodQueue) else None
        candidates = _merge_candidates(pairs, labels, scores)
        merges = next(learn_merges(pairs, queue, spellings, wanted=1), None)
        if not merges:
            yield replace(step, verdict="Nothing is left to merge.")
            return
        if number == _MAX_STEPS:
            yield replace(step, verdict=f"The lesson stops here, after {_MAX_STEPS} merges.")
            return
        learned.take(Learning("", 0, 0, merges=tuple(merges)))
        yield _before_merge(step, candidates, merges[0], text_label(spellings.tokens[-1]))


def _before_merge(
    step: LessonStep, candidates: dict[tuple[int, int], Candidate], merge: Merge, token: str
) -> LessonStep:
    """Add to a step the merge that the trainer went on to make, and the pairs that it was chosen from."""
    winner = (merge.left, merge.right)
    candidates[winner] = replace(candidates[winner], chosen=True)
    # The trainer passes over a pair whose result would be spelled like a token that it has already.
    pairs = list(dropwhile(lambda pair: pair != winner, candidates))
    most_frequent = min(pairs, key=lambda pair: (-candidates[pair].count, pair))
    ranked = [candidates[pair] for pair in pairs]
    labels = step.vocabulary
    return replace(
        step,
        candidates=ranked,
        verdict=_merge_verdict(ranked, candidates[most_frequent]),
        next_merge=LessonMerge(labels[merge.left], labels[merge.right], token, merge.frequency),
    )


def _pruning_steps(counted_corpus: Counted, options: Options) -> Iterator[LessonStep]:
    learned = TrainingResult(options)
    learned.start_from(counted_corpus.corpus_counts)
    reports = [each for each in pruning(counted_corpus, options, list_all=True) if isinstance(each, Learning)]
    for report, following in zip(reports, [*reports[1:], None], strict=True):
        learned.take(report)
        yield _pruning_step(learned, counted_corpus, following.round if following else None)


def _pruning_step(learned: TrainingResult, counted_corpus: Counted, next_round: Round | None) -> LessonStep:
    """Show the latest round. The size of the next one tells which tokens are about to be pruned."""
    pipeline = Pipeline(learned.definition())
    label = pipeline.vocabulary.label
    corpus = counted_corpus.own
    words = [
        ([label(token) for token, *_ in pipeline.model.encode_piece(piece)], count)
        for piece, count in zip(corpus.pieces.tolist(), corpus.counts.tolist(), strict=True)
    ]
    vocabulary = [label(token) for token in range(learned.size - len(learned.options.reserved))]

    ranking = learned.ranking
    this_round = learned.rounds[-1]
    kept = next_round.tokens if next_round else len(ranking.counts)
    candidates = [
        Candidate(
            label=learned.describe(rank)[0],
            count=count,
            share=count / this_round.length,
            score=ranking.usefulness[rank],
            chosen=rank >= kept,
        )
        for rank, count in enumerate(ranking.counts)
    ]
    candidates.reverse()  # Those to be pruned come first.

    likelihood = this_round.likelihoods[-1]
    verdict = f"EM has estimated each token's probability, at a log-likelihood of {likelihood:,.1f}. "
    if next_round:
        pruned = counted(len(candidates) - kept, "token")
        verdict += f"It prunes the least useful {pruned}. Single characters always stay."
    else:
        verdict += "The size is reached, so there is no more to prune."
    return LessonStep(words, vocabulary, candidates, verdict, pipeline.definition)


def lesson(text: str, model: str, end_of_word: str = "none") -> list[LessonStep]:
    """Train on a list of words, and return every step. `model` is "char-bpe", "wordpiece" or "unigram"."""
    corpus = _corpus(text)
    options = Options(
        model=model,
        vocab_size=_AMPLE_VOCABULARY,
        min_frequency=1,
        end_of_word=end_of_word if model == "char-bpe" else "none",
        split="words" if model == "unigram" else "whitespace",
    )
    counted_corpus = finish(count_corpus(corpus, options, executor=None))
    if model != "unigram":
        return list(_merging_steps(counted_corpus, options))
    # With a token for only every second word, the words have to share some.
    wanted = max(len(counted_corpus.own.counts) // 2, 2)
    size = len(counted_corpus.corpus_counts.alphabet) + len(options.reserved) + wanted
    return list(_pruning_steps(counted_corpus, replace(options, vocab_size=size)))

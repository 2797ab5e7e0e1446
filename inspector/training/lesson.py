"""The real trainers on a tiny corpus, one step at a time, with everything that they weigh up."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from inspector.corpus.reading import Corpus
from inspector.display import counted, text_label
from inspector.engine.arrays import Indices
from inspector.engine.models.unigram.lattice import Scores
from inspector.engine.pipeline import Pipeline
from inspector.engine.text import SURROGATE
from inspector.errors import InspectorError
from inspector.progress import finish
from inspector.training.counts.corpus_counts import Counted, count_corpus
from inspector.training.merges.bpe import learn_merges
from inspector.training.merges.pairs import Pairs
from inspector.training.merges.queues import LikelihoodQueue
from inspector.training.options import Options
from inspector.training.result import Learning, TrainingResult
from inspector.training.run import prepare_merging, queue_for
from inspector.training.unigram.pruning import pruning

EXAMPLES = {
    "low, lower, newest, widest": "low×5 lower×2 newest×6 widest×3",
    "hug, pug, pun, hugs": "hug×10 pug×5 pun×12 hugs×5",
    "low, lower, lowest": "low low low lower lowest",
}
_WITH_COUNT = re.compile(r"(\S+?)(?:\s*[×*]\s*|:?[ \t]+x?)(\d{1,9})(?:,|(?!\S))|(\S+)")
_MOST_WORDS, _MOST_CHARACTERS, _MOST_STEPS = 1_000_000, 1500, 200


@dataclass(frozen=True)
class Candidate:
    """A pair that could be merged, or a Unigram token that could be pruned."""

    label: str
    count: int
    share: float
    score: float | None  # WordPiece's, or Unigram's usefulness
    chosen: bool


@dataclass(frozen=True)
class LessonStep:
    words: list[tuple[list[str], int]]
    vocabulary: list[str]
    candidates: list[Candidate]
    verdict: str

    @property
    def length(self) -> int:
        return sum(len(word) * count for word, count in self.words)


def _corpus(text: str) -> Corpus:
    """Read words, each with an optional count after it: `low×5`, `low*5`, `low 5` or `low: 5`."""
    if invalid := SURROGATE.search(text):
        raise InspectorError(
            f"The corpus holds {text_label(invalid[0])}, which is no character. Take it out."
        )
    words = [(word or alone, int(count or 1)) for word, count, alone in _WITH_COUNT.findall(text)]
    if sum(count for _, count in words) > _MOST_WORDS or sum(map(len, dict(words))) > _MOST_CHARACTERS:
        raise InspectorError(
            f"Stepping is for tiny corpora: {_MOST_CHARACTERS:,} characters of different words, "
            f"and {_MOST_WORDS:,} words "
            "in all. Shorten it, or train on it as a corpus."
        )
    return Corpus(texts=("".join(f"{word} " * count for word, count in words),))


def _pair_verdict(ranked: list[Candidate], most_frequent: Candidate) -> str:
    best = ranked[0]
    if best.score is None:
        verdict, rivals = (
            f"{best.label} is the most frequent pair, with {best.count:,}.",
            [c for c in ranked[1:] if c.count == best.count],
        )
    else:
        verdict, rivals = (
            f"{best.label} has the highest score, {best.score:.4f}.",
            [c for c in ranked[1:] if c.score == best.score],
        )
        verdict += (
            " By frequency it would win too."
            if most_frequent is best
            else f" By frequency {most_frequent.label} would win, with {most_frequent.count:,}."
        )
    if rivals:
        names = ", ".join(rival.label for rival in rivals[:3]) + " and others" * (len(rivals) > 3)
        verdict += (
            f" It wins a tie with {names}: the pair whose left token has the lower ID goes first, "
            "and then the right."
        )
    return verdict


def _candidates(pairs: Pairs, rows: Indices, labels: list[str], scores: Scores | None) -> list[Candidate]:
    total = int(pairs.counts[rows].sum())
    return [
        Candidate(
            " + ".join(labels[part] for part in divmod(int(pairs.keys[row]), 1 << 32)),
            int(pairs.counts[row]),
            pairs.counts[row] / total,
            None if scores is None else float(scores[row]),
            number == 0,
        )
        for number, row in enumerate(rows.tolist())
    ]


def _merging(counted_corpus: Counted, options: Options) -> Iterator[LessonStep]:
    pairs, spellings = finish(prepare_merging(counted_corpus, options))
    queue, weights = queue_for(pairs, options), counted_corpus.own.counts.tolist()
    for step in range(_MOST_STEPS + 1):
        labels, can_go_on = (
            list(map(text_label, spellings.tokens)),
            len(queue.best()) > 0 and step < _MOST_STEPS,
        )
        words = [
            ([labels[symbol] for symbol in word], count)
            for word, count in zip(pairs.words(), weights, strict=True)
        ]
        if not can_go_on:
            yield LessonStep(
                words,
                labels,
                [],
                "Every word is one token now, so nothing is left to merge."
                if step < _MOST_STEPS
                else "The lesson stops here.",
            )
            return
        rows = np.flatnonzero(pairs.counts[: pairs.size] > 0)
        scores = queue.scores if isinstance(queue, LikelihoodQueue) else None
        by_count = rows[np.lexsort((pairs.keys[rows], -pairs.counts[rows]))[0]]
        rows = rows[np.lexsort((pairs.keys[rows], -(pairs.counts if scores is None else scores)[rows]))]
        ranked = _candidates(pairs, rows, labels, scores)
        yield LessonStep(words, labels, ranked, _pair_verdict(ranked, ranked[rows.tolist().index(by_count)]))
        next(learn_merges(pairs, queue, spellings, 1), None)


def _pruning(counted_corpus: Counted, options: Options) -> Iterator[LessonStep]:
    learned, corpus = TrainingResult(options), counted_corpus.own
    learned.take(Learning("", 0, 0, corpus_counts=counted_corpus.corpus_counts))
    reports = [each for each in pruning(counted_corpus, options, list_all=True) if isinstance(each, Learning)]
    for report, following in zip(reports, [*reports[1:], None], strict=True):
        learned.take(report)
        pipeline, ranking = Pipeline(learned.definition("")), learned.ranking
        label, total = pipeline.vocabulary.label, learned.rounds[-1].length
        words = [
            ([label(t[0]) for t in pipeline.model.encode_piece(piece)], count)
            for piece, count in zip(corpus.pieces.tolist(), corpus.counts.tolist(), strict=True)
        ]
        kept = following.round.tokens if following and following.round else len(ranking.counts)
        candidates = [
            Candidate(learned.describe(rank)[0], count, count / total, ranking.usefulness[rank], rank >= kept)
            for rank, count in enumerate(ranking.counts)
        ]
        verdict = (
            "EM has estimated each token's probability, "
            f"at a log-likelihood of {learned.rounds[-1].likelihoods[-1]:,.1f}. "
        )
        pruned = counted(len(candidates) - kept, "token")
        verdict += (
            f"Next it prunes the least useful {pruned}. Single characters always stay."
            if following
            else "The size is reached, so there is no more to prune."
        )
        yield LessonStep(
            words, [label(i) for i in range(learned.size - len(options.reserved))], candidates[::-1], verdict
        )


def lesson(text: str, model: str, end_of_word: str = "none") -> list[LessonStep]:
    """`model` is "char-bpe", "wordpiece" or "unigram"."""
    corpus = _corpus(text)
    options = Options(
        model,
        100_000,
        1,
        end_of_word=end_of_word if model == "char-bpe" else "none",
        split="words" if model == "unigram" else "whitespace",
    )
    counted_corpus = finish(count_corpus(corpus, options, None))
    if model != "unigram":
        return list(_merging(counted_corpus, options))
    size = (
        len(counted_corpus.corpus_counts.alphabet)
        + len(options.reserved)
        + max(len(counted_corpus.own.counts) // 2, 2)
    )
    return list(_pruning(counted_corpus, replace(options, vocab_size=size)))

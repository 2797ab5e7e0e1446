"""The audit of one tokenizer on a corpus, as the page, the command and the API all show it."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from inspector.analysis.auditing.counts import Histogram
from inspector.analysis.auditing.figures import Figures
from inspector.analysis.auditing.rows import CorpusRow
from inspector.analysis.auditing.run import CountedCorpus, count_corpus
from inspector.analysis.auditing.words import LONGEST_WORD_BYTES, WordCost
from inspector.analysis.composition import NO_SCRIPT, composition_of
from inspector.checkpoint.whole import Checkpoint
from inspector.corpus.documents import Documents
from inspector.corpus.reading import Corpus
from inspector.engine.arrays import Indices
from inspector.engine.text.scripts import script_of
from inspector.engine.vocabulary import Vocabulary
from inspector.progress import Progress, Work

LISTED_WORDS = 1000


class ScriptShare(NamedTuple):
    """A script's share of the vocabulary's tokens, and of the corpus's characters."""

    script: str
    vocabulary: float
    corpus: float


class CharacterCount(NamedTuple):
    """A character, and how often it was lost, spelled in bytes or split."""

    character: str
    occurrences: int


@dataclass(frozen=True, kw_only=True, eq=False)
class CorpusAudit:
    """How well one vocabulary fits a corpus."""

    checkpoint: Checkpoint
    corpus: Corpus
    figures: Figures
    summary: dict[str, Any]  # across the rows, as `Figures.summary` gives it
    whole: CorpusRow
    counts: Indices  # by ID
    worst_words: list[WordCost]
    costliest_words: list[WordCost]
    longest_word: int  # in bytes. Longer ones are in neither list.
    lost: list[CharacterCount]
    fallback: list[CharacterCount]
    split: list[CharacterCount]
    scripts: list[ScriptShare]

    @property
    def vocabulary(self) -> Vocabulary:
        return self.checkpoint.pipeline.vocabulary

    @property
    def unused(self) -> Indices:
        ids = self.vocabulary.ids
        unused: Indices = ids[self.counts[ids] == 0]
        return unused

    def size_covering(self, share: float) -> int:
        """Return how many of the commonest tokens make up this share of the corpus's."""
        if not self.whole.tokens:
            return 0
        return int(np.searchsorted(np.cumsum(self.figures.frequencies[0]), share * self.whole.tokens)) + 1

    def words_note(self) -> str:
        """Say so if the corpus had too many different words to keep those of every usual length."""
        if self.longest_word == LONGEST_WORD_BYTES:
            return ""
        return f"The corpus has so many different words that only those of up to {self.longest_word} bytes are listed."

    def as_json(self, base: int) -> dict[str, Any]:
        return {
            "tokenizer": self.checkpoint.name,
            "relative_to": self.figures.rows[base].name,
            "rows": list(self.figures.records(base)),
            "summary": self.figures.summary(0, base),
            "tokens": self.whole.tokens,
            "lost_share": self.whole.lost_share,
            "counts": self.counts.tolist(),
            "unused": self.unused.tolist(),
            "worst_words": [each._asdict() for each in self.worst_words],
            "costliest_words": [each._asdict() for each in self.costliest_words],
            "longest_word": self.longest_word,
            "lost_characters": [each._asdict() for each in self.lost],
            "byte_fallback_characters": [each._asdict() for each in self.fallback],
            "split_characters": [each._asdict() for each in self.split],
            "scripts": [each._asdict() for each in self.scripts],
            "skipped": [each._asdict() for each in self.figures.reading.skipped],
        }


def figures_of(
    names: list[str], vocabularies: Sequence[Vocabulary], counted: Sequence[CountedCorpus]
) -> Figures:
    """Set the same corpus, counted with each tokenizer, side by side."""
    tokens = [each.total.tokens for each in counted]
    return Figures(
        names=names,
        lanes=[each.rows for each in counted],
        frequencies=[np.sort(each.counts)[::-1] for each in tokens],
        lengths=[
            np.bincount(vocabulary.byte_lengths[each.keys], each.counts).astype(np.int64)
            for vocabulary, each in zip(vocabularies, tokens, strict=True)
        ],
        reading=counted[0].reading,
    )


def _commonest(characters: Histogram) -> list[CharacterCount]:
    return [CharacterCount(chr(code), count) for code, count in characters.most_common()]


def _script_shares(vocabulary: Vocabulary, characters: Histogram) -> Work[list[ScriptShare]]:
    in_vocabulary = (yield from composition_of(vocabulary)).by_script
    in_corpus: Counter[str] = Counter()
    for character, count in _commonest(characters):
        script = script_of(character)
        in_corpus[NO_SCRIPT if script in ("Common", "Inherited") else script] += count
    shares = [
        ScriptShare(name, in_vocabulary.get(name, 0) / len(vocabulary), in_corpus[name] / characters.sum())
        for name in {*in_vocabulary, *in_corpus}
    ]
    return sorted(shares, key=lambda share: (-max(share.corpus, share.vocabulary), share.script))


def audit_of(checkpoint: Checkpoint, corpus: Corpus, counted: CountedCorpus) -> Work[CorpusAudit]:
    """Finish an audit from its counts, wherever they were made."""
    vocabulary = checkpoint.pipeline.vocabulary
    total = counted.total
    scripts = yield from _script_shares(vocabulary, total.characters)
    yield Progress("Ranking the words", 0, 0)
    figures = figures_of([checkpoint.name], [vocabulary], [counted])
    return CorpusAudit(
        checkpoint=checkpoint,
        corpus=corpus,
        figures=figures,
        summary=figures.summary(0, figures.base_row(None)),
        whole=counted.whole,
        counts=total.tokens.dense(len(vocabulary.spellings)),
        worst_words=total.word_table.worst(LISTED_WORDS),
        costliest_words=total.word_table.costliest(LISTED_WORDS),
        longest_word=total.word_table.longest,
        lost=_commonest(total.lost),
        fallback=_commonest(total.fallback),
        split=_commonest(total.split),
        scripts=scripts,
    )


def audit_in_steps(
    checkpoint: Checkpoint, corpus: Corpus, *, by_folder: bool = False, executor: Executor | None = None
) -> Work[CorpusAudit]:
    documents = yield from Documents.find(corpus)
    counted = yield from count_corpus(checkpoint.pipeline, documents, by_folder=by_folder, executor=executor)
    return (yield from audit_of(checkpoint, corpus, counted))

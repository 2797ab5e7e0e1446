"""How well a trained tokenizer serves each source, and for an extension how that has changed."""

from collections.abc import Iterable
from dataclasses import dataclass

from inspector.engine.losses import describe_loss, lost_share
from inspector.engine.pipeline import Pipeline
from inspector.engine.text.scripts import count_words
from inspector.training.result import SourceSample, TrainingResult


@dataclass(frozen=True)
class SourceRow:
    """How a tokenizer does on the sample of one source."""

    source: SourceSample
    words: int
    tokens: int
    lost_share: float  # of the characters
    tokens_before: int | None = None  # by the tokenizer that was extended
    same_ids: bool = False

    @property
    def fertility(self) -> float:
        return self.tokens / max(self.words, 1)

    @property
    def change(self) -> str:
        if not self.tokens_before:
            return ""
        return "same IDs" if self.same_ids else f"{self.tokens / self.tokens_before - 1:+.1%} tokens"

    def describe(self) -> str:
        figure = f"{self.source.name}: {self.fertility:.2f} tokens per word on a sample"
        return ", ".join(filter(None, (figure, describe_loss(self.lost_share), self.change)))


def by_source(
    learned: TrainingResult, size: int | None = None, others: Iterable[SourceSample] = ()
) -> list[SourceRow]:
    """Measure each source of the corpus, and then `others`, which are texts that were not trained on."""
    new = Pipeline(learned.definition(size))
    old = Pipeline(learned.options.base) if learned.options.base else None
    return [_measure(source, new, old) for source in (*learned.corpus_counts.sources, *others)]


def _measure(source: SourceSample, new: Pipeline, old: Pipeline | None) -> SourceRow:
    after = new.encode(source.text)
    before = old.encode(source.text) if old else None
    return SourceRow(
        source=source,
        words=count_words(source.text),
        tokens=len(after),
        lost_share=lost_share(new, source.text, after),
        tokens_before=None if before is None else len(before),
        same_ids=before == after,
    )

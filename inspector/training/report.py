"""How well a trained tokenizer serves each source, and for an extension how that has changed."""

from collections.abc import Iterable
from dataclasses import dataclass

from inspector.engine.pipeline import Pipeline
from inspector.engine.text.scripts import count_words
from inspector.training.result import SourceSample, TrainingResult


@dataclass(frozen=True)
class SourceRow:
    source: SourceSample
    words: int
    tokens: int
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
        return (
            f"{self.source.name}: {self.fertility:.2f} tokens per word on a sample"
            + f", {self.change}" * bool(self.change)
        )


def by_source(
    learned: TrainingResult, size: int | None = None, others: Iterable[SourceSample] = ()
) -> list[SourceRow]:
    """`others` are texts that were not trained on."""
    new, old, rows = (
        Pipeline(learned.definition(size)),
        learned.options.base and Pipeline(learned.options.base),
        [],
    )
    for source in (*learned.corpus_counts.sources, *others):
        encoding, before = new.encode(source.text), old.encode(source.text) if old else None
        rows.append(
            SourceRow(
                source,
                count_words(source.text),
                len(encoding),
                None if before is None else len(before),
                before == encoding,
            )
        )
    return rows

"""A tokenizer as the window holds it."""

from dataclasses import dataclass, replace

from inspector.analysis.merge_graph import MergeGraph
from inspector.analysis.search import TokenSearch
from inspector.checkpoint.whole import Checkpoint
from inspector.engine.pipeline import Pipeline


@dataclass(frozen=True)
class Opened:
    """A tokenizer, with the indexes that the pages build on."""

    source: str  # empty if it is in no file
    preset: str
    checkpoint: Checkpoint
    graph: MergeGraph
    search: TokenSearch
    given_name: str = ""  # in place of the one that its files give it

    @classmethod
    def of(cls, checkpoint: Checkpoint, source: str, preset: str = "") -> "Opened":
        pipeline = checkpoint.pipeline
        # Whatever is built on first use would otherwise be built on the UI thread, at the first key.
        pipeline.encode("a b")
        _ = pipeline.vocabulary.byte_lengths
        _ = pipeline.vocabulary.ids
        graph = MergeGraph(pipeline)
        _ = graph.first_rules
        return cls(
            source=source,
            preset=preset,
            checkpoint=checkpoint,
            graph=graph,
            search=TokenSearch(pipeline.vocabulary),
        )

    @property
    def pipeline(self) -> Pipeline:
        return self.checkpoint.pipeline

    def edited(self, checkpoint: Checkpoint) -> "Opened":
        """Return this tokenizer after an edit. Most edits leave the tokens, and so the indexes, as they are."""
        if checkpoint is self.checkpoint:
            return self
        if checkpoint.pipeline is self.pipeline:
            return replace(self, checkpoint=checkpoint)
        return replace(Opened.of(checkpoint, self.source, self.preset), given_name=self.given_name)

"""The explanation of a model that records no working, such as WordLevel. Richer ones extend it."""

from collections.abc import Iterator
from typing import Any, ClassVar, Generic, TypeVar, cast

from inspector.analysis.explaining.diagram import Diagram
from inspector.analysis.explaining.reasons import Boundary, Shortcut
from inspector.engine.models.base import Model, Working
from inspector.engine.pipeline import Pipeline
from inspector.engine.trace import Word

ModelT = TypeVar("ModelT", bound=Model)
WorkingT = TypeVar("WorkingT", bound=Working)


class Explainer(Generic[ModelT, WorkingT]):
    """All that is said about one kind of model. As it stands, it knows a word's tokens and nothing more.

    A model that records its working has a subclass, which overrides what it can say better, and a row
    in `dispatch.EXPLAINERS`. It is given only words that the model encoded, never added tokens.
    """

    working_type: ClassVar[type[Working]] = Working  # what the model's `trace_piece` returns
    split_title: ClassVar[str] = "As the model does"  # above the real tokens in What if
    strength_title: ClassVar[str | None] = None  # what sampling's strength is called, if the model samples

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self.model = cast(ModelT, pipeline.model)
        self.label = pipeline.vocabulary.label

    def working_of(self, word: Word) -> WorkingT:
        """Return the word's working, whose type `dispatch` has checked."""
        return cast(WorkingT, word.working)

    def boundary(self, word: Word, position: int, next_id: int) -> Boundary:
        """Say why the word's token at this position ends where it does. `next_id` is the token after it."""
        if len(word.tokens) == 1:
            return self.longest_match(word, position)
        return Boundary("model", "The model cut here. It does not record why.")

    def longest_match(self, word: Word, position: int) -> Boundary:
        token_id, _, _ = word.working.tokens[position]
        return Boundary(
            "longest-match", f"{self.label(token_id)} is the longest token that fits from its start."
        )

    def shortcut(self, word: Word) -> Shortcut | None:
        """Say how the model bypassed its usual working for this word, if it did."""
        return None

    def as_json(self, word: Word) -> dict[str, Any]:
        """Return the keys that the working adds to the word's entry in `explain --json`."""
        return {}

    def text_lines(self, entry: dict[str, Any]) -> Iterator[str]:
        """Yield the lines that `explain` prints for an entry that has the keys of `as_json`."""
        yield from ()

    def greedy(self, word: Word) -> list[int] | None:
        """Return the IDs that always taking the longest token would give, or None if that is not known."""
        if len(word.tokens) > 1:
            return None
        return [token_id for token_id, _, _ in word.working.tokens]

    def diagram(self, word: Word) -> Diagram:
        """Lay the working out for the Why panel."""
        return Diagram()

"""The selected tokens with their trace, which every tab of the details shows a side of."""

from dataclasses import dataclass

from inspector.analysis.explaining.explanation import Explanation, explain_around
from inspector.engine.encoding import Encoding
from inspector.engine.pipeline import Pipeline
from inspector.engine.trace import Word
from inspector.gui.document import Document

_MOST_TOKENS = 40


@dataclass(frozen=True)
class Focus:
    explanation: Explanation
    tokens: range  # counted in the explanation
    current: int
    shift: int  # from those counts to the document's

    @property
    def pipeline(self) -> Pipeline:
        return self.explanation.pipeline

    @property
    def word(self) -> Word:
        return self.explanation.word_of(self.current)

    @property
    def words(self) -> list[Word]:
        return [
            word
            for word in self.explanation.words
            if word.tokens.start < self.tokens.stop and word.tokens.stop > self.tokens.start
        ]


@dataclass(frozen=True)
class FocusRequest:
    """A copy of what is selected, for a worker thread."""

    pipeline: Pipeline
    text: str
    bare: Encoding
    tokens: range
    current: int
    added_in_front: int
    parse_special: bool

    @classmethod
    def of(cls, document: Document) -> "FocusRequest | None":
        pipeline, selection = document.pipeline, document.selection
        if pipeline is None or selection.current is None or not document.settled:
            return None
        template = pipeline.definition.post_processor.template
        front = template.index(None) if document.add_special and None in template else 0
        current = selection.current - front
        first = max(selection.tokens.start - front, current - _MOST_TOKENS, 0)
        tokens = range(
            first, min(selection.tokens.stop - front, first + _MOST_TOKENS + 1, len(document.bare))
        )
        return (
            cls(pipeline, document.text, document.bare, tokens, current, front, document.parse_special)
            if current in tokens
            else None
        )

    def answer(self) -> Focus | None:
        found = explain_around(
            self.pipeline, self.text, self.bare, self.tokens, parse_special=self.parse_special
        )
        if found is None:
            return None
        shift = self.tokens.start - found[1].start
        return Focus(*found, self.current - shift, shift + self.added_in_front)

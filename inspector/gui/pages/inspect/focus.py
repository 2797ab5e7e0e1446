"""The selected tokens with their trace, which every tab of the details shows a side of."""

from dataclasses import dataclass

from inspector.analysis.explaining.explanation import Explanation, explain_around
from inspector.engine.encoding import Encoding
from inspector.engine.pipeline import Pipeline
from inspector.engine.trace import Word
from inspector.gui.document import Document

_MAX_TOKENS = 40  # that are traced besides the current one, however many are selected


@dataclass(frozen=True)
class Focus:
    """The selected tokens, within an explanation of the stretch of text around them."""

    explanation: Explanation
    tokens: range  # counted in the explanation
    current: int  # the one among them that the details are about
    shift: int  # from those counts to the document's

    @property
    def pipeline(self) -> Pipeline:
        return self.explanation.pipeline

    @property
    def word(self) -> Word:
        """The word that holds the current token."""
        return self.explanation.word_of(self.current)

    @property
    def words(self) -> list[Word]:
        """The words that hold any of the selected tokens."""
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
    bare: Encoding  # without the tokens that the post-processor adds
    tokens: range  # counted in `bare`
    current: int
    added_in_front: int  # by the post-processor
    parse_special: bool

    @classmethod
    def of(cls, document: Document) -> "FocusRequest | None":
        """Return None if nothing is selected that comes from the text, or if its tokens are out of date."""
        pipeline = document.pipeline
        selection = document.selection
        if pipeline is None or selection.current is None or not document.settled:
            return None
        template = pipeline.definition.post_processor.template  # None stands for the text in it.
        added_in_front = template.index(None) if document.add_special and None in template else 0
        current = selection.current - added_in_front
        first = max(selection.tokens.start - added_in_front, current - _MAX_TOKENS, 0)
        stop = min(selection.tokens.stop - added_in_front, first + _MAX_TOKENS + 1, len(document.bare))
        if not first <= current < stop:
            return None
        return cls(
            pipeline=pipeline,
            text=document.text,
            bare=document.bare,
            tokens=range(first, stop),
            current=current,
            added_in_front=added_in_front,
            parse_special=document.parse_special,
        )

    def answer(self) -> Focus | None:
        """Trace the text around the selection."""
        found = explain_around(
            self.pipeline, self.text, self.bare, self.tokens, parse_special=self.parse_special
        )
        if found is None:
            return None
        explanation, tokens = found
        shift = self.tokens.start - tokens.start
        return Focus(explanation, tokens, current=self.current - shift, shift=shift + self.added_in_front)

"""The first stage at which two tokenizers part ways on a stretch of text."""

from typing import NamedTuple

import numpy as np

from inspector.display import shortened, text_label
from inspector.engine.encoding import Encoding
from inspector.engine.pieces import Pieces
from inspector.engine.pipeline import Pipeline
from inspector.engine.stages.pre_tokenizers import SpellBytes
from inspector.engine.trace import ADDED_TOKENS


class Cause(NamedTuple):
    """Why two tokenizers differ at one place."""

    stage: str  # "added tokens", "normalizer", "split", "merges", "model" or "ID numbering"
    reason: str


def _shown(text: str) -> str:
    return f"“{text_label(shortened(text, 30))}”"


class StageOutputs:
    """What a tokenizer's stages make of a part of the text. Positions count the whole text."""

    def __init__(self, pipeline: Pipeline, text: str, start: int, end: int, *, parse_special: bool) -> None:
        self.pipeline = pipeline
        self._shift = start
        self._space_mark = pipeline.vocabulary.notation.space or " "
        whole = Pieces.whole(text[start:end], continued=start > 0)
        steps = list(pipeline.splitter.steps(whole, parse_special=parse_special))
        # Spelling bytes as letters is only notation. With it, a byte-level tokenizer's text would never
        # equal another kind's.
        self._steps = [(stage, pieces) for stage, pieces in steps if not isinstance(stage, SpellBytes)]
        # The first step matches added tokens, and the normalizers follow it.
        _, self._normalized = steps[len(pipeline.definition.normalizers)]
        _, self._split = self._steps[-1]

    def added(self, start: int, end: int) -> list[tuple[int, int]]:
        """Return the spans of the added tokens that start in a range."""
        spans = (self._split.matches.spans + self._shift).tolist()
        return [(first, last) for first, last in spans if start <= first < end]

    def _text(self, pieces: Pieces, start: int, end: int) -> str:
        """Return what a range of the original has become in these pieces, with spaces as spaces."""
        origins = pieces.all_origins()[:, 0] + self._shift
        places = np.flatnonzero((origins >= start) & (origins < end) & pieces.inside())
        return "".join(pieces.text[at] for at in places.tolist()).replace(self._space_mark, " ")

    def normalized(self, start: int, end: int) -> str:
        return self._text(self._normalized, start, end)

    def given_to_model(self, start: int, end: int) -> str:
        return self._text(self._split, start, end)

    def _cuts(self, pieces: Pieces, start: int, end: int) -> list[int]:
        edges = pieces.original_spans(pieces.starts, pieces.ends).ravel() + self._shift
        return list(edges[(edges > start) & (edges < end)].tolist())

    def first_cut(self, start: int, end: int) -> tuple[int, str] | None:
        """Return a cut strictly inside a range, and the step that made it."""
        for place in self._cuts(self._split, start, end):
            stage = next(stage for stage, pieces in self._steps if place in self._cuts(pieces, start, end))
            return place, stage.describe() if stage else ADDED_TOKENS
        return None


class Outcome(NamedTuple):
    """What one of the two tokenizers makes of the range in question."""

    name: str
    stages: StageOutputs
    tokens: Encoding


def cause_of(text: str, start: int, end: int, one: Outcome, other: Outcome) -> Cause:
    """Go through the stages in order. The range must be one stretch of the two tokenizers' alignment."""
    return (
        _other_added_tokens(text, start, end, one, other)
        or _other_text(text, start, end, one, other)
        or _other_cuts(text, start, end, one, other)
        or _other_tokens(one, other)
    )


def _other_added_tokens(text: str, start: int, end: int, one: Outcome, other: Outcome) -> Cause | None:
    for own, opposite in ((one, other), (other, one)):
        opposite_spans = opposite.stages.added(start, end)
        for first, last in own.stages.added(start, end):
            if (first, last) not in opposite_spans:
                reason = f"Only {own.name} takes exactly {_shown(text[first:last])} as an added token."
                return Cause("added tokens", reason)
    return None


def _other_text(text: str, start: int, end: int, one: Outcome, other: Outcome) -> Cause | None:
    """The models may be given different text: a normalizer changed it, or a split dropped or added some."""
    if end == len(text):
        end += 1  # to take in what a stage appended
    given = [each.stages.given_to_model(start, end) for each in (one, other)]
    if given[0] == given[1]:
        return None
    normalized = [each.stages.normalized(start, end) for each in (one, other)]
    if normalized[0] == normalized[1]:
        stage = "split"
        mine, theirs = given
    else:
        stage = "normalizer"
        mine, theirs = normalized
    return Cause(stage, f"{one.name} makes it {_shown(mine)}, and {other.name} {_shown(theirs)}.")


def _other_cuts(text: str, start: int, end: int, one: Outcome, other: Outcome) -> Cause | None:
    """A cut inside the range is only one tokenizer's, because a common one would have ended the stretch."""
    for each in (one, other):
        if cut := each.stages.first_cut(start, end):
            place, step = cut
            before = _shown(text[start:place])
            return Cause(
                "split", f"Only {each.name} cuts after {before}, in the step “{shortened(step, 80)}”."
            )
    return None


def _other_tokens(one: Outcome, other: Outcome) -> Cause:
    """Both models were given the same piece, so the difference is theirs."""
    if _token_bytes(one) == _token_bytes(other):
        return Cause(
            "ID numbering",
            f"The tokens are the same, but {one.name} numbers them {_first_ids(one)}, "
            f"and {other.name} {_first_ids(other)}.",
        )
    if all(each.stages.pipeline.definition.model.has_merges for each in (one, other)):
        return Cause("merges", "Both start from the same piece, and their merges join it differently.")
    return Cause("model", "Both start from the same piece, and their vocabularies spell it differently.")


def _token_bytes(outcome: Outcome) -> list[bytes]:
    return list(map(outcome.stages.pipeline.vocabulary.bytes_of, outcome.tokens.ids.tolist()))


def _first_ids(outcome: Outcome) -> str:
    return shortened(" ".join(map(str, outcome.tokens.ids[:20].tolist())), 40)

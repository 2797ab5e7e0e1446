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
    stage: str  # "added tokens", "normalizer", "split", "merges", "model" or "ID numbering"
    reason: str


def _shown(text: str) -> str:
    return f"“{text_label(shortened(text, 30))}”"


class StageOutputs:
    """What a tokenizer's stages make of a part of the text. Positions count the whole text."""

    def __init__(self, pipeline: Pipeline, text: str, start: int, end: int, parse_special: bool) -> None:
        self.pipeline, self._shift, self._mark = pipeline, start, pipeline.vocabulary.notation.space or " "
        steps = list(
            pipeline.splitter.steps(
                Pieces.whole(text[start:end], continued=start > 0), parse_special=parse_special
            )
        )
        self._steps = [(stage, pieces) for stage, pieces in steps if not isinstance(stage, SpellBytes)]
        self._normalized, self._split = steps[len(pipeline.definition.normalizers)][1], self._steps[-1][1]

    def added(self, start: int, end: int) -> list[tuple[int, int]]:
        return [(a, b) for a, b in (self._split.matches.spans + self._shift).tolist() if start <= a < end]

    def _text(self, pieces: Pieces, start: int, end: int) -> str:
        origins = pieces.all_origins()[:, 0] + self._shift
        places = np.flatnonzero((origins >= start) & (origins < end) & pieces.inside())
        return "".join(pieces.text[at] for at in places.tolist()).replace(self._mark, " ")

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


def cause_of(
    text: str,
    start: int,
    end: int,
    fronts: tuple[StageOutputs, StageOutputs],
    tokens: tuple[Encoding, Encoding],
    names: tuple[str, str],
) -> Cause:
    """The range must be one that no token of either crosses, and that has no such place inside it."""
    added = [front.added(start, end) for front in fronts]
    if only := [(side, span) for side in (0, 1) for span in added[side] if span not in added[1 - side]]:
        side, (first, last) = only[0]
        return Cause(
            "added tokens", f"Only {names[side]} takes exactly {_shown(text[first:last])} as an added token."
        )
    given, normalized = (
        [read(front, start, end + (end == len(text))) for front in fronts]
        for read in (StageOutputs.given_to_model, StageOutputs.normalized)
    )
    if given[0] != given[1]:
        stage, texts = ("split", given) if normalized[0] == normalized[1] else ("normalizer", normalized)
        return Cause(stage, f"{names[0]} makes it {_shown(texts[0])}, and {names[1]} {_shown(texts[1])}.")
    for name, front in zip(names, fronts, strict=True):
        if cut := front.first_cut(start, end):
            place, step = cut
            return Cause(
                "split",
                f"Only {name} cuts after {_shown(text[start:place])}, in the step “{shortened(step, 80)}”.",
            )
    spelled = [
        list(map(front.pipeline.vocabulary.bytes_of, each.ids.tolist()))
        for front, each in zip(fronts, tokens, strict=True)
    ]
    if spelled[0] == spelled[1]:
        mine, theirs = (shortened(" ".join(map(str, each.ids[:20].tolist())), 40) for each in tokens)
        return Cause(
            "ID numbering",
            f"The tokens are the same, but {names[0]} numbers them {mine}, and {names[1]} {theirs}.",
        )
    if all(front.pipeline.definition.model.has_merges for front in fronts):
        return Cause("merges", "Both start from the same piece, and their merges join it differently.")
    return Cause("model", "Both start from the same piece, and their vocabularies spell it differently.")

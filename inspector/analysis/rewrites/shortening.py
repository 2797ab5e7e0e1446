"""Trying each rewrite on a text, and counting the tokens that it saves."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from inspector.analysis import diffs
from inspector.analysis.diffs import DiffLine
from inspector.analysis.rewrites import preview
from inspector.analysis.rewrites.regions import Region, regions_of
from inspector.analysis.rewrites.rules import REWRITES, Rewrite
from inspector.display import counted, quoted
from inspector.engine.pieces import TextEdit
from inspector.engine.pipeline import Pipeline
from inspector.errors import InspectorError
from inspector.progress import Progress, Work

NAMES = tuple(rewrite.name for rewrite in REWRITES)
_SHOWN_EDITS = 240
_EDITS_PER_STEP = 10_000


@dataclass(frozen=True)
class Offer:
    """What a text would become."""

    text: str
    saved: int  # tokens; below 0 if it takes more
    changes: int = 0
    difference: list[DiffLine] = field(default_factory=list)  # of the first changes
    # It makes or breaks a special token, as \u003c|im_end|> would. That changes what the model is told.
    alters_special: bool = False


@dataclass(frozen=True)
class Offers:
    """What each rewrite makes of a text by itself, and what those that save tokens make of it together."""

    token_count: int  # of the text as it is
    by_name: dict[str, Offer]
    together: Offer
    applied: tuple[str, ...]  # the rewrites in `together`


class _Measure(NamedTuple):
    token_count: int
    special_ids: list[int]


def _chosen(names: Collection[str] | None) -> list[Rewrite]:
    for name in names or ():
        if name not in NAMES:
            raise InspectorError(
                f"There is no rewrite named {quoted(str(name))}. Choose from {', '.join(NAMES)}."
            )
    return [rewrite for rewrite in REWRITES if names is None or rewrite.name in names]


def _edited(text: str, rewrite: Rewrite, regions: Sequence[Region]) -> Work[tuple[str, int, list[DiffLine]]]:
    """Return the rewritten text, the number of changes, and the difference that the first of them make."""
    parts = []
    first_edits: list[TextEdit] = []
    position = 0
    count = 0
    for start, end, replacement in rewrite.edits(text, regions):
        parts.append(text[position:start] + replacement)
        position = end
        count += 1
        if count <= _SHOWN_EDITS + 1:
            first_edits.append((start, end, replacement))
        elif count % _EDITS_PER_STEP == 0:
            yield Progress(rewrite.title, position, len(text))
    parts.append(text[position:])
    lines = preview.difference(text, first_edits, _SHOWN_EDITS)
    if count > _SHOWN_EDITS:
        lines.append(diffs.heading(f"and {counted(count - _SHOWN_EDITS, 'more change')}"))
    return "".join(parts), count, lines


class _Trials:
    """Rewrites that are tried with one tokenizer. No text is divided into regions, or encoded, twice."""

    def __init__(self, pipeline: Pipeline, parse_special: bool) -> None:
        self._pipeline = pipeline
        self._parse_special = parse_special
        self._regions: dict[str, list[Region]] = {}
        self._measures: dict[str, _Measure] = {}

    def measure(self, text: str) -> Work[_Measure]:
        if text not in self._measures:
            encoding = yield from self._pipeline.encode_in_steps(text, parse_special=self._parse_special)
            vocabulary = self._pipeline.vocabulary
            ids = encoding.ids
            is_special = vocabulary.special[ids] & (ids != vocabulary.unknown_id)
            self._measures[text] = _Measure(len(ids), ids[is_special].tolist())
        return self._measures[text]

    def offer(self, text: str, rewrite: Rewrite) -> Work[Offer]:
        yield Progress(rewrite.title, 0, len(text))
        if text not in self._regions:
            self._regions[text] = yield from regions_of(text)
        new_text, changes, difference = yield from _edited(text, rewrite, self._regions[text])
        old = yield from self.measure(text)
        new = yield from self.measure(new_text)
        return Offer(
            text=new_text,
            saved=old.token_count - new.token_count,
            changes=changes,
            difference=difference,
            alters_special=old.special_ids != new.special_ids,
        )


def offers_for(
    pipeline: Pipeline, text: str, *, names: Collection[str] | None = None, parse_special: bool = True
) -> Work[Offers]:
    """Try the rewrites with these names, or all of them."""
    rewrites = _chosen(names)
    trials = _Trials(pipeline, parse_special)
    by_name = {}
    together = Offer(text, saved=0)
    applied: list[str] = []
    for rewrite in rewrites:
        alone = yield from trials.offer(text, rewrite)
        by_name[rewrite.name] = alone
        step = (yield from trials.offer(together.text, rewrite)) if applied else alone
        if step.saved > 0 and not step.alters_special:
            applied.append(rewrite.name)
            together = Offer(
                text=step.text,
                saved=together.saved + step.saved,
                changes=together.changes + step.changes,
                difference=[*together.difference, diffs.heading(f"{rewrite.title}:"), *step.difference],
            )
    original = yield from trials.measure(text)
    return Offers(original.token_count, by_name, together, tuple(applied))


@dataclass(frozen=True)
class Shortened:
    """A text after every rewrite that saves tokens."""

    text: str
    tokens_before: int
    tokens_after: int
    applied: tuple[str, ...]  # the rewrites' names
    savings: dict[str, int]  # the tokens that each rewrite would save by itself

    @classmethod
    def of(cls, offers: Offers) -> "Shortened":
        return cls(
            text=offers.together.text,
            tokens_before=offers.token_count,
            tokens_after=offers.token_count - offers.together.saved,
            applied=offers.applied,
            savings={name: offer.saved for name, offer in offers.by_name.items()},
        )

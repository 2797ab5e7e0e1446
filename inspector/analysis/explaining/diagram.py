"""A model's working on one word, as plain data that the Why panel draws."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

MAX_ROWS = 14  # about as many as the panel shows without scrolling


class Box(NamedTuple):
    """A token or a stretch of text, drawn over the columns from `start` to `end`."""

    label: str
    start: int
    end: int
    highlighted: bool = False
    caption: str = ""


@dataclass(frozen=True)
class BoxRow:
    """Boxes side by side, with a note to their right."""

    boxes: Sequence[Box]
    note: str = ""
    rule: int | None = None  # the merge that the note links to
    token_id: int | None = None  # or the token that it links to
    step: int = 0  # the step of the diagram that this row belongs to


class RankedSplit(NamedTuple):
    """One way to split the word, with its score."""

    score: float
    labels: Sequence[str]


@dataclass(frozen=True)
class Picture:
    """What a diagram shows at one step: rows of boxes, and below them a caption or a ranking."""

    rows: Sequence[BoxRow] = ()
    caption: str = ""
    rules: Sequence[int] = ()  # the merges that the caption names, which become links
    ranking: Sequence[RankedSplit] = ()  # best first


@dataclass(frozen=True)
class Diagram:
    """A picture for each step from 0 to `last_step`. Each is made on demand, as a word can have hundreds."""

    intro: str = ""
    picture_at: Callable[[int], Picture] = lambda _step: Picture()
    last_step: int = 0

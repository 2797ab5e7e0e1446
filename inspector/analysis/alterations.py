"""Where the tokens do not spell the text: what was changed, inserted, dropped or unknown."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import StrEnum
from itertools import pairwise

import numpy as np

from inspector.display import shortened, text_label
from inspector.engine.encoding import Encoding, count_below
from inspector.engine.pieces import Pieces
from inspector.engine.pipeline import Pipeline
from inspector.engine.text import to_bytes, to_text

_LONGEST_COMPARED = 200  # characters. A diff takes time with the square of the length.
_CONTEXT_CHARACTERS = (
    20  # on each side of a place, since what a stage does there can depend on its neighbours
)
_SHOWN_CHARACTERS = 24


class How(StrEnum):
    """The ways in which tokens can differ from their text."""

    CHANGED = "changed"
    INSERTED = "inserted"
    DROPPED = "dropped"
    UNKNOWN = "unknown"


_BY_OPCODE = {"replace": How.CHANGED, "insert": How.INSERTED, "delete": How.DROPPED}


@dataclass(frozen=True)
class Alteration:
    """A range of the text that its tokens do not spell. For an insertion the range is empty."""

    how: How
    start: int
    end: int
    became: str = ""

    def describe(self, text: str) -> str:
        old = _shown(text[self.start : self.end])
        new = _shown(self.became)
        return {
            How.CHANGED: f"{old} is changed to {new}",
            How.INSERTED: f"{new} is inserted",
            How.DROPPED: f"{old} is dropped",
            How.UNKNOWN: f"{old} is not in the vocabulary",
        }[self.how]


def _shown(text: str) -> str:
    return f"“{text_label(shortened(text, _SHOWN_CHARACTERS))}”"


def _tokens_touching(encoding: Encoding, start: int, end: int) -> range:
    """Return the tokens that touch this range, and any others that share characters with them."""
    starts, ends = encoding.spans.T

    def overlaps_previous(token: int) -> bool:
        return 0 < token < len(starts) and bool(starts[token] < ends[token - 1])

    first = count_below(ends, start)
    while overlaps_previous(first):
        first -= 1
    stop = count_below(starts, end + 1)
    while overlaps_previous(stop):
        stop += 1
    return range(first, stop)


def _token_groups(encoding: Encoding, tokens: range) -> Iterator[tuple[list[int], int, int]]:
    """Yield IDs with their range of the text. Tokens that share a character spell it only together."""
    ids = encoding.ids[tokens.start : tokens.stop].tolist()
    starts, ends = encoding.spans[tokens.start : tokens.stop].T.tolist()
    firsts = [index for index in range(len(ids)) if index == 0 or starts[index] >= ends[index - 1]]
    for first, stop in pairwise([*firsts, len(ids)]):
        yield ids[first:stop], starts[first], ends[stop - 1]


def _differences(original: str, spelled: str, start: int) -> Iterator[Alteration]:
    """Compare a stretch of the text, which lies at `start`, with what its tokens spell."""
    if max(len(original), len(spelled)) > _LONGEST_COMPARED:
        yield Alteration(How.CHANGED, start, start + len(original), spelled)
        return
    matcher = SequenceMatcher(a=original, b=spelled, autojunk=False)
    for opcode, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if opcode != "equal":
            became = spelled[new_start:new_end]
            yield Alteration(_BY_OPCODE[opcode], start + old_start, start + old_end, became)


def _around(pipeline: Pipeline, text: str, encoding: Encoding, start: int, end: int) -> Iterator[Alteration]:
    """Yield the alterations of all the tokens that touch a range. Some may lie outside it."""
    covered = start
    for ids, group_start, group_end in _token_groups(encoding, _tokens_touching(encoding, start, end)):
        if group_start > covered:
            yield Alteration(How.DROPPED, covered, group_start)
        covered = max(covered, group_end)
        original = text[group_start:group_end]
        spelled = b"".join(map(pipeline.vocabulary.bytes_of, ids))
        if spelled == to_bytes(original):
            continue
        if pipeline.model.unknown_id in ids:
            yield Alteration(How.UNKNOWN, group_start, group_end)
        else:
            yield from _differences(original, to_text(spelled), group_start)
    if covered < end:
        yield Alteration(How.DROPPED, covered, end)


def alterations(pipeline: Pipeline, text: str, encoding: Encoding, start: int, end: int) -> list[Alteration]:
    """Return the alterations in a range of the text, which should be short."""

    def in_range(alteration: Alteration) -> bool:
        if alteration.how == How.INSERTED:  # It has no width, so it counts at either edge too.
            return start <= alteration.start <= end
        return alteration.start < end and alteration.end > start

    return [each for each in _around(pipeline, text, encoding, start, end) if in_range(each)]


def _current_text(pieces: Pieces, start: int, end: int, space_mark: str) -> str:
    """Return what a range of the original text has become, or for an empty range what was inserted there."""
    origins = pieces.all_origins()
    overlapping = (origins[:, 0] < end) & (origins[:, 1] > start)
    from_range = overlapping if start < end else (origins == start).all(axis=1)
    text = "".join(pieces.text[place] for place in np.flatnonzero(from_range & pieces.inside()).tolist())
    # A mark such as ▁ still spells a space, so writing it alters nothing.
    return text.replace(space_mark, " ") if space_mark else text


def cause_of(pipeline: Pipeline, text: str, alteration: Alteration) -> str:
    """Name the first stage that touches an altered place, by running the stages on an excerpt around it."""
    if alteration.how == How.UNKNOWN:
        return "the model"
    offset = max(alteration.start - _CONTEXT_CHARACTERS, 0)
    start = alteration.start - offset
    end = min(alteration.end - offset, _LONGEST_COMPARED)
    excerpt = Pieces.whole(text[offset : offset + end + _CONTEXT_CHARACTERS])
    space_mark = pipeline.vocabulary.notation.space
    original = _current_text(excerpt, start, end, space_mark)
    for stage, pieces in pipeline.splitter.steps(excerpt, parse_special=True):
        if _current_text(pieces, start, end, space_mark) != original:
            return f"the step “{stage.describe()}”" if stage else "an added token"
    return "the post-processor" if alteration.how == How.INSERTED else "the model, which lacks a token for it"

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

_LONGEST_COMPARED, _CONTEXT = 200, 20


class How(StrEnum):
    CHANGED = "changed"
    INSERTED = "inserted"
    DROPPED = "dropped"
    UNKNOWN = "unknown"


_BY_OPCODE = {"replace": How.CHANGED, "insert": How.INSERTED, "delete": How.DROPPED}


@dataclass(frozen=True)
class Alteration:
    how: How
    start: int
    end: int
    became: str = ""

    def describe(self, text: str) -> str:
        old, new = (
            f"“{text_label(shortened(each, 24))}”" for each in (text[self.start : self.end], self.became)
        )
        return {
            How.CHANGED: f"{old} is changed to {new}",
            How.INSERTED: f"{new} is inserted",
            How.DROPPED: f"{old} is dropped",
            How.UNKNOWN: f"{old} is not in the vocabulary",
        }[self.how]


def _sharing(encoding: Encoding, start: int, end: int) -> range:
    """Return the tokens that touch this range, and any others that share characters with them."""
    spans = encoding.spans
    first, last = count_below(spans[:, 1], start), count_below(spans[:, 0], end + 1)
    while 0 < first < len(spans) and spans[first, 0] < spans[first - 1, 1]:
        first -= 1
    while 0 < last < len(spans) and spans[last, 0] < spans[last - 1, 1]:
        last += 1
    return range(first, last)


def _compare(original: str, spelled: str, start: int) -> Iterator[Alteration]:
    if max(len(original), len(spelled)) > _LONGEST_COMPARED:
        yield Alteration(How.CHANGED, start, start + len(original), spelled)
        return
    for opcode, a, b, c, d in SequenceMatcher(None, original, spelled, autojunk=False).get_opcodes():
        if opcode != "equal":
            yield Alteration(_BY_OPCODE[opcode], start + a, start + b, spelled[c:d])


def _around(pipeline: Pipeline, text: str, encoding: Encoding, start: int, end: int) -> Iterator[Alteration]:
    tokens = _sharing(encoding, start, end)
    ids, spans = (array[tokens.start : tokens.stop].tolist() for array in (encoding.ids, encoding.spans))
    firsts = [n for n in range(len(ids)) if n == 0 or spans[n][0] >= spans[n - 1][1]]
    covered = start
    for first, last in pairwise([*firsts, len(ids)]):
        low, high = spans[first][0], spans[last - 1][1]
        if low > covered:
            yield Alteration(How.DROPPED, covered, low)
        covered, data = max(covered, high), b"".join(map(pipeline.vocabulary.bytes_of, ids[first:last]))
        if data == to_bytes(text[low:high]):
            continue
        if pipeline.model.unknown_id in ids[first:last]:
            yield Alteration(How.UNKNOWN, low, high)
        else:
            yield from _compare(text[low:high], to_text(data), low)
    if covered < end:
        yield Alteration(How.DROPPED, covered, end)


def alterations(pipeline: Pipeline, text: str, encoding: Encoding, start: int, end: int) -> list[Alteration]:
    """Return those in a range of the text, which should be short."""
    found = _around(pipeline, text, encoding, start, end)
    return [
        each
        for each in found
        if (start <= each.start <= end if each.how == How.INSERTED else each.start < end and each.end > start)
    ]


def _now_spelled(pieces: Pieces, start: int, end: int, mark: str) -> str:
    origins = pieces.all_origins()
    mine = (origins[:, 0] < end) & (origins[:, 1] > start) if start < end else (origins == start).all(axis=1)
    return "".join(pieces.text[at] for at in np.flatnonzero(mine & pieces.inside()).tolist()).replace(
        mark or " ", " "
    )


def cause_of(pipeline: Pipeline, text: str, alteration: Alteration) -> str:
    """Name the first stage that touches an altered place."""
    if alteration.how == How.UNKNOWN:
        return "the model"
    low = max(alteration.start - _CONTEXT, 0)
    start, end = alteration.start - low, min(alteration.end - low, _LONGEST_COMPARED)
    pieces, mark = Pieces.whole(text[low : low + end + _CONTEXT]), pipeline.vocabulary.notation.space
    before = _now_spelled(pieces, start, end, mark)
    for stage, after in pipeline.splitter.steps(pieces, parse_special=True):
        if _now_spelled(after, start, end, mark) != before:
            return f"the step “{stage.describe()}”" if stage else "an added token"
    return "the post-processor" if alteration.how == How.INSERTED else "the model, which lacks a token for it"

"""The result of encoding a text."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inspector.engine.arrays import Indices, Spans


@dataclass(frozen=True, eq=False)
class Encoding:
    """Token IDs, and for each the range of code points in the original text that it came from.

    Tokens that share a character each span the whole character. A token that comes from no text
    has an empty span. Both arrays are read-only.
    """

    ids: Indices
    spans: Spans

    def __post_init__(self) -> None:
        self.ids.setflags(write=False)
        self.spans.setflags(write=False)

    def __len__(self) -> int:
        return len(self.ids)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Encoding):
            return NotImplemented
        return np.array_equal(self.ids, other.ids) and np.array_equal(self.spans, other.spans)


EMPTY = Encoding(np.empty(0, np.int32), np.empty((0, 2), np.int32))


def joined(parts: Sequence[Encoding], shifts: Sequence[int] = ()) -> Encoding:
    """Lay encodings end to end. Each one's spans move by its shift, if there are any."""
    ids = np.concatenate([EMPTY.ids, *(part.ids for part in parts)], dtype=np.int32)
    spans = np.concatenate([EMPTY.spans, *(part.spans for part in parts)], dtype=np.int32)
    first = 0
    for part, shift in zip(parts, shifts, strict=False):
        if shift:
            spans[first : first + len(part)] += shift
        first += len(part)
    return Encoding(ids, spans)


def sliced(encoding: Encoding, first: int, last: int | None = None) -> Encoding:
    """Return the tokens from `first` up to but not including `last`, with no copy."""
    return Encoding(encoding.ids[first:last], encoding.spans[first:last])


def count_below(column: Indices, value: int) -> int:
    """Return how many of these sorted values are below the given one.

    `np.searchsorted` would first copy a column of spans, which is slow for millions of tokens.
    """
    return bisect_left(column, value)


def count_ending_by(encoding: Encoding, place: int) -> int:
    """Return how many tokens end at or before this place in the text."""
    return count_below(encoding.spans[:, 1], place + 1)


def count_starting_before(encoding: Encoding, place: int) -> int:
    """Return how many tokens start before this place in the text."""
    return count_below(encoding.spans[:, 0], place)


def tokens_in(encoding: Encoding, start: int, end: int) -> range:
    """Return the tokens that overlap this range of the text."""
    return range(count_ending_by(encoding, start), count_starting_before(encoding, end))

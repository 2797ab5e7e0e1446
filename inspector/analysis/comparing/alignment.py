"""Several encodings of one text, cut into the smallest stretches that no token of any of them crosses."""

from collections.abc import Sequence

import numpy as np

from inspector.engine.arrays import Indices, Mask, concatenated_ranges
from inspector.engine.encoding import Encoding, count_below


def _common_cuts(encodings: Sequence[Encoding], length: int) -> Indices:
    """Return the starts of tokens that lie inside no other token, and the two ends of the text."""
    starts, inside = np.zeros(length + 1, bool), np.zeros(length + 1, bool)
    for encoding in encodings:
        first, end = encoding.spans.T
        starts[first] = True
        inside[concatenated_ranges(first + 1, np.maximum(end - first - 1, 0))] = True
    starts[0], starts[length] = True, False
    return np.append(np.flatnonzero(starts & ~inside), length)


class Alignment:
    def __init__(self, encodings: Sequence[Encoding], length: int) -> None:
        self.encodings, self.cuts = encodings, _common_cuts(encodings, length)
        self._firsts = [
            np.append(np.searchsorted(each.spans[:, 0], self.cuts[:-1]), len(each)) for each in encodings
        ]
        against_first = [self._differences(lane) for lane in range(1, len(encodings))]
        # One row for each tokenizer but the first, which they are held against.
        self.boundaries_differ, self.ids_differ = (
            np.array(rows) for rows in zip(*against_first, strict=True)
        )

    def __len__(self) -> int:
        return len(self.cuts) - 1

    def span(self, stretch: int) -> tuple[int, int]:
        return int(self.cuts[stretch]), int(self.cuts[stretch + 1])

    def tokens(self, lane: int, stretch: int) -> range:
        return range(self._firsts[lane][stretch], self._firsts[lane][stretch + 1])

    def stretch_at(self, position: int) -> int:
        return min(count_below(self.cuts, position + 1), len(self)) - 1

    def _differences(self, lane: int) -> tuple[Mask, Mask]:
        counts = np.diff(self._firsts[0])
        boundaries = counts != np.diff(self._firsts[lane])
        ids, even = boundaries.copy(), np.flatnonzero(~boundaries)
        owners = np.repeat(even, counts[even])
        mine, theirs = (concatenated_ranges(self._firsts[each][even], counts[even]) for each in (0, lane))
        first, other = self.encodings[0], self.encodings[lane]
        boundaries[owners[(first.spans[mine] != other.spans[theirs]).any(axis=1)]] = True
        ids[owners[first.ids[mine] != other.ids[theirs]]] = True
        return boundaries, ids

    def differing(self, *, ids: bool = True) -> Indices:
        """Return the stretches in which boundaries differ, or with `ids` anything at all."""
        return np.flatnonzero((self.boundaries_differ | (self.ids_differ & ids)).any(axis=0))

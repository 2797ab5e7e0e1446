"""Several encodings of one text, cut into the smallest stretches that no token of any of them crosses."""

from collections.abc import Sequence

import numpy as np

from inspector.engine.arrays import Indices, Mask, concatenated_ranges
from inspector.engine.encoding import Encoding, count_below, sliced


def _common_cuts(encodings: Sequence[Encoding], length: int) -> Indices:
    """Return the starts of tokens that lie inside no other token, and the two ends of the text."""
    starts = np.zeros(length + 1, bool)
    inside = np.zeros(length + 1, bool)
    for encoding in encodings:
        first, end = encoding.spans.T
        starts[first] = True
        inside[concatenated_ranges(first + 1, np.maximum(end - first - 1, 0))] = True
    starts[0] = True
    starts[length] = False  # The end is appended below, and must not come twice.
    return np.append(np.flatnonzero(starts & ~inside), length)


class Alignment:
    """The stretches of a text, and in which of them each encoding differs from the first.

    A lane is one encoding, by its number. Every token lies in exactly one stretch.
    """

    def __init__(self, encodings: Sequence[Encoding], length: int) -> None:
        self.encodings = encodings
        self.cuts = _common_cuts(encodings, length)
        # For each lane, the first token of each stretch, and then the number of tokens.
        self._firsts = [
            np.append(np.searchsorted(each.spans[:, 0], self.cuts[:-1]), len(each)) for each in encodings
        ]
        # These two have a row for each lane but the first, and a column for each stretch.
        differences = [self._differences(lane) for lane in range(1, len(encodings))]
        self.boundaries_differ = np.array([boundaries for boundaries, _ in differences])
        self.ids_differ = np.array([ids for _, ids in differences])

    def __len__(self) -> int:
        return len(self.cuts) - 1

    def span(self, stretch: int) -> tuple[int, int]:
        return int(self.cuts[stretch]), int(self.cuts[stretch + 1])

    def tokens(self, lane: int, stretch: int) -> range:
        return range(self._firsts[lane][stretch], self._firsts[lane][stretch + 1])

    def encoding_of(self, lane: int, stretch: int) -> Encoding:
        tokens = self.tokens(lane, stretch)
        return sliced(self.encodings[lane], tokens.start, tokens.stop)

    def stretch_at(self, position: int) -> int:
        return min(count_below(self.cuts, position + 1), len(self)) - 1

    def _differences(self, lane: int) -> tuple[Mask, Mask]:
        """Return for each stretch whether this lane's boundaries differ from the first's, and whether its IDs do.

        A stretch with another number of tokens differs in both. In all the others the tokens pair off
        one to one, so they can be laid end to end and compared at once.
        """
        counts = np.diff(self._firsts[0])
        boundaries = counts != np.diff(self._firsts[lane])
        ids = boundaries.copy()
        paired = np.flatnonzero(~boundaries)
        stretch_of_pair = np.repeat(paired, counts[paired])
        mine = concatenated_ranges(self._firsts[0][paired], counts[paired])
        theirs = concatenated_ranges(self._firsts[lane][paired], counts[paired])
        first = self.encodings[0]
        other = self.encodings[lane]
        boundaries[stretch_of_pair[(first.spans[mine] != other.spans[theirs]).any(axis=1)]] = True
        ids[stretch_of_pair[first.ids[mine] != other.ids[theirs]]] = True
        return boundaries, ids

    def differing(self, *, ids: bool = True) -> Indices:
        """Return the stretches in which boundaries differ, or with `ids` anything at all."""
        return np.flatnonzero((self.boundaries_differ | (self.ids_differ & ids)).any(axis=0))

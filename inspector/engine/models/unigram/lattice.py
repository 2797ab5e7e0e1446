"""Every way to spell many pieces with a vocabulary, as one graph that is walked for all pieces at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inspector.engine.arrays import Indices, Mask, concatenated_ranges, offsets
from inspector.engine.arrays.trie import Trie

Scores = NDArray[np.floating[Any]]
UNKNOWN = -1


@dataclass(frozen=True)
class Lattice:
    """A piece of n characters has n + 1 nodes in a row. Edges are sorted by how far into its piece each starts.

    The edges of one such step all end at different nodes, so they can be followed together.
    """

    firsts: Indices  # each piece's first node
    lasts: Indices
    starts: Indices
    ends: Indices
    words: Indices  # the trie's numbers, or UNKNOWN for a character that is no word by itself
    depths: Indices

    @classmethod
    def of(cls, trie: Trie, codes: Indices, lengths: Indices) -> "Lattice":
        owners = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
        places = np.arange(len(codes), dtype=np.int32)
        alone = np.full(len(codes), UNKNOWN, np.int32)
        found: list[tuple[Indices, Indices, Indices]] = [(places, places + 1, alone)]
        for length, rows, words in trie.matches(codes, places, np.cumsum(lengths)[owners]):
            if length == 1:
                alone[rows] = words
            else:
                found.append((places[rows], places[rows] + length, words))
        starts, ends, words = map(np.concatenate, zip(*found, strict=True))
        depths = concatenated_ranges(np.zeros_like(lengths), lengths).astype(
            np.min_scalar_type(lengths.max(initial=0))
        )[starts]
        order, shifts, firsts = np.argsort(depths, kind="stable"), owners[starts], offsets(lengths + 1)
        return cls(
            firsts,
            firsts + lengths,
            (starts + shifts)[order],
            (ends + shifts)[order],
            words[order],
            depths[order],
        )

    @property
    def size(self) -> int:
        return int(self.lasts[-1]) + 1 if len(self.lasts) else 0

    def steps(self) -> Iterator[slice]:
        bounds = np.append(0, np.cumsum(np.bincount(self.depths))).tolist()
        return (slice(first, last) for first, last in pairwise(bounds))

    def only(self, kept: Mask) -> "Lattice":
        return Lattice(
            self.firsts, self.lasts, self.starts[kept], self.ends[kept], self.words[kept], self.depths[kept]
        )

    def best_edges(self, scores: Scores) -> Indices:
        """Return the edges of each piece's best path, in the order of the text. An earlier start wins a tie."""
        best, arriving = np.full(self.size, -np.inf, scores.dtype), np.full(self.size, -1)
        best[self.firsts] = 0
        for step in self.steps():
            ends, totals = self.ends[step], best[self.starts[step]] + scores[step]
            better = np.flatnonzero((totals > best[ends]) | (arriving[ends] < 0))
            best[ends[better]], arriving[ends[better]] = totals[better], step.start + better
        on_path, nodes = np.zeros(self.size, bool), self.lasts
        while len(nodes := nodes[arriving[nodes] >= 0]):
            on_path[nodes] = True
            nodes = self.starts[arriving[nodes]]
        return arriving[on_path]

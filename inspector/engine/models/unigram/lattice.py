"""Every way to spell many pieces with a vocabulary, as one graph that is walked for all pieces at once."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inspector.engine.arrays import Indices, Mask, concatenated_ranges, offsets
from inspector.engine.arrays.trie import Trie

Scores = NDArray[np.floating[Any]]
UNKNOWN = -1  # in place of a token, for a character that is none
_NO_EDGE = -1


@dataclass(frozen=True)
class Lattice:
    """A graph with a node at each place between characters, and an edge for each token that fits.

    A piece of n characters has n + 1 nodes in a row. Edges are sorted by depth, which is how far into its
    piece each starts. The edges of one depth all end at different nodes, and start at nodes that only
    shallower edges reach. To follow them together therefore gives the same as to follow them one by one.
    """

    firsts: Indices  # each piece's first node
    lasts: Indices
    # The rest have one entry for each edge.
    starts: Indices
    ends: Indices
    words: Indices  # the trie's numbers, or UNKNOWN for a character that is no word by itself
    depths: Indices

    @classmethod
    def of(cls, trie: Trie, codes: Indices, lengths: Indices) -> "Lattice":
        """Build the lattice of pieces that are given as their code points, end to end, and their lengths."""
        owners = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)  # each character's piece
        starts, ends, words = _edges(trie, codes, np.cumsum(lengths)[owners])
        depth_type = np.min_scalar_type(lengths.max(initial=0))  # The narrower it is, the quicker it sorts.
        depths = concatenated_ranges(np.zeros_like(lengths), lengths).astype(depth_type)[starts]
        order = np.argsort(depths, kind="stable")
        # Each piece has one node more than it has characters, so a node is its place plus its piece's number.
        shifts = owners[starts]
        firsts = offsets(lengths + 1)
        return cls(
            firsts=firsts,
            lasts=firsts + lengths,
            starts=(starts + shifts)[order],
            ends=(ends + shifts)[order],
            words=words[order],
            depths=depths[order],
        )

    @property
    def size(self) -> int:
        """The number of nodes."""
        return int(self.lasts[-1]) + 1 if len(self.lasts) else 0

    def steps(self) -> Iterator[slice]:
        """Return the edges of each depth in turn."""
        bounds = np.append(0, np.cumsum(np.bincount(self.depths))).tolist()
        return (slice(first, last) for first, last in pairwise(bounds))

    def only(self, kept: Mask) -> "Lattice":
        """Return the same nodes with only these edges."""
        return replace(
            self,
            starts=self.starts[kept],
            ends=self.ends[kept],
            words=self.words[kept],
            depths=self.depths[kept],
        )

    def best_edges(self, scores: Scores) -> Indices:
        """Return the edges of each piece's best path, in the order of the text, by Viterbi's algorithm.

        `scores` has one entry for each edge. An earlier start wins a tie.
        """
        edges, _ = self.best_edges_and_totals(scores)
        return edges

    def best_edges_and_totals(self, scores: Scores) -> tuple[Indices, Scores]:
        """Like `best_edges`, with the score of the best path to each node."""
        best = np.full(self.size, -np.inf, scores.dtype)
        best[self.firsts] = 0
        arriving = np.full(self.size, _NO_EDGE)  # the last edge of the best path to each node
        for step in self.steps():
            ends = self.ends[step]
            totals = best[self.starts[step]] + scores[step]
            better = np.flatnonzero((totals > best[ends]) | (arriving[ends] == _NO_EDGE))
            best[ends[better]] = totals[better]
            arriving[ends[better]] = step.start + better

        # Walk back from the ends of all pieces at once.
        on_path = np.zeros(self.size, bool)
        nodes = self.lasts
        while len(nodes):
            nodes = nodes[arriving[nodes] != _NO_EDGE]
            on_path[nodes] = True
            nodes = self.starts[arriving[nodes]]
        return arriving[on_path], best

    def margins(self, scores: Scores, edges: Indices, best: Scores) -> Scores:
        """Return for each piece the least by which any step of its best path beat another way there."""
        is_on_path = np.zeros(self.size, bool)
        is_on_path[self.ends[edges]] = True
        is_rival = is_on_path[self.ends]
        is_rival[edges] = False
        ends = self.ends[is_rival]
        leads = best[ends] - (best[self.starts[is_rival]] + scores[is_rival])
        margins = np.full(len(self.firsts), np.inf)
        np.minimum.at(margins, np.searchsorted(self.lasts, ends), leads)
        return margins


def _edges(trie: Trie, codes: Indices, piece_ends: Indices) -> tuple[Indices, Indices, Indices]:
    """Return the start, end and word of every match, in characters. Each character alone is always one."""
    places = np.arange(len(codes), dtype=np.int32)
    single_words = np.full(len(codes), UNKNOWN, np.int32)
    starts: list[Indices] = [places]
    ends: list[Indices] = [places + 1]
    words: list[Indices] = [single_words]
    for length, rows, matched in trie.matches(codes, places, piece_ends):
        if length == 1:
            single_words[rows] = matched
        else:
            starts.append(places[rows])
            ends.append(places[rows] + length)
            words.append(matched)
    return np.concatenate(starts), np.concatenate(ends), np.concatenate(words)

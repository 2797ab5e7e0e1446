"""Finding every token at every place of a text at once."""

from collections.abc import Iterator

import numpy as np

from inspector.engine.arrays import Indices, offsets
from inspector.engine.pair_table import ABSENT, PairTable


class Trie:
    """Words are given by their symbols, end to end, and their lengths. They are known by their numbers."""

    def __init__(self, symbols: Indices, lengths: Indices) -> None:
        firsts, words = offsets(lengths), np.flatnonzero(lengths)
        nodes, size, depth = np.zeros(len(lengths), np.int64), 1, 0
        edges = [np.empty(0, np.int64)]
        while len(words):
            keys, children = np.unique(
                nodes[words] << 32 | symbols[firsts[words] + depth], return_inverse=True
            )
            nodes[words] = size + children
            edges.append(keys)
            size, depth = size + len(keys), depth + 1
            words = words[lengths[words] > depth]
        keys = np.concatenate(edges)
        self._children = PairTable(keys >> 32, keys & 0xFFFFFFFF, np.arange(1, size))
        self._word_at = np.full(size, -1, np.int32)
        self._word_at[nodes] = np.arange(len(nodes))

    def matches(
        self, symbols: Indices, starts: Indices, ends: Indices
    ) -> Iterator[tuple[int, Indices, Indices]]:
        """For each length in turn, yield it, the rows at whose start a word of it lies, and those words."""
        rows = np.flatnonzero(starts < ends)
        nodes: Indices = np.zeros(len(rows), np.int32)
        length = 0
        while len(rows):
            nodes = self._children.get(nodes, symbols[starts[rows] + length])
            alive = np.flatnonzero(nodes != ABSENT)
            rows, nodes, length = rows[alive], nodes[alive], length + 1
            words = self._word_at[nodes]
            yield length, rows[words >= 0], words[words >= 0]
            alive = np.flatnonzero(starts[rows] + length < ends[rows])
            rows, nodes = rows[alive], nodes[alive]

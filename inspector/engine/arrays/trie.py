"""Finding every token at every place of a text at once."""

from collections.abc import Iterator

import numpy as np

from inspector.engine.arrays import Indices, offsets
from inspector.engine.arrays.pair_table import ABSENT, PairTable, pair_keys


def prefix_tree(symbols: Indices, lengths: Indices) -> tuple[Indices, Indices]:
    """Number the words' different beginnings from 1.

    Return for each symbol the beginning that ends with it, and for each beginning the word that it is, or -1.

    >>> [each.tolist() for each in prefix_tree(np.array([7, 8, 7]), np.array([2, 1]))]
    [[1, 2, 1], [-1, 1, 0]]
    """
    words = np.flatnonzero(lengths)
    places, left = offsets(lengths)[words], lengths[words]
    lasts, nodes = places + left - 1, np.zeros(len(symbols), np.int64)
    parents, size = np.zeros(len(words), np.int64), 1
    while len(places):
        keys, children = np.unique(pair_keys(parents, symbols[places]), return_inverse=True)
        nodes[places] = parents = size + children
        size, going = size + len(keys), np.flatnonzero(left > 1)
        places, left, parents = places[going] + 1, left[going] - 1, parents[going]
    word_at = np.full(size, -1, np.int32)
    word_at[nodes[lasts]] = words
    return nodes, word_at


class Trie:
    """Words are given by their symbols, end to end, and their lengths. They are known by their numbers."""

    def __init__(self, symbols: Indices, lengths: Indices) -> None:
        nodes, self._word_at = prefix_tree(symbols, lengths)
        parents = np.append(0, nodes)
        parents[offsets(lengths)] = 0
        places = np.empty(len(self._word_at) - 1, np.intp)  # any one place for each node
        places[nodes - 1] = np.arange(len(nodes))
        self._children = PairTable(parents[places], symbols[places], nodes[places])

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

"""Finding every token at every place of a text at once."""

from collections.abc import Iterator

import numpy as np

from inspector.engine.arrays import Indices, offsets
from inspector.engine.arrays.pair_table import ABSENT, PairTable, pair_keys

_ROOT = 0
_NO_WORD = -1


def prefix_tree(symbols: Indices, lengths: Indices) -> tuple[Indices, Indices]:
    """Make a node of each different prefix of the words, which lie end to end. The root is node 0.

    Return for each symbol the node of the prefix that ends with it, and for each node the word that it is, or -1.

    >>> [each.tolist() for each in prefix_tree(np.array([7, 8, 7]), np.array([2, 1]))]
    [[1, 2, 1], [-1, 1, 0]]
    """
    words = np.flatnonzero(lengths)
    places = offsets(lengths)[words]
    remaining = lengths[words]
    last_places = places + remaining - 1
    nodes = np.zeros(len(symbols), np.int64)
    parents = np.full(len(words), _ROOT, np.int64)
    node_count = 1
    # Each round adds one level. Two words share a node just if they share its parent and its symbol.
    while len(places):
        edges, children = np.unique(pair_keys(parents, symbols[places]), return_inverse=True)
        children += node_count
        nodes[places] = children
        node_count += len(edges)
        unfinished = np.flatnonzero(remaining > 1)
        places = places[unfinished] + 1
        remaining = remaining[unfinished] - 1
        parents = children[unfinished]
    word_at = np.full(node_count, _NO_WORD, np.int32)
    word_at[nodes[last_places]] = words
    return nodes, word_at


class Trie:
    """A prefix tree that is walked from many places at once.

    Words are given by their symbols, end to end, and their lengths. They are known by their numbers.
    """

    def __init__(self, symbols: Indices, lengths: Indices) -> None:
        nodes, self._word_at = prefix_tree(symbols, lengths)
        # A symbol's parent is the node of the symbol before it, unless it starts a word.
        parents = np.append(_ROOT, nodes)
        parents[offsets(lengths)] = _ROOT
        places = np.empty(len(self._word_at) - 1, np.intp)  # any one place for each node but the root
        places[nodes - 1] = np.arange(len(nodes))
        self._children = PairTable(parents[places], symbols[places], nodes[places])

    def matches(
        self, symbols: Indices, starts: Indices, ends: Indices
    ) -> Iterator[tuple[int, Indices, Indices]]:
        """Find the words that these ranges of the symbols start with.

        For each length from 1 up, yield it, the rows of the ranges that start with a word so long, and those words.
        """
        rows = np.flatnonzero(starts < ends)
        nodes: Indices = np.full(len(rows), _ROOT, np.int32)
        length = 0
        while len(rows):
            nodes = self._children.get(nodes, symbols[starts[rows] + length])
            length += 1
            alive = np.flatnonzero(nodes != ABSENT)
            rows = rows[alive]
            nodes = nodes[alive]

            words = self._word_at[nodes]
            yield length, rows[words != _NO_WORD], words[words != _NO_WORD]

            alive = np.flatnonzero(starts[rows] + length < ends[rows])
            rows = rows[alive]
            nodes = nodes[alive]

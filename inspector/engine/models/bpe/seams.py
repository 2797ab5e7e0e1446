"""Which neighbouring symbols can ever end up in one token. Between any others, a piece can be cut."""

from collections.abc import Mapping

import numpy as np

from inspector.engine.arrays import Indices, Mask, indices
from inspector.engine.models.bpe.merge_table import MergeTable

_CLASSES = 512  # enough to tell the characters of the byte-level alphabet apart


class Seams:
    """The pairs of characters that meet in some merge: its left part's last, and its right part's first.

    A merged token starts as its left part does and ends as its right part does. The two characters at a
    boundary therefore stay the same however the symbols around it merge, and if no rule has them at its
    seam, no merge ever crosses it. Characters are kept as classes, their code points modulo `_CLASSES`.
    Two that share a class can only cost a cut, and never allow a wrong one.
    """

    def __init__(self, tokens: Mapping[str, int], table: MergeTable) -> None:
        ids = indices(list(tokens.values()))
        first, last = np.zeros((2, ids.max(initial=0) + 1), np.intp)
        first[ids] = [ord(spelling[:1] or "\0") % _CLASSES for spelling in tokens]
        last[ids] = [ord(spelling[-1:] or "\0") % _CLASSES for spelling in tokens]
        self._first_class = first
        self._last_class = last

        # Two spellings that share an ID can give a token other edges than its parts have. Then no cut is safe.
        keeps_starts = (first[table.results] == first[table.lefts]).all()
        keeps_ends = (last[table.results] == last[table.rights]).all()
        self._is_seam = np.full(_CLASSES**2, not (keeps_starts and keeps_ends))
        self._is_seam[self._keys(table.lefts, table.rights)] = True

    def _keys(self, lefts: Indices, rights: Indices) -> Indices:
        keys: Indices = self._last_class.take(lefts) * _CLASSES + self._first_class.take(rights)
        return keys

    def can_join(self, lefts: Indices, rights: Indices) -> Mask:
        """Say for each two neighbours, given by ID, whether they could ever share a token."""
        return self._is_seam.take(self._keys(lefts, rights))

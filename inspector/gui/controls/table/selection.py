"""Which rows of a table are selected. Qt's own selection model takes seconds to select very many."""

from dataclasses import dataclass

import numpy as np

from inspector.engine.arrays import Mask
from inspector.gui.controls.table.columns import Keys, as_array


@dataclass(frozen=True)
class RowSelection:
    """A flag for each row, and the row from which Shift extends the selection."""

    mask: Mask
    anchor: int = 0

    @classmethod
    def none(cls, row_count: int) -> "RowSelection":
        return cls(np.zeros(row_count, bool))

    def between(self, anchor: int, row: int) -> "RowSelection":
        """Select these two rows and all between them, and no others."""
        mask = np.zeros(len(self.mask), bool)
        mask[min(anchor, row) : max(anchor, row) + 1] = True
        return RowSelection(mask, anchor)

    def toggled(self, row: int) -> "RowSelection":
        mask = self.mask.copy()
        mask[row] = not mask[row]
        return RowSelection(mask, row)

    def moved(self, old_keys: Keys, new_keys: Keys, anchor: int) -> "RowSelection":
        """Select the same keys among rows that have changed."""
        selected = as_array(old_keys)[self.mask]
        return RowSelection(np.isin(as_array(new_keys), selected), anchor)

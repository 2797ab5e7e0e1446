"""A table for millions of rows, which sorts, selects, copies and exports them.

An array of keys says which rows are shown, and each Column makes a cell from a key on demand.
"""

from inspector.gui.controls.table.columns import Column
from inspector.gui.controls.table.view import Table

__all__ = ["Column", "Table"]

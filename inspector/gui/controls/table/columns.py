"""What a table holds: its columns, and the key of each row."""

import re
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor

from inspector.analysis.table_files import Value
from inspector.display import harmless, shortened
from inspector.engine.arrays import Indices
from inspector.gui.controls import basics
from inspector.progress import Work

Index = QModelIndex | QPersistentModelIndex
Keys = Indices | range

_MAX_TOOLTIP_CHARACTERS = 600
_PLAIN_NUMBER = re.compile(r"[-+]?\d[\d,]*(\.\d+)?")


def as_array(keys: Keys) -> Indices:
    return np.arange(keys.start, keys.stop, keys.step) if isinstance(keys, range) else keys


@dataclass(frozen=True)
class Column:
    """A column of a Table: how to get each cell from the row's key, and how to show it.

    Its functions are called on the UI thread only.
    """

    title: str
    text: Callable[[int], str]
    width: int
    _: KW_ONLY
    tip: str  # what the column means, for someone who meets it for the first time
    number: bool = False  # It sorts by size, is aligned right, and keeps its width in a narrow window.
    muted: bool = False
    falling: bool = False  # It sorts from the highest down at first.
    fixed: bool = False  # It keeps its width in a narrow window.
    leads_up: bool = (
        False  # Its text leads up to the next column, so it is aligned right and cut at its start.
    )
    chip: Callable[[int], tuple[QColor, QColor]] | None = None  # the ground and the ink, from a row's key
    # The whole text or the exact number, where `text` is cut or rounded. Sorting and exports use it.
    value: Callable[[int], Value] | None = None
    # A quicker way to sort very many rows: work for a thread, which gives an array to sort by, indexed by key.
    sort_values: Callable[[], Work[NDArray[Any]]] | None = None

    @property
    def alignment(self) -> Qt.AlignmentFlag:
        side = Qt.AlignmentFlag.AlignRight if self.number or self.leads_up else Qt.AlignmentFlag.AlignLeft
        return side | Qt.AlignmentFlag.AlignVCenter

    @property
    def keeps_width(self) -> bool:
        return self.number or self.fixed

    def exact(self, key: int) -> Value:
        """Return a cell as a program wants it: whole, and a number as a number."""
        if self.value:
            return self.value(key)
        text = self.text(key)
        if self.number and (match := _PLAIN_NUMBER.fullmatch(text)):
            digits = text.replace(",", "")
            return float(digits) if match[1] else int(digits)
        return text

    def readable(self, key: int) -> Value:
        """Return a cell as a reader wants it: a text whole, and a number as it is shown."""
        return self.value(key) if self.value and not self.number else self.text(key)


class TableModel(QAbstractTableModel):
    """The columns of a Table and the key of each row, as Qt's header and screen readers ask for them."""

    def __init__(self, parent: QObject, columns: Sequence[Column]) -> None:
        super().__init__(parent)
        self.columns = columns
        self.keys: Keys = range(0)

    def row_of(self, key: int) -> int | None:
        if isinstance(self.keys, range):
            return self.keys.index(key) if key in self.keys else None
        found = np.flatnonzero(self.keys == key)
        return int(found[0]) if len(found) else None

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.keys)

    def columnCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.columns)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if not index.isValid():
            return None
        column = self.columns[index.column()]
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole):
            return column.text(int(self.keys[index.row()]))
        if role == Qt.ItemDataRole.ToolTipRole:
            whole = str(column.readable(int(self.keys[index.row()])))
            return basics.tooltip(harmless(shortened(whole, _MAX_TOOLTIP_CHARACTERS)))
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        if orientation != Qt.Orientation.Horizontal or not 0 <= section < len(self.columns):
            return None
        column = self.columns[section]
        if role == Qt.ItemDataRole.InitialSortOrderRole:
            return int(column.falling)  # Qt reads a number here, and 1 is descending.
        if role == Qt.ItemDataRole.ToolTipRole:
            return basics.tooltip(f"{column.title}\n{column.tip}")
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return column.alignment
        return column.title if role == Qt.ItemDataRole.DisplayRole else None

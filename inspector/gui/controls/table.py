"""A table for millions of rows: an array of keys says which are shown, and cells are made on demand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    QRectF,
    QSignalBlocker,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QFontMetricsF, QKeyEvent, QKeySequence, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from inspector.engine.arrays import Indices
from inspector.gui import theme
from inspector.gui.controls import basics, clipboard, shapes
from inspector.gui.session import Session

Index = QModelIndex | QPersistentModelIndex

_FONT_PIXELS = 13
_ROW_HEIGHT = 28
_PADDING = 8  # at each side of a cell
_INSET = 3  # above and below a cell
_CHIP_PADDING = 5
_MAX_CELL_CHARACTERS = 200  # More would never fit, and a long text is slow to measure.
_MIN_TEXT_SCALE = 0.45  # Columns of text shrink to no less than this share of their width.


@dataclass(frozen=True)
class Column:
    """A column of a Table: how to get each cell's text from the row's key, and how to show it."""

    title: str
    text: Callable[[int], str]
    width: int
    number: bool = False  # It is aligned right, and keeps its width in a narrow window.
    muted: bool = False
    tooltips: bool = False  # Its texts are often cut short, so pointing at one shows it whole.
    falling: bool = False  # It sorts from the highest down at first.
    chip: Callable[[int], tuple[QColor, QColor]] | None = None  # the ground and the ink, from a row's key

    @cached_property
    def alignment(self) -> Qt.AlignmentFlag:
        side = Qt.AlignmentFlag.AlignRight if self.number else Qt.AlignmentFlag.AlignLeft
        return side | Qt.AlignmentFlag.AlignVCenter


class TableModel(QAbstractTableModel):
    """The columns of a Table and the key of each row, as Qt's header and screen readers ask for them."""

    def __init__(self, parent: "Table", columns: Sequence[Column]) -> None:
        super().__init__(parent)
        self.columns = columns
        self.keys: Indices | range = range(0)

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.keys)

    def columnCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.columns)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if index.isValid() and role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole):
            return self.columns[index.column()].text(int(self.keys[index.row()]))
        if index.isValid() and role == Qt.ItemDataRole.ToolTipRole and self.columns[index.column()].tooltips:
            return basics.tooltip(self.data(index))
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        if role == Qt.ItemDataRole.InitialSortOrderRole:
            return int(self.columns[section].falling)  # Qt reads a number here, and 1 is descending.
        if role == Qt.ItemDataRole.ToolTipRole:
            return basics.tooltip(self.columns[section].title)
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return self.columns[section].alignment
        return self.columns[section].title if role == Qt.ItemDataRole.DisplayRole else None


class Table(QTableView):
    """A read-only table with one current row.

    It paints its own cells. Qt would ask Python for seven roles of each, and wait for the GIL every time.
    """

    chosen = Signal(int)  # the key of the row that became current
    opened = Signal(int)  # by double click or Enter

    def __init__(self, session: Session, name: str, columns: Sequence[Column]) -> None:
        super().__init__()
        self._session = session
        self.rows = TableModel(self, columns)
        self.empty_message = ""
        self.failed = False  # whether that message is an error
        self.widths = [column.width for column in columns]
        self.setAccessibleName(name)
        self.setModel(self.rows)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        # Selecting many rows through Qt's selection model takes seconds.
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.doubleClicked.connect(lambda index: self.opened.emit(int(self.rows.keys[index.row()])))
        session.appearance_changed.connect(self._restyle)
        self._restyle()

    def _restyle(self) -> None:
        self._font = theme.mono(self._session.zoomed(_FONT_PIXELS))
        self.verticalHeader().setDefaultSectionSize(self._session.zoomed(_ROW_HEIGHT))
        self.fit_columns()
        self.viewport().update()

    def fit_columns(self) -> None:
        """Scale the columns of text to the room that there is, so that none is pushed out of sight."""
        columns = self.rows.columns
        shown = [index for index in range(len(columns)) if not self.isColumnHidden(index)]
        wanted = {index: self._session.zoomed(self.widths[index]) for index in shown}
        text_width = sum(wanted[index] for index in shown if not columns[index].number)
        excess = sum(wanted.values()) - self.viewport().width()
        scale = max(1 - excess / max(text_width, 1), _MIN_TEXT_SCALE)
        if not columns[shown[-1]].number:
            scale = min(scale, 1)  # A last column of text takes the spare room itself.
        for index, width in wanted.items():
            self.setColumnWidth(index, width if columns[index].number else int(width * scale))

    def set_columns(self, columns: Sequence[Column]) -> None:
        """Replace the columns, and show no rows."""
        self.rows.beginResetModel()
        self.rows.columns = columns
        self.rows.keys = range(0)
        self.widths = [column.width for column in columns]
        self.rows.endResetModel()
        self.fit_columns()

    def show_column(self, title: str, shown: bool) -> None:
        titles = [column.title for column in self.rows.columns]
        self.setColumnHidden(titles.index(title), not shown)
        self.fit_columns()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self.fit_columns()

    def show_rows(self, keys: Indices | range, empty_message: str = "", *, failed: bool = False) -> None:
        """Show these rows. The message stands in their place if there are none."""
        self.rows.beginResetModel()
        self.rows.keys = keys
        self.empty_message = empty_message
        self.failed = failed
        self.rows.endResetModel()

    def update_rows(self, keys: Indices | range, empty_message: str) -> None:
        """Like `show_rows`, but keep the place and the current row, and report no choice."""
        current = self.current_key
        position = self.verticalScrollBar().value()
        with QSignalBlocker(self):
            self.show_rows(keys, empty_message)
            if current is not None:
                self.choose(current)
        self.updateGeometries()  # The scroll bar needs its new range before it can take the position.
        self.verticalScrollBar().setValue(position)

    @property
    def current_key(self) -> int | None:
        row = self.currentIndex().row()
        return int(self.rows.keys[row]) if row >= 0 else None

    def choose(self, key: int) -> bool:
        """Make this key's row current, and say whether it is shown at all."""
        keys = self.rows.keys
        if isinstance(keys, range):
            found = [keys.index(key)] if key in keys else []
        else:
            found = np.flatnonzero(keys == key).tolist()
        if found:
            self.setCurrentIndex(self.rows.index(found[0], 0))
            self.scrollTo(self.currentIndex())
        return bool(found)

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        self.viewport().update()
        if current.isValid() and current.row() != previous.row():
            self.chosen.emit(int(self.rows.keys[current.row()]))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = self.current_key
        if key is not None and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.opened.emit(key)
        elif key is not None and event.matches(QKeySequence.StandardKey.Copy):
            clipboard.copy("\t".join(column.text(key) for column in self.rows.columns))
        elif event.key() == Qt.Key.Key_Home and len(self.rows.keys):
            self.choose(int(self.rows.keys[0]))
        elif event.key() == Qt.Key.Key_End and len(self.rows.keys):
            self.choose(int(self.rows.keys[-1]))
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, _search: str) -> None:
        """Do nothing: Qt's own would ask for the text of every row."""

    def row_ground(self, row: int) -> str | None:
        """Return the colour behind a row, if it has one."""
        return theme.current().selected if row == self.currentIndex().row() else None

    def paintEvent(self, event: QPaintEvent) -> None:
        if not len(self.rows.keys):
            basics.paint_message(self.viewport(), self.empty_message, bad=self.failed)
            return
        height = self.verticalHeader().defaultSectionSize()
        first = max(self.rowAt(event.rect().top()), 0)
        # The rows at the top and the bottom may each be partly in view.
        stop = min(first + event.rect().height() // height + 2, len(self.rows.keys))
        placed = [
            (column, self.columnViewportPosition(index), self.columnWidth(index))
            for index, column in enumerate(self.rows.columns)
        ]
        metrics = QFontMetricsF(self._font)
        pitch = metrics.horizontalAdvance("0")
        y = self.rowViewportPosition(first)
        with QPainter(self.viewport()) as painter:
            painter.setFont(self._font)
            painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
            for row in range(first, stop):
                if ground := self.row_ground(row):
                    whole_row = QRectF(0, y, self.viewport().width(), height)
                    shapes.token_ground(painter, whole_row, theme.colour(ground), radius=5)
                key = int(self.rows.keys[row])
                for column, x, width in placed:
                    if width:  # A hidden column has none.
                        cell = QRectF(x + _PADDING, y + _INSET, width - 2 * _PADDING, height - 2 * _INSET)
                        _paint_cell(painter, column, key, cell, metrics=metrics, pitch=pitch)
                y += height


def _paint_cell(
    painter: QPainter, column: Column, key: int, cell: QRectF, *, metrics: QFontMetricsF, pitch: float
) -> None:
    """`pitch` is the width of one ASCII character."""
    text = column.text(key)[:_MAX_CELL_CHARACTERS]
    if not text:
        return
    room = cell.width() - 2 * _CHIP_PADDING if column.chip else cell.width()
    # The font is monospaced, so only other scripts need measuring.
    width = len(text) * pitch if text.isascii() else metrics.horizontalAdvance(text)
    if width > room:
        text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, room)
        width = room
    if column.chip:
        ground, ink = column.chip(key)
        chip_width = width + 2 * _CHIP_PADDING + 1  # The ground leaves its last pixel empty.
        shapes.token_ground(
            painter, QRectF(cell.left(), cell.top(), chip_width, cell.height()), ground, radius=4
        )
        cell = cell.translated(_CHIP_PADDING, 0)
    else:
        ink = theme.colour(theme.current().muted if column.muted else theme.current().text)
    painter.setPen(ink)
    painter.drawText(cell, column.alignment, text)

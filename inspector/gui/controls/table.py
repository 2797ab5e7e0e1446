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
from inspector.gui.controls import basics
from inspector.gui.editor import clipboard
from inspector.gui.session import Session
from inspector.gui.tokens import painting

Index = QModelIndex | QPersistentModelIndex
_PADDING = 8


@dataclass(frozen=True)
class Column:
    title: str
    text: Callable[[int], str]  # from a row's key
    width: int
    number: bool = False
    muted: bool = False
    falling: bool = False  # It sorts from the highest down at first.
    chip: Callable[[int], tuple[QColor, QColor]] | None = None  # ground and ink

    @cached_property
    def alignment(self) -> Qt.AlignmentFlag:
        return (
            Qt.AlignmentFlag.AlignRight if self.number else Qt.AlignmentFlag.AlignLeft
        ) | Qt.AlignmentFlag.AlignVCenter


class Rows(QAbstractTableModel):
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
    """It paints its own cells. Qt would ask Python for seven roles of each, and wait for the GIL every time."""

    chosen = Signal(int)  # the key of the row that became current
    opened = Signal(int)  # by double click or Enter

    def __init__(self, session: Session, name: str, columns: Sequence[Column]) -> None:
        super().__init__()
        self._session, self.rows = session, Rows(self, columns)
        self.empty_message, self.failed = "", False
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
        self._font = theme.mono(self._session.zoomed(13))
        self.verticalHeader().setDefaultSectionSize(self._session.zoomed(28))
        self.fit_columns()
        self.viewport().update()

    def fit_columns(self) -> None:
        """In a narrow window the columns of text give way, so that none is pushed out of sight."""
        shown = [(n, c) for n, c in enumerate(self.rows.columns) if not self.isColumnHidden(n)]
        wanted = {number: self._session.zoomed(self.widths[number]) for number, _ in shown}
        texts = sum(wanted[number] for number, column in shown if not column.number)
        share = max(1 - (sum(wanted.values()) - self.viewport().width()) / max(texts, 1), 0.45)
        share = (
            share if shown[-1][1].number else min(share, 1)
        )  # A last column of text takes the spare room itself.
        for number, column in shown:
            self.setColumnWidth(number, int(wanted[number] * (1 if column.number else share)))

    def set_columns(self, columns: Sequence[Column]) -> None:
        self.rows.beginResetModel()
        self.rows.columns, self.rows.keys, self.widths = (
            columns,
            range(0),
            [column.width for column in columns],
        )
        self.rows.endResetModel()
        self.fit_columns()

    def show_column(self, title: str, shown: bool) -> None:
        self.setColumnHidden([column.title for column in self.rows.columns].index(title), not shown)
        self.fit_columns()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self.fit_columns()

    def show_rows(self, keys: Indices | range, empty_message: str = "", *, failed: bool = False) -> None:
        """Show these rows. The message stands in their place if there are none."""
        self.rows.beginResetModel()
        self.rows.keys, self.empty_message, self.failed = keys, empty_message, failed
        self.rows.endResetModel()

    def update_rows(self, keys: Indices | range, empty_message: str) -> None:
        """Like `show_rows`, but keep the place and the current row, and report no choice."""
        current, position = self.current_key, self.verticalScrollBar().value()
        with QSignalBlocker(self):
            self.show_rows(keys, empty_message)
            if current is not None:
                self.choose(current)
        self.updateGeometries()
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
        elif event.key() in (Qt.Key.Key_Home, Qt.Key.Key_End) and len(self.rows.keys):
            self.choose(int(self.rows.keys[0 if event.key() == Qt.Key.Key_Home else -1]))
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, _search: str) -> None:
        """Do nothing: Qt's own would ask for the text of every row."""

    def row_ground(self, row: int) -> str | None:
        return theme.current().selected if row == self.currentIndex().row() else None

    def paintEvent(self, event: QPaintEvent) -> None:
        if not len(self.rows.keys):
            basics.paint_message(self.viewport(), self.empty_message, bad=self.failed)
            return
        height, first = self.verticalHeader().defaultSectionSize(), max(self.rowAt(event.rect().top()), 0)
        places = [
            (self.columnViewportPosition(n), self.columnWidth(n)) for n in range(len(self.rows.columns))
        ]
        y, metrics = self.rowViewportPosition(first), QFontMetricsF(self._font)
        pitch = metrics.horizontalAdvance("0")
        with QPainter(self.viewport()) as painter:
            painter.setFont(self._font)
            painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
            for row in range(first, min(first + event.rect().height() // height + 2, len(self.rows.keys))):
                if ground := self.row_ground(row):
                    painting.token_ground(
                        painter, QRectF(0, y, self.viewport().width(), height), theme.colour(ground), 5
                    )
                for column, (x, width) in zip(self.rows.columns, places, strict=True):
                    if width:
                        cell = QRectF(x + _PADDING, y + 3, width - 2 * _PADDING, height - 6)
                        _paint_cell(painter, metrics, pitch, column, int(self.rows.keys[row]), cell)
                y += height


def _paint_cell(
    painter: QPainter, metrics: QFontMetricsF, pitch: float, column: Column, key: int, cell: QRectF
) -> None:
    text, room = column.text(key)[:200], cell.width() - (10 if column.chip else 0)
    if not text:
        return
    # The font is monospaced, so only other scripts need measuring.
    width = len(text) * pitch if text.isascii() else metrics.horizontalAdvance(text)
    if width > room:
        text, width = metrics.elidedText(text, Qt.TextElideMode.ElideRight, room), room
    ink = theme.colour(theme.current().muted if column.muted else theme.current().text)
    if column.chip:
        ground, ink = column.chip(key)
        painting.token_ground(painter, QRectF(cell.left(), cell.top(), width + 11, cell.height()), ground, 4)
        cell = cell.translated(5, 0)
    painter.setPen(ink)
    painter.drawText(cell, column.alignment, text)

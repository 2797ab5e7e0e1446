"""Rows of model input as a grid. Each document has its colour, and padding is hatched."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QBrush, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QScrollBar

from inspector.analysis.batching.rows import BatchRow
from inspector.engine.arrays import Indices
from inspector.engine.vocabulary import Vocabulary
from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.controls.bidi import isolated
from inspector.gui.session import Session
from inspector.gui.tokens import painting

_GUTTER_WIDTH = 48  # for the rows' numbers
_CELL_WIDTHS = {"Tokens": 74, "IDs": 58, "Mask": 22}  # of the views whose cells have text
VIEWS = (*_CELL_WIDTHS, "Whole rows")


@dataclass(frozen=True)
class Sheet:
    """The rows that a Grid shows, and what it needs to label and colour them."""

    vocabulary: Vocabulary
    rows: list[BatchRow]
    documents_before: list[int]  # for each row, how many documents started before it

    def documents(self, row: int) -> Indices:
        """Number each cell's document from 1."""
        return self.documents_before[row] + np.cumsum(self.rows[row].starts)


def _set_scroll_range(bar: QScrollBar, count: int, visible: int) -> None:
    bar.setRange(0, max(count - visible, 0))
    bar.setPageStep(visible)


def _scroll_into_view(bar: QScrollBar, index: int) -> None:
    if index < bar.value():
        bar.setValue(index)
    elif index >= bar.value() + bar.pageStep():
        bar.setValue(index - bar.pageStep() + 1)


class Grid(QAbstractScrollArea):
    """A scrolling view of a Sheet, with one current cell. Its scroll bars count cells, not pixels."""

    moved = Signal()  # The current cell has changed.

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.view = VIEWS[0]
        self.sheet: Sheet | None = None
        self.empty_message = ""
        self.failed = False
        self.current = (0, 0)  # row and column
        self.setAccessibleName("Rows of model input")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        session.appearance_changed.connect(self._update_scroll_bars)

    def show_sheet(self, sheet: Sheet | None, empty_message: str = "", *, failed: bool = False) -> None:
        self.sheet = sheet
        self.empty_message = empty_message
        self.failed = failed
        self._update_scroll_bars()
        self.go_to(0, 0)

    def show_as(self, view: str) -> None:
        self.view = view
        self._update_scroll_bars()

    @property
    def _row_count(self) -> int:
        return len(self.sheet.rows) if self.sheet else 1

    @property
    def _column_count(self) -> int:
        return len(self.sheet.rows[0].ids) if self.sheet else 1

    @property
    def _cells_have_text(self) -> bool:
        return self.view in _CELL_WIDTHS

    @property
    def _cell_width(self) -> float:
        if self._cells_have_text:
            return self._session.zoomed(_CELL_WIDTHS[self.view])
        return max(self.viewport().width() - _GUTTER_WIDTH, 1) / self._column_count

    @property
    def _cell_height(self) -> float:
        return self._session.zoomed(26) if self._cells_have_text else 16

    @property
    def _rows_in_view(self) -> int:
        return max(int(self.viewport().height() / self._cell_height), 1)

    @property
    def _columns_in_view(self) -> int:
        columns = (self.viewport().width() - _GUTTER_WIDTH) / self._cell_width
        return max(int(columns + 1e-6), 1)  # Rounding must not lose the last column of a row that just fits.

    def _update_scroll_bars(self) -> None:
        _set_scroll_range(self.verticalScrollBar(), self._row_count, self._rows_in_view)
        _set_scroll_range(self.horizontalScrollBar(), self._column_count, self._columns_in_view)
        self.viewport().update()

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._update_scroll_bars()

    def go_to(self, row: int, column: int) -> None:
        """Make this cell the current one, or the nearest that there is."""
        row = min(max(row, 0), self._row_count - 1)
        column = min(max(column, 0), self._column_count - 1)
        self.current = (row, column)
        _scroll_into_view(self.verticalScrollBar(), row)
        _scroll_into_view(self.horizontalScrollBar(), column)
        self.viewport().update()
        self.moved.emit()

    def _rect(self, row: int, first: int, end: int) -> QRectF:
        """Return the rectangle of a row's cells from `first` up to `end`."""
        left = _GUTTER_WIDTH + (first - self.horizontalScrollBar().value()) * self._cell_width
        top = 1 + (row - self.verticalScrollBar().value()) * self._cell_height
        return QRectF(left, top, (end - first) * self._cell_width, self._cell_height - 2)

    def paintEvent(self, _event: QPaintEvent) -> None:
        if not (sheet := self.sheet):
            basics.paint_message(self.viewport(), self.empty_message, bad=self.failed)
            return
        top = self.verticalScrollBar().value()
        left = self.horizontalScrollBar().value()
        # One more row and one more column may be partly in view.
        rows = range(top, min(top + self._rows_in_view + 1, self._row_count))
        columns = range(left, min(left + self._columns_in_view + 1, self._column_count))
        with QPainter(self.viewport()) as painter:
            painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
            painter.setFont(theme.mono(self._session.zoomed(12)))
            for row in rows:
                self._paint_documents(painter, sheet, row, columns)
                if self._cells_have_text:
                    for column in columns:
                        self._paint_cell(painter, sheet, row, column)
                self._paint_row_number(painter, row)
            row, column = self.current
            if column >= left:  # Otherwise the outline would lie over the rows' numbers.
                painting.outline(painter, self._rect(row, column, column + 1), strong=True, radius=2)

    def _paint_row_number(self, painter: QPainter, row: int) -> None:
        cell = self._rect(row, 0, 1)
        rect = QRectF(0, cell.top(), _GUTTER_WIDTH - 8, cell.height())
        painter.setPen(theme.colour(theme.current().muted))
        painter.drawText(rect, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, str(row + 1))

    def _paint_documents(self, painter: QPainter, sheet: Sheet, row: int, columns: range) -> None:
        """Fill each run of cells that is one document's, or is padding, and mark where documents start."""
        colours = theme.current()
        documents = np.where(sheet.rows[row].mask, sheet.documents(row), 0)  # 0 is padding.
        documents = documents[columns.start : columns.stop]
        run_starts = np.flatnonzero(np.diff(documents, prepend=-1)).tolist()
        for first, end in pairwise([*run_starts, len(documents)]):
            rect = self._rect(row, columns.start + first, columns.start + end)
            if document := int(documents[first]):
                ground, _ink = colours.token_colours(document - 1)
                painter.fillRect(rect, ground)
            else:
                painter.fillRect(rect, QBrush(theme.colour(colours.handle), Qt.BrushStyle.BDiagPattern))
            if sheet.rows[row].starts[columns.start + first]:
                bar = QRectF(rect.left(), rect.top(), 2, rect.height())
                painter.fillRect(bar, theme.colour(colours.text))

    def _paint_cell(self, painter: QPainter, sheet: Sheet, row: int, column: int) -> None:
        colours = theme.current()
        rect = self._rect(row, column, column + 1)
        token_id = int(sheet.rows[row].ids[column])
        is_padding = not sheet.rows[row].mask[column]
        ink = theme.colour(colours.muted if is_padding else colours.text)
        if not is_padding and sheet.vocabulary.special[token_id]:
            ground, ink = colours.token_colours(0, special=True)
            painter.fillRect(rect, ground)
        divider = QRectF(rect.right() - 1, rect.top(), 1, rect.height())
        painter.fillRect(divider, theme.colour(colours.panel))
        text = self._cell_text(sheet.vocabulary, token_id, is_padding)
        elided = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(rect.width()) - 4)
        painter.setPen(ink)
        painter.drawText(rect, painting.CENTRED, isolated(elided))

    def _cell_text(self, vocabulary: Vocabulary, token_id: int, is_padding: bool) -> str:
        if self.view == "IDs":
            return str(token_id)
        if self.view == "Mask":
            return "0" if is_padding else "1"
        return "" if is_padding else vocabulary.label(token_id)[:40]

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        row = self.verticalScrollBar().value() + int(point.y() / self._cell_height)
        column = self.horizontalScrollBar().value() + int((point.x() - _GUTTER_WIDTH) / self._cell_width)
        self.go_to(row, column)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        row, column = self.current
        targets: dict[int, tuple[int, int]] = {
            Qt.Key.Key_Left: (row, column - 1),
            Qt.Key.Key_Right: (row, column + 1),
            Qt.Key.Key_Up: (row - 1, column),
            Qt.Key.Key_Down: (row + 1, column),
            Qt.Key.Key_Home: (row, 0),
            Qt.Key.Key_End: (row, self._column_count - 1),
            Qt.Key.Key_PageUp: (row - self._rows_in_view, column),
            Qt.Key.Key_PageDown: (row + self._rows_in_view, column),
        }
        if event.key() in targets:
            self.go_to(*targets[event.key()])
        else:
            event.ignore()

"""Rows of model input as a grid. Each document has its colour, and padding is hatched."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QScrollBar

from inspector.gui.controls import basics, exporting
from inspector.gui.pages.batch.grid_art import CELL_WIDTHS, GUTTER_WIDTH, VIEWS, GridArt, Sheet
from inspector.gui.session import Session
from inspector.gui.tokens import painting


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
        self.inputs: Callable[[], Iterable[Path]] = tuple  # the files that an export must not replace
        exporting.add_context_menu(self, self.export)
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
        return self.view in CELL_WIDTHS

    @property
    def _cell_width(self) -> float:
        if self._cells_have_text:
            return self._session.zoomed(CELL_WIDTHS[self.view])
        return max(self.viewport().width() - GUTTER_WIDTH, 1) / self._column_count

    @property
    def _cell_height(self) -> float:
        return self._session.zoomed(26) if self._cells_have_text else 16

    @property
    def _rows_in_view(self) -> int:
        return max(int(self.viewport().height() / self._cell_height), 1)

    @property
    def _columns_in_view(self) -> int:
        columns = (self.viewport().width() - GUTTER_WIDTH) / self._cell_width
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

    def _art(self, sheet: Sheet) -> GridArt:
        return GridArt(
            sheet=sheet,
            view=self.view,
            first_row=self.verticalScrollBar().value(),
            first_column=self.horizontalScrollBar().value(),
            cell_width=self._cell_width,
            cell_height=self._cell_height,
            font_pixels=self._session.zoomed(12),
        )

    def export(self) -> None:
        """Export the cells that are wholly in view."""
        figure = None
        if self.sheet:
            art = self._art(self.sheet)
            rows = range(self._row_count)[art.first_row :][: self._rows_in_view]
            columns = range(self._column_count)[art.first_column :][: self._columns_in_view]
            figure = replace(art.figure(rows, columns), inputs=self.inputs)
        exporting.request(self._session, figure)

    def paintEvent(self, _event: QPaintEvent) -> None:
        if not (sheet := self.sheet):
            basics.paint_message(self.viewport(), self.empty_message, bad=self.failed)
            return
        top = self.verticalScrollBar().value()
        left = self.horizontalScrollBar().value()
        # One more row and one more column may be partly in view.
        rows = range(top, min(top + self._rows_in_view + 1, self._row_count))
        columns = range(left, min(left + self._columns_in_view + 1, self._column_count))
        art = self._art(sheet)
        with QPainter(self.viewport()) as painter:
            painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
            art.paint(painter, rows, columns)
            row, column = self.current
            if column >= left:  # Otherwise the outline would lie over the rows' numbers.
                painting.outline(painter, art.rect(row, column, column + 1), strong=True, radius=2)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        row = self.verticalScrollBar().value() + int(point.y() / self._cell_height)
        column = self.horizontalScrollBar().value() + int((point.x() - GUTTER_WIDTH) / self._cell_width)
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

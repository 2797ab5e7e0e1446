"""The part of a Table that is seen and touched: its layout, its painting, and the choosing of rows."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import (
    QGuiApplication,
    QHelpEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView, QToolTip

from inspector.engine.arrays import Indices
from inspector.gui import theme
from inspector.gui.controls import basics, shapes
from inspector.gui.controls.table.cells import CellPainter
from inspector.gui.controls.table.columns import Column, Index, TableModel, as_array
from inspector.gui.controls.table.selection import RowSelection
from inspector.gui.session import Session

_FONT_PIXELS = 13
_ROW_HEIGHT = 28
_MIN_TEXT_SCALE = 0.45  # Columns of text shrink to no less than this share of their width.


class Grid(QTableView):
    """Read-only rows, of which one is current and any number are selected.

    It paints its own cells. Qt would ask Python for seven roles of each, and wait for the GIL every time.
    """

    chosen = Signal(int)  # the key of the row that became current
    opened = Signal(int)  # by double click or Enter
    row_clicked = Signal(int)  # without Shift or Ctrl, which only select
    rows_selected = Signal()  # by the user

    def __init__(self, session: Session, name: str, columns: Sequence[Column]) -> None:
        super().__init__()
        self._session = session
        self.rows = TableModel(self, columns)
        self.selection = RowSelection.none(0)
        self.empty_message = ""
        self.failed = False  # whether that message is an error
        self.widths = [column.width for column in columns]
        self.setAccessibleName(name)
        self.setModel(self.rows)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)  # RowSelection takes its place.
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.doubleClicked.connect(lambda index: self.opened.emit(int(self.rows.keys[index.row()])))
        self.clicked.connect(self._report_click)
        session.appearance_changed.connect(self._restyle)
        self._restyle()

    def _restyle(self) -> None:
        self.cells = CellPainter(theme.mono(self._session.zoomed(_FONT_PIXELS)))
        self.verticalHeader().setDefaultSectionSize(self._session.zoomed(_ROW_HEIGHT))
        self.fit_columns()
        self.viewport().update()

    @property
    def shown_columns(self) -> dict[int, Column]:
        """The columns that are not hidden, by their index."""
        columns = enumerate(self.rows.columns)
        return {index: column for index, column in columns if not self.isColumnHidden(index)}

    def fit_columns(self) -> None:
        """Scale the columns of text to the room that there is, so that none is pushed out of sight."""
        shown = self.shown_columns
        wanted = {index: self._session.zoomed(self.widths[index]) for index in shown}
        text_width = sum(wanted[index] for index in shown if not shown[index].keeps_width)
        excess = sum(wanted.values()) - self.viewport().width()
        scale = max(1 - excess / max(text_width, 1), _MIN_TEXT_SCALE)
        if not shown[max(shown)].keeps_width:
            scale = min(scale, 1)  # A last column of text takes the spare room itself.
        for index, width in wanted.items():
            self.setColumnWidth(index, width if shown[index].keeps_width else int(width * scale))

    def show_column(self, title: str, shown: bool) -> None:
        titles = [column.title for column in self.rows.columns]
        self.setColumnHidden(titles.index(title), not shown)
        self.fit_columns()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self.fit_columns()

    @property
    def current_key(self) -> int | None:
        row = self.currentIndex().row()
        return int(self.rows.keys[row]) if row >= 0 else None

    @property
    def selected_keys(self) -> Indices:
        """The keys of the selected rows, from the top down."""
        return as_array(self.rows.keys)[self.selection.mask]

    def choose(self, key: int) -> bool:
        """Make this key's row current, and say whether it is shown at all."""
        row = self.rows.row_of(key)
        if row is not None:
            self._make_current(row)
        return row is not None

    def _make_current(self, row: int) -> None:
        self.setCurrentIndex(self.rows.index(row, 0))
        # Scrolling to a cell would also scroll back to its column.
        across = self.horizontalScrollBar().value()
        self.scrollTo(self.currentIndex())
        self.horizontalScrollBar().setValue(across)

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        self.viewport().update()
        if current.isValid() and current.row() != previous.row():
            self.selection = self.selection.between(current.row(), current.row())
            self.chosen.emit(int(self.rows.keys[current.row()]))

    def _select(self, selection: RowSelection) -> None:
        # A page may answer the choice of a row with other rows.
        if len(selection.mask) == len(self.rows.keys):
            self.selection = selection
            self.viewport().update()
            self.rows_selected.emit()

    def _move_to(self, row: int, modifiers: Qt.KeyboardModifier) -> None:
        """Go to a row. With Shift, select all the way from the anchor."""
        row = min(max(row, 0), len(self.rows.keys) - 1)
        extends = modifiers & Qt.KeyboardModifier.ShiftModifier and self.currentIndex().isValid()
        selection = self.selection.between(self.selection.anchor if extends else row, row)
        self._make_current(row)
        self._select(selection)

    def selectAll(self) -> None:
        if len(self.rows.keys):
            self._select(self.selection.between(0, len(self.rows.keys) - 1))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        row = self.currentIndex().row()
        page = self.verticalScrollBar().pageStep()
        targets: dict[int, int] = {
            Qt.Key.Key_Up: row - 1,
            Qt.Key.Key_Down: row + 1,
            Qt.Key.Key_PageUp: row - page,
            Qt.Key.Key_PageDown: row + page,
            Qt.Key.Key_Home: 0,
            Qt.Key.Key_End: len(self.rows.keys) - 1,
        }
        if event.matches(QKeySequence.StandardKey.SelectAll):
            self.selectAll()
        elif event.key() in targets and len(self.rows.keys):
            self._move_to(targets[event.key()], event.modifiers())
        elif row >= 0 and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.opened.emit(int(self.rows.keys[row]))
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, _search: str) -> None:
        """Do nothing: Qt's own would ask for the text of every row."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        row = self.rowAt(int(event.position().y()))
        before = self.selection
        if row < 0 or (event.button() == Qt.MouseButton.RightButton and before.mask[row]):
            return  # The context menu acts on the rows that are selected.
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._move_to(row, event.modifiers())
        elif event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._make_current(row)
            self._select(before.toggled(row))
        else:
            super().mousePressEvent(event)  # Only after this does Qt report a click or a double click.
            self._select(before.between(row, row))

    def _report_click(self, index: Index) -> None:
        if not QGuiApplication.keyboardModifiers() and self.selection.mask.sum() == 1:
            self.row_clicked.emit(int(self.rows.keys[index.row()]))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Dragging selects as Shift does."""
        if event.buttons() & Qt.MouseButton.LeftButton and self.currentIndex().isValid():
            row = self.rowAt(int(event.position().y()))
            if row >= 0 and row != self.currentIndex().row():
                self._move_to(row, Qt.KeyboardModifier.ShiftModifier)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            tip = self._cell_tip(self.indexAt(event.pos()))
            QToolTip.showText(event.globalPos(), tip, self)  # With no text, it hides.
            return True
        return super().viewportEvent(event)

    def _cell_tip(self, index: Index) -> str:
        """Return the text of a cell that is cut short, or what the column means if no header says so."""
        if not index.isValid():
            return ""
        column = self.rows.columns[index.column()]
        key = int(self.rows.keys[index.row()])
        if self.cells.width_needed(column, key) > self.columnWidth(index.column()):
            return str(index.data(Qt.ItemDataRole.ToolTipRole))
        return basics.tooltip(column.tip) if self.horizontalHeader().isHidden() else ""

    def row_ground(self, row: int) -> str | None:
        """Return the colour behind a row, if it has one."""
        return theme.current().selected if self.selection.mask[row] else None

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
            for index, column in self.shown_columns.items()
        ]
        direction = self.layoutDirection()
        y = self.rowViewportPosition(first)
        with QPainter(self.viewport()) as painter:
            painter.setFont(self.cells.font)
            painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
            for row in range(first, stop):
                if ground := self.row_ground(row):
                    whole_row = QRectF(0, y, self.viewport().width(), height)
                    shapes.token_ground(painter, whole_row, theme.colour(ground), radius=5)
                key = int(self.rows.keys[row])
                for column, x, width in placed:
                    self.cells.paint(painter, column, key, QRectF(x, y, width, height), direction)
                y += height

"""The table that pages use: which rows it shows and in what order, and the ways to take them out."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QRectF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import QMenu

from inspector.gui import theme
from inspector.gui.controls import basics, shapes
from inspector.gui.controls.table.columns import Column, Keys
from inspector.gui.controls.table.grid import Grid
from inspector.gui.controls.table.selection import RowSelection
from inspector.gui.controls.table.sorting import Sorter
from inspector.gui.controls.table.transfer import FORMAT_NAMES, RowTransfer
from inspector.gui.session import Session
from inspector.progress import Progress

_UNSORTED = -1  # the section of a header that shows no sort indicator
_MAX_DIGIT = 9
_BADGE_MARGIN = 8  # of the note at the top right that says what is going on


class Table(Grid):
    """A table that sorts by any column, copies its selected rows, and exports all of them.

    A page with a faster way to sort passes `presorted`. It then follows the header's sort indicator itself,
    and gives the keys in order.
    """

    reordered = Signal()

    def __init__(
        self, session: Session, name: str, columns: Sequence[Column], *, presorted: bool = False
    ) -> None:
        super().__init__(session, name, columns)
        self.given_keys: Keys = range(0)  # in the page's order; `rows.keys` has them in the order shown
        self.inputs: Callable[[], Iterable[Path]] = tuple  # the rows' own files, which no export may replace
        self._presorted = presorted
        self._activity = ""  # what is going on in the background
        self._sorter = Sorter(self)
        self._transfer = RowTransfer(self, session)
        self._sorter.sorting.failed.connect(session.problem)
        for jobs in (self._sorter.reading, self._sorter.sorting, self._transfer):
            jobs.progressed.connect(self._show_activity)
            jobs.busy_changed.connect(self._show_activity)
        header = self.horizontalHeader()
        header.setSortIndicator(0 if presorted else _UNSORTED, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(True)
        header.setSortIndicatorClearable(not presorted)
        header.sortIndicatorChanged.connect(self._order_changed)

    def set_columns(self, columns: Sequence[Column]) -> None:
        """Replace the columns, and show no rows. The sort stays if the titles do."""
        self.show_rows(range(0))
        same_titles = [column.title for column in columns] == [column.title for column in self.rows.columns]
        self.rows.beginResetModel()
        self.rows.columns = columns
        self.widths = [column.width for column in columns]
        self.rows.endResetModel()
        if not same_titles:
            self.sort_by(_UNSORTED)
        self.fit_columns()

    def show_rows(self, keys: Keys, empty_message: str = "", *, failed: bool = False) -> None:
        """Show these rows in place of the old. The message stands in their place if there are none."""
        self._transfer.abandon()
        self.given_keys = keys
        self.empty_message = empty_message
        self.failed = failed
        self._reset(keys)
        self._sort()

    def update_rows(self, keys: Keys, empty_message: str) -> None:
        """Like `show_rows`, where the old keys keep their meaning. The place and the selection stay."""
        self.given_keys = keys
        self.empty_message = empty_message
        self.failed = False
        self._sort()

    def cells_changed(self) -> None:
        """Show that the same rows now have other values."""
        self._transfer.abandon()
        self._sort()
        self.viewport().update()

    def _reset(self, keys: Keys) -> None:
        self.rows.beginResetModel()
        self.rows.keys = keys
        self.selection = RowSelection.none(len(keys))
        self.rows.endResetModel()

    def sort_by(self, section: int) -> None:
        """Sort by a column. Asking for the same one again reverses it, as a second click on its title does."""
        header = self.horizontalHeader()
        falling = section != _UNSORTED and self.rows.columns[section].falling
        if header.sortIndicatorSection() == section:
            falling = header.sortIndicatorOrder() == Qt.SortOrder.AscendingOrder
        header.setSortIndicator(
            section, Qt.SortOrder.DescendingOrder if falling else Qt.SortOrder.AscendingOrder
        )

    def _order_changed(self) -> None:
        self._sort()
        self.scrollToTop()  # Whoever sorts wants to see what comes first. An arrow key leads back.

    def _sort(self) -> None:
        header = self.horizontalHeader()
        section = header.sortIndicatorSection()
        if self._presorted or section not in range(len(self.rows.columns)) or not len(self.given_keys):
            self._sorter.cancel()
            self._reorder(self.given_keys)
        else:
            descending = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
            column = self.rows.columns[section]
            self._sorter.start(column, self.given_keys, descending=descending, done=self._reorder)

    def _reorder(self, keys: Keys) -> None:
        """Show these keys. Keep the current row, the selection and the scroll position, and report no choice."""
        old_keys = self.rows.keys
        if keys is old_keys:
            self.viewport().update()
            return
        current = self.current_key
        selection = self.selection
        position = self.verticalScrollBar().value()
        with QSignalBlocker(self):
            self._reset(keys)
            if current is not None:
                self.choose(current)
        self.selection = selection.moved(old_keys, keys, anchor=max(self.currentIndex().row(), 0))
        self.updateGeometries()  # The scroll bar needs its new range before it can take the position.
        self.verticalScrollBar().setValue(position)
        self.reordered.emit()

    def copy(self) -> None:
        """Copy the selected rows, or all of them if none is selected."""
        keys = self.selected_keys if self.selection.mask.any() else self.rows.keys
        self._transfer.copy(list(self.shown_columns.values()), keys)

    def export(self, ending: str = ".csv") -> None:
        """Ask for a file, and write every row to it in the order shown. Its name decides the format."""

        def write(path: Path) -> None:
            self._transfer.export(path, list(self.shown_columns.values()), self.rows.keys, self.inputs)

        name = self.accessibleName().lower().replace(" ", "-")
        self._transfer.ask_for_file(self.rows.keys, name + ending, write)

    def export_menu(self) -> QMenu:
        """Return a new menu with an item for each format."""
        menu = QMenu("&Export", self)
        menu.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
        for ending, name in FORMAT_NAMES.items():
            basics.add_action(menu, f"Table as &{name}…", partial(self.export, ending))
        return menu

    def _fill_sort_menu(self, menu: QMenu) -> None:
        menu.setToolTipsVisible(True)
        choices = [
            (section, column.title, column.tip, digit if digit <= _MAX_DIGIT else "")
            for digit, (section, column) in enumerate(self.shown_columns.items(), 1)
        ]
        if not self._presorted:
            choices.append((_UNSORTED, "Original order", "", 0))
        for section, title, tip, digit in choices:
            action = basics.add_action(
                menu, f"{basics.caption(title)}\t{digit}", partial(self.sort_by, section)
            )
            action.setToolTip(basics.tooltip(tip))
            action.setCheckable(True)
            action.setChecked(section == self.horizontalHeader().sortIndicatorSection())

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
        for title, key, action in (
            ("&Copy", QKeySequence.StandardKey.Copy, self.copy),
            ("Select &All", QKeySequence.StandardKey.SelectAll, self.selectAll),
        ):
            key_name = QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText)
            basics.add_action(menu, f"{title}\t{key_name}", action)
        self._fill_sort_menu(menu.addMenu("&Sort By"))
        menu.addSeparator()
        for ending, name in FORMAT_NAMES.items():
            basics.add_action(menu, f"Export as {name}…", partial(self.export, ending))
        for item in menu.actions():
            item.setEnabled(len(self.rows.keys) > 0)
        menu.popup(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # The digits sort: 1 by the first column that is shown, and 0 by none.
        sections = {str(digit): section for digit, section in enumerate(self.shown_columns, 1)}
        if not self._presorted:
            sections["0"] = _UNSORTED
        is_command = event.modifiers() & (
            Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
        )
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.key() == Qt.Key.Key_Escape and self._transfer.busy:
            self._transfer.stop()
        elif event.text() in sections and not is_command:
            self.sort_by(sections[event.text()])
        else:
            super().keyPressEvent(event)

    def _show_activity(self, progress: Progress | None = None) -> None:
        activity = "Sorting…" if self._sorter.busy else ""
        if progress and progress.total:
            activity = f"{progress.phase}… {progress.done / progress.total:.0%}"
        if self._transfer.busy and activity:
            activity += " · Escape stops"
        if activity != self._activity:
            self._activity = activity
            self.viewport().update(
                0, 0, self.viewport().width(), self.fontMetrics().height() + 3 * _BADGE_MARGIN
            )

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        if self._activity:
            self.viewport().update()  # Scrolling would drag the note's pixels along.

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._activity:
            return
        colours = theme.current()
        width = self.fontMetrics().horizontalAdvance(self._activity) + 3 * _BADGE_MARGIN
        height = self.fontMetrics().height() + _BADGE_MARGIN
        badge = QRectF(self.viewport().width() - width - _BADGE_MARGIN, _BADGE_MARGIN, width, height)
        with QPainter(self.viewport()) as painter:
            shapes.chip(painter, badge, theme.colour(colours.text))
            painter.setPen(theme.colour(colours.panel))
            painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, self._activity)

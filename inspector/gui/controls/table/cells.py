"""Drawing a table's cells."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter
from PySide6.QtWidgets import QStyle

from inspector.gui import theme
from inspector.gui.controls import shapes
from inspector.gui.controls.bidi import isolated
from inspector.gui.controls.table.columns import Column

_PADDING = 8  # at each side of a cell
_INSET = 3  # above and below a cell
_CHIP_PADDING = 5
_MAX_CELL_CHARACTERS = 200  # More would never fit, and a long text is slow to measure.


class CellPainter:
    """A painter of cells in one monospaced font."""

    def __init__(self, font: QFont) -> None:
        self.font = font
        self._metrics = QFontMetricsF(font)
        self._pitch = self._metrics.horizontalAdvance("0")

    def _text_width(self, text: str) -> float:
        # The font is monospaced, so only other scripts need measuring.
        return len(text) * self._pitch if text.isascii() else self._metrics.horizontalAdvance(isolated(text))

    def width_needed(self, column: Column, key: int) -> float:
        """Return how wide a column must be to show all of this cell."""
        padding = _PADDING + _CHIP_PADDING if column.chip else _PADDING
        return self._text_width(column.text(key)[:_MAX_CELL_CHARACTERS]) + 2 * padding

    def paint(
        self, painter: QPainter, column: Column, key: int, place: QRectF, direction: Qt.LayoutDirection
    ) -> None:
        """`direction` is the one in which the table's columns run."""
        text = column.text(key)
        if not text:
            return
        text = text[-_MAX_CELL_CHARACTERS:] if column.leads_up else text[:_MAX_CELL_CHARACTERS]
        cell = place.adjusted(_PADDING, _INSET, -_PADDING, -_INSET)
        room = cell.width() - 2 * _CHIP_PADDING if column.chip else cell.width()
        width = self._text_width(text)
        if width > room:
            cut = Qt.TextElideMode.ElideLeft if column.leads_up else Qt.TextElideMode.ElideRight
            text = self._metrics.elidedText(text, cut, room)
            width = room
        if column.chip:
            ground, ink = column.chip(key)
            chip_width = width + 2 * _CHIP_PADDING + 1  # The ground leaves its last pixel empty.
            if direction == Qt.LayoutDirection.RightToLeft:
                cell.setLeft(cell.right() - chip_width)
            cell.setWidth(chip_width)
            shapes.token_ground(painter, cell, ground, radius=4)
            cell.adjust(_CHIP_PADDING, 0, -_CHIP_PADDING, 0)
        else:
            ink = theme.colour(theme.current().muted if column.muted else theme.current().text)
        painter.setPen(ink)
        painter.drawText(cell, QStyle.visualAlignment(direction, column.alignment), isolated(text))

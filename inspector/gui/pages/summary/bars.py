"""Small bar charts of counts. They are painted here, since a plotting library would slow the page's opening."""

from collections.abc import Mapping

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from inspector.display import counted
from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.controls.shapes import chip

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_GAP = 8
_BAR_ALPHA = 190


class Bars(QWidget):
    """A bar for each count. A subclass places and paints them."""

    def __init__(self, name: str, counts: Mapping[str, int]) -> None:
        super().__init__()
        self.counts = counts
        self._highest = max(counts.values(), default=0) or 1
        self.setAccessibleName(name)
        self.setAccessibleDescription(", ".join(f"{title}: {count}" for title, count in counts.items()))
        self.setMouseTracking(True)

    def _cells(self) -> list[QRectF]:
        """Return the room of each bar, with its labels."""
        raise NotImplementedError

    def _paint_cell(self, painter: QPainter, cell: QRectF, title: str, count: int) -> None:
        raise NotImplementedError

    def _length(self, count: int, room: float) -> float:
        return max(room * count / self._highest, 2) if count else 0

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for cell, (title, count) in zip(self._cells(), self.counts.items(), strict=True):
                self._paint_cell(painter, cell, title, count)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        total = sum(self.counts.values()) or 1
        for cell, (title, count) in zip(self._cells(), self.counts.items(), strict=True):
            if cell.contains(event.position()):
                self.setToolTip(basics.tooltip(f"{title}: {counted(count, 'token')}, {count / total:.1%}"))


class LyingBars(Bars):
    """One bar to a row, between its name and its count."""

    def __init__(self, name: str, counts: Mapping[str, int], row_height: int) -> None:
        super().__init__(name, counts)
        self._row_height = row_height
        self.setFixedHeight(row_height * len(counts))

    def _cells(self) -> list[QRectF]:
        height = self._row_height
        return [QRectF(0, row * height, self.width(), height) for row in range(len(self.counts))]

    def _paint_cell(self, painter: QPainter, cell: QRectF, title: str, count: int) -> None:
        colours = theme.current()
        width_of = self.fontMetrics().horizontalAdvance
        left = max(map(width_of, self.counts)) + _GAP
        room = cell.width() - left - width_of(f"{self._highest:,}") - _GAP
        bar = QRectF(left, cell.top() + 4, self._length(count, room), cell.height() - 8)
        chip(painter, bar, theme.colour(colours.accent, _BAR_ALPHA), 2)
        painter.setPen(theme.colour(colours.text))
        painter.drawText(cell, _LEFT, title)
        painter.setPen(theme.colour(colours.muted))
        painter.drawText(cell, _RIGHT, f"{count:,}")


class UprightBars(Bars):
    """A histogram, with the highest count above its bar."""

    def __init__(self, name: str, counts: Mapping[str, int], height: int) -> None:
        super().__init__(name, counts)
        self.setFixedHeight(height)

    def _cells(self) -> list[QRectF]:
        width = (self.width() - 2 * _GAP) / max(len(self.counts), 8)
        return [QRectF(_GAP + place * width, 0, width, self.height()) for place in range(len(self.counts))]

    def _paint_cell(self, painter: QPainter, cell: QRectF, title: str, count: int) -> None:
        colours = theme.current()
        line = self.fontMetrics().height()
        height = self._length(count, cell.height() - 2 * line)
        bar = QRectF(cell.left() + 1, cell.bottom() - line - height, cell.width() - 2, height)
        chip(painter, bar, theme.colour(colours.accent, _BAR_ALPHA), 2)
        painter.setPen(theme.colour(colours.muted))
        centred = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip
        has_room = cell.width() > self.fontMetrics().horizontalAdvance("20+")
        if has_room or int(title.removesuffix("+")) % 2 == 0:
            painter.drawText(QRectF(cell.left(), bar.bottom(), cell.width(), line), centred, title)
        if title == max(self.counts, key=self.counts.__getitem__):
            painter.drawText(QRectF(cell.left(), 0, cell.width(), line), centred, f"{count:,}")

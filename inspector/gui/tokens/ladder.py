"""Rows of cells over one row of symbols: a piece's merges, the prefixes tried, or a lattice."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QFontMetricsF, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from inspector.gui import theme
from inspector.gui.tokens import painting

_GAP, _WIDEST_COLUMN = 3, 70


class Cell(NamedTuple):
    label: str
    start: int
    end: int
    lit: bool = False
    caption: str = ""


@dataclass(frozen=True)
class Rung:
    cells: Sequence[Cell]
    note: str = ""
    link: Callable[[], object] | None = None  # what a click on the note does
    faded: bool = False


class _Canvas(QWidget):
    def __init__(self, ladder: "Ladder") -> None:
        super().__init__()
        self._ladder, self._column, self._height, self._notes = ladder, 0.0, 0.0, 0.0
        self._fonts = theme.mono(13), theme.mono(10)
        self.setMouseTracking(True)

    def measure(self) -> None:
        rungs, (large, small) = self._ladder.rungs, map(QFontMetricsF, self._fonts)
        cells = {cell for rung in rungs for cell in rung.cells}
        needed = (
            (max(large.horizontalAdvance(c.label), small.horizontalAdvance(c.caption)) + 6 + _GAP)
            / (c.end - c.start)
            for c in cells
        )
        self._column = min(max([22, *needed]), _WIDEST_COLUMN)
        self._height = large.height() + 3 + (small.height() - 3) * any(cell.caption for cell in cells)
        self._notes = self._column * max((cell.end for cell in cells), default=0) + 4
        notes = max((large.horizontalAdvance(rung.note) for rung in rungs), default=0)
        self.setFixedSize(round(self._notes + notes) + 4, round(len(rungs) * (self._height + _GAP)))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
            for number, rung in enumerate(self._ladder.rungs):
                y = number * (self._height + _GAP)
                painter.setOpacity(0.3 if rung.faded else 1)
                for cell in rung.cells:
                    rect = QRectF(
                        cell.start * self._column,
                        y,
                        (cell.end - cell.start) * self._column - _GAP + 1,
                        self._height,
                    )
                    if rect.intersects(event.rect()):
                        self._paint_cell(painter, cell, rect)
                painter.setFont(self._fonts[0])
                painter.setPen(theme.colour(colours.accent if rung.link else colours.muted))
                painter.drawText(
                    QRectF(self._notes, y, 400, self._height), Qt.AlignmentFlag.AlignVCenter, rung.note
                )

    def _paint_cell(self, painter: QPainter, cell: Cell, rect: QRectF) -> None:
        colours = theme.current()
        painting.token_ground(
            painter, rect, theme.colour(colours.tokens[0] if cell.lit else colours.subtle), 4
        )
        painter.setPen(theme.colour(colours.text))
        split = rect.height() * 0.4 * bool(cell.caption)
        places = rect.adjusted(0, 0, 0, -split), rect.adjusted(0, rect.height() - split - 3, 0, 0)
        for font, place, text in zip(self._fonts, places, (cell.label, cell.caption), strict=True):
            if text:
                painter.setFont(font)
                painter.drawText(place, painting.CENTRED, text)

    def _under(self, event: QMouseEvent) -> tuple[int, Callable[[], object] | None]:
        row = min(max(int(event.position().y() // (self._height + _GAP)), 0), len(self._ladder.rungs) - 1)
        return row, self._ladder.rungs[row].link if event.position().x() >= self._notes else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.setCursor(
            Qt.CursorShape.PointingHandCursor if self._under(event)[1] else Qt.CursorShape.ArrowCursor
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        row, link = self._under(event)
        if link:
            link()
        else:
            self._ladder.clicked.emit(row)


class Ladder(QScrollArea):
    clicked = Signal(int)  # a row

    def __init__(self, name: str) -> None:
        super().__init__()
        self.rungs: Sequence[Rung] = ()
        self._canvas = _Canvas(self)
        self.setWidget(self._canvas)
        self._canvas.setAutoFillBackground(False)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def show_rungs(self, rungs: Sequence[Rung]) -> None:
        self.rungs = rungs
        self._canvas.measure()
        self.setFixedHeight(self._canvas.height() + self.horizontalScrollBar().sizeHint().height())
        self.setAccessibleDescription(
            "; ".join(" ".join([*(c.label for c in rung.cells[:40]), rung.note]) for rung in rungs)
        )

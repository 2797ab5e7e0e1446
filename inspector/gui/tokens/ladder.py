"""Rows of cells over one row of symbols: a piece's merges, the prefixes tried, or a lattice."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QFontMetricsF, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from inspector.gui import theme
from inspector.gui.controls import exporting
from inspector.gui.controls.bidi import isolated
from inspector.gui.figures.figure import FigurePainter, Part, diagram
from inspector.gui.session import Session
from inspector.gui.tokens import painting

_GAP = 3
_PADDING = 3  # at each side of a cell's text
_MIN_COLUMN_WIDTH = 22
_MAX_COLUMN_WIDTH = 70
_MAX_NOTE_WIDTH = 400
_CAPTION_SHARE = 0.4  # of a cell's height
_FADED_OPACITY = 0.3
_MAX_CELLS_DESCRIBED = 40  # in each rung, to a screen reader


class Cell(NamedTuple):
    """A box that spans the symbols from `start` to `end`."""

    label: str
    start: int
    end: int
    lit: bool = False  # It is highlighted.
    caption: str = ""


@dataclass(frozen=True)
class Rung:
    """One row of a ladder: its cells, and a note to their right."""

    cells: Sequence[Cell]
    note: str = ""
    link: Callable[[], object] | None = None  # what a click on the note does
    faded: bool = False


class _Canvas(QWidget):
    """The drawing that a Ladder scrolls. Each symbol has a column, and all columns are equally wide."""

    def __init__(self, ladder: "Ladder") -> None:
        super().__init__()
        self._ladder = ladder
        self._column_width = 0.0
        self._cell_height = 0.0
        self._notes_left = 0.0
        self._choose_fonts()
        self.setMouseTracking(True)

    def _choose_fonts(self) -> None:
        self._label_font = theme.mono(theme.zoomed(13))
        self._caption_font = theme.mono(theme.zoomed(10))

    @property
    def _rung_height(self) -> float:
        return self._cell_height + _GAP

    def measure(self) -> None:
        """Fit the columns and the widget's size to the ladder's rungs."""
        self._choose_fonts()
        rungs = self._ladder.rungs
        cells = {cell for rung in rungs for cell in rung.cells}
        label_metrics = QFontMetricsF(self._label_font)
        caption_metrics = QFontMetricsF(self._caption_font)

        def width_per_column(cell: Cell) -> float:
            label_width = label_metrics.horizontalAdvance(cell.label)
            caption_width = caption_metrics.horizontalAdvance(cell.caption)
            return (max(label_width, caption_width) + 2 * _PADDING + _GAP) / (cell.end - cell.start)

        needed = max(map(width_per_column, cells), default=0)
        self._column_width = min(
            max(needed, theme.zoomed(_MIN_COLUMN_WIDTH)), theme.zoomed(_MAX_COLUMN_WIDTH)
        )
        self._cell_height = label_metrics.height() + 3
        if any(cell.caption for cell in cells):
            self._cell_height += caption_metrics.height() - 3
        column_count = max((cell.end for cell in cells), default=0)
        self._notes_left = self._column_width * column_count + 4
        notes_width = max((label_metrics.horizontalAdvance(rung.note) for rung in rungs), default=0)
        self.setFixedSize(round(self._notes_left + notes_width) + 4, round(len(rungs) * self._rung_height))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
            self._paint(painter, self._ladder.rungs, QRectF(event.rect()))

    def drawing(self) -> Part:
        rungs = self._ladder.rungs
        area = QRectF(self.rect())
        return Part(area.width(), area.height(), lambda painter: self._paint(painter, rungs, area))

    def _paint(self, painter: QPainter, rungs: Sequence[Rung], area: QRectF) -> None:
        for row, rung in enumerate(rungs):
            y = row * self._rung_height
            painter.setOpacity(_FADED_OPACITY if rung.faded else 1)
            for cell in rung.cells:
                width = (cell.end - cell.start) * self._column_width - _GAP + 1
                rect = QRectF(cell.start * self._column_width, y, width, self._cell_height)
                if rect.intersects(area):
                    self._paint_cell(painter, cell, rect)
            self._paint_note(painter, rung, y)

    def _paint_cell(self, painter: QPainter, cell: Cell, rect: QRectF) -> None:
        colours = theme.current()
        ground = colours.tokens[0] if cell.lit else colours.subtle
        painting.token_ground(painter, rect, theme.colour(ground), radius=4)
        if cell.lit and isinstance(painter, FigurePainter):
            painting.frame(painter, rect, Qt.PenStyle.SolidLine)
        painter.setPen(theme.colour(colours.text))
        caption_height = rect.height() * _CAPTION_SHARE if cell.caption else 0
        if cell.label:
            painter.setFont(self._label_font)
            painter.drawText(rect.adjusted(0, 0, 0, -caption_height), painting.CENTRED, isolated(cell.label))
        if cell.caption:
            caption_rect = rect.adjusted(0, rect.height() - caption_height - 3, 0, 0)
            painter.setFont(self._caption_font)
            painter.drawText(caption_rect, painting.CENTRED, cell.caption)

    def _paint_note(self, painter: QPainter, rung: Rung, y: float) -> None:
        colours = theme.current()
        painter.setFont(self._label_font)
        painter.setPen(theme.colour(colours.accent if rung.link else colours.muted))
        rect = QRectF(self._notes_left, y, _MAX_NOTE_WIDTH, self._cell_height)
        painter.drawText(rect, Qt.AlignmentFlag.AlignVCenter, isolated(rung.note))

    def _row_at(self, event: QMouseEvent) -> int:
        row = int(event.position().y() // self._rung_height)
        return min(max(row, 0), len(self._ladder.rungs) - 1)

    def _link_at(self, event: QMouseEvent) -> Callable[[], object] | None:
        if event.position().x() < self._notes_left:
            return None
        return self._ladder.rungs[self._row_at(event)].link

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        link = self._link_at(event)
        self.setCursor(Qt.CursorShape.PointingHandCursor if link else Qt.CursorShape.ArrowCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if link := self._link_at(event):
            link()
        else:
            self._ladder.clicked.emit(self._row_at(event))


def _description(rung: Rung) -> str:
    labels = [cell.label for cell in rung.cells[:_MAX_CELLS_DESCRIBED]]
    return " ".join([*labels, rung.note])


class Ladder(QScrollArea):
    """Rungs one above another. It is as tall as they are, and scrolls sideways."""

    clicked = Signal(int)  # a row

    def __init__(self, session: Session, name: str) -> None:
        super().__init__()
        self._session = session
        self.title = name  # of its figure
        self.rungs: Sequence[Rung] = ()
        self._canvas = _Canvas(self)
        self.setWidget(self._canvas)
        self._canvas.setAutoFillBackground(False)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        exporting.add_context_menu(self, self.export)

    def export(self) -> None:
        figure = diagram("steps", self.title, self._canvas.drawing()) if self.rungs else None
        exporting.request(self._session, figure)

    def show_rungs(self, rungs: Sequence[Rung]) -> None:
        self.rungs = rungs
        self._canvas.measure()
        self.setFixedHeight(self._canvas.height() + self.horizontalScrollBar().sizeHint().height())
        self.setAccessibleDescription("; ".join(map(_description, rungs)))

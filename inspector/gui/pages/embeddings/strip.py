"""One row as a strip of colour, which wraps so that every value has a cell."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from inspector.gui import theme
from inspector.gui.controls import exporting
from inspector.gui.figures.figure import LEFT, Part, diagram, sans, write
from inspector.gui.pages.embeddings import heat
from inspector.gui.session import Session
from inspector.weights.number_types import Floats

_HEIGHT = 84
_SCALE_HEIGHT = 16
_SCALE_WIDTH = 170
_GAP = 4
_FIGURE_WIDTH = 640


def _columns(count: int) -> int:
    """Return how many cells a line has. They are taller than wide, and fill the last line where they can."""
    wanted = max(round(math.sqrt(count / 16)), 1)
    lines = next((each for each in range(wanted, 2 * wanted) if count % each == 0), wanted)
    return math.ceil(count / lines)


class Strip(QWidget):
    """The values run like text, from the top left. Pointing at one shows its number."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._title = ""
        self.values: Floats | None = None
        self._pointed: int | None = None
        self.setAccessibleName("Row")
        self.setMouseTracking(True)
        exporting.add_context_menu(self, self.export)
        session.appearance_changed.connect(self._fit)
        self._fit()

    def _fit(self) -> None:
        self.setFixedHeight(self._session.zoomed(_HEIGHT))
        self.update()

    def show_values(self, values: Floats | None, title: str = "") -> None:
        self.values = values
        self._title = title
        self._pointed = None
        self.update()

    def _drawing(self, values: Floats, width: float, pointed: int | None = None) -> Part:
        def paint(painter: QPainter) -> None:
            limit = heat.limit_of(values)
            columns = _columns(len(values))
            pixels = np.pad(heat.colours(values, limit), (0, -len(values) % columns))
            heat.paint(
                painter, QRectF(0, 0, width, _HEIGHT - _SCALE_HEIGHT - _GAP), pixels.reshape(-1, columns)
            )
            scale = QRectF(width - _SCALE_WIDTH, _HEIGHT - _SCALE_HEIGHT, _SCALE_WIDTH, _SCALE_HEIGHT)
            heat.paint_limits(painter, scale, limit)
            words = f"{len(values):,} values" if pointed is None else f"[{pointed}] = {values[pointed]:.4g}"
            painter.setFont(sans(11))
            painter.setPen(theme.colour(theme.current().muted))
            write(painter, QPointF(0, scale.center().y()), words, LEFT)

        return Part(width, _HEIGHT, paint)

    def paintEvent(self, _event: QPaintEvent) -> None:
        if self.values is not None:
            zoom = self._session.scale
            with QPainter(self) as painter:
                painter.scale(zoom, zoom)
                self._drawing(self.values, self.width() / zoom, self._pointed).paint(painter)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.values is not None:
            count = len(self.values)
            columns = _columns(count)
            down = event.position().y() / self._session.zoomed(_HEIGHT - _SCALE_HEIGHT - _GAP)
            column = int(event.position().x() / self.width() * columns)
            place = int(down * math.ceil(count / columns)) * columns + column
            self._pointed = place if 0 <= place < count else None
            self.update()

    def export(self) -> None:
        figure = None
        if self.values is not None:
            figure = diagram("row", self._title, self._drawing(self.values, _FIGURE_WIDTH))
        exporting.request(self._session, figure)

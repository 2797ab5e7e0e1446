"""The key to the map's colours and marks, on screen and in its figure."""

from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from inspector.gui import theme
from inspector.gui.figures.figure import LEFT, Part, Swatch, sans, stacked, text_width, write
from inspector.gui.pages.embeddings import heat, map_art
from inspector.gui.pages.embeddings.atlas import Colouring
from inspector.gui.pages.embeddings.map_art import Marked
from inspector.gui.session import Session

_ROW_HEIGHT = 18
_SWATCH_WIDTH = 16
_GAP = 14
_RAMP_WIDTH = 320


def _dot(ink: int, painter: QPainter, rect: QRectF) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor.fromRgba(ink))
    painter.drawEllipse(rect.center(), 4.5, 4.5)


def _mark(kind: str, painter: QPainter, rect: QRectF) -> None:
    map_art.paint_mark(painter, rect.center(), kind)


def _entries(swatches: dict[str, Swatch], width: float) -> Part:
    """Like a chart's legend, with the narrow swatches that dots need."""
    font = sans(12)
    placed = []
    x = 0.0
    y = 0.0
    for name, swatch in swatches.items():
        needed = _SWATCH_WIDTH + text_width(font, name)
        if x and x + needed > width:
            x = 0
            y += _ROW_HEIGHT
        placed.append((name, swatch, QRectF(x, y, _SWATCH_WIDTH - 2, _ROW_HEIGHT)))
        x += needed + _GAP

    def paint(painter: QPainter) -> None:
        for name, swatch, rect in placed:
            swatch(painter, rect)
            painter.setFont(font)
            painter.setPen(theme.colour(theme.current().text))
            write(painter, QPointF(rect.right() + 2, rect.center().y()), name, LEFT)

    return Part(width, y + _ROW_HEIGHT if placed else 0, paint)


def lay_out(colouring: Colouring, marked: Marked, width: float) -> Part:
    colours = _entries({name: partial(_dot, ink) for name, ink in colouring.key.items()}, width)
    if (ramp := colouring.ramp) is not None:
        rect = QRectF(0, 0, min(_RAMP_WIDTH, width), _ROW_HEIGHT)
        colours = Part(
            width, _ROW_HEIGHT, lambda painter: heat.paint_scale(painter, rect, ramp, *colouring.ends)
        )
    marks: dict[str, Swatch] = {
        "Chosen": partial(_mark, "chosen"),
        "True neighbours": partial(_mark, "neighbour"),
    }
    if len(marked.text):
        marks["In the text"] = partial(_mark, "text")
    if len(marked.matches):
        marks["Matches"] = partial(_mark, "match")
    return stacked([colours, _entries(marks, width)], 0)


class MapLegend(QWidget):
    """It is as high as its entries need."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._colouring: Colouring | None = None
        self._marked = Marked()
        self.setAccessibleName("Legend")

    def show_key(self, colouring: Colouring | None, marked: Marked) -> None:
        self._colouring = colouring
        self._marked = marked
        self.setAccessibleDescription(", ".join(colouring.key or colouring.ends) if colouring else "")
        self._fit()

    def _drawing(self) -> Part | None:
        width = self.width() / self._session.scale
        return lay_out(self._colouring, self._marked, width) if self._colouring else None

    def _fit(self) -> None:
        if drawing := self._drawing():
            self.setFixedHeight(self._session.zoomed(round(drawing.height)))
        self.update()

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._fit()

    def paintEvent(self, _event: QPaintEvent) -> None:
        if drawing := self._drawing():
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.scale(self._session.scale, self._session.scale)
                drawing.paint(painter)

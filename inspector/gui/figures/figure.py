"""A figure: a drawing with the words around it, which the user may change before it is saved."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import regex
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QGuiApplication, QPainter

from inspector.display import character_label, harmless
from inspector.gui import theme

TITLE = "Title"
CAPTION = "Caption"
MARGIN = 20
PIXELS_PER_INCH = 96
LEFT = Qt.AlignmentFlag.AlignLeft
CENTRE = Qt.AlignmentFlag.AlignHCenter
RIGHT = Qt.AlignmentFlag.AlignRight

_MIN_DIAGRAM_WIDTH = 300  # so that a title has room
_SWATCH_WIDTH = 28
_LEGEND_ROW_HEIGHT = 19
_LEGEND_GAP = 14
_NOT_ON_ONE_LINE_OF_XML = regex.compile(r"[\n\u2028\u2029\ufffe\uffff]")

Labels = Mapping[str, str]  # each text that can be edited, by the name of its field in the export dialog
Swatch = Callable[[QPainter, QRectF], None]  # paints a sample of a series in a legend


class FigurePainter(QPainter):
    """The painter of a figure that is to be saved. A view gives it shapes, and never cached pictures."""


class Part(NamedTuple):
    """Something that has been laid out, and is painted with its top left corner at the origin."""

    width: float
    height: float
    paint: Callable[[QPainter], None]


@dataclass(frozen=True, kw_only=True)
class Figure:
    """What a chart or a token view hands over to be exported. Sizes are in pixels, 96 to the inch."""

    name: str  # the file's, without an ending
    labels: Labels  # with at least a title and a caption
    lay_out: Callable[[Labels, float, float], Part]  # given the labels, and the width and height to fill
    width: int = 720
    height: int = 0  # With 0, the height follows from the content.
    key: Mapping[str, Swatch] = field(default_factory=dict)  # the legend, by the labels' fields
    inputs: Callable[[], Iterable[Path]] = tuple  # files that it is made from, besides the session's

    def with_key(self, swatches: Mapping[str, Swatch]) -> "Figure":
        """Add a legend, with a field for each of its entries."""
        names = {f"Key {number}": name for number, name in enumerate(swatches, 1)}
        key = {field: swatches[name] for field, name in names.items()}
        return replace(self, labels={**self.labels, **names}, key=key)


def diagram(name: str, title: str, drawing: Part, caption: str = "") -> Figure:
    """Return the figure of a drawing that has a size of its own. On a page of another width it is scaled."""
    return Figure(
        name=name,
        labels={TITLE: title, CAPTION: caption},
        lay_out=lambda _labels, _width, _height: drawing,
        width=max(math.ceil(drawing.width) + 2 * MARGIN, _MIN_DIAGRAM_WIDTH),
    )


def exact(font: QFont) -> QFont:
    """Return the font without hinting, which would fit its widths to the screen and not to the paper."""
    font = QFont(font)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    return font


def sans(pixels: int, *, bold: bool = False) -> QFont:
    font = QFont(QGuiApplication.font().family())
    font.setPixelSize(pixels)
    font.setBold(bold)
    return exact(font)


def printable(text: str) -> str:
    """Return a user's text on one line, with nothing in it that an SVG file cannot hold."""
    return _NOT_ON_ONE_LINE_OF_XML.sub(lambda match: character_label(match[0]), harmless(text))


def text_width(font: QFont, text: str) -> float:
    return QFontMetricsF(font).horizontalAdvance(printable(text))


def write(painter: QPainter, at: QPointF, text: str, side: Qt.AlignmentFlag, room: float = 10_000) -> None:
    """Draw a line of text whose left end, centre or right end is at a point, and shorten it to fit."""
    metrics = QFontMetricsF(painter.font())
    shown = metrics.elidedText(printable(text), Qt.TextElideMode.ElideMiddle, room)
    share = {LEFT: 0, CENTRE: 0.5, RIGHT: 1}[side]
    baseline = at.y() + metrics.capHeight() / 2
    painter.drawText(QPointF(at.x() - share * metrics.horizontalAdvance(shown), baseline), shown)


def paragraph(text: str, font: QFont, ink: str, width: float) -> Part:
    """Wrap a text to a width. An empty one takes no room."""
    text = printable(text)
    flags = LEFT | Qt.TextFlag.TextWordWrap | Qt.TextFlag.TextDontClip
    height = QFontMetricsF(font).boundingRect(QRectF(0, 0, width, 0), flags, text).height() if text else 0

    def paint(painter: QPainter) -> None:
        painter.setFont(font)
        painter.setPen(theme.colour(ink))
        painter.drawText(QRectF(0, 0, width, height), flags, text)

    return Part(width, height, paint)


def legend(entries: Sequence[tuple[str, Swatch]], width: float) -> Part:
    """Lay out swatches with their names, in rows. An entry with no name is left out."""
    font = sans(12)
    name_room = width - _SWATCH_WIDTH - 6
    placed = []
    x = 0.0
    y = 0.0
    for name, swatch in entries:
        if not name:
            continue
        needed = _SWATCH_WIDTH + 6 + min(text_width(font, name), name_room)
        if x and x + needed > width:
            x = 0
            y += _LEGEND_ROW_HEIGHT
        placed.append((name, swatch, QRectF(x + 1, y + 3, _SWATCH_WIDTH - 1, _LEGEND_ROW_HEIGHT - 6)))
        x += needed + _LEGEND_GAP

    def paint(painter: QPainter) -> None:
        for name, swatch, rect in placed:
            swatch(painter, rect)
            painter.setFont(font)
            painter.setPen(theme.colour(theme.current().text))
            write(painter, QPointF(rect.right() + 6, rect.center().y()), name, LEFT, name_room + 1)

    return Part(width, y + _LEGEND_ROW_HEIGHT if placed else 0, paint)


def stacked(parts: Iterable[Part], gap: float) -> Part:
    """Put parts one above another. Those with no height get no gap either."""
    shown = [part for part in parts if part.height]

    def paint(painter: QPainter) -> None:
        top = 0.0
        for part in shown:
            painter.save()
            painter.translate(0, top)
            part.paint(painter)
            painter.restore()
            top += part.height + gap

    height = sum(part.height for part in shown) + gap * max(len(shown) - 1, 0)
    return Part(max((part.width for part in shown), default=0), height, paint)


def scaled(part: Part, scale: float) -> Part:
    def paint(painter: QPainter) -> None:
        painter.scale(scale, scale)
        part.paint(painter)

    return Part(part.width * scale, part.height * scale, paint)

"""How each series looks. Beside its colour it has a dash pattern, a marker and a hatching, so grey will do."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPaintEngine, QPainter, QPainterPath, QPen, QPolygonF

from inspector.gui import theme

_FIRST_SPARE_HUE = 185  # Cyan, then pink, lime and indigo: the hues that the theme leaves free.
_GOLDEN_ANGLE = 137.5  # Hues that are this many degrees apart stay spread out, however many there are.
_LINE_WIDTH = 1.8
_HATCH_GAP = 6
_TOKEN_HUE_SATURATION = 130
_HATCHED_FILL_ALPHA = 55
_DASHES = ((), (5, 2), (1, 1.5), (6, 1.5, 1, 1.5), (2.5, 2.5), (10, 2), (5, 1.5, 1, 1.5, 1, 1.5))
# There is one marker fewer than there are dashes, so the first 42 series all differ. No corners is a circle.
_MARKERS: tuple[tuple[tuple[float, float], ...], ...] = (
    (),
    ((-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)),
    ((0, -1.3), (1.2, 0.9), (-1.2, 0.9)),
    ((0, -1.3), (1.3, 0), (0, 1.3), (-1.3, 0)),
    ((0, 1.3), (1.2, -0.9), (-1.2, -0.9)),
    ((-1, -1), (1, 1), (-1, 1), (1, -1)),
)
# The directions of the lines in a bar. None is a solid bar, and the empty one only has a tint.
_HATCHINGS = (None, "/", "", "\\/", "|", "\\", "-", "|-")


def _hatch_lines(direction: str, area: QRectF) -> list[QLineF]:
    if direction == "-":
        ys = range(round(area.top()) + 2, round(area.bottom()), _HATCH_GAP - 2)
        return [QLineF(area.left(), y, area.right(), y) for y in ys]
    lean = {"|": 0, "/": area.height(), "\\": -area.height()}[direction]
    gap = _HATCH_GAP if lean else _HATCH_GAP - 2
    xs = range(round(area.left() - max(lean, 0)), round(area.right() - min(lean, 0)), gap)
    return [QLineF(x, area.bottom(), x + lean, area.top()) for x in xs]


def hatch(painter: QPainter, rects: Iterable[QRectF], ink: QColor, directions: str) -> None:
    """Draw lines across rectangles. Qt's own pattern brushes would be saved as bitmaps."""
    outline = QPainterPath()
    outline.setFillRule(Qt.FillRule.WindingFill)
    for rect in rects:
        outline.addRect(rect)
    if outline.isEmpty() or not directions:
        return
    painter.save()
    painter.setClipPath(outline, Qt.ClipOperation.IntersectClip)
    painter.setPen(QPen(ink, 1))
    for direction in directions:
        painter.drawLines(_hatch_lines(direction, outline.boundingRect()))
    painter.restore()


@dataclass(frozen=True)
class SeriesStyle:
    """The look of the series with this number, in the current theme."""

    number: int
    token_colour: int | None = None

    @property
    def ink(self) -> QColor:
        """One of the theme's own colours, and after those another hue as light as its accent."""
        colours = theme.current()
        accent = theme.colour(colours.accent)
        if self.token_colour is not None:
            hue = theme.colour(colours.tokens[self.token_colour]).hslHue()
            return QColor.fromHsl(hue, _TOKEN_HUE_SATURATION, accent.lightness())
        inks = (colours.accent, colours.warning, colours.good, colours.bad, colours.text, colours.muted)
        if self.number < len(inks):
            return theme.colour(inks[self.number])
        hue = round(_FIRST_SPARE_HUE + (self.number - len(inks)) * _GOLDEN_ANGLE) % 360
        return QColor.fromHsl(hue, accent.hslSaturation(), accent.lightness())

    def paint_curve(self, painter: QPainter, points: Sequence[QPointF]) -> None:
        pen = QPen(self.ink, _LINE_WIDTH)
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        if dashes := _DASHES[self.number % len(_DASHES)]:
            pen.setDashPattern(dashes)
        painter.setPen(pen)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if dashes or painter.paintEngine().type() != QPaintEngine.Type.Raster:
            painter.drawPolyline(points)
        else:  # In pixels, Qt takes tens of milliseconds to stroke one wide path that zigzags.
            painter.drawLines([QLineF(start, end) for start, end in pairwise(points)])

    def paint_markers(self, painter: QPainter, points: Iterable[QPointF], radius: float = 3.2) -> None:
        corners = _MARKERS[self.number % len(_MARKERS)]
        shape = QPolygonF([QPointF(x * radius, y * radius) for x, y in corners])
        is_hollow = self.number % 2 == 1
        painter.setPen(QPen(self.ink, 1.1))
        painter.setBrush(theme.colour(theme.current().panel) if is_hollow else self.ink)
        for point in points:
            if corners:
                painter.drawPolygon(shape.translated(point))
            else:
                painter.drawEllipse(point, radius, radius)

    def paint_bars(self, painter: QPainter, bars: Sequence[QRectF]) -> None:
        directions = _HATCHINGS[self.number % len(_HATCHINGS)]
        fill = QColor(self.ink)
        if directions is not None:
            fill.setAlpha(_HATCHED_FILL_ALPHA)
        painter.setPen(QPen(self.ink, 1))
        for bar in bars:  # so that the grid does not show through a tint
            painter.fillRect(bar, theme.colour(theme.current().panel))
        painter.setBrush(fill)
        for bar in bars:
            painter.drawRect(bar)
        hatch(painter, bars, self.ink, directions or "")

    def bar_swatch(self, painter: QPainter, rect: QRectF) -> None:
        self.paint_bars(painter, [rect])

    def point_swatch(self, painter: QPainter, rect: QRectF) -> None:
        self.paint_markers(painter, [rect.center()])

    def curve_swatch(self, painter: QPainter, rect: QRectF) -> None:
        y = rect.center().y()
        self.paint_curve(painter, [QPointF(rect.left(), y), QPointF(rect.right(), y)])
        self.point_swatch(painter, rect)

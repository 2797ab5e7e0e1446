"""Numbers as colours: blue below zero, orange above, and the panel's own colour near it."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from inspector.gui import theme
from inspector.gui.figures.figure import LEFT, RIGHT, FigurePainter, sans, write
from inspector.weights.number_types import Floats

Pixels = NDArray[np.uint32]  # each as Qt's 0xAARRGGBB

_LIGHT = ("#1c46b0", "#7fa8f2", "#f4f5f8", "#f6ad6b", "#c2410c")
_DARK = ("#9cc2ff", "#3566c4", "#20242f", "#b9611f", "#ffc27a")
_DAMAGED = 0xFFE0219A  # a NaN or an infinity
_SATURATED_PERCENT = 99  # A few outliers would otherwise leave everything else pale.
_ENLARGEMENT = 8  # A reader of SVG or PDF blurs a picture that it has to enlarge.
_MAX_IMAGE_SIDE = 2400


def is_dark() -> bool:
    return theme.current() is theme.DARK


def blend(stops: Sequence[str], shares: NDArray[np.floating]) -> Pixels:
    """Return the colour at each share, from 0 to 1, of the way along evenly spaced stops."""
    places = np.linspace(0, 1, len(stops))
    steps = np.linspace(0, 1, 256)
    palette = np.full(len(steps), 0xFF000000, np.uint32)
    for shift in (16, 8, 0):
        levels = [QColor(stop).rgb() >> shift & 0xFF for stop in stops]
        palette |= np.interp(steps, places, levels).round().astype(np.uint32) << shift
    pixels: Pixels = palette[(np.clip(np.nan_to_num(shares), 0, 1) * 255).round().astype(np.intp)]
    return pixels


def colours(values: Floats, limit: float) -> Pixels:
    """`limit` is the size of value that gets the strongest colour."""
    shares = np.clip(values, -limit, limit) / limit / 2 + 0.5
    pixels = blend(_DARK if is_dark() else _LIGHT, shares)
    pixels[~np.isfinite(values)] = _DAMAGED
    return pixels


def limit_of(values: Floats) -> float:
    sizes = np.abs(values[np.isfinite(values)])
    return (float(np.percentile(sizes, _SATURATED_PERCENT)) if sizes.size else 0) or 1


def narrowed(rows: Floats, most: int) -> Floats:
    """Fit rows into a number of columns. Each shows the largest of its values, so that no outlier is lost."""
    group = math.ceil(rows.shape[1] / max(most, 1))
    padded = np.pad(rows, ((0, 0), (0, -rows.shape[1] % group))).reshape(len(rows), -1, group)
    return np.take_along_axis(padded, np.abs(padded).argmax(axis=2)[..., None], axis=2)[..., 0]


def image_of(pixels: Pixels) -> QImage:
    height, width = pixels.shape
    return QImage(pixels.tobytes(), width, height, 4 * width, QImage.Format.Format_ARGB32).copy()


def paint(painter: QPainter, rect: QRectF, pixels: Pixels) -> None:
    """Fill a rectangle with one cell for each pixel."""
    image = image_of(pixels)
    if isinstance(painter, FigurePainter):
        size = (rect.size() * _ENLARGEMENT).toSize()
        image = image.scaled(min(size.width(), _MAX_IMAGE_SIDE), min(size.height(), _MAX_IMAGE_SIDE) // 2)
    painter.drawImage(rect, image)


def paint_scale(painter: QPainter, rect: QRectF, ramp: Pixels, low: str, high: str) -> None:
    """Draw a legend: a bar of colours between the names of its ends."""
    painter.setFont(sans(round(rect.height() * 0.7)))
    painter.setPen(theme.colour(theme.current().muted))
    middle = rect.center().y()
    write(painter, QPointF(rect.left(), middle), low, LEFT)
    write(painter, QPointF(rect.right(), middle), high, RIGHT)
    width_of = painter.fontMetrics().horizontalAdvance
    inset = rect.height() / 4
    bar = rect.adjusted(width_of(low) + 6, inset, -width_of(high) - 6, -inset)
    if bar.width() > 0:
        paint(painter, bar, ramp[None])
    painter.setBrush(Qt.BrushStyle.NoBrush)


def paint_limits(painter: QPainter, rect: QRectF, limit: float) -> None:
    ramp = colours(np.linspace(-1, 1, 64, dtype=np.float32), 1)
    paint_scale(painter, rect, ramp, f"−{limit:.3g}", f"+{limit:.3g}")

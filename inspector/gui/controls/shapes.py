"""Rounded rectangles: the ground of a chip, a token or a table's row."""

from functools import lru_cache

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from inspector.gui.figures.figure import FigurePainter

_HAIRLINE = 1  # the gap between one token's ground and the next
_GAP_ON_PAPER = 1.5  # wider, since it must part the tokens when their colours are printed grey
_MIN_WIDTH = 2


def chip(painter: QPainter, rect: QRectF, ground: QColor, radius: float = 5) -> None:
    """Fill a rounded rectangle."""
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(ground)
    painter.drawRoundedRect(rect, radius, radius)


def blank_image(width: int, height: int, scale: float) -> QImage:
    """Return a transparent image. `scale` is the screen's device pixel ratio."""
    image = QImage(round(width * scale), round(height * scale), QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(scale)
    image.fill(0)
    return image


@lru_cache(maxsize=2048)
def ground_image(width: int, height: int, rgba: int, radius: float, scale: float) -> QImage:
    """Return a picture of a chip that ends a hairline short of this width."""
    width = max(width - _HAIRLINE, _MIN_WIDTH)
    image = blank_image(width, height, scale)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        chip(painter, QRectF(0, 0, width, height), QColor.fromRgba(rgba), radius)
    return image


def token_ground(painter: QPainter, rect: QRectF, ground: QColor, radius: float) -> None:
    """Like `chip` with a hairline gap after it, but copied from a cache: smooth corners are slow to draw."""
    if isinstance(painter, FigurePainter):
        chip(painter, rect.adjusted(0, 0, -min(_GAP_ON_PAPER, rect.width() / 3), 0), ground, radius)
        return
    left = round(rect.left())
    width = round(rect.right()) - left
    scale = painter.device().devicePixelRatioF()
    image = ground_image(width, round(rect.height()), ground.rgba(), radius, scale)
    painter.drawImage(left, round(rect.top()), image)

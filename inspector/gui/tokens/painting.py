"""Drawing that the token views share."""

from collections.abc import Iterable
from functools import lru_cache

from PySide6.QtCore import QBuffer, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPixmap

from inspector.display import hex_bytes, shortened
from inspector.engine.vocabulary import Vocabulary
from inspector.gui import theme
from inspector.gui.controls.basics import tooltip

CENTRED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine


def chip(painter: QPainter, rect: QRectF, ground: QColor, radius: float = 5) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(ground)
    painter.drawRoundedRect(rect, radius, radius)


def blank_image(width: int, height: int, scale: float) -> QImage:
    image = QImage(round(width * scale), round(height * scale), QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(scale)
    image.fill(0)
    return image


@lru_cache(maxsize=2048)
def _ground(width: int, height: int, rgba: int, radius: float, scale: float) -> QImage:
    image = blank_image(width, height, scale)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        chip(painter, QRectF(0, 0, width, height), QColor.fromRgba(rgba), radius)
    return image


def token_grounds(
    painter: QPainter, stamps: Iterable[tuple[float, float, int]], height: int, radius: float
) -> None:
    """Paint a row of `token_ground`s at the top, each given by its left, its width and its colour's number."""
    colours = [theme.colour(name).rgba() for name in theme.current().tokens]
    grey = theme.colour(theme.current().grey).rgba()
    scale = painter.device().devicePixelRatioF()
    for left, width, number in stamps:
        x = round(left)
        painter.drawImage(
            x,
            0,
            _ground(
                max(round(left + width) - x - 1, 2),
                height,
                colours[number % len(colours)] if number >= 0 else grey,
                radius,
                scale,
            ),
        )


def token_ground(painter: QPainter, rect: QRectF, ground: QColor, radius: float) -> None:
    """Like `chip` with a hairline gap after it, but stamped from a cache: smooth corners are slow to draw."""
    left, top = round(rect.left()), round(rect.top())
    width, scale = max(round(rect.right()) - left - 1, 2), painter.device().devicePixelRatioF()
    painter.drawImage(left, top, _ground(width, round(rect.height()), ground.rgba(), radius, scale))


def outline(painter: QPainter, rect: QRectF, *, strong: bool, radius: float = 5) -> None:
    """Ring the selected token, or more lightly the one under the pointer."""
    colours = theme.current()
    painter.setPen(QPen(theme.colour(colours.accent if strong else colours.text), 2 if strong else 1))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(rect, radius, radius)


def stop_sign(painter: QPainter, rect: QRectF) -> None:
    """Mark a token that ends generation, with a small square at its top right corner."""
    painter.setPen(QPen(theme.colour(theme.current().panel), 1))
    painter.setBrush(theme.colour(theme.current().bad))
    painter.drawRect(QRectF(rect.right() - 8, rect.top(), 8, 8))


def arrow(painter: QPainter, start: QPointF, end: QPointF, head: float) -> None:
    """Draw a level arrow. Lines need no font that has one."""
    back = head if end.x() < start.x() else -head
    painter.drawLine(start, end)
    painter.drawPolyline([end + QPointF(back, -head), end, end + QPointF(back, head)])


def token_tooltip(vocabulary: Vocabulary, token_id: int) -> str:
    data = shortened(hex_bytes(vocabulary.bytes_of(token_id)), 96)
    return tooltip(
        f"{shortened(vocabulary.label(token_id), 96)}\nID {token_id} · {vocabulary.kind(token_id)}\n{data}"
    )


def png(picture: QPixmap) -> bytes:
    buffer = QBuffer()
    picture.save(buffer, "PNG")
    return bytes(buffer.data().data())

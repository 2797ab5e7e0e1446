"""Drawing that the token views share."""

from collections.abc import Iterable

from PySide6.QtCore import QBuffer, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen, QPixmap

from inspector.display import hex_bytes, shortened
from inspector.engine.vocabulary import Vocabulary
from inspector.gui import theme
from inspector.gui.controls.basics import tooltip
from inspector.gui.controls.shapes import chip, ground_image, token_ground

__all__ = [
    "CENTRED",
    "arrow",
    "chip",
    "frame",
    "outline",
    "png",
    "stop_sign",
    "token_ground",
    "token_grounds",
    "token_tooltip",
]

CENTRED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine
_STOP_SIGN_SIZE = 8
_MAX_TOOLTIP_CHARACTERS = 96  # in one line


def token_grounds(
    painter: QPainter, grounds: Iterable[tuple[float, float, int]], height: int, radius: float
) -> None:
    """Paint a row of `token_ground`s at the top, each given by its left, its width and its colour's number."""
    colours = [theme.colour(name).rgba() for name in theme.current().tokens]
    grey = theme.colour(theme.current().grey).rgba()
    scale = painter.device().devicePixelRatioF()
    for left, width, number in grounds:
        x = round(left)
        rgba = colours[number % len(colours)] if number >= 0 else grey
        painter.drawImage(x, 0, ground_image(round(left + width) - x, height, rgba, radius, scale))


def outline(painter: QPainter, rect: QRectF, *, strong: bool, radius: float = 5) -> None:
    """Ring the selected token, or more lightly the one under the pointer."""
    colours = theme.current()
    if strong:
        painter.setPen(QPen(theme.colour(colours.accent), 2))
    else:
        painter.setPen(QPen(theme.colour(colours.text), 1))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(rect, radius, radius)


def frame(painter: QPainter, rect: QRectF, style: Qt.PenStyle) -> None:
    """Draw a line around a token's ground, to say what its colour says where there is no colour."""
    painter.setPen(QPen(theme.colour(theme.current().muted), 1, style))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -2, -0.5), 4, 4)


def stop_sign(painter: QPainter, rect: QRectF) -> None:
    """Mark a token that ends generation, with a small square at its top right corner."""
    painter.setPen(QPen(theme.colour(theme.current().panel), 1))
    painter.setBrush(theme.colour(theme.current().accent))
    size = theme.zoomed(_STOP_SIGN_SIZE)
    painter.drawRect(QRectF(rect.right() - size, rect.top(), size, size))


def arrow(painter: QPainter, start: QPointF, end: QPointF, head: float) -> None:
    """Draw a horizontal arrow. It is made of lines, because a font may have no arrows."""
    back = head if end.x() < start.x() else -head
    painter.drawLine(start, end)
    painter.drawPolyline([end + QPointF(back, -head), end, end + QPointF(back, head)])


def token_tooltip(vocabulary: Vocabulary, token_id: int) -> str:
    label = shortened(vocabulary.label(token_id), _MAX_TOOLTIP_CHARACTERS)
    data = shortened(hex_bytes(vocabulary.bytes_of(token_id)), _MAX_TOOLTIP_CHARACTERS)
    return tooltip(f"{label}\nID {token_id} · {vocabulary.kind(token_id)}\n{data}")


def png(picture: QPixmap) -> bytes:
    buffer = QBuffer()
    picture.save(buffer, "PNG")
    return bytes(buffer.data().data())

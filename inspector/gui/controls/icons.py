"""The line drawings in resources/icons, in any colour and at any size."""

from functools import cache

from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter
from PySide6.QtSvg import QSvgRenderer

from inspector import paths


@cache
def _drawing(name: str, ink: str) -> bytes:
    source = (paths.resources() / "icons" / f"{name}.svg").read_text("utf-8")
    return source.replace("currentColor", ink).encode()


def draw(painter: QPainter, name: str, rect: QRect, ink: str) -> None:
    QSvgRenderer(_drawing(name, ink)).render(painter, rect)

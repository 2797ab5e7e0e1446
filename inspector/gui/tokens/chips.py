"""A few tokens or pieces as chips that wrap like words."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QFontMetricsF, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from inspector.display import shortened
from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.tokens import painting

_GAP, _PADDING = 3, 5
_MOST_CHIPS = 400


@dataclass(frozen=True)
class Chip:
    text: str
    colour: int = -1  # a token colour's number, or -1 for grey
    special: bool = False
    ringed: bool = False
    caption: str = ""  # a second, smaller line
    tip: str = ""
    clicked: Callable[[], object] | None = None


class Chips(QWidget):
    def __init__(self, name: str, pixels: int = 13) -> None:
        super().__init__()
        self.chips: list[Chip] = []
        self._fonts = theme.mono(pixels), theme.mono(10)
        self._widths: list[float] = []
        self._line = self._height = QFontMetricsF(self._fonts[0]).height() + 4
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.setAccessibleName(name)
        self.setMouseTracking(True)

    def show_chips(self, chips: Sequence[Chip]) -> None:
        self.chips = list(chips[:_MOST_CHIPS])
        if len(chips) > _MOST_CHIPS:
            self.chips.append(Chip(f"and {len(chips) - _MOST_CHIPS:,} more"))
        large, small = map(QFontMetricsF, self._fonts)
        self._widths = [
            max(large.horizontalAdvance(shortened(chip.text, 60)), small.horizontalAdvance(chip.caption))
            + 2 * _PADDING
            for chip in self.chips
        ]
        self._height = self._line + small.height() * any(chip.caption for chip in self.chips)
        self.setAccessibleDescription(
            " | ".join(f"{chip.text} {chip.caption}".strip() for chip in self.chips)
        )
        self.updateGeometry()
        self.update()

    def _rects(self, room: int) -> Iterator[QRectF]:
        x = y = 1.0
        for width in self._widths:
            if x > 1 and x + width >= room:
                x, y = 1, y + self._height + _GAP
            yield QRectF(x, y, min(width, room - 2), self._height)
            x += width + _GAP

    def heightForWidth(self, width: int) -> int:
        return round(max((rect.bottom() for rect in self._rects(width)), default=0)) + 2

    def sizeHint(self) -> QSize:
        return QSize(200, round(self._height) + 2)

    def paintEvent(self, _event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
            for chip, rect in zip(self.chips, self._rects(self.width()), strict=True):
                ground, ink = colours.token_colours(chip.colour, chip.special)
                painting.chip(painter, rect, ground, 4)
                painter.setPen(ink)
                top, bottom = (
                    rect.adjusted(0, 0, 0, self._line - self._height),
                    rect.adjusted(0, self._line - 4, 0, 0),
                )
                for font, place, text in zip(
                    self._fonts, (top, bottom), (chip.text, chip.caption), strict=True
                ):
                    painter.setFont(font)
                    painter.drawText(place, painting.CENTRED, shortened(text, 60))
                if chip.ringed:
                    painting.outline(painter, rect, strong=True, radius=4)

    def _chip_at(self, event: QMouseEvent) -> Chip:
        placed = zip(self.chips, self._rects(self.width()), strict=True)
        return next((chip for chip, rect in placed if rect.contains(event.position())), Chip(""))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        chip = self._chip_at(event)
        self.setToolTip(basics.tooltip(chip.tip))
        self.setCursor(Qt.CursorShape.PointingHandCursor if chip.clicked else Qt.CursorShape.ArrowCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if clicked := self._chip_at(event).clicked:
            clicked()

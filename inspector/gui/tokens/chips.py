"""A few tokens or pieces as chips that wrap like words."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QRectF, QSize, Qt
from PySide6.QtGui import QFontMetricsF, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from inspector.display import shortened
from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.controls.bidi import isolated
from inspector.gui.tokens import painting

_GAP = 3
_PADDING = 5
_MARGIN = 1  # room for the ring of a chip at the edge
_RADIUS = 4
_CAPTION_PIXELS = 10
_MAX_CHARACTERS = 60  # of one line of a chip
_MAX_CHIPS = 400


@dataclass(frozen=True)
class Chip:
    """One rounded label."""

    text: str
    colour: int = -1  # a token colour's number, or -1 for grey
    special: bool = False
    ringed: bool = False
    caption: str = ""  # a second, smaller line
    tip: str = ""
    clicked: Callable[[], object] | None = None


class Chips(QWidget):
    """Chips that flow from left to right and wrap. The height follows from the width."""

    def __init__(self, name: str, pixels: int = 13) -> None:
        super().__init__()
        self.chips: list[Chip] = []
        self._pixels = pixels
        self._measure()
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.setAccessibleName(name)
        self.setMouseTracking(True)

    def show_chips(self, chips: Sequence[Chip]) -> None:
        self.chips = list(chips[:_MAX_CHIPS])
        if len(chips) > _MAX_CHIPS:
            self.chips.append(Chip(f"and {len(chips) - _MAX_CHIPS:,} more"))
        self._measure()
        self.setAccessibleDescription(
            " | ".join(f"{chip.text} {chip.caption}".strip() for chip in self.chips)
        )
        self.updateGeometry()
        self.update()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:  # The zoom has changed.
            self._measure()
            self.updateGeometry()
        super().changeEvent(event)

    def _measure(self) -> None:
        self._text_font = theme.mono(theme.zoomed(self._pixels))
        self._caption_font = theme.mono(theme.zoomed(_CAPTION_PIXELS))
        text_metrics = QFontMetricsF(self._text_font)
        caption_metrics = QFontMetricsF(self._caption_font)
        self._widths: list[float] = []
        for chip in self.chips:
            text_width = text_metrics.horizontalAdvance(shortened(chip.text, _MAX_CHARACTERS))
            caption_width = caption_metrics.horizontalAdvance(chip.caption)
            self._widths.append(max(text_width, caption_width) + 2 * _PADDING)
        self._text_height = text_metrics.height() + 4
        self._height = self._text_height  # of every chip; more if any has a caption
        if any(chip.caption for chip in self.chips):
            self._height += caption_metrics.height()

    def _rects(self, room: int) -> Iterator[QRectF]:
        """Yield the rectangle of each chip, when the widget is this wide."""
        x: float = _MARGIN
        y: float = _MARGIN
        for width in self._widths:
            if x > _MARGIN and x + width >= room:
                x = _MARGIN
                y += self._height + _GAP
            yield QRectF(x, y, min(width, room - 2 * _MARGIN), self._height)
            x += width + _GAP

    def heightForWidth(self, width: int) -> int:
        bottom = max((rect.bottom() for rect in self._rects(width)), default=0)
        return round(bottom) + 2 * _MARGIN

    def sizeHint(self) -> QSize:
        return QSize(200, round(self._height) + 2 * _MARGIN)

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
            for chip, rect in zip(self.chips, self._rects(self.width()), strict=True):
                self._paint_chip(painter, chip, rect)

    def _paint_chip(self, painter: QPainter, chip: Chip, rect: QRectF) -> None:
        ground, ink = theme.current().token_colours(chip.colour, chip.special)
        painting.chip(painter, rect, ground, _RADIUS)
        painter.setPen(ink)
        text_rect = rect.adjusted(0, 0, 0, self._text_height - self._height)
        painter.setFont(self._text_font)
        painter.drawText(text_rect, painting.CENTRED, isolated(shortened(chip.text, _MAX_CHARACTERS)))
        caption_rect = rect.adjusted(0, self._text_height - 4, 0, 0)
        painter.setFont(self._caption_font)
        painter.drawText(caption_rect, painting.CENTRED, isolated(shortened(chip.caption, _MAX_CHARACTERS)))
        if chip.ringed:
            painting.outline(painter, rect, strong=True, radius=_RADIUS)

    def _chip_at(self, event: QMouseEvent) -> Chip:
        """Return the chip under the pointer, or else one with no tip and no action."""
        for chip, rect in zip(self.chips, self._rects(self.width()), strict=True):
            if rect.contains(event.position()):
                return chip
        return Chip("")

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        chip = self._chip_at(event)
        self.setToolTip(basics.tooltip(chip.tip))
        self.setCursor(Qt.CursorShape.PointingHandCursor if chip.clicked else Qt.CursorShape.ArrowCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if clicked := self._chip_at(event).clicked:
            clicked()

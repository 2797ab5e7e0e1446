"""Words as rows of token boxes, large enough to read from the back of a room."""

from collections.abc import Iterator, Sequence

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from inspector.gui import theme
from inspector.gui.controls.bidi import isolated
from inspector.gui.session import Session
from inspector.gui.tokens import painting
from inspector.training.slides import NEW_COLOUR, NEXT_COLOUR, Group, Word

# Lengths are shares of the font's size, so that the whole drawing follows Zoom.
_PADDING = 0.28  # inside a token's box, at each side
_TOKEN_GAP = 0.16
_MARGIN = 0.16  # around a group: room for its ring
_RING = 0.09
_RADIUS = 0.2
_LINE_GAP = 0.25
_CAPTION_SIZE = 0.65
_NO_COLOUR = -1


class WordBoxes(QWidget):
    """Words that wrap like text. The new token is green and bold, and what comes next has an amber ring."""

    def __init__(self, session: Session, name: str, *, pixels: int, word_gap: float) -> None:
        """`word_gap` is a share of the font's size."""
        super().__init__()
        self.words: Sequence[Word] = ()
        self._session = session
        self._pixels = pixels
        self._word_gap = word_gap
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.setAccessibleName(name)
        session.appearance_changed.connect(self._measure)
        self._measure()

    def show_words(self, words: Sequence[Word]) -> None:
        self.words = words
        self.setAccessibleDescription(", ".join(" ".join([*word.labels, word.caption]) for word in words))
        self._measure()

    def set_pixels(self, pixels: int) -> None:
        """Set the font's size before Zoom."""
        if pixels != self._pixels:
            self._pixels = pixels
            self._measure()

    def _measure(self) -> None:
        self._em = self._session.zoomed(self._pixels)
        self._caption_font = theme.mono(round(self._em * _CAPTION_SIZE))
        metrics = QFontMetricsF(self._font(bold=True))
        labels = {label for word in self.words for label in word.labels}
        self._widths = {label: metrics.horizontalAdvance(label) + 2 * _PADDING * self._em for label in labels}
        self._height = metrics.height() + 2 * _MARGIN * self._em
        self.updateGeometry()
        self.update()

    def _font(self, *, bold: bool) -> QFont:
        return theme.mono(self._em, bold=bold)

    def _width_of(self, part: Group | str) -> float:
        """Return the room that a group or a caption takes."""
        if isinstance(part, str):
            return QFontMetricsF(self._caption_font).horizontalAdvance(f" {part}")
        boxes = sum(self._widths[token.label] + _TOKEN_GAP * self._em for token in part.tokens)
        return boxes + 2 * _MARGIN * self._em if part.marked else boxes

    def _placed(self, room: int) -> Iterator[tuple[Group | str, QRectF]]:
        """Yield each group and caption with its place. A word is broken only if it is wider than a line."""
        x = 0.0
        y = 0.0
        for word in self.words:
            parts: list[Group | str] = [*word.groups, word.caption] if word.caption else [*word.groups]
            widths = [self._width_of(part) for part in parts]
            for number, (part, width) in enumerate(zip(parts, widths, strict=True)):
                needed = sum(widths) if number == 0 else width
                if x and x + needed > room:
                    x = 0
                    y += self._height + _LINE_GAP * self._em
                yield part, QRectF(x, y, width, self._height)
                x += width
            x += self._word_gap * self._em

    def heightForWidth(self, width: int) -> int:
        return round(max((rect.bottom() for _, rect in self._placed(width)), default=0)) + 1

    def sizeHint(self) -> QSize:
        return QSize(200, round(self._height) + 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
            for part, rect in self._placed(self.width()):
                if not rect.intersects(event.rect()):
                    continue
                if isinstance(part, str):
                    painter.setFont(self._caption_font)
                    painter.setPen(theme.colour(theme.current().muted))
                    painter.drawText(rect, painting.CENTRED, part)
                else:
                    self._paint_group(painter, part, rect)

    def _paint_group(self, painter: QPainter, group: Group, rect: QRectF) -> None:
        colours = theme.current()
        margin = _MARGIN * self._em
        gap = _TOKEN_GAP * self._em
        radius = _RADIUS * self._em
        x = rect.left() + gap / 2
        if group.marked:
            ring = max(_RING * self._em, 1.5)
            painter.setPen(QPen(theme.colour(colours.warning), ring))
            painter.setBrush(colours.token_colours(NEXT_COLOUR)[0])
            inset = ring / 2
            outline = rect.adjusted(gap / 2 + inset, inset, -gap / 2 - inset, -inset)
            painter.drawRoundedRect(outline, radius + margin, radius + margin)
            x += margin
        for token in group.tokens:
            box = QRectF(x, rect.top() + margin, self._widths[token.label], rect.height() - 2 * margin)
            ground, ink = colours.token_colours(NEW_COLOUR if token.new else _NO_COLOUR)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour(colours.panel) if group.marked and not token.new else ground)
            painter.drawRoundedRect(box, radius, radius)
            painter.setFont(self._font(bold=token.new))
            painter.setPen(ink)
            painter.drawText(box, painting.CENTRED, isolated(token.label))
            x = box.right() + gap

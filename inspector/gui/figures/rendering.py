"""A figure on its page, with margins, a title and a caption, as the bytes of an SVG, PDF or PNG file."""

import math
from collections.abc import Iterable, Iterator

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter

from inspector.gui import theme
from inspector.gui.figures import svg
from inspector.gui.figures.figure import (
    CAPTION,
    MARGIN,
    PIXELS_PER_INCH,
    TITLE,
    Figure,
    FigurePainter,
    Part,
    legend,
    paragraph,
    printable,
    sans,
    scaled,
    stacked,
)

_POINTS_PER_INCH = 72
_INCHES_PER_METRE = 39.37
_PNG_SCALE = 300 / PIXELS_PER_INCH  # Journals ask for 300 dots an inch.
_MAX_PNG_PIXELS = 24_000_000
_MAX_PNG_SIDE = 32_000  # Qt cannot paint much beyond this.
_MAX_ENLARGEMENT = 1.5  # of a diagram that is narrower than its page
_GAP = 10


def _content(figure: Figure) -> Part:
    """Lay out all that is within the margins."""
    colours = theme.current()
    width = figure.width - 2 * MARGIN
    labels = figure.labels
    title = paragraph(labels[TITLE], sans(15, bold=True), colours.text, width)
    key = legend([(labels[field], swatch) for field, swatch in figure.key.items()], width)
    caption = paragraph(labels[CAPTION], sans(11), colours.muted, width)
    words_height = sum(part.height + _GAP for part in (title, key, caption) if part.height)
    body = figure.lay_out(labels, width, figure.height - 2 * MARGIN - words_height)
    body = scaled(body, min(width / max(body.width, 1), _MAX_ENLARGEMENT))
    return stacked([title, key, body, caption], _GAP)


class Paper:
    """A figure that has been laid out in a theme's colours."""

    def __init__(self, figure: Figure, colours: theme.Theme = theme.LIGHT) -> None:
        self._colours = colours
        self._title = printable(figure.labels[TITLE])
        with theme.using(colours):
            self._content = _content(figure)
        self.size = QSize(figure.width, round(self._content.height) + 2 * MARGIN)

    def _paint_on(self, device: QPaintDevice, scale: float = 1) -> None:
        with theme.using(self._colours), FigurePainter(device) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
            painter.scale(scale, scale)
            paper = QRectF(0, 0, self.size.width(), self.size.height())
            painter.fillRect(paper, theme.colour(self._colours.panel))
            painter.translate(MARGIN, MARGIN)
            self._content.paint(painter)

    def image(self, scale: float) -> QImage:
        """Return the page in pixels, at this scale or the largest that a picture can have."""
        width = self.size.width()
        height = self.size.height()
        scale = min(scale, math.sqrt(_MAX_PNG_PIXELS / (width * height)), _MAX_PNG_SIDE / max(width, height))
        image = QImage(self.size * scale, QImage.Format.Format_RGB32)
        image.fill(theme.colour(self._colours.panel))
        self._paint_on(image, scale)
        dots_per_metre = round(scale * PIXELS_PER_INCH * _INCHES_PER_METRE)
        image.setDotsPerMeterX(dots_per_metre)
        image.setDotsPerMeterY(dots_per_metre)
        return image

    def content(self, ending: str) -> Iterable[bytes]:
        """Return what goes in a file with one of the `FIGURE_ENDINGS`.

        All painting is done here. A PNG is compressed only as it is read, which another thread may do.
        """
        if ending == ".png":
            return _as_png(self.image(_PNG_SCALE))
        if ending == ".pdf":
            return [self._as_pdf()]
        return [svg.document(self._paint_on, self.size, self._title)]

    def _as_pdf(self) -> bytes:
        buffer = QBuffer()
        buffer.open(QIODevice.OpenModeFlag.WriteOnly)
        writer = QPdfWriter(buffer)
        points = QSizeF(self.size) * _POINTS_PER_INCH / PIXELS_PER_INCH
        writer.setPageSize(QPageSize(points, QPageSize.Unit.Point, "", QPageSize.SizeMatchPolicy.ExactMatch))
        writer.setPageMargins(QMarginsF())
        writer.setResolution(PIXELS_PER_INCH)
        writer.setTitle(self._title)
        writer.setCreator("Token Inspector")
        self._paint_on(writer)
        return bytes(buffer.data().data())


def _as_png(image: QImage) -> Iterator[bytes]:
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]  # The stubs ask for bytes, which Qt refuses.
    yield bytes(buffer.data().data())

"""What a token's card says and how large it is, on the screen and in a figure."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QRectF
from PySide6.QtGui import QFontMetricsF, QPainter

from inspector.display import hex_bytes, shortened
from inspector.engine.vocabulary import Vocabulary
from inspector.gui import theme
from inspector.gui.controls.bidi import isolated
from inspector.gui.document import Document
from inspector.gui.figures.figure import CAPTION, TITLE, Figure, Labels, Part
from inspector.gui.tokens import painting
from inspector.gui.tokens.excerpt import Excerpt

GAP = 5
_SIDE_PADDING = 7
_MAX_LABEL_CHARACTERS = 24
_MAX_BYTES_SHOWN = 8


class Face(NamedTuple):
    """What one token's card says, and how wide that makes it."""

    lines: tuple[str, ...]
    width: int


class CardStyle:
    """Cards with a token's text, ID and bytes, or with its ID alone."""

    def __init__(self, zoomed: Callable[[int], int] = int, *, ids_only: bool) -> None:
        self._ids_only = ids_only
        if ids_only:
            self._fonts = [theme.mono(zoomed(14))]
        else:
            self._fonts = [theme.mono(zoomed(15)), theme.mono(zoomed(12), bold=True), theme.mono(zoomed(10))]
        self._metrics = [QFontMetricsF(font) for font in self._fonts]
        self._top_padding = 3 if ids_only else 5
        self.height = round(sum(metrics.height() for metrics in self._metrics)) + 2 * self._top_padding

    def _lines_of(self, vocabulary: Vocabulary, token_id: int) -> tuple[str, ...]:
        if self._ids_only:
            return (str(token_id),)
        label = shortened(vocabulary.label(token_id), _MAX_LABEL_CHARACTERS)
        data = vocabulary.bytes_of(token_id)
        shown_bytes = hex_bytes(data[:_MAX_BYTES_SHOWN])
        if len(data) > _MAX_BYTES_SHOWN:
            shown_bytes += " …"
        return label, str(token_id), shown_bytes

    def face(self, vocabulary: Vocabulary, token_id: int) -> Face:
        lines = self._lines_of(vocabulary, token_id)
        width = max(
            metrics.horizontalAdvance(line) for metrics, line in zip(self._metrics, lines, strict=True)
        )
        return Face(lines, round(width) + 2 * _SIDE_PADDING)

    def write(self, painter: QPainter, face: Face, rect: QRectF) -> None:
        y = rect.top() + self._top_padding
        for text, font, metrics in zip(face.lines, self._fonts, self._metrics, strict=True):
            painter.setFont(font)
            line = QRectF(rect.left(), y, rect.width(), metrics.height())
            painter.drawText(line, painting.CENTRED, isolated(text))
            y += metrics.height()


def cards_figure(source: Document, title: str, *, ids_only: bool) -> Figure | None:
    if not (excerpt := Excerpt.of(source)):
        return None
    style = CardStyle(ids_only=ids_only)
    faces = [style.face(excerpt.vocabulary, token_id) for token_id in excerpt.encoding.ids.tolist()]

    def lay_out(_labels: Labels, width: float, _height: float) -> Part:
        rects = []
        x = 0
        y = 0
        for face in faces:
            if x and x + face.width > width:
                x = 0
                y += style.height + GAP
            rects.append(QRectF(x, y, face.width, style.height))
            x += face.width + GAP

        def paint(painter: QPainter) -> None:
            for index, (face, rect) in enumerate(zip(faces, rects, strict=True)):
                painter.setPen(excerpt.paint_ground(painter, index, rect.adjusted(0, 0, 1, 0)))
                style.write(painter, face, rect)
                if excerpt.is_stop(index):
                    painting.stop_sign(painter, rect)

        return Part(max(width, *(face.width for face in faces)), y + style.height, paint)

    labels = {TITLE: title, CAPTION: excerpt.caption}
    return Figure(name="ids" if ids_only else "cards", labels=labels, lay_out=lay_out).with_key(excerpt.key)

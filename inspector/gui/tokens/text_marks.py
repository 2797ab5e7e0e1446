"""Drawings for the characters that have no shape of their own, and for text that a tokenizer alters."""

import regex
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from inspector.analysis.alterations import How
from inspector.display import escaped_byte
from inspector.gui import theme
from inspector.gui.editor.display_map import FRAGILE
from inspector.gui.tokens import painting
from inspector.gui.tokens.token_boxes import Line

_WHITESPACE_OR_FRAGILE = regex.compile(rf"\s|{FRAGILE.pattern}")
_MARK_ALPHA = 130


def paint(painter: QPainter, line: Line, *, whitespace: bool) -> None:
    """Draw the line's fragile characters, and with `whitespace` its spaces, tabs and newline too."""
    pen = QPen(theme.colour(theme.current().text, _MARK_ALPHA), max(line.height / 18, 1))
    pen.setCapStyle(Qt.PenCapStyle.RoundCap)
    painter.setPen(pen)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    has_newline = line.end > line.start + len(line.text)
    text = line.text + "\n" if has_newline else line.text
    pattern = _WHITESPACE_OR_FRAGILE if whitespace else FRAGILE
    dots = []  # Spaces come last, so that the pen changes only once.
    # `concurrent=False` keeps the GIL, which a paint would otherwise have to wait for again.
    for match in pattern.finditer(text, concurrent=False):
        rects = line.rects(line.start + match.start(), line.start + match.end())
        if not rects:
            continue
        if match[0] == " ":
            dots.append(rects[0].center())
        else:
            _paint_character(painter, rects[0], match[0])
    pen.setWidthF(max(line.height / 9, 2))
    painter.setPen(pen)
    for dot in dots:
        painter.drawPoint(dot)


def _paint_character(painter: QPainter, rect: QRectF, character: str) -> None:
    middle = rect.center()
    size = rect.height() / 7
    if character == "\n":
        corner = middle + QPointF(size, size / 2)
        painter.drawLine(corner - QPointF(0, 1.6 * size), corner)
        painting.arrow(painter, corner, corner - QPointF(2 * size, 0), size * 0.7)
    elif character == "\t":
        painting.arrow(
            painter, QPointF(rect.left() + 3, middle.y()), QPointF(rect.right() - 3, middle.y()), size
        )
    elif character == "\r":
        _paint_code(painter, rect, "CR", bad=False)
    elif byte := escaped_byte(character):
        _paint_code(painter, rect, f"{byte:02X}", bad=True)
    elif character < "\xa0":  # a control character
        _paint_code(painter, rect, f"{ord(character):02X}", bad=False)
    elif FRAGILE.match(character):
        # Two arrows that meet: this character has no width. A box would look like a missing glyph.
        painter.drawLine(middle - QPointF(0, 2 * size), middle + QPointF(0, 2 * size))
        for x in (rect.left() + 1, rect.right() - 1):
            painting.arrow(painter, QPointF(x, middle.y()), middle, size * 0.7)
    else:  # a space, but not the usual one
        painter.drawEllipse(middle, size * 0.8, size * 0.8)


def _paint_code(painter: QPainter, rect: QRectF, code: str, *, bad: bool) -> None:
    """Fit two characters into one cell, one above the other."""
    painter.save()
    painter.setPen(theme.colour(theme.current().bad if bad else theme.current().text))
    painter.setFont(theme.mono(max(round(rect.height() * 0.46), 6), bold=bad))
    half = rect.height() / 2
    for number, character in enumerate(code):
        cell = QRectF(rect.left(), rect.top() + number * (half - 2) + 1, rect.width(), half)
        painter.drawText(cell, painting.CENTRED | Qt.TextFlag.TextDontClip, character)
    painter.restore()


def paint_alteration(painter: QPainter, how: How, rects: list[QRectF]) -> None:
    """Mark altered text. Each kind has its own shape, so that colour is not needed to tell them apart."""
    colours = theme.current()
    inks = {How.CHANGED: colours.warning, How.INSERTED: colours.good}
    ink = theme.colour(inks.get(how, colours.bad))
    painter.setPen(QPen(ink, 1.5))
    painter.setBrush(ink if how == How.INSERTED else Qt.BrushStyle.NoBrush)
    for rect in rects:
        left, right = rect.left() + 1, rect.right() - 1
        y = rect.bottom() - 1.5
        if how == How.CHANGED:  # a zigzag underline
            xs = range(round(left), round(right) + 1, 2)
            painter.drawPolyline([QPointF(x, y - 2 if n % 2 else y) for n, x in enumerate(xs)])
        elif how == How.INSERTED:  # a caret
            painter.drawPolygon([QPointF(left, y), QPointF(rect.center().x(), y - 5), QPointF(right, y)])
        elif how == How.DROPPED:  # struck through
            painter.drawLine(QPointF(left, rect.center().y()), QPointF(right, rect.center().y()))
        else:  # a frame
            painter.drawRoundedRect(rect.adjusted(1, 1, -1, -1), 3, 3)


class Legend(QWidget):
    """The key to the marks for altered text."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.setToolTip(
            "These mark where the tokens do not spell the text. Point at one to see what happened."
        )

    def sizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height() + 2)

    def paintEvent(self, _event: QPaintEvent) -> None:
        x = 4
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for how in How:
                mark_width = 8 if how == How.INSERTED else 14
                paint_alteration(painter, how, [QRectF(x, 1, mark_width, self.height() - 4)])
                painter.setPen(theme.colour(theme.current().muted))
                painter.drawText(QRectF(x + 18, 0, 200, self.height()), Qt.AlignmentFlag.AlignVCenter, how)
                x += 36 + self.fontMetrics().horizontalAdvance(how)

"""A stretch of a text as a matrix, one row a token, beside the similarity of each of those tokens to each."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QPen

from inspector.display import shortened
from inspector.gui import theme
from inspector.gui.controls.bidi import isolated
from inspector.gui.figures.figure import LEFT, exact, sans, write
from inspector.gui.pages.embeddings import heat
from inspector.gui.tokens import painting
from inspector.weights.embeddings import Embeddings, unit
from inspector.weights.number_types import Floats

ROW_HEIGHT = 20
HEADER_HEIGHT = 70
FOOTER_HEIGHT = 24
MIN_COLUMN_WIDTH = 12
SIMILARITY_SHARE = 0.48  # of the width, at most
_LABEL_WIDTH = 104
_LABEL_CHARACTERS = 13
_HEADER_CHARACTERS = 8
_GAP = 10
_SCALE_WIDTH = 170


@dataclass(frozen=True, kw_only=True, eq=False)
class Excerpt:
    """Some tokens of the text that follow one another, with their rows."""

    first: int  # its place in the text
    ids: list[int]
    labels: list[str]
    special: list[bool]
    rows: Floats  # NaN for a token that has none
    similarities: Floats


def read_excerpt(embeddings: Embeddings, ids: list[int], first: int) -> Excerpt:
    vocabulary = embeddings.vocabulary
    has_row = np.array(ids) < embeddings.table.rows
    rows = np.full((len(ids), embeddings.table.width), np.nan, np.float32)
    rows[has_row] = embeddings.rows([each for each in ids if each < embeddings.table.rows])
    directions = unit(rows - embeddings.mean)
    return Excerpt(
        first=first,
        ids=ids,
        labels=[vocabulary.label(each) for each in ids],
        special=[bool(vocabulary.special[each]) for each in ids],
        rows=rows,
        similarities=directions @ directions.T,
    )


class MatrixArt:
    """An excerpt that is laid out to a width."""

    def __init__(self, excerpt: Excerpt, width: float) -> None:
        self.excerpt = excerpt
        count = len(excerpt.ids)
        self.column_width = min(int(width * SIMILARITY_SHARE / count), ROW_HEIGHT)
        across = count * self.column_width
        self.width = width
        self.height = HEADER_HEIGHT + count * ROW_HEIGHT + FOOTER_HEIGHT
        self.similarities = QRectF(width - across - 2, HEADER_HEIGHT, across, count * ROW_HEIGHT)
        left = _LABEL_WIDTH + _GAP
        self.rows = QRectF(left, HEADER_HEIGHT, self.similarities.left() - _GAP - left, count * ROW_HEIGHT)

    def row_at(self, point: QPointF) -> int | None:
        row = int((point.y() - HEADER_HEIGHT) // ROW_HEIGHT)
        return row if 0 <= row < len(self.excerpt.ids) else None

    def column_at(self, point: QPointF) -> int | None:
        column = int((point.x() - self.similarities.left()) // max(self.column_width, 1))
        return column if 0 <= column < len(self.excerpt.ids) else None

    def paint(self, painter: QPainter) -> None:
        shown = heat.narrowed(self.excerpt.rows, round(self.rows.width()))
        limit = heat.limit_of(shown)
        heat.paint(painter, self.rows, heat.colours(shown, limit))
        heat.paint(painter, self.similarities, heat.colours(self.excerpt.similarities, 1))
        self._paint_gaps(painter)
        self._paint_labels(painter)
        self._paint_footer(painter, self.rows, limit)
        self._paint_footer(painter, self.similarities, 1)
        painter.setFont(sans(12))
        painter.setPen(theme.colour(theme.current().muted))
        words = f"{self.excerpt.rows.shape[1]:,} values for each token"
        write(painter, QPointF(self.rows.left(), HEADER_HEIGHT - 12), words, LEFT, self.rows.width())

    def _paint_gaps(self, painter: QPainter) -> None:
        panel = theme.colour(theme.current().panel)
        for place in range(len(self.excerpt.ids) + 1):
            y = HEADER_HEIGHT + place * ROW_HEIGHT
            x = self.similarities.left() + place * self.column_width
            painter.fillRect(QRectF(self.rows.left(), y - 1, self.rows.width(), 2), panel)
            painter.fillRect(QRectF(self.similarities.left(), y, self.similarities.width(), 1), panel)
            painter.fillRect(QRectF(x, HEADER_HEIGHT, 1, self.similarities.height()), panel)

    def _paint_labels(self, painter: QPainter) -> None:
        excerpt = self.excerpt
        for place, label in enumerate(excerpt.labels):
            ground, ink = theme.current().token_colours(excerpt.first + place, excerpt.special[place])
            text = isolated(shortened(label, _LABEL_CHARACTERS))
            painter.setFont(exact(theme.mono(12)))
            width = min(painter.fontMetrics().horizontalAdvance(text) + 10, _LABEL_WIDTH)
            chip = QRectF(
                _LABEL_WIDTH - width + 4, HEADER_HEIGHT + place * ROW_HEIGHT + 1, width, ROW_HEIGHT - 2
            )
            painting.chip(painter, chip, ground, 4)
            painter.setPen(ink)
            painter.drawText(chip, painting.CENTRED, text)
            self._paint_column_label(painter, place, label)

    def _paint_column_label(self, painter: QPainter, place: int, label: str) -> None:
        painter.save()
        painter.translate(self.similarities.left() + (place + 0.5) * self.column_width, HEADER_HEIGHT - 5)
        painter.rotate(-90)
        painter.setFont(exact(theme.mono(11)))
        painter.setPen(theme.colour(theme.current().muted))
        painter.drawText(QPointF(0, 4), isolated(shortened(label, _HEADER_CHARACTERS)))
        painter.restore()

    def _paint_footer(self, painter: QPainter, under: QRectF, limit: float) -> None:
        width = min(_SCALE_WIDTH, under.width())
        if width >= _SCALE_WIDTH / 2:
            heat.paint_limits(painter, QRectF(under.right() - width, under.bottom() + 6, width, 16), limit)

    def ring_row(self, painter: QPainter, row: int, *, strong: bool) -> None:
        rect = QRectF(1, HEADER_HEIGHT + row * ROW_HEIGHT, self.width - 2, ROW_HEIGHT)
        painting.outline(painter, rect, strong=strong, radius=4)

    def ring_column(self, painter: QPainter, column: int) -> None:
        left = self.similarities.left() + column * self.column_width
        painter.setPen(QPen(theme.colour(theme.current().text), 1))
        painter.drawRoundedRect(QRectF(left, 1, self.column_width + 1, self.similarities.bottom()), 3, 3)

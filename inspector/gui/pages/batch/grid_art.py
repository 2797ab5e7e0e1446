"""The painting of rows of model input, for the screen and for a figure."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from inspector.analysis.batching.rows import BatchRow
from inspector.engine.arrays import Indices
from inspector.engine.vocabulary import Vocabulary
from inspector.gui import theme
from inspector.gui.controls.bidi import isolated
from inspector.gui.figures.figure import Figure, Part, diagram
from inspector.gui.figures.series_styles import hatch
from inspector.gui.tokens import painting

GUTTER_WIDTH = 48  # for the rows' numbers
CELL_WIDTHS = {"Tokens": 74, "IDs": 58, "Mask": 22}  # of the views whose cells have text
VIEWS = (*CELL_WIDTHS, "Whole rows")


@dataclass(frozen=True)
class Sheet:
    """The rows that a Grid shows, and what it needs to label and colour them."""

    vocabulary: Vocabulary
    rows: list[BatchRow]
    documents_before: list[int]  # for each row, how many documents started before it

    def documents(self, row: int) -> Indices:
        """Number each cell's document from 1."""
        return self.documents_before[row] + np.cumsum(self.rows[row].starts)


def _paint_padding(painter: QPainter, rect: QRectF) -> None:
    hatch(painter, [rect], theme.colour(theme.current().handle), "/")


def _paint_document_start(painter: QPainter, rect: QRectF) -> None:
    painter.fillRect(QRectF(rect.left(), rect.top(), 2, rect.height()), theme.colour(theme.current().text))


def _start_swatch(painter: QPainter, rect: QRectF) -> None:
    painter.fillRect(rect, theme.colour(theme.current().tokens[0]))
    _paint_document_start(painter, rect)


@dataclass(frozen=True, kw_only=True)
class GridArt:
    """A sheet in one of the `VIEWS`, with the first row and column at the top left."""

    sheet: Sheet
    view: str
    first_row: int
    first_column: int
    cell_width: float
    cell_height: float
    font_pixels: int

    def rect(self, row: int, first: int, end: int) -> QRectF:
        """Return the rectangle of a row's cells from `first` up to `end`."""
        left = GUTTER_WIDTH + (first - self.first_column) * self.cell_width
        top = 1 + (row - self.first_row) * self.cell_height
        return QRectF(left, top, (end - first) * self.cell_width, self.cell_height - 2)

    def figure(self, rows: range, columns: range) -> Figure:
        corner = self.rect(rows[-1], columns.start, columns.stop).bottomRight()
        drawing = Part(corner.x(), corner.y(), lambda painter: self.paint(painter, rows, columns))
        length = len(self.sheet.rows[0].ids)
        caption = (
            f"Rows {rows.start + 1:,} to {rows.stop:,}, "
            f"positions {columns.start + 1:,} to {columns.stop:,} of {length:,}."
        )
        key = {"a document starts": _start_swatch, "padding": _paint_padding}
        return diagram("batch", "Model input", drawing, caption).with_key(key)

    def paint(self, painter: QPainter, rows: range, columns: range) -> None:
        painter.setFont(theme.mono(self.font_pixels))
        for row in rows:
            self._paint_documents(painter, row, columns)
            if self.view in CELL_WIDTHS:
                for column in columns:
                    self._paint_cell(painter, row, column)
            self._paint_row_number(painter, row)

    def _paint_row_number(self, painter: QPainter, row: int) -> None:
        cell = self.rect(row, 0, 1)
        rect = QRectF(0, cell.top(), GUTTER_WIDTH - 8, cell.height())
        painter.setPen(theme.colour(theme.current().muted))
        flags = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip
        painter.drawText(rect, flags, str(row + 1))

    def _paint_documents(self, painter: QPainter, row: int, columns: range) -> None:
        """Fill each run of cells that is one document's, or is padding, and mark where documents start."""
        sheet = self.sheet
        documents = np.where(sheet.rows[row].mask, sheet.documents(row), 0)  # 0 is padding.
        documents = documents[columns.start : columns.stop]
        run_starts = np.flatnonzero(np.diff(documents, prepend=-1)).tolist()
        for first, end in pairwise([*run_starts, len(documents)]):
            rect = self.rect(row, columns.start + first, columns.start + end)
            if document := int(documents[first]):
                ground, _ink = theme.current().token_colours(document - 1)
                painter.fillRect(rect, ground)
            else:
                _paint_padding(painter, rect)
            if sheet.rows[row].starts[columns.start + first]:
                _paint_document_start(painter, rect)

    def _paint_cell(self, painter: QPainter, row: int, column: int) -> None:
        colours = theme.current()
        rect = self.rect(row, column, column + 1)
        token_id = int(self.sheet.rows[row].ids[column])
        is_padding = not self.sheet.rows[row].mask[column]
        ink = theme.colour(colours.muted if is_padding else colours.text)
        if not is_padding and self.sheet.vocabulary.special[token_id]:
            ground, ink = colours.token_colours(0, special=True)
            painter.fillRect(rect, ground)
        divider = QRectF(rect.right() - 1, rect.top(), 1, rect.height())
        painter.fillRect(divider, theme.colour(colours.panel))
        text = self._cell_text(token_id, is_padding)
        elided = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(rect.width()) - 4)
        painter.setPen(ink)
        painter.drawText(rect, painting.CENTRED, isolated(elided))

    def _cell_text(self, token_id: int, is_padding: bool) -> str:
        if self.view == "IDs":
            return str(token_id)
        if self.view == "Mask":
            return "0" if is_padding else "1"
        return "" if is_padding else self.sheet.vocabulary.label(token_id)[:40]

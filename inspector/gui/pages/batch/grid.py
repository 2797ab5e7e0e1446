"""Rows of model input as a grid. Each document has its colour, and padding is hatched."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QBrush, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea

from inspector.analysis.batching.rows import BatchRow
from inspector.engine.arrays import Indices
from inspector.engine.vocabulary import Vocabulary
from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.session import Session
from inspector.gui.tokens import painting

_NUMBERS = 48  # pixels for the rows' numbers
_WIDTHS = {"Tokens": 74, "IDs": 58, "Mask": 22}
VIEWS = (*_WIDTHS, "Whole rows")


@dataclass(frozen=True)
class Sheet:
    vocabulary: Vocabulary
    rows: list[BatchRow]
    earlier: list[int]  # for each row, how many documents started before it

    def documents(self, row: int) -> Indices:
        """Number each cell's document from 1."""
        return self.earlier[row] + np.cumsum(self.rows[row].starts)


class Grid(QAbstractScrollArea):
    """The scroll bars count cells."""

    moved = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.view, self.empty_message, self.failed = session, VIEWS[0], "", False
        self.sheet: Sheet | None = None
        self.current = 0, 0
        self.setAccessibleName("Rows of model input")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        session.appearance_changed.connect(self._fit)

    def show_sheet(self, sheet: Sheet | None, empty_message: str = "", *, failed: bool = False) -> None:
        self.sheet, self.empty_message, self.failed = sheet, empty_message, failed
        self._fit()
        self.go_to(0, 0)

    def show_as(self, view: str) -> None:
        self.view = view
        self._fit()

    @property
    def _shape(self) -> tuple[int, int]:
        return (len(self.sheet.rows), len(self.sheet.rows[0].ids)) if self.sheet else (1, 1)

    @property
    def _cell(self) -> tuple[float, float]:
        if self.view in _WIDTHS:
            return self._session.zoomed(_WIDTHS[self.view]), self._session.zoomed(26)
        return max(self.viewport().width() - _NUMBERS, 1) / self._shape[1], 16

    def _fitting(self) -> tuple[int, int]:
        width, height = self._cell
        return max(int(self.viewport().height() / height), 1), max(
            int((self.viewport().width() - _NUMBERS) / width + 1e-6), 1
        )

    def _fit(self) -> None:
        for bar, count, fitting in zip(
            (self.verticalScrollBar(), self.horizontalScrollBar()), self._shape, self._fitting(), strict=True
        ):
            bar.setRange(0, max(count - fitting, 0))
            bar.setPageStep(fitting)
        self.viewport().update()

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._fit()

    def go_to(self, row: int, column: int) -> None:
        self.current = min(max(row, 0), self._shape[0] - 1), min(max(column, 0), self._shape[1] - 1)
        for bar, place in zip(
            (self.verticalScrollBar(), self.horizontalScrollBar()), self.current, strict=True
        ):
            bar.setValue(min(max(bar.value(), place - bar.pageStep() + 1), place))
        self.viewport().update()
        self.moved.emit()

    def _rect(self, row: int, first: int, end: int) -> QRectF:
        (width, height), top, left = (
            self._cell,
            self.verticalScrollBar().value(),
            self.horizontalScrollBar().value(),
        )
        return QRectF(
            _NUMBERS + (first - left) * width, 1 + (row - top) * height, (end - first) * width, height - 2
        )

    def paintEvent(self, _event: QPaintEvent) -> None:
        if not (sheet := self.sheet):
            basics.paint_message(self.viewport(), self.empty_message, bad=self.failed)
            return
        (rows, columns), top, left = (
            self._fitting(),
            self.verticalScrollBar().value(),
            self.horizontalScrollBar().value(),
        )
        with QPainter(self.viewport()) as painter:
            painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
            painter.setFont(theme.mono(self._session.zoomed(12)))
            for row in range(top, min(top + rows + 1, len(sheet.rows))):
                shown = range(left, min(left + columns + 1, self._shape[1]))
                self._paint_grounds(painter, sheet, row, shown)
                for column in shown if self.view in _WIDTHS else ():
                    self._paint_cell(painter, sheet, row, column)
                painter.setPen(theme.colour(theme.current().muted))
                number = QRectF(0, self._rect(row, 0, 1).top(), _NUMBERS - 8, self._cell[1] - 2)
                painter.drawText(
                    number, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, str(row + 1)
                )
            if self.current[1] >= left:
                painting.outline(
                    painter, self._rect(*self.current, self.current[1] + 1), strong=True, radius=2
                )

    def _paint_grounds(self, painter: QPainter, sheet: Sheet, row: int, shown: range) -> None:
        colours, here = theme.current(), slice(shown.start, shown.stop)
        owners = (sheet.documents(row) * sheet.rows[row].mask)[here]
        edges = [*np.flatnonzero(np.diff(owners, prepend=-1)).tolist(), len(owners)]
        for first, end in pairwise(edges):
            rect = self._rect(row, shown.start + first, shown.start + end)
            if owners[first]:
                painter.fillRect(rect, colours.token_colours(int(owners[first]) - 1)[0])
            else:
                painter.fillRect(rect, QBrush(theme.colour(colours.handle), Qt.BrushStyle.BDiagPattern))
            if sheet.rows[row].starts[shown.start + first]:
                painter.fillRect(
                    QRectF(rect.left(), rect.top(), 2, rect.height()), theme.colour(colours.text)
                )

    def _paint_cell(self, painter: QPainter, sheet: Sheet, row: int, column: int) -> None:
        colours, rect = theme.current(), self._rect(row, column, column + 1)
        token_id, real = int(sheet.rows[row].ids[column]), bool(sheet.rows[row].mask[column])
        ink = theme.colour(colours.text if real else colours.muted)
        if real and sheet.vocabulary.special[token_id]:
            ground, ink = colours.token_colours(0, special=True)
            painter.fillRect(rect, ground)
        painter.fillRect(QRectF(rect.right() - 1, rect.top(), 1, rect.height()), theme.colour(colours.panel))
        text = {
            "Tokens": sheet.vocabulary.label(token_id)[:40] * real,
            "IDs": str(token_id),
            "Mask": str(int(real)),
        }[self.view]
        painter.setPen(ink)
        painter.drawText(
            rect,
            painting.CENTRED,
            painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(rect.width()) - 4),
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        (width, height), point = self._cell, event.position()
        self.go_to(
            self.verticalScrollBar().value() + int(point.y() / height),
            self.horizontalScrollBar().value() + int((point.x() - _NUMBERS) / width),
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, page, length = Qt.Key, self._fitting()[0], self._shape[1]
        steps: dict[int, tuple[int, int]] = {
            key.Key_Left: (0, -1),
            key.Key_Right: (0, 1),
            key.Key_Up: (-1, 0),
            key.Key_Down: (1, 0),
        }
        steps |= {
            key.Key_Home: (0, -length),
            key.Key_End: (0, length),
            key.Key_PageUp: (-page, 0),
            key.Key_PageDown: (page, 0),
        }
        if step := steps.get(event.key()):
            self.go_to(self.current[0] + step[0], self.current[1] + step[1])
        else:
            event.ignore()

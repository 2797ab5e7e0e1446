"""Findings as a list. Each says where it is, what it causes and how to mend it."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QKeyEvent, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QListView,
    QListWidget,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from inspector.display import harmless
from inspector.findings import Finding
from inspector.gui import theme
from inspector.gui.controls import basics, clipboard
from inspector.gui.tokens import painting

_WRAPPED = Qt.TextFlag.TextWordWrap | Qt.AlignmentFlag.AlignTop
_MARGIN, _MOST_SHOWN = 6, 200


class _Rows(QStyledItemDelegate):
    def __init__(self, view: "FindingList") -> None:
        super().__init__(view)
        self._view = view

    def _lines(self, row: int) -> list[tuple[str, QFont, str, int]]:
        """Return each line's text, font, colour and height."""
        finding, colours, plain = self._view.findings[row], theme.current(), self._view.font()
        bold = QFont(plain)
        bold.setBold(True)
        ink = {"error": colours.bad, "warning": colours.warning, "note": colours.muted}[finding.severity]
        lines = [
            (f"{finding.severity.capitalize()} · {finding.code} · {finding.where}", bold, ink),
            (finding.effect, plain, colours.text),
            (finding.remedy, plain, colours.muted),
        ]
        room = QRect(0, 0, self._view.viewport().width() - 2 * _MARGIN, 0)
        return [
            (
                harmless(text),
                font,
                ink,
                QFontMetrics(font).boundingRect(room, _WRAPPED, harmless(text)).height(),
            )
            for text, font, ink in lines
            if text
        ]

    def sizeHint(self, _option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(1, sum(line[3] for line in self._lines(index.row())) + 2 * _MARGIN)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painting.chip(painter, option.rect.toRectF(), theme.colour(theme.current().selected))
        place = option.rect.adjusted(_MARGIN, _MARGIN, -_MARGIN, 0)
        for text, font, ink, height in self._lines(index.row()):
            painter.setFont(font)
            painter.setPen(theme.colour(ink))
            painter.drawText(place, _WRAPPED, text)
            place.setTop(place.top() + height)
        painter.restore()


class FindingList(QListWidget):
    chosen = Signal(object)  # a Finding, when it becomes the current one
    opened = Signal(object)  # by double click or Enter

    def __init__(self, name: str) -> None:
        super().__init__()
        self.findings: Sequence[Finding] = ()
        self._empty_message = ""
        self.setAccessibleName(name)
        self.setItemDelegate(_Rows(self))
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.currentRowChanged.connect(lambda row: self.chosen.emit(self.findings[row]) if row >= 0 else None)
        self.activated.connect(lambda index: self.opened.emit(self.findings[index.row()]))

    def show_findings(self, findings: Sequence[Finding], empty_message: str) -> None:
        self._empty_message, position = empty_message, self.verticalScrollBar().value()
        self.blockSignals(True)
        self.clear()
        self.findings = findings[:_MOST_SHOWN]
        self.addItems([harmless(str(finding)) for finding in self.findings])
        self.blockSignals(False)
        self.verticalScrollBar().setValue(position)
        self.viewport().update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.findings:
            super().paintEvent(event)
        else:
            basics.paint_message(self.viewport(), self._empty_message)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            clipboard.copy("\n".join(map(str, self.findings)))
        else:
            super().keyPressEvent(event)

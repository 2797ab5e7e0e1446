"""Findings as a list. Each says where it is, what it causes and how to mend it."""

from collections.abc import Sequence
from dataclasses import dataclass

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
from inspector.gui.controls.bidi import isolated
from inspector.gui.tokens import painting

_WRAPPED = Qt.TextFlag.TextWordWrap | Qt.AlignmentFlag.AlignTop
_MARGIN = 6
_MAX_FINDINGS_SHOWN = 200


@dataclass(frozen=True)
class _Paragraph:
    """One part of a finding as it is drawn, wrapped to the list's width."""

    text: str
    font: QFont
    ink: str
    height: int


class _FindingDelegate(QStyledItemDelegate):
    """The painter of a finding: a heading in its severity's colour, then its effect and its remedy."""

    def __init__(self, view: "FindingList") -> None:
        super().__init__(view)
        self._view = view

    @property
    def _text_width(self) -> int:
        """Room is always left for the scroll bar. Rows are not measured again when it appears."""
        scroll_bar = self._view.verticalScrollBar().sizeHint().width()
        return self._view.maximumViewportSize().width() - scroll_bar - 2 * _MARGIN

    def _paragraphs(self, row: int) -> list[_Paragraph]:
        finding = self._view.findings[row]
        colours = theme.current()
        severity_inks = {"error": colours.bad, "warning": colours.warning, "note": colours.muted}
        heading = f"{finding.severity.capitalize()} · {finding.code} · {finding.where}"
        paragraphs = [self._paragraph(heading, severity_inks[finding.severity], bold=True)]
        if finding.effect:
            paragraphs.append(self._paragraph(finding.effect, colours.text))
        if finding.remedy:
            paragraphs.append(self._paragraph(finding.remedy, colours.muted))
        return paragraphs

    def _paragraph(self, text: str, ink: str, *, bold: bool = False) -> _Paragraph:
        text = isolated(harmless(text))
        font = QFont(self._view.font())
        if bold:
            font.setBold(True)
        room = QRect(0, 0, self._text_width, 0)
        height = QFontMetrics(font).boundingRect(room, _WRAPPED, text).height()
        return _Paragraph(text=text, font=font, ink=ink, height=height)

    def sizeHint(self, _option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        height = sum(paragraph.height for paragraph in self._paragraphs(index.row()))
        return QSize(1, height + 2 * _MARGIN)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painting.chip(painter, option.rect.toRectF(), theme.colour(theme.current().selected))
        place = option.rect.adjusted(_MARGIN, _MARGIN, -_MARGIN, 0)
        place.setWidth(self._text_width)
        for paragraph in self._paragraphs(index.row()):
            painter.setFont(paragraph.font)
            painter.setPen(theme.colour(paragraph.ink))
            painter.drawText(place, _WRAPPED, paragraph.text)
            place.setTop(place.top() + paragraph.height)
        painter.restore()


def _first_of(findings: Sequence[Finding]) -> Sequence[Finding]:
    """Laying out wrapped text is slow, so a long list is cut short, and its last row says so."""
    hidden = len(findings) - _MAX_FINDINGS_SHOWN
    if hidden <= 0:
        return findings
    last = Finding("more", "note", f"{hidden:,} not shown", "", "Copy this list to get them all.")
    return [*findings[:_MAX_FINDINGS_SHOWN], last]


class FindingList(QListWidget):
    """A list with one finding to a row. Copy takes all of them as text."""

    chosen = Signal(object)  # a Finding, when it becomes the current one or is clicked
    opened = Signal(object)  # by double click or Enter

    def __init__(self, name: str) -> None:
        super().__init__()
        self.findings: Sequence[Finding] = ()
        self._all_findings: Sequence[Finding] = ()
        self._empty_message = ""
        self.setAccessibleName(name)
        self.setItemDelegate(_FindingDelegate(self))
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.currentRowChanged.connect(self._announce_row)
        self.clicked.connect(lambda index: self._announce_row(index.row()))
        self.activated.connect(lambda index: self.opened.emit(self.findings[index.row()]))

    def _announce_row(self, row: int) -> None:
        if row >= 0:  # Qt gives -1 when no row is current.
            self.chosen.emit(self.findings[row])

    def show_findings(self, findings: Sequence[Finding], empty_message: str) -> None:
        self._empty_message = empty_message
        scroll_position = self.verticalScrollBar().value()
        self.blockSignals(True)
        self.clear()
        self._all_findings = findings
        self.findings = _first_of(findings)
        self.addItems([harmless(str(finding)) for finding in self.findings])
        self.blockSignals(False)
        self.verticalScrollBar().setValue(scroll_position)
        self.viewport().update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.findings:
            super().paintEvent(event)
        else:
            basics.paint_message(self.viewport(), self._empty_message)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            clipboard.copy("\n".join(map(str, self._all_findings)))
        else:
            super().keyPressEvent(event)

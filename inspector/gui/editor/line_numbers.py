"""Line numbers beside an editor's text."""

from collections.abc import Iterator

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from inspector.gui import theme
from inspector.gui.editor.exact_edit import ExactEdit

_MIN_DIGITS = 2
_GAP = 8


class LineNumbers(QWidget):
    """A gutter that counts the text's own lines, as error messages do, and not those that Qt shows."""

    def __init__(self, edit: ExactEdit) -> None:
        super().__init__(edit)
        self._edit = edit
        self.marked: int | None = None  # the line that has an error
        edit.updateRequest.connect(lambda: self.update())

    def needed_width(self) -> int:
        digits = max(len(str(self._edit.blockCount())), _MIN_DIGITS)
        return self._edit.fontMetrics().horizontalAdvance("0" * digits) + _GAP

    def in_view(self) -> Iterator[tuple[int, float]]:
        """Yield the number and the top of each line that starts in view."""
        edit = self._edit
        text = edit.source.text
        block = edit.firstVisibleBlock()
        number = 1
        counted_to = 0
        while block.isValid():
            top = edit.blockBoundingGeometry(block).translated(edit.contentOffset()).top()
            if top > self.height():
                break
            start = edit.map.to_text(block.position())
            number += text.count("\n", counted_to, start)
            counted_to = start
            if start == 0 or text[start - 1 : start] == "\n":  # A long line is shown as several blocks.
                yield number, top
            block = block.next()

    def paintEvent(self, _event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            painter.setFont(self._edit.font())
            for number, top in self.in_view():
                painter.setPen(theme.colour(colours.bad if number == self.marked else colours.muted))
                room = QRectF(0, top, self.width() - _GAP, painter.fontMetrics().height())
                painter.drawText(room, Qt.AlignmentFlag.AlignRight, str(number))

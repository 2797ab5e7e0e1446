"""The strip above the pages: the open tokenizer, and the way to everything else."""

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton

from inspector.gui import theme
from inspector.gui.controls import basics, icons
from inspector.gui.editing.saver import Saver
from inspector.gui.editing.unsaved_bar import UnsavedBar
from inspector.gui.opener import Opener
from inspector.gui.picker import Picker
from inspector.gui.session import Session
from inspector.gui.theme import zoomed

PALETTE_SHORTCUT = "Ctrl+K"
PALETTE_INVITATION = "Find a page, command, tokenizer or token"


class _SearchButton(QPushButton):
    """A button that looks like the search field that it opens."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(PALETTE_INVITATION)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # A click leaves the focus where commands will act.
        self.setMinimumWidth(120)

    def sizeHint(self) -> QSize:
        return QSize(zoomed(380), super().sizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        muted = theme.current().muted
        size = zoomed(16)
        room = self.rect().adjusted(zoomed(34), 0, -zoomed(12), 0)
        keys = QKeySequence(PALETTE_SHORTCUT).toString(QKeySequence.SequenceFormat.NativeText)
        metrics = self.fontMetrics()
        width = room.width() - metrics.horizontalAdvance(keys) - zoomed(8)
        with QPainter(self) as painter:
            icons.draw(painter, "search", QRect(zoomed(11), (self.height() - size) // 2, size, size), muted)
            painter.setPen(theme.colour(muted))
            invitation = metrics.elidedText(PALETTE_INVITATION, Qt.TextElideMode.ElideRight, width)
            painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, invitation)
            painter.drawText(room, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, keys)


class Header(QFrame):
    """The picker at the left. At the right are the search and Help, or in a presentation the way out of it."""

    search_requested = Signal()
    help_requested = Signal()
    leave_requested = Signal()

    def __init__(self, session: Session, opener: Opener, saver: Saver) -> None:
        super().__init__()
        self.setObjectName("header")
        self.picker = Picker(session)
        self._open = basics.button("Open…", opener.choose_tokenizer)
        self._open.setToolTip("Open a tokenizer's file")
        self.unsaved = UnsavedBar(session, saver)
        self.search = _SearchButton()
        self.search.clicked.connect(self.search_requested)
        self.help = basics.tool_button("Help", self.help_requested.emit)
        self.help.setToolTip("The manual and the glossary (F1)")
        self.leave = basics.button("Leave the presentation (F11)", self.leave_requested.emit)
        self.leave.hide()
        layout = QHBoxLayout(self)
        layout.setContentsMargins(8, 6, 10, 7)
        basics.fill(layout, self.picker, self._open, self.unsaved, None, self.search, self.help, self.leave)

    def show_presenting(self, presenting: bool) -> None:
        for widget in (self._open, self.search, self.help):
            widget.setVisible(not presenting)
        self.leave.setVisible(presenting)

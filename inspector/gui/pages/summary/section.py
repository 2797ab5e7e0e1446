"""What the sections of the Summary page have in common."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QToolButton, QWidget

from inspector.gui.controls import basics
from inspector.gui.session import Opened, Session


class Section(basics.Panel):
    """A card about one side of the open tokenizer. Its content is made anew for each tokenizer."""

    def __init__(self, session: Session, title: str, tip: str, *tools: QWidget) -> None:
        super().__init__(title, *tools)
        self.session = session
        self.title.setToolTip(basics.tooltip(tip))
        self.content: QWidget = note("Opening a tokenizer…")
        self.body.addWidget(self.content)
        self.body.addStretch(1)

    def describe(self, opened: Opened) -> QWidget:
        """Return the content for this tokenizer."""
        raise NotImplementedError

    def refresh(self) -> None:
        if self.session.opened:
            self.show_content(self.describe(self.session.opened))

    def show_content(self, content: QWidget) -> None:
        old = self.content
        self.content = content
        self.body.replaceWidget(old, content)
        content.show()
        # The keyboard stays on the control that made an edit. Qt would move it on, and scroll to follow it.
        focused = self.window().focusWidget()
        if focused and old.isAncestorOf(focused):
            name = focused.accessibleName()
            alike = (each for each in content.findChildren(QWidget) if each.accessibleName() == name)
            next(alike, self).setFocus()
        old.hide()
        old.deleteLater()  # One of its menus may still be running.


def link(text: str, name: str, clicked: Callable[[], object]) -> QToolButton:
    """Return a small button. Its name says in full what it does."""
    button = basics.tool_button(text, clicked, "link")
    button.setAccessibleName(name)
    button.setToolTip(basics.tooltip(name))
    return button


def with_tools(content: QWidget, *tools: QWidget) -> QWidget:
    layout = basics.row(content, *tools)
    layout.setStretchFactor(content, 1)
    for tool in tools:
        layout.setAlignment(tool, Qt.AlignmentFlag.AlignTop)
    row = QWidget()
    row.setLayout(layout)
    return row


def note(text: str) -> QWidget:
    return basics.label(text, "muted", wrap=True)

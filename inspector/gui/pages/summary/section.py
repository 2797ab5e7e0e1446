"""What the sections of the Summary page have in common."""

from PySide6.QtWidgets import QWidget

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
        if self.session.opened is None:
            return
        old = self.content
        self.content = self.describe(self.session.opened)
        self.body.replaceWidget(old, self.content)
        old.hide()
        old.deleteLater()  # One of its menus may still be running.


def note(text: str) -> QWidget:
    return basics.label(text, "muted", wrap=True)

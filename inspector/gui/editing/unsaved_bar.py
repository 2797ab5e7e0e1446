"""The buttons in the header that appear with the first edit."""

from PySide6.QtWidgets import QWidget

from inspector.display import harmless
from inspector.gui.controls import basics
from inspector.gui.editing.saver import Saver
from inspector.gui.session import Session


class UnsavedBar(QWidget):
    """Undo and Redo for the checkpoint, and Save while it has edits that are not saved."""

    def __init__(self, session: Session, saver: Saver) -> None:
        super().__init__()
        self._editing = session.editing
        self.save = basics.button("Save…", saver.save, "primary")
        self.save.setToolTip("The edits are not saved yet. See what they change, and save them (Ctrl+S).")
        self.undo = basics.tool_button("Undo", session.editing.undo, "link")
        self.redo = basics.tool_button("Redo", session.editing.redo, "link")
        self.setLayout(basics.row(self.undo, self.redo, self.save))
        session.editing.changed.connect(self._follow_edits)
        self._follow_edits()

    def _follow_edits(self) -> None:
        editing = self._editing
        self.save.setHidden(not editing.is_modified)
        for button, title in ((self.undo, editing.undo_title), (self.redo, editing.redo_title)):
            button.setHidden(not (editing.undo_title or editing.redo_title))
            button.setEnabled(bool(title))
            button.setToolTip(basics.tooltip(harmless(f"{button.text()}: {title}" if title else "")))

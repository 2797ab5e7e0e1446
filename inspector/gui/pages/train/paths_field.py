"""A field of a form that holds files or a folder."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtWidgets import QWidget

from inspector.display import harmless
from inspector.gui import dialogs
from inspector.gui.controls import basics

_MAX_NAMES_SHOWN = 20


class PathsField(QWidget):
    """The names of the chosen paths, with buttons to choose others."""

    def __init__(self, what: str, changed: Callable[[], object]) -> None:
        """`what` names the text in the dialogs, as in "held-out text"."""
        super().__init__()
        self.paths: tuple[str, ...] = ()
        self._what = what
        self._changed = changed
        self._names = basics.Elided("muted")
        self.files = basics.tool_button("Files…", self._ask_for_files, "link")
        self.folder = basics.tool_button("Folder…", self._ask_for_folder, "link")
        self.clear = basics.tool_button("Clear", lambda: self.choose(()), "link")
        self.files.setAccessibleName(f"Choose files of {what}")
        self.folder.setAccessibleName(f"Choose a folder of {what}")
        self.clear.setAccessibleName(f"Clear the {what}")
        row = basics.row(self._names, self.files, self.folder, self.clear)
        row.setStretch(0, 1)
        row.setSpacing(0)
        basics.column(self, row)
        self._show()

    def choose(self, paths: Sequence[str | Path]) -> None:
        self.paths = tuple(map(str, paths))
        self._show()
        self._changed()

    def _show(self) -> None:
        names = ", ".join(Path(path).name for path in self.paths[:_MAX_NAMES_SHOWN])
        self._names.setText(harmless(names) or "None")
        self.clear.setVisible(bool(self.paths))
        self.files.setVisible(not self.paths)
        self.folder.setVisible(not self.paths)

    def _ask_for_files(self) -> None:
        if paths := dialogs.choose_files(self, f"Choose files of {self._what}"):
            self.choose(paths)

    def _ask_for_folder(self) -> None:
        if folder := dialogs.choose_folder(self, f"Choose a folder of {self._what}"):
            self.choose([folder])

"""Save, Save As and Restore the Backup, and the question that comes before edits are lost."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from inspector.display import harmless, listed
from inspector.gui import dialogs
from inspector.gui.jobs import in_one_step
from inspector.gui.session import Session
from inspector.progress import Progress, Work

if TYPE_CHECKING:
    from inspector.checkpoint.saving.backups import Backup
    from inspector.editing.history import History

Then = Callable[[], object] | None  # what the user was about to do when asked to save


def _unchanged(history: "History") -> Work[tuple["History", str]]:
    yield Progress("Preparing the files", 0, 0)
    return history, ""


class Saver(QObject):
    """The commands that write the edits to disk, or take a save back."""

    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self._window = window
        self._session = session
        self._editing = session.editing
        session.editing.ask_to_leave = self._ask_to_leave

    def _ask_to_leave(self, retry: Callable[[], object]) -> bool:
        history = self._editing.history
        name = history.checkpoint.name if history else self._session.tokenizer_name
        question = harmless(f"{name} has edits that are not saved. Save them first?")
        answer = dialogs.ask(self._window, "Unsaved edits", question, "Save…", "Discard")
        if answer == "Save…":
            self.save(then=retry)
        return answer == "Discard"

    def save(self, then: Then = None) -> None:
        self._after_edits(partial(self._save_in_place, then))

    def save_as(self, then: Then = None) -> None:
        self._after_edits(partial(self._choose_place, then))

    def _after_edits(self, action: Callable[[], object]) -> None:
        """A save takes its turn, so that it holds every edit that was asked for before it."""
        if self._editing.busy:
            self._editing.after_edits(partial(self._after_edits, action))
        elif self._editing.is_modified:
            self._editing.continue_with(_unchanged, action)
        else:
            self._editing.run(_unchanged, done=action)

    def _save_in_place(self, then: Then) -> None:
        from inspector.editing.saving import why_not_in_place  # The window starts sooner without it.

        history = self._editing.history
        if history is None or not history.is_modified:
            self._session.told.emit("There are no edits to save. File → Save As makes a copy.")
            if then:
                then()
        elif reason := why_not_in_place(history):
            question = harmless(f"{reason} The edits can be saved as a copy.")
            if dialogs.ask(self._window, "Save a copy?", question, "Save As…"):
                self._choose_place(then)
        else:
            self._review(None, then)

    def _choose_place(self, then: Then) -> None:
        history = self._editing.history
        if history and history.is_gguf:
            suggested = f"{history.origin.main.stem}-edited.gguf"
            path = dialogs.choose_target(self._window, "Save the GGUF as", suggested)
        else:
            path = dialogs.choose_folder(self._window, "Save a copy in")
        if path:
            self._review(path.absolute(), then)

    def _review(self, path: Path | None, then: Then) -> None:
        from inspector.gui.editing.save_dialog import SaveDialog  # The window starts sooner without it.

        if history := self._editing.history:
            dialog = SaveDialog(self._window, self._session, history, path)
            dialog.elsewhere_requested.connect(partial(self.save_as, then))
            if then:
                dialog.accepted.connect(then)
            dialog.open()

    def restore(self) -> None:
        """Undo the last save of the open tokenizer's files."""
        from inspector.editing import restoring  # The window starts sooner without it.

        opened = self._session.opened
        origin = self._editing.origin_on_disk
        if opened is None or origin is None or not opened.source:
            self._session.told.emit("This tokenizer is in no file, so it has no backup.")
            return
        path = origin.main if origin.main in origin.weights else origin.folder
        self._session.one_job().start(in_one_step(lambda: restoring.last_save(path)), self._confirm_restoring)

    def _confirm_restoring(self, backup: "Backup") -> None:
        from inspector.editing import restoring

        question = (
            f"Put {listed(list(backup.written))} in {backup.folder} back as before the last save? "
            "What is there now goes to a backup in turn."
        )
        if self._editing.is_modified:
            question += " The edits that are not saved will be lost."
        if dialogs.ask(self._window, "Restore the backup?", harmless(question), "Restore"):
            self._session.one_job().start(
                in_one_step(lambda: restoring.restore(backup)),
                lambda messages: self._session.read_again(" ".join(messages)),
            )

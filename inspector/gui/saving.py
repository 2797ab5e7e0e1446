"""Saving a checkpoint from the window, in a format that the user picks."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu, QWidget

from inspector.checkpoint.whole import Checkpoint
from inspector.display import harmless
from inspector.errors import InspectorError
from inspector.formats.table import WRITABLE
from inspector.gui import dialogs
from inspector.gui.controls import basics
from inspector.gui.jobs import in_one_step
from inspector.gui.session import Session
from inspector.progress import Work

if TYPE_CHECKING:
    from inspector.checkpoint.saving.plan import SavePlan


def _planned(checkpoint: Checkpoint, folder: Path, format_id: str | None) -> Work["SavePlan"]:
    from inspector.checkpoint.saving.plan import plan_save  # The window starts sooner without it.

    return (yield from plan_save(checkpoint, folder, format_id))


def _committed(plan: "SavePlan") -> list[str]:
    from inspector.checkpoint.saving.commit import commit

    return commit(plan)


class SaveMenu(QMenu):
    """Offers to save a checkpoint whole, or in one format."""

    def __init__(
        self, title: str, parent: QWidget, session: Session, checkpoint: Callable[[], Checkpoint | None]
    ) -> None:
        super().__init__(title, parent)
        self._parent = parent
        self._session = session
        self._checkpoint = checkpoint
        self._planning = session.new_jobs()
        basics.add_action(self, "&Folder with All Its Files…", partial(self._save, None))
        self.addSeparator()
        for format in WRITABLE.values():
            basics.add_action(self, f"{format.title}…", partial(self._save, format.id))

    def _save(self, format_id: str | None) -> None:
        checkpoint = self._checkpoint()
        what = WRITABLE[format_id].title if format_id else "the tokenizer"
        if checkpoint and (folder := dialogs.choose_folder(self._parent, f"Save {what} in")):
            self._plan(checkpoint, folder, format_id)

    def _is_open_folder(self, checkpoint: Checkpoint, folder: Path) -> bool:
        origin = checkpoint.origin
        is_open = checkpoint is self._session.checkpoint
        return is_open and origin is not None and origin.folder.resolve() == folder.resolve()

    def _plan(self, checkpoint: Checkpoint, folder: Path, format_id: str | None) -> None:
        if self._is_open_folder(checkpoint, folder) and self._session.editing.is_modified:
            advice = "Save the edits first, with File → Save, or choose another folder."
            self._session.problem.emit(
                InspectorError(f"{folder} is the folder that is being edited. {advice}")
            )
        else:
            self._session.told.emit("Checking that the files will hold the tokenizer…")
            self._planning.start(_planned(checkpoint, folder, format_id), partial(self._confirm, checkpoint))

    def _confirm(self, checkpoint: Checkpoint, plan: "SavePlan") -> None:
        self._session.told.emit("")
        if dialogs.may_replace(self._parent, plan.existing, "Any that change are kept in a backup."):
            self._session.one_job().start(
                in_one_step(lambda: _committed(plan)), partial(self._report, checkpoint, plan)
            )

    def _report(self, checkpoint: Checkpoint, plan: "SavePlan", notes: list[str]) -> None:
        opened = self._session.opened
        if opened and opened.source and self._is_open_folder(checkpoint, plan.folder):
            self._session.read_again(plan.describe())  # A later edit must reach the new files too.
        else:
            self._session.told.emit(plan.describe())
        if notes:  # These need reading, and a message would fade.
            dialogs.inform(self._parent, "Saved", harmless("\n\n".join([plan.describe(), *notes])))

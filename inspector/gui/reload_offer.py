"""Watching the open tokenizer's files, and offering to reload when they change."""

import os
from functools import partial

from PySide6.QtCore import QFileSystemWatcher, Qt
from PySide6.QtGui import QGuiApplication

from inspector.checkpoint.whole import Origin
from inspector.display import harmless, listed
from inspector.gui.controls import basics
from inspector.gui.jobs import Jobs, in_one_step
from inspector.gui.session import Session
from inspector.library import file_changes
from inspector.library.file_changes import States

_SETTLING_MS = 300  # An editor's save is several steps, between which the file may be empty or gone.
_MAX_FILES_NAMED = 4


class ReloadOffer(basics.Notice):
    """A strip that names the files that differ from what is open. It goes once they no longer do."""

    def __init__(self, session: Session) -> None:
        reload_button = basics.tool_button("Reload (F5)", session.reload, "link")
        dismiss_button = basics.tool_button("Dismiss", lambda: self.say(""), "link")
        super().__init__(reload_button, dismiss_button)
        self.reload_button = reload_button
        self.dismiss_button = dismiss_button
        self._session = session
        self._origin: Origin | None = None
        self._as_read: States | None = None  # None until the first look at the disk
        self._on_disk: States = {}
        self._looking = Jobs(self)
        self._watcher = QFileSystemWatcher(self)
        self._timer = basics.delayed(self, _SETTLING_MS, self._look)
        self._watcher.fileChanged.connect(self._look_soon)
        self._watcher.directoryChanged.connect(self._look_soon)
        session.tokenizer_changed.connect(self._follow_tokenizer)
        session.editing.saved.connect(self._start_over)
        if isinstance(application := QGuiApplication.instance(), QGuiApplication):
            application.applicationStateChanged.connect(self._look_on_return)

    @property
    def busy(self) -> bool:
        return self._timer.isActive() or self._looking.busy

    def _follow_tokenizer(self) -> None:
        """An edit leaves the files as they are, and so any offer that stands."""
        if self._session.editing.origin_on_disk is not self._origin:
            self._start_over()

    def _start_over(self) -> None:
        opened = self._session.opened
        self._origin = self._session.editing.origin_on_disk if opened and opened.source else None
        self._as_read = None
        self._on_disk = {}
        self._looking.cancel()
        self.say("")
        self._look()

    def _look_on_return(self, state: Qt.ApplicationState) -> None:
        """A network drive does not report what another machine writes."""
        if state == Qt.ApplicationState.ApplicationActive:
            self._look_soon()

    def _look_soon(self) -> None:
        if self._origin and not self._timer.isActive():
            self._timer.start()

    def _look(self) -> None:
        if self._looking.busy:
            self._look_soon()
            return
        self._watch()
        if self._origin:
            work = partial(_states, self._origin, self._as_read, self._on_disk)
            self._looking.start(in_one_step(work), self._compare)

    def _watch(self) -> None:
        """Watch afresh, because a watch stays with the old file when a new one is renamed over it."""
        if watched := self._watcher.files() + self._watcher.directories():
            self._watcher.removePaths(watched)
        if self._origin:
            paths = {*self._origin.files, *self._on_disk, *file_changes.folders_of(self._origin)}
            if readable := [str(path) for path in paths if os.access(path, os.R_OK)]:
                self._watcher.addPaths(readable)

    def _compare(self, states: tuple[States, States]) -> None:
        is_first_look = self._as_read is None
        before = self._on_disk
        self._as_read, self._on_disk = states
        if self._on_disk.keys() - before.keys():
            self._watch()
        # An offer that was dismissed comes back only with a further change.
        if not (is_first_look or file_changes.differences(before, self._on_disk)):
            return
        differences = file_changes.differences(self._as_read, self._on_disk)
        changes = [f"{path.name} {change}" for path, change in differences.items()]
        self.say(harmless(f"On disk, {listed(changes, _MAX_FILES_NAMED)}.") if changes else "")


def _states(origin: Origin, as_read: States | None, earlier: States) -> tuple[States, States]:
    """Return the files as they were read, and as they are."""
    on_disk = file_changes.on_disk(origin, earlier)
    return file_changes.as_read(origin, on_disk) if as_read is None else as_read, on_disk

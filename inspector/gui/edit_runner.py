"""The edits of one window: made off the UI thread, one after another, and undone in the same way."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from inspector.checkpoint.whole import Origin
from inspector.errors import InspectorError
from inspector.gui.checker import BrokenFile
from inspector.gui.jobs import Jobs
from inspector.gui.opened import Opened
from inspector.progress import Progress, Work

if TYPE_CHECKING:
    from inspector.editing.edits import Edit
    from inspector.editing.history import History

# Work that gives the next history, and what to tell the user. It runs on a thread, so it holds no Qt object.
Editor = Callable[["History"], Work[tuple["History", str]]]


@dataclass(frozen=True, kw_only=True)
class Edited:
    """A checkpoint with its edits."""

    history: "History"
    opened: Opened | None  # None while it is too broken to run
    broken: BrokenFile | None  # the file, if it did not open


@dataclass(frozen=True, kw_only=True)
class _Request:
    """An edit that waits for its turn."""

    editor: Editor
    broken: BrokenFile | None
    done: Callable[[], object] | None


class EditRunner(QObject):
    """The history of the open tokenizer, or of a file that did not open. An edit that fails changes nothing."""

    changed = Signal()  # the history, or whether an edit is running
    edited = Signal(object)  # an Edited, for the session to show
    told = Signal(str)
    saved = Signal()  # The files have been written in place.

    def __init__(self, parent: QObject, opening: Jobs) -> None:
        super().__init__(parent)
        self.state: Edited | None = None  # None until the first edit
        self.jobs = Jobs(self)
        # The window sets this. It gets what to call after a save, and says whether to discard the edits now.
        self.ask_to_leave: Callable[[Callable[[], object]], bool] = lambda _retry: False
        self._opening = opening
        self._opened: Opened | None = None  # as it was before any edit
        self._requests: deque[_Request] = deque()  # The first is running.
        self.jobs.failed.connect(self.cancel)  # Those that wait may rest on the one that failed.
        self.jobs.busy_changed.connect(self._follow_jobs)

    @property
    def history(self) -> "History | None":
        return self.state.history if self.state else None

    @property
    def busy(self) -> bool:
        return bool(self._requests)

    @property
    def is_modified(self) -> bool:
        return self.history is not None and self.history.is_modified

    @property
    def undo_title(self) -> str:
        return self.history.undo_title if self.history else ""

    @property
    def redo_title(self) -> str:
        return self.history.redo_title if self.history else ""

    @property
    def origin_on_disk(self) -> Origin | None:
        """The files of the open tokenizer, without the edits that have not been saved."""
        if self.state is None or self.state.opened is None:
            return self._opened.checkpoint.own_origin if self._opened else None
        history = self.state.history
        # An edited GGUF is read from its header alone, so only the first step describes the whole file.
        return (history.steps[0] if history.is_gguf else history.saved).checkpoint.own_origin

    @property
    def unedited(self) -> Opened | None:
        """The tokenizer that was last opened."""
        return self._opened

    def start_over(self, opened: Opened) -> None:
        """Forget all edits, because this is now the open tokenizer."""
        self._opened = opened
        self.state = None
        self.cancel()

    def may_leave(self, retry: Callable[[], object]) -> bool:
        """Ask before edits are lost. If the user saves them first, the answer is no, and `retry` is called later."""
        if (self.is_modified or self.busy) and not self.ask_to_leave(retry):
            return False
        self.cancel()
        return True

    def apply(
        self,
        edits: Sequence["Edit"],
        title: str = "",
        *,
        broken: BrokenFile | None = None,
        done: Callable[[], object] | None = None,
    ) -> None:
        """Make edits as one step, which Undo names by the title."""
        self.run(partial(_applied, edits, title), broken=broken, done=done)

    def run(
        self, editor: Editor, *, broken: BrokenFile | None = None, done: Callable[[], object] | None = None
    ) -> None:
        """Edit the open tokenizer, or a file that did not open. `done` is called only if that succeeds."""
        if self._opened is None or self._opening.busy:
            self.jobs.failed.emit(InspectorError("A tokenizer is being opened. Wait for it, or cancel that."))
            return
        is_another = self.state is not None and not self._continues(broken)
        if is_another and not self.may_leave(partial(self.run, editor, broken=broken, done=done)):
            return
        self._requests.append(_Request(editor=editor, broken=broken, done=done))
        if len(self._requests) == 1:
            self._start_first()
        self.changed.emit()

    def undo(self) -> None:
        self.continue_with(_undone)

    def redo(self) -> None:
        self.continue_with(_redone)

    def continue_with(self, editor: Editor, done: Callable[[], object] | None = None) -> None:
        """Go on with whichever checkpoint was last edited."""
        is_broken = self.state is not None and self.state.opened is None
        self.run(editor, broken=self.state.broken if self.state and is_broken else None, done=done)

    def after_edits(self, action: Callable[[], object]) -> None:
        """Call this once the edits that are running have succeeded."""
        last = self._requests[-1]

        def done() -> None:
            if last.done:
                last.done()
            action()

        self._requests[-1] = replace(last, done=done)

    def cancel(self) -> None:
        self._requests.clear()
        self.jobs.cancel()
        self.changed.emit()

    def mark_saved(self, history: "History") -> None:
        if self.state:
            self.state = replace(self.state, history=history)
        self.saved.emit()
        self.changed.emit()

    def _continues(self, broken: BrokenFile | None) -> bool:
        """Say whether an edit of this file, or with None of the open tokenizer, belongs to the present history."""
        if self.state is None:
            return False
        return self.state.broken is broken if broken else self.state.opened is not None

    def _start_first(self) -> None:
        request = self._requests[0]
        state = self.state if self._continues(request.broken) else None
        assert self._opened is not None
        work = _edit_in_steps(request.editor, state, self._opened, request.broken)
        self.jobs.start(work, self._finish)

    def _finish(self, result: tuple[Edited, str]) -> None:
        request = self._requests.popleft()
        self.state, message = result
        self.edited.emit(self.state)
        if message:
            self.told.emit(message)
        if self._requests:
            self._start_first()
        self.changed.emit()
        if request.done:
            request.done()

    def _follow_jobs(self) -> None:
        if not self.jobs.busy:  # It ended, failed, or was cancelled from the status bar.
            self._requests.clear()
        self.changed.emit()


def _edit_in_steps(
    editor: Editor, state: Edited | None, opened: Opened, broken: BrokenFile | None
) -> Work[tuple[Edited, str]]:
    from inspector.editing.history import begin  # The window starts sooner without it.

    if state is None:
        first = yield from begin(broken.checkpoint if broken else opened.checkpoint)
        state = Edited(history=first, opened=None if broken else opened, broken=broken)
    history, message = yield from editor(state.history)
    if history is not state.history and history.position > state.history.position:
        message = " ".join([message, *history.current.notes]).strip()
    yield Progress("Opening the edited tokenizer", 0, 0)
    return replace(state, history=history, opened=_running(history, state)), message


def _running(history: "History", before: Edited) -> Opened | None:
    """Index the edited checkpoint. Only a file that was broken at first may stay so."""
    if before.broken and history.position == 0:
        return None
    try:
        if before.opened:
            return before.opened.edited(history.checkpoint)
        assert before.broken is not None
        return Opened.of(history.checkpoint, before.broken.source, before.broken.preset)
    except InspectorError as error:
        if before.broken:
            return None
        raise InspectorError(f"Nothing was changed, since the result would not run. {error}") from None


def _applied(edits: Sequence["Edit"], title: str, history: "History") -> Work[tuple["History", str]]:
    edited = yield from history.edited(edits, title)
    if edited is history:
        return history, "The files say so already, so nothing was changed."
    return edited, f"Edited: {edited.undo_title}."


def _undone(history: "History") -> Work[tuple["History", str]]:
    yield Progress("Undoing", 0, 0)
    title = history.undo_title
    return history.undone(), f"Undone: {title}." if title else "There is no edit to undo."


def _redone(history: "History") -> Work[tuple["History", str]]:
    yield Progress("Redoing", 0, 0)
    title = history.redo_title
    return history.redone(), f"Redone: {title}." if title else "There is no edit to redo."

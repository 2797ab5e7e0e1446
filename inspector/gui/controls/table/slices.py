"""Reading very many cells without a freeze.

A column's functions read the state of its page, so they cannot run on another thread. They run on the UI
thread, a few hundred rows at a time, and the window handles its events in between.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer

from inspector.gui.controls.table.columns import Keys, as_array
from inspector.gui.jobs import Jobs
from inspector.progress import Progress, Work

T = TypeVar("T")

ROWS_AT_ONCE = 400


def in_batches(phase: str, keys: Keys, read: Callable[[list[int]], T]) -> Work[list[T]]:
    """Return what `read` makes of each batch of keys. One batch alone takes a single step."""
    results = []
    for first in range(0, len(keys), ROWS_AT_ONCE):
        if first:
            yield Progress(phase, first, len(keys))
        results.append(read(as_array(keys[first : first + ROWS_AT_ONCE]).tolist()))
    return results


class SlicedJobs(Jobs):
    """A runner of work on the UI thread. It takes the first step at once, and the others between events."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._job: tuple[Work[Any], Callable[[Any], None]] | None = None
        self._timer = QTimer(self, singleShot=True, interval=0)
        self._timer.timeout.connect(self._step)

    @property
    def busy(self) -> bool:
        return self._job is not None

    def start(self, work: Work[T], done: Callable[[T], None]) -> None:
        self._job = (work, done)
        self._step()

    def _cancel_all(self) -> None:
        self._job = None

    def _step(self) -> None:
        if self._job is None:
            return
        work, done = self._job
        self._job = None  # It stays so if the step raises.
        try:
            progress = next(work)
        except StopIteration as end:
            done(end.value)
            self.busy_changed.emit()
        else:
            self._job = (work, done)
            self._timer.start()
            self.progressed.emit(progress)

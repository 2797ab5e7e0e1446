"""Work off the UI thread: one running job, plus one waiting that a newer request replaces."""

import threading
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from inspector.errors import InspectorError, out_of_memory
from inspector.progress import Work

T = TypeVar("T")


@dataclass(eq=False)
class _Job:
    """A piece of work, and what came of it."""

    work: Work[Any]
    done: Callable[[Any], None]
    cancelled: threading.Event = field(default_factory=threading.Event)
    thread: threading.Thread = field(init=False)  # set when it starts
    result: Any = None
    error: Exception | None = None


def in_one_step(function: Callable[[], T]) -> Work[T]:
    """Return a function as work that reports no progress."""
    yield from ()  # This makes it a generator, so the function runs only when the work does.
    return function()


class Jobs(QObject):
    """A runner of work on a thread, one job at a time. Its public signals arrive on the UI thread.

    The work must hold plain data only: a Qt object that is freed on a worker thread can crash.
    """

    progressed = Signal(object)  # a Progress
    failed = Signal(object)  # an InspectorError
    busy_changed = Signal()
    # These two carry a job from its thread to the UI thread.
    _stepped = Signal(object, object)  # the job and its Progress
    _ended = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._running: _Job | None = None
        self._waiting: _Job | None = None
        self._closed = False
        self._stepped.connect(self._report, Qt.ConnectionType.QueuedConnection)
        self._ended.connect(self._finish, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        """Whether a result is still to come."""
        if self._waiting is not None:
            return True
        return self._running is not None and not self._running.cancelled.is_set()

    def start(self, work: Work[T], done: Callable[[T], None]) -> None:
        """Run the work in place of any before it. `done` is called on the UI thread."""
        if self._closed:
            return
        self._cancel_all()
        self._waiting = _Job(work, done)
        self._start_waiting()
        self.busy_changed.emit()

    def cancel(self) -> None:
        if self.busy:
            self._cancel_all()
            self.busy_changed.emit()

    def close(self) -> None:
        """Cancel and wait, and start no more work."""
        self._closed = True
        self.wait()

    def wait(self) -> None:
        """Cancel, and block until the step in hand is over."""
        self._cancel_all()
        if self._running:
            self._running.thread.join()

    def _cancel_all(self) -> None:
        self._waiting = None
        if self._running:
            self._running.cancelled.set()

    def _start_waiting(self) -> None:
        if self._waiting and not self._running:
            job = self._waiting
            self._waiting = None
            self._running = job
            job.thread = threading.Thread(target=self._run, args=(job,), daemon=True)
            job.thread.start()

    def _run(self, job: _Job) -> None:
        """Drive the work to its end. This is the only method that runs on the job's thread."""
        try:
            with closing(job.work):
                # The first step always runs, so a save that was asked for is never skipped.
                while True:
                    self._stepped.emit(job, next(job.work))
                    if job.cancelled.is_set():
                        break
        except StopIteration as end:
            job.result = end.value
        except MemoryError:
            job.error = out_of_memory()
        except InspectorError as error:
            # A traceback holds the work's frames, and so would keep its files open and its arrays in memory.
            error.__context__ = None
            error.__cause__ = None
            job.error = error.with_traceback(None)
        except Exception as error:
            job.error = error
        self._ended.emit(job)

    def _report(self, job: _Job, progress: object) -> None:
        if not job.cancelled.is_set():
            self.progressed.emit(progress)

    def _finish(self, job: _Job) -> None:
        """Start the job that waits, and hand over the result or the error of the one that ended."""
        if self._running:
            self._running.thread.join()
        self._running = None
        self._start_waiting()
        if job.cancelled.is_set():
            return
        try:
            if isinstance(job.error, InspectorError):
                self.failed.emit(job.error)
            elif job.error:
                raise job.error  # A bug: the window's exception hook reports it.
            else:
                job.done(job.result)
        finally:
            self.busy_changed.emit()

"""One training run as the window sees it: started, paused, stopped, saved."""

import threading
from contextlib import closing
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from inspector.corpus.reading import Corpus
from inspector.errors import InspectorError
from inspector.gui.jobs import Jobs, in_one_step
from inspector.gui.session import Session
from inspector.library import trained
from inspector.processes import Steps, in_process
from inspector.progress import Progress, Work
from inspector.training.options import Options
from inspector.training.result import TrainingResult
from inspector.training.workers import train_on_all_cores

_PAUSE_POLL_SECONDS = 0.05


def _pausable(work: Work[None], going: threading.Event) -> Work[None]:
    """Hold the work up whenever `going` is not set."""
    with closing(work):
        for progress in work:
            yield progress
            while not going.wait(_PAUSE_POLL_SECONDS):
                yield Progress("Paused", 0, 0)  # so that a cancel is noticed


class Run(QObject):
    """The page's current run. It trains in another process, and its result grows on the UI thread.

    So the panels can read `learned` at any time, with no lock.
    """

    changed = Signal()
    progressed = Signal(object)
    failed = Signal(object)  # an InspectorError

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self._session = session
        self._name = ""
        self.learned = TrainingResult(Options())
        self.finished = False
        self.unsaved = False
        self.folders: dict[int, Path] = {}  # where each size is saved
        self._going = threading.Event()
        self._jobs = Jobs(self)
        self._jobs.progressed.connect(self._take)
        self._jobs.failed.connect(self._fail)
        self._jobs.busy_changed.connect(self.changed)
        self.changed.connect(self._announce)

    @property
    def active(self) -> bool:
        return self._jobs.busy

    @property
    def paused(self) -> bool:
        return self.active and not self._going.is_set()

    def start(self, corpus: Corpus, options: Options, name: str) -> None:
        self.learned = TrainingResult(options)
        self._name = name
        self.folders = {}
        self.finished = False
        self.unsaved = False
        self._going.set()
        work = in_process(train_on_all_cores, corpus, options)
        self._jobs.start(_pausable(work, self._going), lambda _: self._finish())

    def toggle_pause(self) -> None:
        if self.paused:
            self._going.set()
        else:
            self._going.clear()
        self.changed.emit()

    def cancel(self) -> None:
        self.learned = TrainingResult(self.learned.options)
        self._jobs.cancel()

    def stop_and_keep(self) -> None:
        self._jobs.cancel()
        self._finish()

    def _take(self, progress: Progress) -> None:
        if isinstance(progress, Steps):  # and not the pause's own progress
            self.learned.take(progress)
            self.progressed.emit(progress)

    def _announce(self) -> None:
        if self.paused:
            activity = "paused"
        elif self.active:
            activity = "running"
        else:
            activity = ""
        self._session.activity_changed.emit("train", activity)

    def _fail(self, error: InspectorError) -> None:
        if self.learned.gained:
            self._finish()
        self._session.problem.emit(error)
        self.failed.emit(error)

    def _finish(self) -> None:
        self.finished = True
        self.changed.emit()  # first, since a busy thread slows each of the window's calls into Qt
        self.keep(self.learned.size)

    def keep(self, size: int) -> None:
        """Save the tokenizer at this size in the user's data folder, and make it the current one."""
        learned = self.learned
        name = self._name
        jobs = self._session.one_job()

        def ended(folder: Path | None) -> None:
            if learned is not self.learned:  # Another run has started since.
                return
            if folder:
                self.folders[size] = folder
                self._session.told.emit(f"{folder.name} is saved, and is now the current tokenizer.")
            self.unsaved = not self.folders
            self.changed.emit()
            self.use(size)

        jobs.failed.connect(lambda _error: ended(None))
        jobs.start(in_one_step(lambda: trained.keep(learned, name, size)), ended)

    def keep_before_closing(self) -> bool:
        """Save what is learned so far, to be opened at the next start. Say whether it is safe to close."""
        if not self.active:  # It ended, and saved itself, while the question was on show.
            return not self.unsaved
        try:
            self._session.settings.tokenizer = str(trained.keep(self.learned, self._name))
        except InspectorError as error:
            self._session.problem.emit(error)
            return False
        self._session.settings.preset = ""
        return True

    def use(self, size: int) -> None:
        """Make the tokenizer at this size the current one, whether or not it is saved."""
        learned = self.learned
        folder = self.folders.get(size)
        name = folder.name if folder else f"{self._name}-{size} (not kept)"
        self._session.adopt(lambda: learned.checkpoint(name, size), str(folder or ""))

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


def _supervise(corpus: Corpus, options: Options, going: threading.Event) -> Work[None]:
    with closing(in_process(train_on_all_cores, corpus, options)) as work:
        for progress in work:
            yield progress
            while not going.wait(0.05):
                yield Progress("Paused", 0, 0)  # so that a cancel is noticed


class Run(QObject):
    changed = Signal()
    progressed = Signal(object)
    failed = Signal(object)  # an InspectorError

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self._session, self._name = session, ""
        self.learned = TrainingResult(Options())
        self.finished = self.unsaved = False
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
        self.learned, self._name, self.folders = TrainingResult(options), name, {}
        self.finished = self.unsaved = False
        self._going.set()
        self._jobs.start(_supervise(corpus, options, self._going), lambda _: self._end())

    def toggle_pause(self) -> None:
        (self._going.set if self.paused else self._going.clear)()
        self.changed.emit()

    def cancel(self) -> None:
        self.learned = TrainingResult(self.learned.options)
        self._jobs.cancel()

    def stop_and_keep(self) -> None:
        self._jobs.cancel()
        self._finish()

    def _take(self, progress: Progress) -> None:
        if isinstance(progress, Steps):
            for step in progress.steps:
                self.learned.take(step)
            self.progressed.emit(progress)

    def _announce(self) -> None:
        self._session.activity_changed.emit("train", "paused" if self.paused else "running" * self.active)

    def _fail(self, error: InspectorError) -> None:
        if self.learned.gained:
            self._finish()
        self._session.problem.emit(error)
        self.failed.emit(error)

    def _end(self) -> None:
        self.learned.ran_to_the_end = True
        self._finish()

    def _finish(self) -> None:
        self.finished = True
        self.changed.emit()  # first, since a busy thread slows each of the window's calls into Qt
        self.keep(self.learned.size)

    def keep(self, size: int) -> None:
        """Save the tokenizer at this size in the user's data folder, and make it the current one."""
        learned, name, jobs = self.learned, self._name, self._session.one_job()

        def ended(folder: Path | None) -> None:
            if learned is self.learned:
                if folder:
                    self.folders[size] = folder
                    self._session.told.emit(f"{folder.name} is saved, and is now the current tokenizer.")
                self.unsaved = not self.folders
                self.changed.emit()
                self.use(size)

        jobs.failed.connect(lambda _error: ended(None))
        jobs.start(in_one_step(lambda: trained.keep(learned, name, size)), ended)

    def keep_before_closing(self) -> bool:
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
        learned, folder = self.learned, self.folders.get(size)
        name = folder.name if folder else f"{self._name}-{size} (not kept)"
        self._session.adopt(lambda: learned.checkpoint(name, size), str(folder or ""))

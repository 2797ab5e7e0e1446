"""One training run as the window sees it: started, paused, stopped, saved, and read back."""

import glob
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from inspector.corpus.reading import Corpus, files_of
from inspector.errors import InspectorError
from inspector.gui import dialogs
from inspector.gui.jobs import Jobs, in_one_step
from inspector.gui.session import Session
from inspector.library import saved_runs, trained
from inspector.processes import Steps, in_process
from inspector.progress import Progress, Work
from inspector.training.options import Options
from inspector.training.result import TrainingResult
from inspector.training.workers import train_on_all_cores

T = TypeVar("T")
_PAUSE_POLL_SECONDS = 0.05
_PAINT_SECONDS = 0.1


def corpus_name(corpus: Corpus | None) -> str:
    """Return the name of the first source, or of the folder that all lie in. A glob gives its last plain folder."""
    paths = [Path(source) for source in corpus.sources] if corpus else []
    if len(paths) > 1 and len({path.parent for path in paths}) == 1 and paths[0].parent.name:
        paths = [paths[0].parent]
    parts = paths[0].parts if paths else ()
    plain = [part for part in parts if not glob.has_magic(part)]
    return plain[-1].lstrip(".").partition(".")[0] if plain else "text"


def _after_paint(function: Callable[[], T]) -> Callable[[], T]:
    """Let the page paint before a thread gets busy, which would slow each of the window's calls into Qt."""

    def wait_and_call() -> T:
        time.sleep(_PAINT_SECONDS)
        return function()

    return wait_and_call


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
    reopened = Signal()  # a saved run has been read back
    kept = Signal(object)  # the folder that a size has been saved in

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self._session = session
        self._given_name = ""  # by the user. Without one, each size gets a default name.
        self.corpus: Corpus | None = None
        self.folder: Path | None = None  # the saved run that is on show
        self.base_source = ""  # of the checkpoint that this run extends, if it is in files
        self.base_preset = ""
        self.is_read_back = False
        self.learned = TrainingResult(Options())
        self.finished = False
        self.unsaved = False
        self.folders: dict[int, Path] = {}  # where each size is saved
        self._going = threading.Event()
        self._jobs = Jobs(self)
        self._jobs.progressed.connect(self._take)
        self._jobs.failed.connect(self._fail)
        self._jobs.busy_changed.connect(self.changed)
        self._reading = Jobs(self)
        self._reading.failed.connect(self.failed)
        self._reading.busy_changed.connect(self.changed)
        self._saves_under_way = 0
        self.changed.connect(self._announce)

    @property
    def active(self) -> bool:
        return self._jobs.busy

    @property
    def paused(self) -> bool:
        return self.active and not self._going.is_set()

    @property
    def reading(self) -> bool:
        return self._reading.busy

    @property
    def working(self) -> bool:
        """Whether it is training, or being saved or read."""
        return self.active or self.reading or self._saves_under_way > 0

    @property
    def name(self) -> str:
        if self.folder:
            return self.folder.name
        return self._name_at(self.learned.size if self.finished else self.learned.options.wanted_size)

    def inputs(self) -> Iterable[Path]:
        """Return the corpus's files, which no export may replace."""
        return files_of(self.corpus) if self.corpus else ()

    def _name_at(self, size: int) -> str:
        if not self._given_name:
            return trained.default_name(corpus_name(self.corpus), self.learned.options, size)
        if size == self.learned.size or not self.finished:
            return self._given_name
        return f"{self._given_name.removesuffix(f'-{self.learned.size}')}-{size}"

    def _clear(self, options: Options) -> None:
        self.learned = TrainingResult(options)
        self.corpus = None
        self.base_source = ""
        self.folders = {}
        self.finished = False
        self.unsaved = False
        self.is_read_back = False
        self._show_folder(None)

    def _show_folder(self, folder: Path | None) -> None:
        self.folder = folder
        self._session.settings.training_run = folder.name if folder else ""

    def may_be_replaced(self, parent: QWidget) -> bool:
        if not self.unsaved:
            return True
        question = "The last trained tokenizer could not be saved. Unless you exported it, it will be lost."
        return bool(dialogs.ask(parent, "Not saved", question, "Discard"))

    def reopen(self, folder: Path) -> None:
        """Show a saved run in place of this one. The current tokenizer stays as it is."""

        def show(saved: saved_runs.SavedRun) -> None:
            self.learned = saved.learned
            self.corpus = saved.corpus
            self.folders = {saved.learned.size: folder}
            self.finished = True
            self.is_read_back = True
            self.reopened.emit()

        self._clear(Options())
        self._given_name = folder.name
        self._show_folder(folder)  # even if it cannot be read, so that it can be deleted
        self._reading.start(in_one_step(lambda: saved_runs.read(folder)), show)

    def follow(self, old: Path, new: Path | None) -> None:
        """Take note that a folder has been renamed, or with None deleted."""
        if old == self.folder and new:
            self.folders = {size: new if folder == old else folder for size, folder in self.folders.items()}
            if self.folders.get(self.learned.size) == new:
                self._given_name = new.name
            self._show_folder(new)
        elif old == self.folder:
            self._clear(Options())
        self.changed.emit()

    def start(self, corpus: Corpus, options: Options, name: str = "") -> None:
        self._reading.cancel()
        self._clear(options)
        self.corpus = corpus
        self._given_name = name
        if options.extend and (opened := self._session.opened) and opened.source:
            self.base_source = self._session.settings.tokenizer
            self.base_preset = opened.preset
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
        self.keep(self.learned.size)

    def keep(self, size: int) -> None:
        """Save the tokenizer at this size in the user's data folder, and make it the current one."""
        learned = self.learned
        corpus = self.corpus
        name = self._name_at(size)
        jobs = self._session.one_job()

        def ended(folder: Path | None) -> None:
            self._saves_under_way -= 1
            if learned is not self.learned:  # Another run has started since.
                self.changed.emit()
                return
            if folder:
                self.folders[size] = folder
                self._show_folder(self.folder or folder)
                self.kept.emit(folder)
            self.unsaved = not self.folders
            self.changed.emit()
            self.use(size)

        jobs.failed.connect(lambda _error: ended(None))
        self._saves_under_way += 1
        self.changed.emit()
        jobs.start(in_one_step(_after_paint(lambda: saved_runs.save(learned, corpus, name, size))), ended)

    def keep_before_closing(self) -> bool:
        """Save what is learned so far, to be opened at the next start. Say whether it is safe to close."""
        if not self.active:  # It ended, and saved itself, while the question was on show.
            return not self.unsaved
        try:
            folder = saved_runs.save(self.learned, self.corpus, self._name_at(self.learned.size))
        except InspectorError as error:
            self._session.problem.emit(error)
            return False
        self._show_folder(folder)
        self._session.settings.tokenizer = str(folder)
        self._session.settings.preset = ""
        return True

    def use(self, size: int) -> None:
        """Make the tokenizer at this size the current one, whether or not it is saved."""
        if not self.finished:  # What has been learned so far may be no tokens at all.
            return
        learned = self.learned
        folder = self.folders.get(size)
        name = folder.name if folder else f"{self._name_at(size)} (not kept)"
        self._session.adopt(_after_paint(lambda: learned.checkpoint(name, size)), str(folder or ""))

"""The open model's embedding table and its scan, which every page can use. Nothing is read until one asks."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtCore import QObject, QSignalBlocker, Signal

from inspector.checkpoint.whole import Checkpoint
from inspector.errors import InspectorError
from inspector.gui.jobs import Jobs
from inspector.library import hub_weights
from inspector.library.remotes import Remote
from inspector.progress import Progress, Work
from inspector.weights import embeddings, report, scan
from inspector.weights.embeddings import Embeddings
from inspector.weights.scan import Scan

_Stamp = tuple[Path, int, int]  # a file, its size and when it was changed


class NotFetched(InspectorError):
    """The tables are on the hub, and are fetched only after the user has seen their size."""

    def __init__(self, remote: Remote) -> None:
        super().__init__(f"The tables of {remote.name} are not here yet. Fetch them on the Embeddings page.")
        self.remote = remote


@dataclass(frozen=True)
class _Loaded:
    """A table, with what tells whether it is still the one on disk."""

    embeddings: Embeddings
    facts: list[tuple[str, str]]
    stamps: list[_Stamp]


def _stamps(checkpoint: Checkpoint) -> list[_Stamp]:
    own = checkpoint.origin.weights if checkpoint.origin else ()
    stamps = []
    for path in (checkpoint.fetched_tables,) if checkpoint.fetched_tables else own:
        with suppress(OSError):  # A file that has gone has no stamp, and reading it says what is wrong.
            status = path.stat()
            stamps.append((path, status.st_size, status.st_mtime_ns))
    return stamps


def _load(checkpoint: Checkpoint, tensor: str | None, earlier: Embeddings | None) -> Work[_Loaded]:
    """`earlier` is the same table, as it was loaded for another vocabulary."""
    yield Progress("Looking for the table", 0, 0)
    if remote := hub_weights.to_fetch(checkpoint):
        if not remote.tables_file.is_file():
            raise NotFetched(remote)
        checkpoint = replace(checkpoint, fetched_tables=remote.tables_file)
    stamps = _stamps(checkpoint)
    vocabulary = checkpoint.pipeline.vocabulary
    if earlier:
        loaded = earlier.for_vocabulary(vocabulary)
    else:
        loaded = yield from embeddings.load(checkpoint.find_tables(tensor), vocabulary)
    return _Loaded(loaded, report.facts(loaded.tables, checkpoint.definition.next_id), stamps)


class ModelWeights(QObject):
    """What is known so far of the open checkpoint's weights. It is `session.weights`.

    To mark suspect tokens, call `ask_for_scan`, and on each `changed` look at `scan`, or else at `problem`.
    `scan.suspects` is a mask by ID. For a Document, `tokens.suspect_toggle` does all of this.
    """

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.embeddings: Embeddings | None = None
        self.facts: list[tuple[str, str]] = []
        self.scan: Scan | None = None
        self.problem: InspectorError | None = None  # why the table or the scan is missing
        self.tensor: str | None = None  # the input table that the user picked
        self.loading = Jobs(self)
        self.scanning = Jobs(self)
        self._checkpoint: Checkpoint | None = None
        self._last: _Loaded | None = None  # It outlasts an edit of the vocabulary.
        self._scan_wanted = False
        for jobs in (self.loading, self.scanning):
            jobs.failed.connect(self._fail)
            jobs.busy_changed.connect(self.changed)

    @property
    def may_exist(self) -> bool:
        """Whether there are files of weights, here or perhaps on the hub. None is opened to find out."""
        checkpoint = self._checkpoint
        return bool(checkpoint and (checkpoint.hub_name or (checkpoint.origin and checkpoint.origin.weights)))

    @property
    def has_table(self) -> bool:
        """Whether a table is kept, even if it has yet to be paired with an edited vocabulary."""
        return self._last is not None

    @property
    def busy(self) -> bool:
        return self.loading.busy or self.scanning.busy

    def follow(self, checkpoint: Checkpoint) -> None:
        """Take the newly opened or edited checkpoint. The table is kept for as long as its files are the same."""
        previous = self._checkpoint
        self._checkpoint = checkpoint
        if self._last and self._last.stamps != _stamps(checkpoint):
            self._last = None
        if self._last and self.embeddings and self.embeddings.vocabulary is checkpoint.pipeline.vocabulary:
            return
        if previous is None or previous.files != checkpoint.files:
            self.tensor = None
        rescan = self._last is not None and self._scan_wanted
        with QSignalBlocker(self):  # Nobody is to see the moment between the old scan and the new.
            self._forget()
            if rescan:
                self.ask_for_scan()
        self.changed.emit()

    def _forget(self) -> None:
        self.embeddings = None
        self.scan = None
        self.problem = None
        self.cancel()

    def pick(self, tensor: str | None) -> None:
        """Take this tensor for the input table, or with None take that choice back."""
        self.tensor = tensor
        self._last = None
        self._forget()
        self.load()

    def load(self) -> None:
        """Read the table, unless that is done or under way."""
        if self._checkpoint and not (self.embeddings or self.loading.busy):
            self.problem = None
            earlier = self._last.embeddings if self._last else None
            self.loading.start(_load(self._checkpoint, self.tensor, earlier), self._take_table)

    def ask_for_scan(self) -> None:
        """Score every row, after reading the table if need be."""
        self._scan_wanted = True
        if self.embeddings is None:
            self.load()
        elif not (self.scan or self.scanning.busy):
            self.problem = None
            self.scanning.start(scan.scan(self.embeddings), self._take_scan)

    def cancel(self) -> None:
        self._scan_wanted = False
        self.loading.cancel()
        self.scanning.cancel()

    def _take_table(self, loaded: _Loaded) -> None:
        self._last = loaded
        self.embeddings = loaded.embeddings
        self.facts = loaded.facts
        if self._scan_wanted:
            self.ask_for_scan()

    def _take_scan(self, found: Scan) -> None:
        self.scan = found

    def _fail(self, error: InspectorError) -> None:
        self._scan_wanted = False
        self.problem = error.with_traceback(None)  # Its frames would keep the table in memory.

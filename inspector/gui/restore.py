"""Putting the window back as it was left, and keeping the text safe meanwhile."""

from collections.abc import Callable
from copy import deepcopy

from PySide6.QtCore import QByteArray, QObject
from PySide6.QtWidgets import QMainWindow, QSplitter, QWidget

from inspector.errors import InspectorError
from inspector.gui import samples
from inspector.gui.controls import basics
from inspector.gui.history import History
from inspector.gui.jobs import Jobs, in_one_step
from inspector.gui.session import Session
from inspector.gui.settings import Store

_AUTOSAVE_MS = 3000


def _to_base64(state: QByteArray) -> str:
    return bytes(state.toBase64().data()).decode()


def _from_base64(state: str) -> QByteArray:
    return QByteArray.fromBase64(state.encode("ascii", "ignore"))


class Restorer(QObject):
    """The keeper of a window's sizes, settings and text. It restores them, and saves them as they change."""

    def __init__(self, window: QMainWindow, session: Session, store: Store) -> None:
        super().__init__(window)
        self._window = window
        self._session = session
        self._store = store
        self._saved_text: str | None = None
        self._jobs = Jobs(self)
        self._timer = basics.delayed(window, _AUTOSAVE_MS, self._autosave)
        self._jobs.failed.connect(self._give_up)
        self._autosaving = True

    def restore(self, *, text: bool) -> None:
        """Put back the sizes and the last text, and start saving changes.

        `text` is False when a file is about to be opened, which makes the welcome text needless.
        """
        settings = self._session.settings
        document = self._session.document
        self._window.restoreGeometry(_from_base64(settings.layout.get("window", "")))
        self.restore_sizes(self._window)
        self._saved_text = self._store.load_text() if settings.keep_text else None
        # Even when a file is about to replace it, the last text is one Undo away.
        if text or self._saved_text:
            document.set_text(samples.WELCOME.read() if self._saved_text is None else self._saved_text)
            document.history = History()
            if self._saved_text is None:
                document.select_range(samples.WELCOME.place, samples.WELCOME.place)
        document.text_changed.connect(lambda _change: self._timer.start())
        self._session.tokenizer_changed.connect(self._timer.start)
        self._session.draft_changed.connect(self._timer.start)

    def restore_sizes(self, widget: QWidget) -> None:
        for splitter in widget.findChildren(QSplitter):
            splitter.restoreState(_from_base64(self._session.settings.layout.get(splitter.objectName(), "")))

    def _record_sizes(self) -> None:
        layout = self._session.settings.layout
        if not self._session.presenting:  # The next run should not start in full screen.
            layout["window"] = _to_base64(self._window.saveGeometry())
        for splitter in self._window.findChildren(QSplitter):
            if splitter.objectName() and splitter.isVisible():
                layout[splitter.objectName()] = _to_base64(splitter.saveState())

    def _snapshot(self) -> Callable[[], None]:
        """Return a function that writes the present state, and that any thread may call."""
        self._record_sizes()
        settings = deepcopy(self._session.settings)
        text = self._session.document.text if settings.keep_text else None
        if not settings.keep_text:
            settings.drafts = {}

        def write() -> None:
            self._store.save(settings)
            if text is None or text is not self._saved_text:
                self._store.save_text(text)
                self._saved_text = text

        return write

    def _autosave(self) -> None:
        if self._autosaving:
            self._jobs.start(in_one_step(self._snapshot()), lambda _: None)

    def _give_up(self, error: InspectorError) -> None:
        self._autosaving = False  # One message is enough.
        self._session.problem.emit(InspectorError(f"The settings and the text are not being kept. {error}"))

    def save(self) -> None:
        """Save at once, on this thread."""
        self._timer.stop()
        self._jobs.wait()
        try:
            write = self._snapshot()
            write()
        except InspectorError as error:
            self._give_up(error)

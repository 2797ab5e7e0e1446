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


def _packed(state: QByteArray) -> str:
    return bytes(state.toBase64().data()).decode()


def _unpacked(state: str) -> QByteArray:
    return QByteArray.fromBase64(state.encode("ascii", "ignore"))


class Restorer(QObject):
    def __init__(self, window: QMainWindow, session: Session, store: Store) -> None:
        super().__init__(window)
        self._window, self._session, self._store = window, session, store
        self._saved_text: str | None = None
        self._jobs = Jobs(self)
        self._timer = basics.delayed(window, _AUTOSAVE_MS, self._autosave)
        self._jobs.failed.connect(self._give_up)
        self._working = True

    def restore(self, *, text: bool) -> None:
        layout, document = self._session.settings.layout, self._session.document
        self._window.restoreGeometry(_unpacked(layout.get("window", "")))
        self.restore_sizes(self._window)
        self._saved_text = self._store.load_text() if self._session.settings.keep_text else None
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
            splitter.restoreState(_unpacked(self._session.settings.layout.get(splitter.objectName(), "")))

    def _snapshot(self) -> Callable[[], None]:
        """Return a function that writes the present state, and that any thread may call."""
        settings, store = self._session.settings, self._store
        settings.layout["window"] = _packed(self._window.saveGeometry())
        for splitter in self._window.findChildren(QSplitter):
            if splitter.objectName() and splitter.isVisible():
                settings.layout[splitter.objectName()] = _packed(splitter.saveState())
        settings, text = deepcopy(settings), self._session.document.text if settings.keep_text else None
        settings.drafts = settings.drafts if settings.keep_text else {}

        def write() -> None:
            store.save(settings)
            if text is None or text is not self._saved_text:
                store.save_text(text)
                self._saved_text = text

        return write

    def _autosave(self) -> None:
        if self._working:
            self._jobs.start(in_one_step(self._snapshot()), lambda _: None)

    def _give_up(self, error: InspectorError) -> None:
        self._working = False  # One message is enough.
        self._session.problem.emit(InspectorError(f"The settings and the text are not being kept. {error}"))

    def save(self) -> None:
        self._timer.stop()
        self._jobs.wait()
        try:
            self._snapshot()()
        except InspectorError as error:
            self._give_up(error)

"""Opening the files that a user picks in a dialog or drops on the window."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from inspector.engine.stages.patterns import NAMED
from inspector.errors import InspectorError
from inspector.formats import detect
from inspector.formats.tiktoken.known_files import RANK_PRESETS
from inspector.gui import dialogs
from inspector.gui.session import Session


class Opener(QObject):
    """The dialogs that ask what to open. The session does the opening."""

    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self._window = window
        self._session = session
        session.target_needed.connect(self._choose_target)
        session.preset_needed.connect(self._ask_for_preset)

    def choose_tokenizer(self) -> None:
        if path := dialogs.choose_file(self._window, "Open a tokenizer file"):
            self.open_tokenizer(path)

    def choose_tokenizer_folder(self) -> None:
        if folder := dialogs.choose_folder(self._window, "Open a tokenizer's folder"):
            self.open_tokenizer(folder)

    def _choose_target(self, title: str, suggested: str, chosen: Callable[[Path], None]) -> None:
        if path := dialogs.choose_target(self._window, title, suggested):
            chosen(path)

    def choose_text(self) -> None:
        if path := dialogs.choose_file(self._window, "Open a text file"):
            self.open_text(path)

    def open_tokenizer(self, path: Path) -> None:
        self._session.open_tokenizer(str(path.absolute()))

    def open_text(self, path: Path) -> None:
        self._session.open_text(path)
        self._session.page_requested.emit("inspect")

    def open_dropped(self, paths: list[Path]) -> None:
        """Open the first of these that is a tokenizer. If none is, open the first as a text."""
        try:
            tokenizer = next(filter(detect.looks_like_tokenizer, paths), None)
        except InspectorError as error:
            self._session.problem.emit(error)
            return
        if tokenizer:
            self.open_tokenizer(tokenizer)
        else:
            self.open_text(paths[0])

    def _ask_for_preset(self, source: str) -> None:
        question = f"{Path(source).name} does not say how text is split. Choose a preset, or type a pattern."
        dialogs.ask_for_line(
            self._window,
            title="Choose a preset",
            question=question,
            done=partial(self._session.open_tokenizer, source),
            choices=list(RANK_PRESETS | NAMED),
        )

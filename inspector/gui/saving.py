"""Saving a tokenizer from the window, in a format that the user picks."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from inspector.engine.definition import Definition
from inspector.engine.pipeline import Pipeline
from inspector.formats import saving
from inspector.gui import dialogs
from inspector.gui.controls import basics
from inspector.gui.jobs import in_one_step
from inspector.gui.session import Session
from inspector.library import converting

_TITLES = {
    "tokenizer-json": "tokenizer.&json (Hugging Face)",
    "vocab-merges": "vocab.json + &merges.txt",
    "tiktoken": "&tiktoken Rank File",
    "vocab-txt": "&vocab.txt (BERT)",
}


class SaveMenu(QMenu):
    def __init__(
        self, title: str, parent: QWidget, session: Session, definition: Callable[[], Definition | None]
    ) -> None:
        super().__init__(title, parent)
        self._parent, self._session, self._definition = parent, session, definition
        self._jobs = session.new_jobs()
        for format, text in _TITLES.items():
            basics.add_action(self, f"{text}…", partial(self._save, format))

    def _save(self, format: str) -> None:
        definition, name = self._definition(), saving.FORMATS[format]
        if definition is None or not (folder := dialogs.choose_folder(self._parent, f"Save {name} in")):
            return

        def write(contents: saving.Files) -> None:
            self._session.told.emit("")
            if dialogs.may_replace(self._parent, contents):
                names = ", ".join(path.name for path in contents)
                self._session.write(
                    dict(contents),
                    f"Saved {names} in {folder}. Read back, it gives the same IDs on sample text.",
                )

        self._session.told.emit(f"Checking that {name} can hold the tokenizer…")
        self._jobs.start(
            in_one_step(lambda: converting.verified_files(Pipeline(definition), folder, format)), write
        )

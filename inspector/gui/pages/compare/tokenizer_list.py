"""The tokenizers that are being compared: the open one, and up to five others."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from inspector.analysis.comparing.on_text import MOST_TOKENIZERS, distinct_names
from inspector.checkpoint.whole import Checkpoint
from inspector.display import harmless, shortened
from inspector.errors import InspectorError
from inspector.formats.presets import TRANSFORMERS, TRANSFORMERS_PREFIX, source_and_preset
from inspector.gui.controls import basics
from inspector.gui.library_menu import LibraryMenu
from inspector.gui.session import Opened, Session, open_in_steps
from inspector.library import catalog

NEEDS_ANOTHER = (
    "Add a tokenizer to compare the open one with: press “Add a tokenizer”, or drop its file or folder here."
)
_MAX_OTHERS = MOST_TOKENIZERS - 1
_ROW_CHARACTERS = 84  # shared by all the names
_MAX_NAME_CHARACTERS = 40


def _lasting_entry(source: str, preset: str | None) -> str:
    """Make a path absolute, so that it still opens when the window is started in another folder."""
    path = Path(source)
    prefix = TRANSFORMERS_PREFIX if preset == TRANSFORMERS else ""
    return prefix + (str(path.absolute()) if path.exists() else source)


class TokenizerList(QWidget):
    """A row with the open tokenizer's name, a button that removes each of the others, and one that adds more."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._others: list[Opened] = []
        self._waiting: list[tuple[str, str]] = []  # sources and names, which are opened one at a time
        self._jobs = session.new_jobs()
        # Long names must not widen the window.
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._first = basics.label(role="title")
        self._state = basics.Elided("muted")
        self.buttons = [basics.button("", partial(self.remove, number)) for number in range(_MAX_OTHERS)]
        self.add_button = basics.button("Add a tokenizer", lambda: None, "menu")
        self.add_button.setMenu(LibraryMenu("Add a tokenizer", self, session, self.add))
        self.cancel = basics.tool_button("Cancel", self._cancel, "link")
        row = basics.row(self._first, *self.buttons, self.add_button, self.cancel, self._state)
        row.setStretchFactor(self._state, 1)
        basics.column(self, row)
        self._jobs.busy_changed.connect(self._open_next)
        self._jobs.progressed.connect(lambda progress: self._state.setText(harmless(f"{progress.phase}…")))
        session.tokenizer_changed.connect(self._show)
        self._show()
        for entry in list(session.settings.compared):
            source, _ = source_and_preset(entry)
            if not catalog.to_download(source):
                self.add(entry)

    @property
    def checkpoints(self) -> Sequence[Checkpoint]:
        """The open tokenizer and then the others. While none is open, there is nothing to compare."""
        if not (opened := self._session.opened):
            return []
        return [each.checkpoint for each in (opened, *self._others)]

    @property
    def files(self) -> list[Path]:
        """The files that the tokenizers came from, which no export may replace."""
        return [path for checkpoint in self.checkpoints for path in checkpoint.files]

    def holds(self, entry: str) -> bool:
        return _lasting_entry(*source_and_preset(entry)) in self._session.settings.compared

    def add(self, source: str, name: str = "") -> None:
        opening = 1 if self._jobs.busy else 0
        if len(self._others) + len(self._waiting) + opening >= _MAX_OTHERS:
            self._session.problem.emit(
                InspectorError(f"At most {MOST_TOKENIZERS} tokenizers can be compared. Remove one first.")
            )
            return
        self._waiting.append((source, name))
        self._open_next()

    def _open_next(self) -> None:
        if self._waiting and not self._jobs.busy:
            entry, name = self._waiting.pop(0)
            source, preset = source_and_preset(entry)
            work = open_in_steps(source, preset or "", name=name, text=self._session.document.text)
            self._jobs.start(work, self._take)
        self.cancel.setVisible(self._jobs.busy)
        if not self._jobs.busy:
            self._state.clear()

    def _cancel(self) -> None:
        self._waiting.clear()
        self._jobs.cancel()

    def _take(self, opened: Opened) -> None:
        self._others.append(opened)
        self._remember()

    def remove(self, number: int) -> None:
        del self._others[number]
        self.add_button.setFocus()
        self._remember()

    def _remember(self) -> None:
        self._session.settings.compared = [_lasting_entry(each.source, each.preset) for each in self._others]
        self._show()

    def _show(self) -> None:
        names = [harmless(name) for name in distinct_names(self.checkpoints)]
        first, *others = names or ["The open tokenizer"]
        share = _ROW_CHARACTERS // (len(others) + 1)
        room = min(share - len("  ×"), _MAX_NAME_CHARACTERS)
        self._first.setText(f"{shortened(first, room)}  compared with")
        for number, button in enumerate(self.buttons):
            name = others[number] if number < len(others) else ""
            button.setText(basics.caption(f"{shortened(name, room)}  ×"))
            button.setAccessibleName(f"Remove {name}")
            button.setToolTip(basics.tooltip(f"Remove {name}"))
            button.setVisible(bool(name))
        basics.restyle(self.add_button, "role", "menu" if others else "primary")
        self.cancel.setVisible(self._jobs.busy)
        self.changed.emit()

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
from inspector.gui.controls import basics
from inspector.gui.library_menu import LibraryMenu
from inspector.gui.session import Opened, Session, open_in_steps
from inspector.library import catalog

NEEDS_ANOTHER = (
    "Add a tokenizer to compare the open one with: press “Add a tokenizer”, or drop its file or folder here."
)


class TokenizerList(QWidget):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._others, self._waiting = session, list[Opened](), list[tuple[str, str]]()
        self._jobs = session.new_jobs()
        self.setSizePolicy(
            QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed
        )  # Long names must not widen the window.
        self._first, self._state = basics.label(role="title"), basics.Elided("muted")
        self.buttons = [
            basics.button("", partial(self.remove, number)) for number in range(MOST_TOKENIZERS - 1)
        ]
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
        for source in list(session.settings.compared):
            if not catalog.to_download(source):
                self.add(source)

    @property
    def checkpoints(self) -> Sequence[Checkpoint]:
        return (
            [each.checkpoint for each in (self._session.opened, *self._others) if each]
            if self._session.opened
            else []
        )

    def add(self, source: str, name: str = "") -> None:
        if len(self._others) + len(self._waiting) + self._jobs.busy >= len(self.buttons):
            self._session.problem.emit(
                InspectorError(f"At most {MOST_TOKENIZERS} tokenizers can be compared. Remove one first.")
            )
        else:
            self._waiting.append((source, name))
            self._open_next()

    def _open_next(self) -> None:
        if self._waiting and not self._jobs.busy:
            source, name = self._waiting.pop(0)
            self._jobs.start(open_in_steps(source, "", name, self._session.document.text), self._take)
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
        sources = (each.source for each in self._others)
        self._session.settings.compared = [
            str(Path(s).absolute()) if Path(s).exists() else s for s in sources
        ]
        self._show()

    def _show(self) -> None:
        first, *others = [harmless(name) for name in distinct_names(self.checkpoints)] or [
            "The open tokenizer"
        ]
        room = min(84 // (len(others) + 1) - 3, 40)
        self._first.setText(f"{shortened(first, room)}  against")
        for button, name in zip(self.buttons, others + [""] * len(self.buttons), strict=False):
            button.setText(basics.caption(f"{shortened(name, room)}  ×"))
            button.setAccessibleName(f"Remove {name}")
            button.setToolTip(basics.tooltip(f"Remove {name}"))
            button.setVisible(bool(name))
        basics.restyle(self.add_button, "role", "menu" if others else "primary")
        self.cancel.setVisible(self._jobs.busy)
        self.changed.emit()

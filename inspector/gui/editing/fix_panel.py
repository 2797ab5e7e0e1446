"""The ways to mend one finding, each with its consequence and its button."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from inspector.checkpoint.whole import Checkpoint
from inspector.display import harmless
from inspector.editing.fixes import applying
from inspector.editing.fixes.fix import Fix
from inspector.editing.fixes.table import FIXERS, Choices, choices_for
from inspector.editing.history import History
from inspector.errors import InspectorError
from inspector.findings import Finding
from inspector.gui.checker import BrokenFile
from inspector.gui.controls import basics
from inspector.gui.jobs import Jobs, in_one_step
from inspector.gui.session import Session
from inspector.progress import Work

SAFE_MEANS = "A safe fix changes the IDs of no text and no prompt, and needs no new row in the model."


def all_fixed(history: History) -> Work[tuple[History, str]]:
    """Apply every safe fix, and say what came of it."""
    fixed = yield from applying.fix_all(history)
    titles = "; ".join(each.fix.title for each in fixed.applied)
    outcome = f"Fixed: {titles}." if titles else "No safe fix is left. Choose a finding to see its choices."
    return fixed.history, " ".join([outcome, *fixed.notes])


def _choices(finding: Finding, checkpoint: Checkpoint | None, broken: BrokenFile | None) -> Choices:
    if checkpoint is None:
        assert broken is not None
        checkpoint = broken.checkpoint
    return choices_for(finding, checkpoint)


def choice_row(button: QPushButton, title: str, consequence: str, *, safe: bool = False) -> QWidget:
    """Return a button beside what it will do."""
    words = basics.stack(
        basics.label(harmless(title), "title", wrap=True), basics.label(harmless(consequence), wrap=True)
    )
    lines = words.layout()
    assert lines is not None
    lines.setSpacing(2)
    if safe:
        mark = basics.label("✓ Safe", "good")
        mark.setToolTip(SAFE_MEANS)
        lines.addWidget(mark)
    button.setAccessibleName(harmless(f"{button.text()}: {title}"))
    layout = basics.row(button, words)
    layout.setAlignment(button, Qt.AlignmentFlag.AlignTop)
    layout.setStretchFactor(words, 1)
    layout.setSpacing(10)
    row = QWidget()
    row.setLayout(layout)
    return row


class FixPanel(QWidget):
    """A finding's fixes, or the reason why it has none. They are worked out only while it is on show."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.buttons: dict[str, QPushButton] = {}  # by the fixes' names
        self._session = session
        self._wanted: tuple[Finding, Checkpoint | None, BrokenFile | None] | None = None
        self._looking = Jobs(self)
        self._looking.failed.connect(self._show_error)
        self._area = basics.scrolled(QWidget())
        self._area.setFrameShape(QFrame.Shape.NoFrame)
        self._area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        basics.column(self, self._area)
        session.editing.changed.connect(self._enable_buttons)

    def say(self, text: str) -> None:
        self.show_rows(basics.label(harmless(text), "muted", wrap=True))

    def show_rows(self, *rows: QWidget) -> None:
        self._looking.cancel()
        self._wanted = None
        self.buttons = {}
        content = QWidget()
        content.setObjectName("plain")
        basics.column(content, *rows, None, spacing=12)
        old = self._area.takeWidget()
        self._area.setWidget(content)
        old.deleteLater()  # One of its buttons may still be running.

    def show_finding(
        self, finding: Finding, checkpoint: Checkpoint | None, broken: BrokenFile | None = None
    ) -> None:
        """With no checkpoint, the broken file is read."""
        if self._wanted == (finding, checkpoint, broken):
            return
        fixer = FIXERS.get(finding.code, "")
        if isinstance(fixer, str):
            self.say(fixer and f"There is no fix. {fixer}")
            return
        self.say("Looking for fixes…")
        self._wanted = (finding, checkpoint, broken)
        self._look()

    def showEvent(self, _event: QShowEvent) -> None:
        self._look()

    def _look(self) -> None:
        if self._wanted and self.isVisible() and not self.buttons:
            self._looking.start(in_one_step(partial(_choices, *self._wanted)), self._show_choices)

    def _show_choices(self, choices: Choices) -> None:
        wanted = self._wanted
        if wanted is None or not choices.fixes:
            self.say(f"There is no fix. {choices.why_not}")
            return
        _, _, broken = wanted
        buttons = {
            fix.name: basics.button("Fix", partial(self._apply, fix, broken), "primary" if fix.safe else "")
            for fix in choices.fixes
        }
        self.show_rows(
            *(
                choice_row(buttons[fix.name], fix.title, fix.consequence, safe=fix.safe)
                for fix in choices.fixes
            )
        )
        self._wanted = wanted
        self.buttons = buttons
        self._enable_buttons()

    def _show_error(self, error: InspectorError) -> None:
        self.say(f"There is no fix. {error}")

    def _enable_buttons(self) -> None:
        """A fix is made for the checkpoint as it is, which a running edit is about to change."""
        for button in self.buttons.values():
            button.setEnabled(not self._session.editing.busy)

    def _apply(self, fix: Fix, broken: BrokenFile | None) -> None:
        self.setFocus()  # The button is about to go. Qt might hand the keyboard, and so Undo, to a text editor.
        self._session.editing.apply(fix.edits, fix.title, broken=broken)

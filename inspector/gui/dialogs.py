"""Questions and messages. Each shows a user's text as plain text, and is deleted when it closes."""

import traceback
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QInputDialog,
    QMessageBox,
    QPlainTextEdit,
    QWidget,
)

from inspector.display import harmless
from inspector.errors import InspectorError
from inspector.gui import theme
from inspector.gui.controls import basics, clipboard
from inspector.gui.controls.bidi import isolated


def choose_file(parent: QWidget, title: str) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, title)
    return Path(name) if name else None


def choose_files(parent: QWidget, title: str) -> list[Path]:
    names, _ = QFileDialog.getOpenFileNames(parent, title)
    return [Path(name) for name in names]


def choose_folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title)
    return Path(name) if name else None


def choose_target(parent: QWidget, title: str, suggested: str) -> Path | None:
    """Ask where to save one file, and before replacing one."""
    suffix = Path(suggested).suffix
    filters = f"{suffix[1:].upper()} files (*{suffix});;All files (*)"
    name, _ = QFileDialog.getSaveFileName(parent, title, suggested, filters)
    if not name:
        return None
    path = Path(name)
    if path.suffix or path.exists():
        return path
    # Qt's dialog asked about the name as it was typed, and not about the name with its suffix.
    path = path.with_suffix(suffix)
    return path if may_replace(parent, [path]) else None


def _message_box(parent: QWidget, title: str, text: str) -> QMessageBox:
    box = QMessageBox(parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setWindowTitle(title)
    box.setText(isolated(text))
    return box


def ask(parent: QWidget, title: str, question: str, *choices: str) -> str | None:
    """Return the choice that was made, or None for Cancel."""
    box = _message_box(parent, title, question)
    buttons = {box.addButton(choice, QMessageBox.ButtonRole.AcceptRole): choice for choice in choices}
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.exec()
    answer = next((choice for button, choice in buttons.items() if button is box.clickedButton()), None)
    box.deleteLater()
    return answer


def may_replace(parent: QWidget, paths: Iterable[Path], assurance: str = "") -> bool:
    """Ask before replacing any of these that exist. `assurance` is added to the question."""
    existing = [path for path in paths if path.exists()]
    if not existing:
        return True
    names = ", ".join(path.name for path in existing)
    question = harmless(f"{existing[0].parent} already has {names}. {assurance}".strip())
    return bool(ask(parent, "Replace files?", question, "Replace"))


def inform(parent: QWidget, title: str, text: str) -> None:
    box = _message_box(parent, title, text)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()


def ask_for_line(
    parent: QWidget,
    title: str,
    question: str,
    done: Callable[[str], object],
    choices: Sequence[str] = (),
    *,
    text: str = "",
) -> None:
    """Ask for a line of text, with choices to pick from if there are any. `text` is in the field at first."""
    dialog = QInputDialog(parent)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle(title)
    dialog.setLabelText(basics.tooltip(harmless(question)))
    if choices:
        dialog.setComboBoxEditable(True)
        dialog.setComboBoxItems(choices)
    if text:
        dialog.setTextValue(text)

    def answered(text: str) -> None:
        if text.strip():
            done(text)

    dialog.textValueSelected.connect(answered)
    dialog.open()


class TextDialog(QDialog):
    """An explanation over a box of text, with one action. An error from the action keeps it open."""

    def __init__(
        self, parent: QWidget, title: str, explanation: str, verb: str, action: Callable[[str], object]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._action = action
        self.problem = basics.Notice()
        self.text = QPlainTextEdit(tabChangesFocus=True)
        self.text.setFont(theme.mono(theme.zoomed(13)))
        self.text.setAccessibleName(title)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        action_button = buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
        action_button.setProperty("role", "primary")
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout = basics.column(self, basics.label(explanation, wrap=True), self.text, self.problem, buttons)
        layout.setContentsMargins(16, 16, 16, 16)
        self.resize(600, 340)
        basics.add_action(self, verb, self.accept, "Ctrl+Return Ctrl+Enter")

    def accept(self) -> None:
        try:
            self._action(self.text.toPlainText())
        except InspectorError as error:
            self.problem.say(str(error), error=True)
        else:
            super().accept()


def show_list(parent: QWidget, title: str, explanation: str, lines: Iterable[str]) -> None:
    dialog = TextDialog(parent, title, explanation, verb="Copy", action=clipboard.copy)
    dialog.text.setReadOnly(True)
    dialog.text.setPlainText("\n".join(map(harmless, lines)))
    dialog.open()


def report_crash(parent: QWidget, error: BaseException) -> None:
    """Show an exception that is our fault. While one is on show, later ones join it."""
    dialog = next((each for each in parent.findChildren(TextDialog, "crash") if each.isVisible()), None)
    if dialog is None:
        explanation = (
            "Token Inspector ran into a fault of its own. Your text is safe, and you can go on working."
        )
        dialog = TextDialog(
            parent, "Unexpected error", explanation, verb="Copy details", action=clipboard.copy
        )
        dialog.setObjectName("crash")
        dialog.text.setReadOnly(True)
        dialog.text.setMaximumBlockCount(500)
        dialog.show()
    dialog.text.appendPlainText("".join(traceback.format_exception(error)))

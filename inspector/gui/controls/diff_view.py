"""A difference between two texts: removed and added lines, with the changed words marked."""

from collections.abc import Iterable
from itertools import islice

from PySide6.QtCore import Qt
from PySide6.QtGui import QPaintEvent, QTextBlockFormat, QTextCharFormat, QTextCursor, QTextOption
from PySide6.QtWidgets import QPlainTextEdit

from inspector.analysis import diffs
from inspector.analysis.diffs import DiffLine, Run
from inspector.display import harmless, text_label
from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.controls.bidi import as_one_piece
from inspector.gui.session import Session

_FONT_PIXELS = 12
_LINE_ALPHA = 24
_WORD_ALPHA = 70
# Qt lays text out on the UI thread, so what is shown is bounded. The view says where it cuts.
_MAX_LINES = 1000
_MAX_CHARACTERS = 100_000
_MAX_RUN_CHARACTERS = 1000
_LEFT_TO_RIGHT_MARK = "\u200e"


def _shown(run: Run) -> str:
    """Where the change is in spaces or in unseen characters, they must be seen."""
    text = run.text
    if len(text) > _MAX_RUN_CHARACTERS:
        half = _MAX_RUN_CHARACTERS // 2
        text = f"{text[:half]}‹{len(text) - 2 * half:,}-more›{text[-half:]}"
    if run.changed:
        return text_label(text)
    # Qt would start a new line at these two separators.
    text = text.removesuffix("\r").replace("\u2028", "‹U+2028›").replace("\u2029", "‹U+2029›")
    return "\t".join(map(harmless, text.split("\t")))


class DiffView(QPlainTextEdit):
    """A read-only view of a difference. Signs tell its lines apart where colours cannot."""

    def __init__(self, session: Session, name: str) -> None:
        super().__init__()
        self.lines: list[DiffLine] = []
        self._session = session
        self._empty_message = ""
        self.setAccessibleName(name)
        self.setReadOnly(True)
        self.setUndoRedoEnabled(False)
        self.setTabChangesFocus(True)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        session.appearance_changed.connect(self._write)

    def show_unified(self, unified: Iterable[str], empty_message: str = "No difference.") -> None:
        """Show the lines of a unified diff."""
        self.show_lines(diffs.marked(unified), empty_message)

    def show_lines(self, lines: Iterable[DiffLine], empty_message: str = "No difference.") -> None:
        self._empty_message = empty_message
        self.lines = list(islice(lines, _MAX_LINES + 1))
        self._write()

    def fit_height(self, most_lines: int) -> None:
        """Take only the height that the lines need, for a place in a page that scrolls."""
        count = min(len(self.lines) * 3 // 2 + 1, most_lines)  # Some are spare, for lines that wrap.
        self.setFixedHeight(count * self.fontMetrics().lineSpacing() + 12)

    def _write(self) -> None:
        self.setFont(theme.mono(self._session.zoomed(_FONT_PIXELS)))
        self.clear()
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        for number, line in enumerate(self.lines):
            if number:
                cursor.insertBlock()
            if number == _MAX_LINES or cursor.position() > _MAX_CHARACTERS:
                self._write_line(cursor, diffs.heading("The rest of the difference is not shown."))
                break
            self._write_line(cursor, line)
        cursor.endEditBlock()
        self.moveCursor(QTextCursor.MoveOperation.Start)
        self.viewport().update()

    def _write_line(self, cursor: QTextCursor, line: DiffLine) -> None:
        colours = theme.current()
        block = QTextBlockFormat()
        plain = QTextCharFormat()
        plain.setForeground(theme.colour(colours.muted if line.sign == diffs.HEADING else colours.text))
        changed = QTextCharFormat(plain)
        if tint := {diffs.REMOVED: colours.bad, diffs.ADDED: colours.good}.get(line.sign):
            block.setBackground(theme.colour(tint, _LINE_ALPHA))
            changed.setBackground(theme.colour(tint, _WORD_ALPHA))
        cursor.setBlockFormat(block)
        texts = [_shown(run) for run in line.runs]
        # A line that starts with Arabic or Hebrew would have its sign at the right.
        if any(as_one_piece(text) != text for text in texts):
            cursor.insertText(_LEFT_TO_RIGHT_MARK, plain)
        if line.sign != diffs.HEADING:
            cursor.insertText(f"{line.sign} ", plain)
        for run, text in zip(line.runs, texts, strict=True):
            cursor.insertText(text, changed if run.changed else plain)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.lines:
            super().paintEvent(event)
        else:
            basics.paint_message(self.viewport(), self._empty_message)

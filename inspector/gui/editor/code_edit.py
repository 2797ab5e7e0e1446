"""A small exact editor, with syntax colours for JSON or Jinja."""

import re

from PySide6.QtCore import Signal
from PySide6.QtGui import QSyntaxHighlighter, QTextFormat, QTextOption
from PySide6.QtWidgets import QTextEdit, QWidget

from inspector.gui import theme
from inspector.gui.document import Document
from inspector.gui.editor.display_map import utf16_length
from inspector.gui.editor.exact_edit import ExactEdit
from inspector.gui.history import History
from inspector.gui.session import Session

# Each group is named after its colour in the theme.
JSON = re.compile(
    r'(?P<accent>"(?:[^"\\]|\\.)*"(?=\s*:))|(?P<good>"(?:[^"\\]|\\.)*"?)|(?P<warning>\b(?:true|false|null|\d+)\b)'
)
JINJA = re.compile(
    r"""(?P<muted>\{#.*?(?:#\}|$))|(?P<warning>\{[{%][-+]?|[-+]?[%}]\})|(?P<good>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
    r"|(?P<accent>\b(?:(?:end)?(?:for|if|set|macro|generation|filter|call)|elif|else|in|is|not|and|or|break|continue)\b)"
)


class _Colouring(QSyntaxHighlighter):
    def __init__(self, edit: "CodeEdit", syntax: re.Pattern[str]) -> None:
        super().__init__(edit.document())
        self._syntax = syntax

    def highlightBlock(self, text: str) -> None:
        # Between Jinja's tags is the template's own prose, where quotes and keywords mean nothing.
        in_code, place = self._syntax is not JINJA or self.previousBlockState() == 1, 0
        while match := self._syntax.search(text, place):
            colour, place = match.lastgroup or "", match.end()
            if self._syntax is JINJA and colour == "warning":
                in_code = match[0].startswith("{")
            elif not in_code and colour != "muted":
                place = match.start() + 1
                continue
            self.setFormat(
                utf16_length(text[: match.start()]),
                utf16_length(match[0]),
                theme.colour(getattr(theme.current(), colour)),
            )
        self.setCurrentBlockState(int(in_code))


class CodeEdit(ExactEdit):
    edited = Signal()  # by the user

    def __init__(
        self, parent: QWidget, session: Session, name: str, syntax: re.Pattern[str] | None = None
    ) -> None:
        super().__init__(Document(parent))
        self._session, self._loading = session, False
        self._colouring = _Colouring(self, syntax) if syntax else None
        self.setObjectName("field")
        self.setAccessibleName(name)
        self.setTabChangesFocus(True)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.source.refused.connect(session.problem)
        self.source.text_changed.connect(lambda: None if self._loading else self.edited.emit())
        session.appearance_changed.connect(self._restyle)
        self._restyle()

    def _restyle(self) -> None:
        self.setFont(theme.mono(self._session.zoomed(13)))
        if self._colouring:
            with self._quietly():
                self._colouring.rehighlight()

    @property
    def text(self) -> str:
        return self.source.text

    def load(self, text: str) -> None:
        """Show another text. It is no edit, so it cannot be undone."""
        if text != self.text:
            self._loading = True
            self.source.set_text(text)
            self.source.history, self._loading = History(), False

    def _line(self, number: int) -> tuple[int, int]:
        lines = self.text.split("\n")[:number]
        end = sum(map(len, lines)) + len(lines) - 1
        return end - len(lines[-1]), end

    def mark_line(self, number: int | None) -> None:
        marks = []
        if number:
            marks.append(mark := QTextEdit.ExtraSelection())
            mark.cursor = self._cursor(*self._line(number))
            mark.format.setBackground(theme.colour(theme.current().bad_ground))
            mark.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
        self.setExtraSelections(marks)

    def go_to_line(self, number: int) -> None:
        start, _ = self._line(number)
        self.source.select_range(start, start)
        self.setFocus()

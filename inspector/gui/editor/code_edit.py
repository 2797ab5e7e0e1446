"""A small exact editor, with syntax colours for JSON or Jinja."""

import re

from PySide6.QtCore import Signal
from PySide6.QtGui import QSyntaxHighlighter, QTextFormat, QTextOption
from PySide6.QtWidgets import QTextEdit, QWidget

from inspector.gui import theme
from inspector.gui.document import Document
from inspector.gui.editor.display_map import utf16_length
from inspector.gui.editor.line_numbers import LineNumbers
from inspector.gui.editor.searchable_edit import SearchableEdit
from inspector.gui.history import History
from inspector.gui.session import Session

_FONT_PIXELS = 13
_PADDING = 24  # above and below the text together

_IN_QUOTES = r'(?:[^"\\]|\\.)*'
_IN_APOSTROPHES = r"(?:[^'\\]|\\.)*"
_JINJA_KEYWORDS = (
    r"(?:end)?(?:for|if|set|macro|generation|filter|call)|elif|else|in|is|not|and|or|break|continue"
)

JSON = re.compile(
    rf'(?P<key>"{_IN_QUOTES}"(?=\s*:))'
    rf'|(?P<string>"{_IN_QUOTES}"?)'
    r"|(?P<constant>\b(?:true|false|null|\d+)\b)"
)
JINJA = re.compile(
    r"(?P<comment>\{#.*?(?:#\}|$))"
    r"|(?P<delimiter>\{[{%][-+]?|[-+]?[%}]\})"
    rf"""|(?P<string>"{_IN_QUOTES}"|'{_IN_APOSTROPHES}')"""
    rf"|(?P<keyword>\b(?:{_JINJA_KEYWORDS})\b)"
)
# The theme's colour for each group of those patterns.
_COLOURS = {
    "key": "accent",
    "keyword": "accent",
    "string": "good",
    "constant": "warning",
    "delimiter": "warning",
    "comment": "muted",
}
# Qt carries one number from each line to the next. Here it says whether a Jinja tag is still open.
_IN_PROSE = 0
_IN_CODE = 1


class _Highlighter(QSyntaxHighlighter):
    """Syntax colours from one of the patterns above."""

    def __init__(self, edit: "CodeEdit", syntax: re.Pattern[str]) -> None:
        super().__init__(edit.document())
        self._syntax = syntax

    def highlightBlock(self, text: str) -> None:
        # Between Jinja's tags is the template's own prose, where quotes and keywords mean nothing.
        in_code = self._syntax is not JINJA or self.previousBlockState() == _IN_CODE
        place = 0
        while match := self._syntax.search(text, place):
            kind = match.lastgroup or ""
            if kind == "delimiter":
                in_code = match[0].startswith("{")
            elif not in_code and kind != "comment":
                place = match.start() + 1  # What looked like a string may have a tag inside it.
                continue
            colour = theme.colour(getattr(theme.current(), _COLOURS[kind]))
            self.setFormat(utf16_length(text[: match.start()]), utf16_length(match[0]), colour)
            place = match.end()
        self.setCurrentBlockState(_IN_CODE if in_code else _IN_PROSE)


class CodeEdit(SearchableEdit):
    """A field of several lines, such as a chat template, with a Document of its own."""

    edited = Signal()  # by the user

    def __init__(
        self, parent: QWidget, session: Session, name: str, syntax: re.Pattern[str] | None = None
    ) -> None:
        super().__init__(Document(parent))
        self._session = session
        self._loading = False
        self._lines_shown = 0  # With 0, the layout decides the height.
        self._error_tints: list[QTextEdit.ExtraSelection] = []
        # Errors in JSON and in templates are reported by line.
        self.line_numbers = LineNumbers(self) if syntax else None
        self._highlighter = _Highlighter(self, syntax) if syntax else None
        self.setObjectName("field")
        self.setAccessibleName(name)
        self.setTabChangesFocus(True)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.source.refused.connect(session.problem)
        self.source.text_changed.connect(self._report_edit)
        self.blockCountChanged.connect(self._arrange)
        session.appearance_changed.connect(self._restyle)
        self._restyle()

    def _report_edit(self) -> None:
        if not self._loading:
            self.edited.emit()

    def _restyle(self) -> None:
        self.setFont(theme.mono(self._session.zoomed(_FONT_PIXELS)))
        if self._lines_shown:
            self.setFixedHeight(
                self._lines_shown * self.fontMetrics().lineSpacing() + self._session.zoomed(_PADDING)
            )
        self._arrange()
        if self._highlighter:
            with self._quietly():
                self._highlighter.rehighlight()

    def show_lines(self, count: int) -> None:
        """Be as tall as this many lines, at any zoom."""
        self._lines_shown = count
        self._restyle()

    def _gutter_width(self) -> int:
        return self.line_numbers.needed_width() if self.line_numbers else 0

    def _arrange(self) -> None:
        super()._arrange()
        if self.line_numbers:
            text_area = self.viewport().geometry()
            width = self._gutter_width()
            self.line_numbers.setGeometry(
                text_area.left() - width, text_area.top(), width, text_area.height()
            )

    def _tints(self) -> list[QTextEdit.ExtraSelection]:
        return self._error_tints + super()._tints()

    @property
    def text(self) -> str:
        return self.source.text

    def load(self, text: str) -> None:
        """Show another text. It is no edit, so it cannot be undone."""
        if text != self.text:
            self._loading = True
            self.source.set_text(text)
            self.source.history = History()
            self._loading = False

    def _line_span(self, number: int) -> tuple[int, int]:
        """Return the start and the end of a line, counted from 1. Past the last line, return the last."""
        lines = self.text.split("\n")[:number]
        end = sum(map(len, lines)) + len(lines) - 1
        return end - len(lines[-1]), end

    def mark_line(self, number: int | None) -> None:
        """Tint the line that has an error, or with None no line."""
        marks = []
        if number:
            mark = QTextEdit.ExtraSelection()
            mark.cursor = self._cursor(*self._line_span(number))
            mark.format.setBackground(theme.colour(theme.current().bad_ground))
            mark.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
            marks.append(mark)
        self._error_tints = marks
        self._show_tints()
        if self.line_numbers:
            self.line_numbers.marked = number
            self.line_numbers.update()

    def go_to_line(self, number: int) -> None:
        start, _ = self._line_span(number)
        self.source.select_range(start, start)
        self.setFocus()

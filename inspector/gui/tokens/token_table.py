"""Every token of a document as a row."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QShowEvent

from inspector.display import hex_bytes
from inspector.engine.vocabulary import Vocabulary
from inspector.gui import theme
from inspector.gui.controls.table import Column, Table
from inspector.gui.document import Document
from inspector.gui.session import Session
from inspector.gui.tokens.token_events import extends_selection, follow_pointer, step_by_key


def _id_text(_vocabulary: Vocabulary, token_id: int) -> str:
    return str(token_id)


def _bytes_text(vocabulary: Vocabulary, token_id: int) -> str:
    return hex_bytes(vocabulary.bytes_of(token_id))


class TokenTable(Table):
    """A table that shares a document's selection. A row's key is its token's place in the encoding."""

    def __init__(self, session: Session, source: Document) -> None:
        self.source = source
        columns = [
            Column("#", lambda index: f"{index + 1:,}", 84, number=True, muted=True),
            Column("Token", self._cell(Vocabulary.label), 190, chip=source.colours_of),
            Column("ID", self._cell(_id_text), 76, number=True),
            Column("Span", self._span_text, 130, number=True, muted=True),
            Column("Bytes", self._cell(_bytes_text), 140, muted=True),
        ]
        super().__init__(session, "Token table", columns)
        self.viewport().setMouseTracking(True)
        source.encoding_changed.connect(self._show_tokens)
        source.hover_changed.connect(self.viewport().update)
        source.selection_changed.connect(self._show_selection)

    def _span_text(self, index: int) -> str:
        start, end = self.source.encoding.spans[index]
        return f"{start}–{end}"

    def _cell(self, describe: Callable[[Vocabulary, int], str]) -> Callable[[int], str]:
        """Turn a function of a token's ID into a Column's `text`."""

        def text(index: int) -> str:
            pipeline = self.source.pipeline
            return describe(pipeline.vocabulary, int(self.source.encoding.ids[index])) if pipeline else ""

        return text

    def _show_tokens(self) -> None:
        # A hidden table stays empty, so that typing does not pay for it.
        if self.isVisible() or len(self.rows.keys):
            position = self.verticalScrollBar().value()
            count = len(self.source.encoding) if self.isVisible() else 0
            self.show_rows(range(count), self.source.empty_message, failed=bool(self.source.problem))
            self.verticalScrollBar().setValue(position)
            self._show_selection(None)

    def _show_selection(self, source: object) -> None:
        selection = self.source.selection
        if selection.current is not None:
            if selection.current == selection.tokens[0] and source is not self:
                # Going to the last token and then back to the first shows as many of them as fit.
                self.scrollTo(self.rows.index(selection.tokens[-1], 0))
            self.choose(selection.current)
        self.viewport().update()

    def row_ground(self, row: int) -> str | None:
        if row in self.source.selection.tokens:
            return theme.current().selected
        return theme.current().subtle if row == self.source.hover else None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        page = self.verticalScrollBar().pageStep()
        steps: dict[int, int] = {
            Qt.Key.Key_Up: -1,
            Qt.Key.Key_Down: 1,
            Qt.Key.Key_PageUp: -page,
            Qt.Key.Key_PageDown: page,
        }
        if event.key() in steps:
            self.source.step(steps[event.key()], extend=extends_selection(event))
        elif not step_by_key(self.source, event):
            event.ignore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        row = self.rowAt(int(event.position().y()))
        if event.button() == Qt.MouseButton.LeftButton and row >= 0:
            self.source.move_to_token(row, extend=extends_selection(event), source=self)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        row = self.rowAt(int(event.position().y()))
        self.source.set_hover(row if row >= 0 else None)
        if event.buttons() & Qt.MouseButton.LeftButton and row >= 0:
            self.source.move_to_token(row, extend=True, source=self)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._show_tokens()

    def viewportEvent(self, event: QEvent) -> bool:
        return follow_pointer(self, self.source, event) or super().viewportEvent(event)

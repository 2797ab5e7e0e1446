"""Every token of a document as a row."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QShowEvent

from inspector.analysis.export import spreadsheet_bytes
from inspector.display import hex_bytes
from inspector.engine.arrays import Indices
from inspector.engine.encoding import Encoding
from inspector.engine.vocabulary import Vocabulary
from inspector.gui import theme
from inspector.gui.controls.table import Column, Table
from inspector.gui.controls.table.selection import RowSelection
from inspector.gui.document import Document
from inspector.gui.jobs import in_one_step
from inspector.gui.session import Session
from inspector.gui.tokens.token_events import follow_pointer, step_by_key
from inspector.progress import Work


def _id_text(_vocabulary: Vocabulary, token_id: int) -> str:
    return str(token_id)


def _bytes_text(vocabulary: Vocabulary, token_id: int) -> str:
    return hex_bytes(vocabulary.bytes_of(token_id))


def _exported_bytes(vocabulary: Vocabulary, token_id: int) -> str:
    return spreadsheet_bytes(vocabulary.bytes_of(token_id))


def _byte_order(vocabulary: Vocabulary, encoding: Encoding) -> Indices:
    """Return for each token a number by which it sorts as its bytes do."""
    used = np.flatnonzero(np.bincount(encoding.ids)).tolist()
    places = np.zeros(len(vocabulary.spellings), np.int64)
    places[sorted(used, key=vocabulary.bytes_of)] = np.arange(len(used))
    return places[encoding.ids]


class TokenTable(Table):
    """A table that shares a document's selection. A row's key is its token's place in the encoding."""

    def __init__(self, session: Session, source: Document) -> None:
        self.source = source
        columns = [
            Column(
                "#",
                lambda index: f"{index + 1:,}",
                width=84,
                tip="The token's place in the text, counted from 1",
                number=True,
                muted=True,
                sort_values=self._by_place,
            ),
            Column(
                "Token",
                self._cell(Vocabulary.label),
                width=190,
                tip="The token's text. · is a space, ↵ a line break, and ‹E2› one byte of a character.",
                chip=source.colours_of,
                sort_values=self._by_bytes,
            ),
            Column(
                "ID",
                self._cell(_id_text),
                width=76,
                tip="The number that the model gets for this token",
                number=True,
                sort_values=self._by_id,
            ),
            Column(
                "Span",
                self._span_text,
                width=130,
                tip="The characters that it covers, counted from 0. The end is not included.",
                number=True,
                muted=True,
                sort_values=self._by_place,
            ),
            Column(
                "Bytes",
                self._cell(_bytes_text),
                width=140,
                tip="The token's UTF-8 bytes, in hexadecimal",
                muted=True,
                value=self._cell(_exported_bytes),
                sort_values=self._by_bytes,
            ),
        ]
        super().__init__(session, "Token table", columns)
        self.viewport().setMouseTracking(True)
        self.rows_selected.connect(self._share_selection)
        self.reordered.connect(self._mark_selection)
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

    def _by_place(self) -> Work[NDArray[Any]]:
        return in_one_step(partial(np.arange, len(self.source.encoding)))

    def _by_id(self) -> Work[NDArray[Any]]:
        return in_one_step(self.source.encoding.ids.copy)

    def _by_bytes(self) -> Work[NDArray[Any]]:
        assert self.source.pipeline  # There are no rows to sort without one.
        return in_one_step(partial(_byte_order, self.source.pipeline.vocabulary, self.source.encoding))

    def _show_tokens(self) -> None:
        # A hidden table stays empty, so that typing does not pay for it.
        if self.isVisible() or len(self.rows.keys):
            position = self.verticalScrollBar().value()
            count = len(self.source.encoding) if self.isVisible() else 0
            self.show_rows(range(count), self.source.empty_message, failed=bool(self.source.problem))
            self.verticalScrollBar().setValue(position)
            self._show_selection(None)

    def _show_selection(self, source: object) -> None:
        if source is self:
            return
        selection = self.source.selection
        if selection.current is not None:
            if selection.current == selection.tokens[0]:
                # Going to the last token and then back to the first shows as many of them as fit.
                self.choose(selection.tokens[-1])
            self.choose(selection.current)
        self._mark_selection()

    def _mark_selection(self) -> None:
        """Select the rows of the document's selected tokens."""
        tokens = self.source.selection.tokens
        if isinstance(self.rows.keys, range):
            mask = np.zeros(len(self.rows.keys), bool)
            mask[tokens.start : tokens.stop] = True
        else:
            mask = (self.rows.keys >= tokens.start) & (self.rows.keys < tokens.stop)
        anchor = None
        if tokens:
            anchor = self.rows.row_of(tokens[-1] if self.source.selection.current == tokens[0] else tokens[0])
        self.selection = RowSelection(mask, anchor or 0)
        self.viewport().update()

    def _share_selection(self) -> None:
        """Select these rows' tokens in the text. If they are not one stretch of it, select the current one."""
        keys = self.selected_keys
        if not len(keys):
            return
        first = int(keys.min())
        last = int(keys.max())
        current = first if self.current_key is None else self.current_key
        if last - first + 1 > len(keys):
            self.source.select_tokens(current, current, source=self)
        elif current == last:
            self.source.select_tokens(first, last, source=self)
        else:
            self.source.select_tokens(last, first, source=self)

    def row_ground(self, row: int) -> str | None:
        is_hovered = self.rows.keys[row] == self.source.hover
        return super().row_ground(row) or (theme.current().subtle if is_hovered else None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            step_by_key(self.source, event)
        else:
            super().keyPressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        row = self.rowAt(int(event.position().y()))
        self.source.set_hover(int(self.rows.keys[row]) if row >= 0 else None)
        super().mouseMoveEvent(event)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        # Showing the same rows afresh would stop an export that is under way.
        if not len(self.rows.keys):
            self._show_tokens()

    def viewportEvent(self, event: QEvent) -> bool:
        return follow_pointer(self, self.source, event) or super().viewportEvent(event)

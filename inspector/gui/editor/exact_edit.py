"""An editor for a Document that never alters its text. See `display_map` for what it holds instead."""

from collections.abc import Iterator
from contextlib import contextmanager
from os.path import commonprefix

from PySide6.QtCore import QMimeData, Qt
from PySide6.QtGui import (
    QContextMenuEvent,
    QDragLeaveEvent,
    QDropEvent,
    QInputMethodEvent,
    QKeyEvent,
    QKeySequence,
    QTextCursor,
)
from PySide6.QtWidgets import QMenu, QPlainTextEdit

from inspector.engine.incremental import Change
from inspector.gui.controls import basics, clipboard
from inspector.gui.document import Document
from inspector.gui.editor.display_map import FRAGILE, DisplayMap, utf16_length

# Qt takes seconds over megabytes, so they go in a step at a time with events handled in between.
_FEED_CHARACTERS = 1 << 15

_Key = QKeySequence.StandardKey
_Move = QTextCursor.MoveOperation
# How far each key deletes when nothing is selected.
_DELETIONS = {
    _Key.Delete: _Move.NextCharacter,
    _Key.DeleteEndOfWord: _Move.NextWord,
    _Key.DeleteStartOfWord: _Move.PreviousWord,
    _Key.DeleteEndOfLine: _Move.EndOfBlock,
}


def _types_text(event: QKeyEvent) -> bool:
    """Say whether a key inserts its text, and is neither a shortcut nor a control character."""
    modifiers = event.modifiers()
    control = modifiers & Qt.KeyboardModifier.ControlModifier
    alt = modifiers & Qt.KeyboardModifier.AltModifier
    if control and not alt:  # Ctrl with Alt is how Windows reports AltGr, which types characters.
        return False
    text = event.text()
    if not text:
        return False
    return text == "\t" or (text[0] >= " " and text[0] != "\x7f")


class ExactEdit(QPlainTextEdit):
    """A text editor whose true text is a Document, `source`.

    Keys, pastes and drops edit the source, and Qt's own document then follows it. Positions are
    the text's unless they come from Qt; `map` converts between the two.
    """

    def __init__(self, source: Document) -> None:
        super().__init__()
        self.source = source
        self.map = DisplayMap()
        self._updating = False
        self._awaited: tuple[int, int] | None = None  # a selection in text that has yet to arrive
        self._feeder = basics.delayed(self, 0, self._feed)
        # This is delayed because Qt's document cannot be changed while it is reporting a change.
        self._redisplay = basics.delayed(self, 0, self._show_afresh)
        self.setUndoRedoEnabled(False)
        source.text_changed.connect(self._show_change)
        source.selection_changed.connect(self._show_selection)
        self.document().contentsChange.connect(self._adopt_change)
        self.cursorPositionChanged.connect(self._publish_selection)
        self.selectionChanged.connect(self._publish_selection)
        self._feed()

    @property
    def feeding(self) -> bool:
        """Whether some of the text has yet to be put into Qt's document."""
        return self.map.shown < len(self.source.text)

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        """Change Qt's document or cursor without taking that for something the user did."""
        was_updating = self._updating
        self._updating = True
        try:
            yield
        finally:
            self._updating = was_updating

    def _cursor(self, start: int, end: int) -> QTextCursor:
        """Return a cursor that selects this range of the text."""
        cursor = QTextCursor(self.document())
        cursor.setPosition(self.map.to_editor(start))
        cursor.setPosition(self.map.to_editor(end), QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def _put(self, start: int, end: int, text: str) -> None:
        """Replace a range in Qt's document with the display form of a text."""
        cursor = self._cursor(start, end)
        column = cursor.selectionStart() - self.document().findBlock(cursor.selectionStart()).position()
        with self._quietly():
            replaces_all = start == 0 and end == self.map.shown
            if replaces_all and end > _FEED_CHARACTERS:
                self.document().clear()  # far quicker than removing a selection
            cursor.insertText(self.map.replace(start, end, text, column))

    def _show_change(self, change: Change) -> None:
        if self._updating:
            return
        if change.old_end <= self.map.shown and change.new_end - change.start <= _FEED_CHARACTERS:
            self._put(change.start, change.old_end, self.source.text[change.start : change.new_end])
        elif change.start < self.map.shown:
            # Drop everything from the change on, and let it be fed in again.
            self._put(change.start, self.map.shown, "")
        self._awaited = None
        self._feed()
        self._show_selection(None)

    def _feed(self) -> None:
        """Append the next part of the text to Qt's document, and come back for more."""
        if not self.feeding:
            return
        start, end = self.selected_range()
        shown = self.map.shown
        self._put(shown, shown, self.source.text[shown : shown + _FEED_CHARACTERS])
        # Qt pushes a cursor at the end along with the insertion, and an awaited selection may have arrived.
        if end >= shown:
            self._place_cursor(start, end, scroll=start > shown)
        self._feeder.start()

    def _place_cursor(self, start: int, end: int, *, scroll: bool = True) -> None:
        """Select as much of this range as has been fed in, and remember it if some has not."""
        scroll_position = self.verticalScrollBar().value()
        self._awaited = (start, end) if end > self.map.shown else None
        if start > self.map.shown:
            return
        with self._quietly():
            self.setTextCursor(self._cursor(start, end))
        if not scroll:
            self.verticalScrollBar().setValue(scroll_position)

    def _show_selection(self, source: object) -> None:
        if source is not self:
            self._place_cursor(self.source.selection.start, self.source.selection.end)

    def selected_range(self) -> tuple[int, int]:
        if self._awaited:
            return self._awaited
        cursor = self.textCursor()
        start, end = self.map.to_text(cursor.selectionStart()), self.map.to_text(cursor.selectionEnd())
        # Selecting to the end means the end of the text, even if some of it has yet to arrive.
        if start < end and end == self.map.shown:
            end = len(self.source.text)
        return start, end

    def _publish_selection(self) -> None:
        if not self._updating:
            self._awaited = None
            self.source.select_range(*self.selected_range(), self)

    def _adopt_change(self, position: int, _removed: int, added: int) -> None:
        """Copy into the source an edit that Qt made itself, as it does for a screen reader."""
        if self._updating:
            return
        # Qt's counts can run past the end, so the old end is worked out from how much the document grew.
        length = self.document().characterCount() - 1
        growth = length - self.map.to_editor(self.map.shown)
        new_end = min(position + added, length)
        old_end = new_end - growth
        old = self.map.displayed(self.source.text, position, old_end)
        new = self._held_between(position, new_end)
        if old == new:
            return
        # Qt overstates the range. What did not change is left out, or its stand-ins would become real text.
        head = commonprefix([old, new])
        tail = commonprefix([old[len(head) :][::-1], new[len(head) :][::-1]])
        start = self.map.to_text(position + utf16_length(head))
        end = self.map.to_text(old_end - utf16_length(tail))
        inserted = new[len(head) : len(new) - len(tail)]
        with self._quietly():
            self.map.replace(start, end, inserted, column=None)
            self.source.replace(start, end, inserted)
        if self.map.to_editor(self.map.shown) != length or FRAGILE.search(inserted):
            self._redisplay.start()

    def _held_between(self, editor_start: int, editor_end: int) -> str:
        """Return what Qt's document holds between two of its own positions."""
        cursor = QTextCursor(self.document())
        cursor.setPosition(editor_start)
        cursor.setPosition(editor_end, QTextCursor.MoveMode.KeepAnchor)
        return cursor.selectedText().replace("\u2029", "\n")

    def _show_afresh(self) -> None:
        """Fill Qt's document again, when it no longer holds the display form of the text."""
        with self._quietly():
            self.document().clear()
        self.map = DisplayMap()
        self._feed()
        self._show_selection(None)

    def replace_selection(self, text: str) -> None:
        start, end = self.selected_range()
        if self.isReadOnly():
            return
        if self.source.text[start:end] == text:
            # The source will see no change, but the caret should move as after any typing.
            self.source.select_range(end, end)
        self.source.replace(start, end, text)

    def _delete(self, move: QTextCursor.MoveOperation | None) -> None:
        """Delete the selection, or else as far as this move goes, or else one code point back."""
        start, end = self.selected_range()
        if start == end and move:
            cursor = self._cursor(start, end)
            cursor.movePosition(move)
            reached = self.map.to_text(cursor.position())
            start, end = sorted((start, reached))
        elif start == end:
            start = max(start - 1, 0)
        self.source.replace(start, end, "")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.feeding and event.matches(_Key.MoveToEndOfDocument):
            self.source.select_range(len(self.source.text), len(self.source.text))
        elif self.isReadOnly() or not self._edit_by_key(event):
            super().keyPressEvent(event)

    def _edit_by_key(self, event: QKeyEvent) -> bool:
        """Make the edit that this key asks for, and say whether it asks for one."""
        deletions = [move for key, move in _DELETIONS.items() if event.matches(key)]
        if event.matches(_Key.Undo):
            self.undo()
        elif event.matches(_Key.Redo):
            self.redo()
        elif event.matches(_Key.Cut):
            self.cut()
        elif deletions:
            self._delete(deletions[0])
        elif event.key() == Qt.Key.Key_Backspace:
            self._delete(None)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.replace_selection("\n")
        elif _types_text(event):
            self.replace_selection(event.text())
        else:
            return False
        return True

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        """Qt shows the text that is being composed; the finished text goes in as typing does."""
        if event.replacementLength() or not (event.commitString() or event.preeditString()):
            super().inputMethodEvent(event)
            return
        super().inputMethodEvent(QInputMethodEvent())  # An empty event clears what was being composed.
        self.replace_selection(event.commitString())
        if event.preeditString():
            super().inputMethodEvent(QInputMethodEvent(event.preeditString(), event.attributes()))

    def undo(self) -> None:
        self.source.undo()

    def redo(self) -> None:
        self.source.redo()

    def cut(self) -> None:
        self.copy()
        self.replace_selection("")

    def setPlainText(self, text: str) -> None:
        self.source.set_text(text)

    def insertPlainText(self, text: str) -> None:
        self.replace_selection(text)

    def createMimeDataFromSelection(self) -> QMimeData:
        start, end = self.selected_range()
        return clipboard.mime_for(self.source.text[start:end])

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        # Dropped files are the window's business.
        return source.hasText() and not any(url.isLocalFile() for url in source.urls())

    def insertFromMimeData(self, source: QMimeData) -> None:
        if text := clipboard.text_in(source):
            self.replace_selection(text)

    def dropEvent(self, event: QDropEvent) -> None:
        if self.isReadOnly() or not self.canInsertFromMimeData(event.mimeData()):
            event.ignore()
            return
        self.setTextCursor(self.cursorForPosition(event.position().toPoint()))
        self.insertFromMimeData(event.mimeData())
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.dragLeaveEvent(QDragLeaveEvent())  # or Qt goes on drawing its drop caret

    def context_menu(self) -> QMenu:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        edits = {"&Undo": self.undo, "&Redo": self.redo, "Cu&t": self.cut, "&Paste": self.paste}
        reads = {"&Copy": self.copy, "Select &All": self.selectAll}
        offered = reads if self.isReadOnly() else edits | reads
        for text, action in offered.items():
            basics.add_action(menu, text, action)
        return menu

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.context_menu().popup(event.globalPos())

"""Keys and pointer events that mean the same in every view of a document's tokens."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QHelpEvent, QInputEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QToolTip, QWidget

from inspector.gui.controls.basics import tooltip
from inspector.gui.document import Document
from inspector.gui.tokens.painting import token_tooltip


def extends_selection(event: QInputEvent) -> bool:
    return bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)


def step_by_key(document: Document, event: QKeyEvent) -> bool:
    """Move the selection if this key does, and say whether it did."""
    count = len(document.encoding)
    steps: dict[int, int] = {
        Qt.Key.Key_Left: -1,
        Qt.Key.Key_Right: 1,
        Qt.Key.Key_Home: -count,
        Qt.Key.Key_End: count,
    }
    if event.matches(QKeySequence.StandardKey.SelectAll):
        document.select_tokens(anchor=count, current=0)
    elif event.key() in steps:
        document.step(steps[event.key()], extend=extends_selection(event))
    else:
        return False
    return True


def follow_pointer(view: QWidget, document: Document, event: QEvent, note: str = "") -> bool:
    """End the hover when the pointer leaves, and show the hovered token's tooltip with the note under it.

    Say whether the event was handled, so that the view should not pass it on.
    """
    if event.type() == QEvent.Type.Leave:
        document.set_hover(None)
    if event.type() != QEvent.Type.ToolTip or not isinstance(event, QHelpEvent):
        return False
    tip = tooltip(note)
    if document.pipeline and document.hover is not None:
        token_id = int(document.encoding.ids[document.hover])
        tip = token_tooltip(document.pipeline.vocabulary, token_id) + tip
    QToolTip.showText(event.globalPos(), tip, view)  # With no text, it hides.
    return True

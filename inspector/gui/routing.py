"""What Find, Export and the Edit menu act on: the widget that has the focus, or else the page's main thing.

A widget takes part by having a method `export()`, or `start_search()`, which says whether it has begun one.
"""

from collections.abc import Callable, Iterable
from typing import Protocol, TypeVar, runtime_checkable

from PySide6.QtCore import QEvent
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QAbstractItemView,
    QAbstractScrollArea,
    QAbstractSpinBox,
    QApplication,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QWidget,
)

from inspector.gui.editor.exact_edit import ExactEdit
from inspector.gui.page import Page
from inspector.gui.session import Session

Key = QKeySequence.StandardKey
_W = TypeVar("_W", bound=QWidget)
_READING_KEYS = (Key.Copy, Key.SelectAll)
_HISTORY_KEYS = (Key.Undo, Key.Redo)


@runtime_checkable
class Exporter(Protocol):
    def export(self) -> None: ...
    def accessibleName(self) -> str: ...


@runtime_checkable
class Searcher(Protocol):
    def start_search(self) -> bool: ...
    def accessibleName(self) -> str: ...


def _largest_first(widgets: Iterable[_W]) -> list[_W]:
    shown = [widget for widget in widgets if widget.isVisible() and widget.isEnabled()]
    return sorted(shown, key=lambda widget: widget.width() * widget.height(), reverse=True)


def _key_press(key: Key) -> QKeyEvent:
    combination = QKeySequence(key)[0]  # type: ignore[index]
    return QKeyEvent(QEvent.Type.KeyPress, combination.key(), combination.keyboardModifiers())


def _field_can(field: QLineEdit | QPlainTextEdit, key: Key) -> bool:
    has_selection = (
        field.hasSelectedText() if isinstance(field, QLineEdit) else field.textCursor().hasSelection()
    )
    if key in (Key.Copy, Key.Cut) and not has_selection:
        return False
    return key in _READING_KEYS or not field.isReadOnly()


def _takes_history_key(widget: QWidget | None, key: Key) -> bool:
    if isinstance(widget, QLineEdit):
        return widget.isUndoAvailable() if key == Key.Undo else widget.isRedoAvailable()
    return isinstance(widget, QPlainTextEdit) and not widget.isReadOnly()


class Router:
    """The finder of each command's target on the current page."""

    def __init__(self, session: Session, current_page: Callable[[], Page]) -> None:
        self._session = session
        self._current_page = current_page

    def _focused(self) -> QWidget | None:
        # This is the last widget of the page to have had the focus, which a menu or the sidebar may hold now.
        focused = self._current_page().focusWidget()
        return focused if focused and focused.isVisible() else None

    def _candidates(self) -> list[QWidget]:
        """Return the widgets from the focused one up to the page, and then all that the page shows."""
        page = self._current_page()
        chain = []
        widget = self._focused()
        while widget is not None and widget is not page:
            chain.append(widget)
            widget = widget.parentWidget()
        return [*chain, page, *_largest_first(page.findChildren(QWidget))]

    def exporter(self) -> Exporter | None:
        return next((widget for widget in self._candidates() if isinstance(widget, Exporter)), None)

    def searchers(self) -> list[Searcher]:
        return [widget for widget in self._candidates() if isinstance(widget, Searcher)]

    def export(self) -> None:
        if exporter := self.exporter():
            exporter.export()
        else:
            self._session.told.emit("This page has nothing to export.")

    def start_search(self) -> bool:
        return any(searcher.start_search() for searcher in self.searchers())

    def _main_view(self, key: Key) -> QWidget | None:
        """Return what takes a key that the focused widget has no use for. Only the text is ever edited so."""
        page = self._current_page()
        panes = [edit for edit in page.findChildren(ExactEdit) if edit.source is self._session.document]
        views: list[QWidget] = [*_largest_first(panes)]
        if key in _READING_KEYS:
            scrolling = _largest_first(page.findChildren(QAbstractScrollArea))
            views += [view for view in scrolling if isinstance(view, QAbstractItemView | QPlainTextEdit)]
        return views[0] if views else None

    def edit_for(self, key: Key) -> str:
        """Name the checkpoint's edit that Undo or Redo would act on. A text that is being typed comes first."""
        focused = self._focused()
        editing = self._session.editing
        if key not in _HISTORY_KEYS or _takes_history_key(focused, key):
            return ""
        return editing.undo_title if key == Key.Undo else editing.redo_title

    def _step_through_edits(self, key: Key) -> bool:
        if not self.edit_for(key):
            return False
        if key == Key.Undo:
            self._session.editing.undo()
        else:
            self._session.editing.redo()
        return True

    def can_press(self, key: Key) -> bool:
        """Say whether an item of the Edit menu has anything to act on."""
        if self.edit_for(key):
            return True
        focused = self._focused()
        if isinstance(focused, QAbstractSpinBox):
            focused = focused.findChild(QLineEdit)
        if isinstance(focused, QLineEdit | QPlainTextEdit):
            return _field_can(focused, key)
        if key in _READING_KEYS and isinstance(focused, QLabel):
            return key == Key.SelectAll or focused.hasSelectedText()
        return self._main_view(key) is not None

    def press(self, key: Key) -> None:
        """Do what an item of the Edit menu says, by way of its key, which each view handles in its own way."""
        if self._step_through_edits(key):
            return
        event = _key_press(key)
        focused = self._focused()
        handled = focused is not None and QApplication.sendEvent(focused, event) and event.isAccepted()
        if not handled:
            self._press_in_main_view(key)

    def take_unused_key(self, event: QKeyEvent) -> bool:
        """Act on an Undo, Redo, Copy or Select All that no widget wanted. Say whether it was one."""
        if any(event.matches(key) and self._step_through_edits(key) for key in _HISTORY_KEYS):
            return True
        return any(event.matches(key) and self._press_in_main_view(key) for key in _READING_KEYS)

    def _press_in_main_view(self, key: Key) -> bool:
        view = self._main_view(key)
        if view is not None:
            view.keyPressEvent(_key_press(key))  # An event that was sent could come back to the window.
        return view is not None

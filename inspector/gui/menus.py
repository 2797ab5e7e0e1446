"""The menu bar. Everything in the window can be reached from here, by keyboard."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QActionGroup, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QCheckBox, QMenu, QMenuBar, QWidget

from inspector.gui import dialogs
from inspector.gui.controls.basics import add_action
from inspector.gui.library_menu import list_sources
from inspector.gui.opener import Opener
from inspector.gui.page_table import PAGE_ROWS
from inspector.gui.pages.inspect.page import InspectPage
from inspector.gui.picker import Picker
from inspector.gui.saving import SaveMenu
from inspector.gui.session import Session

_Key = QKeySequence.StandardKey
_THEME_TITLES = {"system": "&System Colours", "light": "&Light", "dark": "&Dark"}
_KEYS_HELP = """\
Escape: move between the text and its tokens
Arrows, Home, End: step through the tokens; with Shift, select several
Alt+Left, Alt+Right: step through the tokens while typing
Ctrl+C, Ctrl+V among the tokens: copy IDs, or paste IDs to decode
Ctrl+1, Ctrl+2 …: change page
Ctrl+F: search the text, the merges or the vocabulary; F3, Shift+F3: next and previous place
Enter on a row or in a tree: go to it

The menus show the rest."""


class MenuBar(QMenuBar):
    """The window's menus. Its signals ask for the few things that only the window can do."""

    search_requested = Signal()
    theme_chosen = Signal(str)
    keep_text_toggled = Signal(bool)

    def __init__(
        self, window: QWidget, session: Session, *, inspect: InspectPage, picker: Picker, opener: Opener
    ) -> None:
        super().__init__(window)
        self._window = window
        self._session = session
        self._inspect = inspect
        self._picker = picker
        self._opener = opener
        self._fill_file_menu(self.addMenu("&File"))
        self._fill_edit_menu(self.addMenu("&Edit"))
        self._fill_view_menu(self.addMenu("&View"))
        self.addMenu(inspect.samples)
        self._fill_help_menu(self.addMenu("&Help"))

    def _fill_file_menu(self, menu: QMenu) -> None:
        session = self._session
        add_action(menu, "&Open Tokenizer…", self._opener.choose_tokenizer, _Key.Open)
        add_action(menu, "Open Tokenizer &Folder…", self._opener.choose_tokenizer_folder, "Ctrl+Shift+O")
        add_action(menu, "Open from the &Hub…", self._picker.choices.ask_for_hub_id)
        add_action(menu, "&Library", self._picker.showMenu, "Ctrl+L")
        add_action(menu, "Open &Text…", self._opener.choose_text, "Ctrl+T")
        recent = menu.addMenu("Open &Recent")
        recent.aboutToShow.connect(lambda: self._list_recent(recent))
        add_action(menu, "R&eload", session.reload, "F5")
        menu.addSeparator()
        menu.addMenu(SaveMenu("&Save Tokenizer As", self._window, session, lambda: session.checkpoint))
        menu.addMenu(self._inspect.transfer.export_menu)
        menu.addSeparator()
        keep_text = add_action(
            menu, "&Keep the Text Between Runs", lambda: self.keep_text_toggled.emit(keep_text.isChecked())
        )
        keep_text.setCheckable(True)
        keep_text.setChecked(session.settings.keep_text)
        menu.addSeparator()
        add_action(menu, "&Quit", self._window.close, "Ctrl+Q")

    def _list_recent(self, menu: QMenu) -> None:
        settings = self._session.settings
        menu.clear()
        list_sources(menu, settings.recent_tokenizers, self._session.open_tokenizer)
        menu.addSeparator()
        list_sources(menu, settings.recent_texts, lambda source: self._opener.open_text(Path(source)))
        if menu.isEmpty():
            menu.addAction("Nothing yet").setEnabled(False)

    def _fill_edit_menu(self, menu: QMenu) -> None:
        pane = self._inspect.text
        for title, key, in_pane in (
            ("&Undo", _Key.Undo, pane.undo),
            ("&Redo", _Key.Redo, pane.redo),
            ("Cu&t", _Key.Cut, pane.cut),
            ("&Copy", _Key.Copy, pane.copy),
            ("&Paste", _Key.Paste, pane.paste),
            ("Select &All", _Key.SelectAll, pane.selectAll),
        ):
            # The key is shown but is not made a shortcut, because each view handles it in its own way.
            key_name = QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText)
            add_action(menu, f"{title}\t{key_name}", partial(_press_key, key, if_ignored=in_pane))
        menu.addSeparator()
        menu.addActions(self._inspect.transfer.copy_menu.actions())
        add_action(menu, "&Decode IDs…", self._inspect.transfer.ask_for_ids, "Ctrl+D")
        menu.addSeparator()
        add_action(menu, "&Find", self.search_requested.emit, _Key.Find)
        add_action(menu, "&Next Token", lambda: self._session.document.step(1), "Alt+Right")
        add_action(menu, "Pre&vious Token", lambda: self._session.document.step(-1), "Alt+Left")

    def _fill_view_menu(self, menu: QMenu) -> None:
        session = self._session
        for row in PAGE_ROWS.values():
            add_action(menu, row.title, partial(session.page_requested.emit, row.name), row.shortcut)
        menu.addSeparator()
        for number, view in enumerate(self._inspect.views, 1):
            add_action(menu, f"Tokens as {view}", partial(self._inspect.show_view, view), f"Alt+{number}")
        _mirror_check_box(menu, "Show &Whitespace", self._inspect.whitespace, "Ctrl+Shift+W")
        _mirror_check_box(menu, "&Parse Special Tokens", self._inspect.parse_special, "Ctrl+Shift+P")
        menu.addSeparator()
        add_action(menu, "Zoom &In", lambda: session.zoom_by(1), "Ctrl++ Ctrl+=")
        add_action(menu, "Zoom &Out", lambda: session.zoom_by(-1), "Ctrl+-")
        add_action(menu, "&Actual Size", lambda: session.zoom_by(-session.settings.zoom), "Ctrl+0")
        menu.addSeparator()
        themes = QActionGroup(menu)
        for name, title in _THEME_TITLES.items():
            action = add_action(menu, title, partial(self.theme_chosen.emit, name))
            themes.addAction(action)
            action.setCheckable(True)
            action.setChecked(session.settings.theme == name)

    def _fill_help_menu(self, menu: QMenu) -> None:
        add_action(menu, "&Keyboard", lambda: dialogs.inform(self._window, "Keyboard", _KEYS_HELP), "F1")
        add_action(menu, "&About", self._show_about)

    def _show_about(self) -> None:
        from importlib.metadata import version  # slow to import, and seldom needed

        about = "A debugger for LLM tokenizers. Your text never leaves this machine."
        dialogs.inform(self._window, "About", f"Token Inspector {version('token-inspector')}\n{about}")


def _press_key(key: QKeySequence.StandardKey, *, if_ignored: Callable[[], object]) -> None:
    """Send a key to the widget that has the keyboard, and call `if_ignored` if it has no use for it."""
    combination = QKeySequence(key)[0]  # type: ignore[index]
    press = QKeyEvent(QEvent.Type.KeyPress, combination.key(), combination.keyboardModifiers())
    focused = QApplication.focusWidget()
    handled = focused is not None and QApplication.sendEvent(focused, press) and press.isAccepted()
    if not handled:
        if_ignored()


def _mirror_check_box(menu: QMenu, title: str, box: QCheckBox, shortcut: str) -> None:
    """Add an item that toggles a check box and always shows its state."""
    action = add_action(menu, title, box.toggle, shortcut)
    action.setCheckable(True)
    action.setChecked(box.isChecked())
    box.toggled.connect(action.setChecked)

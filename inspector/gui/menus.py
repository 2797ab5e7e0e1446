"""The menu bar. Everything in the window can be reached from here, by keyboard."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent
from PySide6.QtGui import QActionGroup, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QCheckBox, QMenu

from inspector.gui import dialogs
from inspector.gui.controls.basics import add_action
from inspector.gui.library_menu import list_sources
from inspector.gui.saving import SaveMenu
from inspector.gui.startup import PAGES

if TYPE_CHECKING:
    from inspector.gui.window import Window

_Key = QKeySequence.StandardKey
_KEYS_HELP = """\
Escape: move between the text and its tokens
Arrows, Home, End: step through the tokens; with Shift, select several
Alt+Left, Alt+Right: step through the tokens while typing
Ctrl+C, Ctrl+V among the tokens: copy IDs, or paste IDs to decode
Ctrl+1, Ctrl+2 …: change page
Ctrl+F: search the text, the merges or the vocabulary; F3, Shift+F3: next and previous place
Enter on a row or in a tree: go to it

The menus show the rest."""


def build(window: "Window") -> None:
    bar = window.menuBar()
    _file(window, bar.addMenu("&File"))
    _edit(window, bar.addMenu("&Edit"))
    _view(window, bar.addMenu("&View"))
    bar.addMenu(window.inspect.samples)
    help_menu = bar.addMenu("&Help")
    add_action(help_menu, "&Keyboard", lambda: dialogs.inform(window, "Keyboard", _KEYS_HELP), "F1")
    add_action(help_menu, "&About", lambda: _about(window))


def _about(window: "Window") -> None:
    from importlib.metadata import version  # slow to import, and seldom needed

    about = "A debugger for LLM tokenizers. Your text never leaves this machine."
    dialogs.inform(window, "About", f"Token Inspector {version('token-inspector')}\n{about}")


def _file(window: "Window", menu: QMenu) -> None:
    add_action(menu, "&Open Tokenizer…", window.choose_tokenizer, _Key.Open)
    add_action(menu, "Open Tokenizer &Folder…", window.choose_tokenizer_folder, "Ctrl+Shift+O")
    add_action(menu, "Open from the &Hub…", window.picker.choices.ask_for_hub_id)
    add_action(menu, "&Library", window.picker.showMenu, "Ctrl+L")
    add_action(menu, "Open &Text…", window.choose_text, "Ctrl+T")
    recent = menu.addMenu("Open &Recent")
    recent.aboutToShow.connect(lambda: _list_recent(window, recent))
    menu.addSeparator()
    menu.addMenu(SaveMenu("&Save Tokenizer As", window, window.session, lambda: window.session.checkpoint))
    menu.addMenu(window.inspect.transfer.export_menu)
    menu.addSeparator()
    keep = add_action(menu, "&Keep the Text Between Runs", lambda: window.keep_text(keep.isChecked()))
    keep.setCheckable(True)
    keep.setChecked(window.session.settings.keep_text)
    menu.addSeparator()
    add_action(menu, "&Quit", window.close, "Ctrl+Q")


def _list_recent(window: "Window", menu: QMenu) -> None:
    session = window.session
    menu.clear()
    list_sources(menu, session.settings.recent_tokenizers, session.open_tokenizer)
    menu.addSeparator()
    list_sources(menu, session.settings.recent_texts, lambda source: window.open_text(Path(source)))
    if menu.isEmpty():
        menu.addAction("Nothing yet").setEnabled(False)


def _to_focused(window: "Window", method: str, key: QKeySequence.StandardKey) -> None:
    """Do what the key would do in the view that has the keyboard, or else in the text pane."""
    keys = QKeySequence(key)[0]  # type: ignore[index]
    press, focused = (
        QKeyEvent(QEvent.Type.KeyPress, keys.key(), keys.keyboardModifiers()),
        QApplication.focusWidget(),
    )
    if not (focused and QApplication.sendEvent(focused, press) and press.isAccepted()):
        getattr(window.inspect.text, method)()


def _edit(window: "Window", menu: QMenu) -> None:
    # The keys are only shown here. Each view handles them in its own way.
    for text, method, key in (
        ("&Undo", "undo", _Key.Undo),
        ("&Redo", "redo", _Key.Redo),
        ("Cu&t", "cut", _Key.Cut),
        ("&Copy", "copy", _Key.Copy),
        ("&Paste", "paste", _Key.Paste),
        ("Select &All", "selectAll", _Key.SelectAll),
    ):
        keys = QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText)
        add_action(menu, f"{text}\t{keys}", partial(_to_focused, window, method, key))
    menu.addSeparator()
    menu.addActions(window.inspect.transfer.copy_menu.actions())
    add_action(menu, "&Decode IDs…", window.inspect.transfer.ask_for_ids, "Ctrl+D")
    menu.addSeparator()
    add_action(menu, "&Find", window.search, _Key.Find)
    add_action(menu, "&Next Token", lambda: window.session.document.step(1), "Alt+Right")
    add_action(menu, "Pre&vious Token", lambda: window.session.document.step(-1), "Alt+Left")


def _mirror(menu: QMenu, text: str, box: QCheckBox, shortcut: str) -> None:
    action = add_action(menu, text, box.toggle, shortcut)
    action.setCheckable(True)
    action.setChecked(box.isChecked())
    box.toggled.connect(action.setChecked)


def _view(window: "Window", menu: QMenu) -> None:
    session = window.session
    for number, name in enumerate(PAGES, 1):
        add_action(menu, name.capitalize(), partial(window.show_page, name), f"Ctrl+{number}")
    menu.addSeparator()
    for number, name in enumerate(window.inspect.views, 1):
        add_action(menu, f"Tokens as {name}", partial(window.inspect.show_view, name), f"Alt+{number}")
    _mirror(menu, "Show &Whitespace", window.inspect.whitespace, "Ctrl+Shift+W")
    _mirror(menu, "&Parse Special Tokens", window.inspect.parse_special, "Ctrl+Shift+P")
    menu.addSeparator()
    add_action(menu, "Zoom &In", lambda: session.zoom_by(1), "Ctrl++ Ctrl+=")
    add_action(menu, "Zoom &Out", lambda: session.zoom_by(-1), "Ctrl+-")
    add_action(menu, "&Actual Size", lambda: session.zoom_by(-session.settings.zoom), "Ctrl+0")
    menu.addSeparator()
    group = QActionGroup(menu)
    for name, text in (("system", "&System Colours"), ("light", "&Light"), ("dark", "&Dark")):
        action = group.addAction(add_action(menu, text, partial(window.set_theme, name)))
        action.setCheckable(True)
        action.setChecked(session.settings.theme == name)

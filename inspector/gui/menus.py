"""The menu bar. Everything in the window can be reached from here, by keyboard."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QCheckBox, QMenu, QMenuBar, QWidget

from inspector.display import harmless, shortened
from inspector.gui import dialogs
from inspector.gui.controls.basics import add_action, caption
from inspector.gui.editing.saver import Saver
from inspector.gui.header import PALETTE_SHORTCUT
from inspector.gui.library_menu import list_sources
from inspector.gui.opener import Opener
from inspector.gui.page_table import PAGE_ROWS
from inspector.gui.pages.inspect.page import InspectPage
from inspector.gui.picker import Picker
from inspector.gui.routing import Exporter, Key, Router, Searcher
from inspector.gui.saving import SaveMenu
from inspector.gui.session import Session

_THEME_TITLES = {"system": "&System Colours", "light": "&Light", "dark": "&Dark"}
_EDIT_TITLES = {
    Key.Undo: "&Undo",
    Key.Redo: "&Redo",
    Key.Cut: "Cu&t",
    Key.Copy: "&Copy",
    Key.Paste: "&Paste",
    Key.SelectAll: "Select &All",
}
_EXPORT_TITLE = "E&xport…"
_FIND_TITLE = "&Find"


class MenuBar(QMenuBar):
    """The window's menus. Its signals ask for the few things that only the window can do."""

    search_requested = Signal()
    palette_requested = Signal()
    help_requested = Signal(str)  # a place in docs/
    presentation_toggled = Signal()
    theme_chosen = Signal(str)
    keep_text_toggled = Signal(bool)

    def __init__(
        self,
        window: QWidget,
        session: Session,
        *,
        inspect: InspectPage,
        picker: Picker,
        opener: Opener,
        router: Router,
        saver: Saver,
    ) -> None:
        super().__init__(window)
        self._window = window
        self._session = session
        self._inspect = inspect
        self._picker = picker
        self._opener = opener
        self._router = router
        self._saver = saver
        self._edit_actions: dict[Key, QAction] = {}
        self._fill_file_menu(self.addMenu("&File"))
        self._fill_edit_menu(self.addMenu("&Edit"))
        self._fill_view_menu(self.addMenu("&View"))
        self.addMenu(inspect.samples)
        self._fill_help_menu(self.addMenu("&Help"))
        window.addActions(self.actions())  # The shortcuts then work in a presentation, which hides this bar.

    def _name_export(self) -> None:
        exporter = self._router.exporter()
        self.export.setEnabled(exporter is not None)
        if exporter:
            self.export.setText(f"E&xport “{self._name_of(exporter)}”…")

    def _name_edits(self) -> None:
        for key, action in self._edit_actions.items():
            action.setEnabled(self._router.can_press(key))
            action.setText(_edit_title(key, self._router.edit_for(key)))
        if searchers := self._router.searchers():
            self.find_here.setText(f"&Find in “{self._name_of(searchers[0])}”")

    def _name_of(self, target: Exporter | Searcher) -> str:
        return caption(target.accessibleName() or PAGE_ROWS[self._session.settings.page].title)

    def _forget_targets(self) -> None:
        """Make the items general again. The focus moves on while they are hidden, and their keys must work."""
        self.export.setText(_EXPORT_TITLE)
        self.find_here.setText(_FIND_TITLE)
        self.export.setEnabled(True)
        for key, action in self._edit_actions.items():
            action.setEnabled(True)
            action.setText(_edit_title(key))

    def _fill_file_menu(self, menu: QMenu) -> None:
        session = self._session
        add_action(menu, "&Open Tokenizer…", self._opener.choose_tokenizer, Key.Open)
        add_action(menu, "Open Tokenizer &Folder…", self._opener.choose_tokenizer_folder, "Ctrl+Shift+O")
        add_action(menu, "Open from the &Hub…", self._picker.choices.ask_for_hub_id)
        add_action(menu, "&Library", self._picker.showMenu, "Ctrl+L")
        add_action(menu, "Open &Text…", self._opener.choose_text, "Ctrl+T")
        recent = menu.addMenu("Open &Recent")
        recent.aboutToShow.connect(lambda: self._list_recent(recent))
        add_action(menu, "R&eload", session.reload, "F5")
        menu.addSeparator()
        add_action(menu, "&Save…", self._saver.save, Key.Save)
        add_action(menu, "Save &As…", self._saver.save_as, "Ctrl+Shift+S")
        menu.addMenu(SaveMenu("Save in a For&mat", self._window, session, lambda: session.checkpoint))
        add_action(menu, "Restore the &Backup…", self._saver.restore)
        menu.addSeparator()
        self.export = add_action(menu, _EXPORT_TITLE, self._router.export, "Ctrl+E")
        menu.addMenu("Export the Text's Toke&ns").addActions(self._inspect.transfer.export_menu.actions())
        menu.aboutToShow.connect(self._name_export)
        menu.aboutToHide.connect(self._forget_targets)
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
        for key in _EDIT_TITLES:
            self._edit_actions[key] = add_action(menu, _edit_title(key), partial(self._router.press, key))
        menu.aboutToShow.connect(self._name_edits)
        menu.aboutToHide.connect(self._forget_targets)
        menu.addSeparator()
        menu.addActions(self._inspect.transfer.copy_menu.actions())
        add_action(menu, "&Decode IDs…", self._inspect.transfer.ask_for_ids, "Ctrl+D")
        add_action(menu, "S&horten the Text", partial(self._inspect.show_rewrites, True))
        menu.addSeparator()
        self.find_here = add_action(menu, _FIND_TITLE, self.search_requested.emit, Key.Find)
        add_action(menu, "Find An&ything…", self.palette_requested.emit, PALETTE_SHORTCUT)
        add_action(menu, "&Next Token", lambda: self._session.document.step(1), "Alt+Right")
        add_action(menu, "Pre&vious Token", lambda: self._session.document.step(-1), "Alt+Left")

    def _fill_view_menu(self, menu: QMenu) -> None:
        session = self._session
        for row in PAGE_ROWS.values():
            action = add_action(menu, row.title, partial(session.page_requested.emit, row.name), row.shortcut)
            action.setData(row.name)
        menu.addSeparator()
        for number, view in enumerate(self._inspect.views, 1):
            add_action(menu, f"Tokens as {view}", partial(self._inspect.show_view, view), f"Alt+{number}")
        _mirror_check_box(menu, "Show &Whitespace", self._inspect.whitespace, "Ctrl+Shift+W")
        _mirror_check_box(menu, "&Parse Special Tokens", self._inspect.parse_special, "Ctrl+Shift+P")
        menu.addSeparator()
        add_action(menu, "Zoom &In", lambda: session.zoom_by(1), "Ctrl++ Ctrl+=")
        add_action(menu, "Zoom &Out", lambda: session.zoom_by(-1), "Ctrl+-")
        add_action(menu, "&Actual Size", lambda: session.zoom_by(-session.settings.zoom), "Ctrl+0")
        self.presentation = add_action(menu, "P&resentation", self.presentation_toggled.emit, "F11")
        self.presentation.setCheckable(True)
        menu.addSeparator()
        themes = QActionGroup(menu)
        for name, title in _THEME_TITLES.items():
            action = add_action(menu, title, partial(self.theme_chosen.emit, name))
            themes.addAction(action)
            action.setCheckable(True)
            action.setChecked(session.settings.theme == name)

    def _fill_help_menu(self, menu: QMenu) -> None:
        add_action(menu, "&Manual", partial(self.help_requested.emit, "window.md"), "F1")
        add_action(menu, "&Glossary", partial(self.help_requested.emit, "glossary.md"))
        add_action(menu, "&Keyboard", partial(self.help_requested.emit, "window.md#keys"))
        menu.addSeparator()
        add_action(menu, "&About", self._show_about)

    def _show_about(self) -> None:
        from importlib.metadata import version  # slow to import, and seldom needed

        about = "A debugger for LLM tokenizers. Your text never leaves this machine."
        dialogs.inform(self._window, "About", f"Token Inspector {version('token-inspector')}\n{about}")


def _edit_title(key: Key, edit: str = "") -> str:
    """The key is shown but is not made a shortcut, because each view handles it in its own way."""
    key_name = QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText)
    named = f": {caption(harmless(shortened(edit, 60)))}" if edit else ""
    return f"{_EDIT_TITLES[key]}{named}\t{key_name}"


def _mirror_check_box(menu: QMenu, title: str, box: QCheckBox, shortcut: str) -> None:
    """Add an item that toggles a check box and always shows its state."""
    action = add_action(menu, title, box.toggle, shortcut)
    action.setCheckable(True)
    action.setChecked(box.isChecked())
    box.toggled.connect(action.setChecked)

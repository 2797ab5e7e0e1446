"""The main window: the picker above, the sidebar and a page in the middle, the counts below."""

from collections.abc import Callable
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QGuiApplication,
    QIcon,
    QKeyEvent,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QApplication, QMainWindow, QWidget

from inspector import paths
from inspector.display import harmless
from inspector.errors import InspectorError
from inspector.gui import theme
from inspector.gui.collector import Collector
from inspector.gui.controls import basics, clipboard
from inspector.gui.controls.toast import Toast
from inspector.gui.editing.saver import Saver
from inspector.gui.figure_dialog import FigureDialog
from inspector.gui.header import Header
from inspector.gui.jobs import Jobs
from inspector.gui.menus import MenuBar
from inspector.gui.opener import Opener
from inspector.gui.page import Page
from inspector.gui.page_stack import PageStack
from inspector.gui.pages.inspect.page import InspectPage
from inspector.gui.reload_offer import ReloadOffer
from inspector.gui.restore import Restorer
from inspector.gui.routing import Router
from inspector.gui.session import Session
from inspector.gui.settings import Store
from inspector.gui.sidebar import Sidebar
from inspector.gui.startup import PAGES, Request
from inspector.gui.status_bar import StatusBar

if TYPE_CHECKING:
    from inspector.chat.conversations import Conversation
    from inspector.chat.setup import Setup
    from inspector.gui.help.dialog import HelpDialog
    from inspector.gui.palette.view import Palette

_FOLD_BELOW_WIDTH = 1200  # In a narrower window, the pages need the room of the sidebar's titles.
_SMALLEST_SIZE = QSize(1000, 600)  # that every page fits, without the menus and the notes
_MIN_PRESENTATION_SCALE = 1.1
_MAX_PRESENTATION_SCALE = 1.6


def _presentation_scale(screen: QSize) -> float:
    """Return the enlargement that fills a screen and still leaves the pages the room that they need."""
    fitting = min(screen.width() / _SMALLEST_SIZE.width(), screen.height() / _SMALLEST_SIZE.height())
    return min(max(fitting, _MIN_PRESENTATION_SCALE), _MAX_PRESENTATION_SCALE)


class Window(QMainWindow):
    """The main window. It owns the session, builds each page when it is first shown, and passes requests to it."""

    def __init__(self, store: Store, request: Request) -> None:
        super().__init__()
        self._collector = Collector(self)
        self.session = Session(self, store.load())
        settings = self.session.settings
        settings.theme = request.theme or settings.theme
        self._restyle()
        # This is connected before any page, so that each finds the new colours and sizes in place.
        self.session.appearance_changed.connect(self._restyle)
        self.setWindowTitle("Token Inspector")
        self.setWindowIcon(QIcon(str(paths.resources() / "icon.svg")))
        self.setAcceptDrops(True)
        # A picture for the manual is the same size on any screen.
        size = QSize(1280, 800)
        self.resize(size if request.screenshot else size.boundedTo(self.screen().availableSize()))

        self.opener = Opener(self, self.session)
        self.saver = Saver(self, self.session)
        self.inspect = InspectPage(self.session)
        self._pages: dict[str, Page] = {"inspect": self.inspect}
        self.router = Router(self.session, lambda: self.page(settings.page))
        self._lay_out()
        self._add_menus()
        self._connect()
        self.restorer = Restorer(self, self.session, store)
        self.restorer.restore(text=request.text_file is None)
        last_page = settings.page if settings.page in PAGES else "inspect"
        self.show_page(request.page or last_page)
        if request.text_file:
            self.session.open_text(request.text_file)
        self.message.say(store.problem, error=True)

        source = request.tokenizer or settings.tokenizer
        # The saved preset belongs to the saved tokenizer, and not to one that the request names.
        saved_preset = "" if request.tokenizer else settings.preset
        self._first_opening: Callable[[], None] | None = partial(
            self.session.open_tokenizer, source, request.preset or saved_preset
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        # The tokenizer's thread would compete with the first paint for the GIL, so it starts after.
        if self._first_opening:
            self._opening_timer.start()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_sidebar()

    def _fit_sidebar(self) -> None:
        is_narrow = self.width() < self.session.zoomed(_FOLD_BELOW_WIDTH)
        self.sidebar.fit(folded=is_narrow or self.session.presenting)

    def _open_first(self) -> None:
        """Open the tokenizer that the window starts with, unless the user has been quicker."""
        open_tokenizer = self._first_opening
        self._first_opening = None
        if open_tokenizer and not (self.session.opened or self.session.opening.busy):
            open_tokenizer()

    def _lay_out(self) -> None:
        self.header = Header(self.session, self.opener, self.saver)
        self.picker = self.header.picker
        body = self._make_body()
        centre = QWidget()
        layout = basics.column(centre, self.header, spacing=0)
        self.sidebar = Sidebar(self.session)
        middle = basics.row(self.sidebar, body)
        middle.setSpacing(0)
        layout.addLayout(middle, stretch=1)
        self.setCentralWidget(centre)
        self.message = Toast(body)
        self.status = StatusBar(self.session)
        self.setStatusBar(self.status)

    def _make_body(self) -> QWidget:
        """Return the pages, under a line of notes on the open tokenizer."""
        self.stack = PageStack()
        self.stack.add(self.inspect)
        self.notes = basics.Elided("muted")
        self._review = basics.tool_button("Review or change", partial(self.show_page, "summary"), "link")
        self._review.hide()
        notes_row = basics.row(self.notes, self._review)
        notes_row.setStretchFactor(self.notes, 1)
        self.reload_offer = ReloadOffer(self.session)
        body = QWidget()
        layout = basics.column(body, self.reload_offer, notes_row)
        layout.addWidget(self.stack, stretch=1)
        layout.setContentsMargins(10, 8, 10, 10)
        return body

    def _add_menus(self) -> None:
        menus = self.menus = MenuBar(
            self,
            self.session,
            inspect=self.inspect,
            picker=self.picker,
            opener=self.opener,
            router=self.router,
            saver=self.saver,
        )
        menus.palette_requested.connect(self.find_anything)
        menus.help_requested.connect(self.show_help)
        menus.presentation_toggled.connect(lambda: self.present(not self.session.presenting))
        menus.search_requested.connect(self.search)
        menus.theme_chosen.connect(self.set_theme)
        menus.keep_text_toggled.connect(self.keep_text)
        self.setMenuBar(menus)

    def _connect(self) -> None:
        self._focus_timer = basics.delayed(self, 0, self._outline_focused_panel)
        self._opening_timer = basics.delayed(self, 0, self._open_first)
        self.session.appearance_changed.connect(self._fit_sidebar)
        self.header.search_requested.connect(self.find_anything)
        self.header.help_requested.connect(lambda: self.show_help("window.md"))
        self.header.leave_requested.connect(lambda: self.present(False))
        self.session.page_requested.connect(self.show_page)
        self.session.comparison_requested.connect(self._compare_with)
        self.session.data_requested.connect(self._check_data)
        self.session.conversation_requested.connect(self._chat_about)
        self.session.merge_requested.connect(lambda rule: self.page("merges").reveal(rule))
        self.session.token_requested.connect(lambda token: self.page("vocabulary").reveal(token))
        self.session.embedding_requested.connect(lambda token: self.page("embeddings").reveal(token))
        self.session.corpus_places_requested.connect(lambda token: self.page("corpus").reveal(token))
        self.session.figure_requested.connect(lambda figure: FigureDialog(self, self.session, figure).open())
        self.session.tokenizer_changed.connect(self._describe_tokenizer)
        self.session.editing.changed.connect(self._show_title)
        self.session.lesson_requested.connect(lambda: self.page("train").reveal(0))
        self.session.problem.connect(self._show_problem)
        self.session.told.connect(self.message.say)
        self.session.document.text_changed.connect(self.message.outdate)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system_colours)
        if isinstance(application := QApplication.instance(), QApplication):
            application.focusChanged.connect(self._follow_focus)

    @property
    def busy(self) -> bool:
        """Whether anything on screen is still waiting for its results."""
        return (
            self._first_opening is not None
            or any(jobs.busy for jobs in self.findChildren(Jobs))
            or self.status.busy
            or self.reload_offer.busy
            or any(page.busy for page in self._pages.values())
        )

    def page(self, name: str) -> Page:
        """Return a page. It is imported and built on first use, which keeps the start quick."""
        if name not in self._pages:
            module = import_module(f"inspector.gui.pages.{name}.page")
            page_class = getattr(module, f"{name.capitalize()}Page")
            page = page_class(self.session)
            self._pages[name] = page
            self.stack.add(page)
            self.restorer.restore_sizes(page)
        return self._pages[name]

    def show_page(self, name: str) -> None:
        page = self.page(name)
        self.stack.bring_up(page)
        self.sidebar.mark(name)
        self.session.settings.page = name
        self.status.show_counts(page.about_the_text)
        page.focus_main()

    def _compare_with(self, source: str) -> None:
        self.page("compare").take_tokenizer(source)
        self.show_page("compare")

    def _check_data(self, sources: tuple[str, ...], setup: "Setup") -> None:
        self.page("data").take_data(sources, setup)
        self.show_page("data")

    def _chat_about(self, conversation: "Conversation", setup: "Setup") -> None:
        self.page("chat").take_conversation(conversation, setup)
        self.show_page("chat")

    def search(self) -> None:
        """Search what has the focus, or else the page. If the page has nothing to search, search everything."""
        if not self.router.start_search():
            self.find_anything()

    @cached_property
    def command_palette(self) -> "Palette":
        from inspector.gui.palette.view import Palette  # The window starts sooner without it.

        return Palette(self, self.session)

    def find_anything(self) -> None:
        self.command_palette.start()

    @cached_property
    def help(self) -> "HelpDialog":
        from inspector.gui.help.dialog import HelpDialog  # The window starts sooner without it.

        return HelpDialog(self, self.session)

    def show_help(self, topic: str) -> None:
        self.help.show_topic(topic)

    def present(self, presenting: bool) -> None:
        """Fill the screen, with everything larger and the menus and notes out of the way; or undo that."""
        self.session.presenting = presenting
        self.session.presentation_scale = _presentation_scale(self.screen().size())
        self.menus.presentation.setChecked(presenting)
        self.menus.setVisible(not presenting)
        self.header.show_presenting(presenting)
        self._show_notes()
        full_screen = Qt.WindowState.WindowFullScreen
        self.setWindowState(
            self.windowState() | full_screen if presenting else self.windowState() & ~full_screen
        )
        self.session.appearance_changed.emit()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        # The desktop has its own ways out of full screen.
        if (
            event.type() == QEvent.Type.WindowStateChange
            and self.session.presenting
            and not self.isFullScreen()
        ):
            self.present(False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Take the keys that the focused widget and its page have no use for."""
        if event.key() == Qt.Key.Key_Escape and self.session.presenting:
            self.present(False)
        elif not self.router.take_unused_key(event):
            super().keyPressEvent(event)

    def _follow_focus(self) -> None:
        # Focus also moves while a dialog is being destroyed, when walking the widgets would crash.
        self._focus_timer.start()

    def _outline_focused_panel(self) -> None:
        focused = QApplication.focusWidget()
        for panel in self.findChildren(basics.Panel):
            basics.restyle(panel, "focused", focused is not None and panel.isAncestorOf(focused))

    def set_theme(self, name: str) -> None:
        self.session.settings.theme = name
        self.session.appearance_changed.emit()

    def _restyle(self) -> None:
        theme.apply(self, self.session.settings.theme, self.session.scale)

    def _follow_system_colours(self) -> None:
        self.set_theme(self.session.settings.theme)

    def keep_text(self, keep: bool) -> None:
        self.session.settings.keep_text = keep
        self.restorer.save()

    def _describe_tokenizer(self) -> None:
        if opened := self.session.opened:
            checkpoint = opened.checkpoint
            self._show_title()
            self.notes.setText(harmless("  ·  ".join(checkpoint.notes)))
            self.notes.setToolTip(basics.tooltip(harmless("\n".join(checkpoint.notes))))
            self._show_notes()

    def _show_title(self) -> None:
        history = self.session.editing.history
        if history and history.is_modified:
            self.setWindowTitle(f"• {harmless(history.checkpoint.name)} (not saved) – Token Inspector")
        elif self.session.opened:
            self.setWindowTitle(f"{harmless(self.session.tokenizer_name)} – Token Inspector")

    def _show_notes(self) -> None:
        checkpoint = None if self.session.presenting else self.session.checkpoint
        self.notes.setVisible(bool(checkpoint and checkpoint.notes))
        self._review.setVisible(bool(checkpoint and checkpoint.assumptions))

    def _show_problem(self, error: InspectorError) -> None:
        self.message.say(str(error), error=True)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasText() or event.mimeData().hasUrls():
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        dropped = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        if not dropped:
            self.session.document.set_text(clipboard.text_in(event.mimeData()))
        elif not self.page(self.session.settings.page).take_files(dropped):
            self.opener.open_dropped(dropped)
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def closeEvent(self, event: QCloseEvent) -> None:
        may_lose_edits = self.session.editing.may_leave(self.close)
        event.setAccepted(may_lose_edits and all(page.may_close() for page in self._pages.values()))
        if event.isAccepted():
            self.restorer.save()
            self.shut_down()

    def shut_down(self) -> None:
        """End all work, without asking."""
        self.hide()
        for jobs in self.findChildren(Jobs):
            jobs.close()
        clipboard.release()
        self._collector.stop()

"""The Help window: the manual's contents or the results of a search at the left, and a page at the right."""

import re
from pathlib import Path

from PySide6.QtCore import QPoint, QSignalBlocker, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage, QKeySequence, QTextCursor, QTextDocument
from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QTextBrowser, QTextEdit, QWidget

from inspector import paths
from inspector.display import counted
from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.help import manual
from inspector.gui.help.manual import Section
from inspector.gui.session import Session
from inspector.gui.theme import zoomed

_MARGIN = 14


def _style_sheet() -> str:
    colours = theme.current()
    return f"""
        a {{ color: {colours.accent}; text-decoration: none; }}
        h2, h3 {{ margin-top: {zoomed(22)}px; }}
        p, li {{ line-height: 120%; }}
        code, pre {{ font-family: "{theme.mono(13).family()}"; }}
        pre {{ background: {colours.subtle}; white-space: pre-wrap; }}
        table {{ border-collapse: collapse; margin: 8px 0; }}
        th {{ background: {colours.subtle}; text-align: left; }}
        th, td {{ border: 1px solid {colours.border}; padding: {zoomed(5)}px; }}
    """


class HelpDialog(QDialog):
    """The manual, beside the main window. Only a link to a web address leaves it, for the user's browser."""

    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self.setWindowTitle("Token Inspector Help")
        self.resize(window.size() * 0.85)
        self._chapters = manual.read_manual()
        self.listed: list[Section] = []
        self._visited: list[tuple[Path, int]] = []  # the pages that were left, and how far each was scrolled
        self.path = next(iter(self._chapters))
        self._lay_out()
        self._list_topics()
        self.search.textChanged.connect(self._list_topics)
        self.search.returnPressed.connect(self._open_next_topic)
        self.topics.currentRowChanged.connect(self._open_topic)
        self.browser.anchorClicked.connect(self._follow_link)
        session.appearance_changed.connect(self._render_in_place)
        basics.add_action(self, "Search", self._start_search, QKeySequence.StandardKey.Find)
        basics.add_action(self, "Back", self._go_back, "Alt+Left")
        basics.add_action(self, "Zoom In", lambda: session.zoom_by(1), "Ctrl++ Ctrl+=")
        basics.add_action(self, "Zoom Out", lambda: session.zoom_by(-1), "Ctrl+-")

    def _lay_out(self) -> None:
        self.search = QLineEdit(placeholderText="Search the manual", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the manual")
        self.count = basics.label(role="muted")
        self.topics = QListWidget()
        self.topics.setAccessibleName("Topics")
        self.topics.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.browser = QTextBrowser(openLinks=False)
        self.browser.setAccessibleName("Manual")
        self.browser.document().setDocumentMargin(_MARGIN)
        self.back = basics.tool_button("Back", self._go_back, "link")
        self.back.setEnabled(False)
        contents = basics.Panel("Manual", self.count)
        basics.fill(contents.body, self.search, self.topics)
        self._page = basics.Panel("", self.back)
        self._page.body.addWidget(self.browser)
        parts = basics.splitter("help", Qt.Orientation.Horizontal, (contents, 26), (self._page, 74))
        basics.column(self, parts).setContentsMargins(10, 10, 10, 10)

    def show_topic(self, name: str) -> None:
        """Come to the front at a place in docs/, such as "window.md#keys"."""
        file_name, _, anchor = name.partition("#")
        self.search.clear()
        self.show()
        self.raise_()
        self.activateWindow()
        self._go_to(paths.manual() / "docs" / file_name, anchor)
        self.search.setFocus()

    def _start_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def _list_topics(self) -> None:
        query = self.search.text().strip()
        if query:
            self.listed = manual.search(self._chapters, query)
            titles = [f"{each.title}\n    in {self._chapters[each.path].title}" for each in self.listed]
        else:
            self.listed = [chapter.sections[0] for chapter in self._chapters.values()]
            titles = [each.title for each in self.listed]
        self.count.setText(counted(len(self.listed), "section") if query else "")
        with QSignalBlocker(self.topics):
            self.topics.clear()
            self.topics.addItems(titles)
        self._mark_chapter()
        self._mark_matches()

    def _mark_chapter(self) -> None:
        if not self.search.text().strip():
            with QSignalBlocker(self.topics):
                self.topics.setCurrentRow(list(self._chapters).index(self.path))

    def _open_next_topic(self) -> None:
        if self.listed:
            self.topics.setCurrentRow((self.topics.currentRow() + 1) % len(self.listed))

    def _open_topic(self, row: int) -> None:
        if row >= 0:
            self._go_to(self.listed[row].path, self.listed[row].anchor)
            self._scroll_to_match()

    def _scroll_to_match(self) -> None:
        """Bring the section's first match into view. In a long section it may be far below the heading."""
        top = self.browser.cursorForPosition(QPoint(0, 0))
        for word in self.search.text().split()[:1]:
            if not (match := self.browser.document().find(word, top)).isNull():
                match.clearSelection()
                self.browser.setTextCursor(match)

    def _follow_link(self, url: QUrl) -> None:
        if url.scheme() in ("http", "https"):
            QDesktopServices.openUrl(url)
            return
        path = (self.path.parent / url.path()).resolve() if url.path() else self.path
        if path in self._chapters:
            self._go_to(path, url.fragment())

    def _go_to(self, path: Path, anchor: str) -> None:
        if not self.browser.document().isEmpty():
            self._visited.append((self.path, self.browser.verticalScrollBar().value()))
        self._render(path)
        self.browser.scrollToAnchor(anchor)

    def _go_back(self) -> None:
        if self._visited:
            path, position = self._visited.pop()
            self._render(path)
            self.browser.verticalScrollBar().setValue(position)

    def _render_in_place(self) -> None:
        position = self.browser.verticalScrollBar().value()
        self._render(self.path)
        self.browser.verticalScrollBar().setValue(position)

    def _render(self, path: Path) -> None:
        self.path = path
        chapter = self._chapters[path]
        self.browser.document().setDefaultStyleSheet(_style_sheet())
        self.browser.setHtml(re.sub(r'<p><img src="([^"]+)"', self._fitted_picture, chapter.html))
        self._page.title.setText(chapter.title)
        self.back.setEnabled(bool(self._visited))
        self._mark_chapter()
        self._mark_matches()

    def _fitted_picture(self, tag: re.Match[str]) -> str:
        """Give the document a picture at a size that fits the page, and return the start of its tag."""
        picture = QImage(str(self.path.parent / tag[1]))
        width = min(picture.width(), self.browser.viewport().width() - 3 * _MARGIN)
        pixels = round(width * self.devicePixelRatioF())
        fitted = picture.scaledToWidth(pixels, Qt.TransformationMode.SmoothTransformation)
        self.browser.document().addResource(QTextDocument.ResourceType.ImageResource, QUrl(tag[1]), fitted)
        return f'<p style="line-height: 100%"><img src="{tag[1]}" width="{width}"'

    def _mark_matches(self) -> None:
        document = self.browser.document()
        marks = []
        for word in self.search.text().split():
            cursor = QTextCursor(document)
            while not (cursor := document.find(word, cursor)).isNull():
                mark = QTextEdit.ExtraSelection()
                mark.cursor = cursor
                mark.format.setBackground(theme.colour(theme.current().match))
                marks.append(mark)
        self.browser.setExtraSelections(marks)

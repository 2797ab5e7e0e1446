"""The Compare page: the open tokenizer beside others, on the text, in their contents and on files."""

from pathlib import Path

from inspector.formats import detect
from inspector.gui.controls import basics
from inspector.gui.page import Page
from inspector.gui.pages.compare.files_view import FilesView
from inspector.gui.pages.compare.sameness_view import SamenessView
from inspector.gui.pages.compare.text_view import TextView
from inspector.gui.pages.compare.tokenizer_list import TokenizerList
from inspector.gui.pages.compare.trade_off_view import TradeOffView
from inspector.gui.session import Session


class ComparePage(Page):
    """The list of tokenizers, above one tab for each way to compare them."""

    name = "compare"
    about_the_text = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.tokenizer_list = TokenizerList(session)
        self.text = TextView(session, self.tokenizer_list)
        self.sameness = SamenessView(session, self.tokenizer_list)
        self.files = FilesView(session, self.tokenizer_list)
        self.trade_off = TradeOffView(session, self.tokenizer_list)
        self._views = {
            "Text": self.text,
            "Are they the same?": self.sameness,
            "Files": self.files,
            "Trade-off": self.trade_off,
        }
        self.panel = basics.TabPanel("Ways to compare", self._views)
        basics.column(self, self.tokenizer_list, self.panel).setStretch(1, 1)
        self.sameness.example_shown.connect(lambda: self.panel.show_tab("Text"))

    def take_files(self, paths: list[Path]) -> bool:
        """Add tokenizers to the list. One other file alone becomes the text, and more go to the Files tab."""
        tokenizers = list(filter(detect.holds_tokenizer, paths))
        for path in tokenizers:
            self.tokenizer_list.add(str(path))
        others = [path for path in paths if path not in tokenizers]
        is_one_text = len(paths) == 1 and not tokenizers and paths[0].is_file()
        if is_one_text and self.panel.current != "Files":
            self.session.open_text(paths[0])
        elif others:
            self.panel.show_tab("Files")
            self.files.sources.choose(others)
        return True

    def take_tokenizer(self, source: str) -> None:
        if not self.tokenizer_list.holds(source):
            self.tokenizer_list.add(source)
        self.panel.show_tab("Are they the same?")

    def focus_main(self) -> None:
        if len(self.tokenizer_list.checkpoints) > 1:
            self.text.lanes.setFocus()
        else:
            self.tokenizer_list.add_button.setFocus()

    @property
    def busy(self) -> bool:
        return any(view.timer.isActive() for view in self._views.values())

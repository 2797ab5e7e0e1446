"""A searchable, sortable list of tokens or merges, beside the details of the chosen one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from inspector.analysis.export import spreadsheet_bytes
from inspector.analysis.search import Mode
from inspector.display import harmless, hex_bytes
from inspector.engine.arrays import Indices, Spans, indices
from inspector.engine.encoding import EMPTY, Encoding
from inspector.errors import InspectorError
from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.controls.table import Column, Table
from inspector.gui.jobs import Jobs, in_one_step
from inspector.gui.page import Page
from inspector.gui.session import Opened, Session
from inspector.gui.tokens.browser_rows import IN_CORPUS, Answer, BrowserRows, Query, answer_query
from inspector.gui.tokens.token_details import TokenDetails
from inspector.gui.tokens.token_usage import TokenUsage

_DETAILS_DELAY_MS = 30  # The list shows a search's result first, and the details follow.
_MAX_BYTES_SHOWN = 64
_TOP_ROW = -1  # stands for the key of whichever row comes first
_FLAGS_ROLE = Qt.ItemDataRole.UserRole - 1  # where a combo box keeps an item's flags
_MODE_TIPS = {
    Mode.ANY: "Type part of a token, an ID such as 262, a merge's rank such as #5, or bytes such as E2 80.",
    Mode.TEXT: "Tokens that contain this text, even if it looks like a number",
    Mode.ID: "The token with this ID",
    Mode.RANK: "The merge with this rank, or the token that it makes",
    Mode.HEX: "Tokens that contain these bytes, such as E2 80",
    Mode.REGEX: "Tokens in which this regular expression matches, such as ^[0-9]+$",
}


def _drop_down(name: str, tip: str, choices: Mapping[Any, str]) -> QComboBox:
    """Return a drop-down list of these choices, each with its tooltip."""
    box = QComboBox()
    box.setAccessibleName(name)
    box.setToolTip(basics.tooltip(tip))
    for index, (title, meaning) in enumerate(choices.items()):
        box.addItem(title)
        box.setItemData(index, basics.tooltip(meaning), Qt.ItemDataRole.ToolTipRole)
    return box


class Browser(Page):
    """A page with a table of tokens or merges, its search tools, and the details of the current row.

    Subclasses give the columns, the listing, and what a row means.
    """

    noun = ""  # what one row is: "token" or "merge"

    def __init__(self, session: Session, columns: Sequence[Column], groups: Mapping[str, str]) -> None:
        """`groups` has the kinds of row that can be listed alone, each with what it means."""
        super().__init__(session)
        self.listing: BrowserRows | None = None
        self._wanted: int | None = None  # the key to choose when the next answer comes
        self._last_search = ""
        self._searching = Jobs(self)
        self._finding_places = session.new_jobs()
        self.table = Table(session, self.name.capitalize(), columns, presorted=True)
        self.usage = TokenUsage(session)
        self.details = TokenDetails(session, self.usage)
        self._lay_out(self._make_tools(groups))
        self.table.horizontalHeader().sortIndicatorChanged.connect(self._order_changed)
        self._details_timer = basics.delayed(self, _DETAILS_DELAY_MS, self._show_current_row)
        self.table.chosen.connect(lambda _key: self._details_timer.start())
        self._searching.failed.connect(self._show_error)
        session.tokenizer_changed.connect(self._forget)
        session.document.encoding_changed.connect(self._refresh)
        session.appearance_changed.connect(self._show_current_row)
        session.corpus_counts_changed.connect(self._follow_corpus)
        self._follow_corpus()
        self._forget()

    def _make_tools(self, groups: Mapping[str, str]) -> list[QWidget]:
        """Make the search field and the filters. Return the drop-down lists that go beside the field."""
        self.search = QLineEdit(
            clearButtonEnabled=True, placeholderText="Search: text, ID, #rank or hex like E2 80"
        )
        self.search.setAccessibleName(f"Search {self.name}")
        self.search.textChanged.connect(self._refresh)
        self.search.returnPressed.connect(self.table.setFocus)
        self.search.setToolTip(basics.tooltip(_MODE_TIPS[Mode.ANY]))
        self.mode = _drop_down("Search by", "How to read what you type in the search field", _MODE_TIPS)
        self.group = _drop_down("Kind", "List only the tokens of one kind", {"All kinds": "", **groups})
        self.order = _drop_down(
            "Sort by",
            "The order of the list. Choose the same again to reverse it.",
            {f"Sort by {column.title}": column.tip for column in self.table.rows.columns},
        )
        self.mode.currentIndexChanged.connect(self._refresh)
        self.group.currentIndexChanged.connect(self._refresh)
        self.order.activated.connect(self.table.sort_by)
        self.only_used = basics.check_box(
            "Only those in the text",
            checked=False,
            toggled=self._refresh,
            tip=f"List only the {self.noun}s that the text on the Inspect page uses",
        )
        self.spelled = basics.check_box(
            "Spell as in the file",
            checked=False,
            toggled=lambda _: self.table.cells_changed(),
            tip="Show tokens as the tokenizer's file writes them, such as Ġ or ▁ for a space",
        )
        if groups:
            return [self.mode, self.group, self.order]
        return [self.mode, self.order]

    def _lay_out(self, boxes: list[QWidget]) -> None:
        self.count = basics.label(role="muted")
        export = basics.menu_button(self.table.export_menu())
        export.setToolTip(f"Save the {self.noun}s that are listed, in this order")
        self.panel = basics.Panel(self.name.capitalize(), self.only_used, self.spelled, export)
        self.panel.heading.insertWidget(1, self.count)
        self.to_vocabulary = basics.tool_button(
            "Go to the vocabulary", lambda: self.session.page_requested.emit("vocabulary"), "link"
        )
        self.note = basics.Notice(self.to_vocabulary)
        basics.fill(self.panel.body, basics.row(self.search, *boxes), self.note, self.table)
        self.side = basics.Panel(f"Selected {self.noun}")
        self.to_corpus = basics.tool_button("Its places in the corpus", self._show_in_corpus, "link")
        self.to_corpus.setToolTip("Show on the Corpus page where this token occurs")
        self.side.body.addWidget(self.details, 1)
        self.side.body.addWidget(self.to_corpus)
        basics.column(
            self, basics.splitter(self.name, Qt.Orientation.Horizontal, (self.panel, 68), (self.side, 32))
        )

    @staticmethod
    def make_listing(opened: Opened, encoding: Encoding) -> BrowserRows:
        """Return all the rows. Called on a worker thread."""
        raise NotImplementedError

    @staticmethod
    def uses_from(opened: Opened, counts: Indices) -> Indices:
        """Return how often each row is used, given each token's count. Called on a worker thread."""
        return counts

    @staticmethod
    def places(listing: BrowserRows, key: int) -> Spans:
        """Return where a row occurs in the text. Called on a worker thread."""
        raise NotImplementedError

    def describe(self, listing: BrowserRows, key: int) -> str:
        """Show the row in the details, and return what happens at its places: `merge #8 is used`."""
        raise NotImplementedError

    def cell(self, text: Callable[[BrowserRows, int], str]) -> Callable[[int], str]:
        """Turn a function of the listing and a key into a Column's `text`."""
        return lambda key: text(self.listing, key) if self.listing else ""

    def show_column(self, title: str, shown: bool) -> None:
        self.table.show_column(title, shown)
        flags = None if shown else 0  # None restores the usual flags. With 0, the item cannot be chosen.
        self.order.setItemData(self.order.findText(f"Sort by {title}"), flags, _FLAGS_ROLE)

    def bytes_column(self, width: int) -> Column:
        """Return the column with the bytes of each row's token."""

        def data(listing: BrowserRows, key: int) -> bytes:
            return listing.opened.pipeline.vocabulary.bytes_of(int(listing.ids[key]))

        return Column(
            "Bytes",
            self.cell(lambda listing, key: hex_bytes(data(listing, key)[:_MAX_BYTES_SHOWN])),
            width=width,
            tip="The token's UTF-8 bytes, in hexadecimal",
            muted=True,
            value=self.cell(lambda listing, key: spreadsheet_bytes(data(listing, key))),
        )

    def uses_column(self, tip: str) -> Column:
        """Return the column that counts each row in the text. On screen it leaves out the many zeros."""

        def uses(key: int) -> int:
            return int(self.listing.uses[key]) if self.listing else 0

        return Column(
            "Uses",
            lambda key: f"{uses(key):,}" if uses(key) else "",
            width=70,
            tip=tip,
            number=True,
            falling=True,
            value=uses,
        )

    def corpus_column(self, tip: str) -> Column:
        """Return the column that counts each row in the files of the Corpus page, while there are any."""

        def uses(listing: BrowserRows, key: int) -> str:
            return "" if listing.corpus_uses is None else f"{listing.corpus_uses[key]:,}"

        return Column(IN_CORPUS, self.cell(uses), width=100, tip=tip, number=True, falling=True)

    def _follow_corpus(self) -> None:
        has_counts = self.session.corpus_counts is not None
        if not has_counts and self._query().column == IN_CORPUS:
            self.table.sort_by(0)
        self.show_column(IN_CORPUS, has_counts)
        self.to_corpus.setVisible(has_counts)
        self._refresh()

    def _show_in_corpus(self) -> None:
        key = self.table.current_key
        if key is not None and self.listing and self.listing.opened is self.session.opened:
            self.session.corpus_places_requested.emit(int(self.listing.ids[key]))

    def token_text(self, token_id: int) -> str:
        if self.listing is None:
            return ""
        vocabulary = self.listing.opened.pipeline.vocabulary
        if self.spelled.isChecked():
            return harmless(vocabulary.spelling(token_id))
        return vocabulary.label(token_id)

    def token_colours(self, token_id: int, colour: int) -> tuple[QColor, QColor]:
        special = self.listing is not None and self.listing.opened.pipeline.vocabulary.special[token_id]
        return theme.current().token_colours(colour, special)

    @property
    def busy(self) -> bool:
        return self._details_timer.isActive()

    def focus_main(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def export(self) -> None:
        self.table.export()

    def start_search(self) -> bool:
        self.focus_main()
        return True

    def reveal(self, key: int) -> None:
        """Choose this row, lifting any filter that hides it."""
        self.session.page_requested.emit(self.name)
        self.table.setFocus()
        if self._searching.busy or not self.table.choose(key):
            self.search.clear()
            self.only_used.setChecked(False)
            self.group.setCurrentIndex(0)
            self._wanted = key
            self._refresh()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Down and self.search.hasFocus():
            self.table.setFocus()
        else:
            event.ignore()

    def showEvent(self, _event: QShowEvent) -> None:
        self._refresh()

    def _order_changed(self, column: int) -> None:
        self.order.setCurrentIndex(column)
        self._wanted = _TOP_ROW
        self._refresh()

    def _forget(self) -> None:
        """Drop the rows of the last tokenizer, and list those of the open one. After an edit they stay until then."""
        if self.session.keeps_place and self.listing:
            self._refresh()
            return
        self._searching.cancel()
        self.table.show_rows(indices(), "Listing…" if self.session.opened else "Opening a tokenizer…")
        self.listing = None
        self._wanted = None
        self.count.clear()
        self._show_row(None)
        self._refresh()

    def _query(self) -> Query:
        header = self.table.horizontalHeader()
        return Query(
            text=self.search.text(),
            mode=Mode(self.mode.currentText()),
            only_used=self.only_used.isChecked(),
            group=self.group.currentText() if self.group.currentIndex() else "",
            column=self.table.rows.columns[header.sortIndicatorSection()].title,
            descending=header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder,
        )

    def _refresh(self, *_: object) -> None:
        """Answer the query in the background. The listing is made again only for a new tokenizer or text."""
        opened = self.session.opened
        if opened is None or not self.isVisible():
            return
        query = self._query()
        document = self.session.document
        encoding = document.encoding if document.settled else EMPTY
        listing = self.listing
        if listing and (listing.opened is not opened or listing.encoding is not encoding):
            listing = None
        # The work must not hold `self`, which is a Qt object.
        make_listing = self.make_listing
        uses_from = self.uses_from
        counts = self.session.corpus_counts

        def answer() -> Answer:
            rows = listing or make_listing(opened, encoding)
            if rows.corpus_counts is not counts:
                uses = None if counts is None else uses_from(opened, counts)
                rows = replace(rows, corpus_counts=counts, corpus_uses=uses)
            return answer_query(rows, query)

        self._searching.start(in_one_step(answer), self._show_answer)

    def _show_answer(self, answer: Answer) -> None:
        is_new_search = self.search.text() != self._last_search
        self._last_search = self.search.text()
        exact = answer.exact if is_new_search else None
        preferred = [] if self._wanted == _TOP_ROW else [self._wanted, exact, self.table.current_key]
        keeps_place = answer.listing is self.listing or self._is_edit_of_listing(answer.listing)
        self.listing = answer.listing
        shown = len(answer.keys)
        total = int(answer.listing.exists.sum())
        if keeps_place:
            self.table.update_rows(answer.keys, self.empty_message(total))
        else:
            self.table.show_rows(answer.keys, self.empty_message(total))
        self.count.setText(f"{total:,}" if shown == total else f"{shown:,} of {total:,}")
        self._choose_row(preferred)
        self._details_timer.start()  # After an edit, the same row may have other details.
        self._wanted = None

    def _is_edit_of_listing(self, new: BrowserRows) -> bool:
        return self.listing is not None and self.listing.opened is not new.opened

    def _choose_row(self, preferred: Sequence[int | None]) -> None:
        """Choose the first of these keys that is shown, or else the top row."""
        for key in preferred:
            if key is not None and self.table.choose(key):
                return
        if len(self.table.rows.keys):
            self.table.choose(int(self.table.rows.keys[0]))
        else:
            self._show_row(None)

    def empty_message(self, total: int) -> str:
        """Say why no row is shown."""
        if total:
            return f"No {self.noun} matches. Clear the search or the filters."
        return f"This tokenizer has no {self.noun}s."

    def _show_error(self, error: InspectorError) -> None:
        self.table.show_rows(indices(), str(error), failed=True)
        self.count.clear()
        self._show_row(None)

    def _show_current_row(self) -> None:
        self._show_row(self.table.current_key)

    def _show_row(self, key: int | None) -> None:
        """Show a row's details at once, and its places in the text when they have been found."""
        listing = self.listing
        places = self.places  # The work must not hold `self`, which is a Qt object.
        self._finding_places.cancel()
        self.to_corpus.setEnabled(key is not None)
        if key is None or listing is None:
            self.usage.clear()
            self.details.show_nothing(f"Choose a {self.noun} to see how it is built and where it is used.")
            return
        what = self.describe(listing, key)

        def show(spans: Spans) -> None:
            # If the text has changed in the meantime, these places are no longer in it.
            if listing.encoding is self.session.document.encoding or not len(spans):
                self.usage.show_usage(listing.opened, int(listing.ids[key]), what, spans)

        if listing.uses[key]:
            self._finding_places.start(in_one_step(lambda: places(listing, key)), show)
        else:
            show(EMPTY.spans)

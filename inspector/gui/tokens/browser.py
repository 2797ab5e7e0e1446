"""A searchable, sortable list of tokens or merges, beside the details of the chosen one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from inspector.analysis.search import Mode
from inspector.display import harmless, shortened
from inspector.engine.arrays import Indices, Mask, Spans, indices
from inspector.engine.encoding import EMPTY, Encoding
from inspector.errors import InspectorError
from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.controls.table import Column, Table
from inspector.gui.jobs import Jobs, in_one_step
from inspector.gui.page import Page
from inspector.gui.session import Opened, Session
from inspector.gui.tokens.token_details import TokenDetails
from inspector.gui.tokens.token_usage import TokenUsage

_DETAILS_DELAY_MS = 30  # The list shows a search's result first, and the details follow.
_MAX_SPELLING_CHARACTERS = 200
_TOP_ROW = -1  # stands for the key of whichever row comes first
_FLAGS_ROLE = Qt.ItemDataRole.UserRole - 1  # where a combo box keeps an item's flags


@dataclass(frozen=True)
class BrowserRows:
    """All the rows for one tokenizer and text. Each array is indexed by a row's key."""

    opened: Opened
    encoding: Encoding
    exists: Mask  # Keys can have gaps, as a vocabulary's IDs can.
    ids: Indices
    ranks: Indices
    uses: Indices  # how often each occurs in the text
    sort_keys: Callable[[str], NDArray[Any]]  # by a column's title; may be slow
    groups: Callable[[str], Mask] | None = None  # the rows of one kind, by its name
    parts: tuple[Indices, Indices] | None = None  # the left and the right token of each merge


@dataclass(frozen=True)
class _Query:
    """The state of the search field, the filters and the sort order."""

    text: str
    mode: Mode
    only_used: bool
    group: str
    column: str
    descending: bool


@dataclass(frozen=True)
class _Answer:
    """The rows that a query shows, in order."""

    listing: BrowserRows
    keys: Indices
    exact: int | None = None  # the key of a row that is exactly what was searched for


def _sorted_by(values: NDArray[Any], keys: Indices, *, descending: bool) -> Indices:
    """Sort keys by their values. In either direction, keys with equal values keep their order."""
    if not descending:
        return keys[np.argsort(values, kind="stable")]
    # Reversing the result reverses the ties as well, so the input is reversed first to cancel that.
    return keys[::-1][np.argsort(values[::-1], kind="stable")][::-1]


def _answer(listing: BrowserRows, query: _Query) -> _Answer:
    """Filter and sort the rows. Called on a worker thread."""
    found = listing.opened.search.find(query.text, query.mode, listing.ids, listing.ranks, listing.parts)
    shown = found.matching & listing.exists
    if query.only_used:
        shown &= listing.uses > 0
    if query.group and listing.groups:
        shown &= listing.groups(query.group)
    keys: Indices = np.flatnonzero(shown)
    keys = _sorted_by(listing.sort_keys(query.column)[keys], keys, descending=query.descending)
    exact = np.flatnonzero(found.exact & shown)
    return _Answer(listing, keys, int(exact[0]) if len(exact) else None)


class Browser(Page):
    """A page with a table of tokens or merges, its search tools, and the details of the current row.

    Subclasses give the columns, the listing, and what a row means.
    """

    noun = ""  # what one row is: "token" or "merge"

    def __init__(self, session: Session, columns: Sequence[Column], groups: Sequence[str] = ()) -> None:
        super().__init__(session)
        self.listing: BrowserRows | None = None
        self._wanted: int | None = None  # the key to choose when the next answer comes
        self._last_search = ""
        self._searching = Jobs(self)
        self._finding_places = session.new_jobs()
        self.table = Table(session, self.name.capitalize(), columns)
        self.usage = TokenUsage(session)
        self.details = TokenDetails(session, self.usage)
        self._lay_out(self._make_tools(groups))
        header = self.table.horizontalHeader()
        header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(True)
        header.sortIndicatorChanged.connect(self._order_changed)
        self._details_timer = basics.delayed(self, _DETAILS_DELAY_MS, self._show_current_row)
        self.table.chosen.connect(lambda _key: self._details_timer.start())
        self._searching.failed.connect(self._show_error)
        session.tokenizer_changed.connect(self._forget)
        session.document.encoding_changed.connect(self._refresh)
        session.appearance_changed.connect(self._show_current_row)
        self._forget()

    def _make_tools(self, groups: Sequence[str]) -> list[QWidget]:
        """Make the search field and the filters. Return the drop-down lists that go beside the field."""
        self.search = QLineEdit(
            clearButtonEnabled=True, placeholderText="Search: text, ID, #rank or hex like E2 80"
        )
        self.search.setAccessibleName(f"Search {self.name}")
        self.search.textChanged.connect(self._refresh)
        self.search.returnPressed.connect(self.table.setFocus)
        self.mode = QComboBox()
        self.group = QComboBox()
        self.order = QComboBox()
        self.mode.addItems(list(Mode))
        self.group.addItems(["All kinds", *groups])
        self.order.addItems([f"By {column.title}" for column in self.table.rows.columns])
        for box, name in ((self.mode, "Search by"), (self.group, "Kind"), (self.order, "Sort by")):
            box.setAccessibleName(name)
            box.setToolTip(name)
        self.mode.currentIndexChanged.connect(self._refresh)
        self.group.currentIndexChanged.connect(self._refresh)
        self.order.activated.connect(self._sort_by)
        self.only_used = basics.check_box("Only those in the text", checked=False, toggled=self._refresh)
        self.spelled = basics.check_box(
            "File's spelling",
            checked=False,
            toggled=lambda _: self.table.viewport().update(),
            tip="Show tokens as the file writes them, such as Ġ for a space",
        )
        if groups:
            return [self.mode, self.group, self.order]
        return [self.mode, self.order]

    def _lay_out(self, boxes: list[QWidget]) -> None:
        self.count = basics.label(role="muted")
        self.panel = basics.Panel(self.name.capitalize(), self.only_used, self.spelled)
        self.panel.heading.insertWidget(1, self.count)
        self.to_vocabulary = basics.tool_button(
            "Go to the vocabulary", lambda: self.session.page_requested.emit("vocabulary"), "link"
        )
        self.note = basics.Notice(self.to_vocabulary)
        basics.fill(self.panel.body, basics.row(self.search, *boxes), self.note, self.table)
        side = basics.Panel(f"Selected {self.noun}")
        side.body.addWidget(self.details, 1)
        basics.column(
            self, basics.splitter(self.name, Qt.Orientation.Horizontal, (self.panel, 68), (side, 32))
        )

    @staticmethod
    def make_listing(opened: Opened, encoding: Encoding) -> BrowserRows:
        """Return all the rows. Called on a worker thread."""
        raise NotImplementedError

    @staticmethod
    def places(listing: BrowserRows, key: int) -> Spans:
        """Return where a row occurs in the text. Called on a worker thread."""
        raise NotImplementedError

    def describe(self, listing: BrowserRows, key: int) -> str:
        """Show the row in the details, and return what happens at its places: `merge #8 fires`."""
        raise NotImplementedError

    def cell(self, text: Callable[[BrowserRows, int], str]) -> Callable[[int], str]:
        """Turn a function of the listing and a key into a Column's `text`."""
        return lambda key: text(self.listing, key) if self.listing else ""

    def show_column(self, title: str, shown: bool) -> None:
        self.table.show_column(title, shown)
        flags = None if shown else 0  # None restores the usual flags. With 0, the item cannot be chosen.
        self.order.setItemData(self.order.findText(f"By {title}"), flags, _FLAGS_ROLE)

    def uses_text(self, key: int) -> str:
        return f"{self.listing.uses[key]:,}" if self.listing and self.listing.uses[key] else ""

    def token_text(self, token_id: int) -> str:
        if self.listing is None:
            return ""
        vocabulary = self.listing.opened.pipeline.vocabulary
        if self.spelled.isChecked():
            return harmless(shortened(vocabulary.spelling(token_id), _MAX_SPELLING_CHARACTERS))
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

    def _sort_by(self, column: int) -> None:
        """Choosing the same column again reverses it, as a second click on its title does."""
        header = self.table.horizontalHeader()
        falling = self.table.rows.columns[column].falling
        if header.sortIndicatorSection() == column:
            falling = header.sortIndicatorOrder() == Qt.SortOrder.AscendingOrder
        header.setSortIndicator(
            column, Qt.SortOrder.DescendingOrder if falling else Qt.SortOrder.AscendingOrder
        )

    def _order_changed(self, column: int) -> None:
        self.order.setCurrentIndex(column)
        self._wanted = _TOP_ROW
        self._refresh()

    def _forget(self) -> None:
        """Drop the rows of the last tokenizer, and list those of the open one."""
        self._searching.cancel()
        self.table.show_rows(indices(), "Listing…" if self.session.opened else "Opening a tokenizer…")
        self.listing = None
        self._wanted = None
        self.count.clear()
        self._show_row(None)
        self._refresh()

    def _query(self) -> _Query:
        header = self.table.horizontalHeader()
        return _Query(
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
        make_listing = self.make_listing  # The work must not hold `self`, which is a Qt object.
        work = in_one_step(lambda: _answer(listing or make_listing(opened, encoding), query))
        self._searching.start(work, self._show_answer)

    def _show_answer(self, answer: _Answer) -> None:
        is_new_search = self.search.text() != self._last_search
        self._last_search = self.search.text()
        exact = answer.exact if is_new_search else None
        preferred = [] if self._wanted == _TOP_ROW else [self._wanted, exact, self.table.current_key]
        self.listing = answer.listing
        shown = len(answer.keys)
        total = int(answer.listing.exists.sum())
        self.table.show_rows(answer.keys, self.empty_message(total))
        self.count.setText(f"{total:,}" if shown == total else f"{shown:,} of {total:,}")
        self._choose_row(preferred)
        self._wanted = None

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

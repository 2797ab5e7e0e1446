"""What a token or a merge leads to: the later merges that build on it, and its places in the text."""

import math

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QWidget

from inspector.display import counted, text_label
from inspector.engine.arrays import Indices, Spans, indices
from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.controls.bidi import runs_right_to_left
from inspector.gui.controls.table import Column, Table
from inspector.gui.document import Marks
from inspector.gui.session import Opened, Session

_CHARACTERS_AROUND = 36
_MATCH_COLUMN = 1
_MAX_MATCH_WIDTH = 220  # A longer match would leave no room for the text around it.
_MATCHES_MEASURED = 50
_MIN_ROWS_SHOWN = 5  # if there are that many
_MAX_ROWS_SHOWN = 200  # more than any screen has room for


def _show_and_fit(table: Table, keys: Indices | range) -> None:
    """Show these rows, and let the table take as much spare height as they can fill. With none, hide it."""
    table.show_rows(keys)
    table.setVisible(len(keys) > 0)
    row_height = table.verticalHeader().defaultSectionSize()
    frame_height = table.horizontalHeader().sizeHint().height() + 2
    table.setMinimumHeight(frame_height + min(len(keys), _MIN_ROWS_SHOWN) * row_height)
    table.setMaximumHeight(frame_height + min(len(keys), _MAX_ROWS_SHOWN) * row_height)


class TokenUsage(QWidget):
    """Two tables for one token or merge: its places in the text, and the merges built on it."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._marks = Marks("", indices().reshape(0, 2))
        self._later_title = basics.label(role="title")
        self._places_title = basics.label(role="title")
        self.show_in_text = basics.tool_button("Show in the text", lambda: self._go_to(0), "link")
        self.later = self._table(
            "Later merges",
            Column(
                "Rank",
                lambda rule: f"#{rule + 1}",
                width=76,
                tip="The later merge's priority. The lowest rank goes first.",
                number=True,
                muted=True,
                value=lambda rule: rule + 1,
            ),
            Column("Merge", self._merge_text, width=120, tip="The two tokens that it joins"),
        )
        self.places = self._table(
            "Places in the text",
            Column(
                "Before", self._text_before, width=190, tip="The text before it", muted=True, leads_up=True
            ),
            Column(
                "Here",
                self._text_at,
                width=90,
                tip="The text that it covers. Click a row to go there.",
                fixed=True,
                chip=lambda _: theme.current().token_colours(1),
            ),
            Column("After", self._text_after, width=190, tip="The text after it", muted=True),
        )
        for table, follow in ((self.later, session.merge_requested.emit), (self.places, self._go_to)):
            table.opened.connect(follow)
            table.row_clicked.connect(follow)
        layout = basics.column(
            self,
            basics.row(self._places_title, None, self.show_in_text),
            self.places,
            self._later_title,
            self.later,
        )
        layout.addStretch()  # With no factor, it gets only what the tables cannot use.
        layout.setStretchFactor(self.places, 1)
        layout.setStretchFactor(self.later, 1)
        session.document.text_changed.connect(self.clear)
        self.clear()

    def _table(self, name: str, *columns: Column) -> Table:
        table = Table(self._session, name, columns)
        table.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        return table

    def _merge_text(self, rule: int) -> str:
        opened = self._session.opened
        if opened is None:
            return ""
        labels = map(opened.pipeline.vocabulary.label, opened.graph.parts(rule))
        return " + ".join(labels)

    def _span(self, place: int) -> tuple[int, int]:
        start, end = self._marks.spans[place].tolist()
        return start, end

    def _text_before(self, place: int) -> str:
        start, _ = self._span(place)
        return text_label(self._session.document.text[max(start - _CHARACTERS_AROUND, 0) : start])

    def _text_at(self, place: int) -> str:
        start, end = self._span(place)
        return text_label(self._session.document.text[start:end])

    def _text_after(self, place: int) -> str:
        _, end = self._span(place)
        return text_label(self._session.document.text[end : end + _CHARACTERS_AROUND])

    def clear(self) -> None:
        self.show_in_text.hide()
        for table in (self.later, self.places):
            table.show_rows(range(0))

    def show_usage(self, opened: Opened, token_id: int, what: str, spans: Spans) -> None:
        """Fill both tables. `what` happens at the places, such as "merge #8 is used"."""
        self._marks = Marks(f"Underlined: {counted(len(spans), 'place')} where {what}", spans)
        self._show_later_merges(opened, token_id)
        self._show_places(len(spans))

    def _show_later_merges(self, opened: Opened, token_id: int) -> None:
        later = opened.graph.built_on(token_id)
        self._later_title.setText(
            f"{counted(len(later), 'later merge')} built on it" if len(later) else "No merge builds on it"
        )
        self._later_title.setVisible(len(opened.graph.table) > 0)
        _show_and_fit(self.later, later)

    def _show_places(self, count: int) -> None:
        self._places_title.setText(f"{counted(count, 'place')} in the text" if count else "Not in the text")
        self.show_in_text.setVisible(count > 0)
        _show_and_fit(self.places, range(count))
        if count:
            self._fit_to_matches(count)

    def _fit_to_matches(self, count: int) -> None:
        """Give the matches all the width that they need, and run the columns in their script's direction."""
        column = self.places.rows.columns[_MATCH_COLUMN]
        measured = range(min(count, _MATCHES_MEASURED))
        needed = max(self.places.cells.width_needed(column, place) for place in measured)
        zoom = self._session.zoomed(100) / 100
        self.places.widths[_MATCH_COLUMN] = min(math.ceil(needed / zoom) + 2, _MAX_MATCH_WIDTH)
        is_mirrored = runs_right_to_left(self._text_at(0) + self._text_after(0))
        direction = Qt.LayoutDirection.RightToLeft if is_mirrored else Qt.LayoutDirection.LeftToRight
        self.places.setLayoutDirection(direction)
        self.places.fit_columns()

    def _go_to(self, place: int) -> None:
        """Select this place on the Inspect page, and underline the others."""
        start, end = self._span(place)
        self._session.document.set_marks(self._marks)
        self._session.page_requested.emit("inspect")
        self._session.document.select_range(start, end)

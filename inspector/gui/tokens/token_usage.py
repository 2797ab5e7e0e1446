"""What a token or a merge leads to: the later merges that build on it, and its places in the text."""

from PySide6.QtWidgets import QWidget

from inspector.display import counted, text_label
from inspector.engine.arrays import Indices, Spans, indices
from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.controls.table import Column, Table
from inspector.gui.document import Marks
from inspector.gui.session import Opened, Session

_CHARACTERS_BEFORE = 12
_CHARACTERS_AFTER = 36
_MATCH_COLUMN = 1
_MAX_MATCH_CHARACTERS = 12  # The column of the match grows no wider than for this many.
_MAX_ROWS_SHOWN = 5


def _show_and_fit(table: Table, keys: Indices | range) -> None:
    """Show these rows, and make the table as tall as the first few. With none, hide it."""
    table.show_rows(keys)
    table.setVisible(len(keys) > 0)
    row_height = table.verticalHeader().defaultSectionSize()
    table.setFixedHeight(min(len(keys), _MAX_ROWS_SHOWN) * row_height + 2)


class TokenUsage(QWidget):
    """Two short tables for one token or merge: its places in the text, and the merges built on it."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._marks = Marks("", indices().reshape(0, 2))
        self._later_title = basics.label(role="title")
        self._places_title = basics.label(role="title")
        self.show_in_text = basics.tool_button("Show in the text", lambda: self._go_to(0), "link")
        self.later = self._table(
            "Later merges",
            Column("Rank", lambda rule: f"#{rule + 1}", 76, number=True, muted=True),
            Column("Merge", self._merge_text, 120),
        )
        self.places = self._table(
            "Places in the text",
            Column("Before", self._text_before, 124, number=True, muted=True),
            Column("Here", self._text_at, 90, chip=lambda _: theme.current().token_colours(1)),
            Column("After", self._text_after, 60, muted=True),
        )
        self.later.opened.connect(session.merge_requested)
        self.later.clicked.connect(
            lambda index: session.merge_requested.emit(int(self.later.rows.keys[index.row()]))
        )
        self.places.opened.connect(self._go_to)
        self.places.clicked.connect(lambda index: self._go_to(index.row()))
        basics.column(
            self,
            basics.row(self._places_title, None, self.show_in_text),
            self.places,
            self._later_title,
            self.later,
        )
        session.document.text_changed.connect(self.clear)
        self.clear()

    def _table(self, name: str, *columns: Column) -> Table:
        table = Table(self._session, name, columns)
        table.horizontalHeader().hide()
        return table

    def _merge_text(self, rule: int) -> str:
        opened = self._session.opened
        if opened is None:
            return ""
        labels = map(opened.pipeline.vocabulary.label, opened.graph.parts(rule))
        return "\u200e + ".join(labels)  # The left-to-right mark keeps right-to-left parts in their order.

    def _span(self, place: int) -> tuple[int, int]:
        start, end = self._marks.spans[place].tolist()
        return start, end

    def _text_before(self, place: int) -> str:
        start, _ = self._span(place)
        return text_label(self._session.document.text[max(start - _CHARACTERS_BEFORE, 0) : start])

    def _text_at(self, place: int) -> str:
        start, end = self._span(place)
        return text_label(self._session.document.text[start:end])

    def _text_after(self, place: int) -> str:
        _, end = self._span(place)
        return text_label(self._session.document.text[end : end + _CHARACTERS_AFTER])

    def clear(self) -> None:
        self.show_in_text.hide()
        for table in (self.later, self.places):
            table.show_rows(range(0))

    def show_usage(self, opened: Opened, token_id: int, what: str, spans: Spans) -> None:
        """Fill both tables, and underline the places. `what` happens at them, such as "merge #8 fires"."""
        self._marks = Marks(f"Underlined: {counted(len(spans), 'place')} where {what}", spans)
        self._session.document.set_marks(self._marks if len(spans) else None)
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
        match_length = min(len(self._text_at(0)), _MAX_MATCH_CHARACTERS) if count else 0
        self.places.widths[_MATCH_COLUMN] = 28 + 8 * match_length  # the padding, and 8 pixels a character
        self.places.fit_columns()
        _show_and_fit(self.places, range(count))

    def _go_to(self, place: int) -> None:
        """Select this place on the Inspect page."""
        start, end = self._span(place)
        self._session.document.set_marks(self._marks)
        self._session.page_requested.emit("inspect")
        self._session.document.select_range(start, end)

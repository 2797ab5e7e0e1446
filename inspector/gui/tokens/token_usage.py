"""What a token or a merge leads to: the later merges that build on it, and its places in the text."""

from PySide6.QtWidgets import QWidget

from inspector.display import counted, text_label
from inspector.engine.arrays import Spans, indices
from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.controls.table import Column, Table
from inspector.gui.document import Marks
from inspector.gui.session import Opened, Session

_CONTEXT = 12
_MOST_ROWS_SHOWN = 5


class TokenUsage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._marks = Marks("", indices().reshape(0, 2))
        self._later_title, self._places_title = basics.label(role="title"), basics.label(role="title")
        self.show_in_text = basics.tool_button("Show in the text", lambda: self._go_to(0), "link")
        self.later = self._table(
            "Later merges",
            Column("Rank", lambda rule: f"#{rule + 1}", 76, number=True, muted=True),
            Column("Merge", self._merge_text, 120),
        )
        self.places = self._table(
            "Places in the text",
            Column("Before", lambda place: self._around(place, -1), 124, number=True, muted=True),
            Column(
                "Here",
                lambda place: self._around(place, 0),
                90,
                chip=lambda _: theme.current().token_colours(1),
            ),
            Column("After", lambda place: self._around(place, 1), 60, muted=True),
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
        return (
            "\u200e + ".join(map(opened.pipeline.vocabulary.label, opened.graph.parts(rule)))
            if opened
            else ""
        )

    def _around(self, place: int, side: int) -> str:
        start, end = self._marks.spans[place].tolist()
        ranges = {-1: (max(start - _CONTEXT, 0), start), 0: (start, end), 1: (end, end + 3 * _CONTEXT)}
        return text_label(self._session.document.text[slice(*ranges[side])])

    def clear(self) -> None:
        self.show_in_text.hide()
        for table in (self.later, self.places):
            table.show_rows(range(0))

    def show_usage(self, opened: Opened, token_id: int, what: str, spans: Spans) -> None:
        later = opened.graph.built_on(token_id)
        self._marks = Marks(f"Underlined: {counted(len(spans), 'place')} where {what}", spans)
        self._session.document.set_marks(self._marks if len(spans) else None)
        self._later_title.setText(
            f"{counted(len(later), 'later merge')} built on it" if len(later) else "No merge builds on it"
        )
        self._later_title.setVisible(len(opened.graph.table) > 0)
        self._places_title.setText(
            f"{counted(len(spans), 'place')} in the text" if len(spans) else "Not in the text"
        )
        self.show_in_text.setVisible(len(spans) > 0)
        longest = len(self._around(0, 0)) if len(spans) else 0
        self.places.widths[1] = 28 + 8 * min(longest, 12)
        self.places.fit_columns()
        for table, keys in ((self.later, later), (self.places, range(len(spans)))):
            table.show_rows(keys)
            table.setVisible(len(keys) > 0)
            table.setFixedHeight(
                min(len(keys), _MOST_ROWS_SHOWN) * table.verticalHeader().defaultSectionSize() + 2
            )

    def _go_to(self, place: int) -> None:
        start, end = self._marks.spans[place].tolist()
        self._session.document.set_marks(self._marks)
        self._session.page_requested.emit("inspect")
        self._session.document.select_range(start, end)

"""The chosen token: its row, the row's length, and its nearest neighbours."""

from dataclasses import dataclass

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget

from inspector.display import quoted, shortened
from inspector.errors import InspectorError
from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.jobs import Jobs
from inspector.gui.pages.embeddings import neighbours
from inspector.gui.pages.embeddings.strip import Strip
from inspector.gui.pages.embeddings.token_search import TokenSearch
from inspector.gui.session import Session
from inspector.gui.tokens.links import link, linked_label
from inspector.progress import Work
from inspector.weights import report
from inspector.weights.embeddings import Embeddings, Neighbours, row_of
from inspector.weights.number_types import Floats

_CHIP_COLOUR = 1


@dataclass(frozen=True)
class _Row:
    """What is read for one token."""

    values: Floats
    longer_than: float  # this share of the other tokens' rows
    neighbours: Neighbours


def _read(embeddings: Embeddings, token_id: int) -> Work[_Row]:
    values = row_of(embeddings.table, token_id)
    is_comparable = embeddings.is_comparable
    nearest = []
    if is_comparable[token_id]:
        nearest = yield from embeddings.neighbours(token_id, neighbours.COUNT)
    is_shorter = embeddings.lengths[is_comparable] < embeddings.lengths[token_id]
    return _Row(values, int(is_shorter.sum()) / max(len(is_shorter), 1), nearest)


class TokenView(QWidget):
    """A search field over one token. `changed` says that it or its neighbours have."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._jobs = Jobs(self)
        self.token_id: int | None = None
        self.search = TokenSearch(session)
        self.chip = basics.label()
        self._id = linked_label(session)
        self._id.setWordWrap(False)
        self._id.setToolTip("Show it in the vocabulary")
        self.length = basics.label()
        self.suspicion = basics.label(role="warning", wrap=True)
        self.strip = Strip(session)
        self.neighbours = neighbours.NeighbourTable(session, "Nearest tokens")
        heading = basics.row(self.chip, None)
        heading.setSpacing(16)
        for title, value in (("ID", self._id), ("Length", self.length)):
            figure = basics.fill(QVBoxLayout(), basics.label(title, "muted"), value)
            figure.setSpacing(0)
            heading.addLayout(figure)
        title_row = basics.row(
            basics.label("Nearest tokens", "title"),
            None,
            basics.menu_button(self.neighbours.export_menu_with(self.strip)),
        )
        layout = basics.column(self, self.search, heading, self.suspicion, self.strip, title_row)
        layout.addWidget(self.neighbours, 1)
        self._jobs.failed.connect(self._fail)
        session.appearance_changed.connect(self._show_heading)
        session.weights.changed.connect(self._show_heading)

    def show_token(self, token_id: int | None) -> None:
        embeddings = self._session.weights.embeddings
        self.token_id = token_id
        self._show_heading()
        if embeddings is None or token_id is None:
            self._jobs.cancel()
            self.strip.show_values(None)
            self.neighbours.show_neighbours([], "Choose a token.")
        else:
            self.neighbours.show_neighbours([], "Comparing the rows…")
            self._jobs.start(_read(embeddings, token_id), self._show_row)
        self.changed.emit()

    def _show_heading(self) -> None:
        weights = self._session.weights
        token_id = self.token_id
        if weights.embeddings is None or token_id is None or token_id not in weights.embeddings.vocabulary:
            return
        vocabulary = weights.embeddings.vocabulary
        label = shortened(vocabulary.label(token_id), 18)
        ground, ink = theme.current().token_colours(_CHIP_COLOUR, bool(vocabulary.special[token_id]))
        self.chip.setFont(theme.mono(theme.zoomed(22 if len(label) < 9 else 14)))
        self.chip.setStyleSheet(
            f"background:{ground.name()};color:{ink.name()};border-radius:8px;padding:4px 10px"
        )
        self.chip.setText(label)
        lengths = weights.embeddings.lengths
        self._id.setText(link(f"token:{token_id}", str(token_id)))
        self.length.setText(f"{lengths[token_id]:.4g}" if token_id < len(lengths) else "no row")
        for figure in (self._id, self.length):
            figure.setFont(theme.mono(theme.zoomed(16), bold=True))
        self.suspicion.setText(report.suspicion(weights.scan, token_id) if weights.scan else "")
        self.suspicion.setVisible(bool(self.suspicion.text()))

    def _show_row(self, row: _Row) -> None:
        label = neighbours.label_of(self._session, self.token_id or 0)
        self.strip.show_values(row.values, f"{self._session.tokenizer_name}: the row of {quoted(label)}")
        self.length.setToolTip(f"The row's Euclidean length. {row.longer_than:.0%} of the rows are shorter.")
        self.neighbours.show_neighbours(row.neighbours, "A zero or a damaged row is near no other.")
        self.changed.emit()

    def _fail(self, error: InspectorError) -> None:
        self.strip.show_values(None)
        self.neighbours.show_neighbours([], str(error), failed=True)

    def export(self) -> None:
        self.strip.export()

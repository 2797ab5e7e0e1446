"""Adding and subtracting rows, as in `king - man + woman`."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from inspector.display import quoted
from inspector.engine.pipeline import Pipeline
from inspector.errors import InspectorError
from inspector.gui.controls import basics
from inspector.gui.jobs import Jobs
from inspector.gui.pages.embeddings import neighbours
from inspector.gui.pages.embeddings.strip import Strip
from inspector.gui.session import Session
from inspector.gui.tokens.chips import Chip, Chips
from inspector.progress import Work
from inspector.weights import arithmetic
from inspector.weights.arithmetic import Term
from inspector.weights.embeddings import Embeddings, Neighbours
from inspector.weights.number_types import Floats

_EXAMPLE = "king - man + woman"
_DRAFT = "embeddings.sum"
_ADDED_COLOUR = 3
_SUBTRACTED_COLOUR = 5
_MAX_CHIPS = 16


@dataclass(frozen=True)
class _Sum:
    """The words as they were read, the direction that they add up to, and what lies that way."""

    terms: list[Term]
    direction: Floats
    nearest: Neighbours


def _work_out(embeddings: Embeddings, pipeline: Pipeline, expression: str) -> Work[_Sum]:
    terms = list(arithmetic.terms_of(expression, pipeline))
    nearest = yield from arithmetic.nearest_to_sum(embeddings, terms, neighbours.COUNT)
    return _Sum(terms, arithmetic.sum_of(embeddings, terms), nearest)


class SumView(QWidget):
    """A field for the sum, over the tokens that its words were taken as and the tokens nearest to it."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._jobs = Jobs(self)
        self.field = QLineEdit(session.settings.drafts.get(_DRAFT, _EXAMPLE), placeholderText=_EXAMPLE)
        self.field.setAccessibleName("Words to add and subtract")
        tip = 'Words with + and - between them.\nA word in "quotes" is taken exactly as it is, and #262 is an ID.'
        self.field.setToolTip(basics.tooltip(tip))
        self.terms = Chips("Terms")
        self.strip = Strip(session)
        self.neighbours = neighbours.NeighbourTable(session, "Nearest to the sum")
        title = basics.label("Nearest to the sum", "title")
        title_row = basics.row(title, None, basics.menu_button(self.neighbours.export_menu_with(self.strip)))
        layout = basics.column(self, self.field, self.terms, self.strip, title_row)
        layout.addWidget(self.neighbours, 1)
        layout.addWidget(basics.label("The words' own tokens are left out.", "muted", wrap=True))
        self.field.textChanged.connect(self._edited)
        self._jobs.failed.connect(self._fail)

    def _edited(self, text: str) -> None:
        self._session.keep_draft(_DRAFT, text)
        self.refresh()

    def refresh(self) -> None:
        embeddings = self._session.weights.embeddings
        opened = self._session.opened
        if embeddings and opened and self.field.text().strip():
            self.neighbours.show_neighbours([], "Comparing the rows…")
            self._jobs.start(_work_out(embeddings, opened.pipeline, self.field.text()), self._show)
        else:
            self._jobs.cancel()
            self._show_nothing(f"Type words with + and - between them, as in {_EXAMPLE}.")

    def _show(self, result: _Sum) -> None:
        chips = [self._chip(term, token_id) for term in result.terms for token_id in term.ids]
        if len(chips) > _MAX_CHIPS:
            chips[_MAX_CHIPS:] = [Chip(f"and {len(chips) - _MAX_CHIPS:,} more")]
        self.terms.show_chips(chips)
        title = f"{self._session.tokenizer_name}: {quoted(self.field.text())}"
        self.strip.show_values(result.direction, title)
        self.neighbours.show_neighbours(result.nearest, "The words cancel out, so the sum has no direction.")
        self.changed.emit()

    def _chip(self, term: Term, token_id: int) -> Chip:
        share = f"1/{len(term.ids)}" if len(term.ids) > 1 else "1"
        return Chip(
            neighbours.label_of(self._session, token_id) or f"#{token_id}",
            colour=_ADDED_COLOUR if term.sign > 0 else _SUBTRACTED_COLOUR,
            caption=("+" if term.sign > 0 else "−") + share,
            tip=f"ID {token_id}. A word of several tokens counts as their mean.",
            clicked=partial(self.neighbours.picked.emit, token_id),
        )

    def _fail(self, error: InspectorError) -> None:
        self._show_nothing(str(error), failed=True)

    def _show_nothing(self, message: str, *, failed: bool = False) -> None:
        self.terms.show_chips([])
        self.strip.show_values(None)
        self.neighbours.show_neighbours([], message, failed=failed)
        self.changed.emit()

    def export(self) -> None:
        self.strip.export()

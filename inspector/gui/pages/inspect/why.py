"""How the model arrived at the selected token's word, and why its boundaries are where they are."""

import html
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from inspector.analysis.explaining.diagram import BoxRow, Diagram, Picture, RankedSplit
from inspector.analysis.explaining.explanation import Explanation
from inspector.display import counted, shortened, text_label
from inspector.gui.controls import basics, exporting
from inspector.gui.controls.stepper import Stepper
from inspector.gui.pages.inspect.focus import Focus
from inspector.gui.session import Session
from inspector.gui.tokens.ladder import Cell, Ladder, Rung
from inspector.gui.tokens.links import linked_label, with_merge_links

_MAX_DRAWN_CHARACTERS = 200


class Why(QWidget):
    """The panel that draws the diagram of the selected token's word, and gives its boundaries' reasons."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._focus: Focus | None = None
        self._diagram = Diagram()
        self._picture = Picture()
        self.title = basics.label(role="title", wrap=True)
        self.intro = basics.label(role="muted", wrap=True)
        self.ladder = Ladder(session, "The model's working")
        self._export_button = exporting.button(self.ladder.export)
        heading = basics.row(self.title, self._export_button)
        heading.setStretchFactor(self.title, 1)
        self.stepper = Stepper()
        self.caption = linked_label(session)
        self.boundary_title = basics.label("Why the boundaries?", "title")
        self.boundaries = linked_label(session)
        basics.column(
            self,
            heading,
            self.intro,
            self.ladder,
            self.stepper,
            self.caption,
            self.boundary_title,
            self.boundaries,
            spacing=5,
        )
        self.stepper.moved.connect(self._show_step)
        self.ladder.clicked.connect(self._go_to_row)

    def show_focus(self, focus: Focus | None) -> None:
        self._focus = focus
        self.setVisible(focus is not None)
        if focus is None:
            self._diagram = Diagram()
            return
        word = focus.word
        word_label = shortened(text_label(word.text), 30)
        self.title.setText(f"Why “{word_label}” is {counted(len(word.tokens), 'token')}")
        self.ladder.title = self.title.text()

        if len(word.text) > _MAX_DRAWN_CHARACTERS:
            self._diagram = Diagram("This piece is too long to draw.")
        else:
            self._diagram = focus.explanation.explainer_of(word).diagram(word)
        last_step = self._diagram.last_step
        self.stepper.reset(last_step, last_step)  # Its signal draws that step.

        shortcut = focus.explanation.shortcut(focus.current)
        self.intro.setText(shortcut.reason if shortcut else self._diagram.intro)
        self._show_boundaries(focus)
        self.stepper.setVisible(last_step > 0)
        self.ladder.setVisible(bool(self.ladder.rungs))
        self._export_button.setVisible(bool(self.ladder.rungs))
        self.intro.setVisible(bool(self.intro.text()))
        self.caption.setVisible(bool(self.caption.text()))

    def _go_to_row(self, row: int) -> None:
        self.stepper.go_to(self._picture.rows[row].step)

    def _show_step(self) -> None:
        picture = self._picture = self._diagram.picture_at(self.stepper.step)
        self.ladder.show_rungs([self._rung(row) for row in picture.rows])
        if picture.ranking:
            self.caption.setText(_ranking_html(picture.ranking))
        else:
            self.caption.setText(with_merge_links(picture.caption, *picture.rules))

    def _rung(self, row: BoxRow) -> Rung:
        cells = [Cell(box.label, box.start, box.end, box.highlighted, box.caption) for box in row.boxes]
        return Rung(cells, row.note, self._link(row), faded=row.step > self.stepper.step)

    def _link(self, row: BoxRow) -> Callable[[], object] | None:
        """Return what a click on the row's note does."""
        if row.rule is not None:
            return partial(self._session.merge_requested.emit, row.rule)
        if row.token_id is not None:
            return partial(self._session.token_requested.emit, row.token_id)
        return None

    def _show_boundaries(self, focus: Focus) -> None:
        """Give the reasons for the boundaries before and after the selected token."""
        boundary_count = len(focus.explanation.ids) - 1
        paragraphs = [
            _boundary_html(focus.explanation, index)
            for index in (focus.current - 1, focus.current)
            if 0 <= index < boundary_count
        ]
        self.boundaries.setText("".join(paragraphs))
        self.boundary_title.setVisible(bool(paragraphs))


def _ranking_html(ranking: Sequence[RankedSplit]) -> str:
    best, *others = (f"{score:.2f} &nbsp; {html.escape(' | '.join(labels))}" for score, labels in ranking)
    return "<br>".join([f"<b>{best}</b> (best)", *others])


def _boundary_html(explanation: Explanation, index: int) -> str:
    label = explanation.pipeline.vocabulary.label
    left, right = (
        html.escape(shortened(label(token_id), 16))
        for token_id in explanation.ids[index : index + 2].tolist()
    )
    boundary = explanation.boundary(index)
    reason = with_merge_links(boundary.reason, boundary.rule, boundary.taken_by)
    return f'<p style="margin:0 0 4px"><b>{left} | {right}</b> &nbsp;{reason}</p>'

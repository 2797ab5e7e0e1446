"""Are they the same? A verdict on each tokenizer against the first."""

import html
from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal

from inspector.analysis.comparing.contents import Aspect
from inspector.analysis.comparing.sameness import Verdict, are_they_the_same
from inspector.checkpoint.whole import Checkpoint
from inspector.display import harmless
from inspector.errors import InspectorError
from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.controls.diff_view import DiffView
from inspector.gui.pages.compare.source_offer import SourceOffer
from inspector.gui.pages.compare.tokenizer_list import NEEDS_ANOTHER, TokenizerList
from inspector.gui.pages.compare.view import View
from inspector.gui.session import Session
from inspector.gui.tokens.links import link
from inspector.progress import Work


def _verdicts(checkpoints: Sequence[Checkpoint]) -> Work[list[Verdict]]:
    verdicts = []
    for other in checkpoints[1:]:
        verdicts.append((yield from are_they_the_same(checkpoints[0], other)))
    return verdicts


def _escaped(text: str) -> str:
    return html.escape(harmless(text)).replace("\n", "<br>")


def _aspect_row(aspect: Aspect) -> str:
    colours = theme.current()
    name = f'<td style="color:{colours.muted};white-space:pre">{aspect.name}</td>'
    if aspect.same:
        mark = f'<td style="color:{colours.good}">✓&nbsp;same</td>'
    else:
        mark = f'<td style="color:{colours.bad}"><b>✗&nbsp;differ</b></td>'
    return f"<tr>{name}{mark}<td>{_escaped(aspect.detail)}</td></tr>"


def _as_html(number: int, verdict: Verdict) -> str:
    """Write a verdict as a heading and a table. The link to its example carries its number."""
    names = " and ".join(verdict.names)
    heading = f"{names} are the same" if verdict.same else f"{names} differ"
    assumptions = [] if verdict.same else verdict.assumptions  # One of them may be why the two differ.
    notes = "".join(
        f'<p style="color:{theme.current().warning}">⚠ {_escaped(each)}</p>' for each in assumptions
    )
    rows = "".join(_aspect_row(aspect) for aspect in verdict.aspects)
    if verdict.example is not None:
        show_example = link(str(number), "Show this example as the text")
        rows += f"<tr><td></td><td></td><td>{show_example}</td></tr>"
    return f'<h3>{_escaped(heading)}</h3>{notes}<table cellpadding="5">{rows}</table>'


class SamenessView(View):
    """The tab that lists, for each further tokenizer, where it agrees with the open one and where not."""

    example_shown = Signal()

    def __init__(self, session: Session, tokenizer_list: TokenizerList) -> None:
        super().__init__(session, tokenizer_list)
        self.verdicts: list[Verdict] = []
        self.text = basics.label(wrap=True)
        self.text.setTextFormat(Qt.TextFormat.RichText)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextBrowserInteraction)
        self.text.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.text.linkActivated.connect(self._show_example)
        area = basics.scrolled(self.text)
        area.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        area.setAccessibleName("Verdicts")
        self.difference = DiffView(session, "Difference between the templates")
        self._templates = basics.stack(
            basics.label("How the chat templates differ", "title"), self.difference
        )
        self._templates.hide()
        parts = basics.splitter("sameness", Qt.Orientation.Vertical, (area, 55), (self._templates, 45))
        self.offer = SourceOffer(session)
        basics.column(self, self.offer, parts).setStretchFactor(parts, 1)
        session.appearance_changed.connect(self._restyle)

    def _restyle(self) -> None:
        if self.verdicts:  # The theme's colours are written into the HTML.
            self._show(self.verdicts)

    def clear_result(self) -> None:
        self.verdicts = []
        self.offer.clear()
        self._templates.hide()
        if len(self.tokenizer_list.checkpoints) < 2:
            self.text.setText(NEEDS_ANOTHER)
        else:
            self.text.setText("Comparing their contents, and probing with awkward text…")

    def start_work(self) -> None:
        checkpoints = self.tokenizer_list.checkpoints
        if len(checkpoints) > 1:
            self.jobs.start(_verdicts(checkpoints), self._show)
            self.offer.consider(checkpoints)

    def show_error(self, error: InspectorError) -> None:
        self.text.setText(_escaped(str(error)))

    def _show(self, verdicts: list[Verdict]) -> None:
        self.verdicts = verdicts
        self.text.setText("".join(_as_html(number, verdict) for number, verdict in enumerate(verdicts)))
        diff = [line for verdict in verdicts for aspect in verdict.aspects for line in aspect.diff]
        self.difference.show_unified(diff)
        self._templates.setVisible(bool(diff))

    def _show_example(self, number: str) -> None:
        self.session.document.set_text(self.verdicts[int(number)].example or "")
        self.session.told.emit("The example has replaced your text. Undo brings that back.")
        self.example_shown.emit()

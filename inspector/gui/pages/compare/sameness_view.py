"""Are they the same? A verdict on each tokenizer against the first."""

import html
from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal

from inspector.analysis.comparing.sameness import Verdict, are_they_the_same
from inspector.checkpoint.whole import Checkpoint
from inspector.display import harmless
from inspector.errors import InspectorError
from inspector.gui import theme
from inspector.gui.controls import basics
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


def _written(number: int, verdict: Verdict) -> str:
    colours = theme.current()
    marks = {
        True: f'<td style="color:{colours.good}">✓&nbsp;same</td>',
        False: f'<td style="color:{colours.bad}"><b>✗&nbsp;differ</b></td>',
    }
    cell = f'<td style="color:{colours.muted};white-space:pre">'
    rows = "".join(
        f"<tr>{cell}{name}</td>{marks[same]}<td>{_escaped(detail)}</td></tr>"
        for name, same, detail in verdict.aspects
    )
    example = (
        ""
        if verdict.example is None
        else f"<tr><td></td><td></td><td>{link(str(number), 'Show this example as the text')}</td></tr>"
    )
    heading = _escaped(f"{' and '.join(verdict.names)} {'are the same' if verdict.same else 'differ'}")
    notes = "".join(
        f'<p style="color:{colours.warning}">⚠ {_escaped(each)}</p>'
        for each in verdict.assumptions * (not verdict.same)
    )
    return f'<h3>{heading}</h3>{notes}<table cellpadding="5">{rows}{example}</table>'


class SamenessView(View):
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
        basics.column(self, area)
        session.appearance_changed.connect(lambda: self._show(self.verdicts) if self.verdicts else None)

    def forget(self) -> None:
        self.verdicts = []
        self.text.setText(
            NEEDS_ANOTHER
            if len(self.tokenizer_list.checkpoints) < 2
            else "Comparing their contents, and probing with awkward text…"
        )

    def work(self) -> None:
        if len(checkpoints := self.tokenizer_list.checkpoints) > 1:
            self.jobs.start(_verdicts(checkpoints), self._show)

    def show_error(self, error: InspectorError) -> None:
        self.text.setText(_escaped(str(error)))

    def _show(self, verdicts: list[Verdict]) -> None:
        self.verdicts = verdicts
        self.text.setText("".join(_written(number, verdict) for number, verdict in enumerate(verdicts)))

    def _show_example(self, number: str) -> None:
        self.session.document.set_text(self.verdicts[int(number)].example or "")
        self.session.told.emit("The example has replaced your text. Undo brings that back.")
        self.example_shown.emit()

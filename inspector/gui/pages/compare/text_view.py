"""The tokenizers on the text, with each difference and the stage that is responsible."""

from collections.abc import Sequence
from itertools import islice

from PySide6.QtCore import Qt

from inspector.analysis.comparing.alignment import Alignment
from inspector.analysis.comparing.on_text import Comparison, compare_in_steps
from inspector.checkpoint.whole import Checkpoint
from inspector.display import counted, harmless, shortened
from inspector.engine.arrays import indices
from inspector.engine.encoding import count_below, tokens_in
from inspector.errors import InspectorError
from inspector.gui.controls import basics, forms
from inspector.gui.jobs import in_one_step
from inspector.gui.pages.compare.lanes import Lanes, Lined
from inspector.gui.pages.compare.tokenizer_list import NEEDS_ANOTHER, TokenizerList
from inspector.gui.pages.compare.view import View
from inspector.gui.session import Session
from inspector.gui.tokens.token_text import TokenText
from inspector.progress import Work

_KEY = "Amber: other boundaries. Blue: other IDs. Grey: the same."


def _lined_up(
    checkpoints: Sequence[Checkpoint], text: str, parse_special: bool
) -> Work[tuple[Comparison, Lined]]:
    comparison = yield from compare_in_steps(checkpoints, text, parse_special=parse_special)
    vocabularies = [checkpoint.pipeline.vocabulary for checkpoint in checkpoints]
    return comparison, Lined(Alignment(comparison.encodings, len(text)), vocabularies, comparison.names)


def _causes(comparison: Comparison, start: int, end: int) -> str:
    firsts = {
        each.tokenizer: each for each in reversed(list(islice(comparison.differences_in(start, end), 60)))
    }
    lines = [f"{each.stage[0].upper()}{each.stage[1:]}: {each.reason}" for _, each in sorted(firsts.items())]
    return harmless("\n".join(lines)) or "They all give the same tokens and IDs here."


class TextView(View):
    def __init__(self, session: Session, tokenizer_list: TokenizerList) -> None:
        super().__init__(session, tokenizer_list)
        self.comparison: Comparison | None = None
        self._document, self._explaining, self._places = session.document, session.new_jobs(), indices()
        self.text, self.lanes = TokenText(session, session.document, 15), Lanes(session)
        self.text.setTabChangesFocus(True)
        self.text.setPlaceholderText("Type or paste the text to compare them on.")
        self.counts, self.cause, self.found = (
            basics.Elided("title"),
            basics.label(wrap=True),
            basics.Elided("muted"),
        )
        self.cause.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.kind = forms.Choice({"Boundaries differ": False, "Boundaries or IDs differ": True}, self._find)
        self.kind.setAccessibleName("Places to jump to")
        self.kind.setMinimumContentsLength(18)
        self.next = basics.tool_button("Next", lambda: self.jump(1), "link")
        tools = basics.row(
            self.kind,
            basics.tool_button("Previous", lambda: self.jump(-1), "link"),
            self.next,
            self.found,
            basics.check_box("Show IDs", False, self._show_ids),
        )
        tools.setStretchFactor(self.found, 1)
        below = basics.stack(self.counts, tools, self.lanes, self.cause, stretch=self.lanes)
        basics.column(self, basics.splitter("compare", Qt.Orientation.Vertical, (self.text, 22), (below, 78)))
        basics.add_action(self, "Next Difference", lambda: self.jump(1), "F3")
        basics.add_action(self, "Previous Difference", lambda: self.jump(-1), "Shift+F3")
        self._document.encoding_changed.connect(self.outdate)
        self._document.selection_changed.connect(self._follow_selection)
        self._document.hover_changed.connect(self._follow_hover)
        self.lanes.chosen.connect(self._choose)
        self.lanes.pointed.connect(self._explain)

    def forget(self) -> None:
        self.comparison, self._places = None, indices()
        self._explaining.cancel()
        for label in (self.counts, self.cause, self.found):
            label.clear()
        lacking = (
            NEEDS_ANOTHER
            if len(self.tokenizer_list.checkpoints) < 2
            else "Type or paste some text above." * (not self._document.text)
        )
        self.lanes.show_lined(None, lacking or "Comparing…")

    def work(self) -> None:
        if len(checkpoints := self.tokenizer_list.checkpoints) > 1 and self._document.text:
            self.jobs.start(
                _lined_up(checkpoints, self._document.text, self._document.parse_special), self._show
            )

    def show_error(self, error: InspectorError) -> None:
        self.lanes.show_lined(None, harmless(str(error)), failed=True)

    def _show(self, result: tuple[Comparison, Lined]) -> None:
        self.comparison, lined = result
        first = max(self.comparison.counts[0], 1)
        counts = (
            f"{shortened(name, 34)}: {counted(count, 'token')}"
            + f" ({count / first - 1:+.0%})" * (count != first)
            for name, count in zip(lined.names, self.comparison.counts, strict=True)
        )
        self.counts.setText(harmless("     ".join(counts)))
        self.cause.setFixedHeight(self.fontMetrics().height() * min(len(lined.names) + 1, 6))
        self.lanes.show_lined(lined)
        self._find()
        self._follow_selection()

    def _find(self) -> None:
        if lined := self.lanes.lined:
            self._places = lined.alignment.differing(ids=self.kind.value)
            self.found.setText(f"{counted(len(self._places), 'place')}.  {_KEY}")

    def _show_ids(self, shown: bool) -> None:
        self.lanes.show_ids = shown
        self.lanes.viewport().update()

    def jump(self, direction: int) -> None:
        if len(self._places):
            number = count_below(self._places, self.lanes.current + (direction > 0)) - (direction < 0)
            self._choose(int(self._places[number % len(self._places)]))

    def _choose(self, stretch: int) -> None:
        if lined := self.lanes.lined:
            self._document.select_range(*lined.alignment.span(stretch))

    def _follow_selection(self, *_: object) -> None:
        if lined := self.lanes.lined:
            self.lanes.go_to(lined.alignment.stretch_at(self._document.selection.start))

    def _follow_hover(self) -> None:
        if (lined := self.lanes.lined) and self.text.underMouse():
            token = self._document.hover
            self.lanes.set_hover(
                -1
                if token is None
                else lined.alignment.stretch_at(int(self._document.encoding.spans[token, 0]))
            )

    def _explain(self) -> None:
        if (lined := self.lanes.lined) and (comparison := self.comparison):
            start, end = lined.alignment.span(
                self.lanes.hover if self.lanes.hover >= 0 else self.lanes.current
            )
            if not self.text.underMouse():
                tokens = tokens_in(self._document.encoding, start, end) if self.lanes.hover >= 0 else ()
                self._document.set_hover(tokens[0] if tokens else None)
            self._explaining.start(in_one_step(lambda: _causes(comparison, start, end)), self.cause.setText)

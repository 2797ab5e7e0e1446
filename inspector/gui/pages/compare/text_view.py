"""The tokenizers on the text, with each difference and the stage that is responsible."""

from collections.abc import Sequence
from itertools import islice

from PySide6.QtCore import Qt

from inspector.analysis.comparing.figures import COST_FORMAT, cost_of
from inspector.analysis.comparing.on_text import Comparison, Difference, compare_in_steps
from inspector.checkpoint.whole import Checkpoint
from inspector.display import counted, harmless, shortened
from inspector.engine.arrays import indices
from inspector.engine.encoding import count_below, tokens_in
from inspector.engine.losses import describe_loss
from inspector.errors import InspectorError
from inspector.gui.controls import basics, exporting, forms
from inspector.gui.controls.price import PriceBox
from inspector.gui.jobs import in_one_step
from inspector.gui.pages.compare.lane_art import AlignedTokens
from inspector.gui.pages.compare.lanes import Lanes
from inspector.gui.pages.compare.tokenizer_list import NEEDS_ANOTHER, TokenizerList
from inspector.gui.pages.compare.view import View
from inspector.gui.session import Session
from inspector.gui.tokens.token_text import TokenText
from inspector.progress import Work

_LEGEND = "Amber: other boundaries. Blue: other IDs. Grey: the same."
_MAX_DIFFERENCES = 60  # looked at in one stretch, since finding the cause of each takes time


def _compare_and_align(
    checkpoints: Sequence[Checkpoint], text: str, parse_special: bool
) -> Work[tuple[Comparison, AlignedTokens]]:
    comparison = yield from compare_in_steps(checkpoints, text, parse_special=parse_special)
    return comparison, AlignedTokens.of(comparison, checkpoints)


def _causes(comparison: Comparison, start: int, end: int) -> str:
    """Give the cause of each tokenizer's first difference in this range, one a line."""
    firsts: dict[int, Difference] = {}
    for difference in islice(comparison.differences_in(start, end), _MAX_DIFFERENCES):
        firsts.setdefault(difference.tokenizer, difference)
    lines = []
    for _, difference in sorted(firsts.items()):
        stage = difference.stage[0].upper() + difference.stage[1:]  # capitalize() would spoil "ID numbering".
        lines.append(f"{stage}: {difference.reason}")
    return harmless("\n".join(lines)) or "They all give the same tokens and IDs here."


def _describe_counts(comparison: Comparison, price: float) -> str:
    """Give each tokenizer's number of tokens, how far that is from the first one's, and what they cost."""
    first = max(comparison.counts[0], 1)
    parts = []
    for name, count, lost in zip(comparison.names, comparison.counts, comparison.lost_shares, strict=True):
        part = f"{shortened(name, 34)}: {counted(count, 'token')}"
        if count != first:
            part += f" ({count / first - 1:+.0%})"
        if lost:
            part += f" with {describe_loss(lost)}"
        if price:
            part += f", cost {cost_of(count, price):{COST_FORMAT}}"
        parts.append(part)
    return harmless("     ".join(parts))


class TextView(View):
    """The tab with the text above, and every tokenizer's tokens for it in lanes below."""

    def __init__(self, session: Session, tokenizer_list: TokenizerList) -> None:
        super().__init__(session, tokenizer_list)
        self.comparison: Comparison | None = None
        self._document = session.document
        self._explaining = session.new_jobs()
        self._differing = indices()  # the stretches that Next and Previous go to
        self.text = TokenText(session, session.document, 15)
        self.lanes = Lanes(session, lambda: tokenizer_list.files)
        self._lay_out()
        basics.add_action(self, "Next Difference", self.go_to_next, "F3")
        basics.add_action(self, "Previous Difference", self.go_to_previous, "Shift+F3")
        self._document.encoding_changed.connect(self.outdate)
        self._document.selection_changed.connect(self._follow_selection)
        self._document.hover_changed.connect(self._follow_hover)
        session.price_changed.connect(self._show_counts)
        self.lanes.chosen.connect(self._choose)
        self.lanes.pointed.connect(self._explain)

    def _lay_out(self) -> None:
        self.text.setTabChangesFocus(True)
        self.text.setPlaceholderText("Type or paste the text to compare them on.")
        self.counts = basics.label(role="title", wrap=True)
        self.cause = basics.label(wrap=True)
        self.found = basics.Elided("muted")
        self.cause.setAlignment(Qt.AlignmentFlag.AlignTop)
        kinds = {"Boundaries differ": False, "Boundaries or IDs differ": True}
        self.kind = forms.Choice(kinds, self._find_differences)
        self.kind.setAccessibleName("Places to jump to")
        self.kind.setMinimumContentsLength(18)
        self.next = basics.tool_button("Next", self.go_to_next, "link")
        tools = basics.row(
            self.kind,
            basics.tool_button("Previous", self.go_to_previous, "link"),
            self.next,
            self.found,
            basics.check_box("Show IDs", False, self._show_ids),
            exporting.button(self.export),
        )
        tools.setStretchFactor(self.found, 1)
        self.price = PriceBox(self.session)
        summary = basics.row(self.counts, *self.price.with_title())
        summary.setStretchFactor(self.counts, 1)
        below = basics.stack(summary, tools, self.lanes, self.cause, stretch=self.lanes)
        basics.column(self, basics.splitter("compare", Qt.Orientation.Vertical, (self.text, 22), (below, 78)))

    def clear_result(self) -> None:
        self.comparison = None
        self._differing = indices()
        self._explaining.cancel()
        for label in (self.counts, self.cause, self.found):
            label.clear()
        if len(self.tokenizer_list.checkpoints) < 2:
            message = NEEDS_ANOTHER
        elif not self._document.text:
            message = "Type or paste some text above."
        else:
            message = "Comparing…"
        self.lanes.show_aligned(None, message)

    def start_work(self) -> None:
        checkpoints = self.tokenizer_list.checkpoints
        if len(checkpoints) > 1 and self._document.text:
            work = _compare_and_align(checkpoints, self._document.text, self._document.parse_special)
            self.jobs.start(work, self._show)

    def show_error(self, error: InspectorError) -> None:
        self.lanes.show_aligned(None, harmless(str(error)), failed=True)

    def _show(self, result: tuple[Comparison, AlignedTokens]) -> None:
        comparison, aligned = result
        self.comparison = comparison
        self._show_counts()
        # With a fixed height, the lanes do not move as the pointer goes from one cause to the next.
        lines = min(len(aligned.names) + 1, 6)
        self.cause.setFixedHeight(self.fontMetrics().height() * lines)
        self.lanes.show_aligned(aligned)
        self._find_differences()
        self._follow_selection()

    def _show_counts(self) -> None:
        if self.comparison:
            self.counts.setText(_describe_counts(self.comparison, self.session.settings.price))

    def export(self) -> None:
        self.lanes.export()

    def _find_differences(self) -> None:
        if aligned := self.lanes.aligned:
            self._differing = aligned.alignment.differing(ids=self.kind.value)
            self.found.setText(f"{counted(len(self._differing), 'place')}.  {_LEGEND}")

    def _show_ids(self, shown: bool) -> None:
        self.lanes.show_ids = shown
        self.lanes.viewport().update()

    def go_to_next(self) -> None:
        self._go_to_difference(count_below(self._differing, self.lanes.current + 1))

    def go_to_previous(self) -> None:
        self._go_to_difference(count_below(self._differing, self.lanes.current) - 1)

    def _go_to_difference(self, number: int) -> None:
        """Select the differing stretch with this number. Past either end it wraps around."""
        if len(self._differing):
            self._choose(int(self._differing[number % len(self._differing)]))

    def _choose(self, stretch: int) -> None:
        if aligned := self.lanes.aligned:
            self._document.select_range(*aligned.alignment.span(stretch))

    def _follow_selection(self, *_: object) -> None:
        if aligned := self.lanes.aligned:
            self.lanes.go_to(aligned.alignment.stretch_at(self._document.selection.start))

    def _follow_hover(self) -> None:
        aligned = self.lanes.aligned
        if not (aligned and self.text.underMouse()):
            return
        token = self._document.hover
        if token is None:
            self.lanes.set_hover(None)
        else:
            start = int(self._document.encoding.spans[token, 0])
            self.lanes.set_hover(aligned.alignment.stretch_at(start))

    def _explain(self) -> None:
        """Give the causes for the stretch under the pointer, or else for the current one."""
        aligned = self.lanes.aligned
        comparison = self.comparison
        if not (aligned and comparison):
            return
        hover = self.lanes.hover
        start, end = aligned.alignment.span(self.lanes.current if hover is None else hover)
        if not self.text.underMouse():  # The pointer is not in the text, so the text follows the lanes.
            tokens = () if hover is None else tokens_in(self._document.encoding, start, end)
            self._document.set_hover(tokens[0] if tokens else None)
        self._explaining.start(in_one_step(lambda: _causes(comparison, start, end)), self.cause.setText)

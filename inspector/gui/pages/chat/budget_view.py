"""The context budget: a bar of what fills the window, what would be dropped, and the cost."""

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from inspector.analysis.comparing.figures import cost_of
from inspector.analysis.plots import Axis, Kind, Panel, Plot, Series
from inspector.chat.budget import Budget, budget_of
from inspector.chat.prompt import Prompt
from inspector.display import counted
from inspector.gui import theme
from inspector.gui.controls import basics, forms
from inspector.gui.controls.chart import Chart
from inspector.gui.controls.price import PriceBox
from inspector.gui.session import Session

_DEFAULT_WINDOW_TOKENS = 8192
_DEFAULT_REPLY_TOKENS = 512
_HISTORY_COLOUR = 4  # It holds several roles, so it has a colour that none of them has.


def _part_colours(prompt: Prompt) -> dict[str, int]:
    """Return the token colour of each part of a budget, which is that of the role that it holds."""
    messages = prompt.conversation.messages
    return {
        "tools": theme.role_colour("tool"),
        "system": theme.role_colour("system"),
        "history": _HISTORY_COLOUR,
        "last message": theme.role_colour(messages[-1]["role"] if messages else "user"),
        "reply": theme.role_colour("assistant"),
    }


def _plot(budget: Budget, colours: dict[str, int]) -> Plot:
    """Return the parts end to end, with a line where the context window ends."""
    series = [
        Series(f"{name} {tokens:,}", x=np.zeros(1), y=np.array([tokens]), token_colour=colours[name])
        for name, tokens in budget.parts.items()
    ]
    panel = Panel(series=series, kind=Kind.STACKED, y=Axis("tokens"), categories=[""], marked=budget.window)
    return Plot(f"Context window of {counted(budget.window, 'token')}", [panel])


class BudgetView(QWidget):
    """The Budget tab: whether the prompt and a reply fit the context window, and what the prompt costs."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._prompt: Prompt | None = None
        self.budget: Budget | None = None
        self.size_box = forms.Number(_DEFAULT_WINDOW_TOKENS, (1, 10**9), self._refresh)
        self.size_box.setToolTip(
            "The model's context window: the most tokens that a prompt and its reply can have."
        )
        self.reply = forms.Number(_DEFAULT_REPLY_TOKENS, (0, 10**9), self._refresh)
        self.reply.setToolTip("The tokens to keep free for what the model writes.")
        self.price = PriceBox(session)
        self.price.valueChanged.connect(self._refresh)
        fields = []
        for title, field in (
            ("Context window", self.size_box),
            ("Room for the reply", self.reply),
            ("Price per million tokens", self.price),
        ):
            field.setAccessibleName(title)
            field.setMinimumWidth(60)
            fields.append(basics.stack(basics.label(title, "muted"), field))
        self.chart = Chart(session, "Context window")
        self.verdict = basics.label(wrap=True)
        self.drop = basics.tool_button("Drop those messages", role="link")
        self.drop.setToolTip("Remove the oldest messages that do not fit. The system message stays.")
        basics.column(
            self,
            basics.row(*fields),
            self.verdict,
            basics.row(self.drop, None),
            self.chart,
            None,
            spacing=6,
        )
        session.tokenizer_changed.connect(self._follow_change)
        self._follow_tokenizer()

    def _follow_change(self) -> None:
        if not self._session.keeps_place:  # An edit leaves the window's size as the user set it.
            self._follow_tokenizer()

    def _follow_tokenizer(self) -> None:
        checkpoint = self._session.checkpoint
        if checkpoint and checkpoint.context_length:
            self.size_box.setValue(checkpoint.context_length)
            self.reply.setValue(min(self.reply.value(), checkpoint.context_length // 4))

    def export(self) -> None:
        self.chart.export()

    def show_prompt(self, prompt: Prompt) -> None:
        self._prompt = prompt
        self._refresh()

    def _refresh(self) -> None:
        prompt = self._prompt
        if prompt is None:
            return
        # A conversation that already ends in its reply needs no room for one.
        reply = self.reply.value() if prompt.conversation.add_generation_prompt else 0
        budget = budget_of(prompt, window=self.size_box.value(), reply=reply)
        self.budget = budget
        self.chart.show_plot(_plot(budget, _part_colours(prompt)))
        self.verdict.setText(self._describe(prompt, budget))
        basics.restyle(self.verdict, "role", "bad" if budget.spare < 0 else "good")
        self.drop.setVisible(bool(budget.dropped))
        self.changed.emit()

    def _describe(self, prompt: Prompt, budget: Budget) -> str:
        sentences = [budget.describe()]
        if self.reply.value() and not prompt.conversation.add_generation_prompt:
            sentences.append("The generation prompt is off, so no room is kept for a reply.")
        if budget.parts.get("tools") == 0:
            sentences.append("This template leaves the tools out.")
        cost = cost_of(len(prompt.encoding), self.price.value())
        if cost:
            sentences.append(f"The prompt costs {cost:,.6f}, or {cost * 1000:,.2f} a thousand times.")
        return " ".join(sentences)

"""The context budget: a bar of what fills the window, what would be dropped, and the cost."""

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from inspector.chat.budget import Budget, budget_of
from inspector.chat.prompt import Prompt
from inspector.gui import theme
from inspector.gui.controls import basics, forms
from inspector.gui.session import Session
from inspector.gui.tokens import painting
from inspector.gui.tokens.chips import Chip, Chips

_DEFAULT_WINDOW_TOKENS = 8192
_DEFAULT_REPLY_TOKENS = 512
_BAR_MARGIN = 3  # above and below, so that the line at the window's end sticks out
_MIN_PART_WIDTH = 2  # A part of a few tokens would otherwise be too thin to see.


class _BudgetBar(QWidget):
    """The parts of a budget side by side, with a line where the context window ends."""

    budget: Budget | None = None

    def paintEvent(self, _event: QPaintEvent) -> None:
        budget = self.budget
        if budget is None:
            return
        colours = theme.current()
        pixels_per_token = (self.width() - 2) / max(budget.window, sum(budget.parts.values()))
        height = self.height() - 2 * _BAR_MARGIN
        with QPainter(self) as painter:
            track = QRectF(0, _BAR_MARGIN, self.width(), height)
            painting.chip(painter, track, theme.colour(colours.subtle), 3)

            left = 0.0
            for index, tokens in enumerate(budget.parts.values()):
                width = max(tokens * pixels_per_token, _MIN_PART_WIDTH if tokens else 0)
                ground, _ = colours.token_colours(index)
                painter.fillRect(QRectF(left, _BAR_MARGIN, width, height), ground)
                left += width

            ink = theme.colour(colours.bad if budget.spare < 0 else colours.muted)
            painter.setPen(QPen(ink, 2, Qt.PenStyle.SolidLine))
            window_end = round(budget.window * pixels_per_token)
            painter.drawLine(window_end, 0, window_end, self.height())


class BudgetView(QWidget):
    """The Budget tab: whether the prompt and a reply fit the context window, and what the prompt costs."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._prompt: Prompt | None = None
        self.budget: Budget | None = None
        self.size_box = forms.Number(_DEFAULT_WINDOW_TOKENS, (1, 10**9), self._refresh)
        self.reply = forms.Number(_DEFAULT_REPLY_TOKENS, (0, 10**9), self._refresh)
        self.price = QDoubleSpinBox(decimals=3, maximum=10**6)
        self.price.setSpecialValueText("Not set")
        self.price.valueChanged.connect(self._refresh)
        fields = []
        for title, field in (
            ("Window", self.size_box),
            ("Room for the reply", self.reply),
            ("Price per million tokens", self.price),
        ):
            field.setAccessibleName(title)
            field.setMinimumWidth(60)
            fields.append(basics.stack(basics.label(title, "muted"), field))
        self._bar = _BudgetBar()
        self._bar.setFixedHeight(26)
        self._legend = Chips("Parts of the budget")
        self.verdict = basics.label(wrap=True)
        self.drop = basics.tool_button("Drop those messages", role="link")
        basics.column(
            self,
            basics.row(*fields),
            self._bar,
            self._legend,
            self.verdict,
            basics.row(self.drop, None),
            None,
            spacing=6,
        )
        session.tokenizer_changed.connect(self._follow_tokenizer)
        self._follow_tokenizer()

    def _follow_tokenizer(self) -> None:
        checkpoint = self._session.checkpoint
        if checkpoint and checkpoint.context_length:
            self.size_box.setValue(checkpoint.context_length)
            self.reply.setValue(min(self.reply.value(), checkpoint.context_length // 4))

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
        self._bar.budget = budget
        self._legend.show_chips(
            [Chip(f"{name} {tokens:,}", index) for index, (name, tokens) in enumerate(budget.parts.items())]
        )
        self.verdict.setText(self._describe(prompt, budget))
        basics.restyle(self.verdict, "role", "bad" if budget.spare < 0 else "good")
        self.drop.setVisible(bool(budget.dropped))
        self._bar.update()
        self.changed.emit()

    def _describe(self, prompt: Prompt, budget: Budget) -> str:
        sentences = [budget.describe()]
        if self.reply.value() and not prompt.conversation.add_generation_prompt:
            sentences.append("The generation prompt is off, so no room is kept for a reply.")
        if budget.parts.get("tools") == 0:
            sentences.append("This template leaves the tools out.")
        cost = len(prompt.encoding) * self.price.value() / 1e6
        if cost:
            sentences.append(f"The prompt costs {cost:,.6f}, or {cost * 1000:,.2f} a thousand times.")
        return " ".join(sentences)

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

_USUAL_WINDOW, _USUAL_REPLY = 8192, 512


class _Bar(QWidget):
    budget: Budget | None = None

    def paintEvent(self, _event: QPaintEvent) -> None:
        if not (budget := self.budget):
            return
        scale, x = (self.width() - 2) / max(budget.window, sum(budget.parts.values())), 0.0
        with QPainter(self) as painter:
            painting.chip(
                painter,
                QRectF(0, 3, self.width(), self.height() - 6),
                theme.colour(theme.current().subtle),
                3,
            )
            for number, size in enumerate(budget.parts.values()):
                painter.fillRect(
                    QRectF(x, 3, max(size * scale, 2 * bool(size)), self.height() - 6),
                    theme.current().token_colours(number)[0],
                )
                x += max(size * scale, 2 * bool(size))
            painter.setPen(
                QPen(
                    theme.colour(theme.current().bad if budget.spare < 0 else theme.current().muted),
                    2,
                    Qt.PenStyle.SolidLine,
                )
            )
            painter.drawLine(round(budget.window * scale), 0, round(budget.window * scale), self.height())


class BudgetView(QWidget):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._prompt: Prompt | None = None
        self.budget: Budget | None = None
        self.size_box = forms.Number(_USUAL_WINDOW, (1, 10**9), self._work_out)
        self.reply = forms.Number(_USUAL_REPLY, (0, 10**9), self._work_out)
        self.price = QDoubleSpinBox(decimals=3, maximum=10**6)
        self.price.setSpecialValueText("Not set")
        self.price.valueChanged.connect(self._work_out)
        fields = []
        for title, field in (
            ("Window", self.size_box),
            ("Room for the reply", self.reply),
            ("Price per million tokens", self.price),
        ):
            field.setAccessibleName(title)
            field.setMinimumWidth(60)
            fields.append(basics.stack(basics.label(title, "muted"), field))
        self._bar, self._key = _Bar(), Chips("Parts of the budget")
        self._bar.setFixedHeight(26)
        self.verdict, self.drop = (
            basics.label(wrap=True),
            basics.tool_button("Drop those messages", role="link"),
        )
        basics.column(
            self,
            basics.row(*fields),
            self._bar,
            self._key,
            self.verdict,
            basics.row(self.drop, None),
            None,
            spacing=6,
        )
        session.tokenizer_changed.connect(self._follow_tokenizer)
        self._follow_tokenizer()

    def _follow_tokenizer(self) -> None:
        if self._session.checkpoint and (length := self._session.checkpoint.context_length):
            self.size_box.setValue(length)
            self.reply.setValue(min(self.reply.value(), length // 4))

    def show_prompt(self, prompt: Prompt) -> None:
        self._prompt = prompt
        self._work_out()

    def _work_out(self) -> None:
        if self._prompt is None:
            return
        # A conversation that already ends in its reply needs no room for one.
        reply = self.reply.value() * self._prompt.conversation.add_generation_prompt
        budget = self.budget = self._bar.budget = budget_of(self._prompt, self.size_box.value(), reply)
        self._key.show_chips(
            [Chip(f"{name} {size:,}", number) for number, (name, size) in enumerate(budget.parts.items())]
        )
        cost = len(self._prompt.encoding) * self.price.value() / 1e6
        self.verdict.setText(
            budget.describe()
            + " The generation prompt is off, so no room is kept for a reply." * (reply < self.reply.value())
            + " This template leaves the tools out." * (budget.parts.get("tools") == 0)
            + f" The prompt costs {cost:,.6f}, or {cost * 1000:,.2f} a thousand times." * bool(cost)
        )
        basics.restyle(self.verdict, "role", "bad" if budget.spare < 0 else "good")
        self.drop.setVisible(bool(budget.dropped))
        self._bar.update()
        self.changed.emit()

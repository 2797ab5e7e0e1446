"""The way from text to IDs and back, as a row of boxes."""

from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from inspector.analysis import summary
from inspector.display import harmless, shortened
from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.pages.summary.section import Section
from inspector.gui.session import Opened, Session
from inspector.gui.tokens import painting

_PURPOSES = {
    "Added tokens": "Found in the text first, and never split.",
    "Normalizer": "Changes the text before it is split, such as to lower case.",
    "Split": "The pre-tokenizer. It cuts the text into pieces, and no token crosses a cut.",
    "Model": "Turns each piece into tokens.",
    "Post-processor": "Puts special tokens around each input, when they are asked for.",
    "Decoder": "Turns tokens back into text.",
}
_MAX_STEPS = 5
_MAX_STEP_CHARACTERS = 100
_LONGEST_WORD = 14
_ARROW_WIDTH = 18


def _wrappable(step: str) -> str:
    """Put zero-width spaces in long words, such as a pattern, which could not wrap otherwise."""
    return " ".join("\u200b".join(word) if len(word) > _LONGEST_WORD else word for word in step.split(" "))


class _Arrow(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedWidth(_ARROW_WIDTH)

    def paintEvent(self, _event: QPaintEvent) -> None:
        middle = self.height() / 2
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(theme.colour(theme.current().muted), 1.3))
            painting.arrow(painter, QPointF(3, middle), QPointF(self.width() - 3, middle), 3.5)


class _StageBox(QWidget):
    """One stage with its steps. A stage that does nothing is greyed, and the tooltip has every step whole."""

    def __init__(self, title: str, steps: list[str]) -> None:
        super().__init__()
        self._is_used = bool(steps)
        lines = [_wrappable(harmless(shortened(step, _MAX_STEP_CHARACTERS))) for step in steps[:_MAX_STEPS]]
        if len(steps) > _MAX_STEPS:
            lines.append(f"and {len(steps) - _MAX_STEPS:,} more")
        name = basics.label(title, "title" if steps else "muted", wrap=True)
        detail = basics.label("\n".join(lines) or "none", "" if steps else "muted", wrap=True)
        basics.column(self, name, detail, None, spacing=2).setContentsMargins(9, 7, 7, 7)
        whole = [harmless(shortened(step, 1000)) for step in steps]
        self.setToolTip(basics.tooltip("\n".join([_PURPOSES[title], *whole])))

    def paintEvent(self, _event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            ground = colours.selected if self._is_used else colours.subtle
            painting.chip(painter, self.rect().toRectF(), theme.colour(ground), 6)


class StagesSection(Section):
    """The pipeline as a diagram."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, "From text to IDs, and back", "The stages that every text goes through")

    def describe(self, opened: Opened) -> QWidget:
        row = basics.row(basics.label("Text", "muted"), _Arrow())
        row.setSpacing(0)
        for title, steps in summary.stages(opened.pipeline):
            if title == "Decoder":
                basics.fill(row, basics.label("IDs", "title"), _Arrow())
            row.addWidget(_StageBox(title, steps), stretch=3 if steps else 2)
            row.addWidget(_Arrow())
        row.addWidget(basics.label("Text", "muted"))
        return basics.stack(row)

"""The selection at every stage of the pipeline, from the original text to its IDs."""

from collections.abc import Iterator

from PySide6.QtWidgets import QLabel, QWidget

from inspector.display import hex_bytes, shortened, text_label
from inspector.engine.text import to_bytes
from inspector.engine.trace import Part
from inspector.gui.controls import basics
from inspector.gui.pages.inspect.focus import Focus
from inspector.gui.tokens.chips import Chip, Chips


def _near(parts: list[Part], start: int, end: int) -> list[Part]:
    return [
        part
        for part in parts
        if (part.start < end and part.end > start) or start <= part.start == part.end <= end
    ]


def _effect(before: list[Part], after: list[Part]) -> str:
    old, new = ("".join(part.text for part in parts) for parts in (before, after))
    effects = ["cut"] * (len(after) > len(before)) + ["changed"] * (old != new)
    return " and ".join(effects) or ("no change" if len(after) == len(before) else "joined")


def rows(focus: Focus) -> Iterator[tuple[str, list[Chip]]]:
    """The traced stretch reaches a little to each side, so that the cuts around the selection show."""
    explanation, vocabulary = focus.explanation, focus.pipeline.vocabulary
    spans, steps = explanation.record.encoding.spans, explanation.record.steps
    start, end = int(spans[focus.tokens[0], 0]), int(spans[focus.tokens[-1], 1])
    for number, (stage, parts) in enumerate(steps):
        effect = f" → {_effect(steps[number - 1].parts, parts)}" if number else ""
        chosen = _near(parts, start, end)
        chips = [
            Chip(text_label(part.text), 0 if part in chosen else -1, part.added is not None)
            for part in _near(parts, start - 12, end + 12)
        ]
        yield shortened(stage, 120) + effect, [] if effect.endswith("no change") else chips
    words = focus.words
    if focus.pipeline.definition.model.notation.byte_level:
        yield "Bytes", [Chip(hex_bytes(bytes([byte]))) for word in words for byte in to_bytes(word.text)]
    tokens = [(index, int(explanation.ids[index])) for word in words for index in word.tokens]
    for title, label in (
        (f"Tokens, by {focus.pipeline.definition.model.describe()}", vocabulary.label),
        ("IDs", str),
    ):
        yield (
            title,
            [
                Chip(label(i), index + focus.shift, bool(vocabulary.special[i]), index == focus.current)
                for index, i in tokens
            ],
        )


class StagesView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.shown: list[tuple[QLabel, Chips]] = []
        self._layout = basics.column(self, None, spacing=3)

    def show_focus(self, focus: Focus | None) -> None:
        wanted = list(rows(focus)) if focus else [("Select a token to follow it through the pipeline.", [])]
        while len(self.shown) < len(wanted):
            self.shown.append((basics.label(role="muted", wrap=True), Chips("Pieces")))
            self.shown[-1][0].setContentsMargins(0, 6, 0, 0)
            for widget in self.shown[-1]:
                self._layout.insertWidget(self._layout.count() - 1, widget)
        for (label, view), (title, chips) in zip(
            self.shown, wanted + [("", [])] * len(self.shown), strict=False
        ):
            label.setText(title)
            label.setVisible(bool(title))
            view.show_chips(chips)
            view.setVisible(bool(chips))

"""The selection at every stage of the pipeline, from the original text to its IDs."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from PySide6.QtWidgets import QLabel, QWidget

from inspector.display import hex_bytes, shortened, text_label
from inspector.engine.text import to_bytes
from inspector.engine.trace import Part
from inspector.gui.controls import basics
from inspector.gui.pages.inspect.focus import Focus
from inspector.gui.tokens.chips import Chip, Chips

_CONTEXT_CHARACTERS = 12  # shown to each side of the selection, so that the cuts around it can be seen
_MAX_TITLE_LENGTH = 120
_NO_CHANGE = "no change"
_SELECTED = 0  # as a chip's colour
_GREY = -1


class _StageRow(NamedTuple):
    """A stage's title, and the pieces or tokens that it left."""

    title: str
    chips: list[Chip]


def _overlapping(parts: list[Part], start: int, end: int) -> list[Part]:
    """Return the parts in this range of the original text, with those of no width that a stage put in."""
    return [
        part
        for part in parts
        if (part.start < end and part.end > start) or start <= part.start == part.end <= end
    ]


def _effect(before: list[Part], after: list[Part]) -> str:
    """Say in a word or two what a stage did."""
    changed = "".join(part.text for part in before) != "".join(part.text for part in after)
    if len(after) > len(before):
        return "cut and changed" if changed else "cut"
    if changed:
        return "changed"
    return _NO_CHANGE if len(after) == len(before) else "joined"


def _piece_chips(parts: list[Part], start: int, end: int) -> list[Chip]:
    selected = _overlapping(parts, start, end)
    return [
        Chip(
            text_label(part.text),
            colour=_SELECTED if part in selected else _GREY,
            special=part.added is not None,
        )
        for part in _overlapping(parts, start - _CONTEXT_CHARACTERS, end + _CONTEXT_CHARACTERS)
    ]


def _token_chips(focus: Focus, label: Callable[[int], str]) -> list[Chip]:
    chips = []
    for word in focus.words:
        for index in word.tokens:
            token_id = int(focus.explanation.ids[index])
            chip = Chip(
                label(token_id),
                colour=index + focus.shift,
                special=bool(focus.pipeline.vocabulary.special[token_id]),
                ringed=index == focus.current,
            )
            chips.append(chip)
    return chips


def _rows_before_the_model(focus: Focus) -> Iterator[_StageRow]:
    record = focus.explanation.record
    start = int(record.encoding.spans[focus.tokens[0], 0])
    end = int(record.encoding.spans[focus.tokens[-1], 1])
    previous: list[Part] | None = None
    for stage, parts in record.steps:
        title = shortened(stage, _MAX_TITLE_LENGTH)
        effect = None if previous is None else _effect(previous, parts)
        if effect:
            title += f" → {effect}"
        yield _StageRow(title, [] if effect == _NO_CHANGE else _piece_chips(parts, start, end))
        previous = parts


def _rows(focus: Focus) -> Iterator[_StageRow]:
    yield from _rows_before_the_model(focus)
    model = focus.pipeline.definition.model
    if model.notation.byte_level:
        data = b"".join(to_bytes(word.text) for word in focus.words)
        yield _StageRow("Bytes", [Chip(hex_bytes(bytes([byte]))) for byte in data])
    yield _StageRow(f"Tokens, by {model.describe()}", _token_chips(focus, focus.pipeline.vocabulary.label))
    yield _StageRow("IDs", _token_chips(focus, str))


class StagesView(QWidget):
    """The Pipeline tab: a title and a row of chips for each stage."""

    def __init__(self) -> None:
        super().__init__()
        self.shown: list[tuple[QLabel, Chips]] = []  # These are reused; any that are left over are hidden.
        self._layout = basics.column(self, None, spacing=3)

    def show_focus(self, focus: Focus | None) -> None:
        rows = (
            list(_rows(focus))
            if focus
            else [_StageRow("Select a token to follow it through the pipeline.", [])]
        )
        while len(self.shown) < len(rows):
            self._add_row()
        while len(rows) < len(self.shown):
            rows.append(_StageRow("", []))
        for (label, view), (title, chips) in zip(self.shown, rows, strict=True):
            label.setText(title)
            label.setVisible(bool(title))
            view.show_chips(chips)
            view.setVisible(bool(chips))

    def _add_row(self) -> None:
        label = basics.label(role="muted", wrap=True)
        label.setContentsMargins(0, 6, 0, 0)
        view = Chips("Pieces")
        self.shown.append((label, view))
        for widget in (label, view):
            self._layout.insertWidget(self._layout.count() - 1, widget)  # before the closing stretch

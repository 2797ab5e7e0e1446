"""The layout and the painting of tokens in lanes, for the screen and for a figure."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter

from inspector.analysis.comparing.alignment import Alignment
from inspector.analysis.comparing.on_text import Comparison
from inspector.checkpoint.whole import Checkpoint
from inspector.display import shortened
from inspector.engine.vocabulary import Vocabulary
from inspector.gui import theme
from inspector.gui.controls.bidi import isolated
from inspector.gui.figures.figure import CAPTION, LEFT, TITLE, Figure, Labels, Part, sans, text_width, write
from inspector.gui.tokens import painting

GAP = 4  # between stretches
_ROW_GAP = 14
_NAME_GAP = 10
_MAX_NAMES_WIDTH = 150
_MAX_TOKENS = 24  # shown of one lane in one stretch
_MAX_STRETCHES_IN_FIGURE = 300
_AMBER = 1  # These three are places among the theme's token colours.
_BLUE = 0
_GREY = -1
_FRAMES = {_AMBER: Qt.PenStyle.SolidLine, _BLUE: Qt.PenStyle.DotLine}
_MEANINGS = {"other boundaries": _AMBER, "other IDs": _BLUE, "the same": _GREY}


@dataclass(frozen=True)
class AlignedTokens:
    """What the lanes show: an alignment, with the vocabulary and the name of each lane."""

    alignment: Alignment
    vocabularies: Sequence[Vocabulary]
    names: Sequence[str]

    @classmethod
    def of(cls, comparison: Comparison, checkpoints: Sequence[Checkpoint]) -> "AlignedTokens":
        alignment = Alignment(comparison.encodings, len(comparison.text))
        return cls(alignment, [each.pipeline.vocabulary for each in checkpoints], comparison.names)


class _Chip(NamedTuple):
    """One token as it is drawn."""

    label: str
    width: float  # what the label needs
    token_id: int


def _colour_of(alignment: Alignment, lane: int, stretch: int) -> int:
    """Amber marks other boundaries, blue the same boundaries with other IDs, and grey agreement."""
    # The first lane is coloured by its differences from all the others, and they by theirs from the first.
    pairs = slice(None) if lane == 0 else slice(lane - 1, lane)
    if alignment.boundaries_differ[pairs, stretch].any():
        return _AMBER
    if alignment.ids_differ[pairs, stretch].any():
        return _BLUE
    return _GREY


def _paint_ground(colour: int, painter: QPainter, rect: QRectF, *, special: bool = False) -> None:
    ground, _ = theme.current().token_colours(colour, special)
    painting.token_ground(painter, rect, ground, 4)
    if colour in _FRAMES and not special:
        painting.frame(painter, rect, _FRAMES[colour])


class LaneArt:
    """Aligned tokens in rows of a given width. The stretches wrap into rows as words do."""

    def __init__(self, aligned: AlignedTokens, width: float, *, show_ids: bool, pixels: int = 14) -> None:
        self._aligned = aligned
        self._width = width
        self._show_ids = show_ids
        self._font = theme.mono(pixels)
        self._metrics = QFontMetricsF(self._font)
        self._name_font = sans(pixels - 1)
        self._lane_height = self._metrics.height() + 6
        widest_name = max(text_width(self._name_font, name) for name in aligned.names)
        self._left = min(widest_name + 1, _MAX_NAMES_WIDTH * pixels / 14, width / 3) + _NAME_GAP
        self.room = width - self._left  # for the tokens of one row

    def _label(self, vocabulary: Vocabulary, token_id: int) -> str:
        return str(token_id) if self._show_ids else shortened(vocabulary.label(token_id), 24)

    def _chips(self, lane: int, stretch: int) -> list[_Chip]:
        aligned = self._aligned
        tokens = aligned.alignment.tokens(lane, stretch)
        ids = aligned.alignment.encodings[lane].ids[tokens.start : tokens.stop][:_MAX_TOKENS].tolist()
        labels = [self._label(aligned.vocabularies[lane], token_id) for token_id in ids]
        if len(tokens) > _MAX_TOKENS:
            labels[-1] = f"and {len(tokens) - _MAX_TOKENS + 1:,} more"
        return [
            _Chip(label, self._metrics.horizontalAdvance(label) + 10, token_id)
            for label, token_id in zip(labels, ids, strict=True)
        ]

    def width_of(self, stretch: int) -> float:
        """Return the width of a stretch: that of its widest lane, but at most a whole row."""
        lanes = range(len(self._aligned.names))
        widest = max(sum(chip.width for chip in self._chips(lane, stretch)) for lane in lanes)
        return min(max(widest, 10), self.room - GAP)

    def places(self, stretches: range) -> Iterator[tuple[int, QRectF]]:
        height = self._lane_height * len(self._aligned.names)
        x = self._left
        y = 3.0
        for stretch in stretches:
            width = self.width_of(stretch)
            if x + width > self._width - GAP and x > self._left:
                x = self._left
                y += height + _ROW_GAP
            yield stretch, QRectF(x, y, width, height)
            x += width + GAP

    def paint(self, painter: QPainter, places: Iterable[tuple[int, QRectF]]) -> None:
        for stretch, rect in places:
            for lane, name in enumerate(self._aligned.names):
                top = rect.top() + lane * self._lane_height
                place = QRectF(rect.left(), top, rect.width(), self._lane_height - 2)
                if rect.left() == self._left:
                    painter.setFont(self._name_font)
                    painter.setPen(theme.colour(theme.current().muted))
                    write(painter, QPointF(0, place.center().y()), name, LEFT, self._left - _NAME_GAP)
                self._paint_tokens(painter, lane, stretch, place)

    def _paint_tokens(self, painter: QPainter, lane: int, stretch: int, place: QRectF) -> None:
        """Paint one lane's tokens in a stretch, widened or narrowed to fill their place."""
        colour = _colour_of(self._aligned.alignment, lane, stretch)
        chips = self._chips(lane, stretch)
        scale = place.width() / max(sum(chip.width for chip in chips), 1)
        painter.setFont(self._font)
        x = place.left()
        for chip in chips:
            rect = QRectF(x, place.top(), chip.width * scale, place.height())
            x += rect.width()
            special = self._aligned.vocabularies[lane].special[chip.token_id]
            _paint_ground(colour, painter, rect, special=special)
            _, ink = theme.current().token_colours(colour, special)
            painter.setPen(ink)
            painter.drawText(rect.adjusted(0, 0, -1, 0), painting.CENTRED, isolated(chip.label))


def lanes_figure(aligned: AlignedTokens, *, first: int = 0, show_ids: bool = False) -> Figure:
    """Return the lanes as a figure. Of a long text it has a part, from the stretch `first` on."""
    alignment = aligned.alignment
    stretches = range(len(alignment))
    caption = ""
    if len(stretches) > _MAX_STRETCHES_IN_FIGURE:
        stretches = stretches[first : first + _MAX_STRETCHES_IN_FIGURE]
        start, _ = alignment.span(stretches[0])
        _, end = alignment.span(stretches[-1])
        _, length = alignment.span(len(alignment) - 1)
        caption = f"Characters {start + 1:,} to {end:,} of {length:,}."
    names = {f"Lane {number}": name for number, name in enumerate(aligned.names, 1)}

    def lay_out(labels: Labels, width: float, _height: float) -> Part:
        art = LaneArt(replace(aligned, names=[labels[field] for field in names]), width, show_ids=show_ids)
        places = list(art.places(stretches))
        height = max((rect.bottom() for _, rect in places), default=0)
        return Part(width, height, lambda painter: art.paint(painter, places))

    labels = {TITLE: "Tokens side by side", CAPTION: caption, **names}
    key = {meaning: partial(_paint_ground, colour) for meaning, colour in _MEANINGS.items()}
    return Figure(name="lanes", labels=labels, lay_out=lay_out).with_key(key)

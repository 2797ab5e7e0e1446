"""The part of a document that is exported as a figure, and how its tokens are coloured there."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from inspector.analysis.alterations import Alteration, alterations
from inspector.engine.arrays import Indices, Mask
from inspector.engine.encoding import Encoding, count_below, sliced
from inspector.engine.vocabulary import Vocabulary
from inspector.gui import theme
from inspector.gui.document import Document
from inspector.gui.figures.figure import Swatch
from inspector.gui.tokens import painting
from inspector.gui.tokens.line_art import RADIUS, is_worth_a_mark, shifted

_MAX_TOKENS = 1000
_MAX_CHARACTERS = 20_000  # One unknown token can be as long as the text.


@dataclass(frozen=True)
class Excerpt:
    """The tokens that go into a figure: those selected or else all, up to a limit.

    It does not change when the document does.
    """

    text: str
    encoding: Encoding  # with spans that count from the excerpt's start
    vocabulary: Vocabulary
    colours: Indices | None  # as `Looks` gives them
    meanings: Mapping[str, int]
    stops: Mask | None
    special: Mask  # the tokens in reversed colours
    first: int  # the first token's place in the document
    altered: list[Alteration]
    caption: str  # what was left out

    @classmethod
    def of(cls, source: Document) -> "Excerpt | None":
        total = len(source.encoding)
        if not (source.pipeline and source.settled and total):
            return None
        selection = source.selection
        tokens = selection.tokens if selection.start < selection.end and selection.tokens else range(total)
        starts = source.encoding.spans[:, 0]
        start = int(starts[tokens.start]) if tokens.start else 0
        in_reach = max(count_below(starts, start + _MAX_CHARACTERS) - tokens.start, 1)
        tokens = tokens[: min(_MAX_TOKENS, in_reach)]
        part = sliced(source.encoding, tokens.start, tokens.stop)
        end = len(source.text) if tokens.stop == total else int(part.spans.max())
        end = min(end, start + 2 * _MAX_CHARACTERS)
        here = slice(tokens.start, tokens.stop)
        looks = source.looks
        colours = looks.colours[here] if looks and looks.colours is not None else None
        pipeline = source.pipeline
        # An unknown token is usually special too, but the text under it is not.
        special = pipeline.vocabulary.special[part.ids] & (part.ids != pipeline.model.unknown_id)
        found = alterations(pipeline, source.text, source.bare, start, end) if pipeline.can_alter else []
        return cls(
            text=source.text[start:end],
            encoding=Encoding(part.ids, part.spans - start),
            vocabulary=pipeline.vocabulary,
            colours=colours,
            meanings=looks.meanings if looks else {},
            stops=looks.stops[here] if looks else None,
            special=special & (colours is None),
            first=tokens.start,
            altered=[shifted(each, -start) for each in found if is_worth_a_mark(each, source.text)],
            caption=f"Tokens {tokens.start + 1:,} to {tokens.stop:,} of {total:,}."
            if len(tokens) < total
            else "",
        )

    def paint_ground(self, painter: QPainter, index: int, rect: QRectF) -> QColor:
        """Paint a token's ground, and return the ink for its text."""
        if self.colours is None:
            ground, ink = theme.current().token_colours(self.first + index, bool(self.special[index]))
            painting.token_ground(painter, rect, ground, RADIUS)
            return ink
        paint_meaningful_ground(int(self.colours[index]), painter, rect)
        return theme.colour(theme.current().text)

    def is_stop(self, index: int) -> bool:
        return self.stops is not None and bool(self.stops[index])

    @property
    def key(self) -> dict[str, Swatch]:
        """What the colours and the signs mean, where they have a meaning."""
        key: dict[str, Swatch] = {
            meaning: partial(paint_meaningful_ground, colour) for meaning, colour in self.meanings.items()
        }
        if self.stops is not None and self.stops.any():
            key["stop token"] = _stop_swatch
        return key


def paint_meaningful_ground(colour: int, painter: QPainter, rect: QRectF) -> None:
    """Paint a ground whose colour says something. All but grey are underlined, which says it without colour."""
    ground, _ = theme.current().token_colours(colour)
    painting.token_ground(painter, rect, ground, RADIUS)
    if colour >= 0:
        underline = QRectF(rect.left() + 1, rect.bottom() - 2, max(rect.width() - 3.5, 1), 2)
        painter.fillRect(underline, theme.colour(theme.current().text))


def _stop_swatch(painter: QPainter, rect: QRectF) -> None:
    painting.token_ground(painter, rect, theme.colour(theme.current().grey), RADIUS)
    painting.stop_sign(painter, rect)

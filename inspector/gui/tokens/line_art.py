"""The token boxes and whitespace marks of a line. A keystroke changes few lines, so the rest are remembered."""

from collections.abc import Container, Hashable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from inspector.analysis.alterations import Alteration, How, alterations
from inspector.engine.encoding import tokens_in
from inspector.engine.pipeline import Pipeline
from inspector.gui import theme
from inspector.gui.controls.shapes import blank_image
from inspector.gui.document import Document
from inspector.gui.tokens import painting, text_marks
from inspector.gui.tokens.token_boxes import Line, token_extents

RADIUS = 4
_MAX_CACHED_LINES = 150
_OVERHANG = 20  # A line's pictures are this much wider than the line, for marks that reach past its end.


@dataclass(frozen=True)
class Box:
    """The rectangle of a token on screen, or one of them if the token wraps or changes direction."""

    token: int  # its place in the encoding
    special: bool
    rect: QRectF


class _LineBox(NamedTuple):
    """A Box in terms that stay true when its line moves."""

    token: int  # counted from the line's first
    special: bool
    left: float
    width: float


@dataclass(frozen=True)
class _Art:
    """What is drawn for one line. Nothing in it depends on where the line is."""

    boxes: list[_LineBox]
    has_special: bool
    altered: list[Alteration] = field(default_factory=list)  # counted from the line's start
    pictures: dict[Hashable, QImage] = field(default_factory=dict)


def shifted(alteration: Alteration, distance: int) -> Alteration:
    return replace(alteration, start=alteration.start + distance, end=alteration.end + distance)


def is_worth_a_mark(alteration: Alteration, text: str) -> bool:
    """A dropped space is not: the gap between the two words' boxes already shows it."""
    return not (alteration.how == How.DROPPED and text[alteration.start : alteration.end] == " ")


class LineArt:
    """A cache of what is drawn behind each line of a document. Make a new one when the theme or tokenizer changes."""

    def __init__(self, source: Document) -> None:
        self._source = source
        # By a line's text and tokens, so that it outlives edits elsewhere. The least recently used comes first.
        self._by_content: dict[Hashable, _Art] = {}
        # By where a line starts, which is quicker to ask, but holds for only one revision of the encoding.
        self._by_place: dict[Hashable, tuple[int, _Art]] = {}
        self._revision = -1

    def _art(self, line: Line) -> tuple[int, _Art]:
        """Return the line's first token, and its art."""
        if self._revision != self._source.revision or len(self._by_place) > _MAX_CACHED_LINES:
            self._revision = self._source.revision
            self._by_place = {}
        place = (line.start, line.shape)
        if place not in self._by_place:
            self._by_place[place] = self._art_by_content(line)
        return self._by_place[place]

    def _art_by_content(self, line: Line) -> tuple[int, _Art]:
        encoding = self._source.encoding
        tokens = tokens_in(encoding, line.start, line.end)
        here = slice(tokens.start, tokens.stop)
        key = (
            line.shape,
            self._source.settled,
            encoding.ids[here].tobytes(),
            (encoding.spans[here] - line.start).tobytes(),
        )
        art = self._by_content.pop(key, None) or self._measure(line, tokens.start)
        self._by_content[key] = art
        if len(self._by_content) > _MAX_CACHED_LINES:
            oldest = next(iter(self._by_content))
            del self._by_content[oldest]
        return tokens.start, art

    def _measure(self, line: Line, first: int) -> _Art:
        pipeline = self._source.pipeline
        if pipeline is None:
            return _Art(boxes=[], has_special=False)
        encoding = self._source.encoding
        is_special = pipeline.vocabulary.special
        unknown_id = pipeline.model.unknown_id
        boxes = []
        for index, start, end in token_extents(encoding, pipeline.vocabulary, line.start, line.end):
            token_id = encoding.ids[index]
            # An unknown token is usually special too, but the text under it is not.
            special = bool(is_special[token_id] and token_id != unknown_id)
            for left, width in line.stretches(start, end):
                boxes.append(_LineBox(index - first, special, left, width))
        has_special = any(box.special for box in boxes)
        return _Art(boxes, has_special, self._alterations(pipeline, line))

    def _alterations(self, pipeline: Pipeline, line: Line) -> list[Alteration]:
        """Return the alterations that are worth a mark, counted from the line's start."""
        source = self._source
        if not (source.settled and pipeline.can_alter):
            return []
        has_newline = line.end > line.start + len(line.text)
        marked = []
        for each in alterations(pipeline, source.text, source.bare, line.start, line.end):
            if not is_worth_a_mark(each, source.text):
                continue
            if has_newline and each.start >= line.end:
                continue  # An insertion after a newline is the next line's.
            marked.append(shifted(each, -line.start))
        return marked

    def altered(self, line: Line) -> list[Alteration]:
        """Return where the line's tokens do not spell its text."""
        _, art = self._art(line)
        return [shifted(each, line.start) for each in art.altered]

    def boxes(self, line: Line, only: Container[int | None] | None = None) -> list[Box]:
        """Return the boxes of the line's tokens, or of `only` these."""
        first, art = self._art(line)
        return [
            Box(first + token, special, QRectF(left, line.top, width, line.height))
            for token, special, left, width in art.boxes
            if only is None or first + token in only
        ]

    def special_boxes(self, line: Line) -> list[Box]:
        """Return the boxes to draw in reversed colours. There are none if the document gives the colours."""
        first, art = self._art(line)
        if not art.has_special or self._given_colours(first, art):
            return []
        return [box for box in self.boxes(line) if box.special]

    def _given_colours(self, first: int, art: _Art) -> tuple[int, ...]:
        """Return the colour numbers that the document's Looks give the line's tokens, if they give any."""
        looks = self._source.looks
        if looks is None or looks.colours is None or not art.boxes:
            return ()
        last = first + art.boxes[-1].token
        return tuple(looks.colours[first : last + 1].tolist())

    def paint_ground(self, painter: QPainter, line: Line, *, whitespace: bool) -> None:
        """Paint what lies behind the line's glyphs.

        The grounds and the marks are two pictures, because a token more or less earlier in the text
        shifts the colours and leaves the marks as they are.
        """
        _, marker_right = line.newline
        width = round(max(line.qt_line.width(), marker_right)) + _OVERHANG
        scale = painter.device().devicePixelRatioF()
        top = round(line.top)
        painter.drawImage(0, top, self._grounds_picture(line, width, scale))
        painter.drawImage(0, top, self._marks_picture(line, width, scale, whitespace=whitespace))

    def _grounds_picture(self, line: Line, width: int, scale: float) -> QImage:
        first, art = self._art(line)
        given = self._given_colours(first, art)
        first_colour = first % len(theme.current().tokens)
        key = ("grounds", given or first_colour, width, scale)
        if key not in art.pictures:
            grounds = (
                (box.left, box.width, given[box.token] if given else first_colour + box.token)
                for box in art.boxes
            )
            picture = blank_image(width, round(line.height), scale)
            with QPainter(picture) as canvas:
                painting.token_grounds(canvas, grounds, round(line.height), RADIUS)
            art.pictures[key] = picture
        return art.pictures[key]

    def _marks_picture(self, line: Line, width: int, scale: float, *, whitespace: bool) -> QImage:
        _, art = self._art(line)
        key = ("marks", whitespace, width, scale)
        if key not in art.pictures:
            picture = blank_image(width, round(line.height), scale)
            with QPainter(picture) as canvas:
                canvas.setRenderHint(QPainter.RenderHint.Antialiasing)
                canvas.translate(0, -line.top)
                text_marks.paint(canvas, line, whitespace=whitespace)
                for alteration in self.altered(line):
                    text_marks.paint_alteration(canvas, alteration.how, line.place_of(alteration))
            art.pictures[key] = picture
        return art.pictures[key]

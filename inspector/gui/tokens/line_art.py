"""The token boxes and whitespace marks of a line. A keystroke changes few lines, so the rest are remembered."""

from collections.abc import Container, Hashable
from dataclasses import dataclass, field, replace

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from inspector.analysis.alterations import Alteration, How, alterations
from inspector.engine.encoding import Encoding, tokens_in
from inspector.engine.pipeline import Pipeline
from inspector.gui import theme
from inspector.gui.document import Document
from inspector.gui.tokens import painting, text_marks
from inspector.gui.tokens.token_boxes import Line, token_extents

RADIUS = 4
_MOST_REMEMBERED = 150


@dataclass(frozen=True)
class Box:
    token: int  # its place in the encoding
    special: bool
    rect: QRectF


@dataclass(frozen=True)
class _Art:
    boxes: list[tuple[int, bool, float, float]]  # token counted from the line's first, special, left, width
    has_special: bool
    altered: list[Alteration] = field(default_factory=list)  # counted from the line's start
    pictures: dict[Hashable, QImage] = field(default_factory=dict)


class LineArt:
    def __init__(self, source: Document) -> None:
        self._source = source
        self._known: dict[Hashable, _Art] = {}  # by what a line looks like, so it outlives edits elsewhere
        self._recent: dict[Hashable, tuple[int, _Art]] = {}  # by where a line is, which is quicker to ask
        self._revision = -1

    def _art(self, line: Line) -> tuple[int, _Art]:
        """Return the line's first token, and its art."""
        encoding = self._source.encoding
        if self._revision != self._source.revision or len(self._recent) > _MOST_REMEMBERED:
            self._revision, self._recent = self._source.revision, {}
        if (line.start, line.shape) not in self._recent:
            self._recent[line.start, line.shape] = self._look_up(line, encoding)
        return self._recent[line.start, line.shape]

    def _look_up(self, line: Line, encoding: Encoding) -> tuple[int, _Art]:
        tokens = tokens_in(encoding, line.start, line.end)
        here = slice(tokens.start, tokens.stop)
        key = (
            line.shape,
            self._source.settled,
            encoding.ids[here].tobytes(),
            (encoding.spans[here] - line.start).tobytes(),
        )
        art = self._known.pop(key, None) or self._measure(line, tokens.start)
        self._known[key] = art
        if len(self._known) > _MOST_REMEMBERED:
            del self._known[next(iter(self._known))]
        return tokens.start, art

    def _measure(self, line: Line, first: int) -> _Art:
        encoding, pipeline = self._source.encoding, self._source.pipeline
        if pipeline is None:
            return _Art([], False)
        # An unknown token is usually special too, but the text under it is not.
        special, unknown = pipeline.vocabulary.special, pipeline.model.unknown_id
        boxes = [
            (
                index - first,
                bool(special[encoding.ids[index]] and encoding.ids[index] != unknown),
                left,
                width,
            )
            for index, start, end in token_extents(encoding, pipeline.vocabulary, line.start, line.end)
            for left, width in line.stretches(start, end)
        ]
        return _Art(boxes, any(box[1] for box in boxes), self._alterations(pipeline, line))

    def _alterations(self, pipeline: Pipeline, line: Line) -> list[Alteration]:
        source = self._source
        found = (
            alterations(pipeline, source.text, source.bare, line.start, line.end)
            if source.settled and pipeline.can_alter
            else []
        )
        return [
            replace(each, start=each.start - line.start, end=each.end - line.start)
            for each in found
            # The gap between two words speaks for itself, and an insertion after a newline is the next line's.
            if source.text[each.start : each.end] != " " or each.how != How.DROPPED
            if each.start < line.end or line.end == line.start + len(line.text)
        ]

    def altered(self, line: Line) -> list[Alteration]:
        return [
            replace(each, start=each.start + line.start, end=each.end + line.start)
            for each in self._art(line)[1].altered
        ]

    def boxes(self, line: Line, only: Container[int | None] | None = None) -> list[Box]:
        first, art = self._art(line)
        return [
            Box(first + token, special, QRectF(left, line.top, width, line.height))
            for token, special, left, width in art.boxes
            if only is None or first + token in only
        ]

    def special_boxes(self, line: Line) -> list[Box]:
        first, art = self._art(line)
        reversed_colours = art.has_special and not self._given_colours(first, art)
        return [box for box in self.boxes(line) if box.special] if reversed_colours else []

    def _given_colours(self, first: int, art: _Art) -> tuple[int, ...]:
        looks = self._source.looks
        if looks is None or looks.colours is None or not art.boxes:
            return ()
        return tuple(looks.colours[first : first + art.boxes[-1][0] + 1].tolist())

    def paint_ground(self, painter: QPainter, line: Line, *, whitespace: bool) -> None:
        """Paint what lies behind the line's glyphs."""
        first, art = self._art(line)
        width, scale = (
            round(max(line.qt_line.width(), line.newline[1])) + 20,
            painter.device().devicePixelRatioF(),
        )
        phase, given = first % len(theme.current().tokens), self._given_colours(first, art)
        if (key := (given or phase, width, scale)) not in art.pictures:
            art.pictures[key] = picture = painting.blank_image(width, round(line.height), scale)
            with QPainter(picture) as canvas:
                stamps = (
                    (left, size, given[token] if given else phase + token)
                    for token, _, left, size in art.boxes
                )
                painting.token_grounds(canvas, stamps, round(line.height), RADIUS)
        if (marks := (whitespace, width, scale, "marks")) not in art.pictures:
            art.pictures[marks] = picture = painting.blank_image(width, round(line.height), scale)
            with QPainter(picture) as canvas:
                canvas.setRenderHint(QPainter.RenderHint.Antialiasing)
                canvas.translate(0, -line.top)
                text_marks.paint(canvas, line, whitespace=whitespace)
                for alteration in self.altered(line):
                    text_marks.paint_alteration(canvas, alteration.how, line.place_of(alteration))
        for picture in (art.pictures[key], art.pictures[marks]):
            painter.drawImage(0, round(line.top), picture)

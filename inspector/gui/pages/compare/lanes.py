"""Several tokenizers' tokens in lanes, one above another, lined up by their place in the text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QFontMetricsF, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea

from inspector.analysis.comparing.alignment import Alignment
from inspector.display import harmless, shortened
from inspector.engine.vocabulary import Vocabulary
from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.controls.bidi import isolated
from inspector.gui.session import Session
from inspector.gui.tokens import painting

_MAX_TOKENS = 24  # shown of one lane in one stretch
_GAP = 4  # between stretches
_ROW_GAP = 14
_NAMES_WIDTH = 150
_WHEEL_NOTCH = 120  # Qt's angle for one click of a mouse wheel
_AMBER = 1  # These three are places among the theme's token colours.
_BLUE = 0
_GREY = -1


@dataclass(frozen=True)
class AlignedTokens:
    """What Lanes shows: an alignment, with the vocabulary and the name of each lane."""

    alignment: Alignment
    vocabularies: Sequence[Vocabulary]
    names: Sequence[str]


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


class Lanes(QAbstractScrollArea):
    """A view of aligned tokens, with one lane for each tokenizer. The stretches wrap into rows as words do.

    The scroll bar counts stretches, and rows are laid out from its value on.
    """

    pointed = Signal()  # The pointer or the keys have moved to another stretch.
    chosen = Signal(int)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.aligned: AlignedTokens | None = None
        self.empty_message = ""
        self.failed = False
        self.show_ids = False
        self.current = 0
        self.hover: int | None = None  # the stretch under the pointer
        self.setAccessibleName("Tokens side by side")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.viewport().setMouseTracking(True)
        session.appearance_changed.connect(self._restyle)
        self._restyle()

    def _restyle(self) -> None:
        self._font = theme.mono(self._session.zoomed(14))
        self._metrics = QFontMetricsF(self._font)
        self._lane_height = self._metrics.height() + 6
        self.viewport().update()

    def show_aligned(
        self, aligned: AlignedTokens | None, empty_message: str = "", *, failed: bool = False
    ) -> None:
        self.aligned = aligned
        self.empty_message = empty_message
        self.failed = failed
        self.hover = None
        if aligned:
            self.verticalScrollBar().setRange(0, len(aligned.alignment) - 1)
            self.verticalScrollBar().setPageStep(50)
        self.viewport().update()

    def _label(self, vocabulary: Vocabulary, token_id: int) -> str:
        return str(token_id) if self.show_ids else shortened(vocabulary.label(token_id), 24)

    def _chips(self, aligned: AlignedTokens, lane: int, stretch: int) -> list[_Chip]:
        tokens = aligned.alignment.tokens(lane, stretch)
        ids = aligned.alignment.encodings[lane].ids[tokens.start : tokens.stop][:_MAX_TOKENS].tolist()
        labels = [self._label(aligned.vocabularies[lane], token_id) for token_id in ids]
        if len(tokens) > _MAX_TOKENS:
            labels[-1] = f"and {len(tokens) - _MAX_TOKENS + 1:,} more"
        return [
            _Chip(label, self._metrics.horizontalAdvance(label) + 10, token_id)
            for label, token_id in zip(labels, ids, strict=True)
        ]

    def _width(self, aligned: AlignedTokens, stretch: int) -> float:
        """Return the width of a stretch: that of its widest lane, but at most a whole row."""
        lanes = range(len(aligned.names))
        widest = max(sum(chip.width for chip in self._chips(aligned, lane, stretch)) for lane in lanes)
        return min(max(widest, 10), self.viewport().width() - _NAMES_WIDTH - _GAP)

    def places(self) -> Iterator[tuple[int, QRectF]]:
        """Yield the stretches on screen with their rectangles."""
        if not (aligned := self.aligned):
            return
        height = self._lane_height * len(aligned.names)
        right_edge = self.viewport().width() - _GAP
        x = float(_NAMES_WIDTH)
        y = 3.0
        for stretch in range(self.verticalScrollBar().value(), len(aligned.alignment)):
            width = self._width(aligned, stretch)
            if x + width > right_edge and x > _NAMES_WIDTH:
                x = _NAMES_WIDTH
                y += height + _ROW_GAP
            if y > self.viewport().height():
                return
            yield stretch, QRectF(x, y, width, height)
            x += width + _GAP

    def _one_row_from(self, stretch: int, direction: int) -> int:
        """Return the stretch about one row further on (1), or back (-1)."""
        room = float(self.viewport().width() - _NAMES_WIDTH)
        while self.aligned and 0 <= stretch + direction < len(self.aligned.alignment):
            passed = min(stretch, stretch + direction)
            room -= self._width(self.aligned, passed) + _GAP
            if room < 0:
                break
            stretch += direction
        return stretch

    def _is_in_view(self, stretch: int) -> bool:
        height = self.viewport().height()
        return any(each == stretch and rect.bottom() <= height for each, rect in self.places())

    def go_to(self, stretch: int) -> None:
        self.current = stretch
        if not self._is_in_view(stretch):
            self.verticalScrollBar().setValue(max(stretch - 2, 0))
        self.viewport().update()
        self.pointed.emit()

    def paintEvent(self, _event: QPaintEvent) -> None:
        if not (aligned := self.aligned):
            basics.paint_message(self.viewport(), self.empty_message, bad=self.failed)
            return
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
            for stretch, rect in self.places():
                starts_row = rect.left() == _NAMES_WIDTH
                for lane, name in enumerate(aligned.names):
                    top = rect.top() + lane * self._lane_height
                    place = QRectF(rect.left(), top, rect.width(), self._lane_height - 2)
                    if starts_row:
                        self._paint_name(painter, name, QRectF(0, top, _NAMES_WIDTH - 10, place.height()))
                    self._paint_tokens(painter, aligned, lane, stretch, place)
                if stretch in (self.current, self.hover):
                    painting.outline(painter, rect.adjusted(-2, -2, 1, 0), strong=stretch == self.current)

    def _paint_name(self, painter: QPainter, name: str, place: QRectF) -> None:
        painter.setFont(self.font())
        painter.setPen(theme.colour(theme.current().muted))
        shown = self.fontMetrics().elidedText(
            harmless(name), Qt.TextElideMode.ElideMiddle, int(place.width())
        )
        painter.drawText(place, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, shown)

    def _paint_tokens(
        self, painter: QPainter, aligned: AlignedTokens, lane: int, stretch: int, place: QRectF
    ) -> None:
        """Paint one lane's tokens in a stretch, widened or narrowed to fill their place."""
        colour = _colour_of(aligned.alignment, lane, stretch)
        chips = self._chips(aligned, lane, stretch)
        scale = place.width() / max(sum(chip.width for chip in chips), 1)
        painter.setFont(self._font)
        x = place.left()
        for chip in chips:
            rect = QRectF(x, place.top(), chip.width * scale, place.height())
            x += rect.width()
            special = aligned.vocabularies[lane].special[chip.token_id]
            ground, ink = theme.current().token_colours(colour, special)
            painting.token_ground(painter, rect.adjusted(0, 0, -1, 0), ground, 4)
            painter.setPen(ink)
            painter.drawText(rect, painting.CENTRED, isolated(chip.label))

    def set_hover(self, stretch: int | None) -> None:
        if stretch != self.hover:
            self.hover = stretch
            self.viewport().update()
            self.pointed.emit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        under_pointer = (stretch for stretch, rect in self.places() if rect.contains(event.position()))
        self.set_hover(next(under_pointer, None))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        if self.hover is not None:
            self.chosen.emit(self.hover)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self.set_hover(None)
        return super().viewportEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        bar = self.verticalScrollBar()
        if angle := event.angleDelta().y():
            target = self._one_row_from(bar.value(), -1 if angle > 0 else 1)
            share = min(abs(angle) / _WHEEL_NOTCH, 1)  # A touchpad turns by less than a notch at a time.
            bar.setValue(bar.value() + round((target - bar.value()) * share))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self.aligned:
            event.ignore()
            return
        last = len(self.aligned.alignment) - 1
        match event.key():
            case Qt.Key.Key_Left:
                target = self.current - 1
            case Qt.Key.Key_Right:
                target = self.current + 1
            case Qt.Key.Key_Up:
                target = self._one_row_from(self.current, -1)
            case Qt.Key.Key_Down:
                target = self._one_row_from(self.current, 1)
            case Qt.Key.Key_Home:
                target = 0
            case Qt.Key.Key_End:
                target = last
            case _:
                event.ignore()
                return
        self.chosen.emit(min(max(target, 0), last))

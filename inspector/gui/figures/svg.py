"""SVG from Qt, with what Qt leaves out of its text: each run's direction, and fonts to fall back on."""

import html
from collections.abc import Callable
from typing import Any

import regex
from PySide6.QtCore import QBuffer, QPoint, QRect, QSize
from PySide6.QtGui import QPaintDevice, QPaintEngine, QTextItem
from PySide6.QtSvg import QSvgGenerator

from inspector.gui import theme
from inspector.gui.figures.figure import PIXELS_PER_INCH, sans

_TEXT_ELEMENT = regex.compile(r"<text ([^>]*)>([^<]*)</text>")
# Qt gives the left end of every run, which is where one from right to left ends.
_RIGHT_TO_LEFT = 'direction="rtl" unicode-bidi="embed" text-anchor="end" '
# A reader puts a dotted circle before a lone Indic vowel sign by itself, so a label's own could show as a second.
_SPARE_CIRCLE = regex.compile(r"(?<=>)◌(?=[\p{M}&&[\u0900-\u0dff]])", regex.V1)


class _RunRecorder(QPaintEngine):
    """An engine that draws nothing, and notes each run of text with whether it goes from right to left."""

    def __init__(self) -> None:
        super().__init__(QPaintEngine.PaintEngineFeature.AllFeatures)
        self.runs: list[tuple[str, bool]] = []

    def drawTextItem(self, _place: Any, item: QTextItem) -> None:
        self.runs.append((item.text(), QTextItem.RenderFlag.RightToLeft in item.renderFlags()))

    def type(self) -> QPaintEngine.Type:
        return QPaintEngine.Type.SVG

    def _ignore(self, *_: Any) -> Any:
        return True

    begin = end = updateState = drawPath = drawPolygon = drawPixmap = _ignore


class _Rehearsal(QSvgGenerator):
    """A device that measures text as the real generator does, and paints with a _RunRecorder."""

    def __init__(self) -> None:
        super().__init__()
        self.recorder = _RunRecorder()

    def paintEngine(self) -> QPaintEngine:
        return self.recorder


def _with_directions(markup: str, runs: list[tuple[str, bool]]) -> str:
    """Without its direction, a reader would put a run's punctuation at the wrong end, and not mirror brackets."""
    remaining = iter(runs)

    def directed(element: regex.Match[str]) -> str:
        attributes, content = element.groups()
        is_reversed = next(
            (backwards for text, backwards in remaining if text == html.unescape(content)), False
        )
        return f"<text {_RIGHT_TO_LEFT}{attributes}>{content}</text>" if is_reversed else element[0]

    return _TEXT_ELEMENT.sub(directed, markup)


def _with_fallback_fonts(markup: str) -> str:
    """Name a kind of font after each of ours, or a reader that lacks ours would take a serif one."""
    for font, kind in ((theme.mono(12), "monospace"), (sans(12), "sans-serif")):
        family = html.escape(font.family())
        markup = markup.replace(f'font-family="{family}"', f"font-family=\"'{family}', {kind}\"")
    return markup


def document(paint_on: Callable[[QPaintDevice], None], size: QSize, title: str) -> bytes:
    buffer = QBuffer()
    generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # The default, Tiny, has no clipping.
    generator.setOutputDevice(buffer)
    generator.setViewBox(QRect(QPoint(), size))
    generator.setTitle(title)
    generator.setDescription("")
    rehearsal = _Rehearsal()
    for device in (rehearsal, generator):
        device.setResolution(PIXELS_PER_INCH)
        device.setSize(size)
        paint_on(device)
    markup = _with_directions(bytes(buffer.data().data()).decode(), rehearsal.recorder.runs)
    return _with_fallback_fonts(_SPARE_CIRCLE.sub("", markup)).encode()

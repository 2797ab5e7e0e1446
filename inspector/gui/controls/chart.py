"""A chart in the window's colours. pyqtgraph takes 0.4 s to import, so that happens in the background."""

import html
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QStackedLayout, QWidget

from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.jobs import in_one_step
from inspector.gui.session import Session

_MAX_POINTS = 200  # of one curve
_SIDES = ("left", "bottom", "top")
_UNITS = ((1e9, "G"), (1e6, "M"), (1e3, "k"))
_BAR_FILL = 0.9  # The rest of a bar's width is the gap to the next.
_FIRST_SPARE_HUE = 185  # Cyan, then pink, lime and indigo: the hues that the theme leaves free.
_GOLDEN_ANGLE = 137.5  # Hues that are this many degrees apart stay spread out, however many there are.


@dataclass(frozen=True)
class Series:
    """One curve, or one set of bars."""

    name: str
    x: NDArray[Any]
    y: NDArray[Any]
    bar_width: float = 0  # With one, the series is drawn as bars.


def _thinned(series: Series) -> tuple[NDArray[Any], NDArray[Any]]:
    """Keep points at even and at geometric steps, since these curves bend most at their start."""
    count = len(series.x)
    if count <= _MAX_POINTS:
        return series.x, series.y
    even = np.linspace(1, count, _MAX_POINTS // 2)
    geometric = np.geomspace(1, count, _MAX_POINTS // 2)
    kept = np.unique(np.concatenate([even, geometric]).round().astype(int)) - 1
    return series.x[kept], series.y[kept]


def _short_number(value: float) -> str:
    for scale, unit in _UNITS:
        if abs(value) >= scale:
            return f"{value / scale:.4g}{unit}"
    return f"{value:.4g}"


def _inks(count: int) -> list[str]:
    """Return a colour for each series: the theme's own, and then other hues as light as its accent."""
    colours = theme.current()
    inks = [colours.accent, colours.warning, colours.good, colours.bad, colours.text, colours.muted]
    accent = theme.colour(colours.accent)
    for number in range(count - len(inks)):
        hue = round(_FIRST_SPARE_HUE + number * _GOLDEN_ANGLE) % 360
        inks.append(QColor.fromHsl(hue, accent.hslSaturation(), accent.lightness()).name())
    return inks[:count]


def _legend_entry(series: Series, ink: str) -> str:
    name = html.escape(series.name).replace(" ", "&nbsp;")
    return f'<span style="color:{ink}">━</span>&nbsp;{name}'


class Chart(QWidget):
    """A titled plot of curves or bars, with a legend. It draws only while it is visible."""

    def __init__(self, session: Session, title: str, x_title: str, *, logarithmic: bool = False) -> None:
        super().__init__()
        self.series: Sequence[Series] = ()
        self._x_title = x_title
        self._logarithmic = logarithmic
        self._marked: float | None = None
        self._names: Sequence[str] = ()
        self._pyqtgraph: Any = None  # the module, once it is imported
        self._plot: Any = None
        self._outdated = False
        self._importing = session.new_jobs()
        self._legend = basics.label(role="muted")
        self._stack = QStackedLayout()  # the message that there is no data, and the plot
        self.setAccessibleName(title)
        self.setObjectName("plain")
        # Without this, an exported picture of the chart would have no background.
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self._lay_out(title)
        session.appearance_changed.connect(self._draw)

    def _lay_out(self, title: str) -> None:
        self._legend.setTextFormat(Qt.TextFormat.RichText)
        self._legend.setWordWrap(True)
        self._legend.setAlignment(Qt.AlignmentFlag.AlignRight)
        heading = basics.row(basics.label(title, "muted"), self._legend)
        heading.setStretch(1, 1)
        basics.column(self, heading, spacing=2).addLayout(self._stack, 1)
        empty_message = basics.label("No data yet", "muted")
        empty_message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        # The stack needs its parent first, or it would show the message as a window of its own.
        self._stack.addWidget(empty_message)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumSize(160, 116)

    def show_series(
        self, series: Sequence[Series], marked: float | None = None, names: Sequence[str] = ()
    ) -> None:
        """Draw these series, and a dashed line at the x that is `marked`.

        `names` label x = 0, 1, 2 and so on. With them the bars are horizontal, one group to a name.
        """
        self.series = [each for each in series if len(each.x)]
        self._marked = marked
        self._names = names
        self._draw()

    def showEvent(self, _event: QShowEvent) -> None:
        if self._plot is None and not self._importing.busy:
            self._importing.start(in_one_step(lambda: import_module("pyqtgraph")), self._make_plot)
        if self._outdated:
            self._draw()

    def _make_plot(self, pyqtgraph: Any) -> None:
        self._pyqtgraph = pyqtgraph
        self._plot = pyqtgraph.PlotWidget(self, enableMenu=False)
        self._plot.setMouseEnabled(x=False, y=False)
        self._plot.hideButtons()
        self._plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for side in _SIDES:
            axis = self._plot.getAxis(side)
            axis.tickStrings = self._tick_texts
            axis.enableAutoSIPrefix(False)
            axis.setStyle(maxTickLevel=0 if self._logarithmic else 1, maxTextLevel=0)
        self._stack.addWidget(self._plot)
        self._draw()

    def _tick_texts(self, values: list[float], *_: object) -> list[str]:
        return [_short_number(10**value if self._logarithmic else value) for value in values]

    def _scaled(self, values: NDArray[Any] | float) -> Any:
        """Return where these values lie on an axis."""
        return np.log10(np.maximum(values, 1)) if self._logarithmic else values

    def _draw(self) -> None:
        self._outdated = self._plot is None or not self.isVisible()
        if self._outdated:
            return
        self._stack.setCurrentIndex(1 if self.series else 0)
        self._plot.clear()
        self._draw_axes()
        colours = theme.current()
        legend = []
        for series, ink in zip(self.series, _inks(len(self.series)), strict=True):
            self._plot.addItem(self._item_for(series, ink))
            legend.append(_legend_entry(series, ink))
        if self._marked is not None:
            dashed = self._pyqtgraph.mkPen(colours.text, style=Qt.PenStyle.DashLine)
            self._plot.addItem(self._pyqtgraph.InfiniteLine(self._scaled(self._marked), pen=dashed))
        self._legend.setText(" &nbsp;".join(legend) if len(self.series) > 1 else "")

    def _draw_axes(self) -> None:
        plot = self._plot
        colours = theme.current()
        horizontal_bars = bool(self._names)
        plot.setBackground(colours.panel)
        plot.showAxis("top", horizontal_bars)  # A long list scrolls, and its scale should be seen first.
        for side in _SIDES:
            plot.getAxis(side).setPen(colours.handle)
            plot.getAxis(side).setTextPen(colours.muted)
        plot.setLabel("bottom", self._x_title, color=colours.muted)
        plot.invertY(horizontal_bars)
        if horizontal_bars:
            plot.getAxis("left").setTicks([list(enumerate(self._names))])
            plot.setYRange(-0.6, len(self._names) - 0.4, padding=0)  # 0.6 beyond the first and last names
        else:
            plot.getAxis("left").setTicks(None)

    def _item_for(self, series: Series, ink: str) -> Any:
        """Return the pyqtgraph item that draws a series: horizontal bars, upright bars or a curve."""
        pyqtgraph = self._pyqtgraph
        if self._names:
            return pyqtgraph.BarGraphItem(
                x0=0, y=series.x, width=series.y, height=series.bar_width, brush=ink, pen=ink
            )
        if series.bar_width:
            return pyqtgraph.BarGraphItem(
                x=series.x, height=series.y, width=series.bar_width * _BAR_FILL, brush=ink, pen=ink
            )
        x, y = _thinned(series)
        pen = pyqtgraph.mkPen(ink, width=2)
        curve = pyqtgraph.PlotCurveItem(self._scaled(x), self._scaled(y), pen=pen, antialias=True)
        curve.setSegmentedLineMode("on")  # Qt is slow to stroke one wide path that zigzags.
        return curve

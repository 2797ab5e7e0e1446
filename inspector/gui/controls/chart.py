"""A chart in the window's colours. pyqtgraph takes 0.4 s to import, so that happens in the background."""

import html
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSizePolicy, QStackedLayout, QWidget

from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.jobs import in_one_step
from inspector.gui.session import Session

_MOST_POINTS = 200
_SIDES = ("left", "bottom", "top")


@dataclass(frozen=True)
class Series:
    name: str
    x: NDArray[Any]
    y: NDArray[Any]
    bar_width: float = 0  # With one, the series is drawn as bars.


def _thinned(series: Series) -> tuple[NDArray[Any], NDArray[Any]]:
    """Keep points at even and at geometric steps, since these curves bend most at their start."""
    count = len(series.x)
    if count <= _MOST_POINTS:
        return series.x, series.y
    steps = np.concatenate([space(1, count, _MOST_POINTS // 2) for space in (np.linspace, np.geomspace)])
    kept = np.unique(steps.round().astype(int)) - 1
    return series.x[kept], series.y[kept]


def _short_number(value: float) -> str:
    scale, unit = next(
        (pair for pair in ((1e9, "G"), (1e6, "M"), (1e3, "k")) if abs(value) >= pair[0]), (1, "")
    )
    return f"{value / scale:.4g}{unit}"


class Chart(QWidget):
    def __init__(self, session: Session, title: str, x_title: str, *, logarithmic: bool = False) -> None:
        super().__init__()
        self._x_title, self._logarithmic = x_title, logarithmic
        self.series: Sequence[Series] = ()
        self._marked: float | None = None
        self._names: Sequence[str] = ()
        self._graphs: Any = None
        self._plot: Any = None
        self._outdated = False
        self._importing = session.new_jobs()
        self.setAccessibleName(title)
        self.setObjectName("plain")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)  # so that its picture has a ground
        self._legend, self._empty_message = basics.label(role="muted"), basics.label("No data yet", "muted")
        self._legend.setTextFormat(Qt.TextFormat.RichText)
        self._empty_message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._stack = QStackedLayout()
        self._legend.setWordWrap(True)
        self._legend.setAlignment(Qt.AlignmentFlag.AlignRight)
        heading = basics.row(basics.label(title, "muted"), self._legend)
        heading.setStretch(1, 1)
        basics.column(self, heading, spacing=2).addLayout(self._stack, 1)
        self._stack.addWidget(self._empty_message)  # Any sooner, it would be shown as a window of its own.
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumSize(160, 116)
        session.appearance_changed.connect(self._draw)

    def show_series(
        self, series: Sequence[Series], marked: float | None = None, names: Sequence[str] = ()
    ) -> None:
        """With names for the places 0, 1, 2 …, bars lie on their sides, one group to a name."""
        self._names = names
        self.series, self._marked = [each for each in series if len(each.x)], marked
        self._draw()

    def showEvent(self, _event: QShowEvent) -> None:
        if self._plot is None and not self._importing.busy:
            self._importing.start(in_one_step(lambda: import_module("pyqtgraph")), self._build)
        if self._outdated:
            self._draw()

    def _build(self, graphs: Any) -> None:
        self._graphs, self._plot = graphs, graphs.PlotWidget(self, enableMenu=False)
        self._plot.setMouseEnabled(False, False)
        self._plot.hideButtons()
        self._plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for side in _SIDES:
            self._plot.getAxis(side).tickStrings = self._tick_texts
            self._plot.getAxis(side).enableAutoSIPrefix(False)
            self._plot.getAxis(side).setStyle(maxTickLevel=0 if self._logarithmic else 1, maxTextLevel=0)
        self._stack.addWidget(self._plot)
        self._draw()

    def _tick_texts(self, values: list[float], *_: object) -> list[str]:
        return [_short_number(10**value if self._logarithmic else value) for value in values]

    def _draw(self) -> None:
        self._outdated = self._plot is None or not self.isVisible()
        if self._outdated:
            return
        graphs, plot, colours = self._graphs, self._plot, theme.current()
        self._stack.setCurrentIndex(bool(self.series))
        plot.clear()
        plot.setBackground(colours.panel)
        plot.showAxis("top", bool(self._names))  # A long list scrolls, and its scale should be seen first.
        for side in _SIDES:
            plot.getAxis(side).setPen(colours.handle)
            plot.getAxis(side).setTextPen(colours.muted)
        plot.setLabel("bottom", self._x_title, color=colours.muted)
        plot.invertY(bool(self._names))
        plot.getAxis("left").setTicks([list(enumerate(self._names))] if self._names else None)
        if self._names:
            plot.setYRange(-0.6, len(self._names) - 0.4, padding=0)
        inks = (colours.accent, colours.warning, colours.good, colours.bad, colours.text, colours.muted)
        for series, ink in zip(self.series, inks, strict=False):
            if self._names:
                plot.addItem(
                    graphs.BarGraphItem(
                        x0=0, y=series.x, width=series.y, height=series.bar_width, brush=ink, pen=ink
                    )
                )
            elif series.bar_width:
                plot.addItem(
                    graphs.BarGraphItem(
                        x=series.x, height=series.y, width=series.bar_width * 0.9, brush=ink, pen=ink
                    )
                )
            else:
                x, y = (
                    np.log10(np.maximum(each, 1)) if self._logarithmic else each for each in _thinned(series)
                )
                curve = graphs.PlotCurveItem(x, y, pen=graphs.mkPen(ink, width=2), antialias=True)
                curve.setSegmentedLineMode("on")  # Qt is slow to stroke one wide path that zigzags.
                plot.addItem(curve)
        if self._marked is not None:
            place = np.log10(max(self._marked, 1)) if self._logarithmic else self._marked
            plot.addItem(
                graphs.InfiniteLine(place, pen=graphs.mkPen(colours.text, style=Qt.PenStyle.DashLine))
            )
        keys = (
            f'<span style="color:{ink}">━</span>&nbsp;{html.escape(s.name).replace(" ", "&nbsp;")}'
            for s, ink in zip(self.series, inks, strict=False)
        )
        self._legend.setText(" &nbsp;".join(keys) if len(self.series) > 1 else "")

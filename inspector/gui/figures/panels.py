"""Drawing one panel of a chart: its axes, and its series between them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from inspector.analysis.plots import Axis, Kind, Panel, Series
from inspector.gui import theme
from inspector.gui.figures.figure import CENTRE, LEFT, RIGHT, sans, text_width, write
from inspector.gui.figures.series_styles import SeriesStyle

Values = NDArray[Any]

_TEXT_HEIGHT = 17
_TICK_LENGTH = 4
_PIXELS_PER_TICK_ACROSS = 52
_PIXELS_PER_TICK_UP = 24
_PADDING = 0.03  # of an axis's range, at each end that bars do not stand on
_MAX_CURVE_POINTS = 400
_MARKERS_PER_CURVE = 6
_BAR_THICKNESS = 13
_GROUP_FILL = 0.8  # of a category's height. The rest is the gap to the next.
_MAX_BAR_THICKNESS = 30
_MAX_NAMES_SHARE = 0.35  # of the width, for the categories' names


@dataclass(frozen=True)
class _Scale:
    """An axis with the range that it shows."""

    axis: Axis
    low: float
    high: float
    whole: bool  # All the values are whole numbers, so a tick between two would mean nothing.

    @classmethod
    def around(cls, axis: Axis, arrays: list[Values], *, from_zero: bool = False) -> "_Scale":
        values = np.concatenate([[], *arrays])
        values = values[_can_show(axis, values)]
        if not len(values):
            values = np.ones(1)
        whole = bool((values % 1 == 0).all()) and not axis.format.endswith("%")
        low = float(values.min())
        high = float(values.max())
        if axis.log:
            padding = (high / low) ** _PADDING if high > low else 2
            return cls(axis, low / (2 if from_zero else padding), high * padding, whole)
        if from_zero and low >= 0:
            return cls(axis, 0, high * (1 + _PADDING) or 1, whole)
        if from_zero:
            high = max(high, 0)
        padding = (high - low) * _PADDING if high > low else abs(high) / 2 or 1
        return cls(axis, low - padding, high + padding, whole)

    def shares(self, values: Values | float) -> Any:
        """Return how far along the axis these values are, from 0 to 1."""
        values = np.clip(values, self.low, self.high)
        if self.axis.log:
            return np.log(values / self.low) / np.log(self.high / self.low)
        return (values - self.low) / (self.high - self.low)

    def ticks(self, most: float) -> list[tuple[float, str]]:
        """Return each tick's share of the axis, and its text."""
        values = self.axis.ticks(self.low, self.high, max(int(most), 3))
        if self.whole:
            values = [value for value in values if abs(value - round(value)) < 1e-9]
        return [(float(self.shares(value)), self.axis.tick_text(value)) for value in values]


def _can_show(axis: Axis, values: Values) -> Values:
    return np.isfinite(values) & (values > 0) if axis.log else np.isfinite(values)


def _bar_lengths(series: Series) -> Values:
    return np.where(np.isfinite(series.y), series.y, 0)


def _thinned(x: Values, y: Values) -> tuple[Values, Values]:
    """Keep a long curve's ends, and the highest and lowest point of each narrow slice of the picture."""
    if len(x) <= _MAX_CURVE_POINTS:
        return x, y
    slices = np.floor((x - x.min()) / (np.ptp(x) or 1) * _MAX_CURVE_POINTS / 2)
    starts = np.flatnonzero(np.diff(slices, prepend=-1)).tolist()
    kept = {0, len(x) - 1}
    for start, end in zip(starts, [*starts[1:], len(x)], strict=True):
        kept.update((start + int(y[start:end].argmin()), start + int(y[start:end].argmax())))
    order = sorted(kept)
    return x[order], y[order]


def _points(x: Values, y: Values) -> list[QPointF]:
    return list(map(QPointF, x.tolist(), y.tolist()))


def _bottom_margin(axis: Axis) -> float:
    return _TICK_LENGTH + _TEXT_HEIGHT * (2 if axis.title else 1)


def needed_height(panel: Panel) -> float:
    """Return the height at which lying bars have room for their names. Other kinds fit any height."""
    if not panel.has_lying_bars:
        return 0
    bars = len(panel.series) if panel.kind == Kind.BARS else 2
    return len(panel.categories) * max(bars, 1.2) * _BAR_THICKNESS / _GROUP_FILL + _bottom_margin(panel.y)


class PanelDrawing:
    """A panel, laid out for a size. `area` is the rectangle between the axes."""

    def __init__(self, panel: Panel, width: float, height: float) -> None:
        self._panel = panel
        self._font = sans(12)
        self._value_font = sans(10)
        if panel.has_lying_bars:
            self._lay_out_lying(width, height)
        else:
            self._lay_out_upright(width, height)

    def _with_mark(self, arrays: list[Values]) -> list[Values]:
        return arrays if self._panel.marked is None else [*arrays, np.array([self._panel.marked])]

    def _lay_out_lying(self, width: float, height: float) -> None:
        panel = self._panel
        ends = [_bar_lengths(series) for series in panel.series]
        values = [text for series in panel.series for text in self._value_texts(series)]
        if panel.kind == Kind.STACKED:
            ends = [np.sum(ends, axis=0)]
        self._across = _Scale.around(panel.y, self._with_mark(ends), from_zero=True)
        names_width = max((text_width(self._font, name) for name in panel.categories), default=0)
        left = min(names_width, width * _MAX_NAMES_SHARE) + 10
        right = max((text_width(self._value_font, text) for text in values), default=0) + 14
        self.area = QRectF(left, 0, max(width - left - right, 1), max(height - _bottom_margin(panel.y), 1))

    def _lay_out_upright(self, width: float, height: float) -> None:
        panel = self._panel
        edges = [each.x + side * each.bar_width for each in panel.series for side in (-0.5, 0.5)]
        self._across = _Scale.around(panel.x, self._with_mark(edges))
        heights = [series.y for series in panel.series]
        self._up = _Scale.around(panel.y, heights, from_zero=panel.kind == Kind.HISTOGRAM)
        top = 6  # for half of the highest tick's text
        inner_height = max(height - top - _bottom_margin(panel.x), 1)
        self._up_ticks = self._up.ticks(min(inner_height / _PIXELS_PER_TICK_UP, 8))
        left = max((text_width(self._font, text) for _, text in self._up_ticks), default=0) + 10
        if panel.y.title:
            left += _TEXT_HEIGHT + 2
        self.area = QRectF(left, top, max(width - left - 12, 1), inner_height)

    def _x(self, values: Values | float) -> Any:
        return self.area.left() + self._across.shares(values) * self.area.width()

    def x_of(self, value: float) -> float:
        """Return where a value is on the axis that runs across. One that is off the axis is at its end."""
        return float(self._x(value))

    def _y(self, values: Values | float) -> Any:
        return self.area.bottom() - self._up.shares(values) * self.area.height()

    def _value_texts(self, series: Series) -> list[str]:
        """Return what stands at the end of each lying bar."""
        panel = self._panel
        if panel.kind != Kind.BARS or not panel.y.format:
            return [""] * len(series.y)
        values = [format(value, panel.y.format) if np.isfinite(value) else "–" for value in series.y.tolist()]
        remarks = series.remarks or [""] * len(values)
        return [
            f"{value} ({remark})" if remark else value for value, remark in zip(values, remarks, strict=True)
        ]

    def paint(self, painter: QPainter) -> None:
        panel = self._panel
        painter.setFont(self._font)
        self._paint_axis_across(painter)
        if panel.has_lying_bars:
            self._paint_categories(painter)
        else:
            self._paint_axis_up(painter)
        paint_series = {
            Kind.LINES: self._paint_curve,
            Kind.SCATTER: self._paint_scatter,
            Kind.HISTOGRAM: self._paint_histogram,
            Kind.BARS: self._paint_lying_bars,
            Kind.STACKED: self._paint_lying_bars,
        }[panel.kind]
        for number, series in enumerate(panel.series):
            paint_series(painter, series, SeriesStyle(number, series.token_colour))
        if panel.marked is not None:
            x = self._x(panel.marked)
            line = QLineF(x, self.area.top(), x, self.area.bottom())
            painter.setPen(QPen(theme.colour(theme.current().panel), 2.4))  # so that it shows on a dark bar
            painter.drawLine(line)
            painter.setPen(QPen(theme.colour(theme.current().text), 1.2, Qt.PenStyle.DashLine))
            painter.drawLine(line)

    def _paint_axis_across(self, painter: QPainter) -> None:
        colours = theme.current()
        area = self.area
        text_middle = area.bottom() + _TICK_LENGTH + _TEXT_HEIGHT / 2
        for share, text in self._across.ticks(min(area.width() / _PIXELS_PER_TICK_ACROSS, 10)):
            x = area.left() + share * area.width()
            painter.setPen(theme.colour(colours.grey))
            painter.drawLine(QLineF(x, area.top(), x, area.bottom()))
            painter.setPen(theme.colour(colours.muted))
            painter.drawLine(QLineF(x, area.bottom(), x, area.bottom() + _TICK_LENGTH))
            write(painter, QPointF(x, text_middle), text, CENTRE)
        painter.setPen(theme.colour(colours.muted))
        painter.drawLines(
            [QLineF(area.bottomLeft(), corner) for corner in (area.topLeft(), area.bottomRight())]
        )
        painter.setPen(theme.colour(colours.text))
        title_middle = QPointF(area.center().x(), text_middle + _TEXT_HEIGHT - 1)
        write(painter, title_middle, self._across.axis.title, CENTRE, area.width())

    def _paint_axis_up(self, painter: QPainter) -> None:
        colours = theme.current()
        area = self.area
        for share, text in self._up_ticks:
            y = area.bottom() - share * area.height()
            if share:  # At the bottom is the other axis.
                painter.setPen(theme.colour(colours.grey))
                painter.drawLine(QLineF(area.left() + 1, y, area.right(), y))
            painter.setPen(theme.colour(colours.muted))
            painter.drawLine(QLineF(area.left() - _TICK_LENGTH, y, area.left(), y))
            write(painter, QPointF(area.left() - _TICK_LENGTH - 3, y), text, RIGHT)
        painter.save()
        painter.translate(_TEXT_HEIGHT / 2, area.center().y())
        painter.rotate(-90)
        painter.setPen(theme.colour(colours.text))
        write(painter, QPointF(), self._up.axis.title, CENTRE, area.height())
        painter.restore()

    @property
    def _category_height(self) -> float:
        return self.area.height() / max(len(self._panel.categories), 1)

    def _paint_categories(self, painter: QPainter) -> None:
        painter.setPen(theme.colour(theme.current().text))
        for number, name in enumerate(self._panel.categories):
            end = QPointF(self.area.left() - 7, (number + 0.5) * self._category_height)
            write(painter, end, name, RIGHT, end.x())

    def _places(self, series: Series) -> tuple[Values, Values]:
        shown = _can_show(self._panel.x, series.x) & _can_show(self._panel.y, series.y)
        return self._x(series.x[shown]), self._y(series.y[shown])

    def _paint_curve(self, painter: QPainter, series: Series, style: SeriesStyle) -> None:
        x, y = _thinned(*self._places(series))
        if not len(x):
            return
        style.paint_curve(painter, _points(x, y))
        count = len(self._panel.series)
        if series.name or count > 1 or len(x) == 1:  # A legend shows the marker.
            # Each series has its markers at other places, so that curves that coincide both show.
            steps = (np.arange(_MARKERS_PER_CURVE) + (style.number + 0.5) / count) / _MARKERS_PER_CURVE
            wanted = x[0] + steps * (x[-1] - x[0])
            nearest = np.unique(np.abs(x[:, None] - wanted).argmin(axis=0))
            style.paint_markers(painter, _points(x[nearest], y[nearest]))

    def _paint_scatter(self, painter: QPainter, series: Series, style: SeriesStyle) -> None:
        x, y = self._places(series)
        _, first_on_pixel = np.unique(x.round() + 1j * y.round(), return_index=True)
        style.paint_markers(painter, _points(x[first_on_pixel], y[first_on_pixel]), radius=2.2)

    def _paint_histogram(self, painter: QPainter, series: Series, style: SeriesStyle) -> None:
        shown = np.isfinite(series.y) & (series.y != 0)
        lefts = self._x(series.x[shown] - series.bar_width / 2)
        rights = self._x(series.x[shown] + series.bar_width / 2)
        gap = np.minimum((rights - lefts) / 8, 1.5)
        corners = _points(lefts + gap, self._y(series.y[shown]))
        feet = _points(rights - gap, np.full(len(corners), self._y(0)))
        style.paint_bars(painter, [QRectF(*ends).normalized() for ends in zip(corners, feet, strict=True)])

    def _paint_lying_bars(self, painter: QPainter, series: Series, style: SeriesStyle) -> None:
        panel = self._panel
        starts = np.zeros(len(series.y))
        if panel.kind == Kind.STACKED:
            starts += np.sum([_bar_lengths(each) for each in panel.series[: style.number]], axis=0)
            place, places = 0, 1
        else:
            place, places = style.number, len(panel.series)
        thickness = min(self._category_height * _GROUP_FILL / places, _MAX_BAR_THICKNESS)
        tops = (series.x + 0.5) * self._category_height + (place - places / 2) * thickness
        corners = _points(self._x(starts), tops + thickness / 12)
        ends = _points(self._x(starts + _bar_lengths(series)), tops + thickness * 11 / 12)
        bars = [QRectF(*pair).normalized() for pair in zip(corners, ends, strict=True)]
        style.paint_bars(painter, [bar for bar in bars if bar.width()])
        if thickness >= self._value_font.pixelSize():
            painter.setFont(self._value_font)
            painter.setPen(theme.colour(theme.current().text))
            for bar, text in zip(bars, self._value_texts(series), strict=True):
                write(painter, QPointF(bar.right() + 4, bar.center().y()), text, LEFT)

"""Charts on the screen, and the drawing that the screen shares with the export."""

from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from inspector.analysis.plots import Axis, Kind, Panel, Plot, Series
from inspector.gui.controls.chart import Chart
from inspector.gui.figures.charts import chart_figure
from inspector.gui.figures.rendering import Paper
from inspector.gui.figures.series_styles import SeriesStyle


def drawn(**panel):
    return ElementTree.fromstring(b"".join(Paper(chart_figure(Plot("", [Panel(**panel)]))).content(".svg")))


def texts(svg):
    return [each.text for each in svg.findall(".//{*}text")]


@pytest.mark.parametrize("count", [2, 7, 20])
def test_every_series_is_drawn_in_a_colour_of_its_own(app, count):
    chart = Chart(app.session, "Title", "x")
    app.bot.addWidget(chart)
    chart.resize(600, 600)
    chart.show_series([Series("", np.array([x]), np.array([1])) for x in range(count)])
    inks = {SeriesStyle(number).ink.name() for number in range(count)}
    assert len(inks) == count
    picture = chart.grab().toImage()
    assert inks <= {picture.pixelColor(x, y).name() for x in range(600) for y in range(280, 320)}


@pytest.mark.parametrize("swatch", ["curve_swatch", "point_swatch", "bar_swatch"])
def test_six_series_differ_in_shape_when_their_inks_are_the_same(qapp, monkeypatch, swatch):
    monkeypatch.setattr(SeriesStyle, "ink", SeriesStyle(0).ink)
    pictures = []
    for number in range(6):
        picture = QImage(120, 60, QImage.Format.Format_Grayscale8)
        picture.fill(255)
        with QPainter(picture) as painter:
            painter.scale(4, 4)
            getattr(SeriesStyle(number), swatch)(painter, QRectF(1, 1, 28, 13))
        pictures.append(np.array(picture.constBits(), int))
    for one, other in combinations(pictures, 2):
        assert np.count_nonzero(abs(one - other) > 60) > 100


def test_each_axis_is_logarithmic_by_itself_with_round_ticks(qapp):
    series = [Series("", np.array([1, 9, 80]), np.array([0, 10, 30]))]
    svg = drawn(series=series, x=Axis(log=True))
    assert texts(svg) == ["1", "2", "5", "10", "20", "50", "0", "5", "10", "15", "20", "25", "30"]


@given(st.floats(1e-6, 1e9), st.floats(1.01, 1e9), st.integers(3, 10), st.booleans())
def test_ticks_are_few_distinct_and_in_range(low, ratio, most, log):
    axis = Axis(log=log)
    ticks = axis.ticks(low, low * ratio, most)
    assert 1 <= len(ticks) <= most
    assert low * (1 - 1e-6) <= ticks[0] <= ticks[-1] <= low * ratio * (1 + 1e-6)
    assert len(set(map(axis.tick_text, ticks))) == len(ticks)


@pytest.mark.parametrize("kind", Kind)
@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("values", [[0], [5], [0, 0], [-2.5, 1e12], [np.nan, 1, np.inf]])
def test_awkward_values_stay_on_the_paper(qapp, kind, log, values):
    series = [Series("a", np.arange(len(values)), np.array(values, float), bar_width=1)]
    svg = drawn(series=series, kind=kind, x=Axis(log=log), y=Axis(log=log), categories="abc", marked=3)
    markup = ElementTree.tostring(svg, "unicode")
    assert "nan" not in markup
    assert all(0 <= float(rect.get("x")) <= 640 for rect in svg.findall(".//{*}rect"))


def test_a_long_curve_is_thinned_and_keeps_its_spike(qapp):
    y = np.zeros(100_000)
    y[54_321] = 1
    lines = drawn(series=[Series("", np.arange(len(y)), y)]).findall(".//{*}polyline")
    points = max((line.get("points").split() for line in lines), key=len)
    assert len(points) < 500
    assert len({point.split(",")[1] for point in points}) == 2

import re

import numpy as np
import pytest
from PySide6.QtWidgets import QLabel

from inspector.gui.controls.chart import Chart, Series


@pytest.mark.parametrize("count", [2, 7, 20])
def test_every_series_is_drawn_in_a_colour_of_its_own(app, count):
    chart = Chart(app.session, "Title", "x")
    app.bot.addWidget(chart)
    chart.resize(600, 600)
    chart.show()
    bars = [Series(f"s{x}", np.array([x]), np.array([1]), bar_width=1) for x in range(count)]
    chart.show_series(bars)
    app.settle()
    legend = " ".join(label.text() for label in chart.findChildren(QLabel))
    inks = set(re.findall(r"color:(#\w+)", legend))
    assert len(inks) == count
    picture = chart.grab().toImage()
    across_the_bars = {picture.pixelColor(x, picture.height() // 2).name() for x in range(picture.width())}
    assert inks <= across_the_bars

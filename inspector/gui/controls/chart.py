"""A chart in the window. It is drawn by the same code that exports it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from inspector.analysis.plots import Axis, Kind, Panel, Plot, Series
from inspector.display import harmless
from inspector.gui.controls import basics, exporting
from inspector.gui.figures import charts
from inspector.gui.session import Session

__all__ = ["Chart", "Series"]

_MIN_WIDTH = 160
_MIN_HEIGHT = 116


class _Canvas(QWidget):
    """The part of a Chart under its heading."""

    def __init__(self, session: Session, plot: Plot) -> None:
        super().__init__()
        self._session = session
        self.plot = plot

    @property
    def zoom(self) -> float:
        return self._session.zoomed(100) / 100

    def paintEvent(self, _event: QPaintEvent) -> None:
        if self.plot.is_empty:
            basics.paint_message(self, "No data yet")
            return
        drawing = charts.lay_out(self.plot, self.width() / self.zoom, self.height() / self.zoom)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
            painter.scale(self.zoom, self.zoom)
            drawing.paint(painter)


class Chart(QWidget):
    """A titled Plot, with a button that exports it."""

    def __init__(self, session: Session, title: str, x_title: str = "", *, logarithmic: bool = False) -> None:
        """`x_title` and `logarithmic`, which is for both axes, are those that `show_series` uses."""
        super().__init__()
        self.inputs: Callable[[], Iterable[Path]] = tuple  # the files that an export must not replace
        self._session = session
        self._x_axis = Axis(x_title, log=logarithmic)
        self._canvas = _Canvas(session, Plot(title, []))
        self._title = basics.Elided("muted")
        self._caption = basics.label(role="muted", wrap=True)
        self.export_button = exporting.button(self.export)
        heading = basics.row(self._title, self.export_button)
        heading.setStretch(0, 1)
        layout = basics.column(self, heading, self._canvas, self._caption, spacing=2)
        layout.setStretchFactor(self._canvas, 1)
        self.setObjectName("plain")
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumSize(_MIN_WIDTH, _MIN_HEIGHT)
        self._has_lying_bars = False
        self.show_plot(self.plot)
        session.appearance_changed.connect(self._refresh)

    @property
    def plot(self) -> Plot:
        return self._canvas.plot

    @property
    def series(self) -> Sequence[Series]:
        return self.plot.series

    def show_plot(self, plot: Plot) -> None:
        self._canvas.plot = plot
        self.setAccessibleName(plot.title)
        self._title.setText(harmless(plot.title))
        self._caption.setText(harmless(plot.caption))
        self._caption.setVisible(bool(plot.caption))
        self.export_button.setEnabled(not plot.is_empty)
        self._refresh()

    def show_series(self, series: Sequence[Series], marked: float | None = None) -> None:
        """Draw curves, or a histogram if they have a `bar_width`, with a dashed line at the x that is `marked`."""
        panel = Panel(
            series=[each for each in series if len(each.x)],
            kind=Kind.HISTOGRAM if any(each.bar_width for each in series) else Kind.LINES,
            x=self._x_axis,
            y=Axis(log=self._x_axis.log),
            marked=marked,
        )
        self.show_plot(Plot(self.plot.title, [panel]))

    def _refresh(self) -> None:
        """Paint again. Lying bars ask for the height that their names need, and a scroll area gives it."""
        zoom = self._canvas.zoom
        needed = charts.least_height(self.plot, self.width() / zoom) * zoom
        if needed or self._has_lying_bars:
            words = self.export_button.sizeHint().height() + 4
            if self.plot.caption:
                words += self._caption.heightForWidth(self.width())
            self.setMinimumHeight(max(round(needed) + words, _MIN_HEIGHT))
        self._has_lying_bars = bool(needed)
        self._canvas.update()

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._refresh()

    def export(self) -> None:
        figure = None if self.plot.is_empty else replace(charts.chart_figure(self.plot), inputs=self.inputs)
        exporting.request(self._session, figure)

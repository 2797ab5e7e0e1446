"""A Plot as a figure: its legend over its panels."""

from collections.abc import Iterator
from dataclasses import replace

from inspector.analysis.plots import Kind, Panel, Plot
from inspector.gui.figures.figure import CAPTION, TITLE, Figure, Labels, Part, Swatch, legend, stacked
from inspector.gui.figures.panels import PanelDrawing, needed_height
from inspector.gui.figures.series_styles import SeriesStyle

_GAP = 8
_WIDTH = 640
_HEIGHT = 420
_ROOM_FOR_WORDS = 130  # the margins, the title, the legend and the caption


def _swatch(kind: Kind, style: SeriesStyle) -> Swatch:
    return {Kind.LINES: style.curve_swatch, Kind.SCATTER: style.point_swatch}.get(kind, style.bar_swatch)


def _legend(plot: Plot, width: float) -> Part:
    entries = [
        (series.name, _swatch(plot.panels[0].kind, SeriesStyle(number, series.token_colour)))
        for number, series in enumerate(plot.series)
        if len(series.x)
    ]
    return legend(entries, width)


def least_height(plot: Plot, width: float) -> float:
    """Return the height that keeps a plot of lying bars readable, or 0 for any other."""
    needed = [needed_height(panel) for panel in plot.panels]
    return sum(needed) + _GAP * len(needed) + _legend(plot, width).height if any(needed) else 0


def lay_out(plot: Plot, width: float, height: float) -> Part:
    """Fit the legend and the panels to a size. The title and the caption are left to the caller."""
    key = _legend(plot, width)
    gaps = len(plot.panels) if key.height else len(plot.panels) - 1
    room = max(height - key.height - gaps * _GAP, 1)
    weights = [needed_height(panel) or _HEIGHT for panel in plot.panels]
    parts = [key]
    for panel, weight in zip(plot.panels, weights, strict=True):
        panel_height = room * weight / sum(weights)
        parts.append(Part(width, panel_height, PanelDrawing(panel, width, panel_height).paint))
    return stacked(parts, _GAP)


def _axis_fields(plot: Plot) -> Iterator[tuple[Panel, str, str]]:
    """Yield each panel, with the names of the fields for its x and y axes. Lying bars have no x axis."""
    for number, panel in enumerate(plot.panels, 1):
        which = f" {number}" if len(plot.panels) > 1 else ""
        if panel.has_lying_bars:
            yield panel, "", f"Axis{which}"
        else:
            yield panel, f"X axis{which}", f"Y axis{which}"


def _labels(plot: Plot) -> Labels:
    labels = {TITLE: plot.title, CAPTION: plot.caption}
    for panel, x_field, y_field in _axis_fields(plot):
        if x_field:
            labels[x_field] = panel.x.title
        labels[y_field] = panel.y.title
    return labels | {f"Series {number}": series.name for number, series in enumerate(plot.series, 1)}


def _relabelled(plot: Plot, labels: Labels) -> Plot:
    panels = [
        replace(
            panel,
            x=replace(panel.x, title=labels.get(x_field, "")),
            y=replace(panel.y, title=labels[y_field]),
            series=[replace(each, name=labels[f"Series {n}"]) for n, each in enumerate(panel.series, 1)],
        )
        for panel, x_field, y_field in _axis_fields(plot)
    ]
    return replace(plot, panels=panels)


def chart_figure(plot: Plot) -> Figure:
    for_bars = least_height(plot, _WIDTH)
    return Figure(
        name="chart",
        labels=_labels(plot),
        lay_out=lambda labels, width, height: lay_out(_relabelled(plot, labels), width, height),
        width=_WIDTH,
        height=round(for_bars + _ROOM_FOR_WORDS) if for_bars else _HEIGHT,
    )

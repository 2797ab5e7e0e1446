"""The charts of a comparison on files."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inspector.analysis.comparing.figures import FERTILITY, Figures, Measure
from inspector.analysis.plots import Axis, Kind, Panel, Plot, Series

_MAX_ROWS = 150  # in one panel
_MAX_TOKEN_BYTES = 24


def _row_names(figures: Figures) -> list[str]:
    """Leave out the files' endings, unless they are all that tells two rows apart."""
    names = [row.name for row in figures.rows]
    short = [name.removesuffix(PurePosixPath(name).suffix) for name in names]
    return short if len(set(short)) == len(names) else names


def _bars(figures: Figures, measure: Measure, rows: Sequence[int], base: int, axis_title: str) -> Panel:
    """Return a group of bars for each row, from the first tokenizer's highest value down."""
    shown = sorted(rows, key=lambda row: -figures.value(measure, row, 0, base))[:_MAX_ROWS]
    series = []
    for lane, name in enumerate(figures.names):
        values = [figures.value(measure, row, lane, base) for row in shown]
        series.append(Series(name, x=np.arange(len(shown)), y=np.array(values)))
    names = _row_names(figures)
    return Panel(
        series=series,
        kind=Kind.BARS,
        y=Axis(axis_title, format=measure.format),
        categories=[names[row] for row in shown],
    )


def measure_plot(figures: Figures, measure: Measure, base: int) -> Plot:
    """Chart one measure. Fertility per word and per character cannot be compared, so each gets a panel."""
    rows_by_axis: dict[str, list[int]] = {}
    for number, row in enumerate(figures.rows):
        axis_title = measure.unit.format(word=row.unit, base=figures.rows[base].name)
        rows_by_axis.setdefault(axis_title, []).append(number)
    titles = sorted(rows_by_axis, reverse=True)  # words before characters
    panels = [_bars(figures, measure, rows_by_axis[title], base, title) for title in titles]
    notes = []
    if measure is FERTILITY and any(row.unit != "word" for row in figures.rows):
        notes.append("Scripts without spaces are counted per character.")
    shown = sum(len(panel.categories) for panel in panels)
    if shown < len(figures.rows):
        notes.append(f"These are the {shown:,} highest of {len(figures.rows):,} rows.")
    return Plot(measure.title, panels, caption=" ".join(notes))


def _numbered_from_one(name: str, values: NDArray[Any]) -> Series:
    return Series(name, np.arange(len(values)) + 1, values)


def frequency_plot(figures: Figures) -> Plot:
    series = list(map(_numbered_from_one, figures.names, figures.frequencies))
    panel = Panel(series=series, x=Axis("rank", log=True), y=Axis("occurrences", log=True))
    return Plot("Frequency by rank", [panel])


def length_plot(figures: Figures) -> Plot:
    shares = [counts[1 : _MAX_TOKEN_BYTES + 1] / max(counts.sum(), 1) for counts in figures.lengths]
    series = list(map(_numbered_from_one, figures.names, shares))
    panel = Panel(series=series, x=Axis("bytes"), y=Axis("share of tokens", format=".1%"))
    is_cut = any(counts[_MAX_TOKEN_BYTES + 1 :].any() for counts in figures.lengths)
    caption = f"Tokens of more than {_MAX_TOKEN_BYTES} bytes are not shown." if is_cut else ""
    return Plot("Tokens by length", [panel], caption)


# The charts of the corpus as a whole, by their names on the command line.
DISTRIBUTIONS = {"frequency": frequency_plot, "length": length_plot}

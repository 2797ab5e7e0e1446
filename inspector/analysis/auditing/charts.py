"""The charts of an audit, and of a comparison on files."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inspector.analysis.auditing.audit import CorpusAudit
from inspector.analysis.auditing.figures import Figures
from inspector.analysis.auditing.measures import FERTILITY, LOST_SHARE, Measure
from inspector.analysis.plots import Axis, Kind, Panel, Plot, Series
from inspector.engine.losses import describe_loss

_MAX_SCRIPTS = 14
_MAX_ROWS = 150  # in one panel
_MAX_TOKEN_BYTES = 24


def _row_names(figures: Figures) -> list[str]:
    """Leave out the files' endings, unless they are all that tells two rows apart."""
    names = [row.name for row in figures.rows]
    short = [name.removesuffix(PurePosixPath(name).suffix) for name in names]
    return short if len(set(short)) == len(names) else names


def _bars(figures: Figures, measure: Measure, rows: Sequence[int], base: int, axis_title: str) -> Panel:
    """Return a group of bars for each row, from the first tokenizer's highest value down."""
    shown = sorted(rows, key=lambda row: -np.nan_to_num(figures.value(measure, row, 0, base)))[:_MAX_ROWS]
    series = []
    for lane, name in enumerate(figures.names):
        values = [figures.value(measure, row, lane, base) for row in shown]
        own = [figures.lanes[lane][row] for row in shown]
        losses = [
            describe_loss(row.lost_share) if row.is_lossy and measure is not LOST_SHARE else "" for row in own
        ]
        series.append(Series(name, x=np.arange(len(shown)), y=np.array(values), remarks=losses))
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
    if any(any(series.remarks) for panel in panels for series in panel.series):
        notes.append("Where characters are lost, the figure flatters the tokenizer.")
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


def coverage_plot(audit: CorpusAudit) -> Plot:
    """Chart how many of the corpus's tokens a smaller vocabulary would still have."""
    by_id = audit.counts[audit.vocabulary.ids]
    total = max(audit.whole.tokens, 1)
    series = [
        _numbered_from_one("The commonest tokens", np.cumsum(np.sort(by_id)[::-1]) / total),
        _numbered_from_one("The lowest IDs", np.cumsum(by_id) / total),
    ]
    panel = Panel(
        series=series,
        x=Axis("vocabulary size", log=True),
        y=Axis("tokens covered", format=".0%"),
    )
    caption = (
        f"The commonest {audit.size_covering(0.9):,} cover 90%, and {audit.size_covering(0.99):,} cover 99%."
    )
    return Plot("Coverage by vocabulary size", [panel], caption)


def script_plot(audit: CorpusAudit) -> Plot:
    shown = audit.scripts[:_MAX_SCRIPTS]
    places = np.arange(len(shown))
    series = [
        Series("The vocabulary's tokens", places, np.array([share.vocabulary for share in shown])),
        Series("The corpus's characters", places, np.array([share.corpus for share in shown])),
    ]
    names = [share.script for share in shown]
    panel = Panel(series=series, kind=Kind.BARS, y=Axis("share", format=".1%"), categories=names)
    is_cut = len(shown) < len(audit.scripts)
    return Plot(
        "Share by script", [panel], f"These are the largest of {len(audit.scripts):,}." if is_cut else ""
    )


# The charts of the corpus as a whole, by their names on the command line.
DISTRIBUTIONS = {"frequency": frequency_plot, "length": length_plot}
AUDIT_PLOTS = {"coverage": coverage_plot, "scripts": script_plot}  # those that are of one tokenizer


def named_plot(figures: Figures, name: str, measures: Sequence[Measure], base: int) -> Plot:
    """Return one of `DISTRIBUTIONS`, or the chart of the measure with this key."""
    if name in DISTRIBUTIONS:
        return DISTRIBUTIONS[name](figures)
    return measure_plot(figures, next(each for each in measures if each.key == name), base)

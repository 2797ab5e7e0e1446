"""Charts as plain data. The screen, the export and the commands all draw from this one description."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from inspector.display import harmless
from inspector.errors import InspectorError

FIGURE_ENDINGS = (".svg", ".pdf", ".png")
_UNITS = ((1e9, "G"), (1e6, "M"), (1e3, "k"))
_ROUND_MULTIPLES = (1, 2, 5)


def figure_ending(path: Path) -> str:
    """Return the ending that says which format a figure's file is to have."""
    ending = path.suffix.lower()
    if ending not in FIGURE_ENDINGS:
        fault = f"cannot be saved as {path.suffix}" if ending else "needs an ending to choose its format"
        raise InspectorError(harmless(f"{path}: a figure {fault}. End the name in .svg, .pdf or .png."))
    return ending


class Kind(Enum):
    """How a plot draws its series."""

    LINES = auto()
    SCATTER = auto()
    HISTOGRAM = auto()  # upright bars, each centred on its x
    BARS = auto()  # lying bars, side by side for each category
    STACKED = auto()  # lying bars, end to end for each category


@dataclass(frozen=True)
class Series:
    """One curve, cloud of points or set of bars. For lying bars, x numbers the plot's categories."""

    name: str
    x: NDArray[Any]
    y: NDArray[Any]
    bar_width: float = 0  # of a histogram's bins
    token_colour: int | None = None  # the number of one whose hue it takes, if it has a colour elsewhere
    remarks: Sequence[str] = ()  # for lying bars: what to write after each one's value


@dataclass(frozen=True)
class Axis:
    """A scale. A logarithmic one has no place for 0 or less, so such points are not drawn."""

    title: str = ""
    log: bool = False
    format: str = ""  # of a value at the end of its bar, such as ".2f". One in "%" makes the ticks so too.

    def tick_text(self, value: float) -> str:
        """
        >>> Axis().tick_text(25_000), Axis(format=".2%").tick_text(0.005)
        ('25k', '0.5%')
        """
        if self.format.endswith("%"):
            return f"{100 * value:.6g}%"
        for scale, unit in _UNITS:
            if abs(value) >= scale:
                return f"{value / scale:.6g}{unit}"
        return f"{value:.9f}".rstrip("0").removesuffix(".")

    def ticks(self, low: float, high: float, most: int) -> list[float]:
        """Return at most this many round values in a range.

        >>> Axis().ticks(0, 2.7, 6)
        [0.0, 0.5, 1.0, 1.5, 2.0, 2.5]
        >>> Axis(log=True).ticks(1, 40, 6), Axis(log=True).ticks(1, 40_000, 6)
        ([1, 2, 5, 10, 20], [1, 10, 100, 1000, 10000])
        """
        if self.log and len(ticks := _log_ticks(low, high, most)) > 1:
            return ticks
        return _even_ticks(low, high, most)


def _even_ticks(low: float, high: float, most: int) -> list[float]:
    least_step = (high - low) / most
    decade = 10.0 ** math.floor(math.log10(least_step))
    step = next(decade * each for each in (*_ROUND_MULTIPLES, 10, 20) if decade * each > least_step)
    return [number * step for number in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)]


def _log_ticks(low: float, high: float, most: int) -> list[float]:
    powers = [10**each for each in range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)]
    fine = [each * power for power in powers for each in _ROUND_MULTIPLES if low <= each * power <= high]
    if len(fine) <= most:
        return fine
    coarse = [power for power in powers if low <= power <= high]
    return coarse[:: max(math.ceil(len(coarse) / most), 1)]


@dataclass(frozen=True, kw_only=True)
class Panel:
    """Series on one pair of axes. With lying bars the y axis, which has the values, runs across."""

    series: Sequence[Series]
    kind: Kind = Kind.LINES
    x: Axis = field(default_factory=Axis)
    y: Axis = field(default_factory=Axis)
    categories: Sequence[str] = ()  # for lying bars: the names of x = 0, 1, 2 and so on
    marked: float | None = None  # where a dashed line crosses the axis that runs across

    @property
    def has_lying_bars(self) -> bool:
        return self.kind in (Kind.BARS, Kind.STACKED)


@dataclass(frozen=True)
class Plot:
    """A chart. Values in different units go in different panels, which stand one above another.

    The panels share one legend, so each has the same series in the same order.
    """

    title: str
    panels: Sequence[Panel]
    caption: str = ""

    @property
    def series(self) -> Sequence[Series]:
        return self.panels[0].series if self.panels else ()

    @property
    def is_empty(self) -> bool:
        return not any(len(series.x) for panel in self.panels for series in panel.series)

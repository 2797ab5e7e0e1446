"""What is known of a data set so far. It keeps a few numbers a row, and answers for any limit at once."""

import copy
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from inspector.analysis.plots import Axis, Kind, Panel, Plot, Series
from inspector.checks.catalogue import CODES, finding
from inspector.dataset.source import SourceFile
from inspector.display import counted
from inspector.engine.arrays import Indices, Mask, indices
from inspector.findings import SEVERITIES, Finding

NOWHERE = -1
# For a pair, each place is the later of its two sides', and NOWHERE as `first_trained` holds for either.
ROW = np.dtype(
    [
        ("file", np.int32),  # among the report's files
        ("position", np.int64, (3,)),  # from which that file's reader finds it again
        ("length", np.int32),  # of the longer side, and 0 for a row that could not be read
        ("trained", np.int32),  # tokens in the loss mask, on both sides
        ("first_trained", np.int32),
        ("last_end", np.int32),  # the place of the last end token in the loss mask
        ("codes", np.uint64),  # a bit for each of `Report.examples`, in their order
        ("copy_of", np.int64),  # the number of the first row that has the same tokens, or 0
    ]
)
PERCENTILES = (50, 90, 95, 99, 100)
_HISTOGRAM_BINS = 60


@dataclass(kw_only=True)
class Part:
    """The results for some more rows. It is plain data, so that another process can send it."""

    rows: NDArray[Any] = field(default_factory=lambda: np.empty(0, ROW))
    # How many sides have a token at each place, and how many a trained one.
    tokens_by_place: Indices = field(default_factory=indices)
    trained_by_place: Indices = field(default_factory=indices)
    shapes: dict[str, int] = field(default_factory=dict)  # rows by the name of their shape
    # These five hold all that is known so far, and not only what is new.
    examples: dict[str, Finding] = field(default_factory=dict)
    general: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    files: tuple[SourceFile, ...] = ()
    columns: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class RowsFinding(Finding):
    """One code, with every row that has it. Its words are those for the first of them."""

    rows: tuple[int, ...] = ()  # numbered from 1


class Totals(NamedTuple):
    """A data set once its rows are cut at a limit. The first five count rows."""

    rows: int
    good: int  # with no error or warning
    cut: int
    lose_end: int  # They train on something, but not on their last end token.
    nothing_trained: int
    tokens: int  # that are kept
    trained_tokens: int
    cut_tokens: int


def _added(first: Indices, second: Indices) -> Indices:
    longer, shorter = (first, second) if len(first) >= len(second) else (second, first)
    total = longer.copy()
    total[: len(shorter)] += shorter
    return total


class Report:
    """It grows by `add`. A limit is the most tokens that a row keeps from its start, and None is no limit.

    Arrays have one entry a row, so row number n is at index n - 1.
    """

    def __init__(self) -> None:
        self._stored = np.empty(0, ROW)  # with room to grow
        self._count = 0
        self._tokens_by_place = indices()
        self._trained_by_place = indices()
        self.shapes: dict[str, int] = {}
        self.examples: dict[str, Finding] = {}  # the first of each code that does not depend on the limit
        self.general: list[Finding] = []  # the faults of the template or the tokenizer, each once
        self.notes: list[str] = []  # what was assumed, skipped or changed in reading
        self.files: tuple[SourceFile, ...] = ()
        self.columns: list[str] = []  # of the first rows, to choose fields from

    def add(self, part: Part) -> None:
        count = self._count + len(part.rows)
        if count > len(self._stored):
            grown = np.empty(2 * count, ROW)
            grown[: self._count] = self.rows
            self._stored = grown
        self._stored[self._count : count] = part.rows
        self._count = count
        self._tokens_by_place = _added(self._tokens_by_place, part.tokens_by_place)
        self._trained_by_place = _added(self._trained_by_place, part.trained_by_place)
        for shape, rows in part.shapes.items():
            self.shapes[shape] = self.shapes.get(shape, 0) + rows
        self.examples = part.examples
        self.general = part.general
        self.notes = part.notes
        self.files = part.files
        self.columns = part.columns

    def snapshot(self) -> "Report":
        """Return the report as it is now, which another thread can read while this one grows. No row is copied."""
        snapshot = copy.copy(self)
        snapshot._stored = self.rows
        snapshot.shapes = dict(self.shapes)
        return snapshot

    def __len__(self) -> int:
        return self._count

    @property
    def rows(self) -> NDArray[Any]:
        """The fields of ROW, for each row."""
        return self._stored[: self._count]

    @property
    def lengths(self) -> Indices:
        return self.rows["length"]

    @property
    def shape(self) -> str:
        """Name the shape in use, or each with its count if the rows differ."""
        if len(self.shapes) == 1:
            return next(iter(self.shapes))
        commonest_first = sorted(self.shapes.items(), key=lambda pair: -pair[1])
        return "; ".join(f"{shape} ({rows:,})" for shape, rows in commonest_first)

    def _flagged(self, code: str, rows: NDArray[Any], limit: int | None) -> Mask:
        flagged = np.zeros(len(rows), bool)
        if code == "nothing-trained":
            flagged |= rows["first_trained"] == NOWHERE
            if limit is not None:
                flagged |= rows["first_trained"] >= limit
            flagged &= ~self._flagged("bad-row", rows, limit)
        elif code == "end-cut-off" and limit is not None:
            flagged |= rows["last_end"] >= limit
            flagged &= ~self._flagged("nothing-trained", rows, limit)
        elif code in self.examples:
            bit = np.uint64(1 << list(self.examples).index(code))
            flagged |= rows["codes"] & bit != 0
        return flagged

    def has(self, code: str, limit: int | None = None) -> Mask:
        """For each row, whether it has this finding."""
        return self._flagged(code, self.rows, limit)

    def _codes(self) -> list[str]:
        codes = [*self.examples, "nothing-trained", "end-cut-off"]
        return sorted(codes, key=lambda code: SEVERITIES.index(CODES[code].severity))

    def codes_of(self, number: int, limit: int | None = None) -> list[str]:
        """Return one row's codes, the worst first."""
        row = self.rows[number - 1 : number]
        return [code for code in self._codes() if self._flagged(code, row, limit)[0]]

    def counts(self, limit: int | None = None) -> dict[str, int]:
        """Return how many rows have each code that any has, the worst first."""
        counts = {code: int(np.count_nonzero(self.has(code, limit))) for code in self._codes()}
        return {code: count for code, count in counts.items() if count}

    def good(self, limit: int | None = None) -> Mask:
        """For each row, whether it has no error and no warning."""
        good = np.ones(len(self), bool)
        for code in self._codes():
            if CODES[code].severity != "note":
                good &= ~self.has(code, limit)
        return good

    def findings(self, limit: int | None = None) -> list[RowsFinding]:
        """List every row of every code. `counts` and `has` are far quicker."""
        findings = []
        for code in self.counts(limit):
            rows = tuple((np.flatnonzero(self.has(code, limit)) + 1).tolist())
            first = self.examples.get(code) or finding(code, f"row {rows[0]:,}")
            findings.append(RowsFinding(**vars(replace(first, span=None)), rows=rows))
        return findings

    def totals(self, limit: int | None = None) -> Totals:
        tokens = int(self._tokens_by_place[:limit].sum())
        return Totals(
            rows=len(self),
            good=int(np.count_nonzero(self.good(limit))),
            cut=0 if limit is None else int(np.count_nonzero(self.lengths > limit)),
            lose_end=int(np.count_nonzero(self.has("end-cut-off", limit))),
            nothing_trained=int(np.count_nonzero(self.has("nothing-trained", limit))),
            tokens=tokens,
            trained_tokens=int(self._trained_by_place[:limit].sum()),
            cut_tokens=int(self._tokens_by_place.sum()) - tokens,
        )

    def _rows_by_length(self) -> Indices:
        return np.bincount(self.lengths[~self.has("bad-row")])

    def percentiles(self) -> dict[int, int]:
        """Return for each of PERCENTILES the least limit that leaves that share of the readable rows whole."""
        up_to = np.cumsum(self._rows_by_length())
        if not len(up_to):
            return {}
        return {share: int(np.searchsorted(100 * up_to, share * up_to[-1])) for share in PERCENTILES}

    def histogram(self, limit: int | None = None, *, up_to: int | None = None) -> Plot:
        """Rows that are longer than `up_to` are left out."""
        counts = self._rows_by_length()[: None if up_to is None else up_to + 1]
        width = max(-(-len(counts) // _HISTOGRAM_BINS), 1)
        starts = np.arange(0, len(counts), width)
        heights = np.add.reduceat(counts, starts) if len(counts) else counts
        series = Series("", x=starts + (width - 1) / 2, y=heights, bar_width=width)
        panel = Panel(series=[series], kind=Kind.HISTOGRAM, x=Axis("tokens"), y=Axis("rows"), marked=limit)
        return Plot("Rows by length", [panel], caption=self.describe_limit(limit) if limit else "")

    def describe_limit(self, limit: int) -> str:
        totals = self.totals(limit)
        return (
            f"At {counted(limit, 'token')}: {counted(totals.cut, 'row')} cut, "
            f"{totals.lose_end:,} without the end token, {totals.nothing_trained:,} with nothing to train on."
        )

"""The measures of one or more tokenizers on the rows of a corpus, with their mean, worst and best."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from inspector.analysis.auditing.measures import FERTILITY, LOST_SHARE, MEASURES, Measure
from inspector.analysis.auditing.rows import CorpusRow
from inspector.corpus.documents import Reading
from inspector.display import listed
from inspector.engine.arrays import Indices
from inspector.errors import InspectorError


def gini(costs: Sequence[float]) -> float:
    """Return the mean difference between two costs, over twice the mean cost. It is NaN for fewer than two.

    >>> gini([5, 5]), gini([1, 3])
    (0.0, 0.25)
    """
    count = len(costs)
    if count < 2 or not any(costs):
        return math.nan
    # In order, each cost is added for every one below it and subtracted for every one above.
    weights = 2 * np.arange(count) - (count - 1)
    return math.fsum(weights * np.sort(costs)) / (count * math.fsum(costs))


def _or_none(value: float) -> float | None:
    """JSON has no NaN."""
    return None if math.isnan(value) else value


@dataclass(frozen=True, kw_only=True)
class Figures:
    """Tokenizers on a corpus. A lane is one tokenizer, by its place in `names`."""

    names: list[str]
    lanes: list[list[CorpusRow]]  # the same files or folders in each
    frequencies: list[Indices]  # for each tokenizer, its tokens' counts from the highest down
    lengths: list[Indices]  # and how many of the tokens had each length in bytes
    reading: Reading

    @property
    def rows(self) -> list[CorpusRow]:
        """The rows, for their names and sizes, which are the same in every lane."""
        return self.lanes[0]

    def base_row(self, name: str | None) -> int:
        """Find the row that costs are relative to. Without a name it is English, or else the first."""
        wanted = {name.lower()} if name else {"en", "eng", "english"}
        for number, row in enumerate(self.rows):
            if row.name.lower() in wanted or Path(row.name).stem.lower() in wanted:
                return number
        if name:
            raise InspectorError(f"There is no row named {name}. Choose one such as {self.rows[0].name}.")
        return 0

    def value(self, measure: Measure, row: int, lane: int, base: int) -> float:
        return measure.value(self.lanes[lane][row], self.lanes[lane][base])

    def text(self, measure: Measure, row: int, lane: int, base: int) -> str:
        """Return a value as a table shows it."""
        is_per_character = measure is FERTILITY and self.rows[row].unit != "word"
        return ("* " if is_per_character else "") + measure.text(self.value(measure, row, lane, base))

    def _comparable(self, measure: Measure, lane: int, base: int) -> dict[int, float]:
        """Return the values by row. Fertility per character is left out if there is any per word."""
        rows = list(range(len(self.rows)))
        if measure is FERTILITY:
            rows = [row for row in rows if self.rows[row].unit == "word"] or rows
        values = {row: self.value(measure, row, lane, base) for row in rows}
        return {row: value for row, value in values.items() if not math.isnan(value)}

    def mean(self, measure: Measure, lane: int, base: int) -> float:
        """Each row weighs the same, whatever its size."""
        values = self._comparable(measure, lane, base)
        return fmean(values.values()) if values else math.nan

    def worst_row(self, measure: Measure, lane: int, base: int) -> int | None:
        values = self._comparable(measure, lane, base)
        return min(values, key=lambda row: values[row] * measure.better.value, default=None)

    def worst(self, measure: Measure, lane: int, base: int) -> float:
        row = self.worst_row(measure, lane, base)
        return math.nan if row is None else self.value(measure, row, lane, base)

    def best_lanes(self, measure: Measure, row: int, base: int) -> list[int]:
        """Return the tokenizers that do best on a row. One that loses text cannot, however good its figure."""
        scores = {
            lane: self.value(measure, row, lane, base) * measure.better.value
            for lane, rows in enumerate(self.lanes)
            if not rows[row].is_lossy
        }
        best = max((score for score in scores.values() if not math.isnan(score)), default=None)
        return [lane for lane, score in scores.items() if score == best]

    def lossy_rows(self, lane: int) -> list[str]:
        return [row.name for row in self.lanes[lane] if row.is_lossy]

    def gini(self, lane: int) -> float:
        """The inequality of the rows' tokens, which is that of languages if the rows are translations."""
        return gini([row.tokens for row in self.lanes[lane]])

    def gini_per_byte(self, lane: int) -> float:
        return gini([row.tokens / row.bytes for row in self.lanes[lane]])

    def notes(self) -> list[str]:
        """Return what a reader of the mean and the worst should know."""
        notes = []
        for lane, name in enumerate(self.names):
            if lossy := self.lossy_rows(lane):
                notes.append(
                    f"{name} loses text in {listed(lossy, most=3)}, which flatters its other figures."
                )
        if len({row.unit for row in self.rows}) > 1:
            notes.append("Fertility with * is per character, and is left out of its mean and its worst.")
        elif self.rows[0].unit != "word":
            notes.append("Fertility with * is per character.")
        return notes

    def records(self, base: int, measures: Sequence[Measure] = MEASURES) -> Iterator[dict[str, Any]]:
        """Yield every figure for each row and tokenizer, as JSON and CSV give them."""
        # Programs may find the columns up to the cost by their places, so the others come after it.
        first_after_cost = MEASURES.index(LOST_SHARE)
        ordered = sorted(measures, key=lambda measure: measure in MEASURES[first_after_cost:])
        for number, row in enumerate(self.rows):
            for lane, name in enumerate(self.names):
                sizes = {"bytes": row.bytes, "characters": row.characters, "words": row.words}
                values = {each.key: _or_none(self.value(each, number, lane, base)) for each in ordered}
                yield {"row": row.name, "tokenizer": name, **sizes, "fertility_per": row.unit, **values}

    def summary(self, lane: int, base: int, measures: Sequence[Measure] = MEASURES) -> dict[str, Any]:
        """Return one tokenizer's figures across the rows, as JSON gives them."""
        worst_rows = {measure.key: self.worst_row(measure, lane, base) for measure in measures}
        return {
            "tokenizer": self.names[lane],
            "mean": {measure.key: _or_none(self.mean(measure, lane, base)) for measure in measures},
            "worst": {measure.key: _or_none(self.worst(measure, lane, base)) for measure in measures},
            "worst_row": {
                key: None if row is None else self.rows[row].name for key, row in worst_rows.items()
            },
            "gini": _or_none(self.gini(lane)),
            "gini_per_byte": _or_none(self.gini_per_byte(lane)),
            "lossy_rows": self.lossy_rows(lane),
        }

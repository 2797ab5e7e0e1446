"""The columns in which the Files tab sets one measure of the tokenizers side by side."""

import math
from collections.abc import Callable
from functools import partial

from inspector.analysis.auditing.figures import Figures
from inspector.analysis.auditing.measures import FERTILITY, LOST_SHARE, Measure
from inspector.analysis.table_files import Value
from inspector.display import harmless
from inspector.engine.losses import LOSSY_SHARE
from inspector.gui.controls.table import Column

ROW_TIP = "The file or folder that was measured"
ACROSS_ROWS = ("Mean", "Worst", "Gini of tokens", "Gini per byte")
_ACROSS_TIP = (
    "Each row weighs the same in the mean. Gini is how unequal the rows' costs are, from 0 to 1: that of tokens "
    "is for translations of one text."
)
_NAME_WIDTH = 190
_LANE_WIDTH = 104
_LOST_WIDTH = 84


class FigureColumns:
    """A column for each tokenizer. One that loses any text has its loss in a column beside that."""

    def __init__(self, figures: Figures, measure: Measure, base: int) -> None:
        self._figures = figures
        self._measure = measure
        self._base = base
        self._shown: list[tuple[int, Measure]] = []  # the lane and the measure of each column
        for lane, rows in enumerate(figures.lanes):
            self._shown.append((lane, measure))
            if measure is not LOST_SHARE and any(row.lost_characters for row in rows):
                self._shown.append((lane, LOST_SHARE))

    def _column(
        self, lane: int, measure: Measure, text: Callable[[int], str], value: Callable[[int], float]
    ) -> Column:
        def exact(row: int) -> Value:
            return "" if math.isnan(value(row)) else value(row)

        name = harmless(self._figures.names[lane])
        is_beside = measure is not self._measure
        return Column(
            "Lost" if is_beside else name,
            text,
            _LOST_WIDTH if is_beside else _LANE_WIDTH,
            tip=f"{measure.title}, with {name}. {measure.meaning}.",
            value=exact,
            number=True,
            muted=is_beside,
        )

    def _row_name(self, row: int) -> str:
        own = self._figures.rows[row]
        is_per_character = self._measure is FERTILITY and own.unit != "word"
        return harmless(own.name) + (" *" if is_per_character else "")

    def _cell(self, lane: int, measure: Measure, row: int) -> str:
        figures = self._figures
        text = measure.text(figures.value(measure, row, lane, self._base))
        best = figures.best_lanes(measure, row, self._base) if measure is self._measure else []
        return f"★ {text}" if lane in best and len(best) < len(figures.lanes) else text

    def by_row(self) -> list[Column]:
        columns = [Column("Row", self._row_name, _NAME_WIDTH, tip=ROW_TIP)]
        for lane, measure in self._shown:
            value = partial(self._figures.value, measure, lane=lane, base=self._base)
            columns.append(self._column(lane, measure, partial(self._cell, lane, measure), value))
        return columns

    def across_rows(self) -> list[Column]:
        """Return the same columns for `ACROSS_ROWS`."""
        figures = self._figures
        columns = [
            Column("Across the rows", ACROSS_ROWS.__getitem__, _NAME_WIDTH, tip=_ACROSS_TIP, muted=True)
        ]
        for lane, measure in self._shown:
            values = [figures.mean(measure, lane, self._base), figures.worst(measure, lane, self._base)]
            texts = list(map(measure.text, values))
            ginis = (
                [figures.gini(lane), figures.gini_per_byte(lane)]
                if measure is self._measure
                else [math.nan] * 2
            )
            values += ginis
            texts += ["" if math.isnan(gini) else f"{gini:.3f}" for gini in ginis]
            columns.append(self._column(lane, measure, texts.__getitem__, values.__getitem__))
        return columns

    def legend(self) -> str:
        sentences = []
        if len(self._figures.lanes) > 1:
            sentences.append(f"★ is the best of those that lose under {LOSSY_SHARE:.1%}.")
        if self._measure is FERTILITY and any(row.unit != "word" for row in self._figures.rows):
            sentences.append("* is per character, as the script has no spaces.")
        return " ".join(sentences)

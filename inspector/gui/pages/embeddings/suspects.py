"""The Under-trained tab: the scores as a histogram, over the tokens that the scan singles out."""

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedLayout, QWidget

from inspector.analysis.plots import Axis, Kind, Panel, Plot, Series
from inspector.display import counted
from inspector.engine.arrays import Indices, indices
from inspector.engine.vocabulary import Vocabulary
from inspector.gui.controls import basics, forms
from inspector.gui.controls.chart import Chart
from inspector.gui.controls.prompt import Prompt
from inspector.gui.controls.table import Column, Table
from inspector.gui.pages.embeddings.neighbours import label_of, token_columns
from inspector.gui.session import Session
from inspector.weights import report
from inspector.weights.scan import POSSIBLE_SHARE, PROBABLE_SHARE, Scan

_PURPOSE = (
    "A token that hardly occurred in training keeps a row that is like those of unused tokens, and a model can "
    "behave strangely on it. The scan scores every row, and also finds rows that are zero, damaged or equal."
)
_BINS_TO_THE_MEDIAN = 40  # With this many, both bands end at the edge of a bin.
_MAX_BINS = 120


def histogram(scan: Scan, name: str) -> Plot:
    scores = scan.scores[scan.order]
    width = max(scan.median / _BINS_TO_THE_MEDIAN, float(scores.max(initial=0)) / _MAX_BINS) or 1
    bins = (scores / width).astype(np.intp)
    bands = np.split(bins, np.cumsum([len(scan.probable), len(scan.possible)]))
    series = []
    for title, band in zip(("Probably under-trained", "Possibly", "The rest"), bands, strict=True):
        numbers, counts = np.unique(band, return_counts=True)
        series.append(Series(f"{title}: {len(band):,}", (numbers + 0.5) * width, counts, width))
    panel = Panel(series=series, kind=Kind.HISTOGRAM, x=Axis("Score"), y=Axis("Tokens", log=True))
    return Plot(f"{name}: how well trained each row looks", [panel])


def _lists(scan: Scan, vocabulary: Vocabulary) -> dict[str, Indices]:
    both = np.concatenate([scan.probable, scan.possible])
    is_ordinary = (vocabulary.byte_lengths[both] > 1) & ~np.isin(both, list(vocabulary.added))
    return {
        "Both bands": both,
        "Both, without single bytes and added tokens": both[is_ordinary],
        "Probably under-trained": scan.probable,
        "Possibly under-trained": scan.possible,
        "Zero rows": scan.zero,
        "Rows with a NaN or an infinity": scan.damaged,
        "Equal rows": indices([token_id for group in scan.duplicates for token_id in group]),
        "Every token": scan.order,
    }


class SuspectsView(QWidget):
    """The scan's results, or else the prompt that leads to them."""

    picked = Signal(int)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._weights = session.weights
        self._scan: Scan | None = None  # on show
        self._lists: dict[str, Indices] = {}
        self._equals: dict[int, list[int]] = {}
        self._faults: dict[int, str] = {}
        self.prompt = Prompt(self._weights.scanning, icon="embeddings")
        self.chart = Chart(session, "Scores")
        self.method = basics.label(role="muted", wrap=True)
        self.faults = basics.Elided("muted")
        self.which = forms.Choice({}, self._show_list)
        self.which.setAccessibleName("List")
        self.which.setMinimumContentsLength(22)
        tip = (
            f"Probably: a score of up to {PROBABLE_SHARE:.1%} of the median.\n"
            f"Possibly: up to {POSSIBLE_SHARE:.0%}, and at most 2% of the vocabulary."
        )
        self.which.setToolTip(basics.tooltip(tip))
        self.table = Table(session, "Suspect tokens", self._columns())
        tools = basics.row(self.which, self.faults, basics.menu_button(self.table.export_menu()))
        tools.setStretchFactor(self.faults, 1)
        self._results = QWidget()
        layout = basics.column(self._results, self.chart, self.method, tools, self.table, spacing=6)
        layout.setStretchFactor(self.chart, 4)
        layout.setStretchFactor(self.table, 5)
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self.prompt)
        self._stack.addWidget(self._results)
        self.table.chosen.connect(self.picked)
        self._weights.changed.connect(self._refresh)
        self._refresh()

    def _columns(self) -> list[Column]:
        score = Column(
            "Score",
            lambda token_id: f"{self._score(token_id):.4f}",
            width=84,
            tip="The lower, the more suspect. A zero or a damaged row scores 0.",
            number=True,
            value=self._score,
        )
        verdict = Column("Under-trained", self._verdict, width=250, tip="Its band, and any fault of its row")
        kind_tip = "Bytes and special tokens are often unused on purpose"
        kind = Column("Kind", self._kind, width=90, tip=kind_tip, muted=True)
        return [*token_columns(self._session, colour=5), score, verdict, kind]

    def _score(self, token_id: int) -> float:
        return float(self._scan.scores[token_id]) if self._scan else 0

    def _kind(self, token_id: int) -> str:
        embeddings = self._weights.embeddings
        return embeddings.vocabulary.kind(token_id) if embeddings else ""

    def _verdict(self, token_id: int) -> str:
        fault = self._faults.get(token_id, "")
        if group := self._equals.get(token_id):
            other = group[1] if group[0] == token_id else group[0]
            more = f" and {len(group) - 2:,} more" if len(group) > 2 else ""
            fault = f"equal to {label_of(self._session, other)} ({other}){more}"
        return "; ".join(filter(None, [self._scan.band(token_id) if self._scan else "", fault]))

    def _refresh(self) -> None:
        weights = self._weights
        title = "Tokens that the model may never have learned"
        if weights.scanning.busy:
            self.prompt.show_work("Scanning the weights", _PURPOSE, weights.cancel)
        else:
            self.prompt.offer(title, _PURPOSE, "Scan the weights", weights.ask_for_scan, weights.problem)
        if weights.scan is self._scan:
            return
        had_focus = self.prompt.button.hasFocus()
        self.table.show_rows(range(0))
        self._scan = weights.scan
        if self._scan and weights.embeddings:
            self._show_scan(self._scan, weights.embeddings.vocabulary)
        self._stack.setCurrentWidget(self._results if self._scan else self.prompt)
        if had_focus and self._scan:
            self.table.setFocus()

    def _show_scan(self, scan: Scan, vocabulary: Vocabulary) -> None:
        self._lists = _lists(scan, vocabulary)
        self._equals = {token_id: group for group in scan.duplicates for token_id in group}
        self._faults = dict.fromkeys(scan.zero.tolist(), "zero") | dict.fromkeys(scan.damaged.tolist(), "NaN")
        self.chart.show_plot(histogram(scan, self._session.tokenizer_name))
        self.method.setText(
            f"The score is {scan.method}, after Land and Bartolo's “Fishing for Magikarp”. {report.CAUTION}"
        )
        counts = {"zero": len(scan.zero), "NaN": len(scan.damaged), "equal": len(self._equals)}
        found = [counted(count, f"{name} row") for name, count in counts.items() if count]
        self.faults.setText(", ".join(found) or "No row is zero, NaN or repeated")
        basics.restyle(self.faults, "role", "warning" if found else "muted")
        self.which.offer(
            {f"{name} ({len(ids):,})": name for name, ids in self._lists.items()}, self.which.value
        )
        self._show_list()

    def _show_list(self) -> None:
        if self._scan:
            self.table.show_rows(self._lists[self.which.value], "There are none.")

"""The counts for the text and the selection, the round trip, and the progress of slow work."""

from dataclasses import dataclass, replace

from PySide6.QtWidgets import QGridLayout, QProgressBar, QSizePolicy, QStatusBar, QWidget

from inspector.analysis import statistics
from inspector.analysis.statistics import Counts, Loss
from inspector.display import counted, shortened
from inspector.engine.encoding import Encoding
from inspector.engine.pipeline import Pipeline
from inspector.findings import problems_among, worst_first
from inspector.gui.controls import basics
from inspector.gui.jobs import Jobs
from inspector.gui.session import Session
from inspector.progress import Progress, Work

# Counting waits for a pause in the typing, and a progress bar for work that is not over in a blink.
_PAUSE_MS, _BLINK_MS = 250, 200
_ROLE_BY_SEVERITY = {"error": "bad", "warning": "warning", None: "good"}
_COUNTED_AT_ONCE = 20_000  # characters


@dataclass(frozen=True)
class _Report:
    counts: Counts
    loss: Loss | None


def _report(pipeline: Pipeline, text: str, encoding: Encoding, tokens: int) -> Work[_Report]:
    counts = yield from statistics.count(text, tokens)
    return _Report(counts, (yield from statistics.round_trip(pipeline, text, encoding)))


def _figures(counts: Counts) -> str:
    ratios = ((counts.bytes_per_token, "bytes/token"), (counts.tokens_per_word, "tokens/word"))
    totals = [
        counted(counts.words, "word"),
        counted(counts.characters, "character"),
        counted(counts.bytes, "byte"),
    ]
    return "     ".join([*totals, *(f"{ratio:.2f} {unit}" for ratio, unit in ratios if ratio is not None)])


def _explained(loss: Loss) -> str:
    return f"The round trip first differs at character {loss.position:,}: {loss.reason}. The cause is {loss.cause}."


class StatusBar(QStatusBar):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._document = session, session.document
        self._whole: _Report | None = None
        self._counting, self._counting_selection = session.new_jobs(), session.new_jobs()
        self._watched: list[Jobs] = [session.opening, session.reading, self._document.jobs]
        self._pause = basics.delayed(self, _PAUSE_MS, self._count)
        self._blink = basics.delayed(self, _BLINK_MS, self._show_busy)
        self._lay_out()
        self._document.encoding_changed.connect(self._forget)
        self._document.selection_changed.connect(lambda _source: self._count_selection())
        session.checker.changed.connect(self._show_problems)
        for jobs in self._watched:
            jobs.progressed.connect(self._show_progress)
            jobs.busy_changed.connect(lambda: self._blink.start() if self._working else self._show_busy())

    def _lay_out(self) -> None:
        self.tokens, self.figures = basics.label(role="title"), basics.label(role="muted")
        self.selected_tokens, self.selected_figures = basics.label(role="title"), basics.label(role="muted")
        self.round_trip = basics.tool_button("", self._go_to_loss)
        self.problems = basics.tool_button("", lambda: self._session.page_requested.emit("problems"))
        self.problems.setToolTip("Open the list of problems")
        self.phase, self.bar = basics.label(role="muted"), QProgressBar(textVisible=False)
        self.cancel = basics.tool_button("Cancel", self._cancel, "link")
        self.bar.setFixedWidth(120)
        self.bar.setAccessibleName("Progress")
        self.setSizeGripEnabled(False)
        self.setContentsMargins(12, 0, 8, 0)
        figures = self._figures = QWidget()
        grid = QGridLayout(figures)
        grid.setHorizontalSpacing(16)
        grid.setVerticalSpacing(0)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setColumnStretch(1, 1)
        for place, label in enumerate(
            (self.tokens, self.figures, self.selected_tokens, self.selected_figures)
        ):
            # A fixed height keeps the page from jumping when a selection comes and goes.
            label.setFixedHeight(label.fontMetrics().height() + 2)
            grid.addWidget(label, *divmod(place, 2))
        for label in (self.figures, self.selected_figures):
            label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.addWidget(figures, 1)
        for widget in (self.phase, self.bar, self.cancel, self.round_trip, self.problems):
            self.addPermanentWidget(widget)
        self._show_busy()
        self.setMinimumHeight(self.sizeHint().height())

    def _show_problems(self) -> None:
        report = self._session.checker.report
        if report is None:
            self.problems.setText("Checking…")
            basics.restyle(self.problems, "role", "")
            return
        problems = problems_among(report.findings)
        text = f"⚠ {counted(len(problems), 'problem')}" if problems else "✓ No problems"
        self.problems.setText(text if report.is_open else f"{text} in the file that did not open")
        worst = worst_first(problems)[0].severity if problems else None
        basics.restyle(self.problems, "role", _ROLE_BY_SEVERITY[worst])

    def show_counts(self, shown: bool) -> None:
        self._figures.setVisible(shown)
        self.round_trip.setVisible(shown and self._whole is not None and bool(self._document.text))

    @property
    def busy(self) -> bool:
        return self._pause.isActive()

    @property
    def _working(self) -> bool:
        return any(jobs.busy for jobs in self._watched)

    def _show_busy(self) -> None:
        for widget in (self.phase, self.bar, self.cancel):
            widget.setVisible(self._working)
        if not self._working:
            self._show_progress(Progress("Working", 0, 0))

    def _show_progress(self, progress: Progress) -> None:
        self.phase.setText(f"{progress.phase}…")
        self.bar.setRange(0, 1000 if progress.total else 0)
        self.bar.setValue(1000 * progress.done // max(progress.total, 1))

    def _cancel(self) -> None:
        self._document.stop()
        self._session.reading.cancel()
        if self._session.opening.busy:
            self._session.opening.cancel()
            self._session.fall_back()

    def _forget(self) -> None:
        self._counting.cancel()
        self._counting_selection.cancel()
        self._whole = None
        if self._document.settled:
            self.tokens.setText(counted(len(self._document.encoding), "token"))
        self._pause.start(_PAUSE_MS if len(self._document.text) > _COUNTED_AT_ONCE else 10)

    def _count(self) -> None:
        document = self._document
        self._count_selection()
        if document.pipeline and document.settled:
            self._counting.start(
                _report(document.pipeline, document.text, document.bare, len(document.encoding)),
                self._show_report,
            )
        else:
            self.tokens.setText("No count" if document.problem else "Counting…")
            self.figures.clear()
            self.round_trip.hide()

    def _show_report(self, report: _Report) -> None:
        self._whole = report
        self.tokens.setText(counted(report.counts.tokens, "token"))
        self.figures.setText(_figures(report.counts))
        loss = report.loss
        self.round_trip.setText(
            basics.caption(f"Round trip differs at {loss.position:,}: {shortened(loss.reason, 34)}")
            if loss
            else "✓ Round trip exact"
        )
        self.round_trip.setToolTip(
            basics.tooltip(_explained(loss) if loss else "Decoding the tokens gives back every byte.")
        )
        basics.restyle(self.round_trip, "role", "warning" if loss else "good")
        self.show_counts(not self._figures.isHidden())

    def _count_selection(self) -> None:
        selection, document = self._document.selection, self._document
        if selection.start < selection.end and document.settled:
            work = statistics.count(document.text[selection.start : selection.end], len(selection.tokens))
            self._counting_selection.start(work, self._show_selection)
        else:
            self._counting_selection.cancel()
            self.selected_tokens.clear()
            self.selected_figures.setText(
                "Select some text for its own counts. Esc moves between the text and its tokens."
                if document.text
                else ""
            )

    def _show_selection(self, counts: Counts) -> None:
        document, tokens = self._document, self._document.selection.tokens
        if document.pipeline and statistics.holds_part_of_a_character(document.encoding, tokens):
            lengths = document.pipeline.vocabulary.byte_lengths[
                document.encoding.ids[tokens.start : tokens.stop]
            ]
            counts = replace(counts, bytes=int(lengths.sum()))
        self.selected_tokens.setText(f"{counts.tokens:,} selected")
        self.selected_figures.setText(_figures(counts))

    def _go_to_loss(self) -> None:
        if self._whole and (loss := self._whole.loss):
            self._session.page_requested.emit("inspect")
            self._document.select_range(loss.position, min(loss.position + 1, len(self._document.text)))
            self._session.told.emit(_explained(loss))

"""The counts for the text and the selection, the round trip, and the progress of slow work."""

from dataclasses import dataclass, replace

from PySide6.QtWidgets import QGridLayout, QProgressBar, QSizePolicy, QStatusBar, QWidget

from inspector.analysis import statistics
from inspector.analysis.statistics import Counts, Loss
from inspector.display import counted, shortened
from inspector.engine.encoding import Encoding
from inspector.engine.losses import describe_loss, lost_share
from inspector.engine.pipeline import Pipeline
from inspector.findings import problems_among, worst_first
from inspector.gui.controls import basics
from inspector.gui.jobs import Jobs
from inspector.gui.session import Session
from inspector.progress import Progress, Work

# A long text is counted once the typing pauses, and a short one almost at once.
_LONG_TEXT_CHARACTERS = 20_000
_LONG_TEXT_DELAY_MS = 250
_SHORT_TEXT_DELAY_MS = 10
_PROGRESS_DELAY_MS = 200  # For quicker work, a progress bar would only flicker.
_PROGRESS_STEPS = 1000
_VERTICAL_MARGINS = 6
_ROLE_BY_SEVERITY = {"error": "bad", "warning": "warning"}
_SELECTION_HINT = "Select some text for its own counts. Esc moves between the text and its tokens."


@dataclass(frozen=True)
class _TextSummary:
    """The counts for the whole text, and where its round trip first differs, if it does."""

    counts: Counts
    loss: Loss | None
    lost_share: float  # of the characters


def _summarise(pipeline: Pipeline, text: str, encoding: Encoding, *, token_count: int) -> Work[_TextSummary]:
    counts = yield from statistics.count(text, token_count)
    loss = yield from statistics.round_trip(pipeline, text, encoding)
    return _TextSummary(counts, loss, lost_share(pipeline, text, encoding) if loss else 0)


def _describe_counts(counts: Counts) -> str:
    figures = [
        counted(counts.words, "word"),
        counted(counts.characters, "character"),
        counted(counts.bytes, "byte"),
    ]
    if counts.bytes_per_token is not None:
        figures.append(f"{counts.bytes_per_token:.2f} bytes/token")
    if counts.tokens_per_word is not None:
        figures.append(f"{counts.tokens_per_word:.2f} tokens/word")
    return "     ".join(figures)


def _describe_loss(loss: Loss) -> str:
    return f"The round trip first differs at character {loss.position:,}: {loss.reason}. The cause is {loss.cause}."


class StatusBar(QStatusBar):
    """The strip under every page: counts at the left; progress, the round trip and problems at the right."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._document = session.document
        self._summary: _TextSummary | None = None
        self._counting = session.new_jobs()
        self._counting_selection = session.new_jobs()
        self._watched: list[Jobs] = [
            session.opening,
            session.reading,
            session.editing.jobs,
            self._document.jobs,
        ]
        self._count_timer = basics.delayed(self, _LONG_TEXT_DELAY_MS, self._count)
        self._progress_timer = basics.delayed(self, _PROGRESS_DELAY_MS, self._show_busy)
        self._lay_out()
        self._document.encoding_changed.connect(self._schedule_count)
        self._document.selection_changed.connect(lambda _source: self._count_selection())
        session.appearance_changed.connect(self._fit)
        session.checker.changed.connect(self._show_problems)
        for jobs in self._watched:
            jobs.progressed.connect(self._show_progress)
            jobs.busy_changed.connect(self._follow_work)

    def _lay_out(self) -> None:
        self._counts_panel = self._make_counts_panel()
        self.phase = basics.label(role="muted")
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedWidth(120)
        self.bar.setAccessibleName("Progress")
        self.cancel = basics.tool_button("Cancel", self._cancel, "link")
        self.round_trip = basics.tool_button("", self._go_to_loss)
        self.problems = basics.tool_button("", lambda: self._session.page_requested.emit("problems"))
        self.problems.setToolTip("Open the list of problems")

        self.setSizeGripEnabled(False)
        self.setContentsMargins(12, 0, 8, 0)
        self.addWidget(self._counts_panel, stretch=1)
        for widget in (self.phase, self.bar, self.cancel, self.round_trip, self.problems):
            self.addPermanentWidget(widget)
        self._show_busy()
        self._fit()

    def _fit(self) -> None:
        """Fix the heights, which keeps the page from jumping when a selection or the counts come and go."""
        line_height = self.fontMetrics().height() + 2
        for label in (self.tokens, self.figures, self.selected_tokens, self.selected_figures):
            label.setFixedHeight(line_height)
        self.setMinimumHeight(2 * line_height + _VERTICAL_MARGINS)

    def _make_counts_panel(self) -> QWidget:
        """Return two rows of counts: one for the text, and one for the selection."""
        self.tokens = basics.label(role="title")
        self.figures = basics.label(role="muted")
        self.selected_tokens = basics.label(role="title")
        self.selected_figures = basics.label(role="muted")
        panel = QWidget()
        grid = QGridLayout(panel)
        grid.setHorizontalSpacing(16)
        grid.setVerticalSpacing(0)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setColumnStretch(1, 1)
        rows = [(self.tokens, self.figures), (self.selected_tokens, self.selected_figures)]
        for row, labels in enumerate(rows):
            for column, label in enumerate(labels):
                grid.addWidget(label, row, column)
        for label in (self.figures, self.selected_figures):
            label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        return panel

    def _show_problems(self) -> None:
        report = self._session.checker.report
        if report is None:
            self.problems.setText("Checking…")
            basics.restyle(self.problems, "role", "")
            return
        if problems := worst_first(problems_among(report.findings)):
            text = f"⚠ {counted(len(problems), 'problem')}"
            role = _ROLE_BY_SEVERITY[problems[0].severity]
        else:
            text = "✓ No problems"
            role = "good"
        self.problems.setText(text if report.is_open else f"{text} in the file that did not open")
        basics.restyle(self.problems, "role", role)

    def show_counts(self, shown: bool) -> None:
        self._counts_panel.setVisible(shown)
        self.round_trip.setVisible(shown and self._summary is not None and bool(self._document.text))

    @property
    def busy(self) -> bool:
        """Whether a count is about to start."""
        return self._count_timer.isActive()

    @property
    def _working(self) -> bool:
        return any(jobs.busy for jobs in self._watched)

    def _follow_work(self) -> None:
        """Show the progress bar after a delay, but hide it at once."""
        if self._working:
            self._progress_timer.start()
        else:
            self._show_busy()

    def _show_busy(self) -> None:
        for widget in (self.phase, self.bar, self.cancel):
            widget.setVisible(self._working)
        if not self._working:
            self._show_progress(Progress("Working", 0, 0))

    def _show_progress(self, progress: Progress) -> None:
        self.phase.setText(f"{progress.phase}…")
        # With an empty range, Qt shows that work goes on without saying how much is left.
        self.bar.setRange(0, _PROGRESS_STEPS if progress.total else 0)
        self.bar.setValue(_PROGRESS_STEPS * progress.done // max(progress.total, 1))

    def _cancel(self) -> None:
        self._document.stop()
        self._session.reading.cancel()
        self._session.editing.cancel()
        if self._session.opening.busy:
            self._session.opening.cancel()
            self._session.fall_back()

    def _schedule_count(self) -> None:
        self._counting.cancel()
        self._counting_selection.cancel()
        self._summary = None
        if self._document.settled:
            self.tokens.setText(counted(len(self._document.encoding), "token"))
        is_long = len(self._document.text) > _LONG_TEXT_CHARACTERS
        self._count_timer.start(_LONG_TEXT_DELAY_MS if is_long else _SHORT_TEXT_DELAY_MS)

    def _count(self) -> None:
        document = self._document
        self._count_selection()
        if document.pipeline and document.settled:
            # Tokens that the post-processor adds are counted, but take no part in the round trip.
            work = _summarise(
                document.pipeline, document.text, document.bare, token_count=len(document.encoding)
            )
            self._counting.start(work, self._show_summary)
        else:
            self.tokens.setText("No count" if document.problem else "Counting…")
            self.figures.clear()
            self.round_trip.hide()

    def _show_summary(self, summary: _TextSummary) -> None:
        self._summary = summary
        self.tokens.setText(counted(summary.counts.tokens, "token"))
        # The loss comes first, so that a narrow window cuts off the figures that it flatters, and not it.
        figures = [describe_loss(summary.lost_share), _describe_counts(summary.counts)]
        self.figures.setText("     ".join(filter(None, figures)))
        self._show_round_trip(summary.loss)
        self.show_counts(not self._counts_panel.isHidden())

    def _show_round_trip(self, loss: Loss | None) -> None:
        if loss:
            text = f"Round trip differs at {loss.position:,}: {shortened(loss.reason, 34)}"
            explanation = _describe_loss(loss)
            role = "warning"
        else:
            text = "✓ Round trip exact"
            explanation = "Decoding the tokens gives back every byte."
            role = "good"
        self.round_trip.setText(basics.caption(text))
        self.round_trip.setToolTip(basics.tooltip(explanation))
        basics.restyle(self.round_trip, "role", role)

    def _count_selection(self) -> None:
        document = self._document
        selection = document.selection
        if selection.start < selection.end and document.settled:
            work = statistics.count(document.text[selection.start : selection.end], len(selection.tokens))
            self._counting_selection.start(work, self._show_selection)
        else:
            self._counting_selection.cancel()
            self.selected_tokens.clear()
            self.selected_figures.setText(_SELECTION_HINT if document.text else "")

    def _show_selection(self, counts: Counts) -> None:
        document = self._document
        tokens = document.selection.tokens
        if document.pipeline and statistics.holds_part_of_a_character(document.encoding, tokens):
            # The selected text is whole characters, so it has more bytes than these tokens do.
            ids = document.encoding.ids[tokens.start : tokens.stop]
            byte_count = int(document.pipeline.vocabulary.byte_lengths[ids].sum())
            counts = replace(counts, bytes=byte_count)
        self.selected_tokens.setText(f"{counts.tokens:,} selected")
        self.selected_figures.setText(_describe_counts(counts))

    def _go_to_loss(self) -> None:
        if self._summary and (loss := self._summary.loss):
            self._session.page_requested.emit("inspect")
            self._document.select_range(loss.position, min(loss.position + 1, len(self._document.text)))
            self._session.told.emit(_describe_loss(loss))

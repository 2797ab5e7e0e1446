"""The Data set page: what a model will be trained on, row by row, and which rows would do harm."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QMenu, QStackedWidget, QWidget

from inspector import paths as bundled
from inspector.chat import built_in
from inspector.chat.setup import Setup
from inspector.dataset import pasted
from inspector.dataset.report import Report
from inspector.dataset.token_files import is_token_file
from inspector.display import counted, harmless, listed, shortened
from inspector.errors import InspectorError
from inspector.findings import problems_among
from inspector.formats import detect
from inspector.gui import dialogs
from inspector.gui.controls import basics
from inspector.gui.controls.progress_row import ProgressRow
from inspector.gui.controls.prompt import Prompt
from inspector.gui.page import Page
from inspector.gui.pages.data.exports import ExportMenu
from inspector.gui.pages.data.faults import Faults
from inspector.gui.pages.data.lengths import Lengths
from inspector.gui.pages.data.options import Options
from inspector.gui.pages.data.row_view import RowView
from inspector.gui.pages.data.run import ALL, Run, Summary
from inspector.gui.pages.data.tables import CountTable, RowTable
from inspector.gui.session import Session
from inspector.processes import Steps
from inspector.progress import Progress

_PURPOSE = (
    "Check a fine-tuning data set with the open tokenizer and its chat template. See which tokens each row trains on, "
    "what a length limit cuts and which rows would do harm, and export the rest.\n\n"
    "Drop messages, ShareGPT, Alpaca, preference pairs, plain text or token IDs here, as JSON Lines, JSON, CSV, "
    "Parquet, Arrow, .npy, .npz or .bin."
)
_PASTE_ADVICE = (
    "Paste rows as JSON, or as Python, numpy or PyTorch print them, such as a collator's batch with input_ids, "
    "labels and attention_mask."
)
_TEMPLATE_SUFFIXES = (".jinja", ".jinja2", ".j2")
_MAX_CHARACTERS_TRIED_AT_ONCE = 100_000
_MAX_SHAPE_CHARACTERS = 40
_ROW = "Row"
_FAULTS = "Template and tokenizer"
_OPTIONS = "Reading"


class DataPage(Page):
    """The whole set at the left, its rows in the middle, and the chosen row at the right."""

    name = "data"
    about_the_text = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.paths: tuple[str, ...] = ()
        self._pasted = ""
        self._stale = False  # The rows have to be checked when the page is next shown.
        self._last_key: int | None = None  # the row to choose again after the next check
        self.setAccessibleName("Good rows")  # what Export names
        self.run = Run(self)
        self.exports = ExportMenu(self, session, self.run)
        self.counts = CountTable(session)
        self.lengths = Lengths(session)
        self.table = RowTable(session)
        self.row = RowView(session)
        self.faults = Faults(session)
        self.options = Options(session)
        self.welcome = self._make_welcome()
        self._results = self._make_results()
        self._views = QStackedWidget()
        self._views.addWidget(self.welcome)
        self._views.addWidget(self._results)
        basics.column(self, self._views)
        self._connect()

    def _make_welcome(self) -> QWidget:
        files = basics.button("Open files…", self._ask_for_files)
        folder = basics.button("A folder…", self._ask_for_folder)
        pattern = basics.button("A pattern…", self._ask_for_pattern)
        paste = basics.button("Paste rows…", self.ask_for_rows)
        self.prompt = Prompt(icon="data", field=basics.stack(basics.row(files, folder, pattern, paste)))
        self.prompt.setFocusProxy(files)  # Tab would skip any button that comes before the proxy.
        self.prompt.offer("See what a model will be trained on", _PURPOSE, "Try a sample", self._open_sample)
        panel = basics.Panel("Data set")
        panel.body.addWidget(self.prompt, 1)
        return panel

    def _make_heading(self) -> QWidget:
        menu = QMenu("Open", self)
        basics.add_action(menu, "&Files…", self._ask_for_files)
        basics.add_action(menu, "A F&older…", self._ask_for_folder)
        basics.add_action(menu, "Files by a &Pattern…", self._ask_for_pattern)
        basics.add_action(menu, "Pasted &Rows…", self.ask_for_rows)
        basics.add_action(menu, "The &Sample", self._open_sample)
        menu.addSeparator()
        basics.add_action(menu, "Check &Again", self.check)
        basics.add_action(menu, "&Close the Data Set", self.open_data)
        open_button = basics.menu_button(menu)
        open_button.setToolTip("Open another data set, or read this one again.")
        self.exports.addSeparator()
        basics.add_action(self.exports, "&Figure of the lengths…", self.lengths.export)
        basics.add_action(self.exports, "&Table of the rows listed…", self.table.export)
        self.export_button = basics.menu_button(self.exports)
        self.export_button.setToolTip(
            "Save the good rows, the rejected ones, or IDs and labels for a trainer."
        )
        self.source = basics.Elided("muted")
        self.shape = basics.tool_button("", lambda: self.details.show_tab(_OPTIONS), "link")
        self.fault_count = basics.tool_button("", lambda: self.details.show_tab(_FAULTS), "warning")
        self.fault_count.setToolTip("See the faults that no row can help, and their fixes.")
        self.again = basics.tool_button("Check again", self.check, "link")
        self.notice = basics.Notice(self.again)
        panel = basics.Panel("Data set", self.fault_count, self.shape, open_button, self.export_button)
        panel.heading.insertWidget(1, self.source, stretch=99)
        panel.body.addWidget(self.notice)
        panel.body.setContentsMargins(14, 5, 10, 5)
        return panel

    def _make_results(self) -> QWidget:
        findings = basics.Panel("Findings")
        findings.body.addWidget(self.counts, 1)
        whole = basics.splitter("data-whole", Qt.Orientation.Vertical, (findings, 48), (self.lengths, 52))
        self.progress = ProgressRow()
        self.progress.figures.setWordWrap(True)
        self.cancel = basics.tool_button("Cancel", self._cancel, "link")
        self.cancel.setToolTip("Stop. The rows that have been checked stay.")
        self._busy_row = basics.stack(basics.row(self.progress, self.cancel))
        self.listed = basics.Elided("muted")
        rows = basics.Panel("Rows")
        rows.heading.insertWidget(1, self.listed, stretch=99)
        basics.fill(rows.body, self.table, self._busy_row).setStretchFactor(self.table, 1)
        tabs = {_ROW: self.row, _FAULTS: self.faults, _OPTIONS: basics.scrolled(self.options)}
        self.details = basics.TabPanel("Details", tabs)
        parts = basics.splitter(
            self.name, Qt.Orientation.Horizontal, (whole, 27), (rows, 31), (self.details, 42)
        )
        return basics.stack(self._make_heading(), parts, stretch=parts)

    def _connect(self) -> None:
        self.session.tokenizer_changed.connect(self.check)
        self.options.changed.connect(self.check)
        self.run.summarized.connect(self._show_summary)
        self.run.state_changed.connect(self._show_state)
        self.run.checking.progressed.connect(self._show_checking)
        self.exports.jobs.progressed.connect(self.progress.show_progress)
        self.exports.jobs.busy_changed.connect(self._show_state)
        self.counts.wanted.connect(self.run.list_only)
        self.lengths.limit_changed.connect(self.run.set_limit)
        self.table.chosen.connect(self._show_row)
        self.table.reordered.connect(self._choose_a_row)
        self.table.row_clicked.connect(lambda: self.details.show_tab(_ROW))
        self.table.opened.connect(lambda: self.details.show_tab(_ROW))

    # Opening

    def _ask_for_files(self) -> None:
        if chosen := dialogs.choose_files(self, "Open a data set"):
            self.open_data(tuple(map(str, chosen)))

    def _ask_for_folder(self) -> None:
        if folder := dialogs.choose_folder(self, "Open a data set's folder"):
            self.open_data((str(folder),))

    def _ask_for_pattern(self) -> None:
        question = "Give a pattern such as ~/data/train-*.parquet. ** stands for any folders."
        dialogs.ask_for_line(
            self, "Open files by a pattern", question, lambda text: self.open_data((text.strip(),))
        )

    def ask_for_rows(self) -> None:
        dialogs.TextDialog(self, "Paste rows", _PASTE_ADVICE, verb="Check", action=self._paste).open()

    def _paste(self, text: str) -> None:
        if not text.strip():
            raise InspectorError(f"There are no rows here. {_PASTE_ADVICE}")
        if len(text) <= _MAX_CHARACTERS_TRIED_AT_ONCE:
            pasted.rows_in(text)  # A mistake is refused here, before it takes the place of the open data set.
        self.open_data(text=text)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not event.matches(QKeySequence.StandardKey.Paste):
            super().keyPressEvent(event)
            return
        try:
            self._paste(QGuiApplication.clipboard().text())
        except InspectorError as error:
            self.session.problem.emit(error)

    def _open_sample(self) -> None:
        checkpoint = self.session.checkpoint
        has_template = checkpoint is None or checkpoint.templates
        setup = None if has_template else Setup(built_in.read("ChatML"))
        self.open_data((str(bundled.manual() / "samples" / "tuning.jsonl"),), setup=setup)
        if setup:
            self.session.told.emit("This tokenizer has no chat template, so the sample goes through ChatML.")

    def take_files(self, paths: list[Path]) -> bool:
        first = paths[0]
        if first.suffix.lower() in _TEMPLATE_SUFFIXES:
            self.options.open_template(first)
        elif is_token_file(first) or not detect.holds_tokenizer(first):
            self.open_data(tuple(map(str, paths)))
        else:
            return False
        return True

    def take_data(self, paths: tuple[str, ...], setup: Setup) -> None:
        if paths and paths != self.paths:
            self.open_data(paths, setup=setup)
        else:  # The columns that were chosen stay.
            self.options.use_setup(setup)
            self.check()

    def open_data(self, paths: tuple[str, ...] = (), *, text: str = "", setup: Setup | None = None) -> None:
        """Check these files, or else the rows in the text. With neither, close the data set."""
        self.paths = paths
        self._pasted = text
        self._last_key = None
        self.options.start_over(paths, setup)
        self._views.setCurrentWidget(self._results if paths or text else self.welcome)
        self.details.show_tab(_ROW)
        self.check()
        self.counts.show_rows(range(0))
        self.run.list_only(ALL)
        self.focus_main()

    # Checking

    def showEvent(self, _event: QShowEvent) -> None:
        if self._stale:
            self.check()

    def check(self) -> None:
        """Take the results away, which hold only for one tokenizer and reading, and check again once in view."""
        checkpoint = self.session.checkpoint
        self._stale = bool(self.paths or self._pasted)
        self.run.forget()
        self.table.clear_rows("Checking…")
        self.counts.show_summary(None)
        self.lengths.show_summary(None)
        self.faults.show_faults(None, [])
        self._choose_a_row()
        self._describe(None)
        if self._stale and checkpoint and self.isVisible():
            self._stale = False
            self.progress.restart_clock()
            self.progress.show_progress(Progress("Starting", 0, 0))
            self.run.start(self.options.data_set(checkpoint, self.paths, self._pasted))

    def _cancel(self) -> None:
        jobs = self.exports.jobs if self.exports.jobs.busy else self.run.checking
        jobs.cancel()
        if jobs is self.exports.jobs:
            self.session.told.emit("Stopped. Nothing was written.")

    def _show_checking(self, progress: Progress) -> None:
        is_repeat = isinstance(progress, Steps) and not progress.steps
        if progress.total and not (is_repeat or self.exports.jobs.busy):
            self.progress.show_progress(progress)

    def _show_state(self) -> None:
        run = self.run
        activity = "Exporting" if self.exports.jobs.busy else "Checking" if run.checking.busy else ""
        self._busy_row.setVisible(bool(activity))
        self.session.activity_changed.emit(self.name, activity)
        self.export_button.setEnabled(run.summary is not None)
        if run.data is None or run.checking.busy or run.is_complete:
            self.notice.say("")
            return
        gap = run.describe_gap(run.report)
        self.notice.say(harmless(f"{run.problem or 'Cancelled.'} {gap}".strip()), error=bool(run.problem))
        if not len(run.report):
            self.table.clear_rows("No row was checked.")
            if run.problem:
                self.details.show_tab(_OPTIONS)

    def _show_summary(self, summary: Summary) -> None:
        is_first = not self.counts.counts
        self.counts.show_summary(summary)
        self.lengths.show_summary(summary)
        self.row.set_limit(summary.limit)
        self.table.show_summary(summary)
        self.faults.show_faults(self.run.data, summary.report.general)
        self.options.show_report(summary.report)
        self._describe(summary)
        self._choose_a_row()
        if is_first and not summary.report.shape:
            self.details.show_tab(_OPTIONS)

    def _describe(self, summary: Summary | None) -> None:
        names = listed([Path(path).name or path for path in self.paths]) if self.paths else pasted.NAME
        if template := self.options.template.value:
            names += f"  ·  template: {template.source}"
        self.source.setText(harmless(names))
        self.source.setToolTip(basics.tooltip(harmless(listed(self.paths))))
        report = summary.report if summary else Report()
        shape = report.shape or "not known"
        self.shape.setText(basics.caption(f"Shape: {shortened(shape, _MAX_SHAPE_CHARACTERS)}"))
        self.shape.setToolTip(
            basics.tooltip(f"The rows are read as: {shape}. Click to choose other columns.")
        )
        self.shape.setVisible(summary is not None)
        faults = len(problems_among(report.general))
        self.fault_count.setText(f"{counted(faults, 'fault')} of the template or tokenizer")
        self.fault_count.setVisible(faults > 0)
        self.details.annotate(_FAULTS, faults)
        self.details.annotate(_OPTIONS, counted(len(report.notes), "note") if report.notes else "")
        if summary is None or summary.wanted == ALL:
            self.listed.setText(f"{len(report):,}" if summary else "")
        else:
            self.listed.setText(f"{len(summary.keys):,} of {len(report):,}: {summary.wanted.lower()}")

    def _choose_a_row(self) -> None:
        """Keep a row on show: the one that was chosen if it is listed, or else the first."""
        table = self.table
        if not len(table.rows.keys):
            self.row.clear("")
        elif table.current_key is None and not table.is_sorting:
            is_listed = self._last_key is not None and table.choose(self._last_key)
            if not is_listed:
                table.choose(int(table.rows.keys[0]))

    def _show_row(self, key: int) -> None:
        self._last_key = key
        if self.run.data and self.run.summary and key + 1 != self.row.number:
            self.row.show_row(self.run.data, self.run.summary.report, key + 1)

    def export(self) -> None:
        self.exports.ask("good", ".jsonl")

    def focus_main(self) -> None:
        main = self.table if self.paths or self._pasted else self.prompt
        main.setFocus()

    def may_close(self) -> bool:
        question = "An export is still being written. Closing the window drops it."
        return not self.exports.jobs.busy or bool(dialogs.ask(self, "Close?", question, "Close"))

    @property
    def busy(self) -> bool:
        return any(side.text.feeding for side in self.row.sides)

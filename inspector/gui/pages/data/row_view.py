"""The chosen row as the model gets it: its tokens under the loss mask, and its findings."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from inspector.corpus.arrow_records import ARROW_SUFFIXES
from inspector.corpus.record import NO_OFFSET, Position
from inspector.dataset.checking import all_findings
from inspector.dataset.examining import SIDE_NAMES, Examined, Examiner
from inspector.dataset.report import Report
from inspector.dataset.samples import Sample, Sampler
from inspector.dataset.source import DataSet, Entry, Reader, SourceFile
from inspector.display import counted, harmless, shortened
from inspector.errors import InspectorError
from inspector.findings import Finding
from inspector.gui.controls import basics, forms
from inspector.gui.jobs import Jobs, in_one_step
from inspector.gui.pages.data.side_view import Side, SideView
from inspector.gui.session import Session
from inspector.gui.tokens.finding_list import FindingList
from inspector.gui.tokens.suspect_toggle import SuspectToggle, suspect_marks
from inspector.processes import in_process
from inspector.progress import Work

_ROWS_COUNTED_IN_A_THREAD = 20_000
_MAX_RAW_CHARACTERS = 2000
_MIN_FINDINGS_HEIGHT = 48
_LEGEND = "Green: trained on. Grey: not. Red: cut. Blue square: stop token."


def _entry(data: DataSet, files: tuple[SourceFile, ...], index: int, position: Position) -> Work[Entry]:
    return in_one_step(partial(Reader(data, files).entry_at, index, position))


def _read_row(data: DataSet, report: Report, number: int) -> Work[tuple[Examined, list[Side]]]:
    stored = report.rows[number - 1]
    index = int(stored["file"])
    position = Position(*stored["position"].tolist())
    path = report.files[index].path
    can_seek = position.offset != NO_OFFSET or (path and path.suffix.lower() in ARROW_SUFFIXES)
    if can_seek or position.number <= _ROWS_COUNTED_IN_A_THREAD:
        entry = yield from _entry(data, report.files, index, position)
    else:  # All the rows before it have to be read, which would slow the window and could not be stopped.
        entry = yield from in_process(_entry, data, report.files, index, position)
    row = Examiner(Sampler(data.checkpoint, data.setup), data.fields).one(entry)
    return row, [Side.of(sample, data.checkpoint) for sample in row.samples]


class RowView(QWidget):
    """One side, or the chosen and the rejected side by side, over the row's findings."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.number = 0  # of the row that is shown or on its way, from 1
        self.row: Examined | None = None
        self._session = session
        self._data: DataSet | None = None
        self._report = Report()
        self._limit: int | None = None
        self._reading = Jobs(self)
        self._reading.failed.connect(self._show_error)
        self.sides = [SideView(session, name) for name in SIDE_NAMES]
        self.where = basics.Elided("muted")
        self.view = forms.Choice({"Text": False, "IDs and labels": True}, self._switch_view)
        self.view.setAccessibleName("Show the row as")
        self.view.setToolTip(
            "Show the row as text, or as a table of the IDs and the labels that a trainer gets."
        )
        self.view.setMinimumContentsLength(11)
        self.raw = basics.label(wrap=True)  # in place of the sides, where there are none
        self.raw.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._raw_area = basics.scrolled(self.raw)
        self.detail = basics.Elided("muted")
        self.suspects = SuspectToggle(session, self.sides[0].document)
        self.suspects_found = basics.Elided("muted")
        self.findings = FindingList("The row's findings")
        self._lay_out()
        for side in self.sides:
            side.document.hover_changed.connect(self._describe)
            side.document.selection_changed.connect(self._describe)
            side.opened.connect(self._open_elsewhere)
        self.suspects.toggled.connect(self._underline)
        self.sides[0].document.marks_changed.connect(self._follow_suspects)
        self.findings.chosen.connect(self._select_finding)
        self.clear("")

    def _lay_out(self) -> None:
        heading = basics.row(self.where, self.view)
        heading.setStretch(0, 1)
        sides = basics.row(*self.sides, self._raw_area)
        for place in range(sides.count()):
            sides.setStretch(place, 1)
        suspects = basics.row(self.suspects, self.suspects_found)
        suspects.setStretch(1, 1)
        tokens = QWidget()
        self.findings.setMinimumHeight(_MIN_FINDINGS_HEIGHT)
        layout = basics.column(tokens, heading, sides, self.detail, suspects, spacing=4)
        layout.setStretchFactor(sides, 1)
        basics.column(
            self, basics.splitter("data-row", Qt.Orientation.Vertical, (tokens, 76), (self.findings, 24))
        )

    def clear(self, message: str) -> None:
        self._reading.cancel()
        self.number = 0
        self._show_no_row(message)

    def _show_no_row(self, message: str) -> None:
        self.row = None
        self.where.clear()
        self.findings.show_findings([], "")
        self._show_sides([], message)

    def _show_error(self, error: InspectorError) -> None:
        self._show_no_row(str(error))

    def show_row(self, data: DataSet, report: Report, number: int) -> None:
        self.number = number
        self._data = data
        self._report = report
        self.row = None
        self.where.setText(f"Reading row {number:,}…")
        self._reading.start(_read_row(data, report, number), self._show)

    def set_limit(self, limit: int | None) -> None:
        if limit == self._limit:
            return
        self._limit = limit
        if self.row:
            for side in self.sides:
                side.cut_at(limit)
            self._judge()

    def _show(self, result: tuple[Examined, list[Side]]) -> None:
        row, sides = result
        self.row = row
        path = self._report.files[row.entry.file].path
        where = row.entry.where
        self.where.setText(harmless(where.replace(str(path), path.name) if path else where))
        self.where.setToolTip(basics.tooltip(harmless(where)))
        self._show_sides(sides, "" if sides else _as_read(row.entry))
        self._judge()

    def _show_sides(self, sides: list[Side], instead: str) -> None:
        for place, view in enumerate(self.sides):
            view.show_side(sides[place] if place < len(sides) else None, self._limit, is_pair=len(sides) > 1)
        self.raw.setText(harmless(instead))
        self._raw_area.setVisible(not sides)
        self.view.setEnabled(bool(sides))
        self._describe()

    def _judge(self) -> None:
        assert self.row is not None
        findings = all_findings(self.row, self._report, self.number, self._limit)
        self.findings.show_findings(findings, "Nothing is wrong with this row.")
        self._underline()

    def _underline(self) -> None:
        """A text has one set of marks, so findings are underlined only while suspect tokens are not."""
        if not self.suspects.isChecked():
            for side in self.sides:
                side.underline_findings()
        self._follow_suspects()

    def _follow_suspects(self) -> None:
        """The check box looks after the first side. This gives the second its marks, and says what was found."""
        first, second = (side.document for side in self.sides)
        scan = self._session.weights.scan
        caption = ""
        if self.suspects.isChecked() and first.marks and self.sides[0].side:
            caption = first.marks.caption
            if scan and self.sides[1].side:
                marks = suspect_marks(scan, second.encoding)
                second.set_marks(marks)
                caption = (
                    f"{len(first.marks.spans):,} in the chosen side, {len(marks.spans):,} in the rejected."
                )
        self.suspects_found.setText(caption)

    def _switch_view(self) -> None:
        for side in self.sides:
            side.show_table(self.view.value)

    def _select_finding(self, finding: Finding) -> None:
        is_second = finding.where.startswith(f"{SIDE_NAMES[1]}, ")
        start, end = finding.span or (0, 0)
        self.sides[is_second].document.select_range(start, end)

    def _describe(self, *_: object) -> None:
        described = (side.describe_token() for side in self.sides)
        self.detail.setText(next(filter(None, described), _LEGEND if self.sides[0].side else ""))
        self.detail.setToolTip(basics.tooltip(self.detail.text()))

    def _open_elsewhere(self, sample: Sample) -> None:
        session = self._session
        if sample.prompt is None or self._data is None:
            session.document.set_text(sample.text)
            session.page_requested.emit("inspect")
            return
        conversation = sample.prompt.conversation
        session.conversation_requested.emit(replace(conversation, untrained=frozenset()), self._data.setup)
        roles = [conversation.messages[index]["role"] for index in conversation.untrained]
        if left_out := roles.count("assistant"):
            replies = counted(left_out, "reply", "replies")
            session.told.emit(
                f"Chat's mask covers every reply. In the data set, this row leaves {replies} out."
            )


def _as_read(entry: Entry) -> str:
    """Return the start of a row that has no tokens, so that the user can see what is wrong with it."""
    try:
        text = entry.record.raw or str(entry.value)
    except InspectorError:
        text = ""
    return f"This row gives no tokens.\n\n{shortened(text, _MAX_RAW_CHARACTERS)}"

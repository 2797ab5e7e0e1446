"""The dialog that shows what a save will change, and then carries it out."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QWidget

from inspector.analysis import diffs
from inspector.analysis.diffs import DiffLine
from inspector.display import counted, harmless, listed, shortened
from inspector.editing import saving
from inspector.editing.changes import Change
from inspector.editing.fixes.applying import FindingChanges, finding_changes
from inspector.editing.history import History
from inspector.errors import InspectorError
from inspector.findings import Finding, counts_by_severity, problems_among
from inspector.formats.presets import TRANSFORMERS
from inspector.gui.controls import basics, forms
from inspector.gui.controls.diff_view import DiffView
from inspector.gui.controls.progress_row import ProgressRow
from inspector.gui.jobs import Jobs
from inspector.gui.opened import Opened
from inspector.gui.session import Session, open_in_steps
from inspector.progress import Progress, Work, finish

_MAX_FINDINGS_NAMED = 4


@dataclass(frozen=True, kw_only=True)
class _Review:
    """All that the user sees before saving."""

    planned: saving.PlannedSave
    findings: FindingChanges
    lines_by_file: dict[str, list[DiffLine]]
    replaced: list[Path]  # what is in the way of a copy


@dataclass(frozen=True, kw_only=True)
class _Written:
    """What came of a save."""

    saved: saving.Saved
    copy: Opened | None = None
    problem: InspectorError | None = None  # why the copy does not open


def _lines(changes: Sequence[Change]) -> Iterator[DiffLine]:
    for change in changes:
        yield diffs.heading(f"{change.file} · {change.key}")
        yield from diffs.marked(change.diff_lines())


def _reviewed(history: History, path: Path | None) -> Work[_Review]:
    planned = yield from saving.plan(history, path)
    findings = yield from finding_changes(history)
    by_file = groupby(planned.changes, key=lambda change: change.file)
    return _Review(
        planned=planned,
        findings=findings,
        lines_by_file={name: list(_lines(list(changes))) for name, changes in by_file},
        replaced=[] if planned.in_place else planned.plan.existing,
    )


def _written(planned: saving.PlannedSave, cancelled: threading.Event) -> Work[_Written | None]:
    """Return None if it was cancelled in time.

    The job itself is never cancelled, because the outcome of a last step that has begun must be reported.
    """
    with closing(saving.carry_out(planned)) as work:
        try:
            while not cancelled.is_set():
                yield next(work)
        except StopIteration as end:
            saved: saving.Saved = end.value
        else:
            return None
    if planned.in_place:
        return _Written(saved=saved)
    yield Progress("Opening the copy", 0, 0)
    preset = TRANSFORMERS if planned.history.checkpoint.as_transformers else ""
    try:
        return _Written(saved=saved, copy=finish(open_in_steps(str(saved.path), preset)))
    except InspectorError as error:
        return _Written(saved=saved, problem=error)


def _named(word: str, findings: Sequence[Finding]) -> str:
    lines = [f"{word}: {each.code} · {shortened(each.where, 90)}" for each in findings[:_MAX_FINDINGS_NAMED]]
    if more := findings[_MAX_FINDINGS_NAMED:]:
        lines.append(f"{word}: {', '.join(each.code for each in more)}")
    return "\n".join(map(harmless, lines))


class SaveDialog(QDialog):
    """Each file's difference, and the findings that go or come. It is accepted once the files are written."""

    elsewhere_requested = Signal()

    def __init__(self, parent: QWidget, session: Session, history: History, path: Path | None) -> None:
        """With no path, the edits are saved in place."""
        super().__init__(parent)
        self.setWindowTitle("Save" if path is None else "Save As")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._session = session
        self._review: _Review | None = None
        self._cancelled = threading.Event()
        self._is_writing = False
        self._jobs = Jobs(self)
        own_place = history.origin.main if history.is_gguf else history.origin.folder
        self._lay_out(harmless(str((path or own_place).absolute())))
        self._jobs.progressed.connect(self.progress.show_progress)
        self._jobs.failed.connect(self._show_error)
        self._jobs.busy_changed.connect(self._follow_work)
        self._jobs.start(_reviewed(history, path), self._show_review)

    def _lay_out(self, place: str) -> None:
        self.heading = basics.label("Working out what will change…", "title", wrap=True)
        self.place = basics.label(place.replace("/", "/\u200b"), "muted", wrap=True)
        self.gone = basics.label(role="good", wrap=True)
        self.new = basics.label(role="warning", wrap=True)
        self.remaining = basics.label(role="muted", wrap=True)
        self.file = forms.Choice({}, self._show_difference)
        self.file.setAccessibleName("File")
        self.file.setToolTip("Show the changes to one file only")
        self.file.setMinimumContentsLength(26)
        self.difference = DiffView(self._session, "Changes")
        self._changes = basics.Panel("Changes", self.file)
        self._changes.body.addWidget(self.difference, stretch=1)
        self.notes = basics.Notice()
        self.problem = basics.Notice()
        self.progress = ProgressRow()
        self.save = basics.button("Save", self._write, "primary")
        self.save.setDefault(True)
        self.elsewhere = basics.button("Save As…", self._go_elsewhere)
        self.cancel = basics.button("Cancel", self.reject)
        layout = basics.column(self, self.heading, self.place, self.gone, self.new, self.remaining, spacing=6)
        layout.addWidget(self._changes, stretch=1)
        buttons = basics.row(self.elsewhere, None, self.cancel, self.save)
        basics.fill(layout, self.notes, self.problem, self.progress, buttons)
        layout.setContentsMargins(16, 16, 16, 16)
        for label in (self.gone, self.new, self.remaining):
            label.hide()
        self.resize(self._session.zoomed(820), self._session.zoomed(580))

    def _follow_work(self) -> None:
        is_busy = self._jobs.busy
        self.progress.setVisible(is_busy)
        self.save.setEnabled(self._review is not None and not is_busy)
        self.elsewhere.setEnabled(not self._is_writing)
        if self.save.isEnabled():
            self.save.setFocus()

    def _show_review(self, review: _Review) -> None:
        self._review = review
        planned = review.planned
        files = review.lines_by_file
        name = planned.history.checkpoint.name
        what = f"{counted(len(planned.changes), 'change')} in {counted(len(files), 'file')}"
        heading = f"Save {name}" if planned.in_place else f"Save a copy of {name}"
        self.heading.setText(harmless(f"{heading}, with {what}" if files else heading))
        self._show_findings(review.findings)
        self.file.offer({"All files": None} | {harmless(name): name for name in files})
        self.file.setVisible(len(files) > 1)
        self._show_difference()
        steps = planned.history.steps[: planned.history.position + 1]
        cautions = [caution for step in steps for caution in step.notes]
        notes = list(dict.fromkeys([*cautions, *planned.plan.notes]))
        if planned.in_place:
            notes.append("The old files are kept, and File → Restore the Backup brings them back.")
        elif review.replaced:
            names = listed([path.name for path in review.replaced])
            notes.append(f"That place already has {names}. Any that change are kept in a backup.")
            self.save.setText("Replace")
        self.notes.say("\n".join(map(harmless, notes)))

    def _show_findings(self, findings: FindingChanges) -> None:
        left = problems_among(findings.current)
        remaining = f"Afterwards: {counts_by_severity(findings.current)}" if left else "No problem is left."
        for label, text in (
            (self.gone, _named("✓ Gone", findings.gone)),
            (self.new, _named("New", findings.new)),
            (self.remaining, remaining),
        ):
            label.setText(text)
            label.setVisible(bool(text))

    def _show_difference(self) -> None:
        files = self._review.lines_by_file if self._review else {}
        chosen = [lines for name, lines in files.items() if self.file.value in (None, name)]
        self.difference.show_lines((line for lines in chosen for line in lines), "There are no edits.")

    def _show_error(self, error: InspectorError) -> None:
        self._is_writing = False
        if self._review is None:
            self.heading.setText("Nothing was saved")
        self.problem.say(harmless(str(error)), error=True)

    def _go_elsewhere(self) -> None:
        self.reject()
        self.elsewhere_requested.emit()

    def _write(self) -> None:
        if self._review:
            self._is_writing = True
            self._cancelled.clear()
            self.problem.say("")
            self._jobs.start(_written(self._review.planned, self._cancelled), self._finish)

    def _finish(self, written: _Written | None) -> None:
        self._is_writing = False
        session = self._session
        if written is None:
            session.told.emit("Saving was cancelled. The files are as they were.")
            self.reject()
            return
        message = " ".join(written.saved.messages)
        if written.problem:
            session.problem.emit(InspectorError(f"{message} The copy does not open yet. {written.problem}"))
            self.reject()
            return
        if written.copy:
            session.use(written.copy, keep_place=True)
        else:
            session.editing.mark_saved(written.saved.history)
        session.told.emit(message)
        self.accept()

    def reject(self) -> None:
        """A write is asked to stop, and the dialog stays until it has."""
        if self._is_writing:
            self._cancelled.set()
        else:
            self._jobs.close()
            super().reject()

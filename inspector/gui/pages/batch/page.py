"""The Batch page: documents as the rows that a model takes."""

from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QMenu

from inspector.analysis.batching import writing
from inspector.analysis.batching.chunks import Chunk
from inspector.analysis.batching.rows import Batcher, BatchRow, Totals
from inspector.corpus.documents import Document, Documents
from inspector.corpus.reading import Corpus
from inspector.display import harmless, shortened
from inspector.errors import InspectorError
from inspector.formats import detect
from inspector.gui import dialogs
from inspector.gui.controls import basics, forms
from inspector.gui.controls.progress_row import ProgressRow
from inspector.gui.controls.sources import Sources
from inspector.gui.jobs import Jobs
from inspector.gui.page import Page
from inspector.gui.pages.batch.grid import VIEWS, Grid, Sheet
from inspector.gui.pages.batch.plan_form import PlanForm
from inspector.gui.session import Session
from inspector.progress import Progress, Work

_MOST_ROWS, _MOST_CELLS = 5000, 2_000_000
_EXPORTS = {
    ".npy": "IDs as .npy…",
    ".npz": "IDs and masks as .npz…",
    ".jsonl": "JSON Lines, with chunks' offsets…",
}


@dataclass(frozen=True)
class _Result:
    batcher: Batcher
    documents: Documents
    sheet: Sheet
    totals: Totals


def _preview(batcher: Batcher, corpus: Corpus, unit: str) -> Work[_Result]:
    """Every row is counted, and the first ones are kept."""
    documents, rows = (yield from Documents.find(corpus, unit)), list[BatchRow]()
    batcher = yield from batcher.sized(documents)
    most = min(max(_MOST_CELLS // (batcher.plan.length or 1), 1), _MOST_ROWS)
    totals = yield from writing.drain(
        batcher, documents, lambda row: rows.append(row) if len(rows) < most else None
    )
    earlier = list(accumulate((int(row.starts.sum()) for row in rows), initial=0))
    return _Result(batcher, documents, Sheet(batcher.pipeline.vocabulary, rows, earlier), totals)


def _origin(document: Document, chunk: Chunk) -> str:
    place = f"characters {document.start + chunk.start:,}–{document.start + chunk.end:,}"
    return harmless(f"{Path(document.source).name} {place}".strip())


class BatchPage(Page):
    name, about_the_text = "batch", False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.result: _Result | None = None
        self._stale, self._timer = True, basics.delayed(self, 120, self._work)
        self._previewing, self._exporting = Jobs(self), session.new_jobs()
        self.sources, self.form, self.grid = (
            Sources("The text on Inspect"),
            PlanForm(self._outdate),
            Grid(session),
        )
        self._lay_out()
        for signal in (self.sources.changed, session.tokenizer_changed):
            signal.connect(self._outdate)
        session.document.encoding_changed.connect(lambda: None if self.sources.paths else self._outdate())
        self.grid.moved.connect(self._describe_cell)
        self._previewing.failed.connect(self._show_error)
        for jobs in (self._previewing, self._exporting):
            jobs.progressed.connect(self.progress.show_progress)
            jobs.busy_changed.connect(self._show_state)

    def _lay_out(self) -> None:
        self.view = forms.Choice({view: view for view in VIEWS}, lambda: self.grid.show_as(self.view.value))
        self.view.setAccessibleName("Show")
        self.view.setMinimumContentsLength(10)
        menu = QMenu("Export", self)
        for suffix, title in _EXPORTS.items():
            basics.add_action(menu, title, partial(self._export, suffix))
        self.export, self.progress = basics.menu_button(menu), ProgressRow()
        self.summary, self.cell = basics.label(wrap=True), basics.Elided("muted")
        self._busy = basics.stack(
            basics.row(self.progress, basics.tool_button("Cancel", self._cancel, "link"))
        )
        key = basics.label(
            "Each document has a colour. A bar marks its start, and hatching marks padding.",
            "muted",
            wrap=True,
        )
        left, right = basics.Panel("Documents"), basics.Panel("Model input", self.view, self.export)
        basics.fill(left.body, self.sources, self.form, None)
        basics.fill(right.body, self.summary, self._busy, self.grid, self.cell, key).setStretchFactor(
            self.grid, 1
        )
        basics.column(self, basics.splitter(self.name, Qt.Orientation.Horizontal, (left, 29), (right, 71)))

    def showEvent(self, _event: QShowEvent) -> None:
        if self._stale:
            self._outdate()

    def _outdate(self) -> None:
        self._previewing.cancel()
        self.result, self._stale = None, not self.isVisible()
        has_input = self.sources.paths or self.session.document.text
        self.grid.show_sheet(
            None, "Encoding…" if has_input else "Choose or drop files, or type some text on the Inspect page."
        )
        self.summary.clear()
        self._show_state()
        if has_input and self.isVisible():
            self._timer.start()

    def _work(self) -> None:
        document, opened = self.session.document, self.session.opened
        if opened is None:
            return
        corpus = self.sources.corpus() if self.sources.paths else Corpus(texts=(document.text,))
        try:
            batcher = Batcher(opened.checkpoint, self.form.plan(document.parse_special))
        except InspectorError as error:
            self._show_error(error)
            return
        for field, token_id in ((self.form.pad_token, batcher.pad_id), (self.form.end_token, batcher.end_id)):
            field.setPlaceholderText(
                "" if token_id is None else f"{opened.pipeline.vocabulary.label(token_id)} ({token_id})"
            )
        self.progress.show_progress(Progress("Starting", 0, 0))
        self._previewing.start(_preview(batcher, corpus, self.form.unit.value), self._show)

    def _show(self, result: _Result) -> None:
        self.result, shown = result, len(result.sheet.rows)
        self.sources.show_reading(result.documents.reading)
        self.summary.setText(
            result.totals.describe() + f" The first {shown:,} are shown." * (shown < result.totals.rows)
        )
        self.grid.show_sheet(result.sheet)

    def _show_error(self, error: InspectorError) -> None:
        self.sources.offer_remedy(error)
        self.grid.show_sheet(None, harmless(str(error)), failed=True)

    def _show_state(self) -> None:
        self._busy.setVisible(self._previewing.busy or self._exporting.busy)
        self.export.setEnabled(self.result is not None and not self._exporting.busy)

    def _cancel(self) -> None:
        if self._exporting.busy:
            self._exporting.cancel()
        else:
            self._previewing.cancel()
            self.grid.show_sheet(None, "It was cancelled. Change any choice to start again.")

    def _describe_cell(self) -> None:
        if not (sheet := self.grid.sheet):
            self.cell.clear()
            return
        (number, column), row = self.grid.current, sheet.rows[self.grid.current[0]]
        token = f"{shortened(sheet.vocabulary.label(int(row.ids[column])), 30)}\u200e, ID {row.ids[column]}"
        facts = [
            f"Row {number + 1:,}, place {column + 1:,}: {token}",
            "mask 1" if row.mask[column] else "padding, mask 0",
        ]
        facts += [_origin(*row.chunk)] if row.chunk else []
        self.cell.setText("  ·  ".join([*facts, *[f"{row.cut:,} cut off"] * bool(row.cut)]))

    def _export(self, suffix: str) -> None:
        if (result := self.result) and (path := dialogs.choose_target(self, "Export", f"batch{suffix}")):
            self._exporting.start(
                writing.export(result.batcher, result.documents.again(), path),
                lambda totals: self.session.told.emit(
                    f"Exported to {path}, as {result.batcher.dtype}. {totals.describe()}"
                ),
            )

    def take_files(self, paths: list[Path]) -> bool:
        if wanted := not any(map(detect.holds_tokenizer, paths)):
            self.sources.choose(paths)
        return wanted

    def may_close(self) -> bool:
        return not self._exporting.busy or bool(
            dialogs.ask(
                self,
                "An export is running",
                "Closing the window ends the export, and no file is written.",
                "Close",
            )
        )

    def focus_main(self) -> None:
        self.form.mode.setFocus()

    @property
    def busy(self) -> bool:
        return self._timer.isActive()

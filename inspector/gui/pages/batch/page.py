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
from inspector.chat.setup import Setup
from inspector.corpus.documents import Document, Documents
from inspector.corpus.reading import Corpus, files_of
from inspector.dataset.batching import ChatDocuments
from inspector.display import harmless, shortened
from inspector.engine.vocabulary import Vocabulary
from inspector.errors import InspectorError
from inspector.formats import detect
from inspector.gui import dialogs
from inspector.gui.controls import basics, forms
from inspector.gui.controls.progress_row import ProgressRow
from inspector.gui.jobs import Jobs
from inspector.gui.page import Page
from inspector.gui.pages.batch.grid import Grid
from inspector.gui.pages.batch.grid_art import VIEWS, Sheet
from inspector.gui.pages.batch.plan_form import PlanForm
from inspector.gui.session import Session
from inspector.gui.sources import Sources
from inspector.progress import Progress, Work

_MAX_ROWS_SHOWN = 5000
_MAX_NOTES_SHOWN = 3
_MAX_CELLS_SHOWN = 2_000_000
_EXPORTS = {
    ".npy": "IDs as .npy…",
    ".npz": "IDs and masks as .npz…",
    ".jsonl": "JSON Lines, with chunks' offsets…",
}
_LEGEND = "Each document has a colour. A bar marks its start, and hatching marks padding."
_NO_INPUT = "Choose or drop files, or type some text on the Inspect page."


@dataclass(frozen=True)
class _Preview:
    """The first rows and the totals of all, with what is needed to make the rows again for an export."""

    batcher: Batcher
    documents: ChatDocuments
    sheet: Sheet
    totals: Totals


def _preview(batcher: Batcher, corpus: Corpus, unit: str) -> Work[_Preview]:
    """Count every row, and keep the first ones."""
    found = yield from Documents.find(corpus, unit)
    documents = ChatDocuments(found, batcher, Setup(None))
    batcher = yield from batcher.sized(documents)
    rows_that_fit = max(_MAX_CELLS_SHOWN // (batcher.plan.length or 1), 1)
    limit = min(rows_that_fit, _MAX_ROWS_SHOWN)
    rows: list[BatchRow] = []

    def keep(row: BatchRow) -> None:
        if len(rows) < limit:
            rows.append(row)

    totals = yield from writing.drain(batcher, documents, keep)
    documents_before = list(accumulate((int(row.starts.sum()) for row in rows), initial=0))
    sheet = Sheet(batcher.pipeline.vocabulary, rows, documents_before)
    return _Preview(batcher=batcher, documents=documents, sheet=sheet, totals=totals)


def _origin(document: Document, chunk: Chunk) -> str:
    place = f"characters {document.start + chunk.start:,}–{document.start + chunk.end:,}"
    return harmless(f"{Path(document.source).name} {place}".strip())


def _placeholder(vocabulary: Vocabulary, token_id: int | None) -> str:
    """Name the token that is used while its field is left empty."""
    return "" if token_id is None else f"{vocabulary.label(token_id)} ({token_id})"


class BatchPage(Page):
    """The documents and the plan on the left, and the rows that they give on the right."""

    name = "batch"
    about_the_text = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.result: _Preview | None = None
        self._stale = True  # The preview has to be made when the page is next shown.
        self._timer = basics.delayed(self, 120, self._start_preview)
        self._previewing = Jobs(self)
        self._exporting = session.new_jobs()
        self.sources = Sources(session, "The text on Inspect")
        self.form = PlanForm(self._outdate)
        self.grid = Grid(session)
        self._lay_out()
        self.sources.changed.connect(self._outdate)
        session.tokenizer_changed.connect(self._outdate)
        session.document.encoding_changed.connect(self._follow_text)
        self.grid.moved.connect(self._describe_cell)
        self._previewing.failed.connect(self._show_error)
        for jobs in (self._previewing, self._exporting):
            jobs.progressed.connect(self.progress.show_progress)
            jobs.busy_changed.connect(self._show_state)

    def _lay_out(self) -> None:
        self.view = forms.Choice({view: view for view in VIEWS}, lambda: self.grid.show_as(self.view.value))
        self.view.setToolTip("What each cell of the grid shows.")
        self.view.setAccessibleName("Show")
        self.view.setMinimumContentsLength(10)
        menu = QMenu("Export", self)
        for suffix, title in _EXPORTS.items():
            basics.add_action(menu, title, partial(self._export, suffix))
        menu.addSeparator()
        basics.add_action(menu, "Figure of the rows in view…", self.grid.export)
        self.grid.inputs = lambda: files_of(self.sources.corpus()) if self.sources.paths else ()
        self.export_button = basics.menu_button(menu)
        self.export_button.setToolTip("Save every row for a trainer, or those in view as a figure.")
        self.progress = ProgressRow()
        self.summary = basics.label(wrap=True)
        self.cell = basics.Elided("muted")
        cancel = basics.tool_button("Cancel", self._cancel, "link")
        self._busy_row = basics.stack(basics.row(self.progress, cancel))
        legend = basics.label(_LEGEND, "muted", wrap=True)
        left = basics.Panel("Documents")
        basics.fill(left.body, self.sources, self.form, None)
        right = basics.Panel("Model input", self.view, self.export_button)
        layout = basics.fill(right.body, self.summary, self._busy_row, self.grid, self.cell, legend)
        layout.setStretchFactor(self.grid, 1)
        basics.column(self, basics.splitter(self.name, Qt.Orientation.Horizontal, (left, 29), (right, 71)))

    def showEvent(self, _event: QShowEvent) -> None:
        if self._stale:
            self._outdate()

    def _follow_text(self) -> None:
        if not self.sources.paths:
            self._outdate()

    def _outdate(self) -> None:
        """Take the preview away, and make a new one as soon as the page is visible."""
        self._previewing.cancel()
        self.result = None
        self._stale = not self.isVisible()
        has_input = self.sources.paths or self.session.document.text
        self.grid.show_sheet(None, "Encoding…" if has_input else _NO_INPUT)
        self.summary.clear()
        self._show_state()
        if has_input and self.isVisible():
            self._timer.start()

    def _start_preview(self) -> None:
        document = self.session.document
        opened = self.session.opened
        if opened is None:
            return
        corpus = self.sources.corpus() if self.sources.paths else Corpus(texts=(document.text,))
        try:
            batcher = Batcher(opened.checkpoint, self.form.plan(document.parse_special))
        except InspectorError as error:
            self._show_error(error)
            return
        vocabulary = opened.pipeline.vocabulary
        self.form.pad_token.setPlaceholderText(_placeholder(vocabulary, batcher.pad_id))
        self.form.end_token.setPlaceholderText(_placeholder(vocabulary, batcher.end_id))
        self.progress.show_progress(Progress("Starting", 0, 0))
        self._previewing.start(_preview(batcher, corpus, self.form.unit.value), self._show)

    def _show(self, result: _Preview) -> None:
        self.result = result
        self.sources.show_reading(result.documents.reading)
        self.sources.preview.show_templated(result.documents.rendered)
        summary = harmless(
            " ".join([result.totals.describe(), *list(result.documents.notes)[:_MAX_NOTES_SHOWN]])
        )
        shown = len(result.sheet.rows)
        if shown < result.totals.rows:
            summary += f" The first {shown:,} are shown."
        self.summary.setText(summary)
        self.grid.show_sheet(result.sheet)

    def _show_error(self, error: InspectorError) -> None:
        self.sources.offer_remedy(error)
        self.grid.show_sheet(None, harmless(str(error)), failed=True)

    def _show_state(self) -> None:
        self._busy_row.setVisible(self._previewing.busy or self._exporting.busy)
        self.export_button.setEnabled(self.result is not None and not self._exporting.busy)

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
        number, column = self.grid.current
        row = sheet.rows[number]
        token_id = int(row.ids[column])
        label = shortened(sheet.vocabulary.label(token_id), 30)
        facts = [
            # U+200E keeps a right-to-left token from reordering what follows it.
            f"Row {number + 1:,}, place {column + 1:,}: {label}, ID {token_id}",
            "mask 1" if row.mask[column] else "padding, mask 0",
        ]
        if row.chunk:
            facts.append(_origin(*row.chunk))
        if row.cut:
            facts.append(f"{row.cut:,} cut off")
        self.cell.setText("  ·  ".join(facts))

    def export(self) -> None:
        basics.open_menu(self.export_button)

    def _export(self, suffix: str) -> None:
        if not (result := self.result):
            return
        if not (path := dialogs.choose_target(self, "Export", f"batch{suffix}")):
            return

        def tell(totals: Totals) -> None:
            self.session.told.emit(f"Exported to {path}, as {result.batcher.dtype}. {totals.describe()}")

        work = writing.export(result.batcher, result.documents.again(), path, inputs=self.session.inputs)
        self._exporting.start(work, tell)

    def take_files(self, paths: list[Path]) -> bool:
        if any(detect.holds_tokenizer(path) for path in paths):
            return False
        self.sources.choose(paths)
        return True

    def may_close(self) -> bool:
        if not self._exporting.busy:
            return True
        consequence = "Closing the window ends the export, and no file is written."
        return bool(dialogs.ask(self, "An export is running", consequence, "Close"))

    def focus_main(self) -> None:
        self.form.mode.setFocus()

    @property
    def busy(self) -> bool:
        return self._timer.isActive()

"""Where the chosen token, word or character occurs in the corpus: in context, by file."""

import math

from PySide6.QtCore import Qt

from inspector.analysis.auditing.audit import CorpusAudit
from inspector.analysis.auditing.places import FilePlaces, Finder, Place, find_places
from inspector.display import counted, harmless, shortened, text_label
from inspector.errors import InspectorError
from inspector.gui import theme
from inspector.gui.controls import basics, forms
from inspector.gui.controls.bidi import runs_right_to_left
from inspector.gui.controls.progress_row import ProgressRow
from inspector.gui.controls.table import Column, Table
from inspector.gui.jobs import Jobs
from inspector.gui.pages.corpus.view import export_button
from inspector.gui.session import Session

_DELAY_MS = 120  # A held arrow key must not start a reading of the corpus for each row that it passes.
_MATCH_COLUMN = 2
_MAX_MATCH_WIDTH = 170  # A longer match would leave no room for the text around it.
_MAX_FILES_OFFERED = 500


class PlacesPanel(basics.Panel):
    """A table of places, under a choice of the files that have any. It reads the corpus again to find them."""

    def __init__(self, session: Session) -> None:
        super().__init__("Places")
        self._session = session
        self._audit: CorpusAudit | None = None
        self._finder: Finder | None = None
        self._with_rows: set[str] = set()  # the files that hold several documents
        self._places: list[Place] = []
        self.jobs = Jobs(self)
        self.timer = basics.delayed(self, _DELAY_MS, self._start)
        self.file = forms.Choice({}, self._show_file)
        self.file.setAccessibleName("File")
        self.file.setToolTip("The files in which it occurs, from the most places down")
        self.note = basics.Elided("muted")
        self.progress = ProgressRow()
        self.cancel = basics.tool_button("Cancel", lambda: self.say("The search was cancelled."), "link")
        self._busy_row = basics.stack(basics.row(self.progress, self.cancel))
        self._busy_row.hide()
        self.table = Table(session, "Places", self._columns())
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.heading.addWidget(export_button(self.table))
        basics.fill(self.body, self.file, self._busy_row, self.table, self.note)
        self.jobs.progressed.connect(self.progress.show_progress)
        self.jobs.busy_changed.connect(lambda: self._busy_row.setVisible(self.jobs.busy))
        self.jobs.failed.connect(self._show_error)

    def _columns(self) -> list[Column]:
        return [
            Column(
                "Where",
                self._where,
                120,
                tip="The file and the line. In a file of rows, # numbers the texts.",
                muted=True,
                fixed=True,
                leads_up=True,
            ),
            Column(
                "Before",
                lambda row: text_label(self._places[row].before),
                170,
                tip="The text before it",
                muted=True,
                leads_up=True,
            ),
            Column(
                "Here",
                lambda row: text_label(self._places[row].text),
                80,
                tip="The text that it covers",
                fixed=True,
                chip=lambda _: theme.current().token_colours(1),
            ),
            Column(
                "After",
                lambda row: text_label(self._places[row].after),
                170,
                tip="The text after it",
                muted=True,
            ),
        ]

    def _where(self, row: int) -> str:
        place = self._places[row]
        return harmless(place.file) + (
            f" #{place.document}" if place.file in self._with_rows else f":{place.line}"
        )

    def use(self, audit: CorpusAudit | None) -> None:
        self._audit = audit
        self.say("")

    def say(self, message: str, *, failed: bool = False) -> None:
        """Stop any search, and show this in place of the places."""
        self.timer.stop()
        self.jobs.cancel()
        self._finder = None
        self.title.setText("Places")
        self.table.show_rows(range(0), message, failed=failed)
        self.file.hide()
        self.note.hide()

    def look_for(self, label: str, finder: Finder) -> None:
        self.say("Looking…")
        self.title.setText(f"Places of {shortened(label, 16)}")
        self._finder = finder
        self.timer.start()

    def _start(self) -> None:
        if self._audit and self._finder:
            self.progress.restart_clock()
            work = find_places(self._audit.checkpoint.pipeline, self._audit.corpus, self._finder)
            self.jobs.start(work, self._show_files)

    def _show_error(self, error: InspectorError) -> None:
        self.say(harmless(str(error)), failed=True)

    def _show_files(self, files: list[FilePlaces]) -> None:
        if not files:
            self.table.show_rows(range(0), "It does not occur in the corpus.")
            return
        files = sorted(files, key=lambda file: -file.count)
        self._with_rows = {file.name for file in files if file.has_rows}
        total = sum(file.count for file in files)
        choices = {f"{counted(total, 'place')} in {counted(len(files), 'file')}": files}
        for file in files[:_MAX_FILES_OFFERED]:
            choices[f"{file.count:,} in {harmless(file.name)}"] = [file]
        self.file.offer(choices)
        self.file.show()
        self._show_file()

    def _show_file(self) -> None:
        files: list[FilePlaces] = self.file.value
        self.table.show_rows(range(0))
        self._places = [place for file in files for place in file.places]
        self.table.show_rows(range(len(self._places)))
        self.note.setText(f"Each file's first places are listed: {len(self._places):,} in all.")
        self.note.setVisible(len(self._places) < sum(file.count for file in files))
        self._fit_to_matches()

    def _fit_to_matches(self) -> None:
        """Give the matches the width that they need, and run the columns in their script's direction."""
        needed = (
            self.table.cells.width_needed(self.table.rows.columns[_MATCH_COLUMN], 0) / self._session.scale
        )
        self.table.widths[_MATCH_COLUMN] = min(max(math.ceil(needed) + 2, 56), _MAX_MATCH_WIDTH)
        first = self._places[0]
        is_mirrored = runs_right_to_left(first.text + first.after)
        self.table.setLayoutDirection(
            Qt.LayoutDirection.RightToLeft if is_mirrored else Qt.LayoutDirection.LeftToRight
        )
        self.table.fit_columns()

"""The Corpus page: the files at the top, and a tab for each side of their audit."""

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from inspector.analysis.auditing.audit import CorpusAudit, audit_in_steps
from inspector.corpus.reading import files_of
from inspector.display import counted, file_size, harmless
from inspector.engine.losses import describe_loss
from inspector.errors import InspectorError
from inspector.formats import detect
from inspector.gui.controls import basics, forms
from inspector.gui.controls.chart import Chart
from inspector.gui.controls.progress_row import ProgressRow
from inspector.gui.controls.table import Table
from inspector.gui.jobs import Jobs
from inspector.gui.page import Page
from inspector.gui.pages.corpus.characters_view import CharactersView
from inspector.gui.pages.corpus.charts_view import ChartsView
from inspector.gui.pages.corpus.figures_view import FiguresView
from inspector.gui.pages.corpus.places_panel import PlacesPanel
from inspector.gui.pages.corpus.pruning_view import PruningView
from inspector.gui.pages.corpus.tokens_view import TokensView
from inspector.gui.pages.corpus.view import View
from inspector.gui.pages.corpus.words_view import WordsView
from inspector.gui.session import Session
from inspector.gui.sources import Sources

_EMPTY = (
    "Choose or drop files, or a folder with one file for each language, to see how well this vocabulary fits them: "
    "each token's count, the words that split worst, and what is lost."
)


class CorpusPage(Page):
    """It audits only while it is on show, and never shows the result for other files or another tokenizer."""

    name = "corpus"
    about_the_text = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.audit: CorpusAudit | None = None
        self.jobs = Jobs(self)
        self._pipeline = (
            session.opened.pipeline if session.opened else None
        )  # that the result is or will be for
        self._stale = False  # The audit has to be made when the page is next shown.
        self.sources = Sources(session, "No files are chosen.")
        self.places = PlacesPanel(session)
        self.figures = FiguresView(session)
        self.tokens = TokensView(session, self.places)
        self.words = WordsView(session, self.places)
        self.characters = CharactersView(session, self.places)
        self.charts = ChartsView(session)
        self.pruning = PruningView(session)
        self._views: dict[str, View] = {
            "Figures": self.figures,
            "Tokens": self.tokens,
            "Words": self.words,
            "Characters": self.characters,
            "Charts": self.charts,
            "Prune": self.pruning,
        }
        basics.column(self, self._make_heading(), self._make_body()).setStretch(1, 1)
        exporters: list[Table | Chart] = [*self.findChildren(Table), *self.findChildren(Chart)]
        for exporter in exporters:
            exporter.inputs = self._inputs
        self.sources.changed.connect(self._outdate)
        self.panel.tabs.currentChanged.connect(self._follow_tab)
        self.jobs.failed.connect(self._show_error)
        self.jobs.progressed.connect(self.progress.show_progress)
        self.jobs.busy_changed.connect(self._follow_work)
        session.tokenizer_changed.connect(self._follow_tokenizer)
        self._follow_tab()
        self._outdate()

    def _make_heading(self) -> QWidget:
        self.by_folder = forms.Choice(
            {"A row for each file": False, "A row for each folder": True}, self._outdate
        )
        self.by_folder.setMinimumContentsLength(16)
        self.by_folder.setAccessibleName("Rows")
        self.by_folder.setToolTip(
            "Whether the figures are by file, or by folder, such as one for each language"
        )
        self.again = basics.tool_button("Read again", self._outdate, "link")
        self.again.setToolTip("Audit the files as they are now")
        self.headline = basics.Elided("muted")
        self.progress = ProgressRow()
        self.cancel = basics.tool_button("Cancel", self._cancel, "link")
        self._busy_row = basics.stack(basics.row(self.progress, self.cancel))
        self._busy_row.hide()
        heading = basics.Panel("Corpus", self.again, self.by_folder)
        heading.heading.insertWidget(1, self.headline, 100)
        basics.fill(heading.body, self.sources, self._busy_row)
        return heading

    def _make_body(self) -> QWidget:
        self.message = basics.label(role="muted", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.message.setContentsMargins(80, 0, 80, 0)
        self._message_panel = basics.Panel("")
        self._message_panel.title.hide()
        self._message_panel.body.addWidget(self.message, 1)
        self.panel = basics.TabPanel("Sides of the audit", self._views)
        self._result = basics.splitter(
            "corpus", Qt.Orientation.Horizontal, (self.panel, 52), (self.places, 48)
        )
        self._body = QStackedWidget()
        self._body.addWidget(self._message_panel)
        self._body.addWidget(self._result)
        return self._body

    def _inputs(self) -> Iterable[Path]:
        return files_of(self.sources.corpus())

    def _follow_tokenizer(self) -> None:
        """Most edits leave the tokens, and so the audit, as they are."""
        pipeline = self.session.opened.pipeline if self.session.opened else None
        if pipeline is self._pipeline:
            self.pruning.show_audit(self.audit)  # The tokens that must stay can have changed.
        else:
            self._pipeline = pipeline
            self._outdate()

    def _outdate(self) -> None:
        """Take the result away, and make a new one as soon as the page is visible."""
        self.jobs.cancel()
        self._show(None)
        self._say("Reading the files…" if self.sources.paths else _EMPTY)
        self.again.setVisible(bool(self.sources.paths))
        checkpoint = self.session.checkpoint
        self._stale = not self.isVisible()
        if self.isVisible() and checkpoint and self.sources.paths:
            self.progress.restart_clock()
            work = audit_in_steps(checkpoint, self.sources.corpus(), by_folder=self.by_folder.value)
            self.jobs.start(work, self._show)

    def showEvent(self, _event: QShowEvent) -> None:
        if self._stale:
            self._outdate()

    def _follow_work(self) -> None:
        self._busy_row.setVisible(self.jobs.busy)
        self.session.activity_changed.emit(self.name, "Auditing" if self.jobs.busy else "")

    def _follow_tab(self) -> None:
        view = self._views[self.panel.current]
        self.places.setVisible(view.has_places)
        view.show_places()

    def _cancel(self) -> None:
        self.jobs.cancel()
        self._say("It was cancelled. Read again starts over.")

    def _say(self, message: str, role: str = "muted") -> None:
        self.message.setText(message)
        basics.restyle(self.message, "role", role)
        self._body.setCurrentWidget(self._message_panel)

    def _show_error(self, error: InspectorError) -> None:
        self.sources.offer_remedy(error)
        self._say(harmless(str(error)), "bad")

    def _show(self, audit: CorpusAudit | None) -> None:
        self.audit = audit
        self.places.use(audit)
        for view in self._views.values():
            view.show_audit(audit)
        self.session.set_corpus_counts(audit.counts if audit else None)
        self.headline.setText(_headline(audit) if audit else "")
        if audit:
            basics.restyle(self.headline, "role", "warning" if audit.whole.is_lossy else "muted")
            self.sources.show_reading(audit.figures.reading)
            self._body.setCurrentWidget(self._result)
            self._follow_tab()

    def take_files(self, paths: list[Path]) -> bool:
        if len(paths) == 1 and detect.holds_tokenizer(paths[0]):
            return False
        self.sources.choose(paths)
        return True

    def reveal(self, key: int) -> None:
        """Show the places of the token with this ID."""
        self.session.page_requested.emit(self.name)
        self.panel.show_tab("Tokens")
        self.tokens.reveal(key)

    def start_search(self) -> bool:
        if self.audit is None:
            return False
        if self.panel.current != "Words":
            self.panel.show_tab("Tokens")
        search = self.words.search if self.panel.current == "Words" else self.tokens.search
        search.setFocus()
        search.selectAll()
        return True

    def focus_main(self) -> None:
        (self.panel.tabs if self.audit else self.sources.files).setFocus()

    @property
    def busy(self) -> bool:
        return self.places.timer.isActive()


def _headline(audit: CorpusAudit) -> str:
    whole = audit.whole
    facts = [
        file_size(whole.bytes),
        counted(whole.tokens, "token"),
        describe_loss(whole.lost_share) or "nothing lost",
        f"{whole.vocabulary_used:.1%} of the vocabulary used",
    ]
    return "  ·  ".join(facts)

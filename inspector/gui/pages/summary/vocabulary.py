"""The vocabulary by script and by length."""

from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from inspector.analysis.composition import Composition, composition_of
from inspector.gui.controls import basics, exporting
from inspector.gui.pages.summary.bars import LyingBars, UprightBars
from inspector.gui.pages.summary.section import Section, note
from inspector.gui.session import Opened, Session

_MAX_SCRIPTS = 8


class VocabularySection(Section):
    """Two bar charts. They are counted in the background."""

    def __init__(self, session: Session) -> None:
        browse = basics.tool_button("Browse", partial(session.page_requested.emit, "vocabulary"), "link")
        browse.setToolTip("Search and sort every token on the Vocabulary page.")
        super().__init__(session, "Vocabulary", "How many tokens there are of each script and length", browse)
        menu = QMenu("Export figure", self)
        basics.add_action(menu, "By Script…", self.export)
        basics.add_action(menu, "By Length…", partial(self.export, by_length=True))
        export = basics.menu_button(menu)
        export.setToolTip("Save one of the charts as SVG, PDF or PNG.")
        self.heading.addWidget(export)
        self.composition: Composition | None = None
        self._counted: Opened | None = None  # the tokenizer that `composition` is, or will be, of
        self._jobs = session.new_jobs()

    def describe(self, opened: Opened) -> QWidget:
        if opened is not self._counted:
            self._counted = opened
            self.composition = None
            self._jobs.start(composition_of(opened.pipeline.vocabulary), self._show)
        if self.composition is None:
            return note("Counting…")
        zoomed = self.session.zoomed
        return basics.stack(
            note("Tokens by script"),
            LyingBars("Tokens by script", self.composition.top_scripts(_MAX_SCRIPTS), zoomed(19)),
            note("Tokens by length in bytes, without special and added ones"),
            UprightBars("Tokens by length", self.composition.by_length, zoomed(100)),
        )

    def export(self, *, by_length: bool = False) -> None:
        from inspector.gui.figures.charts import chart_figure  # The page opens sooner without it.

        figure = None
        if self.composition and self._counted:
            name = self._counted.checkpoint.name
            plot = self.composition.length_plot(name) if by_length else self.composition.script_plot(name)
            figure = chart_figure(plot)
        exporting.request(self.session, figure)

    def _show(self, composition: Composition) -> None:
        self.composition = composition
        self.refresh()

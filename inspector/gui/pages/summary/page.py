"""The Summary page: the checkpoint's front page, as cards that each have a file beside this one."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from inspector.gui.controls import basics
from inspector.gui.page import Page
from inspector.gui.pages.summary.added_tokens import AddedTokensSection
from inspector.gui.pages.summary.assumptions import AssumptionsSection
from inspector.gui.pages.summary.files import FilesSection
from inspector.gui.pages.summary.gguf import GgufSection
from inspector.gui.pages.summary.overview import OverviewSection
from inspector.gui.pages.summary.problems import ProblemsSection
from inspector.gui.pages.summary.roles import RolesSection
from inspector.gui.pages.summary.section import Section
from inspector.gui.pages.summary.settings import SettingsSection
from inspector.gui.pages.summary.stages import StagesSection
from inspector.gui.pages.summary.stops import StopsSection
from inspector.gui.pages.summary.template import TemplateSection
from inspector.gui.pages.summary.vocabulary import VocabularySection
from inspector.gui.session import Session

_GAP = 10


def _half(*cards: QWidget) -> QWidget:
    """Return a column of cards that takes half the width, whatever they hold."""
    half = QWidget()
    half.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    basics.column(half, *cards, spacing=_GAP).setStretchFactor(cards[-1], 1)
    return half


class SummaryPage(Page):
    """The tokenizer's name and stages across the top, and the rest in two columns."""

    name = "summary"
    about_the_text = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.overview = OverviewSection(session)
        self.assumptions = AssumptionsSection(session)
        self.stages = StagesSection(session)
        self.roles = RolesSection(session)
        self.stops = StopsSection(session)
        self.settings = SettingsSection(session)
        self.gguf = GgufSection(session)
        self.template = TemplateSection(session)
        self.problems = ProblemsSection(session)
        self.files = FilesSection(session)
        self.vocabulary = VocabularySection(session)
        self.added_tokens = AddedTokensSection(session)
        self.readings = self.overview.readings
        self._stale = False  # The cards have to be made anew when the page is next shown.
        self._lay_out()
        session.tokenizer_changed.connect(self._outdate)
        session.appearance_changed.connect(self._outdate)
        self._refresh()

    def _lay_out(self) -> None:
        halves = basics.row(
            _half(self.roles, self.stops, self.settings, self.gguf, self.template),
            _half(self.problems, self.files, self.vocabulary),
        )
        halves.setSpacing(_GAP)
        cards = QWidget()
        layout = basics.column(cards, self.overview, self.assumptions, self.stages, halves, spacing=_GAP)
        layout.addWidget(self.added_tokens, stretch=1)
        self.area = basics.scrolled(cards)
        cards.setObjectName("cards")  # The cards stand on the window's ground, and not on a panel's.
        self.area.setFrameShape(QFrame.Shape.NoFrame)
        self.area.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.area.setAccessibleName("Summary")
        basics.column(self, self.area)

    def _outdate(self) -> None:
        """Counting a vocabulary for a page that nobody sees would slow the page that is on show."""
        self._stale = True
        if self.isVisible():
            self._refresh()

    def showEvent(self, _event: QShowEvent) -> None:
        if self._stale:
            self._refresh()

    def _refresh(self) -> None:
        self._stale = False
        for section in self.findChildren(Section):
            section.refresh()

    def export(self) -> None:
        self.vocabulary.export()

    def focus_main(self) -> None:
        self.area.setFocus()

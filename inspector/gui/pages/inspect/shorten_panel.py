"""A shorter prompt: the rewrites, what each saves, and the difference that the chosen one makes."""

from collections.abc import Callable

from PySide6.QtGui import QHideEvent, QShowEvent

from inspector.analysis.rewrites.rules import REWRITES
from inspector.analysis.rewrites.shortening import Offer, Offers, offers_for
from inspector.display import counted
from inspector.errors import InspectorError
from inspector.gui.controls import basics
from inspector.gui.controls.diff_view import DiffView
from inspector.gui.controls.progress_row import ProgressRow
from inspector.gui.controls.table import Column, Table
from inspector.gui.jobs import Jobs
from inspector.gui.session import Session

_AFTER_TYPING_MS = 200
_TITLES = ("All that save tokens", *(rewrite.title for rewrite in REWRITES))
_DESCRIPTIONS = (
    "Each rewrite in turn, if it saves tokens with this tokenizer.",
    *(rewrite.description for rewrite in REWRITES),
)


class ShortenPanel(basics.Panel):
    """The panel that takes the place of the details. It works only while it is on show."""

    def __init__(self, session: Session, close: Callable[[], object]) -> None:
        close_button = basics.tool_button("Close", close, "link")
        close_button.setToolTip("Go back to the details of the selected token.")
        super().__init__("A shorter prompt", close_button)
        self._session = session
        self._document = session.document
        self._offers: list[Offer] = []  # by row; empty while they are out of date
        self._token_count = 0
        self._chosen_row = 0
        self._undoable: list[tuple[str, str]] = []  # the text before and after each rewrite, the latest last
        self._jobs = Jobs(self)
        self.timer = basics.delayed(self, _AFTER_TYPING_MS, self._start)
        self._lay_out()
        self.table.chosen.connect(self._choose)
        self.table.opened.connect(lambda _row: self._apply())
        self._jobs.progressed.connect(self.progress.show_progress)
        self._jobs.busy_changed.connect(lambda: self.progress.setVisible(self._jobs.busy))
        self._jobs.failed.connect(self._show_error)
        self._document.text_changed.connect(lambda _change: self.outdate())
        session.tokenizer_changed.connect(self.outdate)
        session.appearance_changed.connect(self._fit_table)

    def _lay_out(self) -> None:
        columns = [
            Column("Rewrite", _TITLES.__getitem__, width=190, tip="Enter or a double click applies it."),
            Column(
                "Saves",
                self._saving,
                width=92,
                tip="The tokens that it saves with the open tokenizer. Below 0, it costs more.",
                number=True,
                falling=True,
                value=lambda row: self._offers[row].saved,
            ),
        ]
        self.table = Table(self._session, "Rewrites", columns)
        self.progress = ProgressRow()
        self.progress.hide()
        self.description = basics.label(role="muted", wrap=True)
        self.caution = basics.Notice()
        self.difference = DiffView(self._session, "What the rewrite changes")
        self.outcome = basics.Elided()
        self.apply = basics.button("Apply", self._apply, "primary")
        self.apply.setToolTip("Rewrite the text as shown.")
        self.undo = basics.button("Undo", self._undo)
        self.undo.setToolTip("Take back the last rewrite. Undo in the text does so too.")
        buttons = basics.row(self.outcome, self.undo, self.apply)
        buttons.setStretchFactor(self.outcome, 1)
        basics.fill(
            self.body, self.table, self.progress, self.description, self.caution, self.difference, buttons
        )
        self.body.setStretchFactor(self.difference, 1)

    def _fit_table(self) -> None:
        rows = len(_TITLES) * self.table.verticalHeader().defaultSectionSize()
        self.table.setFixedHeight(rows + self.table.horizontalHeader().sizeHint().height() + 2)

    def _saving(self, row: int) -> str:
        offer = self._offers[row]
        return f"{offer.saved:,}" if offer.changes else "–"

    def _share(self, offer: Offer) -> str:
        return f" It saves {offer.saved / self._token_count:.1%}." if offer.saved > 0 else ""

    def showEvent(self, _event: QShowEvent) -> None:
        self._fit_table()
        if not self._offers:
            self.outdate()

    def hideEvent(self, _event: QHideEvent) -> None:
        self.timer.stop()
        self._jobs.cancel()

    def outdate(self) -> None:
        """Forget the offers at once, so that none can be applied to another text than its own."""
        self._jobs.cancel()
        has_text = bool(self._document.text)
        self._clear("Counting…" if has_text else "Paste a prompt, to see how it could take fewer tokens.")
        if has_text and self.isVisible():
            self.timer.start()

    def _clear(self, message: str) -> None:
        self.table.show_rows(range(0), message)  # The old rows must go before the offers that they index.
        self._offers = []
        self.description.clear()
        self.caution.say("")
        self.outcome.clear()
        self.difference.show_lines([], "")
        self.apply.setEnabled(False)
        self.undo.setEnabled(bool(self._undoable) and self._undoable[-1][1] == self._document.text)

    def _start(self) -> None:
        if self._session.opened and self._document.text:
            pipeline = self._session.opened.pipeline
            work = offers_for(pipeline, self._document.text, parse_special=self._document.parse_special)
            self._jobs.start(work, self._show_offers)

    def _show_error(self, error: InspectorError) -> None:
        self._clear(str(error))

    def _show_offers(self, offers: Offers) -> None:
        row = self._chosen_row
        self._offers = [offers.together, *offers.by_name.values()]
        self._token_count = offers.token_count
        self.table.show_rows(range(len(self._offers)), "")
        self._fit_table()
        self.table.choose(row if self._offers[row].changes else 0)

    def _choose(self, row: int | None) -> None:
        if row is None or not self._offers:
            return
        self._chosen_row = row
        offer = self._offers[row]
        self.description.setText(_DESCRIPTIONS[row] + self._share(offer))
        self.caution.say(
            "This would make or break a special token." if offer.alters_special else "", error=True
        )
        self.difference.show_lines(
            offer.difference, "It finds nothing to change." if row else "No rewrite saves a token."
        )
        before = f"{self._token_count:,} → " if offer.changes else ""
        self.outcome.setText(before + counted(self._token_count - offer.saved, "token"))
        self.apply.setEnabled(bool(offer.changes))

    def _apply(self) -> None:
        if self.apply.isEnabled():
            text = self._offers[self._chosen_row].text
            self._undoable.append((self._document.text, text))
            self.table.setFocus()  # The button is about to be disabled.
            self._document.set_text(text)

    def _undo(self) -> None:
        # The text's own last step may be another: a key that was typed and then deleted.
        before, _ = self._undoable.pop()
        self.table.setFocus()
        self._document.set_text(before)

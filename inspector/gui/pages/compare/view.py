"""What the Compare page's tabs share: each works only while it is on show, and never shows a stale result."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from inspector.errors import InspectorError
from inspector.gui.controls import basics
from inspector.gui.jobs import Jobs
from inspector.gui.pages.compare.tokenizer_list import TokenizerList
from inspector.gui.session import Session


class View(QWidget):
    """One tab of the Compare page. A subclass supplies `clear_result` and `start_work`."""

    def __init__(self, session: Session, tokenizer_list: TokenizerList) -> None:
        super().__init__()
        self.session = session
        self.tokenizer_list = tokenizer_list
        self.jobs = Jobs(self)
        self._stale = True  # The result has to be made when the tab is next shown.
        self.timer = basics.delayed(self, 60, self.start_work)
        tokenizer_list.changed.connect(self.outdate)
        self.jobs.failed.connect(self.show_error)

    def outdate(self, *_: object) -> None:
        """Take the result away, and make a new one as soon as the tab is visible."""
        self.jobs.cancel()
        self.clear_result()
        self._stale = not self.isVisible()
        if self.isVisible():
            self.timer.start()

    def showEvent(self, _event: QShowEvent) -> None:
        if self._stale:
            self.outdate()

    def clear_result(self) -> None:
        """Take the old result away, and say what is being done or what is missing."""

    def start_work(self) -> None:
        """Start the job that makes the new result, if there is enough to compare."""

    def show_error(self, error: InspectorError) -> None:
        self.session.problem.emit(error)

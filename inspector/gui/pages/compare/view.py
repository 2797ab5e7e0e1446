"""What the Compare page's tabs share: each works only while it is on show, and never shows a stale result."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from inspector.errors import InspectorError
from inspector.gui.controls import basics
from inspector.gui.jobs import Jobs
from inspector.gui.pages.compare.tokenizer_list import TokenizerList
from inspector.gui.session import Session


class View(QWidget):
    def __init__(self, session: Session, tokenizer_list: TokenizerList) -> None:
        super().__init__()
        self.session, self.tokenizer_list, self.jobs, self._stale = session, tokenizer_list, Jobs(self), True
        self.timer = basics.delayed(self, 60, self.work)
        tokenizer_list.changed.connect(self.outdate)
        self.jobs.failed.connect(self.show_error)

    def outdate(self, *_: object) -> None:
        self.jobs.cancel()
        self.forget()
        self._stale = not self.isVisible()
        if self.isVisible():
            self.timer.start()

    def showEvent(self, _event: QShowEvent) -> None:
        if self._stale:
            self.outdate()

    def forget(self) -> None:
        """Take the old result away."""

    def work(self) -> None:
        """Start on the new one."""

    def show_error(self, error: InspectorError) -> None:
        self.session.problem.emit(error)

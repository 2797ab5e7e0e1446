"""Checking each tokenizer as it opens, and each file that fails to."""

import time
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from inspector.checkpoint.whole import Checkpoint
from inspector.findings import Finding
from inspector.gui.jobs import Jobs
from inspector.library import catalog
from inspector.progress import Progress, Work


@dataclass(frozen=True)
class Report:
    name: str
    findings: list[Finding]
    is_open: bool  # Otherwise its IDs and ranks mean nothing to the other pages.


def _after_the_first_paint(checkpoint: Checkpoint) -> Work[list[Finding]]:
    """The pages are about to draw the new tokenizer, and would have to share the GIL with the check."""
    for _ in range(6):
        time.sleep(0.02)
        yield Progress("Waiting", 0, 0)
    from inspector.checks import run  # The window starts sooner without it.

    return (yield from run.check(checkpoint))


class Checker(QObject):
    changed = Signal()
    checked = Signal()  # the open tokenizer

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.report: Report | None = None  # None while there is no result yet
        self._open, self._broken = Jobs(self), Jobs(self)
        self._of_open: Report | None = None

    def check_open(self, checkpoint: Checkpoint, *, in_front: bool) -> None:
        """A tokenizer that opens only as a stand-in leaves the broken one's report in front."""

        def done(findings: list[Finding]) -> None:
            self._of_open = Report(checkpoint.name, findings, True)
            if self.report is None and not self._broken.busy:
                self.show_open()
            self.checked.emit()

        self._of_open = None
        if in_front:
            self.show_open()
        self._open.start(_after_the_first_paint(checkpoint), done)

    def check_broken(self, source: str, preset: str) -> None:
        path = Path(source)
        self._broken.start(
            catalog.check(source, preset or None),
            lambda findings: self._show(Report(str(Path(*path.parts[-2:])), findings, False)),
        )

    def show_open(self) -> None:
        self._broken.cancel()
        self._show(self._of_open)

    def _show(self, report: Report | None) -> None:
        self.report = report
        self.changed.emit()

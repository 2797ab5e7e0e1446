"""Checking each tokenizer as it opens, and each file that fails to."""

import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from inspector.checkpoint.whole import Checkpoint
from inspector.findings import Finding
from inspector.gui.jobs import Jobs
from inspector.library import catalog
from inspector.progress import Progress, Work


@dataclass(frozen=True, eq=False)
class BrokenFile:
    """A file or a folder that did not open."""

    source: str
    preset: str

    @property
    def name(self) -> str:
        return str(Path(*Path(self.source).parts[-2:]))

    @cached_property
    def checkpoint(self) -> Checkpoint:
        """As much of it as can be read. The first use reads the files, so it belongs on a worker thread."""
        return catalog.read(self.source, self.preset or None, lenient=True)


@dataclass(frozen=True)
class CheckReport:
    """The findings for one tokenizer."""

    name: str
    findings: list[Finding]
    checkpoint: Checkpoint | None = None  # None for a broken file that has not been edited
    broken: BrokenFile | None = None

    @property
    def is_open(self) -> bool:
        """If it did not open, the other pages cannot show the tokens and merges that it names."""
        return self.broken is None


def _check_after_first_paint(checkpoint: Checkpoint) -> Work[list[Finding]]:
    """Wait a moment, in steps that can be cancelled, and then run the checks.

    The pages are about to draw the new tokenizer, and would otherwise share the GIL with the checks.
    """
    for _ in range(6):
        time.sleep(0.02)
        yield Progress("Waiting", 0, 0)
    from inspector.checks import run  # The window starts sooner without it.

    return (yield from run.check(checkpoint))


class Checker(QObject):
    """The runner of the checks. `report` is the result on show: the open tokenizer's, or a broken file's."""

    changed = Signal()  # `report` has changed
    checked = Signal()  # the open tokenizer's checks are done

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.report: CheckReport | None = None  # None while there is no result yet
        self._checking_open = Jobs(self)
        self._checking_broken = Jobs(self)
        self.open_report: CheckReport | None = None

    def check_open(self, checkpoint: Checkpoint, *, in_front: bool) -> None:
        """Check the open tokenizer. Unless it is `in_front`, a broken file's report stays on show."""

        def done(findings: list[Finding]) -> None:
            self.open_report = CheckReport(checkpoint.name, findings, checkpoint)
            if self.report is None and not self._checking_broken.busy:
                self.show_open()
            self.checked.emit()

        self.open_report = None
        if in_front:
            self.show_open()
        self._checking_open.start(_check_after_first_paint(checkpoint), done)

    def check_broken(self, broken: BrokenFile) -> None:
        """Check a file that did not open, to list all that is wrong with it."""

        def done(findings: list[Finding]) -> None:
            self._show(CheckReport(broken.name, findings, broken=broken))

        self._checking_broken.start(catalog.check(broken.source, broken.preset or None), done)

    def check_edited(self, broken: BrokenFile, checkpoint: Checkpoint) -> None:
        """Check such a file as its edits have left it."""
        from inspector.editing.fixes.applying import findings_of  # The window starts sooner without it.

        def done(findings: list[Finding]) -> None:
            self._show(CheckReport(broken.name, findings, checkpoint, broken))

        self._show(None)
        self._checking_broken.start(findings_of(checkpoint), done)

    def show_open(self) -> None:
        self._checking_broken.cancel()
        self._show(self.open_report)

    def _show(self, report: CheckReport | None) -> None:
        self.report = report
        self.changed.emit()

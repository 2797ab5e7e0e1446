"""The worst of the tokenizer's problems, and the way to the page that has them all."""

from PySide6.QtWidgets import QWidget

from inspector.display import harmless, shortened
from inspector.findings import counts_by_severity, worst_first
from inspector.gui.controls import basics
from inspector.gui.pages.summary.section import Section, note
from inspector.gui.session import Opened, Session

_MAX_FINDINGS = 3
_LOOKS = {"error": "bad", "warning": "warning", "note": "muted"}


class ProblemsSection(Section):
    """The count of the findings, and the first few."""

    def __init__(self, session: Session) -> None:
        super().__init__(
            session, "Problems", "What the checks found in the files, the tokens and the template"
        )
        self.link = basics.tool_button("Open Problems", self._open_page, "link")
        self.link.setToolTip("See each problem with its cases, and fix it.")
        self.heading.addWidget(self.link)
        session.checker.checked.connect(self.refresh)

    def _open_page(self) -> None:
        self.session.checker.show_open()  # The page may still be about a file that did not open.
        self.session.page_requested.emit("problems")

    def describe(self, opened: Opened) -> QWidget:
        report = self.session.checker.open_report
        if report is None:
            return note("Checking…")
        if not report.findings:
            return basics.label("✓ The checks found nothing wrong.", "good", wrap=True)
        lines = [
            basics.label(
                harmless(shortened(f"{each.severity.capitalize()} · {each.where}: {each.effect}", 200)),
                _LOOKS[each.severity],
                wrap=True,
            )
            for each in worst_first(report.findings)[:_MAX_FINDINGS]
        ]
        return basics.stack(basics.label(counts_by_severity(report.findings)), *lines)

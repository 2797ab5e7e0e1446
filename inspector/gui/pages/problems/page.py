"""The Problems page: what is wrong with the tokenizer, one row for each kind, with its cases."""

from PySide6.QtCore import Qt

from inspector.display import harmless
from inspector.editing.fixes.table import MAY_BE_SAFE
from inspector.findings import Example, Finding, counts_by_severity
from inspector.gui.controls import basics
from inspector.gui.controls.table import Column, Table
from inspector.gui.editing.fix_panel import SAFE_MEANS, FixPanel, all_fixed
from inspector.gui.page import Page
from inspector.gui.session import Session
from inspector.gui.tokens.finding_list import FindingList
from inspector.gui.tokens.reading_links import ReadingLinks


class ProblemsPage(Page):
    """The checker's findings at the left, and the fixes and the cases of the chosen one at the right."""

    name = "problems"
    about_the_text = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._examples: tuple[Example, ...] = ()
        findings = self._make_findings_panel()
        self._chosen_code = ""  # stays chosen while the checkpoint is edited and checked again
        self.fixes = FixPanel(session)
        fixes = basics.Panel("Fixes")
        fixes.body.addWidget(self.fixes, stretch=1)
        cases = self._make_cases_panel()
        side = basics.splitter("problems-side", Qt.Orientation.Vertical, (fixes, 42), (cases, 58))
        basics.column(self, basics.splitter(self.name, Qt.Orientation.Horizontal, (findings, 55), (side, 45)))
        self.list.chosen.connect(self._show_cases)
        self.list.chosen.connect(self._show_fixes)
        self.list.opened.connect(self._go_to_case)
        self.cases.chosen.connect(self._show_case)
        self.cases.opened.connect(self._go_to_case)
        session.checker.changed.connect(self._show_report)
        self._show_report()

    def _make_findings_panel(self) -> basics.Panel:
        self.list = FindingList("Problems")
        self.count = basics.Elided("muted")
        show_open = basics.tool_button("Show the open tokenizer", self.session.checker.show_open, "link")
        show_open.setToolTip("List the problems of the tokenizer that is open, in place of this one.")
        self.broken = basics.Notice(show_open)
        self.fix_all = basics.button("Fix all", self._fix_all)
        self.fix_all.setToolTip(f"Apply every safe fix. {SAFE_MEANS}")
        panel = basics.Panel("Problems", self.fix_all)
        panel.heading.insertWidget(1, self.count, stretch=99)
        basics.fill(panel.body, self.broken, self.list)
        return panel

    def _make_cases_panel(self) -> basics.Panel:
        column = Column(
            "Case",
            lambda row: harmless(self._examples[row].text),
            width=200,
            tip="One place where the chosen problem occurs",
        )
        self.cases = Table(self.session, "Cases", [column])
        self.cases.horizontalHeader().hide()
        self.case = basics.label(wrap=True)
        self.go = basics.tool_button("", self._go_to_case, "link")
        self.go.setToolTip("Show it on its own page. Enter on a case does so too.")
        self.readings = ReadingLinks(self.session)
        panel = basics.Panel("Cases", self.go)
        basics.fill(panel.body, self.readings, self.cases, self.case)
        return panel

    def _show_report(self) -> None:
        report = self.session.checker.report
        if report is None:
            self.count.clear()
            self.list.show_findings([], "Checking…")
        else:
            self.count.setText(harmless(f"{report.name}: {counts_by_severity(report.findings)}"))
            self.list.show_findings(report.findings, "Nothing is wrong with this tokenizer.")
        if report and not report.is_open:
            self.broken.say(harmless(f"{report.name} did not open. This is why."), error=True)
        else:
            self.broken.say("")
        self._show_cases(None)
        self.fixes.say("There is nothing to fix." if report else "Checking…")
        codes = [finding.code for finding in self.list.findings]
        self.fix_all.setEnabled(any(code in MAY_BE_SAFE for code in codes))
        stays = self.session.keeps_place and self._chosen_code in codes
        self.list.setCurrentRow(codes.index(self._chosen_code) if stays else 0)

    def _show_fixes(self, finding: Finding) -> None:
        self._chosen_code = finding.code
        if report := self.session.checker.report:
            self.fixes.show_finding(finding, report.checkpoint, report.broken)

    def _fix_all(self) -> None:
        if report := self.session.checker.report:
            self.list.setFocus()
            self.session.editing.run(all_fixed, broken=report.broken)

    def _show_cases(self, finding: Finding | None) -> None:
        self.cases.show_rows(range(0))  # The old rows must go before the examples that they index.
        self._examples = finding.examples if finding else ()
        # Only where both readings work is there a text that tells them apart.
        self.readings.setVisible(any(example.sample for example in self._examples) and self.readings.applies)
        self.cases.show_rows(
            range(len(self._examples)), "Choose a problem, and each place where it occurs is listed here."
        )
        if not self.cases.choose(0):
            self._show_case(None)

    def _show_case(self, row: int | None) -> None:
        example = Example("") if row is None else self._examples[row]
        report = self.session.checker.report
        is_open = report is not None and report.is_open
        has_target = example.token is not None or example.merge is not None
        self.case.setText(harmless(example.text))
        self.go.setText("Go to the token" if example.merge is None else "Go to the merge")
        self.go.setVisible(is_open and has_target)

    def _go_to_case(self, *_: object) -> None:
        """Show the chosen case's merge or token on its own page, if it has one."""
        row = self.cases.current_key
        if row is None or self.go.isHidden():
            return
        example = self._examples[row]
        if example.merge is None:
            self.session.token_requested.emit(example.token)
        else:
            self.session.merge_requested.emit(example.merge)

    def focus_main(self) -> None:
        self.list.setFocus()

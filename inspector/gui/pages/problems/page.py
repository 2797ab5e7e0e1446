"""The Problems page: what is wrong with the tokenizer, one row for each kind, with its cases."""

from PySide6.QtCore import Qt

from inspector.display import counted, harmless
from inspector.findings import SEVERITIES, Example, Finding
from inspector.gui.controls import basics
from inspector.gui.controls.table import Column, Table
from inspector.gui.page import Page
from inspector.gui.session import Session
from inspector.gui.tokens.finding_list import FindingList


class ProblemsPage(Page):
    name, about_the_text = "problems", False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._examples: tuple[Example, ...] = ()
        self.list, self.count = FindingList("Problems"), basics.Elided("muted")
        self.cases = Table(
            session, "Cases", [Column("Case", lambda row: harmless(self._examples[row].text), 200)]
        )
        self.cases.horizontalHeader().hide()
        self.case, self.go = basics.label(wrap=True), basics.tool_button("", self._follow, "link")
        self.broken = basics.Notice(
            basics.tool_button("Show the open tokenizer", session.checker.show_open, "link")
        )
        main, side = basics.Panel("Problems"), basics.Panel("Cases", self.go)
        main.heading.insertWidget(1, self.count, 99)
        basics.fill(main.body, self.broken, self.list)
        basics.fill(side.body, self.cases, self.case)
        basics.column(self, basics.splitter(self.name, Qt.Orientation.Horizontal, (main, 55), (side, 45)))
        self.list.chosen.connect(self._show_cases)
        self.cases.chosen.connect(self._show_case)
        for signal in (self.list.opened, self.cases.opened):
            signal.connect(self._follow)
        session.checker.changed.connect(self._show_report)
        self._show_report()

    def _show_report(self) -> None:
        report = self.session.checker.report
        findings = report.findings if report else []
        counts = ", ".join(counted(sum(f.severity == each for f in findings), each) for each in SEVERITIES)
        self.count.setText(harmless(f"{report.name}: {counts}") if report else "")
        self.broken.say(
            harmless(f"{report.name} did not open. This is why.") if report and not report.is_open else "",
            error=True,
        )
        self.list.show_findings(findings, "Nothing is wrong with this tokenizer." if report else "Checking…")
        self._show_cases(None)
        self.list.setCurrentRow(0)

    def _show_cases(self, finding: Finding | None) -> None:
        self.cases.show_rows(range(0))
        self._examples = finding.examples if finding else ()
        self.cases.show_rows(range(len(self._examples)), "The cases of the chosen finding appear here.")
        if not self.cases.choose(0):
            self._show_case(None)

    def _show_case(self, row: int | None) -> None:
        example, report = Example("") if row is None else self._examples[row], self.session.checker.report
        self.case.setText(harmless(example.text))
        self.go.setText("Go to the token" if example.merge is None else "Go to the merge")
        self.go.setVisible(bool(report and report.is_open) and (example.token, example.merge) != (None, None))

    def _follow(self, *_: object) -> None:
        if (row := self.cases.current_key) is not None and not self.go.isHidden():
            if (example := self._examples[row]).merge is None:
                self.session.token_requested.emit(example.token)
            else:
                self.session.merge_requested.emit(example.merge)

    def focus_main(self) -> None:
        self.list.setFocus()

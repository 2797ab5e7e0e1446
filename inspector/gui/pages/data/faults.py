"""The faults of the template or the tokenizer, which no row can help, with their fixes."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from inspector.dataset.source import DataSet
from inspector.editing.edits import SetTemplate
from inspector.editing.fixes.table import has_fixes
from inspector.findings import Finding
from inspector.gui.controls import basics
from inspector.gui.editing.fix_panel import FixPanel, choice_row
from inspector.gui.session import Session
from inspector.gui.tokens.finding_list import FindingList

_EXPLANATION = "These come of the template or the tokenizer. Each is listed once, and rejects no row."


class Faults(QWidget):
    """The faults over the fixes of the chosen one."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._data: DataSet | None = None
        self._chosen_code = ""  # stays chosen while the data set is checked again
        self.list = FindingList("Faults of the template or the tokenizer")
        self.fixes = FixPanel(session)
        both = basics.splitter("data-faults", Qt.Orientation.Vertical, (self.list, 55), (self.fixes, 45))
        layout = basics.column(self, basics.label(_EXPLANATION, "muted", wrap=True), both)
        layout.setStretchFactor(both, 1)
        self.list.chosen.connect(self._show_fixes)

    def show_faults(self, data: DataSet | None, faults: list[Finding]) -> None:
        if data is self._data and faults == list(self.list.findings):
            return
        self._data = data
        self.list.show_findings(faults, "These rows show no such fault." if data else "")
        self.fixes.say("")
        codes = [each.code for each in faults]
        self.list.setCurrentRow(codes.index(self._chosen_code) if self._chosen_code in codes else 0)

    def _show_fixes(self, fault: Finding) -> None:
        assert self._data is not None
        self._chosen_code = fault.code
        checkpoint = self._data.checkpoint
        template = self._data.setup.template
        held = [each.normalized_text for each in checkpoint.templates.values()]
        if template is None or template.normalized_text in held or not has_fixes(fault.code):
            self.fixes.show_finding(fault, checkpoint)
            return
        put_in = partial(self._session.editing.apply, [SetTemplate(template.text, "default")])
        reason = "Fixes act on the checkpoint, which does not hold the template that the rows went through."
        title = "Put this template into the checkpoint first"
        self.fixes.show_rows(choice_row(basics.button("Put it in", put_in), title, reason))

"""The charts of the corpus as a whole."""

from PySide6.QtWidgets import QGridLayout, QWidget

from inspector.analysis.auditing.charts import coverage_plot, frequency_plot, length_plot, script_plot
from inspector.analysis.plots import Plot
from inspector.gui.controls import basics
from inspector.gui.controls.chart import Chart
from inspector.gui.pages.corpus.view import View
from inspector.gui.session import Session

_MIN_CHART_HEIGHT = 210


class ChartsView(View):
    """Three curves at the left, and the scripts at the right."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.frequency = Chart(session, "")
        self.coverage = Chart(session, "")
        self.length = Chart(session, "")
        self.scripts = Chart(session, "")
        content = QWidget()
        grid = QGridLayout(content)
        grid.setHorizontalSpacing(24)
        grid.setContentsMargins(0, 0, 0, 0)
        for row, chart in enumerate((self.frequency, self.coverage, self.length)):
            chart.setMinimumHeight(_MIN_CHART_HEIGHT)
            grid.addWidget(chart, row, 0)
        grid.addWidget(self.scripts, 0, 1, -1, 1)
        basics.column(self, basics.scrolled(content))

    def refresh(self) -> None:
        audit = self.audit
        empty = Plot("", [])
        self.frequency.show_plot(frequency_plot(audit.figures) if audit else empty)
        self.coverage.show_plot(coverage_plot(audit) if audit else empty)
        self.length.show_plot(length_plot(audit.figures) if audit else empty)
        self.scripts.show_plot(script_plot(audit) if audit else empty)

"""A phase of long work with its bar, its rate and the time left."""

import time

from PySide6.QtWidgets import QProgressBar, QSizePolicy, QWidget

from inspector.display import duration, file_size
from inspector.gui.controls import basics
from inspector.progress import Progress


class ProgressRow(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.phase, self.figures = basics.label(role="title"), basics.label(role="muted")
        self.figures.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setAccessibleName("Progress")
        heading = basics.row(self.phase)
        heading.addWidget(self.figures, 1)
        basics.column(self, heading, self.bar, spacing=4)
        self.restart_clock()

    def restart_clock(self) -> None:
        """Measure the rate afresh, as after a pause."""
        self._since: tuple[str, float, int] = "", 0, 0

    def show_progress(self, progress: Progress) -> None:
        if progress.phase != self._since[0]:
            self._since = progress.phase, time.monotonic(), progress.done
        seconds, gained = time.monotonic() - self._since[1], progress.done - self._since[2]
        amount = file_size if progress.unit == "bytes" else "{:,}".format
        unit = "" if progress.unit == "bytes" else f" {progress.unit}"
        parts = [
            amount(progress.done) + f" of {amount(progress.total)}" * bool(progress.total) + unit
        ] * bool(progress.unit)
        if seconds > 0.2 and gained > 0:
            parts.append(f"{amount(round(gained / seconds))}/s")
            if progress.total:
                parts.append(f"{duration((progress.total - progress.done) * seconds / gained)} left")
        self.phase.setText(progress.phase)
        self.figures.setText("  ·  ".join(parts))
        self.bar.setRange(0, 1000 if progress.total else 0)
        # Otherwise the bar paints at once, along with all else that is waiting, for each report in the queue.
        self.bar.setUpdatesEnabled(False)
        self.bar.setValue(1000 * progress.done // max(progress.total, 1))
        self.bar.setUpdatesEnabled(True)

"""A phase of long work with its bar, its rate and the time left."""

import time

from PySide6.QtWidgets import QProgressBar, QSizePolicy, QWidget

from inspector.display import duration, file_size
from inspector.gui.controls import basics
from inspector.progress import Progress

_BAR_STEPS = 1000  # Qt's bar counts in 32 bits, which a number of bytes can exceed.
_MIN_SECONDS_FOR_RATE = 0.2  # Any sooner, the rate is mostly noise.


def _amount(count: int, unit: str) -> str:
    return file_size(count) if unit == "bytes" else f"{count:,}"


def _how_far(progress: Progress) -> str:
    """Return a text such as "120 of 500 merges"."""
    text = _amount(progress.done, progress.unit)
    if progress.total:
        text += f" of {_amount(progress.total, progress.unit)}"
    if progress.unit != "bytes":  # A file size has its own unit.
        text += f" {progress.unit}"
    return text


class ProgressRow(QWidget):
    """A progress bar under the name of the phase and its figures."""

    def __init__(self) -> None:
        super().__init__()
        # The rate is measured from the first report of each phase.
        self._timed_phase = ""
        self._start_time = 0.0
        self._done_at_start = 0
        self.phase = basics.label(role="title")
        self.figures = basics.label(role="muted")
        self.figures.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setAccessibleName("Progress")
        heading = basics.row(self.phase)
        heading.addWidget(self.figures, 1)
        basics.column(self, heading, self.bar, spacing=4)

    def restart_clock(self) -> None:
        """Measure the rate afresh, as after a pause."""
        self._timed_phase = ""

    def show_progress(self, progress: Progress) -> None:
        if progress.phase != self._timed_phase:
            self._timed_phase = progress.phase
            self._start_time = time.monotonic()
            self._done_at_start = progress.done
        self.phase.setText(progress.phase)
        self.figures.setText(self._figures_of(progress))
        self.bar.setRange(0, _BAR_STEPS if progress.total else 0)  # An empty range shows a busy bar.
        # `setValue` repaints at once, along with all else that is waiting. For a queue of reports that is
        # slow, so updates are switched off around it, and Qt paints once afterwards.
        self.bar.setUpdatesEnabled(False)
        self.bar.setValue(_BAR_STEPS * progress.done // max(progress.total, 1))
        self.bar.setUpdatesEnabled(True)

    def _figures_of(self, progress: Progress) -> str:
        """Return the amount done, the rate and the time left, as far as each is known."""
        figures = [_how_far(progress)] if progress.unit else []
        seconds = time.monotonic() - self._start_time
        gained = progress.done - self._done_at_start
        if seconds > _MIN_SECONDS_FOR_RATE and gained > 0:
            figures.append(f"{_amount(round(gained / seconds), progress.unit)}/s")
            if progress.total:
                seconds_left = (progress.total - progress.done) * seconds / gained
                figures.append(f"{duration(seconds_left)} left")
        return "  ·  ".join(figures)

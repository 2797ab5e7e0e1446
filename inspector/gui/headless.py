"""Figures for the commands and the API, which have no window and may have no display."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from PySide6.QtGui import QGuiApplication

from inspector.analysis.comparing.on_text import Comparison
from inspector.analysis.plots import Plot
from inspector.checkpoint.whole import Checkpoint
from inspector.gui.figures.charts import chart_figure
from inspector.gui.figures.rendering import Paper
from inspector.gui.pages.compare.lane_art import AlignedTokens, lanes_figure


@contextmanager
def _fonts() -> Iterator[None]:
    """Qt has fonts only while it has an application. Ours is ended again, so that the caller can make its own."""
    if QGuiApplication.instance():
        yield
        return
    # Windows and macOS always have a display, and only their own platform finds their fonts.
    platform = [] if sys.platform in ("win32", "darwin") else ["-platform", "offscreen"]
    application = QGuiApplication(["token-inspector", *platform])
    try:
        yield
    finally:
        application.shutdown()


def chart_file(plot: Plot, ending: str) -> bytes:
    with _fonts():
        return b"".join(Paper(chart_figure(plot)).content(ending))


def lanes_file(comparison: Comparison, checkpoints: Sequence[Checkpoint], ending: str) -> bytes:
    with _fonts():
        return b"".join(Paper(lanes_figure(AlignedTokens.of(comparison, checkpoints))).content(ending))

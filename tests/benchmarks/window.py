"""The real window's response times. Run it on a display, or under xvfb-run."""

import argparse
import compileall
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from inspector.gui import app
from inspector.gui.settings import Store
from inspector.gui.startup import Request
from inspector.gui.widgets.token_text import TokenText
from inspector.gui.window import Window

from measuring import machine, report

FIRST_PAINT = """
import os, time
from inspector.cli import main
from inspector.gui.widgets.token_text import TokenText

def paint(pane, event, original=TokenText.paintEvent):
    original(pane, event)
    print("colours" if pane.boxes() else "window", time.time(), flush=True)
    if pane.boxes():
        os._exit(0)

TokenText.paintEvent = paint
main([])
"""


def until(condition, seconds=30):
    """Run the event loop until the condition holds, and return the milliseconds that took."""
    start = time.perf_counter()
    while not condition():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        assert time.perf_counter() - start < seconds, "the window never got there"
    return (time.perf_counter() - start) * 1000


def open_window(**request):
    if not QApplication.instance():
        app.start_qt()
    window = Window(Store(None), Request(**request))
    window.show()
    window.activateWindow()
    window.ticks = []
    timer = QTimer(window, interval=4, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: window.ticks.append(time.perf_counter()))
    timer.start()
    until(lambda: not window.busy)
    return window


def longest_gap(window):
    """Return the longest that the event loop was held up since the last call, in milliseconds."""
    ticks, window.ticks = window.ticks, [time.perf_counter()]
    return np.diff([*ticks, time.perf_counter()]).max() * 1000


def spread(what, times, target):
    median, high = np.percentile(times, [50, 95])
    report(what, f"median {median:.0f} ms, 95th percentile {high:.0f} ms", f"{target} ms", high <= target)


def first_paint():
    compileall.compile_dir(Path(app.__file__).parents[1], quiet=1)  # as an installation does
    runs = []
    for _ in range(7):
        with tempfile.TemporaryDirectory() as home:
            start = time.time()
            output = subprocess.check_output(
                [sys.executable, "-c", FIRST_PAINT], env=os.environ | {"TOKEN_INSPECTOR_HOME": home}
            )
        moments = [float(line.split()[1]) - start for line in output.splitlines()]
        runs.append((moments[0], moments[-1]))
    painted, coloured = np.median(runs, axis=0)
    report(
        "From the command to the first paint",
        f"{painted:.2f} s; coloured at {coloured:.2f} s",
        "1 s",
        painted <= 1,
    )


def typing(window, name, text):
    pane, document = window.inspect.text, window.session.document
    longest_gap(window)
    document.set_text(text)
    settled = until(lambda: not window.busy)
    report(f"Paste {name}", f"settled in {settled:.0f} ms, longest gap {longest_gap(window):.0f} ms")
    document.select_range(len(text) // 2, len(text) // 2)
    shown, right = [], []
    for character in "the quick brown fox jumps over the lazy dog, 123 times " * 2:
        pause = time.perf_counter() + 0.1
        until(lambda: time.perf_counter() > pause)  # noqa: B023
        painted, start = len(pane.paints), time.perf_counter()
        QTest.keyClick(pane, character)
        until(lambda: len(pane.paints) > painted and pane.paints[-1][1])  # noqa: B023
        shown.append((pane.paints[painted][0] - start) * 1000)
        right.append((next(moment for moment, settled in pane.paints[painted:] if settled) - start) * 1000)
    assert document.encoding == document.pipeline.encode(document.text)
    spread("  a keystroke is painted", shown, 16)
    spread("  its colours are right", right, 100)


def searching(window):
    window.show_page("merges")
    page, times = window.page("merges"), []
    until(lambda: not window.busy)
    queries = {
        "Anything": ["t", "th", "the", "ing", "262", "#100", "E2 80", "Ġa", "zzzz"],
        "Regex": ["^ [A-Z]", r"\d+$"],
    }
    for mode, texts in queries.items():
        page.search.clear()
        page.mode.setCurrentText(mode)
        for text in texts * 3:
            until(lambda: not window.busy)
            start, before = time.perf_counter(), page.table.rows.keys
            page.search.setText(text)
            until(lambda: page.table.rows.keys is not before)  # noqa: B023
            QApplication.processEvents()  # the repaint that the new rows asked for
            times.append((time.perf_counter() - start) * 1000)
    spread("Search 50,000 merges, to the painted result", times, 100)


def record_paints():
    """Call this before the window is made: Qt looks a method up only once."""
    TokenText.paints, original = [], TokenText.paintEvent

    def paint(pane, event):
        original(pane, event)
        pane.paints.append((time.perf_counter(), pane.source.settled))

    TokenText.paintEvent = paint


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that make_corpus.py filled")
    parser.add_argument("gpt2", type=Path, help="a folder with GPT-2's vocab.json and merges.txt")
    arguments = parser.parse_args()
    print(machine())
    first_paint()
    record_paints()
    main_window = open_window(tokenizer=str(arguments.gpt2 / "vocab.json"))
    megabyte = (arguments.corpus / "corpus-10mb.txt").read_bytes()[:1_000_000].decode(errors="ignore")
    typing(main_window, "1 MB", megabyte)
    typing(main_window, "1 MB on one line", megabyte.replace("\n", " "))
    searching(main_window)
    main_window.close()

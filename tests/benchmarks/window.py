"""The real window's response times. Run it on a display, or under xvfb-run."""

import compileall
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from inspector.formats import detect
from inspector.gui import app
from inspector.gui.settings import Store
from inspector.gui.startup import Request
from inspector.gui.tokens.token_text import TokenText
from inspector.gui.window import Window

from measuring import in_own_process, report

FIRST_PAINT = """
import os, time
from inspector.cli import main
from inspector.gui.tokens.token_text import TokenText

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


def rest(seconds):
    end = time.perf_counter() + seconds
    until(lambda: time.perf_counter() > end, seconds + 30)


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


def spread(what, times, target=None):
    median, high = np.percentile(times, [50, 95])
    figure = f"median {median:.0f} ms, 95th percentile {high:.0f} ms"
    report(what, figure, *((f"{target} ms", high <= target) if target else ()))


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
    longest_gap(window)
    window.session.document.set_text(text)
    settled = until(lambda: not window.busy)
    report(f"Paste {name}", f"settled in {settled:.0f} ms, longest gap {longest_gap(window):.0f} ms")
    keystrokes(window)


def keystrokes(window):
    pane, document = window.inspect.text, window.session.document
    document.select_range(len(document.text) // 2, len(document.text) // 2)
    shown, right = [], []
    for character in "the quick brown fox jumps over the lazy dog, 123 times " * 2:
        rest(0.1)
        painted, start = len(pane.paints), time.perf_counter()
        QTest.keyClick(pane, character)
        until(lambda: len(pane.paints) > painted and pane.paints[-1][1])  # noqa: B023
        shown.append((pane.paints[painted][0] - start) * 1000)
        right.append((next(moment for moment, settled, _ in pane.paints[painted:] if settled) - start) * 1000)
    assert document.encoding == document.pipeline.encode(document.text)
    spread("  a keystroke is painted", shown, 16 if len(document.text) < 2_000_000 else 100)
    spread("  its colours are right", right, 100)


def searching(window):
    window.show_page("merges")
    page, times = window.page("merges"), []
    until(lambda: not window.busy)
    queries = {
        "Text, ID or bytes": ["t", "th", "the", "ing", "262", "#100", "E2 80", "Ġa", "zzzz"],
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
        pane.paints.append((time.perf_counter(), pane.source.settled, len(pane.source.encoding) > 0))

    TokenText.paintEvent = paint


def opening(folder):
    window, results = open_window(), []
    for path in sorted(folder.glob("*/*")):
        if detect.looks_like_tokenizer(path) and "config" not in path.name:
            before, start = window.session.opened, time.perf_counter()
            longest_gap(window)
            window.session.open_tokenizer(str(path))
            until(lambda: not window.session.opening.busy and window.session.document.settled)
            assert window.session.opened is not before, path
            seconds = time.perf_counter() - start
            until(lambda: not window.busy)
            results.append((seconds, longest_gap(window), path.name))
    (seconds, _, slowest), (_, gap, worst) = max(results), max(results, key=lambda result: result[1])
    report(
        f"Open {len(results)} tokenizer files: the slowest",
        f"{seconds:.2f} s ({slowest})",
        "2 s",
        seconds <= 2,
    )
    report("  longest frame gap, checking included", f"{gap:.0f} ms ({worst})", "100 ms", gap <= 100)
    window.close()


def command_line():
    seconds = np.median(
        [in_own_process("-m", "inspector", "encode", "A short sentence.")[0] for _ in range(7)]
    )
    report("`token-inspector encode` of a sentence", f"{seconds:.2f} s", "0.5 s", seconds <= 0.5)


def opening_text(window, path):
    pane, document = window.inspect.text, window.session.document
    document.set_text("")
    until(lambda: not window.busy)
    longest_gap(window)
    start = time.perf_counter()
    window.opener.open_text(path)
    until(lambda: pane.paints[-1][2] and pane.paints[-1][0] > start)
    first = (pane.paints[-1][0] - start) * 1000
    report("Open 10 MB of text: first colours", f"{first:.0f} ms", "300 ms", first <= 300)
    until(lambda: not window.busy, 120)
    seconds, gap = time.perf_counter() - start, longest_gap(window)
    report("  longest frame gap", f"{gap:.0f} ms, settled in {seconds:.1f} s", "100 ms", gap <= 100)
    keystrokes(window)


def explaining(window):
    """A jump also has to lay out and paint a screen of text and cards that were never seen."""
    document, pane, why = window.session.document, window.inspect.text, window.inspect.details.why
    chance, jumps, clicks = random.Random(0), [], []

    def explained_after(action, *arguments):
        until(lambda: not window.busy)
        rest(0.1)  # so that the last action's paints are over
        before, start = why._focus, time.perf_counter()
        action(*arguments)
        until(lambda: why._focus is not before)
        QApplication.processEvents()  # the repaint
        return (time.perf_counter() - start) * 1000

    for token in chance.sample(range(len(document.encoding)), 100):
        jumps.append(explained_after(document.select_tokens, token, token))
        centres = [box.rect.center().toPoint() for box in pane.boxes() if box.token != token]
        place = chance.choice([centre for centre in centres if pane.viewport().rect().contains(centre)])
        button, keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
        clicks.append(explained_after(QTest.mouseClick, pane.viewport(), button, keys, place))
    spread("  a clicked token is explained", clicks, 50)
    spread("  the same after a jump to a token off screen", jumps)


def sliding(window, text):
    document, slider, times = window.session.document, window.inspect.details.what_if.slider, []
    document.set_text(text)
    window.inspect.details.show_tab("What if")
    for notch in range(30, 200, 4):
        until(lambda: not window.busy)
        start = time.perf_counter()
        slider.setValue(notch)
        until(lambda: window.inspect.text.paints[-1][1] and window.inspect.text.paints[-1][0] > start)  # noqa: B023
        times.append((time.perf_counter() - start) * 1000)
    spread("The merge slider repaints 10 KB", times, 100)
    window.inspect.details.show_tab("Token")


def run(inputs):
    first_paint()
    command_line()
    record_paints()
    window = open_window(tokenizer=str(inputs.tokenizers / "gpt2" / "vocab.json"))
    megabyte = inputs.small.read_bytes()[:1_000_000].decode(errors="ignore")
    typing(window, "1 MB on one line", megabyte.replace("\n", " "))
    typing(window, "1 MB", megabyte)
    explaining(window)
    opening_text(window, inputs.small)
    sliding(window, megabyte[:10_000])
    searching(window)
    window.close()
    opening(inputs.tokenizers)

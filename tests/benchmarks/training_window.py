"""The real window while it trains."""

import multiprocessing
import time

from measuring import report
from window import longest_gap, open_window, rest, spread, until


def start(window, corpus, model):
    window.show_page("train")
    page = window.page("train")
    page.corpus.add([str(corpus)])
    page.options.model.choose(model)
    page.options.vocab_size.setValue(32_000)
    until(lambda: not window.busy)
    longest_gap(window)
    page.start()
    return page


def first_scroll(table):
    """Qt looks for a font when it first meets a script. That is timed apart, since training has no part in it."""
    times = []
    for row in range(0, 16_000, 20):
        table.verticalScrollBar().setValue(row)
        moment = time.perf_counter()
        table.viewport().repaint()
        times.append((time.perf_counter() - moment) * 1000)
    report("Scroll through the Starter's merges for the first time: longest paint", f"{max(times):.0f} ms")


def watching(corpus, model):
    """Spend half of each second scrolling the Merges page, and the other half on the Train page."""
    window = open_window(page="merges")
    table, page, repaints, began = (
        window.page("merges").table,
        start(window, corpus, model),
        [],
        time.perf_counter(),
    )
    while page.run.active:
        wanted = "merges" if (time.perf_counter() - began) % 1 < 0.5 else "train"
        if window.session.settings.page != wanted:
            window.show_page(wanted)
        if wanted == "merges":
            table.verticalScrollBar().setValue(len(repaints) * 20 % 16_000)
            moment = time.perf_counter()
            table.viewport().repaint()
            repaints.append((time.perf_counter() - moment) * 1000)
        rest(0.03)
    until(lambda: not window.busy)
    spread(f"Repaint the Merges table while {model} trains", repaints, 50)
    gap, seconds = longest_gap(window), time.perf_counter() - began
    report("  longest frame gap, saving included", f"{gap:.0f} ms", "100 ms", gap <= 100)
    cancels = []
    for share in (0.1, 0.4, 0.7):
        start(window, corpus, model)
        rest(share * seconds)
        page.run.cancel()
        cancels.append(until(lambda: not multiprocessing.active_children()))
    report(
        "  from Cancel to the worker's end, worst of three",
        f"{max(cancels):.0f} ms",
        "500 ms",
        max(cancels) <= 500,
    )
    window.close()


def run(inputs):
    window = open_window(page="merges")
    first_scroll(window.page("merges").table)
    window.close()
    watching(inputs.large, "bpe")
    for model in ("wordpiece", "unigram"):
        watching(inputs.small, model)

"""The real window while it trains, and how training time grows with the corpus. Run it on a display."""

import argparse
import multiprocessing
import os
import tempfile
import time
from pathlib import Path

from measuring import in_own_process, machine, report
from window import longest_gap, open_window, spread, until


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
        pause = time.perf_counter() + 0.03
        until(lambda: time.perf_counter() > pause)  # noqa: B023
    until(lambda: not window.busy)
    spread(f"{model}: the Merges table repaints", repaints, 50)
    gap, seconds = longest_gap(window), time.perf_counter() - began
    report("  longest frame gap, saving included", f"{gap:.0f} ms", "100 ms", gap <= 100)
    cancels = []
    for share in (0.1, 0.4, 0.7):
        start(window, corpus, model)
        moment = time.perf_counter() + share * seconds
        until(lambda: time.perf_counter() > moment, 600)  # noqa: B023
        page.run.cancel()
        cancels.append(until(lambda: not multiprocessing.active_children()))
    report(
        "  from Cancel to the worker's end, worst of three",
        f"{max(cancels):.0f} ms",
        "500 ms",
        max(cancels) <= 500,
    )
    window.close()


def scaling(corpus, folder):
    """The gigabyte is the same text ten times over, so it shows streaming, not a growing set of pieces."""
    gigabyte = folder / "1gb.txt"
    with gigabyte.open("wb") as file:
        file.writelines([corpus.read_bytes()] * 10)
    (small, _), (large, peak) = (
        in_own_process("-m", "inspector", "train", path, "-o", folder / path.stem, "--vocab-size", 32_000)
        for path in (corpus, gigabyte)
    )
    figure = f"{large / small:.1f}× ({large:.0f} s against {small:.0f} s; {peak:.0f} MB)"
    report("Train on 1 GB, against 100 MB", figure, "12×", large / small <= 12)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that make_corpus.py filled")
    arguments = parser.parse_args()
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TOKEN_INSPECTOR_HOME"] = scratch
        watching(arguments.corpus / "corpus-100mb.txt", "bpe")
        scaling(arguments.corpus / "corpus-100mb.txt", Path(scratch))

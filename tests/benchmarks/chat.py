"""The Chat page in the real window: following a keystroke, and checking a data set. Run it on a display."""

import argparse
import json
import random
import tempfile
import time
from pathlib import Path

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from inspector.chat.conversations import Conversation

from measuring import machine, report
from window import longest_gap, open_window, spread, until


def messages(text, count, chance):
    starts = [chance.randrange(len(text) - 400) for _ in range(count)]
    return [
        {"role": ("user", "assistant")[n % 2], "content": text[at : at + 300]} for n, at in enumerate(starts)
    ]


def typing(window, page, text):
    page.editor.set(Conversation(messages(text, 100, random.Random(0))), row=50)
    until(lambda: not window.busy)
    times = []
    for character in "the quick brown fox jumps over the lazy dog":
        before, start = page.preview.prompt, time.perf_counter()
        QTest.keyClick(page.editor.content, character)
        until(lambda: page.preview.prompt is not before)  # noqa: B023
        QApplication.processEvents()  # the repaint
        times.append((time.perf_counter() - start) * 1000)
    spread("  50 exchanges of 600 characters follow a keystroke", times, 100)


def checking(window, page, path):
    page.open_rows(path)
    page.below.show_tab("Data set")
    until(lambda: not window.busy)
    longest_gap(window)
    page.check_dataset()
    seconds, gap = until(lambda: not window.busy, 300) / 1000, longest_gap(window)
    assert len(page.dataset.reports) == 10_000
    report(
        "  10,000 rows of two exchanges",
        f"{seconds:.1f} s, longest gap {gap:.0f} ms",
        "30 s",
        seconds <= 30 and gap <= 100,
    )
    page.below.show_tab("Findings")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that make_corpus.py filled")
    parser.add_argument("tokenizer", help="a tokenizer with a chat template")
    parser.add_argument("templates", nargs="*", type=Path, help="further .jinja files to try")
    arguments = parser.parse_args()
    print(machine())
    corpus = (arguments.corpus / "corpus-10mb.txt").read_text("utf-8")[:2_000_000]
    main_window, seeded = open_window(tokenizer=arguments.tokenizer, page="chat"), random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        rows = Path(folder, "rows.jsonl")
        rows.write_text(
            "".join(json.dumps({"messages": messages(corpus, 4, seeded)}) + "\n" for _ in range(10_000))
        )
        for template in [None, *arguments.templates]:
            print(template.name if template else "The tokenizer's own template")
            if template:
                main_window.page("chat").templates.open_file(template)
            typing(main_window, main_window.page("chat"), corpus)
            checking(main_window, main_window.page("chat"), rows)
    main_window.close()

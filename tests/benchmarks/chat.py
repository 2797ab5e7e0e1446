"""The Chat page in the real window: following a keystroke, and checking a data set. Run it on a display."""

import json
import random
import time

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from inspector.chat.conversations import Conversation

from measuring import report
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
    spread("A chat of 100 messages follows a keystroke", times, 100)


def checking(window, page, path):
    page.open_rows(path)
    page.below.show_tab("Data set")
    until(lambda: not window.busy)
    longest_gap(window)
    page.check_dataset()
    seconds, gap = until(lambda: not window.busy, 300) / 1000, longest_gap(window)
    assert len(page.dataset.reports) == 10_000
    report(
        "Check 10,000 chat rows of four messages",
        f"{seconds:.1f} s, longest gap {gap:.0f} ms",
        "30 s",
        seconds <= 30 and gap <= 100,
    )
    page.below.show_tab("Findings")


def run(inputs):
    corpus, seeded = inputs.small.read_text("utf-8")[:2_000_000], random.Random(0)
    window, rows = (
        open_window(tokenizer=str(inputs.tokenizers / "smollm2"), page="chat"),
        inputs.scratch / "rows.jsonl",
    )
    rows.write_text(
        "".join(json.dumps({"messages": messages(corpus, 4, seeded)}) + "\n" for _ in range(10_000))
    )
    typing(window, window.page("chat"), corpus)
    checking(window, window.page("chat"), rows)
    window.close()

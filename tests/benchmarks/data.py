"""Checking a data set as a whole process, against `apply_chat_template` on the same rows in one batch."""

import json
import random
import sys
import time
from pathlib import Path

from transformers import AutoTokenizer

import inspector
from inspector.chat.setup import Setup
from inspector.dataset import checking
from inspector.dataset.source import DataSet

from measuring import in_own_process, ratio, report

CHECK = "import sys, inspector; inspector.check_data(*sys.argv[1:])"


def write_rows(path, text, count, characters):
    chance = random.Random(0)
    with path.open("w") as file:
        for _ in range(count):
            starts = [chance.randrange(len(text) - characters) for _ in range(4)]
            messages = [
                {"role": ("user", "assistant")[n % 2], "content": text[at : at + characters].strip() or "Yes"}
                for n, at in enumerate(starts)
            ]
            file.write(json.dumps({"messages": messages}) + "\n")
    return path


def against_transformers(model, path, characters):
    theirs = AutoTokenizer.from_pretrained(model)
    conversations = [json.loads(line)["messages"] for line in path.read_text().splitlines()]
    start = time.perf_counter()
    theirs.apply_chat_template(conversations)
    peer = time.perf_counter() - start
    mine, _ = in_own_process("-c", CHECK, model, path)
    report(
        f"Check 30,000 rows of four messages, {characters} characters each",
        ratio(mine, peer),
        "1×",
        mine <= peer,
    )


def a_million(model, path):
    start = time.perf_counter()
    data = DataSet(checkpoint=inspector.load(model)._checkpoint, setup=Setup(None), paths=(str(path),))
    next(each for each in checking.check(data) if isinstance(each, checking.Checked))
    first = time.perf_counter() - start
    report("A million rows: opening the tokenizer, and first results", f"{first:.2f} s", "1 s", first <= 1)
    seconds, peak = in_own_process("-c", CHECK, model, path)
    report("  all of them", f"{seconds:.0f} s, {peak:.0f} MB", "1,000 MB", peak <= 1000)


def measure(model, text, scratch):
    for characters in (300, 60):
        against_transformers(model, write_rows(scratch / "rows.jsonl", text, 30_000, characters), characters)
    a_million(model, write_rows(scratch / "rows.jsonl", text, 1_000_000, 60))


def run(inputs):
    measure(inputs.tokenizers / "smollm2", inputs.small.read_text("utf-8"), inputs.scratch)


if (
    __name__ == "__main__"
):  # By itself it takes a chat model's folder, any long text, and a folder for the rows.
    model, text, scratch = map(Path, sys.argv[1:])
    measure(model, text.read_text("utf-8"), scratch)

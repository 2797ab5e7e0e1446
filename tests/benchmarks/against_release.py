"""Time encoding, training and start-up in this checkout and in another, such as the last release, by turns.

The window needs a display; xvfb-run gives one.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from measuring import best_times, machine

HERE = Path(__file__).resolve().parents[2]
ENCODE = (
    "import inspector, sys; inspector.load(sys.argv[1]).encode(open(sys.argv[2], encoding='utf-8').read())"
)


def run_in(checkout, arguments):
    """Python looks for `inspector` in the working folder first."""
    subprocess.run([sys.executable, *map(str, arguments)], cwd=checkout, check=True, capture_output=True)


def jobs(inputs, scratch):
    small = inputs.corpus / "corpus-10mb.txt"
    large = inputs.corpus / "corpus-100mb.txt"
    command = ("-m", "inspector")
    for name in ("gpt2", "o200k_base", "bert-base-uncased", "t5-small"):
        yield f"Load {name} and encode 10 MB", ("-c", ENCODE, inputs.tokenizers / name, small)
    training = ("train", large, "--vocab-size", 32_000, "-o", scratch / "trained", "--force")
    yield "Train 32,000 tokens on 100 MB", (*command, *training)
    yield "`encode` of a sentence", (*command, "encode", "Hello world")
    yield "Start the window and draw a page", (*command, "gui", "--screenshot", scratch / "window.png")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the checkout to compare with")
    parser.add_argument("corpus", type=Path, help="the folder that make_corpus.py filled")
    parser.add_argument("tokenizers", type=Path, help="a folder of real tokenizers")
    inputs = parser.parse_args()
    print(f"{machine()}\n\n| Work | This checkout's time, against the other's |\n|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TOKEN_INSPECTOR_HOME"] = scratch
        for title, arguments in jobs(inputs, Path(scratch)):
            both = (partial(run_in, checkout, arguments) for checkout in (HERE, inputs.other))
            ours, theirs = best_times(*both, repeats=5)
            print(f"| {title} | {ours / theirs:.2f}× ({ours:.2f} s against {theirs:.2f} s) |", flush=True)

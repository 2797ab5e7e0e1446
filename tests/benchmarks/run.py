"""Run the benchmarks, each section in a process of its own, and print a Markdown table.

The window's sections need a display; xvfb-run gives one. docs/performance.md lists the inputs.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from measuring import machine

SECTIONS = (
    "encoding",
    "training",
    "trainers",
    "parity_and_superbpe",
    "window",
    "training_window",
    "chat",
    "data",
    "comparing",
    "auditing",
    "bounds",
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that make_corpus.py filled")
    parser.add_argument("tokenizers", type=Path, help="a folder of real tokenizers")
    parser.add_argument("udhr", type=Path, help="a folder with the UDHR as eng.txt, hin.txt and so on")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--here", choices=SECTIONS, help=argparse.SUPPRESS)
    inputs = parser.parse_args()
    if inputs.here:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ |= {"TOKEN_INSPECTOR_HOME": scratch, "TIKTOKEN_CACHE_DIR": ""}
            inputs.scratch, inputs.small, inputs.large = (
                Path(scratch),
                *(inputs.corpus / f"corpus-{size}mb.txt" for size in (10, 100)),
            )
            import_module(inputs.here).run(inputs)
    else:
        print(f"{machine()}\n\n| Work | Measured | Target |\n|---|---|---|", flush=True)
        sys.exit(
            max(subprocess.call([sys.executable, *sys.argv, "--here", section]) for section in inputs.only)
        )

"""Input, messages and progress bars that the commands share."""

import argparse
import os
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from inspector import files
from inspector.display import harmless
from inspector.engine.pipeline import Pipeline
from inspector.engine.text import to_text
from inspector.library import catalog

_READ_BYTES = 1 << 22


def tell(message: str) -> None:
    print(harmless(message), file=sys.stderr)


def add_tokenizer_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-t", "--tokenizer", help="a file, a folder or a name (default: the Starter)")
    parser.add_argument(
        "--preset", help="the split, by name or as a pattern, where the files do not give one"
    )


def open_tokenizer(arguments: argparse.Namespace) -> Pipeline:
    definition = catalog.read(arguments.tokenizer or catalog.STARTER, arguments.preset)
    # A script gets clean output; a person is told what the numbers rest on.
    if sys.stderr.isatty():
        for note in definition.notes:
            tell(f"Note: {note}")
    return Pipeline(definition)


def read_input(text: str | None, path: Path | None) -> Iterator[str]:
    """Yield the text of the argument, the file or standard input."""
    if text is not None:
        # Under a locale that is not UTF-8, Python has mangled the argument's bytes.
        yield to_text(os.fsencode(text)) if sys.getfilesystemencoding() == "ascii" else text
    elif path is None or str(path) == "-":
        if sys.stdin.isatty():
            tell("Reading standard input. End it with Ctrl-D (Ctrl-Z on Windows).")
        yield from files.decode_blocks(
            iter(partial(sys.stdin.buffer.read, _READ_BYTES), b""), "Standard input"
        )
    else:
        with files.reading(path), path.open("rb") as file:
            yield from files.decode_blocks(iter(partial(file.read, _READ_BYTES), b""), path.name)

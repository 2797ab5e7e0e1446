"""Save a tokenizer in another format, if that can hold it exactly."""

import argparse
from pathlib import Path

from inspector import files
from inspector.cli import terminal
from inspector.display import harmless
from inspector.formats import saving
from inspector.library import converting


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tokenizer", metavar="SOURCE", help="a file, a folder or a name")
    target = parser.add_mutually_exclusive_group(required=True)
    target.add_argument("target", nargs="?", type=Path, metavar="TARGET", help="a file or a folder")
    target.add_argument("-o", "--output", type=Path, metavar="TARGET", help="the same, as an option")
    parser.add_argument("--format", choices=saving.FORMATS, help="default: by the target's name")
    parser.add_argument("--force", action="store_true", help="replace files that are already there")
    terminal.add_preset_argument(parser)


def run(arguments: argparse.Namespace) -> int:
    pipeline = terminal.open_tokenizer(arguments)
    contents = converting.verified_files(pipeline, arguments.target or arguments.output, arguments.format)
    terminal.refuse_to_replace(contents, arguments.force)
    files.write_files(contents)
    print(
        harmless(f"Saved {', '.join(map(str, contents))}. Read back, it gives the same IDs on sample text.")
    )
    return 0

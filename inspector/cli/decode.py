"""Turn token IDs back into text."""

import argparse
from pathlib import Path

from inspector.analysis.id_lists import parse_ids
from inspector.cli import terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    terminal.add_tokenizer_arguments(parser)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("ids", nargs="*", default=[], metavar="ID", help="the IDs (default: standard input)")
    source.add_argument("-f", "--file", type=Path, help="read the IDs from a file")


def run(arguments: argparse.Namespace) -> int:
    pipeline = terminal.open_tokenizer(arguments).pipeline
    listed = "".join(terminal.read_input(" ".join(arguments.ids) or None, arguments.file))
    ids = parse_ids(listed, arguments.file.name if arguments.file else "The list")
    terminal.write_exactly(pipeline.decode_bytes(ids))
    return 0

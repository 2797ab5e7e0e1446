"""Turn token IDs back into text."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from inspector.analysis.id_lists import IGNORED_LABEL, decoded_pages, ignored_note, parse_labels
from inspector.cli import terminal
from inspector.dataset import token_files
from inspector.engine.pipeline import Pipeline
from inspector.errors import InspectorError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    terminal.add_tokenizer_arguments(parser)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("ids", nargs="*", default=[], metavar="ID", help="the IDs (default: standard input)")
    source.add_argument("-f", "--file", type=Path, help="read the IDs from text, .npy, .npz or raw .bin")
    parser.add_argument(
        "--dtype",
        choices=token_files.RAW_TYPES,
        help="the type of the IDs in a .bin file (default: by their values)",
    )


def _write(pipeline: Pipeline, pages: Iterable[list[int]]) -> None:
    ignored = 0

    def without_ignored(page: list[int]) -> list[int]:
        nonlocal ignored
        ignored += page.count(IGNORED_LABEL)
        return [token_id for token_id in page if token_id != IGNORED_LABEL]

    for data in decoded_pages(pipeline, map(without_ignored, pages)):
        terminal.write_exactly(data)
    if ignored:
        terminal.tell(ignored_note(ignored))


def run(arguments: argparse.Namespace) -> int:
    pipeline = terminal.open_tokenizer(arguments).pipeline
    path = arguments.file
    if path and token_files.is_token_file(path):
        with token_files.opened(path, len(pipeline.vocabulary.spellings), dtype=arguments.dtype) as file:
            if file.note:
                terminal.tell(f"Note: {file.note}")
            _write(pipeline, (page["input_ids"].tolist() for page in file.pages()))
        return 0
    if arguments.dtype:
        raise InspectorError("--dtype is only for a raw .bin file. Leave it out.")
    listed = "".join(terminal.read_input(" ".join(arguments.ids) or None, path))
    _write(pipeline, [parse_labels(listed, path.name if path else "The list")])
    return 0

"""Show the tokens of a text."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from pathlib import Path

from inspector.analysis import export
from inspector.checkpoint.whole import Checkpoint
from inspector.cli import terminal
from inspector.corpus.arrow_records import ARROW_SUFFIXES
from inspector.corpus.documents import Documents
from inspector.corpus.finding import is_pattern
from inspector.corpus.opening import DataFile, check_fallback
from inspector.display import counted, hex_bytes
from inspector.engine.encoding import Encoding
from inspector.engine.streaming import encode_streams
from inspector.errors import InspectorError
from inspector.progress import finish


def add_arguments(parser: argparse.ArgumentParser) -> None:
    terminal.add_tokenizer_arguments(parser)
    terminal.add_text_arguments(parser)
    terminal.add_corpus_arguments(parser)
    output = parser.add_mutually_exclusive_group()
    for flag, exporter, help_text in (
        ("--ids", _as_ids, "print the IDs, separated by spaces"),
        ("--count", _as_count, "print the number of tokens"),
        ("--json", export.as_json, "print each token's ID, text, bytes and span as JSON"),
    ):
        output.add_argument(flag, dest="exporter", action="store_const", const=exporter, help=help_text)
    parser.add_argument(
        "--add-special", action="store_true", help="add BOS, EOS or [CLS] as the tokenizer does"
    )


def run(arguments: argparse.Namespace) -> int:
    checkpoint = terminal.open_tokenizer(arguments)
    exporter = arguments.exporter or _as_table
    documents = encode_streams(
        checkpoint.pipeline,
        _texts(arguments),
        parse_special=not arguments.no_parse_special,
        add_special=arguments.add_special,
    )
    # One count covers all the documents. Every other output is written for each of them.
    outputs = [chain.from_iterable(documents)] if exporter is _as_count else documents
    for parts in outputs:
        sys.stdout.writelines(exporter(checkpoint, parts))
    return 0


def _texts(arguments: argparse.Namespace) -> Iterator[tuple[str, Iterable[str]]]:
    """Yield each text to encode, in parts, with its file's name."""
    path = arguments.file
    has_options = arguments.field is not None or arguments.encoding is not None or arguments.no_header
    if path is None or str(path) == "-":
        if has_options:
            raise InspectorError("--field, --encoding and --no-header are for files. Give one with -f.")
        yield "", terminal.read_input(arguments.text, path)
    elif arguments.field is not None or arguments.no_header or _is_corpus(path):
        yield from _documents(arguments)
    elif arguments.encoding is not None:
        check_fallback(arguments.encoding)
        yield str(path), DataFile(path, arguments.encoding).text()
    else:
        yield str(path), terminal.read_input(None, path)


def _is_corpus(path: Path) -> bool:
    """Say whether this is a folder, a glob, or a file that is not text until its rows are read."""
    is_glob = not path.exists() and is_pattern(str(path))
    return path.is_dir() or is_glob or DataFile(path, None).suffix in ARROW_SUFFIXES


def _documents(arguments: argparse.Namespace) -> Iterator[tuple[str, Iterable[str]]]:
    documents = finish(Documents.find(terminal.corpus_of(arguments, [str(arguments.file)])))
    found = False
    for document in documents:
        found = True
        yield document.source, document.parts
    if not found:
        raise documents.nothing_found()
    terminal.tell_reading(documents.reading, arguments.field)


def _as_ids(_checkpoint: Checkpoint, parts: Iterable[Encoding]) -> Iterator[str]:
    separator = ""
    for part in filter(len, parts):
        yield separator + " ".join(map(str, part.ids.tolist()))
        separator = " "
    yield "\n"


def _as_count(_checkpoint: Checkpoint, parts: Iterable[Encoding]) -> Iterator[str]:
    yield f"{sum(map(len, parts))}\n"


def _as_table(checkpoint: Checkpoint, parts: Iterable[Encoding]) -> Iterator[str]:
    vocabulary = checkpoint.pipeline.vocabulary

    @cache
    def cells(token_id: int) -> str:
        return f"{vocabulary.label(token_id):<20}  {hex_bytes(vocabulary.bytes_of(token_id))}"

    yield f"{'ID':>7}  {'Span':<13}  {'Token':<20}  Bytes\n"
    count = 0
    for batch in export.rows(parts):
        yield "".join(
            f"{token_id:>7}  {f'{start}-{end}':<13}  {cells(token_id)}\n" for _, token_id, start, end in batch
        )
        count += len(batch)
    yield f"{counted(count, 'token')}\n"

"""Show the tokens of a text."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from functools import cache

from inspector.analysis import export
from inspector.checkpoint.whole import Checkpoint
from inspector.cli import terminal
from inspector.display import counted, hex_bytes
from inspector.engine.encoding import Encoding
from inspector.engine.streaming import encode_stream


def add_arguments(parser: argparse.ArgumentParser) -> None:
    terminal.add_tokenizer_arguments(parser)
    terminal.add_text_arguments(parser)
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
    parts = encode_stream(
        checkpoint.pipeline,
        terminal.read_input(arguments.text, arguments.file),
        parse_special=not arguments.no_parse_special,
        add_special=arguments.add_special,
    )
    exporter = arguments.exporter or _as_table
    sys.stdout.writelines(exporter(checkpoint, parts))
    return 0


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

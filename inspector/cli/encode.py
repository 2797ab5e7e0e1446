"""Show the tokens of a text."""

import argparse
import sys
from collections.abc import Generator, Iterable, Iterator
from functools import cache
from itertools import chain

import numpy as np

from inspector.analysis import export
from inspector.checkpoint.whole import Checkpoint
from inspector.cli import terminal
from inspector.display import counted, hex_bytes
from inspector.engine.encoding import Encoding
from inspector.engine.pipeline import Pipeline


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
    pipeline = checkpoint.pipeline
    blocks = pipeline.splitter.recut(terminal.read_input(arguments.text, arguments.file))
    # Taking the first block now reports a missing file before any output is written.
    first = next(blocks, "")
    parts = _encoded(pipeline, chain([first], blocks), not arguments.no_parse_special)
    sys.stdout.writelines(
        (arguments.exporter or _as_table)(
            checkpoint, _wrapped(pipeline, parts) if arguments.add_special else parts
        )
    )
    return 0


def _encoded(
    pipeline: Pipeline, blocks: Iterable[str], parse_special: bool
) -> Generator[Encoding, None, int]:
    start = 0
    for block in blocks:
        encoding = pipeline.encode(block, parse_special=parse_special, continued=start > 0)
        yield Encoding(encoding.ids, encoding.spans + np.int64(start))
        start += len(block)
    return start


def _wrapped(pipeline: Pipeline, parts: Generator[Encoding, None, int]) -> Iterator[Encoding]:
    place = 0
    for token_id in pipeline.definition.post_processor.template:
        if token_id is None:
            place = (yield from parts) or place
        else:
            yield Encoding(np.array([token_id]), np.array([[place, place]]))


def _as_ids(_checkpoint: Checkpoint, parts: Iterable[Encoding]) -> Iterator[str]:
    for number, part in enumerate(filter(len, parts)):
        yield " " * bool(number) + " ".join(map(str, part.ids.tolist()))
    yield "\n"


def _as_count(_checkpoint: Checkpoint, parts: Iterable[Encoding]) -> Iterator[str]:
    yield f"{sum(map(len, parts))}\n"


def _as_table(checkpoint: Checkpoint, parts: Iterable[Encoding]) -> Iterator[str]:
    pipeline = checkpoint.pipeline

    @cache
    def cells(token_id: int) -> str:
        return (
            f"{pipeline.vocabulary.label(token_id):<20}  {hex_bytes(pipeline.vocabulary.bytes_of(token_id))}"
        )

    yield f"{'ID':>7}  {'Span':<13}  {'Token':<20}  Bytes\n"
    count = 0
    for batch in export.rows(parts):
        yield "".join(f"{i:>7}  {f'{start}-{end}':<13}  {cells(i)}\n" for _, i, start, end in batch)
        count += len(batch)
    yield f"{counted(count, 'token')}\n"

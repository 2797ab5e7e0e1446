"""Learn a tokenizer from local text."""

import argparse
from pathlib import Path

from inspector import api


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="files or folders")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--vocab-size", type=int, default=16_384, metavar="N")
    parser.add_argument("--split", default="gpt2", metavar="S")
    parser.add_argument("--special", action="append", default=[], metavar="TOKEN")


def run(arguments: argparse.Namespace) -> int:
    tokenizer = api.train(
        arguments.paths,
        vocab_size=arguments.vocab_size,
        split=arguments.split,
        special_tokens=arguments.special,
    )
    tokenizer.save(arguments.output)
    return 0

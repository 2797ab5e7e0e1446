"""Open the window."""

import argparse
from pathlib import Path

from inspector.cli import terminal
from inspector.formats import detect
from inspector.gui import startup


def add_arguments(parser: argparse.ArgumentParser) -> None:
    terminal.add_tokenizer_arguments(parser)
    parser.add_argument(
        "path", nargs="?", type=Path, metavar="PATH", help="a tokenizer or a text, told apart by content"
    )
    parser.add_argument("-f", "--file", type=Path, metavar="TEXT_FILE", help="the text to show")
    parser.add_argument("--page", type=str.lower, choices=startup.PAGES, help="the page to show")
    parser.add_argument("--theme", type=str.lower, choices=("light", "dark"), help="the palette")
    parser.add_argument(
        "--screenshot",
        type=Path,
        metavar="OUT.png",
        help="save a picture once the page has its results, and exit",
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.path and detect.looks_like_tokenizer(arguments.path):
        arguments.tokenizer = str(arguments.path.absolute())
    elif arguments.path:
        arguments.file = arguments.path
    request = startup.Request(
        arguments.tokenizer,
        arguments.preset,
        arguments.file,
        arguments.page,
        arguments.theme,
        arguments.screenshot,
    )
    return startup.start(request)

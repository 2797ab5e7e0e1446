"""Open the window."""

import argparse
import gc
from pathlib import Path

from inspector.cli import terminal
from inspector.errors import InspectorError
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
    request = _request(arguments)
    startup.prepare_display(request)
    gc.disable()  # Importing makes no garbage, but sets off many collections.
    try:
        # This loads Qt, which may be missing, and which the other commands and --help do without.
        from inspector.gui import app
    except ModuleNotFoundError as error:
        raise InspectorError(
            f'The window needs {error.name}. Run "pip install PySide6-Essentials".'
        ) from None
    except ImportError as error:
        raise InspectorError(f"Qt cannot start: {error}.\n{startup.LIBRARY_ADVICE}") from None
    finally:
        gc.enable()
    return app.run(request)


def _request(arguments: argparse.Namespace) -> startup.Request:
    tokenizer = arguments.tokenizer
    text_file = arguments.file
    if arguments.path and detect.looks_like_tokenizer(arguments.path):
        if tokenizer:
            raise InspectorError(f"{arguments.path} is a tokenizer, and -t names another. Give one of them.")
        tokenizer = str(arguments.path.absolute())
    elif arguments.path:
        if text_file:
            raise InspectorError(f"{arguments.path} is a text, and -f names another. Give one of them.")
        text_file = arguments.path
    return startup.Request(
        tokenizer=tokenizer,
        preset=arguments.preset,
        text_file=text_file,
        page=arguments.page,
        theme=arguments.theme,
        screenshot=arguments.screenshot,
    )

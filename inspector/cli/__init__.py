"""The `token-inspector` command: thin commands over the same functions as the window."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from inspector.cli.terminal import tell
from inspector.errors import InspectorError, out_of_memory

BAD_INPUT = 2
INTERRUPTED = 130  # what a shell reports after Ctrl-C

_COMMANDS = (
    "gui",
    "encode",
    "decode",
    "train",
    "lesson",
    "explain",
    "shorten",
    "chat",
    "data",
    "audit",
    "compare",
    "check",
    "edit",
    "convert",
    "batch",
    "embeddings",
)


class _Version(argparse.Action):
    """The --version flag. Unlike argparse's own, it looks the version up only when it is asked for."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version  # slow to import, and seldom needed

        print(f"token-inspector {version('token-inspector')}")
        parser.exit()


def _parser(wanted: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="token-inspector",
        description="A debugger for LLM tokenizers. With no command, it opens the window.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    # Only the command that runs is imported, which keeps the start quick.
    for name in [wanted] if wanted in _COMMANDS else _COMMANDS:
        module = import_module(f"{__name__}.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if argv is None:
        argv = sys.argv[1:]
    argv = argv or ["gui"]
    arguments = _parser(argv[0]).parse_args(argv)
    try:
        status: int = arguments.run(arguments)
        if sys.stdout:
            sys.stdout.flush()
    except InspectorError as error:
        tell(f"token-inspector: {error}")
        return BAD_INPUT
    except MemoryError:
        tell(f"token-inspector: {out_of_memory()}")
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # The reader has seen enough. This stops Python from complaining when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        tell(f"token-inspector: {error.filename or 'the output'}: {error.strerror or error}.")
        return BAD_INPUT
    return status

"""Save a tokenizer with its configs, in any format that can hold it exactly."""

import argparse
from pathlib import Path

from inspector.checkpoint.saving.commit import commit
from inspector.checkpoint.saving.plan import plan_save
from inspector.cli import chat_options, terminal
from inspector.display import harmless
from inspector.formats.table import WRITABLE
from inspector.progress import finish


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tokenizer", metavar="SOURCE", help="a file, a folder or a name")
    target = parser.add_mutually_exclusive_group(required=True)
    positional = target.add_argument(
        "target", nargs="?", type=Path, metavar="TARGET", help="a file or a folder"
    )
    # With "?", argparse takes it as left out as soon as an option follows SOURCE. It stays optional without.
    positional.nargs = None
    target.add_argument("-o", "--output", type=Path, metavar="TARGET", help="the same, as an option")
    parser.add_argument("--format", choices=WRITABLE, help="default: by the target's name")
    parser.add_argument(
        "--force", action="store_true", help="replace files that are already there, keeping a backup"
    )
    terminal.add_preset_argument(parser)
    chat_options.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    checkpoint = terminal.open_tokenizer(arguments)
    of_chat: list[str] = []
    if for_chat := chat_options.read(arguments):
        checkpoint, of_chat = finish(for_chat.of_existing(checkpoint))
    plan = finish(plan_save(checkpoint, arguments.target or arguments.output, arguments.format))
    terminal.refuse_to_replace(plan.existing, arguments.force)
    notes = commit(plan)
    print(harmless("\n".join([plan.describe(), *notes, *of_chat])))
    return 0

"""The flags by which `train` and `convert` take roles and a template."""

import argparse
from typing import TYPE_CHECKING

from inspector.chat import built_in
from inspector.errors import InspectorError

if TYPE_CHECKING:
    from inspector.editing.for_chat import ChatOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--role", action="append", default=[], metavar="ROLE=TOKEN", help="such as eos=</s>; repeat for more"
    )
    parser.add_argument(
        "--template", help=f"a chat template: a .jinja file, or one of {', '.join(built_in.NAMES)}"
    )


def role_and_token(assignment: str) -> tuple[str, str]:
    role, equals, token = assignment.partition("=")
    if not equals:
        raise InspectorError(f"--role {assignment} has no token. Write it like --role 'eos=</s>'.")
    return role, token


def read(arguments: argparse.Namespace) -> "ChatOptions | None":
    if not arguments.role and arguments.template is None:
        return None
    from inspector.editing.for_chat import ChatOptions  # Jinja is slow to import.

    template = None if arguments.template is None else built_in.file_or_named(arguments.template)
    return ChatOptions(dict(map(role_and_token, arguments.role)), template)

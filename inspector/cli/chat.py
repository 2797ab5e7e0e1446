"""Show what a model sees of a conversation, or check every row of a data set."""

import argparse
import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from inspector import files
from inspector.chat import built_in, conversations
from inspector.chat.conversations import DataRow
from inspector.chat.setup import Setup
from inspector.checkpoint.whole import Checkpoint
from inspector.checks.prompts import diagnose
from inspector.checks.rows import check_rows
from inspector.cli import terminal
from inspector.display import counted, harmless
from inspector.engine.text import to_bytes
from inspector.errors import InspectorError
from inspector.findings import problems_among
from inspector.formats.templates import ChatTemplate, read_template


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    terminal.add_tokenizer_arguments(parser)
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "path", nargs="?", type=Path, metavar="FILE", help="JSON or JSON Lines (default: standard input)"
    )
    source.add_argument("-f", "--file", type=Path, help="the same, as an option")
    add(
        "--template",
        help=f"a .jinja file, one of the tokenizer's named templates, or {', '.join(built_in.NAMES)}",
    )
    add("--row", type=int, default=1, metavar="N", help="the row to show, counted from 1")
    add("--all", action="store_true", help="check every row instead, and list the findings")
    add("--max-tokens", type=int, metavar="N", help="with --all, also list the rows that are longer")
    add(
        "--generation-prompt",
        action=argparse.BooleanOptionalAction,
        help="default: unless the last message is a reply",
    )
    add("--plain-content", action="store_true", help="keep text in messages from becoming special tokens")
    add(
        "--var",
        action="append",
        default=[],
        metavar="NAME=JSON",
        help="a variable for the template; repeat for more",
    )
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--ids", action="store_true", help="print the IDs, separated by spaces")
    output.add_argument("--json", action="store_true", help="print the text, IDs, mask, origins and findings")


def _template(checkpoint: Checkpoint, name: str | None) -> ChatTemplate | None:
    if name is None or name in checkpoint.templates:
        return checkpoint.templates.get(name or "")
    known = None if Path(name).exists() else built_in.named(name)
    return built_in.read(known) if known else read_template(Path(name))


def _variable(assignment: str) -> tuple[str, object]:
    name, equals, value = assignment.partition("=")
    if not equals:
        raise InspectorError(f"--var {assignment} has no value. Write it like enable_thinking=false.")
    try:
        return name, json.loads(value.lower() if value in ("True", "False") else value)
    except ValueError:
        return name, value


def _check_all(
    checkpoint: Checkpoint, setup: Setup, rows: Iterator[DataRow], arguments: argparse.Namespace
) -> int:
    lengths, flagged, total = [], 0, 0
    for total, report in enumerate(check_rows(checkpoint, setup, rows), 1):
        findings, over = (
            [*report.general, *report.findings],
            (report.tokens or 0) > (arguments.max_tokens or sys.maxsize),
        )
        lengths += [] if report.tokens is None else [report.tokens]
        flagged += bool(findings or over)
        if arguments.json:
            print(
                json.dumps(
                    {
                        "row": total,
                        "tokens": report.tokens,
                        "over": over,
                        "findings": [f.as_json() for f in findings],
                    }
                )
            )
        else:
            for line in [*findings, *[f"{report.tokens or 0:,} tokens, over the budget"] * over]:
                print(harmless(f"row {total}: {line}"))
    terminal.tell(
        f"{counted(total, 'row')}, {flagged:,} with findings. {sum(lengths):,} tokens; "
        f"the longest row has {max(lengths, default=0):,}."
    )
    return int(flagged > 0)


def run(arguments: argparse.Namespace) -> int:
    checkpoint, path = terminal.open_tokenizer(arguments), arguments.path or arguments.file
    name = path.name if path else "Standard input"
    rows = conversations.rows_in(files.lines(terminal.read_input(None, path)), name)
    setup = Setup(
        _template(checkpoint, arguments.template),
        dict(map(_variable, arguments.var)),
        arguments.plain_content,
    )
    setup.template_for(checkpoint, tools=False)  # Having none is refused once, not for every row.
    if arguments.all:
        return _check_all(checkpoint, setup, rows, arguments)
    conversation = conversations.row_at(rows, arguments.row - 1, name).conversation()
    if arguments.generation_prompt is not None:
        conversation = replace(conversation, add_generation_prompt=arguments.generation_prompt)
    prompt = setup.prompt(checkpoint, conversation)
    findings, ids = diagnose(prompt), prompt.encoding.ids.tolist()
    if arguments.json:
        fields = {"version": 1, "template": prompt.template.source, "text": prompt.text, "ids": ids}
        fields |= {"mask": prompt.mask.astype(int).tolist(), "mask_is_inferred": prompt.mask_is_inferred}
        print(
            json.dumps(
                fields
                | {
                    "origins": prompt.origins.tolist(),
                    "findings": [finding.as_json() for finding in findings],
                }
            )
        )
    else:
        terminal.write_exactly(to_bytes(" ".join(map(str, ids)) + "\n" if arguments.ids else prompt.text))
        terminal.tell(f"{prompt.describe()} Template: {prompt.template.source}.")
        for finding in findings:
            terminal.tell(str(finding))
    return int(bool(problems_among(findings)))

"""Show what a model sees of a conversation, or check every row of a data set."""

import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from inspector import limits
from inspector.chat import built_in, conversations
from inspector.chat.conversations import DataRow
from inspector.chat.prompt import Prompt
from inspector.chat.setup import Setup
from inspector.checkpoint.whole import Checkpoint
from inspector.checks.prompts import diagnose
from inspector.checks.rows import check_rows
from inspector.cli import terminal
from inspector.display import counted, harmless, quoted
from inspector.engine.text import to_bytes
from inspector.errors import InspectorError
from inspector.findings import problems_among
from inspector.formats.templates import ChatTemplate, read_template


def add_template_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--template",
        help=f"a .jinja file, one of the tokenizer's named templates, or {', '.join(built_in.NAMES)}",
    )
    add("--plain-content", action="store_true", help="keep text in messages from becoming special tokens")
    add(
        "--var",
        action="append",
        default=[],
        metavar="NAME=JSON",
        help="a variable for the template; repeat for more",
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    terminal.add_tokenizer_arguments(parser)
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "path",
        nargs="?",
        type=Path,
        metavar="FILE",
        help="JSON, JSON Lines, Parquet … (default: standard input)",
    )
    source.add_argument("-f", "--file", type=Path, help="the same, as an option")
    add_template_arguments(parser)
    add("--row", type=int, default=1, metavar="N", help="the row to show, counted from 1")
    add("--all", action="store_true", help="check every row instead, and list the findings")
    add("--max-tokens", type=int, metavar="N", help="with --all, also list the rows that are longer")
    add(
        "--generation-prompt",
        action=argparse.BooleanOptionalAction,
        help="default: unless the last message is a reply",
    )
    add(
        "--continue-final-message",
        action="store_true",
        help="stop inside the last message, for the model to go on with it",
    )
    add("--continue-field", metavar="NAME", help="the same, for a field such as reasoning_content")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--ids", action="store_true", help="print the IDs, separated by spaces")
    output.add_argument("--json", action="store_true", help="print the text, IDs, mask, origins and findings")
    output.add_argument(
        "--ollama-template", action="store_true", help="print an Ollama model's Go template instead"
    )


def template_named(checkpoint: Checkpoint, name: str | None) -> ChatTemplate | None:
    """Find the template that is meant: one of the tokenizer's own, or else a file, or else a built-in one."""
    if name is None or name in checkpoint.templates:
        return checkpoint.templates.get(name or "")
    if Path(name).exists():
        return read_template(Path(name))
    if known := built_in.named(name):
        return built_in.read(known)
    choices = ", ".join([*checkpoint.templates, *built_in.NAMES])
    raise InspectorError(
        f"--template {name} is no file, and no template's name. Give a file, or one of {choices}."
    )


def _variable(assignment: str) -> tuple[str, object]:
    """Read NAME=VALUE. The value is JSON, Python's True or False, or else plain text."""
    name, equals, value = assignment.partition("=")
    if not equals:
        raise InspectorError(f"--var {assignment} has no value. Write it like enable_thinking=false.")
    too_deep = InspectorError(f"--var {name} nests more than {limits.NESTING} deep. Give a flatter value.")
    try:
        parsed = json.loads(value.lower() if value in ("True", "False") else value)
    except ValueError:
        return name, value
    except RecursionError:
        raise too_deep from None
    if conversations.nesting(parsed) > limits.NESTING:
        raise too_deep
    return name, parsed


def variables_in(assignments: list[str]) -> dict[str, object]:
    return dict(map(_variable, assignments))


def _check_all(
    checkpoint: Checkpoint, setup: Setup, rows: Iterator[DataRow], arguments: argparse.Namespace
) -> int:
    limit = arguments.max_tokens or sys.maxsize
    lengths = []
    flagged = 0
    for number, report in enumerate(check_rows(checkpoint, setup, rows), 1):
        findings = [*report.general, *report.findings]
        length = report.tokens or 0  # A row that cannot be rendered has none.
        is_over = length > limit
        lengths.append(length)
        if findings or is_over:
            flagged += 1
        if arguments.json:
            listed = [finding.as_json() for finding in findings]
            print(json.dumps({"row": number, "tokens": report.tokens, "over": is_over, "findings": listed}))
            continue
        for finding in findings:
            print(harmless(f"row {number}: {finding}"))
        if is_over:
            print(f"row {number}: {length:,} tokens, over the budget")
    terminal.tell(
        f"{counted(len(lengths), 'row')}, {flagged:,} with findings. {sum(lengths):,} tokens; "
        f"the longest row has {max(lengths, default=0):,}."
    )
    return 1 if flagged else 0


def _telling_of_pairs(rows: Iterator[DataRow]) -> Iterator[DataRow]:
    for row in rows:
        if row.record.number == 1:
            with suppress(InspectorError):
                if isinstance(value := row.record.value, dict) and "rejected" in value:
                    terminal.tell(
                        "Note: the rejected side is left out here. `token-inspector data` checks both."
                    )
        yield row


def _show(prompt: Prompt, arguments: argparse.Namespace) -> int:
    findings = diagnose(prompt)
    ids = prompt.encoding.ids.tolist()
    if arguments.json:
        fields = {
            "version": 1,
            "template": prompt.template.source,
            "text": prompt.text,
            "ids": ids,
            "mask": prompt.mask.astype(int).tolist(),
            "mask_is_inferred": prompt.mask_is_inferred,
            "origins": prompt.origins.tolist(),
            "findings": [finding.as_json() for finding in findings],
        }
        print(json.dumps(fields))
    else:
        output = " ".join(map(str, ids)) + "\n" if arguments.ids else prompt.text
        terminal.write_exactly(to_bytes(output))
        terminal.tell(f"{prompt.describe()} Template: {prompt.template.source}.")
        for finding in findings:
            terminal.tell(str(finding))
    return 1 if problems_among(findings) else 0


def _show_ollama_template(checkpoint: Checkpoint) -> int:
    settings = checkpoint.ollama
    if settings is None:
        raise InspectorError(f"{checkpoint.name} is not one of Ollama's models. Name one as ollama:MODEL.")
    if not settings.template:
        raise InspectorError(f"Ollama has no Go template for {checkpoint.name}. Leave --ollama-template out.")
    terminal.write_exactly(to_bytes(settings.template))
    terminal.tell(f"Stop strings: {', '.join(map(quoted, settings.stop_strings)) or 'none'}.")
    return 0


def _tell_of_ollama(checkpoint: Checkpoint, template: ChatTemplate | None) -> None:
    if settings := checkpoint.ollama:
        caveat = settings.caveat(checkpoint.templates, template)
        terminal.tell(f"{caveat} --ollama-template prints the Go one." if settings.template else caveat)


def run(arguments: argparse.Namespace) -> int:
    checkpoint = terminal.open_tokenizer(arguments)
    if arguments.ollama_template:
        return _show_ollama_template(checkpoint)
    path = arguments.path or arguments.file
    name = path.name if path else "Standard input"
    if path and str(path) != "-":
        rows = conversations.rows_of(path)
    else:
        rows = conversations.rows_in(terminal.read_input(None, None), name)
    rows = _telling_of_pairs(rows)
    template = template_named(checkpoint, arguments.template)
    _tell_of_ollama(checkpoint, template)
    variables = variables_in(arguments.var)
    continued = arguments.continue_field or arguments.continue_final_message
    if continued and arguments.generation_prompt:
        raise InspectorError(
            "--generation-prompt starts a new message, so the final message cannot be continued too. Give only one."
        )
    setup = Setup(
        template,
        variables,
        plain_content=arguments.plain_content,
        add_generation_prompt=arguments.generation_prompt,
        continue_final_message=continued,
    )
    setup.template_for(checkpoint, tools=False)  # Having none is refused once, not for every row.
    if arguments.all:
        return _check_all(checkpoint, setup, rows, arguments)
    conversation = conversations.row_at(rows, arguments.row - 1, name).conversation()
    return _show(setup.prompt(checkpoint, conversation), arguments)

"""Check a fine-tuning data set: what each row trains on, and which rows would do harm."""

import argparse
import json
import sys
from pathlib import Path

from inspector import outputs
from inspector.analysis.plots import figure_ending
from inspector.chat.setup import Setup
from inspector.cli import chat, terminal
from inspector.dataset import checking
from inspector.dataset.examining import SIDE_NAMES
from inspector.dataset.exporting import CHOICES, Export, export_rows
from inspector.dataset.report import Report
from inspector.dataset.samples import Sample
from inspector.dataset.shapes import FIELDS
from inspector.dataset.source import DataSet
from inspector.dataset.token_files import RAW_TYPES
from inspector.display import counted, harmless, listed
from inspector.engine.arrays import runs
from inspector.errors import InspectorError
from inspector.findings import problems_among


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "paths",
        nargs="*",
        metavar="PATH",
        help="files, folders or globs (default: rows on standard input, as JSON or as Python prints them)",
    )
    terminal.add_tokenizer_arguments(parser)
    chat.add_template_arguments(parser)
    add("--max-tokens", type=int, metavar="N", help="the length at which the trainer cuts a row")
    add(
        "--field",
        action="append",
        default=[],
        metavar="USE=COLUMN",
        help=f"a column with another name; repeat for more. The uses: {', '.join(FIELDS)}",
    )
    add("--encoding", help='for files that are not UTF-8: an encoding such as cp1252, or "bytes"')
    add(
        "--no-header",
        action="store_true",
        help='a table has no header, so its columns are "column 1" and so on',
    )
    add("--dtype", choices=RAW_TYPES, help="the type of the IDs in a .bin file (default: by their values)")
    add("--row", type=int, metavar="N", help="show this row, with what is trained on between ⟦ and ⟧")
    add("-o", "--output", type=Path, metavar="FILE", help="write rows to a .jsonl or .parquet file")
    add("--rows", choices=CHOICES, help="with -o: the good ones (the default), or the rest with reasons")
    add("--tokenized", action="store_true", help="with -o: write input_ids and labels")
    add("--figure", type=Path, metavar="FILE", help="save the histogram of lengths as .svg, .pdf or .png")
    add("--force", action="store_true", help="replace a file that is already there")
    add("--json", action="store_true", help="print the report, or the row, as JSON")


def _field(assignment: str) -> tuple[str, str]:
    use, equals, column = assignment.partition("=")
    if not equals:
        raise InspectorError(
            f"--field {assignment} does not say what the column holds. Write it like text={use}."
        )
    return use, column


def _data_set(arguments: argparse.Namespace) -> DataSet:
    checkpoint = terminal.open_tokenizer(arguments)
    paths = tuple(path for path in arguments.paths if path != "-")
    is_piped = not paths or "-" in arguments.paths
    setup = Setup(
        chat.template_named(checkpoint, arguments.template),
        chat.variables_in(arguments.var),
        plain_content=arguments.plain_content,
    )
    return DataSet(
        checkpoint=checkpoint,
        setup=setup,
        paths=paths,
        pasted="".join(terminal.read_input(None, None)) if is_piped else "",
        fields=dict(map(_field, arguments.field)),
        encoding=arguments.encoding,
        header=not arguments.no_header,
        dtype=arguments.dtype,
    )


def _planned_export(arguments: argparse.Namespace) -> Export | None:
    """Refuse what is wrong with the outputs now, and not after a long check."""
    if (arguments.rows or arguments.tokenized) and not arguments.output:
        raise InspectorError("--rows and --tokenized choose what is written. Add -o FILE.")
    if arguments.figure:
        figure_ending(arguments.figure)
    targets = [path for path in (arguments.output, arguments.figure) if path]
    outputs.refuse_inputs(targets, map(Path, arguments.paths))
    terminal.refuse_to_replace(targets, arguments.force)
    if not arguments.output:
        return None
    export = Export(
        path=arguments.output,
        rows=arguments.rows or "good",
        tokenized=arguments.tokenized,
        limit=arguments.max_tokens,
    )
    export.check()
    return export


def _print_json(report: Report, limit: int | None) -> None:
    fields = {
        "version": 1,
        "shape": report.shape,
        "max_tokens": limit,
        **report.totals(limit)._asdict(),
        "percentiles": report.percentiles(),
        "findings": [each.as_json() for each in report.findings(limit)],
        "general_findings": [each.as_json() for each in report.general],
        "notes": report.notes,
    }
    print(json.dumps(fields))


def _print_report(report: Report, limit: int | None) -> None:
    totals = report.totals(limit)
    lines = [
        f"{counted(totals.rows, 'row')} ({report.shape or 'no known shape'}): "
        f"{totals.good:,} good, {totals.rows - totals.good:,} rejected.",
        f"{counted(totals.tokens, 'token')}, {totals.trained_tokens:,} of them trained on.",
    ]
    if percentiles := report.percentiles():
        lengths = ", ".join(f"{share}% within {length:,}" for share, length in percentiles.items())
        lines.append(f"Lengths: {lengths}.")
    if limit:
        lines.append(report.describe_limit(limit))
    if report.general:
        lines += ["", "The template and the tokenizer:", *(f"  {each}" for each in report.general)]
    for each in report.findings(limit):
        numbers = listed([str(number) for number in each.rows[:6]])
        if len(each.rows) > 6:
            numbers = f"{', '.join(map(str, each.rows[:6]))} …"
        lines += ["", f"{each.severity} [{each.code}] in {counted(len(each.rows), 'row')}: {numbers}"]
        lines.append(f"  {each.where}: {each.effect} {each.remedy}".rstrip())
    print(harmless("\n".join(lines)))


def _with_mask_shown(sample: Sample) -> str:
    assert sample.spans is not None
    parts = []
    shown = 0
    for first, last in zip(*runs(sample.mask), strict=True):
        start = max(int(sample.spans[first, 0]), shown)
        end = int(sample.spans[last - 1, 1])
        parts += [sample.text[shown:start], "⟦", sample.text[start:end], "⟧"]
        shown = end
    return "".join([*parts, sample.text[shown:]])


def _print_row(data: DataSet, report: Report, arguments: argparse.Namespace) -> int:
    row = checking.RowViewer(data, report).row(arguments.row)
    findings = checking.all_findings(row, report, arguments.row, arguments.max_tokens)
    if arguments.json:
        sides = [
            {"text": each.text, "ids": each.ids.tolist(), "mask": each.mask.astype(int).tolist()}
            for each in row.samples
        ]
        listed_findings = [each.as_json() for each in findings]
        fields = {"row": arguments.row, "shape": row.shape, "sides": sides, "findings": listed_findings}
        print(json.dumps({"version": 1, **fields}))
    else:
        for name, sample in zip(SIDE_NAMES, row.samples, strict=False):
            if len(row.samples) > 1:
                print(f"{name}:")
            print(harmless(_with_mask_shown(sample)))
        for each in findings:
            terminal.tell(str(each))
    return 1 if problems_among(findings) else 0


def _save_figure(data: DataSet, report: Report, path: Path, limit: int | None) -> None:
    from inspector.gui import headless  # Qt is slow to import

    outputs.refuse_inputs(
        [path], [*(file.path for file in report.files if file.path), *data.checkpoint.files]
    )
    outputs.write_files({path: headless.chart_file(report.histogram(limit), figure_ending(path))})


def run(arguments: argparse.Namespace) -> int:
    limit = arguments.max_tokens
    checking.check_limit(limit)
    if arguments.row is not None and not 1 <= arguments.row <= sys.maxsize:
        raise InspectorError(f"There is no row {arguments.row:,}. Rows count from 1.")
    export = _planned_export(arguments)
    data = _data_set(arguments)
    # One row needs only those before it, to know whether it is a copy.
    last_row = None if export or arguments.figure else arguments.row
    report = terminal.with_bars(checking.report_on(data, last_row))
    for note in report.notes:
        terminal.tell(f"Note: {note}")
    if export:
        terminal.tell(terminal.with_bars(export_rows(data, report, export)).describe())
    if arguments.figure:
        _save_figure(data, report, arguments.figure, limit)
    if arguments.row is not None:
        return _print_row(data, report, arguments)
    if arguments.json:
        _print_json(report, limit)
    else:
        _print_report(report, limit)
    return 0 if report.good(limit).all() and not problems_among(report.general) else 1

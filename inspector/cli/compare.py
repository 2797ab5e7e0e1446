"""Say whether tokenizers are the same, or compare them on a text or on files. Exit with 1 on a difference."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any

from inspector import outputs
from inspector.analysis.comparing.figures import MEASURES, as_csv
from inspector.analysis.comparing.on_corpus import figures_for
from inspector.analysis.comparing.on_text import check_count, compare_in_steps
from inspector.analysis.comparing.sameness import are_they_the_same
from inspector.checkpoint.whole import Checkpoint
from inspector.cli import terminal
from inspector.corpus.reading import Corpus, files_of
from inspector.display import harmless, quoted
from inspector.errors import InspectorError
from inspector.library import baselines
from inspector.progress import finish

_DIFFERENCES_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("sources", nargs="*", metavar="TOKENIZER", help="two to six files, folders or names")
    add("-t", "--tokenizer", action="append", default=[], help="the same, as an option; repeat for more")
    terminal.add_preset_argument(parser)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--text", help="compare them on this text")
    source.add_argument(
        "-f", "--file", type=Path, help="compare them on this file's text; - is standard input"
    )
    source.add_argument("--corpus", nargs="+", metavar="PATH", help="measure them on files, folders or globs")
    add("--width", type=int, metavar="D", help="with a text: also show what each costs a model of this width")
    add(
        "--by",
        choices=("file", "folder"),
        default="file",
        help="with --corpus: what a row is (default: file)",
    )
    add("--relative-to", metavar="ROW", help="with --corpus: the row that costs are measured against")
    add("--csv", type=Path, metavar="FILE", help="with --corpus: also save the table")
    add("--force", action="store_true", help="replace a file that is already there")
    terminal.add_corpus_arguments(parser)
    add("--json", action="store_true", help="print the result as JSON")


def _print_json(**fields: Any) -> None:
    print(json.dumps({"version": 1, **fields}))


def _sameness(checkpoints: Sequence[Checkpoint], arguments: argparse.Namespace) -> int:
    verdicts = [finish(are_they_the_same(checkpoints[0], other)) for other in checkpoints[1:]]
    same = all(verdict.same for verdict in verdicts)
    if arguments.json:
        _print_json(
            same=same,
            pairs=[
                asdict(each) | {"same": each.same, "aspects": [aspect._asdict() for aspect in each.aspects]}
                for each in verdicts
            ],
        )
        return int(not same)
    for verdict in verdicts:
        print(harmless(f"{' and '.join(verdict.names)} {'are the same' if verdict.same else 'differ'}."))
        for assumption in verdict.assumptions:
            print(harmless(f"  Assumed for {assumption}"))
        for name, is_same, detail in verdict.aspects:
            print(
                harmless(
                    f"  {name:<15} {'same' if is_same else 'DIFFER':<7} {detail}".replace(
                        "\n", "\n" + " " * 26
                    ).rstrip()
                )
            )
    return int(not same)


def _on_text(checkpoints: Sequence[Checkpoint], text: str, arguments: argparse.Namespace) -> int:
    comparison = finish(compare_in_steps(checkpoints, text))
    costs = (
        [cost.record(arguments.width) for cost in finish(baselines.beside(checkpoints, text))]
        if arguments.width
        else []
    )
    if arguments.json:
        results = [
            {"name": name, "count": len(each), "ids": each.ids.tolist()}
            for name, each in zip(comparison.names, comparison.encodings, strict=True)
        ]
        _print_json(
            same=comparison.same,
            tokenizers=results,
            differences=list(map(asdict, comparison.differences)),
            costs=costs,
        )
        return int(not comparison.same)
    if costs:
        numbers = (
            [cell if isinstance(cell, str) else f"{cell:,}" for cell in cost.values()] for cost in costs
        )
        terminal.print_table([("Tokenizer", "V", "V × d", "T", "T²"), *numbers])
    else:
        terminal.print_table(
            [
                ("Tokenizer", "Tokens"),
                *(
                    (name, f"{count:,}")
                    for name, count in zip(comparison.names, comparison.counts, strict=True)
                ),
            ]
        )
    differences = comparison.differences_in(0, len(text))
    for each in islice(differences, _DIFFERENCES_SHOWN):
        print(
            harmless(
                f"{each.start}-{each.end} {quoted(text[each.start : each.end])}: {each.stage}. {each.reason}"
            )
        )
    if next(differences, None):
        print("There are more differences; --json lists them all.")
    print("The IDs are the same." if comparison.same else "The IDs differ.")
    return int(not comparison.same)


def _on_corpus(checkpoints: Sequence[Checkpoint], arguments: argparse.Namespace) -> int:
    corpus = Corpus(tuple(arguments.corpus), (), arguments.field, arguments.encoding)
    if arguments.csv:
        tokenizer_files = [path for checkpoint in checkpoints for path in checkpoint.files]
        outputs.refuse_inputs([arguments.csv], [*files_of(corpus), *tokenizer_files])
        terminal.refuse_to_replace([arguments.csv], arguments.force)
    figures = terminal.with_bars(figures_for(checkpoints, corpus, by_folder=arguments.by == "folder"))
    terminal.tell_reading(figures.reading, arguments.field)
    records = list(figures.records(base := figures.base_row(arguments.relative_to)))
    if arguments.csv:
        outputs.write_files({arguments.csv: as_csv(records)})
    if arguments.json:
        _print_json(relative_to=figures.rows[base].name, rows=records)
    else:
        cells = (
            [str(each["row"]), str(each["tokenizer"]), *(format(each[m.key], m.format) for m in MEASURES)]
            for each in records
        )
        terminal.print_table(
            [["Row", "Tokenizer", *(measure.title for measure in MEASURES)], *cells], texts=2
        )
    return 0


def run(arguments: argparse.Namespace) -> int:
    sources, has_text = (
        [*arguments.sources, *arguments.tokenizer],
        arguments.text is not None or arguments.file,
    )
    if not (arguments.corpus and len(sources) == 1):
        check_count(len(sources))
    if (arguments.csv or arguments.relative_to) and not arguments.corpus:
        raise InspectorError(
            "--csv and --relative-to are for the figures on files. Add --corpus, or use --json."
        )
    if arguments.width is not None and not (has_text and arguments.width > 0):
        raise InspectorError("--width needs a number above 0, and a text to measure: add --text or -f.")
    text = "".join(terminal.read_input(arguments.text, arguments.file)) if has_text else None
    checkpoints = [terminal.read_tokenizer(source, arguments.preset, text=text) for source in sources]
    if arguments.corpus:
        return _on_corpus(checkpoints, arguments)
    return _sameness(checkpoints, arguments) if text is None else _on_text(checkpoints, text, arguments)

"""Say whether tokenizers are the same, or compare them on a text or on files. Exit with 1 on a difference."""

import argparse
import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import chain, islice
from pathlib import Path
from typing import Any

from inspector import outputs
from inspector.analysis.auditing.charts import DISTRIBUTIONS, named_plot
from inspector.analysis.auditing.measures import FERTILITY
from inspector.analysis.comparing.figures import COST_FORMAT, cost_of, measures_at
from inspector.analysis.comparing.on_corpus import figures_for
from inspector.analysis.comparing.on_text import Comparison, check_count, compare_in_steps
from inspector.analysis.comparing.sameness import Verdict, are_they_the_same, headline
from inspector.analysis.plots import figure_ending
from inspector.analysis.table_files import records_file
from inspector.checkpoint.whole import Checkpoint
from inspector.cli import terminal
from inspector.cli.figure_table import print_figures
from inspector.corpus.reading import files_of
from inspector.display import harmless, quoted
from inspector.engine.losses import describe_loss
from inspector.errors import InspectorError
from inspector.formats.presets import source_and_preset
from inspector.library import baselines
from inspector.progress import finish

_DIFFERENCES_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "sources",
        nargs="*",
        metavar="TOKENIZER",
        help="two to six files, folders or names; transformers:FOLDER is a folder as AutoTokenizer reads it",
    )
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
    add(
        "--csv",
        type=Path,
        metavar="FILE",
        help="with --corpus: also save the table; as Markdown or LaTeX if FILE ends in .md or .tex",
    )
    add(
        "--figure",
        type=Path,
        metavar="FILE",
        help="also save an .svg, .pdf or .png: a chart with --corpus, and the tokens side by side with a text",
    )
    charted = [*(measure.key for measure in measures_at(price=1)), *DISTRIBUTIONS]
    add(
        "--measure",
        choices=charted,
        metavar="NAME",
        help=f"with --corpus: what --figure charts (default: fertility). One of {', '.join(charted)}",
    )
    add("--price", type=float, help="also show the cost, at this price per million tokens")
    add("--force", action="store_true", help="replace a file that is already there")
    terminal.add_corpus_arguments(parser)
    terminal.add_scheduler_argument(parser)
    add("--json", action="store_true", help="print the result as JSON")


def _print_json(**fields: Any) -> None:
    print(json.dumps({"version": 1, **fields}))


def _verdict_as_json(verdict: Verdict) -> dict[str, Any]:
    aspects = [aspect._asdict() for aspect in verdict.aspects]
    return asdict(verdict) | {"same": verdict.same, "aspects": aspects}


def _print_verdict(verdict: Verdict) -> None:
    print(harmless(f"{headline(verdict)}."))
    for assumption in verdict.assumptions:
        print(harmless(f"  Assumed for {assumption}"))
    for aspect in verdict.aspects:
        answer = "same" if aspect.same else "DIFFER"
        columns = f"  {aspect.name:<15} {answer:<7} "
        detail = aspect.detail.replace("\n", "\n" + " " * len(columns))
        print(harmless((columns + detail).rstrip()))
        for line in aspect.diff:
            print("    " + "\t".join(map(harmless, line.split("\t"))))


def _sameness(checkpoints: Sequence[Checkpoint], arguments: argparse.Namespace) -> int:
    verdicts = [finish(are_they_the_same(checkpoints[0], other)) for other in checkpoints[1:]]
    same = all(verdict.same for verdict in verdicts)
    if arguments.json:
        _print_json(same=same, pairs=[_verdict_as_json(verdict) for verdict in verdicts])
    else:
        for verdict in verdicts:
            _print_verdict(verdict)
    return 0 if same else 1


def _print_counts(comparison: Comparison, price: float | None) -> None:
    rows = [["Tokenizer", "Tokens"] if price is None else ["Tokenizer", "Tokens", "Cost"]]
    for name, count in zip(comparison.names, comparison.counts, strict=True):
        rows.append([name, f"{count:,}"])
        if price is not None:
            rows[-1].append(format(cost_of(count, price), COST_FORMAT))
    terminal.print_table(rows)


def _print_losses(comparison: Comparison) -> None:
    for name, lost in zip(comparison.names, comparison.lost_shares, strict=True):
        if lost:
            print(harmless(f"{name}: {describe_loss(lost)}, by characters. That flatters its count."))


def _print_costs(costs: list[dict[str, str | float]]) -> None:
    counts = ("vocabulary", "embedding_parameters", "tokens", "attention_pairs")
    rows = ([str(cost["tokenizer"]), *(f"{cost[key]:,}" for key in counts)] for cost in costs)
    terminal.print_table([("Tokenizer", "V", "V × d", "T", "T²"), *rows])


def _print_differences(comparison: Comparison) -> None:
    differences = comparison.differences_in(0, len(comparison.text))
    for each in islice(differences, _DIFFERENCES_SHOWN):
        excerpt = quoted(comparison.text[each.start : each.end])
        print(harmless(f"{each.start}-{each.end} {excerpt}: {each.stage}. {each.reason}"))
    if next(differences, None):
        print("There are more differences; --json lists them all.")
    print("The IDs are the same." if comparison.same else "The IDs differ.")


def _check_outputs(
    checkpoints: Sequence[Checkpoint], text_files: Iterable[Path], arguments: argparse.Namespace
) -> None:
    targets = [path for path in (arguments.csv, arguments.figure) if path]
    tokenizer_files = [path for checkpoint in checkpoints for path in checkpoint.files]
    outputs.refuse_inputs(targets, chain(text_files, tokenizer_files))
    terminal.refuse_to_replace(targets, arguments.force)


def _on_text(checkpoints: Sequence[Checkpoint], text: str, arguments: argparse.Namespace) -> int:
    _check_outputs(checkpoints, [arguments.file] if arguments.file else [], arguments)
    comparison = finish(compare_in_steps(checkpoints, text))
    if arguments.figure:
        from inspector.gui import headless  # Qt is slow to import.

        content = headless.lanes_file(comparison, checkpoints, figure_ending(arguments.figure))
        outputs.write_files({arguments.figure: content})
    costs = []
    if arguments.width:
        costs = [cost.record(arguments.width) for cost in finish(baselines.beside(checkpoints, text))]
    if arguments.json:
        results: list[dict[str, Any]] = [
            {"name": name, "count": len(encoding), "ids": encoding.ids.tolist(), "lost_share": lost}
            for name, encoding, lost in zip(
                comparison.names, comparison.encodings, comparison.lost_shares, strict=True
            )
        ]
        if arguments.price is not None:
            for result, count in zip(results, comparison.counts, strict=True):
                result["cost"] = cost_of(count, arguments.price)
        differences = [asdict(difference) for difference in comparison.differences]
        _print_json(same=comparison.same, tokenizers=results, differences=differences, costs=costs)
    else:
        if costs:
            _print_costs(costs)
        if arguments.price is not None or not costs:
            _print_counts(comparison, arguments.price)
        _print_losses(comparison)
        _print_differences(comparison)
    return 0 if comparison.same else 1


def _on_corpus(checkpoints: Sequence[Checkpoint], arguments: argparse.Namespace) -> int:
    corpus = terminal.corpus_of(arguments, arguments.corpus)
    _check_outputs(checkpoints, files_of(corpus), arguments)
    figures = terminal.with_bars(figures_for(checkpoints, corpus, by_folder=arguments.by == "folder"))
    terminal.tell_reading(figures.reading, arguments.field)
    base = figures.base_row(arguments.relative_to)
    measures = measures_at(arguments.price)
    records = list(figures.records(base, measures))
    contents = {}
    if arguments.csv:
        contents[arguments.csv] = records_file(records, arguments.csv)
    if arguments.figure:
        from inspector.gui import headless  # Qt is slow to import.

        plot = named_plot(figures, arguments.measure or FERTILITY.key, measures, base)
        contents[arguments.figure] = headless.chart_file(plot, figure_ending(arguments.figure))
    outputs.write_files(contents)
    if arguments.json:
        summaries = [figures.summary(lane, base, measures) for lane in range(len(checkpoints))]
        _print_json(relative_to=figures.rows[base].name, rows=records, summaries=summaries)
    else:
        print_figures(figures, measures, base)
    return 0


def _check_figure_and_price(arguments: argparse.Namespace, *, has_text: bool) -> None:
    if (arguments.figure or arguments.price is not None) and not (has_text or arguments.corpus):
        raise InspectorError("--figure and --price need something to measure: add --text, -f or --corpus.")
    if arguments.price is not None and not 0 <= arguments.price < math.inf:
        raise InspectorError("--price is what a million tokens cost: a number from 0 up, such as 2.50.")
    if arguments.measure and not (arguments.figure and arguments.corpus):
        raise InspectorError("--measure chooses what a chart of files shows. It needs --corpus and --figure.")
    if arguments.measure == "cost" and arguments.price is None:
        raise InspectorError("--measure cost needs the price per million tokens: add --price.")
    if arguments.figure:
        figure_ending(arguments.figure)
        if arguments.figure == arguments.csv:
            raise InspectorError(
                f"--csv and --figure both name {arguments.csv}. Give each a file of its own."
            )


def run(arguments: argparse.Namespace) -> int:
    sources = [*arguments.sources, *arguments.tokenizer]
    has_text = arguments.text is not None or arguments.file
    if not (arguments.corpus and len(sources) == 1):  # One tokenizer alone can be measured on files.
        check_count(len(sources))
    if arguments.scheduler and not arguments.corpus:
        raise InspectorError("--scheduler is for the figures on files. Add --corpus, or leave it out.")
    if (arguments.csv or arguments.relative_to) and not arguments.corpus:
        raise InspectorError(
            "--csv and --relative-to are for the figures on files. Add --corpus, or use --json."
        )
    if arguments.width is not None and not (has_text and arguments.width > 0):
        raise InspectorError("--width needs a number above 0, and a text to measure: add --text or -f.")
    _check_figure_and_price(arguments, has_text=bool(has_text))
    text = terminal.read_whole_input(arguments.text, arguments.file) if has_text else None
    entries = [source_and_preset(source, arguments.preset) for source in sources]
    checkpoints = [terminal.read_tokenizer(source, preset, text=text) for source, preset in entries]
    if arguments.corpus:
        return _on_corpus(checkpoints, arguments)
    if text is None:
        return _sameness(checkpoints, arguments)
    return _on_text(checkpoints, text, arguments)

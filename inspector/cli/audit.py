"""Measure how well a vocabulary fits a corpus: each token's count, the worst words, and what is lost."""

import argparse
import json
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from inspector import outputs
from inspector.analysis.auditing.audit import LISTED_WORDS, CharacterCount, CorpusAudit, audit_in_steps
from inspector.analysis.auditing.charts import AUDIT_PLOTS, DISTRIBUTIONS, named_plot
from inspector.analysis.auditing.measures import FERTILITY, MAIN_MEASURES, MEASURES
from inspector.analysis.auditing.words import WordCost
from inspector.analysis.plots import figure_ending
from inspector.analysis.table_files import records_file
from inspector.cli import terminal
from inspector.cli.figure_table import print_figures
from inspector.corpus.reading import files_of
from inspector.display import counted, text_label
from inspector.errors import InspectorError

_DEFAULT_TOP = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="files, folders or globs")
    terminal.add_tokenizer_arguments(parser)
    terminal.add_corpus_arguments(parser)
    terminal.add_scheduler_argument(parser)
    add("--by", choices=("file", "folder"), default="file", help="what a row is (default: file)")
    add(
        "--relative-to", metavar="ROW", help="the row that relative_cost is measured against, in JSON and CSV"
    )
    add("--top", type=int, metavar="N", help=f"how many lines each list prints (default: {_DEFAULT_TOP})")
    add(
        "--csv",
        type=Path,
        metavar="FILE",
        help="also save every measure of each row; as Markdown or LaTeX if FILE ends in .md or .tex",
    )
    add("--figure", type=Path, metavar="FILE", help="also save a chart as .svg, .pdf or .png")
    charted = [*(measure.key for measure in MEASURES), *DISTRIBUTIONS, *AUDIT_PLOTS]
    add(
        "--measure",
        choices=charted,
        metavar="NAME",
        help=f"what --figure charts (default: fertility). One of {', '.join(charted)}",
    )
    add("--force", action="store_true", help="replace a file that is already there")
    add("--json", action="store_true", help="print the whole result as JSON, with every token's count")


def _print_list(title: str, heading: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    if rows:
        print(f"\n{title}")
        terminal.print_table([heading, *rows])


def _print_words(title: str, words: Sequence[WordCost]) -> None:
    rows = [
        [text_label(each.word), f"{each.occurrences:,}", f"{each.tokens_each:.1f}", f"{each.extra_tokens:,}"]
        for each in words
    ]
    _print_list(title, ["Word", "Count", "Tokens", "Extra tokens"], rows)


def _print_characters(title: str, characters: Sequence[CharacterCount]) -> None:
    rows = [
        [text_label(character), f"U+{ord(character):04X}", f"{count:,}"] for character, count in characters
    ]
    _print_list(title, ["Character", "Code point", "Count"], rows)


def _print_audit(audit: CorpusAudit, base: int, top: int) -> None:
    print_figures(audit.figures, MAIN_MEASURES, base)
    print(
        f"\n{counted(audit.whole.tokens, 'token')}. {len(audit.unused):,} of the vocabulary's "
        f"{len(audit.vocabulary):,} never occur, and the commonest {audit.size_covering(0.99):,} cover 99%."
    )
    _print_words("The words that split worst", audit.worst_words[:top])
    _print_words("The words that cost most", audit.costliest_words[:top])
    if note := audit.words_note():
        print(note)
    _print_characters("Lost characters", audit.lost[:top])
    _print_characters("Byte-fallback characters", audit.fallback[:top])
    _print_characters("Split characters", audit.split[:top])
    shares = [[each.script, f"{each.vocabulary:.1%}", f"{each.corpus:.1%}"] for each in audit.scripts[:top]]
    _print_list("Share by script", ["Script", "Vocabulary", "Corpus"], shares)


def _check_options(arguments: argparse.Namespace) -> None:
    if arguments.top is not None and arguments.json:
        raise InspectorError("--top shortens the printed lists, and --json gives them whole. Leave one out.")
    if arguments.top is not None and not 0 <= arguments.top <= LISTED_WORDS:
        raise InspectorError(f"--top needs a number from 0 to {LISTED_WORDS:,}.")
    if arguments.measure and not arguments.figure:
        raise InspectorError(
            "--measure chooses what a chart shows. Add --figure, with the file to draw it in."
        )
    if arguments.relative_to and not (
        arguments.json or arguments.csv or arguments.measure == "relative_cost"
    ):
        raise InspectorError(
            "--relative-to is for relative_cost. Add --json, --csv or --measure relative_cost."
        )
    if arguments.figure:
        figure_ending(arguments.figure)
        if arguments.figure == arguments.csv:
            raise InspectorError(
                f"--csv and --figure both name {arguments.csv}. Give each a file of its own."
            )


def _figure(audit: CorpusAudit, name: str, base: int, path: Path) -> bytes:
    from inspector.gui import headless  # Qt is slow to import.

    plot = (
        AUDIT_PLOTS[name](audit) if name in AUDIT_PLOTS else named_plot(audit.figures, name, MEASURES, base)
    )
    return headless.chart_file(plot, figure_ending(path))


def run(arguments: argparse.Namespace) -> int:
    _check_options(arguments)
    checkpoint = terminal.open_tokenizer(arguments)
    corpus = terminal.corpus_of(arguments, arguments.paths)
    targets = [path for path in (arguments.csv, arguments.figure) if path]
    outputs.refuse_inputs(targets, chain(files_of(corpus), checkpoint.files))
    terminal.refuse_to_replace(targets, arguments.force)

    audit = terminal.with_bars(audit_in_steps(checkpoint, corpus, by_folder=arguments.by == "folder"))
    terminal.tell_reading(audit.figures.reading, arguments.field)
    base = audit.figures.base_row(arguments.relative_to)
    contents = {}
    if arguments.csv:
        contents[arguments.csv] = records_file(list(audit.figures.records(base)), arguments.csv)
    if arguments.figure:
        contents[arguments.figure] = _figure(
            audit, arguments.measure or FERTILITY.key, base, arguments.figure
        )
    outputs.write_files(contents)
    if arguments.json:
        print(json.dumps({"version": 1, **audit.as_json(base)}))
    else:
        _print_audit(audit, base, _DEFAULT_TOP if arguments.top is None else arguments.top)
    return 0

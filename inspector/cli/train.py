"""Learn a tokenizer from local text."""

import argparse
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from inspector.checkpoint.saving.commit import commit
from inspector.checkpoint.saving.plan import plan_save
from inspector.cli import chat_options, terminal
from inspector.corpus.opening import Undecodable
from inspector.corpus.reading import Corpus, files_of
from inspector.display import counted, harmless
from inspector.engine.stages.patterns import NAMED
from inspector.errors import InspectorError
from inspector.formats import table
from inspector.library import trained
from inspector.progress import finish
from inspector.training import advice, output, preview, report
from inspector.training.counts import sources
from inspector.training.families import FAMILIES
from inspector.training.options import (
    END_OF_WORD_MARKS,
    NORMALIZATIONS,
    WORDPIECE_SCORES,
    Options,
    usual_split,
)
from inspector.training.result import TrainingResult
from inspector.training.run import recording
from inspector.training.workers import train_on_all_cores

if TYPE_CHECKING:
    from inspector.editing.for_chat import ChatOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    usual = Options()
    add("paths", nargs="+", metavar="PATH", help="files, folders or globs")
    add("-o", "--output", type=Path, required=True, metavar="FOLDER", help="where to save the tokenizer")
    add("--format", choices=table.WRITABLE, help="default: tokenizer.json and vocab.json + merges.txt")
    add("--force", action="store_true", help="replace a tokenizer that is already in the folder")
    terminal.add_corpus_arguments(parser)
    terminal.add_scheduler_argument(parser)
    chat_options.add_arguments(parser)
    add("--model", choices=FAMILIES, default=usual.model, help="default: byte-level BPE")
    add(
        "--vocab-size",
        type=int,
        default=usual.vocab_size,
        metavar="N",
        help="special tokens included (default: %(default)s)",
    )
    add("--min-frequency", type=int, default=usual.min_frequency, metavar="N", help="default: %(default)s")
    add("--max-token-length", type=int, metavar="N", help="in bytes, or in characters for char-bpe")
    add("--special", action="append", default=[], metavar="TOKEN", help="a special token; repeat for more")
    add(
        "--end-of-word",
        choices=END_OF_WORD_MARKS,
        default="none",
        help="how char-bpe marks a word's end with </w>",
    )
    add("--split", metavar="S", help=f"{', '.join(NAMED)}, bert, words, none or a pattern")
    add("--digits", type=int, choices=(1, 3), help="cut numbers into single digits or groups of three")
    add("--indentation", action="store_true", help="make tokens for runs of spaces and tabs")
    add("--normalize", action="append", default=[], choices=NORMALIZATIONS, help="repeat for more")
    add(
        "--held-out",
        type=_share_or_path,
        action="append",
        default=[],
        metavar="SHARE|PATH",
        help="only measure this share of every file, such as 0.02, or these files; repeat for more paths",
    )
    add("--memory-mb", type=int, metavar="N", help="drop the rarest pieces to keep the counts within this")
    add(
        "--wordpiece-score",
        choices=WORDPIECE_SCORES,
        default=usual.wordpiece_score,
        help="default: %(default)s, which compresses far worse than frequency",
    )
    add(
        "--each-as-source",
        action="store_true",
        help="each file or subfolder in a PATH is a source of its own",
    )
    add(
        "--weight", type=float, action="append", default=[], metavar="W", help="one for each source, in order"
    )
    add("--temperature", type=float, default=1, metavar="T", help="above 1, small sources count for more")
    add(
        "--coverage",
        type=float,
        metavar="SHARE",
        help="the most frequent characters up to this share are tokens",
    )
    add("--characters", default="", metavar="TEXT", help="these characters are tokens")
    add("--script", action="append", default=[], metavar="NAME", help="this script's characters are tokens")
    add(
        "--delimiter",
        default="",
        metavar="TEXT",
        help="what stands between the segments of pre-segmented text",
    )
    add("--extend", metavar="TOKENIZER", help="add merges to this BPE tokenizer, keeping every old ID")
    add(
        "--new-merges",
        type=int,
        default=usual.new_merges,
        metavar="N",
        help="with --extend (default: %(default)s)",
    )
    _add_trainer_arguments(parser, usual)


def _add_trainer_arguments(parser: argparse.ArgumentParser, usual: Options) -> None:
    add = parser.add_argument_group("--model parity-bpe, for which each source is a language").add_argument
    add(
        "--parallel",
        action="append",
        default=[],
        metavar="PATH",
        help="one text in every language: one for each source, or a folder of files named as the sources are",
    )
    add(
        "--ratio",
        type=float,
        action="append",
        default=[],
        metavar="R",
        help="without --parallel: a target compression for each source, in order",
    )
    add(
        "--global-merges",
        type=int,
        default=0,
        metavar="N",
        help="this many first go by all languages together",
    )
    add(
        "--parity-window",
        type=int,
        default=0,
        metavar="N",
        help="pass over a language that had over twice its share of the last N merges; 100 is usual",
    )
    add = parser.add_argument_group("--model superbpe").add_argument
    add(
        "--transition",
        type=int,
        metavar="N",
        help="the size from which merges may cross spaces (default: 90%% of --vocab-size)",
    )
    add(
        "--max-words",
        type=int,
        default=usual.max_words,
        metavar="N",
        help="in one token (default: %(default)s)",
    )


def _share_or_path(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _options(arguments: argparse.Namespace, for_chat: "ChatOptions | None") -> Options:
    """Most flags have the name and the value of their option. Only the others are listed here."""
    needed = for_chat.special_tokens if for_chat else []
    held_shares = [each for each in arguments.held_out if isinstance(each, float)]
    differing: dict[str, Any] = {
        "held_out": held_shares[-1] if held_shares else 0,
        "ratios": tuple(arguments.ratio),
        "special_tokens": (*arguments.special, *(text for text in needed if text not in arguments.special)),
        "split": arguments.split or usual_split(arguments.model),
        "normalization": tuple(arguments.normalize),
        "scripts": tuple(arguments.script),
        "extend": terminal.read_tokenizer(arguments.extend) if arguments.extend else None,
    }
    given = {
        each.name: getattr(arguments, each.name) for each in fields(Options) if each.name not in differing
    }
    return Options(**given, **differing)


def _tell_what_to_expect(corpus: Corpus, options: Options) -> None:
    """Give the warnings, and each source's share if the sources are weighted."""
    survey = finish(preview.survey(corpus))
    for warning in preview.warnings(options, survey.samples, survey.text_size):
        terminal.tell(f"Warning: {warning}")
    if (corpus.weights or options.temperature != 1) and not options.balances_languages:
        shares = sources.shares(survey.source_sizes, corpus.weights, options.temperature)
        for name, share in zip(corpus.names, shares, strict=True):
            terminal.tell(f"{share:6.1%} {name}")


def _train_until_interrupted(corpus: Corpus, options: Options) -> TrainingResult:
    """Ctrl-C stops the run, and keeps what it has learned."""
    learned = TrainingResult(options)
    try:
        terminal.with_bars(recording(train_on_all_cores(corpus, options), learned))
    except Undecodable as error:
        raise InspectorError(f"{error} Use --encoding NAME, --encoding bytes or --encoding skip.") from None
    except KeyboardInterrupt:
        if not learned.gained:
            terminal.tell("Stopped before anything was learned, so nothing was saved.")
            raise
    return learned


def _save(
    learned: TrainingResult, arguments: argparse.Namespace, inputs: list[Path], for_chat: "ChatOptions | None"
) -> None:
    try:
        checkpoint = learned.checkpoint(arguments.output.name)
        if for_chat:
            checkpoint = for_chat.of_trained(checkpoint)
        plan = finish(plan_save(checkpoint, arguments.output, arguments.format, learned.record()))
        plan.refuse_inputs(inputs)
        terminal.refuse_to_replace(plan.existing, arguments.force)
        for note in commit(plan):
            terminal.tell(note)
    except InspectorError as error:
        kept_in = trained.keep(
            learned, trained.default_name(arguments.output.name, learned.options, learned.size)
        )
        raise InspectorError(f"{error} The run is not lost: it is in {kept_in}.") from None


def run(arguments: argparse.Namespace) -> int:
    for_chat = chat_options.read(arguments)
    options = _options(arguments, for_chat)
    corpus = Corpus(
        sources=tuple(arguments.paths),
        field=arguments.field,
        encoding=arguments.encoding,
        header=not arguments.no_header,
        weights=tuple(arguments.weight),
        held_out=tuple(each for each in arguments.held_out if isinstance(each, str)),
        parallel=tuple(arguments.parallel),
        scheduler=arguments.scheduler or "",
    )
    if arguments.each_as_source:
        corpus = sources.each_as_source(corpus)
    inputs = list(files_of(corpus))
    output.check_output(options, arguments.output, format_id=arguments.format, inputs=inputs)
    terminal.refuse_to_replace(output.usual_files(arguments.output), arguments.force)
    for warning in advice.about(corpus, options, split_was_given=bool(arguments.split)):
        terminal.tell(f"Warning: {warning}")
    with suppress(InspectorError):  # The run meets the same errors, and reports them.
        _tell_what_to_expect(corpus, options)
    learned = _train_until_interrupted(corpus, options)
    _save(learned, arguments, inputs, for_chat)
    terminal.tell_skipped(learned.corpus_counts.skipped)
    for note in filter(None, [*learned.notes, learned.particulars()]):
        terminal.tell(note)
    is_compared = len(learned.corpus_counts.sources) > 1 or options.base
    if is_compared or not options.family.byte_level:
        for row in report.by_source(learned):
            if is_compared or row.lost_share:
                terminal.tell(row.describe())
    print(harmless(f"Saved {counted(learned.size, 'token')} in {arguments.output}. {learned.compression()}"))
    return 0

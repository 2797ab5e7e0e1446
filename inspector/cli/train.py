"""Learn a tokenizer from local text."""

import argparse
from contextlib import closing, suppress
from pathlib import Path

from inspector import files
from inspector.cli import terminal
from inspector.display import counted, harmless
from inspector.errors import InspectorError
from inspector.formats import saving
from inspector.library import trained
from inspector.progress import finish
from inspector.training import preview
from inspector.training.corpus.opening import Undecodable
from inspector.training.corpus.reading import Corpus
from inspector.training.learned import Learned
from inspector.training.options import END_OF_WORD_MARKS, MODELS, NORMALIZATIONS, Options, usual_split
from inspector.training.workers import train_on_all_cores

_OUTPUT_NAMES = (*saving.FORMATS.values(), "merges.txt", "tokenizer_config.json", "training.json")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, usual = parser.add_argument, Options()
    add("paths", nargs="+", metavar="PATH", help="files, folders or globs")
    add("-o", "--output", type=Path, required=True, metavar="FOLDER", help="where to save the tokenizer")
    add("--format", choices=saving.FORMATS, help="default: tokenizer.json and vocab.json + merges.txt")
    add("--force", action="store_true", help="replace a tokenizer that is already in the folder")
    add(
        "--field",
        help="the field that holds the text in JSON Lines, CSV and Parquet (default: the likeliest)",
    )
    add("--encoding", help='for files that are not UTF-8: an encoding such as cp1252, "bytes" or "skip"')
    add("--model", choices=MODELS, default=usual.model, help="byte-level (default) or character-level BPE")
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
    add(
        "--split",
        metavar="S",
        help="gpt2, cl100k, llama3, qwen2, o200k, whitespace, none or a pattern "
        "(default: gpt2, or whitespace for char-bpe)",
    )
    add("--digits", type=int, choices=(1, 3), help="cut numbers into single digits or groups of three")
    add("--indentation", action="store_true", help="make tokens for runs of spaces and tabs")
    add("--normalize", action="append", default=[], choices=NORMALIZATIONS, help="repeat for more")
    add(
        "--held-out",
        type=float,
        default=0,
        metavar="SHARE",
        help="measure on this share of the text, such as 0.02",
    )
    add("--memory-mb", type=int, metavar="N", help="drop the rarest pieces to keep the counts within this")


def _options(arguments: argparse.Namespace) -> Options:
    same = (
        "model",
        "vocab_size",
        "min_frequency",
        "max_token_length",
        "end_of_word",
        "digits",
        "indentation",
        "held_out",
        "memory_mb",
    )
    return Options(
        special_tokens=tuple(arguments.special),
        split=arguments.split or usual_split(arguments.model),
        normalization=tuple(arguments.normalize),
        **{name: getattr(arguments, name) for name in same},
    )


def _check_output(arguments: argparse.Namespace, options: Options) -> None:
    """Refuse now what would otherwise be refused after the whole run."""
    folder = arguments.output
    if folder.exists() and not folder.is_dir():
        raise InspectorError(f"{folder} is a file. Give a folder for the output.")
    terminal.refuse_to_replace([folder / name for name in _OUTPUT_NAMES], arguments.force)
    saving.files_for(Learned.before_any_run(options).definition(""), folder, arguments.format)


def _learn(corpus: Corpus, options: Options) -> Learned:
    learned = Learned(options)
    try:
        with closing(train_on_all_cores(corpus, options)) as work, terminal.progress_bars() as show:
            for progress in work:
                learned.take(progress)
                show(progress)
        learned.ran_to_the_end = True
    except Undecodable as error:
        raise InspectorError(f"{error} Use --encoding NAME, --encoding bytes or --encoding skip.") from None
    except KeyboardInterrupt:
        if not learned.merges:
            terminal.tell("Stopped before any merge was learned, so nothing was saved.")
            raise
    return learned


def _save(learned: Learned, arguments: argparse.Namespace) -> None:
    try:
        files.write_files(trained.files_for(learned, arguments.output, format=arguments.format))
    except InspectorError as error:
        raise InspectorError(
            f"{error} The run is not lost: it is in {trained.keep(learned, arguments.output.name)}."
        ) from None


def run(arguments: argparse.Namespace) -> int:
    options, corpus = (
        _options(arguments),
        Corpus(tuple(arguments.paths), (), arguments.field, arguments.encoding),
    )
    _check_output(arguments, options)
    with suppress(InspectorError):  # The run itself reports these.
        found = finish(preview.survey(corpus))
        for warning in preview.warnings(options, found.samples, found.text_size):
            terminal.tell(f"Warning: {warning}")
    learned = _learn(corpus, options)
    _save(learned, arguments)
    for message in [
        *(f"Skipped {path}: {reason}" for path, reason in learned.census.skipped),
        *learned.notes,
    ]:
        terminal.tell(message)
    print(harmless(f"Saved {counted(learned.size, 'token')} in {arguments.output}. {learned.compression()}"))
    return 0

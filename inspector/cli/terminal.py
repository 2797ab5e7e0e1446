"""Input, messages and progress bars that the commands share."""

import argparse
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from inspector import files
from inspector.checkpoint.whole import Checkpoint
from inspector.corpus.opening import text_of
from inspector.display import harmless, quoted
from inspector.engine.text import to_text
from inspector.errors import InspectorError
from inspector.library import catalog
from inspector.progress import Progress, Work

if TYPE_CHECKING:
    from inspector.corpus.documents import Reading
    from inspector.corpus.reading import Corpus

T = TypeVar("T")
_READ_BYTES = 1 << 22


def tell(message: str) -> None:
    """Print a message on standard error, which keeps it out of the results."""
    print(harmless(message), file=sys.stderr)


def write_exactly(data: bytes) -> None:
    """Write the bytes as they are to a pipe or a file. On a terminal, control characters are made visible."""
    if sys.stdout.isatty():
        print(harmless(to_text(data)))
    else:
        sys.stdout.buffer.write(data)


def add_tokenizer_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-t", "--tokenizer", help="a file, a folder or a name (default: the Starter)")
    add_preset_argument(parser)


def add_text_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument("text", nargs="?", metavar="TEXT", help="the text (default: standard input)")
    source.add_argument("-f", "--file", type=Path, help="read the text from a file")
    parser.add_argument("--no-parse-special", action="store_true", help="encode special tokens as plain text")


def add_preset_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--preset",
        help="transformers, for the IDs that AutoTokenizer gives; or what the files leave open: "
        "a split by name or pattern, cased, uncased …",
    )


def download(source: str) -> str:
    """Fetch a tokenizer that is given by name. If a partial copy has to stand in, tell and return its notice."""
    remote = catalog.to_download(source)
    partial_notice = with_bars(catalog.download(remote)) if remote else ""
    if partial_notice:
        tell(f"Note: {partial_notice}")
    return partial_notice


def read_tokenizer(source: str, preset: str | None = None, *, text: str | None = None) -> Checkpoint:
    return catalog.read(source, preset, text=text, partial_notice=download(source))


def open_tokenizer(arguments: argparse.Namespace) -> Checkpoint:
    source = arguments.tokenizer or catalog.STARTER
    partial_notice = download(source)
    checkpoint = catalog.read(source, arguments.preset, partial_notice=partial_notice)
    # The notes say what was assumed. They are for a person, so a script does not get them.
    if sys.stderr.isatty():
        for note in checkpoint.notes:
            if note != partial_notice:
                tell(f"Note: {note}")
    if getattr(arguments, "add_special", False) and not checkpoint.definition.post_processor.ids:
        tell(
            f"Note: the files of {checkpoint.name} put nothing around an input, so --add-special adds nothing."
        )
    return checkpoint


def read_input(text: str | None, path: Path | None) -> Iterator[str]:
    """Yield the text of the argument, the file or standard input."""
    if text is not None:
        # Under a locale that is not UTF-8, Python has mangled the argument's bytes.
        yield to_text(os.fsencode(text)) if sys.getfilesystemencoding() == "ascii" else text
    elif path is None or str(path) == "-":
        if sys.stdin.isatty():
            tell("Reading standard input. End it with Ctrl-D (Ctrl-Z on Windows).")
        blocks = iter(partial(sys.stdin.buffer.read, _READ_BYTES), b"")
        yield from files.decode_blocks(blocks, "Standard input")
    else:
        yield from text_of(path)


def read_whole_input(text: str | None, path: Path | None) -> str:
    """Return the text for a command that holds all of it, and so cannot take a line of any length."""
    return "".join(files.lines(read_input(text, path), str(path or "Standard input")))


def refuse_to_replace(paths: Iterable[Path], force: bool) -> None:
    if not force and (existing := next((path for path in paths if path.exists()), None)):
        raise InspectorError(
            f"{existing} already exists. Choose another place, or add --force to replace it."
        )


@contextmanager
def progress_bars() -> Iterator[Callable[[Progress], None]]:
    """Give a function that shows progress on standard error, one bar for each phase."""
    from tqdm import tqdm  # slow to import, and most commands need none

    tqdm.monitor_interval = 0  # Otherwise tqdm leaves a thread running.
    bars: dict[str, tqdm[Any]] = {}

    def show(progress: Progress) -> None:
        if progress.phase not in bars:
            for bar in bars.values():
                bar.close()
            unit = "B" if progress.unit == "bytes" else ""
            # In a log, where nothing is redrawn, a line now and then is enough.
            bars[progress.phase] = tqdm(
                desc=progress.phase,
                unit=unit,
                unit_scale=True,
                mininterval=0.1 if sys.stderr.isatty() else 10,
            )
        bar = bars[progress.phase]
        bar.total = progress.total or None
        bar.update(progress.done - bar.n)

    try:
        yield show
    finally:
        for bar in bars.values():
            bar.close()


def with_bars(work: Work[T]) -> T:
    """Run the work to its end, showing its progress."""
    with closing(work), progress_bars() as show:
        try:
            while True:
                show(next(work))
        except StopIteration as end:
            return cast(T, end.value)


def add_corpus_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--field",
        help="the field that holds the text in files of rows (default: the likeliest)",
    )
    parser.add_argument(
        "--encoding", help='for files that are not UTF-8: an encoding such as cp1252, "bytes" or "skip"'
    )
    parser.add_argument(
        "--no-header",
        action="store_true",
        help='the first row of a CSV or TSV file is data; the fields are "column 1", "column 2" and so on',
    )


def add_scheduler_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="let a Dask cluster read the files, such as tcp://host:8786; its workers need them at the same paths",
    )


def corpus_of(arguments: argparse.Namespace, sources: Iterable[str]) -> "Corpus":
    """Return these files with the options that `add_corpus_arguments` offers."""
    from inspector.corpus.reading import Corpus

    return Corpus(
        sources=tuple(sources),
        field=arguments.field,
        encoding=arguments.encoding,
        header=not arguments.no_header,
        scheduler=getattr(arguments, "scheduler", None) or "",
    )


def tell_skipped(skipped: Iterable[tuple[str, str]]) -> None:
    for path, reason in skipped:
        tell(f"Skipped {path}: {reason}")


def tell_reading(reading: "Reading", field: str | None) -> None:
    tell_skipped(reading.skipped)
    if reading.fields and field is None:
        tell(
            f"No --field was given, so the text was taken from {', '.join(map(quoted, reading.fields[:5]))}."
        )
    elif field is not None and not reading.fields:
        tell("No file has rows, so --field was not used.")


def print_table(rows: Sequence[Sequence[str]], texts: int = 1) -> None:
    """Print aligned columns. The first `texts` of them hold text, and the rest numbers."""
    rows = [[harmless(cell).replace("\n", "↵") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = [
            cell.ljust(width) if column < texts else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ]
        print("  ".join(cells))

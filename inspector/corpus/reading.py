"""A whole corpus as a stream of blocks, each a list of documents or parts of one."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from inspector.corpus.csv_records import csv_records
from inspector.corpus.finding import Listing, Skipped, find_files
from inspector.corpus.opening import TextFile, Unusable
from inspector.corpus.records import Records, json_array_records, json_lines_records, parquet_records
from inspector.engine.splitter import Splitter
from inspector.progress import finish

BLOCK_CHARACTERS = 1 << 19
# What these add to a block's size beyond their text, so that many tiny ones still fill a block.
_DOCUMENT_OVERHEAD = 100
_FILE_OVERHEAD = 1000
_ARRAY_OF_OBJECTS = re.compile(r"\s*\[\s*\{")


@dataclass(frozen=True)
class Corpus:
    """The text that a user has chosen, and how its files are to be read."""

    sources: tuple[str, ...] = ()  # files, folders and globs
    texts: tuple[str, ...] = ()  # documents that are already in memory
    field: str | None = None  # for files of records; None takes the likeliest
    encoding: str | None = None  # for files that are not UTF-8: an encoding, "bytes" or "skip"
    weights: tuple[float, ...] = ()  # for each source, and then each text

    @property
    def names(self) -> list[str]:
        """A name for each source, and then for each text."""
        return [*self.sources, *("the text on the Inspect page" for _ in self.texts)]


class Block(NamedTuple):
    """Documents from one source, or parts of one, that are counted together."""

    source: int  # an index into `Corpus.names`
    documents: list[str]


def _is_json_lines(head: str) -> bool:
    """Data sets often call JSON Lines `.json`, which is otherwise read as the source code that it is."""
    first, _, rest = head.lstrip().partition("\n")
    try:
        return isinstance(json.loads(first), dict) and rest.lstrip().startswith("{")
    except (ValueError, RecursionError):
        return False


def open_documents(file: TextFile, field: str | None) -> Records | Iterator[str]:
    """Return a file's records, or else its text in parts."""
    if file.suffix == ".parquet":
        return Records(file.path, parquet_records(file.path), field)
    text = file.text()
    head = next(text, "")
    text = chain([head], text)
    if file.suffix in (".csv", ".tsv"):
        return Records(file.path, csv_records(file.path, text, field), field)
    if file.suffix in (".jsonl", ".ndjson") or (file.suffix == ".json" and _is_json_lines(head)):
        return Records(file.path, json_lines_records(file.path, text), field)
    # With no field to go by, such a file may as well be source code.
    if file.suffix == ".json" and field and _ARRAY_OF_OBJECTS.match(head):
        return Records(file.path, json_array_records(file.path, text), field)
    return text


class Reader:
    """One pass over a corpus in blocks, which keeps track of its progress and of what it had to skip.

    Long documents are cut only where that does not seem to change the splitter's pieces.
    """

    def __init__(self, corpus: Corpus, listing: Listing, splitter: Splitter) -> None:
        self._corpus = corpus
        self._listing = listing
        self._splitter = splitter
        self.skipped = list(listing.skipped)
        self.fields: set[str] = set()  # that the text was taken from
        self.files_read = 0
        self.total = listing.total_bytes + sum(map(len, corpus.texts))
        self._finished = 0  # the part of `total` in files and texts that are done
        self._file: TextFile | None = None

    @property
    def done(self) -> int:
        """How much of `total` has been read."""
        in_open_file = self._file.position if self._file else 0
        return min(self._finished + in_open_file, self.total)

    def blocks(self) -> Iterator[Block]:
        documents: list[str] = []
        block_source = 0
        size = 0
        for source, part in self._parts():
            if documents and (source != block_source or size >= BLOCK_CHARACTERS // 2):
                yield Block(block_source, documents)
                documents = []
                size = 0
            block_source = source
            documents.append(part)
            size += len(part) + (_DOCUMENT_OVERHEAD if part else _FILE_OVERHEAD)
        if documents:
            yield Block(block_source, documents)

    def _parts(self) -> Iterator[tuple[int, str]]:
        """Yield every document, or part of a long one, with its source."""
        for path, source in self._listing.source_of.items():
            for part in self._parts_of_file(path):
                yield source, part
            # An empty part ends each file, so that a long run of skipped ones still makes progress.
            yield source, ""
        for source, text in enumerate(self._corpus.texts, len(self._corpus.sources)):
            for part in self._parts_of_text(text):
                yield source, part
            self._finished += len(text)

    def _parts_of_text(self, text: str) -> Iterator[str]:
        if len(text) <= BLOCK_CHARACTERS:
            return iter([text])
        parts = (text[start : start + BLOCK_CHARACTERS] for start in range(0, len(text), BLOCK_CHARACTERS))
        return self._splitter.recut(parts, by_trial=True)

    def _parts_of_file(self, path: Path) -> Iterator[str]:
        self._file = TextFile(path, self._corpus.encoding)
        started = False
        try:
            documents = open_documents(self._file, self._corpus.field)
            if isinstance(documents, Records):
                self.fields.add(documents.field)
                parts: Iterator[str] = chain.from_iterable(map(self._parts_of_text, documents))
            else:
                parts = self._splitter.recut(documents, by_trial=True)
            for part in parts:
                started = True
                yield part
            self.files_read += 1
            if isinstance(documents, Records) and documents.shortfall:
                self.skipped.append(Skipped(str(path), documents.shortfall))
        except Unusable as error:
            reason = f"only its beginning was read; the rest is {error}" if started else str(error)
            self.skipped.append(Skipped(str(path), reason))
        self._file = None
        self._finished += self._listing.sizes[path]


def files_of(corpus: Corpus) -> Iterator[Path]:
    """Yield the files that a corpus is read from. They are looked for only once the first is asked for."""
    yield from finish(find_files(corpus.sources)).sizes

"""A whole corpus as a stream of blocks, each a list of documents or parts of one."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import Path
from typing import NamedTuple

from inspector.corpus import records
from inspector.corpus.finding import Listing, Skipped
from inspector.corpus.opening import TextFile, Unusable
from inspector.corpus.records import Records
from inspector.engine.splitter import Splitter

BLOCK_CHARACTERS = 1 << 19


@dataclass(frozen=True)
class Corpus:
    sources: tuple[str, ...] = ()  # files, folders and globs
    texts: tuple[str, ...] = ()  # documents that are already in memory
    field: str | None = None  # for files of records; None takes the likeliest
    encoding: str | None = None  # for files that are not UTF-8: an encoding, "bytes" or "skip"
    weights: tuple[float, ...] = ()  # for each source, and then each text

    @property
    def names(self) -> list[str]:
        return [*self.sources, *["the text on the Inspect page"] * len(self.texts)]


class Block(NamedTuple):
    source: int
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
        return Records(file.path, records.parquet_records(file.path), field)
    text = file.text()
    head = next(text, "")
    text = chain([head], text)
    if file.suffix in (".csv", ".tsv"):
        return Records(file.path, records.csv_records(file.path, text, field), field)
    if file.suffix in (".jsonl", ".ndjson") or (file.suffix == ".json" and _is_json_lines(head)):
        return Records(file.path, records.json_records(file.path, text), field)
    # With no field to go by, such a file may as well be source code.
    if file.suffix == ".json" and field and re.match(r"\s*\[\s*\{", head):
        return Records(file.path, records.listed_records(file.path, text), field)
    return text


class Reader:
    def __init__(self, corpus: Corpus, listing: Listing, splitter: Splitter) -> None:
        self._corpus, self._listing, self._splitter = corpus, listing, splitter
        self.skipped = list(listing.skipped)
        self.fields: set[str] = set()
        self.files_read = 0
        self.total = listing.total_bytes + sum(map(len, corpus.texts))
        self._finished = 0
        self._file: TextFile | None = None

    @property
    def done(self) -> int:
        return min(self._finished + (self._file.position if self._file else 0), self.total)

    def _in_parts(self, text: str) -> Iterator[str]:
        if len(text) <= BLOCK_CHARACTERS:
            return iter([text])
        parts = (text[at : at + BLOCK_CHARACTERS] for at in range(0, len(text), BLOCK_CHARACTERS))
        return self._splitter.recut(parts, by_trial=True)

    def _parts_of(self, path: Path) -> Iterator[str]:
        self._file, started = TextFile(path, self._corpus.encoding), False
        try:
            documents = open_documents(self._file, self._corpus.field)
            if isinstance(documents, Records):
                self.fields.add(documents.field)
                parts: Iterator[str] = chain.from_iterable(map(self._in_parts, documents))
            else:
                parts = self._splitter.recut(documents, by_trial=True)
            for part in parts:
                started = True
                yield part
            self.files_read += 1
            if isinstance(documents, Records) and documents.shortfall:
                self.skipped.append(Skipped(str(path), documents.shortfall))
        except Unusable as reason:
            self.skipped.append(
                Skipped(
                    str(path),
                    f"only its beginning was read; the rest is {reason}" if started else str(reason),
                )
            )
        self._file = None
        self._finished += self._listing.sizes[path]

    def _parts(self) -> Iterator[tuple[int, str]]:
        for path, source in self._listing.source_of.items():
            # The empty part lets a long run of skipped files still make progress.
            yield from zip(repeat(source), chain(self._parts_of(path), [""]), strict=False)
        for source, text in enumerate(self._corpus.texts, len(self._corpus.sources)):
            yield from zip(repeat(source), self._in_parts(text), strict=False)
            self._finished += len(text)

    def blocks(self) -> Iterator[Block]:
        block, size = Block(0, []), 0
        for source, part in self._parts():
            if block.documents and (source != block.source or size >= BLOCK_CHARACTERS // 2):
                yield block
                block, size = Block(source, []), 0
            block = Block(source, block.documents)
            block.documents.append(part)
            size += len(part) + (100 if part else 1000)
        if block.documents:
            yield block

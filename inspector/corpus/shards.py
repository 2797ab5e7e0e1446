"""A corpus divided into shards, each of which a worker can read by itself from the same files.

Small files go together. A large one is divided into ranges if it can be entered in the middle: plain UTF-8 at a
safe cut, JSON Lines at a line's start, and Parquet at a row group. Any other is one shard, however large.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from inspector import files
from inspector.corpus.arrow_records import PARQUET_SUFFIXES, row_group_starts
from inspector.corpus.fields import FieldTexts
from inspector.corpus.finding import Listing
from inspector.corpus.json_records import is_json_lines
from inspector.corpus.opening import RAW_BYTES, DataFile, FileRange, Unusable
from inspector.corpus.reading import Corpus, open_documents
from inspector.corpus.rows import TABLE_SUFFIXES
from inspector.engine.splitter import Splitter
from inspector.engine.text import to_bytes, to_text

SHARD_BYTES = 32 * 2**20
_FILE_COST = 1000  # in bytes, so that many tiny files still fill a shard
_WINDOW_BYTES = 1 << 16  # A cut is sought in this much text. Where there is none, two ranges stay one.
_LEAST_FOLLOWING = 1000  # characters
_LINE_END = re.compile(r"\n")
_BLANK_LINE = re.compile(r"\n\r?\n")


class Cut(NamedTuple):
    """A place at which a file is divided."""

    place: int  # a byte, or in Parquet a row
    previous: str = ""  # the character before it, if it lies inside a document
    following: str = ""  # the text after it, up to another safe cut


CutFinder = Callable[[str], Cut | None]  # It gives a place in the characters of some text.


def inside_documents(splitter: Splitter, *, by_trial: bool = False) -> CutFinder:
    """Cut where the two halves give the tokens of the whole, or with `by_trial` where they seem to."""

    def find(text: str) -> Cut | None:
        place = splitter.last_cut(text[: len(text) // 2], by_trial=by_trial)
        end = splitter.last_cut(text, by_trial=by_trial)
        if place and end > place + _LEAST_FOLLOWING:
            return Cut(place, text[place - 1], text[place:end])
        return None

    return find


def between_documents(unit: str) -> CutFinder:
    """Cut after a line, or after the blank line that ends a paragraph."""
    pattern = _BLANK_LINE if unit == "paragraph" else _LINE_END
    return lambda text: Cut(match.end()) if (match := pattern.search(text)) else None


@dataclass(frozen=True)
class Shard:
    """Some files, or a range of one."""

    listing: Listing
    has_texts: bool = False  # The corpus's texts that are in no file belong to it.

    @property
    def size(self) -> int:
        return self.listing.total_bytes

    def of(self, corpus: Corpus) -> Corpus:
        return corpus if self.has_texts else replace(corpus, texts=())


def shards_of(
    corpus: Corpus, listing: Listing, find_cut: CutFinder, is_whole: Callable[[Path], bool] = lambda _: False
) -> Iterator[Shard]:
    """Yield the shards in the order of the text. They depend on nothing but the files and the cuts."""
    together = Listing()
    cost = 0
    for path, size in listing.sizes.items():
        source = listing.source_of[path]
        ranges = _ranges_of(path, size, corpus, find_cut) if size > SHARD_BYTES and not is_whole(path) else []
        if together.sizes and (ranges or cost + size > SHARD_BYTES):
            yield Shard(together)
            together = Listing()
            cost = 0
        for each in ranges:
            yield Shard(Listing({path: each.size}, {path: source}, ranges={path: each}))
        if not ranges:
            together.sizes[path] = size
            together.source_of[path] = source
            cost += size + _FILE_COST
    yield Shard(together, has_texts=True)


def _ranges_of(path: Path, size: int, corpus: Corpus, find_cut: CutFinder) -> list[FileRange]:
    """Return none for a file that must be read from its start. Reading it then says whatever is wrong with it."""
    # With a fallback encoding, a file's encoding depends on all of it.
    if corpus.encoding not in (None, RAW_BYTES):
        return []
    file = DataFile(path, corpus.encoding)
    with suppress(Unusable):
        documents = open_documents(file, corpus)
        field = documents.field if isinstance(documents, FieldTexts) else None
        if file.suffix in PARQUET_SUFFIXES and not file.is_compressed:
            return _row_ranges(path, size, field)
        if file.utf8_offset is None or file.remark or file.suffix in TABLE_SUFFIXES:
            return []
        if field is None:
            return _byte_ranges(path, file.utf8_offset, size, find_cut, field)
        if is_json_lines(next(file.text(), ""), file.suffix):
            return _byte_ranges(path, file.utf8_offset, size, between_documents("line"), field)
    return []


def _byte_ranges(
    path: Path, start: int, size: int, find_cut: CutFinder, field: str | None
) -> list[FileRange]:
    cuts = [Cut(start)]
    with files.reading(path), path.open("rb") as file:
        for place in range(SHARD_BYTES, size, SHARD_BYTES):
            file.seek(place)
            # The window may open and close inside a character. Such bytes are kept, and no cut lies so near its ends.
            window = to_text(file.read(min(_WINDOW_BYTES, SHARD_BYTES)))
            if cut := find_cut(window):
                cuts.append(cut._replace(place=place + len(to_bytes(window[: cut.place]))))
    return [
        FileRange(
            start=first.place,
            stop=last.place,
            size=last.place - first.place,
            file_size=size,
            is_first=first is cuts[0],
            field=field,
            previous=first.previous,
            following=last.following,
        )
        for first, last in pairwise([*cuts, Cut(size)])
        if last.place > first.place
    ]


def _row_ranges(path: Path, size: int, field: str | None) -> list[FileRange]:
    *starts, rows = row_group_starts(path)
    cuts = [0]
    for start in starts:
        if (start - cuts[-1]) * size >= SHARD_BYTES * rows:
            cuts.append(start)
    return [
        FileRange(
            start=first,
            stop=last,
            size=size * (last - first) // rows,
            file_size=size,
            is_first=first == 0,
            field=field,
        )
        for first, last in pairwise([*cuts, rows])
        if last > first
    ]

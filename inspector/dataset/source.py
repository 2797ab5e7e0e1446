"""Where a data set's rows come from: files of rows, lines of text, token files, or pasted text."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from inspector import files
from inspector.chat.setup import Setup
from inspector.checkpoint.whole import Checkpoint
from inspector.corpus.arrow_records import ARROW_SUFFIXES
from inspector.corpus.finding import find_files
from inspector.corpus.json_records import JSON_LINES_SUFFIXES, json_lines_records
from inspector.corpus.opening import DataFile
from inspector.corpus.rows import TABLE_SUFFIXES, Position, Record, row_at, rows_in
from inspector.dataset import pasted, token_files
from inspector.dataset.shapes import check_fields
from inspector.errors import InspectorError
from inspector.progress import Progress, Work

_TEXT_SUFFIX = ".txt"
ROWS_SUFFIXES = (".json", *JSON_LINES_SUFFIXES, *TABLE_SUFFIXES, *ARROW_SUFFIXES)
SUFFIXES = (*ROWS_SUFFIXES, _TEXT_SUFFIX, *token_files.ENDINGS)  # of the files that are taken from a folder
_DESCRIPTIONS = ("dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json")


@dataclass(frozen=True, kw_only=True)
class DataSet:
    """The rows, and all that decides their tokens. It is plain data, so that another process can check it."""

    checkpoint: Checkpoint
    setup: Setup
    paths: tuple[str, ...] = ()  # files, folders or globs
    pasted: str = ""  # rows as JSON, or as Python prints them
    fields: Mapping[str, str] = field(default_factory=dict)  # the column for each of `shapes.FIELDS`
    encoding: str | None = None  # for files that are not UTF-8
    header: bool = True  # whether a table's first row names its columns
    dtype: str | None = None  # of a raw token file


class SourceFile(NamedTuple):
    """A file as it was when it was checked. The pasted text has no path."""

    path: Path | None
    size: int = 0
    modified: int = 0

    @classmethod
    def at(cls, path: Path) -> "SourceFile":
        with files.reading(path):
            status = path.stat()
        return cls(path, status.st_size, status.st_mtime_ns)


class Entry(NamedTuple):
    """A row as it was read."""

    file: int  # among the reader's
    record: Record
    is_mapped: bool = False  # Its columns already have the names of their uses.

    @property
    def where(self) -> str:
        return self.record.where

    @property
    def value(self) -> Any:
        return self.record.value


def _holds_rows(path: Path) -> bool:
    return DataFile(path, None).suffix in SUFFIXES and path.name.lower() not in _DESCRIPTIONS


class Reader:
    """The rows of a data set, read as they are asked for."""

    def __init__(self, data: DataSet, sources: Sequence[SourceFile]) -> None:
        self._data = data
        self.files = tuple(sources)
        self.notes: dict[str, None] = {}  # an ordered set
        self._finished_bytes = 0
        self._bytes_in_file: Callable[[], int] = lambda: 0

    @classmethod
    def find(cls, data: DataSet) -> Work["Reader"]:
        check_fields(data.fields)
        listing = yield from find_files(data.paths)
        named = {Path(source).expanduser() for source in data.paths}
        taken = [path for path in listing.sizes if path in named or _holds_rows(path)]
        if data.dtype and not any(path.suffix.lower() == ".bin" for path in taken):
            raise InspectorError(
                "A type of ID is only for raw .bin files, and there is none here. Leave it out."
            )
        sources = [SourceFile.at(path) for path in taken]
        reader = cls(data, [*sources, SourceFile(None)] if data.pasted.strip() else sources)
        left_out = [(str(path), "it holds no rows") for path in sorted(listing.sizes.keys() - set(taken))]
        for path, reason in [*listing.skipped, *left_out]:
            reader.notes[f"Skipped {path}: {reason}."] = None
        return reader

    def progress(self, phase: str) -> Progress:
        total = sum(each.size for each in self.files)
        return Progress(phase, min(self._finished_bytes + self._bytes_in_file(), total), total, "bytes")

    def __iter__(self) -> Iterator[Entry]:
        for index, source in enumerate(self.files):
            is_mapped = self._is_token_file(source)
            for record in self._records(source):
                yield Entry(index, record, is_mapped)
            self._finished_bytes += source.size
            self._bytes_in_file = lambda: 0

    def entry_at(self, index: int, position: Position) -> Entry:
        source = self.files[index]
        path = self._unchanged(source)
        if path and self._is_token_file(source):
            return Entry(index, next(self._token_records(source, path, position)), is_mapped=True)
        if path and not self._is_text(path):
            return Entry(
                index, row_at(path, position, encoding=self._data.encoding, header=self._data.header)
            )
        return Entry(index, next(islice(self._records(source), position.number - 1, None)))

    def _unchanged(self, source: SourceFile) -> Path | None:
        """Rows are known by their places, so in a file that has changed they would be others."""
        if source.path and SourceFile.at(source.path) != source:
            raise InspectorError(f"{source.path} has changed since it was checked. Check it again.")
        return source.path

    def _is_token_file(self, source: SourceFile) -> bool:
        return source.path is not None and token_files.is_token_file(source.path)

    def _is_text(self, path: Path) -> bool:
        file = DataFile(path, self._data.encoding)
        return file.suffix == _TEXT_SUFFIX and not next(file.text(), "").lstrip().startswith('{"')

    def _records(self, source: SourceFile) -> Iterator[Record]:
        path = self._unchanged(source)
        if path is None:
            return (Record(pasted.NAME, *each) for each in enumerate(pasted.rows_in(self._data.pasted), 1))
        if self._is_token_file(source):
            return self._token_records(source, path, Position(number=1, offset=0))
        if self._is_text(path):
            return self._lines(path)
        rows = rows_in(path, encoding=self._data.encoding, header=self._data.header)
        self._bytes_in_file = lambda: rows.bytes_read
        return rows

    def _lines(self, path: Path) -> Iterator[Record]:
        self.notes[f"Each line of {path.name} that is not blank is taken as a row."] = None
        file = DataFile(path, self._data.encoding)
        self._bytes_in_file = lambda: file.position
        for line in json_lines_records(str(path), file.text()):
            yield Record(str(path), line.number, line.raw, line.position.line)

    def _token_records(self, source: SourceFile, path: Path, start: Position) -> Iterator[Record]:
        """Here a position's offset counts tokens."""
        with self._opened(path) as file:
            if file.note:
                self.notes[file.note] = None
            if not file.width:
                self.notes[
                    f"{path.name} is one stream of IDs. A row is what leads up to an end token, "
                    f"and at most {token_files.LONGEST_STRETCH:,} IDs."
                ] = None
            offset = start.offset
            self._bytes_in_file = lambda: source.size * offset // max(file.size, 1)
            rows = file.rows(sorted(self._data.checkpoint.ending_ids), start.offset)
            for number, (offset, columns) in enumerate(rows, start.number):
                yield Record(str(path), number, columns, offset=offset)

    def _opened(self, path: Path) -> AbstractContextManager[token_files.TokenFile]:
        return token_files.opened(
            path,
            len(self._data.checkpoint.pipeline.vocabulary.spellings),
            dtype=self._data.dtype if path.suffix.lower() == ".bin" else None,
            fields=dict(self._data.fields),
        )

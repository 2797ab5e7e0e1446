"""The one way to the rows of a user's file: JSON Lines, JSON lists, CSV, TSV, Parquet and Arrow."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from inspector import files
from inspector.corpus.arrow_records import ARROW_SUFFIXES, arrow_records
from inspector.corpus.csv_records import csv_records
from inspector.corpus.json_records import JsonValues, is_json_lines, json_lines_records
from inspector.corpus.opening import DataFile, check_fallback
from inspector.corpus.record import NO_OFFSET, Position, Record
from inspector.errors import InspectorError

__all__ = ["Position", "Record", "Rows", "row_at", "rows_in", "rows_in_text"]

TABLE_SUFFIXES = (".csv", ".tsv")
_ROW_READ_BYTES = 1 << 14


class Rows(Iterator[Record]):
    """The rows of one file, read as they are asked for."""

    def __init__(self, file: DataFile, records: Iterator[Record]) -> None:
        with files.reading(file.path):
            self.total_bytes = file.path.stat().st_size
        self._file = file
        self._records = records

    @property
    def bytes_read(self) -> int:
        """How much of `total_bytes` has been read."""
        return self._file.position

    def __next__(self) -> Record:
        return next(self._records)


def rows_in(
    path: Path, *, encoding: str | None = None, header: bool = True, field: str | None = None
) -> Rows:
    """Return the rows of a file, compressed or not. One whose name tells nothing is taken for JSON.

    `encoding` is for a file that is not UTF-8. Without `header`, a table's columns are "column 1" and so on.
    `field` names a column, which settles a table that can be read in two ways.
    A fault of one row is raised by its `value`; a fault of the whole file ends the iteration.
    """
    check_fallback(encoding)
    file = DataFile(path, encoding)
    return Rows(file, records_of(file, header=header, field=field))


def rows_in_text(text: Iterable[str], name: str) -> Iterator[Record]:
    """Return the rows of JSON or JSON Lines that was pasted or piped, and comes in parts."""
    parts = filter(None, text)
    head = next(parts, "")
    parts_again = chain([head], parts)
    if is_json_lines(head, suffix=""):
        return json_lines_records(name, parts_again)
    return iter(JsonValues(name, parts_again))


def row_at(
    path: Path,
    position: Position,
    *,
    encoding: str | None = None,
    header: bool = True,
    field: str | None = None,
) -> Record:
    """Read one row again, with the options that `rows_in` had. `Position(n)` finds row n by counting."""
    file = DataFile(path, encoding, _ROW_READ_BYTES)
    if position.offset != NO_OFFSET:
        records = json_lines_records(str(path), file.text_from(position.offset), position)
    elif file.suffix in ARROW_SUFFIXES:
        records = arrow_records(file, start=position.number)
    else:
        records = rows_in(path, encoding=encoding, header=header, field=field)
    for record in records:
        if record.number == position.number:
            return record
    raise InspectorError(f"{path} has no row {position.number:,}. Rows count from 1.")


def records_of(
    file: DataFile, *, header: bool, field: str | None, only_text: bool = False
) -> Iterator[Record]:
    """Yield a file's rows. `only_text` allows columns with no text to be left unread."""
    name = str(file.path)
    if file.suffix in ARROW_SUFFIXES:
        yield from arrow_records(file, only_text=only_text)
        return
    parts = file.text()
    head = next(parts, "")
    text = chain([head], parts)
    if file.suffix in TABLE_SUFFIXES:
        yield from csv_records(name, text, header=header, field=field)
    elif is_json_lines(head, file.suffix):
        offset = NO_OFFSET if file.utf8_offset is None else file.utf8_offset
        yield from json_lines_records(name, text, Position(number=1, line=1, offset=offset))
    else:
        yield from JsonValues(name, text)

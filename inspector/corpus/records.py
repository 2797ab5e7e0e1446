"""Files of records, in which one field of each row is a document: JSON Lines, CSV and Parquet."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal

from inspector.corpus.opening import Unusable, optional_module
from inspector.display import counted, quoted
from inspector.errors import InspectorError
from inspector.files import lines, parse_json

Record = dict[str, Any]

_SAMPLE_ROWS, _OPENING_LINES = 50, 200
_USUAL_FIELDS = ("text", "content", "body", "document", "article", "code", "sentence")


def json_records(path: Path, text: Iterable[str]) -> Iterator[Record]:
    decode = json.JSONDecoder(strict=False).decode
    for number, line in enumerate(lines(text), 1):
        # Files that were joined end to end can have a byte-order mark on any line.
        if line := line.strip().removeprefix("\ufeff"):
            try:
                record = decode(line)
            except (ValueError, RecursionError) as error:
                reason = getattr(error, "msg", "too deep or too large")
                raise InspectorError(
                    f"{path}, line {number:,}: this is not valid JSON ({reason}). "
                    "JSON Lines has one whole object on each line. Mend or remove the line."
                ) from None
            for each in record if isinstance(record, list) else [record]:
                yield each if isinstance(each, dict) else {"text": each}


def listed_records(path: Path, text: Iterable[str]) -> Iterator[Record]:
    """One JSON list of objects, which has to be read whole."""
    yield from (each for each in parse_json("".join(text), str(path)) if isinstance(each, dict))


def _delimiter(opening: list[str]) -> str:
    """Choose the delimiter under which the most rows have the same number of cells, and more than one."""

    def agreement(delimiter: str) -> tuple[bool, int]:
        rows = [row for row in csv.reader(opening, delimiter=delimiter) if any(row)]
        width, count = (Counter(map(len, rows)).most_common(1) or [(1, 0)])[0]
        # In a single column of prose, commas make rows agree with each other but not with the header.
        has_header = any(len(row) == width and max(map(len, row)) <= 40 for row in rows[:10])
        return width > 1 and has_header, count

    best = max(",\t;|", key=agreement)
    return best if agreement(best)[0] else ","


def _has_stray_quotes(opening: list[str], delimiter: str) -> bool:
    """Programs write tab-separated text as it is, and spreadsheets put quotes around some cells."""
    try:
        list(csv.reader(opening, delimiter=delimiter, strict=True))
    except csv.Error as error:
        return len(opening) < _OPENING_LINES or "end of data" not in str(error)
    return False


def _header_row(rows: list[list[str]], field: str | None) -> int:
    """Find the header under any title rows: the row that names the field, or else the first full one."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    named = (
        n
        for n, row in enumerate(rows)
        if filled[n] > (max(filled) > 1) and any(_plain(cell) == _plain(field or "\0") for cell in row)
    )
    widths = Counter(count for count in filled if count)
    usual = max(widths, key=lambda count: (widths[count], count), default=0)
    return next(chain(named, (n for n, count in enumerate(filled) if count >= max(usual, 1)), [0]))


def csv_records(path: Path, text: Iterable[str], field: str | None) -> Iterator[Record]:
    csv.field_size_limit(2**31 - 1)
    source = lines(text)
    opening = list(islice(source, _OPENING_LINES))
    hint = re.fullmatch(r'"?sep=(.)"?\s*', opening[0], re.IGNORECASE) if opening else None
    # Under a lone header such as "text", commas are the text's own.
    one_column = _plain(next(filter(str.strip, opening), "").strip().strip('"')) in (
        *_USUAL_FIELDS,
        _plain(field or "text"),
    )
    delimiter = hint[1] if hint else "," if one_column else _delimiter(opening)
    literal = (one_column or delimiter == "\t") and _has_stray_quotes(opening, delimiter)
    quoting: Literal[0, 3] = csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL
    reader = csv.reader(
        chain(opening[bool(hint) :], source), delimiter=delimiter, strict=True, quoting=quoting
    )
    try:
        numbered = (
            (reader.line_num + bool(hint), row) for row in reader if any(cell.strip() for cell in row)
        )
        first = list(islice(numbered, _SAMPLE_ROWS))
        at = 0 if one_column else _header_row([row for _, row in first], field)
        names = [cell.strip() or f"column {n}" for n, cell in enumerate(first[at][1], 1)] if first else []
        for number, row in chain(first[at + 1 :], numbered):
            if len(names) == 1:
                row = [delimiter.join(row)]
            if any(row[len(names) :]):
                raise csv.Error(f"it has {len(row)} cells where the header has {len(names)}", number)
            yield dict(zip(names, row, strict=False))
    except csv.Error as error:
        line = error.args[1] if len(error.args) > 1 else reader.line_num + bool(hint)
        raise InspectorError(
            f"{path}, line {line:,}: {error.args[0]}. Put quotes around a cell that holds {delimiter!r} or a "
            "line break, and double any quote inside it."
        ) from None


def parquet_records(path: Path) -> Iterator[Record]:
    parquet, arrow = optional_module("pyarrow.parquet", path), optional_module("pyarrow", path)
    try:
        with parquet.ParquetFile(path) as file:
            columns = [each.name for each in file.schema_arrow if "string" in str(each.type)]
            for batch in file.iter_batches(256, columns=columns, use_threads=False):
                yield from batch.to_pylist()
    except (OSError, arrow.ArrowException) as error:
        raise Unusable(f"unreadable: {error}") from None


def _plain(name: str) -> str:
    return name.strip().casefold()


def _texts(value: Any, name: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    """Yield each text with its dotted name. The items of a list share one: `messages.content`."""
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, dict) and depth < 8:
        for key, item in value.items():
            yield from _texts(item, f"{name}.{key}" if name else key, depth + 1)
    elif isinstance(value, list) and depth < 8:
        for item in value:
            yield from _texts(item, name, depth + 1)


class Records:
    """The documents in one field of some rows."""

    def __init__(self, path: Path, rows: Iterator[Record], field: str | None) -> None:
        self._path, self._sample, self._rest = path, list(islice(rows, _SAMPLE_ROWS)), rows
        sizes = Counter[str]()
        for name, text in chain.from_iterable(map(_texts, self._sample)):
            sizes[name] += len(text)
        # The best suggestion first: a usual name, or else the field with the most text.
        self.fields = sorted(
            sizes,
            key=lambda name: (
                _plain(name).rpartition(".")[2] not in _USUAL_FIELDS or not sizes[name],
                -sizes[name],
            ),
        )
        if not self.fields:
            raise Unusable("it has no rows with text")
        matches = (
            name
            for name in sorted(self.fields, key=lambda name: name != field)
            if _plain(name) == _plain(field or "")
        )
        self.field = self.fields[0] if field is None else next(matches, "")
        if not self.field:
            choices = ", ".join(map(quoted, self.fields[:12]))
            raise InspectorError(
                f"{path} has no field {quoted(field or '')} in its first rows. Choose one of {choices}."
            )
        self._without = 0

    def __iter__(self) -> Iterator[str]:
        wanted = _plain(self.field)
        for row in chain(self._sample, self._rest):
            value = row.get(self.field)
            texts = (
                [value]
                if isinstance(value, str)
                else [text for name, text in _texts(row) if _plain(name) == wanted]
            )
            self._without += not texts
            yield from texts

    @property
    def shortfall(self) -> str:
        return (
            f"{counted(self._without, 'row')} with no text in {quoted(self.field)}" if self._without else ""
        )

"""Files of records, in which one field of each row is a document, and the readers of JSON and Parquet."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from inspector.corpus.opening import Unusable, optional_module
from inspector.display import counted, quoted
from inspector.errors import InspectorError
from inspector.files import lines, parse_json

Record = dict[str, Any]

SAMPLE_ROWS = 50  # from which a file's fields are learned
USUAL_FIELDS = ("text", "content", "body", "document", "article", "code", "sentence")
_MAX_NESTING = 8
_PARQUET_BATCH_ROWS = 256
_FIELDS_OFFERED = 12  # in a message


def json_lines_records(path: Path, text: Iterable[str]) -> Iterator[Record]:
    """Yield the object on each line. A list gives one record an item, and any other value is the field "text"."""
    decode = json.JSONDecoder(strict=False).decode
    for number, line in enumerate(lines(text), 1):
        # Files that were joined end to end can have a byte-order mark on any line.
        line = line.strip().removeprefix("\ufeff")
        if not line:
            continue
        try:
            value = decode(line)
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", "too deep or too large")
            raise InspectorError(
                f"{path}, line {number:,}: this is not valid JSON ({reason}). "
                "JSON Lines has one whole object on each line. Mend or remove the line."
            ) from None
        items = value if isinstance(value, list) else [value]
        for item in items:
            yield item if isinstance(item, dict) else {"text": item}


def json_array_records(path: Path, text: Iterable[str]) -> Iterator[Record]:
    """Yield the objects of one JSON array, which has to be read whole."""
    for item in parse_json("".join(text), str(path)):
        if isinstance(item, dict):
            yield item


def parquet_records(path: Path) -> Iterator[Record]:
    """Yield the rows, with only the columns that hold text at some depth."""
    parquet = optional_module("pyarrow.parquet", path)
    arrow = optional_module("pyarrow", path)
    try:
        with parquet.ParquetFile(path) as file:
            columns = [each.name for each in file.schema_arrow if "string" in str(each.type)]
            for batch in file.iter_batches(_PARQUET_BATCH_ROWS, columns=columns, use_threads=False):
                yield from batch.to_pylist()
    except (OSError, arrow.ArrowException) as error:
        raise Unusable(f"unreadable: {error}") from None


def folded_name(name: str) -> str:
    """Return a field's name as it is compared: in any letter case, and without spaces around it."""
    return name.strip().casefold()


def _texts(value: Any, name: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    """Yield each text with its dotted name. The items of a list share one: `messages.content`."""
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, dict) and depth < _MAX_NESTING:
        for key, item in value.items():
            yield from _texts(item, f"{name}.{key}" if name else key, depth + 1)
    elif isinstance(value, list) and depth < _MAX_NESTING:
        for item in value:
            yield from _texts(item, name, depth + 1)


def _ranked_fields(rows: list[Record]) -> list[str]:
    """Return the fields that hold text, the best suggestion first: a usual name, and then the most text."""
    sizes = Counter[str]()
    for row in rows:
        for name, text in _texts(row):
            sizes[name] += len(text)

    def rank(name: str) -> tuple[bool, int]:
        last_part = folded_name(name).rpartition(".")[2]
        is_usual = last_part in USUAL_FIELDS and sizes[name] > 0
        return not is_usual, -sizes[name]

    return sorted(sizes, key=rank)


class Records:
    """The documents in one field of some rows."""

    def __init__(self, path: Path, rows: Iterator[Record], field: str | None) -> None:
        self._sample = list(islice(rows, SAMPLE_ROWS))
        self._rest = rows
        self._rows_without_text = 0
        self.fields = _ranked_fields(self._sample)
        if not self.fields:
            raise Unusable("it has no rows with text")
        self.field = self.fields[0] if field is None else self._field_named(field)
        if not self.field:
            choices = ", ".join(map(quoted, self.fields[:_FIELDS_OFFERED]))
            raise InspectorError(
                f"{path} has no field {quoted(field or '')} in its first rows. Choose one of {choices}."
            )

    def _field_named(self, wanted: str) -> str:
        """Return the field of just this name, or else one in another letter case, or else nothing."""
        if wanted in self.fields:
            return wanted
        return next((name for name in self.fields if folded_name(name) == folded_name(wanted)), "")

    def __iter__(self) -> Iterator[str]:
        wanted = folded_name(self.field)
        for row in chain(self._sample, self._rest):
            value = row.get(self.field)
            if isinstance(value, str):  # the usual case, which needs no walk through the row
                yield value
                continue
            texts = [text for name, text in _texts(row) if folded_name(name) == wanted]
            if not texts:
                self._rows_without_text += 1
            yield from texts

    @property
    def shortfall(self) -> str:
        """A note on the rows so far that gave no document, or nothing if there were none."""
        if not self._rows_without_text:
            return ""
        return f"{counted(self._rows_without_text, 'row')} with no text in {quoted(self.field)}"

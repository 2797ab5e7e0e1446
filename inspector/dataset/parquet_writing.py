"""Rows to Parquet, which needs one type for each column, without damaging those that have none."""

import json
import pickle
import tempfile
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from inspector.display import listed, quoted
from inspector.progress import Progress, Work

_BATCH_ROWS = 1000
_MISFITS = (pa.ArrowException, OverflowError, UnicodeError)


def shared_schema(paths: Sequence[Path]) -> Any:
    """Return the schema of files that are all Parquet and all alike, or else None."""
    if not paths or any(path.suffix.lower() != ".parquet" for path in paths):
        return None
    first, *others = (pq.read_schema(path) for path in paths)
    return first if all(first.equals(other) for other in others) else None


class _Column:
    """The type that fits a column's values so far.

    Objects of one type all have the same keys, so those that lack one get a null. That does a message no harm,
    but it does a tool or a call's arguments. Such a column is kept as JSON text.
    """

    def __init__(self, name: str) -> None:
        self.type = pa.null()
        self.is_json_text = False
        self._harmless_depth = 0 if name == "tools" else 1
        self._keys: dict[tuple[str, ...], set[str]] = {}  # by the keys that lead to an object

    def _is_regular(self, value: Any, way: tuple[str, ...] = ()) -> bool:
        if isinstance(value, list):
            is_numbers = bool(value) and isinstance(value[0], int)
            return is_numbers or all(self._is_regular(item, way) for item in value)
        if not isinstance(value, dict):
            return True
        is_alike = self._keys.setdefault(way, set(value)) == value.keys() or len(way) < self._harmless_depth
        return (
            bool(value)
            and is_alike
            and all(self._is_regular(item, (*way, key)) for key, item in value.items())
        )

    def see(self, values: list[Any]) -> None:
        if self.is_json_text:
            return
        try:
            schemas = [pa.schema([("", each)]) for each in (self.type, pa.array(values).type)]
            self.type = pa.unify_schemas(schemas, promote_options="permissive").field(0).type
            self.is_json_text = not self._is_regular(values)
        except _MISFITS:
            self.is_json_text = True
        if self.is_json_text:
            self.type = pa.string()


def _as_json_text(value: Any) -> str | None:
    if value is None:
        return None
    return json.dumps(value, ensure_ascii=False, default=str).encode("utf-8", "backslashreplace").decode()


def write(
    rows: Iterator[dict[str, Any]], total: int, file: IO[bytes], folder: Path, schema: Any = None
) -> Work[tuple[str, ...]]:
    """Return notes on what Parquet could not hold as it was. With no schema, one is worked out from all the rows."""
    columns: dict[str, _Column] = {}
    # The types are known only after the last row, so the rows wait in a nameless file of our own.
    with tempfile.TemporaryFile(dir=folder) as spool:
        batches = 0
        while batch := list(islice(rows, _BATCH_ROWS)):
            if schema is None:
                for name in dict.fromkeys(name for row in batch for name in row):
                    columns.setdefault(name, _Column(name)).see([row.get(name) for row in batch])
            pickle.dump(batch, spool)
            yield Progress("Reading", batches * _BATCH_ROWS, total, "rows")
            batches += 1
        if schema is None:
            schema = pa.schema([(name, column.type) for name, column in columns.items()])
        as_text = [name for name, column in columns.items() if column.is_json_text]
        spool.seek(0)
        with pq.ParquetWriter(file, schema) as writer:
            for number in range(batches):
                batch = [
                    row | {name: _as_json_text(row.get(name)) for name in as_text}
                    for row in pickle.load(spool)
                ]
                writer.write_table(pa.Table.from_pylist(batch, schema))
                yield Progress("Writing", number * _BATCH_ROWS, total, "rows")
    if not as_text:
        return ()
    names = listed([quoted(name) for name in as_text])
    return (
        f"No one Parquet type fits every row's {names}, so that is stored as JSON text. JSON Lines keeps it as it is.",
    )

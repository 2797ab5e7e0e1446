"""Writing a checked data set's good or rejected rows, as they were or as IDs and labels."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from inspector import outputs
from inspector.dataset.checking import all_findings
from inspector.dataset.examining import SIDE_NAMES, Examined, Examiner
from inspector.dataset.report import Report
from inspector.dataset.samples import Sampler
from inspector.dataset.source import DataSet, Entry, Reader
from inspector.display import counted, quoted
from inspector.engine.text import to_bytes
from inspector.errors import InspectorError
from inspector.progress import Progress, Work

ENDINGS = (".jsonl", ".parquet")
CHOICES = ("good", "rejected")
_ROWS_BETWEEN_REPORTS = 500


@dataclass(frozen=True, kw_only=True)
class Export:
    """What to write, and where."""

    path: Path
    rows: str = "good"
    tokenized: bool = False
    limit: int | None = None  # by which rows are judged, and at which tokenized ones are cut

    def check(self) -> None:
        if self.rows not in CHOICES:
            raise InspectorError(
                f'There are no rows named {quoted(str(self.rows))}. Choose "good" or "rejected".'
            )
        if self.path.suffix.lower() not in ENDINGS:
            raise InspectorError(
                f"{self.path.name} has no ending that names a format. End it in .jsonl or .parquet."
            )


class Exported(NamedTuple):
    """What was written."""

    path: Path
    rows: int
    notes: tuple[str, ...] = ()

    def describe(self) -> str:
        return " ".join([f"Saved {counted(self.rows, 'row')} in {self.path}.", *self.notes])


def _as_object(entry: Entry) -> dict[str, Any]:
    """Return a row as named columns. One that cannot be parsed keeps its text."""
    try:
        value = entry.value
    except InspectorError:
        return {"raw": entry.record.raw}
    if isinstance(value, dict):
        return {name: each.tolist() if isinstance(each, np.ndarray) else each for name, each in value.items()}
    if isinstance(value, list):
        return {"input_ids" if value and isinstance(value[0], int) else "messages": value}
    return {"text" if isinstance(value, str) else "raw": value}


def _as_tokens(row: Examined, limit: int | None) -> dict[str, Any]:
    columns = {}
    prefixes = [f"{name}_" for name in SIDE_NAMES] if len(row.samples) == 2 else [""]
    for prefix, sample in zip(prefixes, row.samples, strict=False):
        if sample.tokenized is None or not sample.tokenized.only_labels:
            columns[f"{prefix}input_ids"] = sample.ids[:limit].tolist()
        columns[f"{prefix}labels"] = sample.labels[:limit].tolist()
        if sample.tokenized and sample.tokenized.attended is not None:
            columns["attention_mask"] = sample.tokenized.attended[:limit].astype(int).tolist()
    return columns


def _rows(data: DataSet, report: Report, export: Export, *, as_lines: bool) -> Iterator[dict[str, Any] | str]:
    """Yield each row to write. With `as_lines`, one that was a line of JSON and stays unchanged is that line."""
    good = report.good(export.limit)
    chosen = good if export.rows == "good" else ~good
    entries = compress(Reader(data, report.files), chosen)
    if export.rows == "good" and not export.tokenized:
        for entry in entries:
            line = entry.record.raw
            yield line if as_lines and line is not None else _as_object(entry)
        return
    examiner = Examiner(Sampler(data.checkpoint, data.setup), data.fields)
    rows = (row for group in examiner.groups(entries) for row in group)
    for index, row in zip(np.flatnonzero(chosen), rows, strict=True):
        columns = _as_tokens(row, export.limit) if export.tokenized else _as_object(row.entry)
        if export.rows == "rejected":
            number = int(index) + 1
            reasons = all_findings(row, report, number, export.limit)
            columns |= {"rejected_row": number, "rejected_because": [str(each) for each in reasons]}
        yield columns


def _line(row: dict[str, Any] | str) -> bytes:
    if isinstance(row, str):
        return to_bytes(row) + b"\n"
    # A table can hold what JSON cannot, such as a date. Half a character can be written only as an escape.
    return json.dumps(row, ensure_ascii=False, default=str).encode("utf-8", "backslashreplace") + b"\n"


def export_rows(data: DataSet, report: Report, export: Export) -> Work[Exported]:
    """Write the file, which appears only once it is whole. The report must be of all of this data."""
    export.check()
    inputs = [file.path for file in report.files if file.path]
    outputs.refuse_inputs([export.path], [*inputs, *data.checkpoint.files])
    good = int(np.count_nonzero(report.good(export.limit)))
    total = good if export.rows == "good" else len(report) - good
    is_parquet = export.path.suffix.lower() == ".parquet"
    rows = _rows(data, report, export, as_lines=not is_parquet)
    with outputs.replacing(export.path) as file:
        if is_parquet:
            from inspector.dataset import parquet_writing  # pyarrow is slow to import

            is_unchanged = export.rows == "good" and not export.tokenized
            schema = parquet_writing.shared_schema(inputs) if is_unchanged else None
            objects = (row for row in rows if isinstance(row, dict))
            notes = yield from parquet_writing.write(objects, total, file, export.path.parent, schema)
            return Exported(export.path, total, notes)
        for count, row in enumerate(rows):
            file.write(_line(row))
            if count % _ROWS_BETWEEN_REPORTS == 0:
                yield Progress("Writing", count, total, "rows")
    return Exported(export.path, total)

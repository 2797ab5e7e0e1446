"""The rows of Parquet and Arrow files. pyarrow is slow to import, so that waits until there is such a file."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate, count, repeat
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from inspector.corpus.opening import DataFile, Unusable
from inspector.corpus.record import Record

PARQUET_SUFFIXES = (".parquet", ".pq")
ARROW_SUFFIXES = (*PARQUET_SUFFIXES, ".arrow", ".arrows", ".feather")
_BATCH_ROWS = 256
_BUFFER_BYTES = 1 << 20  # Without a buffer, pyarrow holds a whole row group, which may be the whole file.

_Batches = Iterator[
    tuple[int, Any, float]
]  # rows before the batch, the batch, and the share of the file read


def arrow_records(file: DataFile, *, start: int = 1, only_text: bool = False) -> Iterator[Record]:
    """Yield the rows from number `start` on. `only_text` leaves out columns with no text at any depth."""
    import pyarrow

    name = str(file.path)
    try:
        with _seekable(file) as stream:
            size = file.path.stat().st_size
            is_parquet = file.suffix in PARQUET_SUFFIXES
            batches = _parquet_batches(stream, start, only_text) if is_parquet else _ipc_batches(stream)
            for before, batch, share in batches:
                file.position = int(size * share)
                if only_text and not is_parquet:
                    batch = batch.select(_text_columns(batch.schema))
                for first in range(max(start - 1 - before, 0), batch.num_rows, _BATCH_ROWS):
                    rows = batch.slice(first, _BATCH_ROWS).to_pylist()
                    yield from map(Record, repeat(name), count(before + first + 1), rows)
    except (OSError, ValueError, OverflowError, pyarrow.ArrowException) as error:
        raise Unusable(file.path, f"unreadable: {error}") from None


def row_group_starts(path: Path) -> list[int]:
    """Return how many rows lie before each row group of a sound Parquet file, and last how many there are."""
    import pyarrow.parquet

    metadata = pyarrow.parquet.read_metadata(path)
    return list(
        accumulate((metadata.row_group(each).num_rows for each in range(metadata.num_row_groups)), initial=0)
    )


@contextmanager
def _seekable(file: DataFile) -> Iterator[IO[bytes]]:
    """These formats are read from their end, so a compressed file is unpacked to disk first."""
    with file.opened() as stream:
        if not file.is_compressed:
            yield stream
            return
        with TemporaryFile() as copy:
            shutil.copyfileobj(stream, copy)
            copy.seek(0)
            yield copy


def _text_columns(schema: Any) -> list[str]:
    return [column.name for column in schema if "string" in str(column.type)]


def _parquet_batches(stream: IO[bytes], start: int, only_text: bool) -> _Batches:
    """Row groups that end before row `start` are not read."""
    import pyarrow.parquet

    parquet = pyarrow.parquet.ParquetFile(stream, buffer_size=_BUFFER_BYTES, pre_buffer=False)
    columns = _text_columns(parquet.schema_arrow) if only_text else None
    metadata = parquet.metadata
    before = 0
    for group in range(metadata.num_row_groups):
        group_rows = metadata.row_group(group).num_rows
        if before + group_rows < start:
            before += group_rows
            continue
        for batch in parquet.iter_batches(_BATCH_ROWS, [group], columns, use_threads=False):
            yield before, batch, (before + batch.num_rows) / metadata.num_rows
            before += batch.num_rows


def _ipc_batches(stream: IO[bytes]) -> _Batches:
    """Arrow has a form for files, and one for streams, which is what `datasets` saves."""
    import pyarrow.ipc

    has_footer = stream.read(6) == b"ARROW1"
    size = stream.seek(0, 2)
    stream.seek(0)
    options = pyarrow.ipc.IpcReadOptions(use_threads=False)
    if has_footer:
        reader = pyarrow.ipc.open_file(stream, options=options)
        batches = map(reader.get_batch, range(reader.num_record_batches))
    else:
        batches = pyarrow.ipc.open_stream(stream, options=options)
    before = 0
    for batch in batches:
        yield before, batch, stream.tell() / size
        before += batch.num_rows

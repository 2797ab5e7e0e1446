"""Rows to a .npy, .npz or JSON Lines file, without ever holding them all."""

import json
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from inspector import outputs
from inspector.analysis.batching.rows import Batcher, BatchRow, Totals
from inspector.corpus.documents import Documents
from inspector.errors import InspectorError
from inspector.progress import Work

SUFFIXES = (".npy", ".npz", ".jsonl")
_CELLS_BETWEEN_REPORTS = 1 << 14
Sink = Callable[[BatchRow], object]


def drain(batcher: Batcher, documents: Documents, sink: Sink) -> Work[Totals]:
    """Hand every row to the sink. The batcher must be sized."""
    totals = Totals()
    for row in batcher.rows(documents):
        sink(row)
        totals.add(row)
        if totals.rows % max(_CELLS_BETWEEN_REPORTS // totals.length, 1) == 0:
            yield documents.progress("Encoding")
    if not totals.rows:
        raise documents.nothing_found()
    return totals


def _record(row: BatchRow) -> dict[str, Any]:
    if row.chunk is None:
        return {"input_ids": row.ids.tolist(), "attention_mask": row.mask.astype(int).tolist()}
    document, chunk = row.chunk
    place = {"start": document.start + chunk.start, "end": document.start + chunk.end}
    return {
        "source": document.source,
        "document": document.number,
        **place,
        "text": chunk.text,
        "input_ids": row.ids[row.mask].tolist(),
    }


@contextmanager
def _array(file: IO[bytes], dtype: np.dtype[Any], length: int) -> Iterator[IO[bytes]]:
    """The number of rows is known only at the end. numpy leaves room in its header for it to grow."""

    def write_header(rows: int) -> None:
        file.seek(0)
        npy.write_array_header_1_0(
            file, {"descr": npy.dtype_to_descr(dtype), "fortran_order": False, "shape": (rows, length)}
        )

    write_header(0)
    start = file.tell()
    yield file
    write_header((file.tell() - start) // (dtype.itemsize * length))


@contextmanager
def _archive(file: IO[bytes], batcher: Batcher, folder: Path) -> Iterator[Sink]:
    length, byte = batcher.plan.length or 0, np.dtype(np.uint8)
    kinds = {"input_ids": batcher.dtype, "attention_mask": byte} | (
        {"document_starts": byte} if batcher.plan.mode == "pack" else {}
    )
    with ExitStack() as spooling:
        spools = {name: spooling.enter_context(tempfile.TemporaryFile(dir=folder)) for name in kinds}
        with ExitStack() as arrays:
            for name, dtype in kinds.items():
                arrays.enter_context(_array(spools[name], dtype, length))
            yield lambda row: [
                spool.write(column.tobytes()) for spool, column in zip(spools.values(), row[:3], strict=False)
            ]
        with zipfile.ZipFile(file, "w") as archive:
            for name, spool in spools.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    spool.seek(0)
                    shutil.copyfileobj(spool, member)


@contextmanager
def _sink(file: IO[bytes], path: Path, batcher: Batcher) -> Iterator[Sink]:
    if path.suffix.lower() == ".npz":
        with _archive(file, batcher, path.parent) as sink:
            yield sink
    elif path.suffix.lower() == ".npy":
        with _array(file, batcher.dtype, batcher.plan.length or 0):
            yield lambda row: file.write(row.ids.tobytes())
    else:
        yield lambda row: file.write(json.dumps(_record(row)).encode() + b"\n")


def export(batcher: Batcher, documents: Documents, path: Path) -> Work[Totals]:
    if path.suffix.lower() not in SUFFIXES:
        raise InspectorError(
            f"{path.name} has no ending that names a format. End it in {', '.join(SUFFIXES)}."
        )
    outputs.refuse_inputs([path], [*documents.listing.sizes, *batcher.checkpoint.files])
    with outputs.replacing(path) as file, _sink(file, path, batcher) as sink:
        return (yield from drain(batcher, documents, sink))

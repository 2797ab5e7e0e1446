"""Rows to a .npy, .npz or JSON Lines file, without ever holding them all."""

import json
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from inspector import outputs
from inspector.analysis.batching.on_cluster import packed_on_cluster
from inspector.analysis.batching.rows import Batcher, BatchRow, Totals
from inspector.corpus.documents import Documents
from inspector.errors import InspectorError
from inspector.progress import Progress, Work

SUFFIXES = (".npy", ".npz", ".jsonl")
_CELLS_BETWEEN_REPORTS = 1 << 14
Sink = Callable[[BatchRow], object]


def drain(batcher: Batcher, documents: Documents, sink: Sink) -> Work[Totals]:
    """Hand every row to the sink. The batcher must be sized."""
    totals = Totals()
    is_on_cluster = bool(documents.corpus.scheduler)
    progress = documents.progress("Encoding")
    for row in packed_on_cluster(batcher, documents) if is_on_cluster else batcher.rows(documents):
        if isinstance(row, Progress):
            progress = row
            yield progress
            continue
        sink(row)
        totals.add(row)
        if totals.rows % max(_CELLS_BETWEEN_REPORTS // totals.length, 1) == 0:
            yield progress if is_on_cluster else documents.progress("Encoding")
    if not totals.rows:
        raise documents.nothing_found()
    return totals


def _record(row: BatchRow) -> dict[str, Any]:
    """Return a row as a line of JSON Lines. A chunk has its origin and no padding."""
    if row.chunk is None:
        return {"input_ids": row.ids.tolist(), "attention_mask": row.mask.astype(int).tolist()}
    document, chunk = row.chunk
    return {
        "source": document.source,
        "document": document.number,
        "start": document.start + chunk.start,
        "end": document.start + chunk.end,
        "text": chunk.text,
        "input_ids": row.ids[row.mask].tolist(),
    }


@contextmanager
def _npy_file(file: IO[bytes], dtype: np.dtype[Any], length: int) -> Iterator[IO[bytes]]:
    """Make a .npy file of the rows that are written inside this context.

    Their number is known only at the end, so the header is written twice. numpy pads it to leave room for that.
    """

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
def _npz_file(file: IO[bytes], batcher: Batcher, folder: Path) -> Iterator[Sink]:
    """Make a .npz file. A zip takes one member at a time, so each array first goes to a temporary file."""
    dtypes = {"input_ids": batcher.dtype, "attention_mask": np.dtype(np.uint8)}
    if batcher.plan.mode == "pack":
        dtypes["document_starts"] = np.dtype(np.uint8)
    with ExitStack() as spooling:
        spools = {name: spooling.enter_context(tempfile.TemporaryFile(dir=folder)) for name in dtypes}

        def write_row(row: BatchRow) -> None:
            spools["input_ids"].write(row.ids.tobytes())
            spools["attention_mask"].write(row.mask.tobytes())
            if "document_starts" in spools:
                spools["document_starts"].write(row.starts.tobytes())

        with ExitStack() as arrays:
            for name, dtype in dtypes.items():
                arrays.enter_context(_npy_file(spools[name], dtype, batcher.plan.length or 0))
            yield write_row
        with zipfile.ZipFile(file, "w") as archive:
            for name, spool in spools.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    spool.seek(0)
                    shutil.copyfileobj(spool, member)


@contextmanager
def _sink(file: IO[bytes], path: Path, batcher: Batcher) -> Iterator[Sink]:
    if path.suffix.lower() == ".npz":
        with _npz_file(file, batcher, path.parent) as sink:
            yield sink
    elif path.suffix.lower() == ".npy":
        with _npy_file(file, batcher.dtype, batcher.plan.length or 0):
            yield lambda row: file.write(row.ids.tobytes())
    else:
        yield lambda row: file.write(json.dumps(_record(row)).encode() + b"\n")


def export(batcher: Batcher, documents: Documents, path: Path, inputs: Iterable[Path] = ()) -> Work[Totals]:
    """Write the rows in the format that the path's ending names. `inputs` are further files to leave alone."""
    if path.suffix.lower() not in SUFFIXES:
        raise InspectorError(
            f"{path.name} has no ending that names a format. End it in {', '.join(SUFFIXES)}."
        )
    outputs.refuse_inputs([path], [*documents.listing.sizes, *batcher.checkpoint.files, *inputs])
    with outputs.replacing(path) as file, _sink(file, path, batcher) as sink:
        return (yield from drain(batcher, documents, sink))

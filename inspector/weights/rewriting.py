"""A model's safetensors files with some tensors replaced, as a stream. Every other tensor stays byte for byte."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from inspector import files
from inspector.errors import InspectorError
from inspector.formats import json_files
from inspector.formats.source import Source
from inspector.weights import safetensors_file
from inspector.weights.row_plan import PlannedTensor
from inspector.weights.tensor import Tensor


@dataclass(frozen=True)
class Stretch:
    """Bytes of a file that are copied as they are."""

    start: int
    size: int


@dataclass(frozen=True, kw_only=True)
class Shard:
    """One safetensors file as it will be."""

    source: Path
    changed_at: int  # when the source was last written
    header: bytes
    parts: Sequence[Stretch | PlannedTensor]

    @property
    def size(self) -> int:
        return len(self.header) + sum(part.size for part in self.parts)

    def blocks(self) -> Iterator[bytes]:
        yield self.header
        for part in self.parts:
            if isinstance(part, Stretch):
                yield from files.read_stretch(self.source, part.start, part.size)
            else:
                yield from (part.stored_rows(start, stop) for start, stop in part.block_ranges())
        with files.reading(self.source):
            if self.source.stat().st_mtime_ns != self.changed_at:
                raise InspectorError(
                    f"{self.source} changed while it was being copied, so nothing was saved."
                )


def _with_shape_of(tensor: Tensor, planned: PlannedTensor) -> Tensor:
    """A bias that was one row stays one row."""
    leading = tensor.shape[: len(tensor.shape) - len(planned.shape)]
    return replace(tensor, shape=(*leading, *planned.shape))


def shard_for(path: Path, planned: Mapping[str, PlannedTensor]) -> Shard:
    with files.reading(path):
        status = path.stat()
    header = safetensors_file.read_header(path)
    own = {name: tensor for name, tensor in planned.items() if tensor.path == path}
    if not own:
        return Shard(
            source=path, changed_at=status.st_mtime_ns, header=b"", parts=[Stretch(0, status.st_size)]
        )
    entries = []
    parts: list[Stretch | PlannedTensor] = []
    for tensor in sorted(header.tensors.values(), key=lambda each: each.start):
        if new := own.get(tensor.name):
            entries.append((_with_shape_of(tensor, new), new.size))
            parts.append(new)
        else:
            entries.append((tensor, header.sizes[tensor.name]))
            parts.append(Stretch(tensor.start, header.sizes[tensor.name]))
    written = safetensors_file.written_header(entries, header.metadata)
    return Shard(source=path, changed_at=status.st_mtime_ns, header=written, parts=parts)


def index_for(index: Source, planned: Mapping[str, PlannedTensor]) -> bytes:
    """Return the index of the shards, with its totals brought up to date."""
    metadata = index.json.get("metadata")
    if not isinstance(metadata, dict):
        return index.data
    growth = {
        "total_size": sum(tensor.size - tensor.source.size for tensor in planned.values()),
        "total_parameters": sum(
            math.prod(each.shape) - math.prod(each.source.shape) for each in planned.values()
        ),
    }
    totals = {key: metadata[key] + more for key, more in growth.items() if type(metadata.get(key)) is int}
    return json_files.rewritten(index, index.json | {"metadata": metadata | totals})

"""The header of a safetensors file, and the index of a model that is in several of them."""

import json
import math
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from inspector import files, limits
from inspector.display import file_size, quoted
from inspector.errors import InspectorError
from inspector.formats.source import Source
from inspector.weights.number_types import NUMBER_TYPES
from inspector.weights.tensor import Tensor

ENDING = ".safetensors"
INDEX_ENDING = ".safetensors.index.json"
METADATA = "__metadata__"
LENGTH_BYTES = 8  # The file starts with the length of its header.


@dataclass(frozen=True, kw_only=True)
class Header:
    """What a safetensors file holds."""

    tensors: dict[str, Tensor]
    sizes: dict[str, int]  # of each tensor in bytes, even if we cannot read its type
    metadata: Any
    end: int  # of the file, if it is whole


def _damaged(path: Path, problem: str) -> InspectorError:
    return InspectorError(f"{path.name} is damaged: {problem}. Download or copy it again.")


def header_length(opening: bytes, path: Path) -> int:
    """`opening` is the file's first bytes."""
    length = int.from_bytes(opening[:LENGTH_BYTES], "little")
    if len(opening) <= LENGTH_BYTES or opening[LENGTH_BYTES] != ord("{"):
        Source(path, opening).refuse_placeholder()
        raise _damaged(path, "it does not start as a safetensors file does")
    if length > limits.SAFETENSORS_HEADER_BYTES:
        limit = file_size(limits.SAFETENSORS_HEADER_BYTES)
        raise _damaged(path, f"its header claims {file_size(length)}, which is over the limit of {limit}")
    return length


def _are_counts(values: object) -> bool:
    return isinstance(values, list) and all(type(value) is int and 0 <= value < 2**63 for value in values)


def _entry(name: str, fields: Any, path: Path, data_start: int) -> tuple[Tensor, int]:
    """Return a tensor, and its size in bytes."""
    if not isinstance(fields, dict):
        raise _damaged(path, f"{quoted(name)} is not described by an object")
    shape = fields.get("shape", [-1])
    offsets = fields.get("data_offsets", [])
    if not (_are_counts(shape) and _are_counts(offsets) and len(offsets) == 2 and offsets[0] <= offsets[1]):
        raise _damaged(path, f"{quoted(name)} has no valid shape and offsets")
    first, end = offsets
    type_name = str(fields.get("dtype"))
    kind = NUMBER_TYPES.get(type_name)
    if kind and kind.size(math.prod(shape)) != end - first:
        raise _damaged(path, f"{quoted(name)} has {end - first:,} bytes, which does not fit its shape")
    tensor = Tensor(name=name, path=path, start=data_start + first, shape=tuple(shape), type_name=type_name)
    return tensor, end - first


def parse_header(data: bytes, path: Path) -> Header:
    """`data` is the header's JSON."""
    entries = files.parse_json(data.decode("utf-8", "replace"), f"{path.name}, in its header")
    data_start = LENGTH_BYTES + len(data)
    metadata = entries.pop(METADATA, None)
    tensors = {}
    sizes = {}
    for name, fields in entries.items():
        tensors[name], sizes[name] = _entry(name, fields, path, data_start)
    end = max((tensors[name].start + size for name, size in sizes.items()), default=data_start)
    return Header(tensors=tensors, sizes=sizes, metadata=metadata, end=end)


def read_header(path: Path) -> Header:
    with files.reading(path), path.open("rb") as file:
        length = header_length(file.read(256), path)
        file.seek(LENGTH_BYTES)
        data = file.read(length)
        size = path.stat().st_size
    if len(data) < length:
        raise _damaged(path, "it ends within its header")
    header = parse_header(data, path)
    if header.end > size:
        raise _damaged(path, f"it has {size:,} bytes, and its header describes {header.end:,}")
    return header


def written_header(tensors: list[tuple[Tensor, int]], metadata: Any) -> bytes:
    """Return all that goes before the data of these tensors, each with its size, laid end to end."""
    entries: dict[str, Any] = {} if metadata is None else {METADATA: metadata}
    place = 0
    for tensor, size in tensors:
        entries[tensor.name] = {
            "dtype": tensor.type_name,
            "shape": tensor.shape,
            "data_offsets": [place, place + size],
        }
        place += size
    text = json.dumps(entries, separators=(",", ":")).encode()
    text += b" " * (-len(text) % LENGTH_BYTES)  # The data is aligned, so that it can be mapped.
    return len(text).to_bytes(LENGTH_BYTES, "little") + text


def shards_in(index: Source) -> dict[str, str]:
    """Return the name of each tensor's file."""
    shards = index.json.get("weight_map")
    if not isinstance(shards, dict) or not all(isinstance(name, str) for name in shards.values()):
        raise _damaged(index.path, 'it has no "weight_map" from tensors to files')
    for name in set(shards.values()):
        if PurePosixPath(name).name != name or "\\" in name or not name.endswith(ENDING):
            raise _damaged(index.path, f"it names {quoted(name)}, which is no safetensors file beside it")
    return shards

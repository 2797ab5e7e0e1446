"""A GGUF's header with other values in it. The tensors' offsets count from their own start, so they hold."""

import struct
from collections.abc import Mapping
from typing import Any

import numpy as np

from inspector.formats.gguf.header import ARRAY, MAGIC, NUMBERS, STRING, Header

_KINDS = {np.dtype(code): kind for kind, code in NUMBERS.items()}


def _string(text: str, order: str) -> bytes:
    data = text.encode("utf-8", "surrogateescape")
    return struct.pack(f"{order}Q", len(data)) + data


def _typed(value: Any, order: str) -> bytes:
    """Return a value's type and the value. llama.cpp wants each ID and size as an unsigned 32-bit number."""
    if isinstance(value, str):
        return struct.pack(f"{order}I", STRING) + _string(value, order)
    if isinstance(value, list):
        items = b"".join(_string(text, order) for text in value)
        return struct.pack(f"{order}IIQ", ARRAY, STRING, len(value)) + items
    if isinstance(value, np.ndarray):
        kind = _KINDS[value.dtype.newbyteorder("=")]
        items = value.astype(value.dtype.newbyteorder(order)).tobytes()
        return struct.pack(f"{order}IIQ", ARRAY, kind, len(value)) + items
    code = "?" if isinstance(value, bool) else "I"
    return struct.pack(f"{order}I{code}", _KINDS[np.dtype(code)], value)


def with_values(data: bytes, header: Header, changes: Mapping[str, Any]) -> bytes:
    """Return the header with these keys set, or with None removed. Every other key keeps its bytes and its place."""
    entries = {key: data[start:end] for key, (start, end) in header.spans.items()}
    for key, value in changes.items():
        if value is None:
            entries.pop(key, None)
        elif not _is_same(value, header.values.get(key)):
            entries[key] = _string(key, header.order) + _typed(value, header.order)
    version_and_tensor_count = data[len(MAGIC) : len(MAGIC) + struct.calcsize("=IQ")]
    key_count = struct.pack(f"{header.order}Q", len(entries))
    tensor_list = data[header.keys_end : header.end]
    return b"".join([MAGIC, version_and_tensor_count, key_count, *entries.values(), tensor_list])


def _is_same(new: Any, old: Any) -> bool:
    return np.array_equal(new, old) if isinstance(new, np.ndarray) else bool(new == old)

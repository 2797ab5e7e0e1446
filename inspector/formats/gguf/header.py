"""The key-value header of a GGUF file. The tensors after it are never touched."""

import mmap
import struct
from pathlib import Path
from typing import Any

import numpy as np

from inspector import files, limits
from inspector.display import file_size, quoted
from inspector.errors import InspectorError
from inspector.formats.token_lists import check_size

MAGIC = b"GGUF"
# The types of values: numbers by their `struct` codes, and the two others.
_NUMBERS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
_STRING = 8
_ARRAY = 9
_MOST_KEYS = 100_000
_DEEPEST_NESTING = 4


class _Reader:
    """A place in the header that moves on with each read, and never past the end."""

    def __init__(self, data: mmap.mmap, name: str) -> None:
        self._data = data
        self._name = name
        self._place = len(MAGIC)
        self._end = min(len(data), limits.TOKENIZER_FILE_BYTES)
        self._order = "<" if data[4:6] != b"\0\0" else ">"  # The version is a small number in either order.
        self._key = "the header"

    def _error(self, problem: str) -> InspectorError:
        return InspectorError(
            f"{self._name}, byte {self._place:,}, in {self._key}: {problem}. Download the file again."
        )

    def _overrun(self, end: int) -> InspectorError:
        if end <= len(self._data):
            return self._error(f"the header is over the limit of {file_size(limits.TOKENIZER_FILE_BYTES)}")
        return self._error("the file is cut short or damaged")

    def _take(self, size: int) -> bytes:
        if self._place + size > self._end:
            raise self._overrun(self._place + size)
        self._place += size
        return self._data[self._place - size : self._place]

    def _number(self, code: str) -> Any:
        return struct.unpack(self._order + code, self._take(struct.calcsize(self._order + code)))[0]

    def _strings(self, count: int) -> list[str]:
        length_of = struct.Struct(self._order + "Q").unpack
        take = self._take
        return [take(length_of(take(8))[0]).decode("utf-8", "surrogateescape") for _ in range(count)]

    def _value(self, kind: int, depth: int = 0) -> Any:
        if kind in _NUMBERS:
            return self._number(_NUMBERS[kind])
        if kind == _STRING:
            return self._strings(1)[0]
        if kind != _ARRAY or depth > _DEEPEST_NESTING:
            raise self._error(f"the value is of no known type ({kind}), or nested too deeply")
        kind = self._number("I")
        count = self._number("Q")
        if kind in _NUMBERS:
            item = np.dtype(self._order + _NUMBERS[kind])
            return np.frombuffer(self._take(count * item.itemsize), item)
        if self._place + 8 * count > self._end:  # Each item has at least its length.
            raise self._overrun(self._place + 8 * count)
        check_size(count, f"{self._name}, {self._key},")
        return (
            self._strings(count) if kind == _STRING else [self._value(kind, depth + 1) for _ in range(count)]
        )

    def header(self) -> dict[str, Any]:
        if (version := self._number("I")) not in (2, 3):
            raise InspectorError(
                f"{self._name} is GGUF version {version}, and only 2 and 3 are known. Convert the model again."
            )
        self._number("Q")  # the count of tensors
        count = self._number("Q")
        if count > _MOST_KEYS:
            raise self._error(f"it claims {count:,} keys")
        values = {}
        for _ in range(count):
            key = self._strings(1)[0]
            self._key = quoted(key)
            values[key] = self._value(self._number("I"))
        return values


def read_header(path: Path) -> dict[str, Any]:
    with (
        files.reading(path),
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        return _Reader(data, path.name).header()

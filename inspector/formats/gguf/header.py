"""The header of a GGUF file: its keys and values, and its list of tensors."""

import mmap
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from inspector import files, limits
from inspector.display import file_size, quoted
from inspector.errors import InspectorError
from inspector.formats.source import Source
from inspector.formats.token_lists import check_size

MAGIC = b"GGUF"
# The types of values: numbers by their `struct` codes, and the two others.
NUMBERS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
STRING = 8
ARRAY = 9
_MOST_KEYS = 100_000
_DEEPEST_NESTING = 4
_MOST_TENSORS = 1_000_000
_MOST_DIMENSIONS = 4
_USUAL_ALIGNMENT = 32


@dataclass(frozen=True)
class TensorEntry:
    """Where one tensor is in the file."""

    shape: tuple[int, ...]  # rows first, as numpy has it. The file lists the dimensions the other way round.
    type: int
    offset: int  # from the start of the tensors' data


@dataclass(frozen=True, kw_only=True)
class Header:
    """All that a GGUF has before the tensors' data."""

    order: str  # of the bytes in a number, as `struct` writes it
    values: dict[str, Any]
    spans: dict[str, tuple[int, int]]  # the bytes of each key with its value
    keys_end: int
    tensors: dict[str, TensorEntry]
    end: int

    def padded(self, size: int) -> int:
        """Return where the data starts after a header of this size."""
        alignment = self.values.get("general.alignment")
        if type(alignment) is not int or alignment <= 0:
            alignment = _USUAL_ALIGNMENT
        return size + -size % alignment

    @property
    def embedding_rows(self) -> int:
        """It is 0 for a file that holds only a vocabulary."""
        table = self.tensors.get("token_embd.weight")
        return table.shape[0] if table and table.shape else 0


class _Reader:
    """A place in the header that moves on with each read, and never past the end."""

    def __init__(self, data: mmap.mmap | bytes, name: str) -> None:
        self._data = data
        self._name = name
        self._place = len(MAGIC)
        self._end = min(len(data), limits.TOKENIZER_FILE_BYTES)
        self._order = "<" if data[4:6] != b"\0\0" else ">"  # The version is a small number in either order.
        self._key = "the header"
        self._tensor_count = 0
        self._spans: dict[str, tuple[int, int]] = {}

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
        """This does without `_take`, whose calls would be most of the time of reading a vocabulary."""
        length_at = struct.Struct(self._order + "Q").unpack_from
        data = self._data
        place = self._place
        strings = []
        for _ in range(count):
            start = place + 8
            end = start + length_at(data, place)[0] if start <= self._end else start
            if end > self._end:
                self._place = place
                raise self._overrun(end)
            strings.append(data[start:end].decode("utf-8", "surrogateescape"))
            place = end
        self._place = place
        return strings

    def _value(self, kind: int, depth: int = 0) -> Any:
        if kind in NUMBERS:
            return self._number(NUMBERS[kind])
        if kind == STRING:
            return self._strings(1)[0]
        if kind != ARRAY or depth > _DEEPEST_NESTING:
            raise self._error(f"the value is of no known type ({kind}), or nested too deeply")
        kind = self._number("I")
        count = self._number("Q")
        if kind in NUMBERS:
            item = np.dtype(self._order + NUMBERS[kind])
            return np.frombuffer(self._take(count * item.itemsize), item)
        if self._place + 8 * count > self._end:  # Each item has at least its length.
            raise self._overrun(self._place + 8 * count)
        check_size(count, f"{self._name}, {self._key},")
        return (
            self._strings(count) if kind == STRING else [self._value(kind, depth + 1) for _ in range(count)]
        )

    def keys(self) -> dict[str, Any]:
        if (version := self._number("I")) not in (2, 3):
            raise InspectorError(
                f"{self._name} is GGUF version {version}, and only 2 and 3 are known. Convert the model again."
            )
        self._tensor_count = self._number("Q")
        count = self._number("Q")
        if count > _MOST_KEYS:
            raise self._error(f"it claims {count:,} keys")
        values = {}
        for _ in range(count):
            start = self._place
            key = self._strings(1)[0]
            self._key = quoted(key)
            values[key] = self._value(self._number("I"))
            self._spans[key] = (start, self._place)
        return values

    def _tensors(self) -> Iterator[tuple[str, TensorEntry]]:
        self._key = "the list of tensors"
        if self._tensor_count > _MOST_TENSORS:
            raise self._error(f"it claims {self._tensor_count:,} tensors")
        for _ in range(self._tensor_count):
            name = self._strings(1)[0]
            rank = self._number("I")
            if rank > _MOST_DIMENSIONS:
                raise self._error(f"{quoted(name)} claims {rank:,} dimensions")
            dimensions = [self._number("Q") for _ in range(rank)]
            yield name, TensorEntry(tuple(dimensions[::-1]), self._number("I"), self._number("Q"))

    def header(self) -> Header:
        values = self.keys()
        keys_end = self._place
        tensors = dict(self._tensors())
        return Header(
            order=self._order,
            values=values,
            spans=self._spans,
            keys_end=keys_end,
            tensors=tensors,
            end=self._place,
        )


@contextmanager
def _mapped(path: Path) -> Iterator[mmap.mmap]:
    with files.reading(path), path.open("rb") as file:
        if file.read(len(MAGIC)) != MAGIC:
            raise InspectorError(f"{path.name} is not a GGUF. Is it the right file?")
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            yield data


def read_values(source: Source) -> dict[str, Any]:
    """Read no further than the keys, so that a file that is cut short after them still gives its tokenizer."""
    if source.is_in_memory:
        return _Reader(source.data, source.name).keys()
    with _mapped(source.path) as data:
        return _Reader(data, source.name).keys()


def parse(data: bytes, name: str) -> Header:
    return _Reader(data, name).header()


def read_header(path: Path) -> tuple[Header, bytes]:
    """Return a file's header, and the bytes that hold it."""
    with _mapped(path) as data:
        header = _Reader(data, path.name).header()
        return header, data[: header.end]

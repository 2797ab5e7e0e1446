"""One tensor in a file. Its rows are read on demand, so memory stays flat and no file stays open."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from inspector import files
from inspector.display import quoted
from inspector.errors import InspectorError
from inspector.weights.number_types import NUMBER_TYPES, Floats, NumberType

_BLOCK_VALUES = 2**19  # 2 MB as float32, which stays in the processor's cache.


@dataclass(frozen=True, kw_only=True)
class Tensor:
    """Where a tensor's bytes are, and what they stand for."""

    name: str
    path: Path
    start: int  # in the file
    shape: tuple[int, ...]
    type_name: str

    @property
    def rows(self) -> int:
        return self.shape[0]

    @property
    def width(self) -> int:
        return math.prod(self.shape[1:])

    @property
    def is_readable(self) -> bool:
        return self.type_name in NUMBER_TYPES

    @property
    def number_type(self) -> NumberType:
        kind = NUMBER_TYPES.get(self.type_name)
        if kind is None:
            raise InspectorError(
                f"{self.path.name}: {quoted(self.name)} is stored as {quoted(self.type_name)}, which cannot be read. "
                f"Open a copy of the model in one of {', '.join(NUMBER_TYPES)}."
            )
        if self.width % kind.block_values:
            raise InspectorError(
                f"{self.path.name}: the rows of {quoted(self.name)} are no whole number of {kind.name} blocks. "
                "Convert the model again."
            )
        return kind

    @property
    def row_bytes(self) -> int:
        return self.number_type.size(self.width)

    @property
    def size(self) -> int:
        """In bytes."""
        return self.rows * self.row_bytes

    def stored_rows(self, start: int, stop: int) -> bytes:
        """Return the bytes of some rows, as the file has them."""
        size = (stop - start) * self.row_bytes
        with files.reading(self.path), self.path.open("rb") as file:
            file.seek(self.start + start * self.row_bytes)
            data = file.read(size)
        if len(data) < size:
            raise self.cut_short()
        return data

    def cut_short(self) -> InspectorError:
        return InspectorError(
            f"{self.path.name} ends in the middle of {quoted(self.name)}. Download or copy it again."
        )

    def refuse_unless_whole(self) -> None:
        """A header may claim any shape, so this comes before anything is sized by it."""
        with files.reading(self.path):
            if self.start + self.size > self.path.stat().st_size:
                raise self.cut_short()

    def decoded(self, stored: bytes) -> Floats:
        return self.number_type.decode(stored).reshape(-1, self.width)

    def read(self, start: int, stop: int) -> Floats:
        return self.decoded(self.stored_rows(start, stop))

    def take(self, rows: Iterable[int]) -> Floats:
        """Return a few rows, from anywhere."""
        stored = b"".join(self.stored_rows(row, row + 1) for row in rows)
        return self.decoded(stored) if stored else np.zeros((0, self.width), np.float32)

    @property
    def changed_at(self) -> int:
        with files.reading(self.path):
            return self.path.stat().st_mtime_ns

    @property
    def block_rows(self) -> int:
        return max(_BLOCK_VALUES // self.width, 1)

    def block_ranges(self) -> Iterator[tuple[int, int]]:
        step = self.block_rows
        return ((start, min(start + step, self.rows)) for start in range(0, self.rows, step))

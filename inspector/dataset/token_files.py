"""Token IDs in .npy, .npz and raw .bin files, read a page at a time so that their size does not matter."""

import struct
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from inspector import files
from inspector.display import listed
from inspector.engine.arrays import Indices
from inspector.errors import InspectorError

ENDINGS = (".npy", ".npz", ".bin")
RAW_TYPES = ("uint16", "uint32")
LONGEST_STRETCH = 1 << 16  # A stream is cut into rows after each end token, and else after this many.
_PAGE_TOKENS = 1 << 18
_ID_NAMES = ("input_ids", "ids", "tokens", "arr_0")
_COMPANIONS = ("labels", "attention_mask")
_OTHER_FILES = (b"PK\x03\x04", b"GGUF", b"\x80\x02\x8a\x0a")  # how weights that are named .bin begin

Columns = dict[str, Indices]


def is_token_file(path: Path) -> bool:
    return path.suffix.lower() in ENDINGS


class _Array:
    """An array of one or two dimensions in an open file."""

    def __init__(
        self, file: IO[bytes], dtype: np.dtype[Any], shape: tuple[int, ...], *, by_column: bool = False
    ) -> None:
        self._file = file
        self._start = file.tell()
        self._by_column = by_column
        self.dtype = dtype
        self.shape = shape
        self.size = int(np.prod(shape))

    @classmethod
    def in_npy(cls, file: IO[bytes], name: str) -> "_Array":
        is_first_version = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, by_column, dtype = read_header(file)
        if dtype.hasobject:
            raise InspectorError(
                f"{name} holds pickled objects, which could run any code. Save rows of unequal length as JSON Lines."
            )
        if dtype.kind not in "iub" or len(shape) not in (1, 2):
            raise InspectorError(
                f"{name} holds {dtype} of shape {shape}. Token IDs are whole numbers, in one dimension or two."
            )
        return cls(file, dtype, shape, by_column=by_column and len(shape) == 2)

    def _stored(self, first: int, count: int) -> Indices:
        self._file.seek(self._start + first * self.dtype.itemsize)
        data = self._file.read(count * self.dtype.itemsize)
        if len(data) < count * self.dtype.itemsize:
            raise EOFError("it ends too soon")
        return np.frombuffer(data, self.dtype).astype(np.int64)

    def read(self, first: int, count: int) -> Indices:
        """Read tokens in the order of the rows. In two dimensions they must be whole rows."""
        count = min(count, self.size - first)
        if not self._by_column:
            return self._stored(first, count)
        height, width = self.shape
        columns = [self._stored(column * height + first // width, count // width) for column in range(width)]
        return np.stack(columns, axis=1).ravel()


class TokenFile:
    """An open file of IDs, perhaps with labels and an attention mask. A position in it counts tokens."""

    def __init__(self, arrays: dict[str, _Array], note: str = "") -> None:
        self._arrays = arrays
        shape = arrays["input_ids"].shape
        self.size = arrays["input_ids"].size
        self.width = shape[1] if len(shape) == 2 else 0  # 0 for a stream
        self.note = note  # what had to be assumed

    def _read(self, first: int, count: int) -> Columns:
        return {name: array.read(first, count) for name, array in self._arrays.items()}

    def pages(self) -> Iterator[Columns]:
        step = max(_PAGE_TOKENS // self.width, 1) * self.width if self.width else _PAGE_TOKENS
        for first in range(0, self.size, step):
            yield self._read(first, step)

    def rows(self, ends: Sequence[int], first: int = 0) -> Iterator[tuple[int, Columns]]:
        """Yield each row from a position on, with its own position."""
        step = max(_PAGE_TOKENS // self.width, 1) * self.width if self.width else _PAGE_TOKENS
        while first < self.size:
            page = self._read(first, step)
            start = 0
            for end in self._row_ends(page["input_ids"], ends, is_last=first + step >= self.size):
                yield first + start, {name: values[start:end] for name, values in page.items()}
                start = end
            first += start

    def _row_ends(self, ids: Indices, ends: Sequence[int], *, is_last: bool) -> Iterator[int]:
        """What follows the last of these is read again with the next page."""
        if self.width:
            yield from range(self.width, len(ids) + 1, self.width)
            return
        start = 0
        for end in (np.flatnonzero(np.isin(ids, ends)) + 1).tolist():
            yield from range(start + LONGEST_STRETCH, end, LONGEST_STRETCH)
            yield end
            start = end
        yield from range(start + LONGEST_STRETCH, len(ids), LONGEST_STRETCH)
        if is_last and start < len(ids):
            yield len(ids)


def _raw(file: IO[bytes], path: Path, vocabulary_size: int, dtype: str | None) -> TokenFile:
    """A raw file does not say how wide its IDs are. Narrow ones, read in pairs, give numbers that are no IDs."""
    size = path.stat().st_size
    head = file.read(4 * _PAGE_TOKENS)
    file.seek(0)
    if dtype is None and head.startswith(_OTHER_FILES):
        raise InspectorError(
            f"{path.name} holds weights or an archive, and not token IDs. Choose another file."
        )
    note = ""
    if dtype is None:
        is_wide = size % 4 == 0 and size > 0 and np.mean(np.frombuffer(head, "<u4") < vocabulary_size) > 0.9
        dtype = "uint32" if is_wide else "uint16"
        note = f"{path.name} does not say how wide its IDs are. By their values it was read as {dtype}."
    if dtype not in RAW_TYPES:
        raise InspectorError(f"A raw file cannot be read as {dtype}. Choose {' or '.join(RAW_TYPES)}.")
    stored = np.dtype(dtype).newbyteorder("<")
    if size % stored.itemsize:
        raise InspectorError(
            f"{path.name} has {size:,} bytes, which is no whole number of {dtype}. Is it cut short?"
        )
    return TokenFile({"input_ids": _Array(file, stored, (size // stored.itemsize,))}, note)


def _zipped(archive: zipfile.ZipFile, stack: ExitStack, name: str, fields: dict[str, str]) -> TokenFile:
    members = [member.removesuffix(".npy") for member in archive.namelist()]
    usual = next((each for each in _ID_NAMES if each in members), members[0] if len(members) == 1 else "")
    chosen = {"input_ids": usual} | {each: each for each in _COMPANIONS if each in members} | fields
    arrays = {}
    for use, member in chosen.items():
        if member not in members:
            raise InspectorError(
                f"{name} has the arrays {listed(members)}. Say which holds the {use}, as in {use}=NAME."
            )
        arrays[use] = _Array.in_npy(stack.enter_context(archive.open(f"{member}.npy")), f"{name}: {member}")
    if len({array.shape for array in arrays.values()}) > 1:
        shapes = ", ".join(f"{use} {array.shape}" for use, array in arrays.items())
        raise InspectorError(f"{name} has arrays of different shapes: {shapes}. Truncate and pad them alike.")
    return TokenFile(arrays)


@contextmanager
def opened(
    path: Path, vocabulary_size: int, *, dtype: str | None = None, fields: dict[str, str] | None = None
) -> Iterator[TokenFile]:
    """`dtype` is for a raw file, and `fields` names the arrays of a .npz."""
    ending = path.suffix.lower()
    if dtype and ending != ".bin":
        raise InspectorError(
            f"{path.name} says what type its IDs have. Give a type only for a raw .bin file."
        )
    with files.reading(path), ExitStack() as stack:
        file = stack.enter_context(path.open("rb"))
        try:
            if ending == ".npz":
                yield _zipped(stack.enter_context(zipfile.ZipFile(file)), stack, path.name, fields or {})
            elif ending == ".npy":
                yield TokenFile({"input_ids": _Array.in_npy(file, path.name)})
            else:
                yield _raw(file, path, vocabulary_size, dtype)
        except (
            ValueError,
            EOFError,
            KeyError,
            SyntaxError,
            struct.error,
            zipfile.BadZipFile,
            zlib.error,
        ) as error:
            raise InspectorError(f"{path.name} is no sound {ending} file ({error}). Save it again.") from None

"""One of a user's files as a stream of bytes or text: unpacked, and decoded without guessing."""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

from inspector import files
from inspector.errors import InspectorError

# What may be done with a file that is not UTF-8, besides naming its encoding.
RAW_BYTES = "bytes"
SKIP = "skip"
COMPRESSED_SUFFIXES = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd")

# Each group is named as fsspec names the compression. The file's name is no guide: a browser unpacks a
# download and leaves its ".gz", and a cache stores a file under its hash.
_COMPRESSION = re.compile(
    rb"(?P<gzip>\x1f\x8b\x08)|(?P<bz2>BZh[1-9]1AY)|(?P<xz>\xfd7zXZ\0)|(?P<zstd>\x28\xb5\x2f\xfd)"
)
_UNDECODABLE_ADVICE = "Give its encoding, read it as raw bytes, or skip such files."
_READ_BYTES = 1 << 19
_LONG_READ_BYTES = 1 << 22  # Longer parts share more of their distinct pieces, and so encode faster.
_SNIFF_BYTES = 8192
_CONTROL_BYTE = re.compile(rb"[\0-\x08\x0e-\x1a\x1c-\x1f]")
_MAX_CONTROL_SHARE = 1 / 20  # Compressed or random bytes have twice as many.


class Unusable(InspectorError):
    """A file that cannot be read. In a corpus it is skipped and listed, and does not stop the run."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(path, reason)
        self.path = path
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.path} cannot be used ({self.reason}). Check that it is the right file, and whole."


class Undecodable(InspectorError):
    """A file that is not UTF-8. The user has to say what to do with such files."""


def check_fallback(fallback: str | None) -> None:
    """Refuse an unknown encoding now, and not only when some file turns out to need it."""
    try:
        if fallback not in (None, RAW_BYTES, SKIP):
            "a".encode(fallback)
    except (LookupError, ValueError):
        raise InspectorError(
            f'There is no encoding named "{fallback}". Try cp1252, "bytes" or "skip".'
        ) from None


def _is_seven_bit(codec: str) -> bool:
    """These write every script in ASCII's bytes, so their files are always valid UTF-8 too."""
    return codec.startswith("iso2022") or codec in ("utf-7", "hz")


def _is_binary(head: bytes) -> bool:
    """A stray NUL does not make text binary: it takes invalid UTF-8 or many control bytes as well."""
    if head.startswith(b"%PDF-"):
        return True
    if b"\0" not in head:
        return False
    controls = len(_CONTROL_BYTE.findall(head))
    if controls > max(len(head) * _MAX_CONTROL_SHARE, 1):
        return True
    return "\ufffd" in codecs.getincrementaldecoder("utf-8")("replace").decode(head)


@dataclass(frozen=True, kw_only=True)
class FileRange:
    """A part of a file that can be read without the rest: bytes of UTF-8, or rows of Parquet."""

    start: int
    stop: int
    size: int  # in bytes
    file_size: int
    is_first: bool
    field: str | None  # in a file of rows, the one that its first rows settled on
    # Where it is cut inside a document: the character before it, and the text after it up to another safe cut.
    previous: str = ""
    following: str = ""


class DataFile:
    """A file that is read a part at a time.

    `fallback` is for files with no byte-order mark that are not UTF-8: an encoding, RAW_BYTES or SKIP.
    """

    def __init__(self, path: Path, fallback: str | None, read_bytes: int = _READ_BYTES) -> None:
        self.path = path
        self.position = 0  # in the file as it is on disk
        # These two are known once reading has begun.
        self.is_compressed = False
        self.utf8_offset: int | None = None  # where the text starts, if it lies on disk as UTF-8
        self.remark = ""  # on what was passed over in reading it, for the list of what was skipped
        self._fallback = fallback
        self._read_bytes = read_bytes
        self._on_disk: IO[bytes] | None = None

    @property
    def suffix(self) -> str:
        """The name's ending under that of any compression: `.csv` for data.CSV.gz."""
        for suffix in reversed(self.path.suffixes):
            if suffix.lower() not in COMPRESSED_SUFFIXES:
                return suffix.lower()
        return ""

    @contextmanager
    def opened(self) -> Iterator[IO[bytes]]:
        """Give the file's bytes, unpacked."""
        with self._failing_as_unusable():
            file = self.path.open("rb")
        with file:
            self._on_disk = file
            compression = _COMPRESSION.match(file.peek(8))
            self.is_compressed = compression is not None
            if compression is None:
                yield file
                return
            from fsspec.compression import compr  # slow to import, and most files need none

            with self._failing_as_unusable(), compr[compression.lastgroup](file, mode="rb") as stream:
                yield stream

    @contextmanager
    def _failing_as_unusable(self) -> Iterator[None]:
        try:
            yield
        except (InspectorError, MemoryError):
            raise
        except Exception as error:  # Each decompressor has errors of its own, with no base in common.
            raise Unusable(self.path, f"unreadable: {getattr(error, 'strerror', None) or error}") from None

    def blocks(self) -> Iterator[bytes]:
        """Yield the file's bytes, unpacked."""
        with self._failing_as_unusable(), self.opened() as stream:
            while block := stream.read(self._read_bytes):
                if self._on_disk and self._on_disk.seekable():  # A pipe has no position.
                    self.position = self._on_disk.tell()
                yield block

    def text(self) -> Iterator[str]:
        """Yield the text in parts, none of them empty."""
        blocks = self.blocks()
        head = next(blocks, b"")
        encoding = self._encoding(head)
        has_mark = head.startswith(codecs.BOM_UTF8)
        mark_length = len(codecs.BOM_UTF8) if has_mark else 0
        if encoding in ("utf-8", RAW_BYTES) and not self.is_compressed and self.path.is_file():
            self.utf8_offset = mark_length
        # An empty block would tell the decoder that the file has ended.
        blocks = filter(None, chain([head[mark_length:]], blocks))
        try:
            yield from filter(None, self._decoded(blocks, encoding, offset=mark_length))
        except Undecodable as error:
            if self._fallback == SKIP:
                raise Unusable(self.path, str(error)) from None
            raise Undecodable(f"{error} {_UNDECODABLE_ADVICE}") from None

    def text_from(self, offset: int) -> Iterator[str]:
        """Yield the text from a byte on, in a file that was found to have a `utf8_offset`."""
        with files.reading(self.path), self.path.open("rb") as file:
            file.seek(offset)
            yield from self._decoded(iter(partial(file.read, self._read_bytes), b""), RAW_BYTES)

    def text_in(self, part: FileRange) -> Iterator[str]:
        """Yield the text of a range, in a file that was found to have a `utf8_offset`."""

        def blocks(file: IO[bytes]) -> Iterator[bytes]:
            file.seek(part.start)
            self.position = 0
            while block := file.read(min(self._read_bytes, part.size - self.position)):
                self.position += len(block)
                yield block

        with self._failing_as_unusable(), self.path.open("rb") as file:
            try:
                yield from filter(None, self._decoded(blocks(file), self._fallback or "utf-8", part.start))
            except Undecodable as error:
                raise Undecodable(f"{error} {_UNDECODABLE_ADVICE}") from None

    def _decoded(self, blocks: Iterator[bytes], encoding: str, offset: int = 0) -> Iterator[str]:
        """Decode the blocks. `offset` is where they start in the file, so that an error can name its byte."""
        decoder: codecs.IncrementalDecoder
        if encoding == RAW_BYTES:
            decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
        else:
            decoder = codecs.getincrementaldecoder(encoding)("strict")
        try:
            for block in chain(blocks, [b""]):
                offset += len(block)
                yield decoder.decode(block, final=not block)
        except UnicodeError as error:
            # The error's own bytes end where this block does, but may begin in the block before.
            place = offset - len(error.object) + error.start if isinstance(error, UnicodeDecodeError) else 0
            raise Undecodable(f"{self.path}: byte {place:,} is not valid {encoding.upper()}.") from None

    def _is_all(self, encoding: str) -> bool:
        try:
            for _ in self._decoded(self.blocks(), encoding):
                pass
        except Undecodable:
            return False
        return True

    def _encoding(self, head: bytes) -> str:
        """Choose the encoding, or raise Unusable."""
        detected = json.detect_encoding(head)
        if detected in ("utf-16", "utf-32"):  # by a byte-order mark
            return detected
        fallback = self._fallback
        codec = codecs.lookup(fallback).name if fallback and fallback not in (RAW_BYTES, SKIP) else ""
        # Text under UTF-8's mark can still be invalid, and then the fallback applies to it too.
        if detected != "utf-8-sig":
            if wide := self._wide_encoding(head[:_SNIFF_BYTES], detected, codec):
                return wide
            if _is_binary(head[:_SNIFF_BYTES]):
                raise Unusable(self.path, "binary")
        if fallback in (None, RAW_BYTES):
            return fallback or "utf-8"
        # Checking first costs a second pass, but then no part of a file is ever counted in the wrong encoding.
        if not self.path.is_file():  # A pipe can be read only once.
            return codec or "utf-8"
        if _is_seven_bit(codec) and self._is_all(codec):
            return codec
        if self._is_all("utf-8"):
            return "utf-8"
        if fallback == SKIP:
            raise Unusable(self.path, "not UTF-8")
        return fallback

    def _wide_encoding(self, head: bytes, detected: str, codec: str) -> str | None:
        """Return UTF-16 or UTF-32 for a file in one that has no mark, which is read only if the user names it."""
        family = detected.removesuffix("-le").removesuffix("-be")
        opening = "".join(head[:200].decode(detected, "ignore").split())
        if family != "utf-8" and head.count(0) > 1 and opening.isprintable():
            if codec.startswith(family):
                return detected
            reason = f"it looks like {family.upper()} with no byte-order mark"
            raise Unusable(self.path, f"{reason}; give {family} as the encoding to include it")
        # Text that does not open with Latin letters cannot be told from binary, unless the user names it.
        if codec.endswith(("-le", "-be")) and b"\0" in head:
            return codec
        return None


def text_of(path: Path) -> Iterator[str]:
    """Yield all that one file holds as text, unpacked. Nothing is refused: invalid UTF-8 bytes are kept."""
    if not path.exists() or path.is_dir():
        with files.reading(path):
            path.read_bytes()  # This fails, with the advice that fits.
    yield from files.decode_blocks(DataFile(path, None, _LONG_READ_BYTES).blocks(), path.name)

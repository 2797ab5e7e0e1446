"""One corpus file as a stream of text: unpacked, and decoded without guessing."""

import bz2
import codecs
import gzip
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from importlib import import_module
from itertools import chain
from pathlib import Path
from types import ModuleType
from typing import IO, Any

from inspector import files
from inspector.errors import InspectorError

RAW_BYTES, SKIP = "bytes", "skip"
_READ_BYTES = 1 << 19


class Unusable(Exception):
    """A file that is skipped and listed, rather than one that stops the run."""


class Undecodable(InspectorError):
    """A file that is not UTF-8. The user has to say what to do with such files."""


def optional_module(name: str, path: Path) -> ModuleType:
    try:
        return import_module(name)
    except ImportError:
        raise InspectorError(
            f'{path} needs the "corpora" extra. In the project\'s folder, run: pip install ".[corpora]"'
        ) from None


def check_fallback(fallback: str | None) -> None:
    try:
        if fallback not in (None, RAW_BYTES, SKIP):
            "a".encode(fallback)
    except (LookupError, ValueError):
        raise InspectorError(
            f'There is no encoding named "{fallback}". Try cp1252, "bytes" or "skip".'
        ) from None


_UNPACKERS: dict[bytes, Callable[[IO[bytes], Path], Any]] = {
    b"\x1f\x8b\x08": lambda file, _: gzip.GzipFile(fileobj=file),
    b"\xfd7zXZ\0": lambda file, _: lzma.LZMAFile(file),  # noqa: SIM115
    b"\x28\xb5\x2f\xfd": lambda file, path: (
        optional_module("zstandard", path).ZstdDecompressor().stream_reader(file, read_across_frames=True)
    ),
    **{b"BZh%d1AY" % level: lambda file, _: bz2.BZ2File(file) for level in range(1, 10)},
}


class TextFile:
    """`fallback` is for files with no byte-order mark that are not UTF-8: an encoding, RAW_BYTES or SKIP."""

    def __init__(self, path: Path, fallback: str | None, read_bytes: int = _READ_BYTES) -> None:
        self.path, self._fallback, self._read_bytes = path, fallback, read_bytes
        self.position = 0  # in the file as it is on disk

    @property
    def suffix(self) -> str:
        """The name's ending under that of any compression: `.csv` for data.CSV.gz."""
        endings = [ending.lower() for ending in self.path.suffixes]
        return next((ending for ending in endings[::-1] if ending not in (".gz", ".bz2", ".xz", ".zst")), "")

    def _blocks(self) -> Iterator[bytes]:
        try:
            with ExitStack() as stack:
                raw = stream = stack.enter_context(self.path.open("rb"))
                for magic, unpack in _UNPACKERS.items():
                    if raw.peek(8).startswith(magic):
                        stream = stack.enter_context(unpack(raw, self.path))
                while block := stream.read(self._read_bytes):
                    self.position = raw.tell()
                    yield block
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise Unusable(f"unreadable: {getattr(error, 'strerror', None) or error}") from None
        except Exception as error:
            if type(error).__name__ != "ZstdError":  # Its module may not be installed.
                raise
            raise Unusable(f"unreadable: {error}") from None

    def _decoded(self, blocks: Iterator[bytes], encoding: str, offset: int = 0) -> Iterator[str]:
        raw = encoding == RAW_BYTES
        decoder = codecs.getincrementaldecoder("utf-8" if raw else encoding)(
            "surrogateescape" if raw else "strict"
        )
        try:
            for block in chain(blocks, [b""]):
                offset += len(block)
                yield decoder.decode(block, final=not block)
        except UnicodeError as error:
            place = offset - len(error.object) + error.start if isinstance(error, UnicodeDecodeError) else 0
            raise Undecodable(f"{self.path}: byte {place:,} is not valid {encoding.upper()}.") from None

    def _is_utf8(self) -> bool:
        try:
            return all(text is not None for text in self._decoded(self._blocks(), "utf-8"))
        except Undecodable:
            return False

    def _unmarked_encoding(self, head: bytes) -> str:
        wide = files.likely_encoding(head)[0]
        if wide != "utf-8" and "".join(head[:200].decode(wide, "ignore").split()).isprintable():
            if self._fallback and self._fallback.lower().replace("_", "-").startswith(("utf-16", "utf16")):
                return wide
            raise Unusable(
                "it looks like UTF-16 with no byte-order mark; give utf-16 as the encoding to include it"
            )
        if b"\0" in head and (self._fallback or "").lower().replace("_", "-") in ("utf-16-le", "utf-16-be"):
            return self._fallback or wide
        if b"\0" in head[:8192] or head.startswith(b"%PDF-"):
            raise Unusable("binary")
        # Checking first costs a second pass, but then no part of a file is ever counted in the wrong encoding.
        if self._fallback in (None, RAW_BYTES) or self._is_utf8():
            return RAW_BYTES if self._fallback == RAW_BYTES else "utf-8"
        if self._fallback == SKIP:
            raise Unusable("not UTF-8")
        return self._fallback or "utf-8"

    def text(self) -> Iterator[str]:
        blocks = self._blocks()
        head = next(blocks, b"")
        encoding, skipped = files.marked_encoding(head)
        if not skipped or (encoding == "utf-8" and self._fallback):
            encoding = self._unmarked_encoding(head[skipped:])
        try:
            yield from filter(
                None,
                self._decoded(chain([head[skipped:]] if head[skipped:] else [], blocks), encoding, skipped),
            )
        except Undecodable as error:
            if self._fallback == SKIP:
                raise Unusable(str(error)) from None
            raise Undecodable(
                f"{error} Give its encoding, read it as raw bytes, or skip such files."
            ) from None

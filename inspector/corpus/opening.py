"""One corpus file as a stream of text: unpacked, and decoded without guessing."""

import bz2
import codecs
import gzip
import lzma
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from importlib import import_module
from io import BufferedReader
from itertools import chain
from pathlib import Path
from types import ModuleType
from typing import Any

from inspector import files
from inspector.errors import InspectorError

# What may be done with a file that is not UTF-8, besides naming its encoding.
RAW_BYTES = "bytes"
SKIP = "skip"
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")

_GZIP_MAGIC = b"\x1f\x8b\x08"
_XZ_MAGIC = b"\xfd7zXZ\0"
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
# "BZh" alone could begin a text, so these go on to the level and the start of the first block.
_BZIP2_MAGICS = tuple(b"BZh%d1AY" % level for level in range(1, 10))
_READ_BYTES = 1 << 19
# How far into a file to look for the signs of each.
_UTF16_SNIFF_BYTES = 200
_BINARY_SNIFF_BYTES = 8192


class Unusable(Exception):
    """A file that is skipped and listed, rather than one that stops the run."""


class Undecodable(InspectorError):
    """A file that is not UTF-8. The user has to say what to do with such files."""


def optional_module(name: str, path: Path) -> ModuleType:
    """Import a module that only files like this one need, or say how to install it."""
    try:
        return import_module(name)
    except ImportError:
        raise InspectorError(
            f'{path} needs the "corpora" extra. In the project\'s folder, run: pip install ".[corpora]"'
        ) from None


def check_fallback(fallback: str | None) -> None:
    """Refuse an unknown encoding now, and not only when some file turns out to need it."""
    try:
        if fallback not in (None, RAW_BYTES, SKIP):
            "a".encode(fallback)
    except (LookupError, ValueError):
        raise InspectorError(
            f'There is no encoding named "{fallback}". Try cp1252, "bytes" or "skip".'
        ) from None


def _decompressor(file: BufferedReader, path: Path) -> Any:
    """Return a reader of the file's contents if it is compressed, as its first bytes tell, or else None."""
    head = file.peek(8)
    if head.startswith(_GZIP_MAGIC):
        return gzip.GzipFile(fileobj=file)
    if head.startswith(_XZ_MAGIC):
        return lzma.LZMAFile(file)
    if head.startswith(_BZIP2_MAGICS):
        return bz2.BZ2File(file)
    if head.startswith(_ZSTD_MAGIC):
        zstandard = optional_module("zstandard", path)
        return zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
    return None


def _looks_like_text(head: bytes, encoding: str) -> bool:
    text = head[:_UTF16_SNIFF_BYTES].decode(encoding, "ignore")
    return "".join(text.split()).isprintable()


class TextFile:
    """A file that is read as text, a part at a time.

    `fallback` is for files with no byte-order mark that are not UTF-8: an encoding, RAW_BYTES or SKIP.
    """

    def __init__(self, path: Path, fallback: str | None, read_bytes: int = _READ_BYTES) -> None:
        self.path = path
        self.position = 0  # in the file as it is on disk
        self._fallback = fallback
        self._read_bytes = read_bytes

    @property
    def suffix(self) -> str:
        """The name's ending under that of any compression: `.csv` for data.CSV.gz."""
        for suffix in reversed(self.path.suffixes):
            if suffix.lower() not in COMPRESSED_SUFFIXES:
                return suffix.lower()
        return ""

    def text(self) -> Iterator[str]:
        """Yield the text in parts, none of them empty."""
        blocks = self._blocks()
        head = next(blocks, b"")
        encoding, mark_length = files.marked_encoding(head)
        head = head[mark_length:]
        # Text under a UTF-8 mark can still be invalid, and then the fallback applies to it too.
        if not mark_length or (encoding == "utf-8" and self._fallback):
            encoding = self._unmarked_encoding(head)
        if head:  # An empty block would tell the decoder that the file has ended.
            blocks = chain([head], blocks)
        try:
            for part in self._decoded(blocks, encoding, offset=mark_length):
                if part:
                    yield part
        except Undecodable as error:
            if self._fallback == SKIP:
                raise Unusable(str(error)) from None
            raise Undecodable(
                f"{error} Give its encoding, read it as raw bytes, or skip such files."
            ) from None

    def _blocks(self) -> Iterator[bytes]:
        """Yield the file's bytes, unpacked."""
        try:
            with ExitStack() as stack:
                file = stack.enter_context(self.path.open("rb"))
                decompressor = _decompressor(file, self.path)
                stream = file if decompressor is None else stack.enter_context(decompressor)
                while block := stream.read(self._read_bytes):
                    self.position = file.tell()
                    yield block
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise Unusable(f"unreadable: {getattr(error, 'strerror', None) or error}") from None
        except Exception as error:
            if type(error).__name__ != "ZstdError":  # It goes by name, since its module may not be installed.
                raise
            raise Unusable(f"unreadable: {error}") from None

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

    def _is_utf8(self) -> bool:
        try:
            for _ in self._decoded(self._blocks(), "utf-8"):
                pass
        except Undecodable:
            return False
        return True

    def _unmarked_encoding(self, head: bytes) -> str:
        """Choose the encoding of a file that no byte-order mark settles, or raise Unusable."""
        fallback_name = (self._fallback or "").lower().replace("_", "-")
        likely, _ = files.likely_encoding(head)
        if likely != "utf-8" and _looks_like_text(head, likely):
            if fallback_name.startswith(("utf-16", "utf16")):
                return likely
            raise Unusable(
                "it looks like UTF-16 with no byte-order mark; give utf-16 as the encoding to include it"
            )
        # UTF-16 that does not open with Latin letters cannot be told from binary, unless the user names it.
        if self._fallback and fallback_name in ("utf-16-le", "utf-16-be") and b"\0" in head:
            return self._fallback
        if b"\0" in head[:_BINARY_SNIFF_BYTES] or head.startswith(b"%PDF-"):
            raise Unusable("binary")
        if self._fallback == RAW_BYTES:
            return RAW_BYTES
        # Checking first costs a second pass, but then no part of a file is ever counted in the wrong encoding.
        if not self._fallback or self._is_utf8():
            return "utf-8"
        if self._fallback == SKIP:
            raise Unusable("not UTF-8")
        return self._fallback

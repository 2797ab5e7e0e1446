"""Reading files as people really save them."""

import codecs
import io
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from inspector import limits
from inspector.display import file_size
from inspector.errors import InspectorError

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the system's refusal to read into advice."""
    try:
        yield
    except FileNotFoundError:
        raise InspectorError(f"{path}: there is no such file. Check the path.") from None
    except IsADirectoryError:
        raise InspectorError(f"{path} is a folder. Choose a file inside it.") from None
    except OSError as error:
        reason = error.strerror or error
        raise InspectorError(
            f"{path} cannot be read: {reason}. Check the file and its permissions."
        ) from None


def read_bytes(path: Path, limit: int = limits.TOKENIZER_FILE_BYTES, what: str = "a tokenizer file") -> bytes:
    with reading(path), path.open("rb") as file:
        # A pipe or a device has no size, so the read is bounded too.
        is_too_large = os.fstat(file.fileno()).st_size > limit
        data = b"" if is_too_large else file.read(limit + 1)
        if is_too_large or len(data) > limit:
            raise InspectorError(
                f"{path.name} is over the limit of {file_size(limit)} for {what}. Choose a smaller file."
            )
    return data


def marked_encoding(head: bytes) -> tuple[str, int]:
    """Return the encoding that these first bytes announce, and the length of their byte-order mark."""
    for mark, encoding in BYTE_ORDER_MARKS.items():
        if head.startswith(mark):
            return encoding, len(mark)
    return "utf-8", 0


def likely_encoding(head: bytes) -> tuple[str, int]:
    """Like `marked_encoding`, but also know UTF-16 without a mark by its zero in every second byte."""
    encoding, skipped = marked_encoding(head)
    if not skipped and len(head) >= 4:
        even_bytes = head[0:4:2]
        odd_bytes = head[1:4:2]
        if all(even_bytes) and not any(odd_bytes):
            return "utf-16-le", 0
        if all(odd_bytes) and not any(even_bytes):
            return "utf-16-be", 0
    return encoding, skipped


def decode_strictly(data: bytes, name: str) -> str:
    """Return the text of a file whose every character matters."""
    encoding, skipped = likely_encoding(data)
    try:
        return data[skipped:].decode(encoding)
    except UnicodeDecodeError as error:
        line = data[skipped : skipped + error.start].decode(encoding, "replace").count("\n") + 1
        raise InspectorError(
            f"{name}, line {line}: byte {skipped + error.start:,} is not valid {encoding.upper()}. "
            "Save the file as UTF-8, or download it again if it was cut short."
        ) from None


def decode_blocks(blocks: Iterable[bytes], name: str) -> Iterator[str]:
    """Yield the text of a user's file: a byte-order mark decides, and invalid UTF-8 bytes are kept.

    The first block must hold the whole mark, if there is one.
    """
    decoder = None
    try:
        for block in blocks:
            if decoder is None:
                encoding, skipped = marked_encoding(block)
                errors = "surrogateescape" if encoding == "utf-8" else "strict"
                decoder = codecs.getincrementaldecoder(encoding)(errors)
                block = block[skipped:]
            yield decoder.decode(block)
        if decoder:
            yield decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        raise InspectorError(
            f"{name} is marked as {error.encoding.upper()} but is not: {error.reason}. Save it as UTF-8."
        ) from None


def too_long(where: str, what: str) -> InspectorError:
    return InspectorError(
        f"{where}: {what} is over the limit of {file_size(limits.RECORD_BYTES)}. "
        "Divide it into shorter ones, or leave it out."
    )


def lines(blocks: Iterable[str], name: str = "The text") -> Iterator[str]:
    """Return lines with their endings. Only CR and LF end one: other separators occur inside fields."""
    return chain.from_iterable(_lines_by_block(blocks, name))


def _lines_by_block(blocks: Iterable[str], name: str) -> Iterator[list[str]]:
    held: list[str] = []
    held_bytes = 0
    count = 0
    for block in blocks:
        # A CR at the very end may be half of a CRLF.
        cut = max(block.rfind("\n"), block.rfind("\r", 0, -1)) + 1
        if cut:
            whole_lines = _split_lines("".join([*held, block[:cut]]))
            held = []
            held_bytes = 0
            count += len(whole_lines)
            yield whole_lines
        held.append(block[cut:])
        held_bytes += len(held[-1].encode("utf-8", "replace"))
        if held_bytes > limits.RECORD_BYTES:
            raise too_long(f"{name}, line {count + 1:,}", "one line")
    yield _split_lines("".join(held))


def _split_lines(text: str) -> list[str]:
    return io.StringIO(text, newline="").readlines()


def text_blocks(path: Path) -> Iterator[str]:
    with reading(path), path.open("rb") as file:
        yield from decode_blocks(iter(partial(file.read, 1 << 22), b""), path.name)


def read_pane_text(path: Path) -> str:
    return "".join(decode_blocks([read_bytes(path, limits.PANE_BYTES, "text in the window")], path.name))


def parse_json(
    text: str, name: str, remedy: str = "Mend that place, or download the file again if it was cut short"
) -> Any:
    try:
        # Each call back into Python lets the window's thread run, where a plain parse would stop it throughout.
        return json.loads(text, parse_int=lambda digits: int(digits))
    except json.JSONDecodeError as error:
        reason = error.msg.removesuffix(" at").removesuffix(" starting")
        raise InspectorError(
            f"{name}, line {error.lineno}, column {error.colno}: this is not valid JSON ({reason}). {remedy}."
        ) from None
    except (RecursionError, ValueError):
        raise InspectorError(
            f"{name}: its JSON is nested too deeply or holds an absurd number. Check that it is the right file."
        ) from None


def json_bytes(value: object, indent: int | None = 2) -> bytes:
    # A lone surrogate can only be inside a string, where its backslash form is JSON's own escape.
    return (json.dumps(value, ensure_ascii=False, indent=indent) + "\n").encode("utf-8", "backslashreplace")

"""Reading files as people really save them."""

import codecs
import io
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from inspector import limits
from inspector.display import file_size
from inspector.errors import InspectorError

_MARKED_ENCODINGS = ("utf-8-sig", "utf-16", "utf-32")  # Each of these takes its byte-order mark off.
_COPY_BLOCK_BYTES = 2**20  # A block of this size is still in the processor's cache when it is written.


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


def read_stretch(path: Path, start: int, size: int) -> Iterator[bytes]:
    """Yield in blocks some bytes that the file is known to have had."""
    with reading(path), path.open("rb") as file:
        file.seek(start)
        while size:
            block = file.read(min(size, _COPY_BLOCK_BYTES))
            if not block:
                raise InspectorError(
                    f"{path} ends at byte {file.tell():,}, too soon. Download or copy it again."
                )
            size -= len(block)
            yield block


def decode_strictly(data: bytes, name: str) -> str:
    """Return the text of a file whose every character matters."""
    encoding = json.detect_encoding(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        place = len(data) - len(error.object) + error.start  # The error's own bytes may lack the mark.
        line = data[:place].decode(encoding, "replace").count("\n") + 1
        raise InspectorError(
            f"{name}, line {line}: byte {place:,} is not valid {error.encoding.upper()}. "
            "Save the file as UTF-8, or download it again if it was cut short."
        ) from None


def decode_blocks(blocks: Iterable[bytes], name: str) -> Iterator[str]:
    """Yield the text of a user's file: a byte-order mark decides, and invalid UTF-8 bytes are kept.

    The first block must hold the whole mark, if there is one.
    """
    blocks = iter(blocks)
    head = next(blocks, b"")
    detected = json.detect_encoding(head)
    encoding = detected if detected in _MARKED_ENCODINGS else "utf-8"
    errors = "surrogateescape" if encoding.startswith("utf-8") else "strict"
    try:
        yield from codecs.iterdecode(chain([head], blocks), encoding, errors)
    except UnicodeDecodeError as error:
        raise InspectorError(
            f"{name} is marked as {error.encoding.upper()} but is not: {error.reason}. Save it as UTF-8."
        ) from None


def utf8_size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-8", "replace"))


class TooLong(InspectorError):
    """One row, line or stretch of text is over the limit."""


def too_long(where: str, what: str) -> TooLong:
    return TooLong(
        f"{where}: {what} is over the limit of {file_size(limits.RECORD_BYTES)}. "
        "Divide it into shorter ones, or leave it out."
    )


def lines(blocks: Iterable[str], name: str = "The text", *, any_length: bool = False) -> Iterator[str]:
    """Return lines with their endings. Only CR and LF end one: other separators occur inside fields.

    A line over the limit for one record is refused, unless `any_length`.
    """
    return chain.from_iterable(_lines_by_block(blocks, name, any_length))


def _lines_by_block(blocks: Iterable[str], name: str, any_length: bool) -> Iterator[list[str]]:
    unfinished: list[str] = []  # the parts of a line that has not ended yet
    unfinished_bytes = 0
    held_return = ""  # A CR at the very end of a block may be half of a CRLF.
    count = 0
    for block in blocks:
        text = held_return + block
        held_return = "\r" if text.endswith("\r") else ""
        found = io.StringIO(text.removesuffix("\r"), newline="").readlines()
        if not found:
            continue
        unfinished_bytes += utf8_size(found[0])
        if unfinished_bytes > limits.RECORD_BYTES and not any_length:
            raise too_long(f"{name}, line {count + 1:,}", "one line")
        rest = "" if found[-1].endswith(("\n", "\r")) else found.pop()
        if found:
            found[0] = "".join([*unfinished, found[0]])
            unfinished = []
            unfinished_bytes = utf8_size(rest)
            count += len(found)
            yield found
        unfinished.append(rest)
    if last := "".join([*unfinished, held_return]):
        yield [last]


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

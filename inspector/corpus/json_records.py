"""The rows of JSON Lines and of JSON lists. Each is parsed alone, so no schema is inferred for them."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, count, repeat
from typing import Any

from inspector import files, limits
from inspector.corpus.record import JSON_DECODER, NO_OFFSET, Position, Record
from inspector.errors import InspectorError

JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
_LINES_SNIFFED = 3
# An object with other keys too wraps rows only if its list has one of these names, or is large.
_USUAL_LIST_KEYS = ("data", "rows", "records", "items", "examples", "instances", "results", "train")
_LARGE_LIST_CHARACTERS = 1 << 20
_LONGEST_UNFINISHED = len(
    "-Infinity"
)  # Text that merely ends too soon fails this near its end, or in a string.
_NOT_SPACE = re.compile(r"[^\s\ufeff]")
_COMMA = re.compile(r",\s*")
_FILLED_LINE = re.compile(r"[^\s\ufeff][^\r\n]*")
_FIRST_ROW = Position(number=1, line=1)
_TOO_LONG = object()


def json_lines_records(name: str, text: Iterable[str], start: Position = _FIRST_ROW) -> Iterator[Record]:
    """Yield a record for each line that is not blank. The text begins at `start`."""
    number, first_line, offset = start
    for line_number, line in enumerate(files.lines(text, name), first_line):
        # Files that were joined end to end can have a byte-order mark on any line.
        raw = line.rstrip("\r\n").removeprefix("\ufeff")
        if raw and not raw.isspace():
            yield Record(name, number, None, line_number, raw, offset)
            number += 1
        if offset != NO_OFFSET:
            offset += files.utf8_size(line)


def is_json_lines(head: str, suffix: str) -> bool:
    """Tell JSON Lines from JSON that spans lines by how it begins, since either goes by the other's name."""
    matches = zip(range(_LINES_SNIFFED), _FILLED_LINE.finditer(head), strict=False)
    filled = [match[0].strip() for _, match in matches]
    if len(filled) > 1 and isinstance(_parsed(filled[0]), dict | list):
        return True
    if not filled or filled[0].startswith("["):
        return False
    # The first row may only be broken. A lone message is no row, but part of a value that spans lines.
    later_values = [_parsed(line) for line in filled[1:]]
    if any(isinstance(value, dict) and not _is_message(value) for value in later_values[:1]):
        return not filled[0].endswith("[")
    return suffix in JSON_LINES_SUFFIXES and filled[0] != "{"


def _parsed(line: str) -> Any:
    try:
        return JSON_DECODER.decode(line)
    except (ValueError, RecursionError):
        return None


def _is_message(value: Any) -> bool:
    """Say whether this is one turn of a conversation. An email has "from" too, but no "value"."""
    keys = {key.strip().lower() for key in value} if isinstance(value, dict) else set()
    return "role" in keys or ("from" in keys and not keys.isdisjoint(("value", "content")))


def is_list_of_rows(value: Any) -> bool:
    return (
        isinstance(value, list) and bool(value) and isinstance(value[0], dict) and not _is_message(value[0])
    )


def _wrapped_rows(members: dict[str, Any]) -> list[Any] | None:
    """Return the rows that an object only wraps, or None if it is a row itself."""
    keys = [key for key, value in members.items() if is_list_of_rows(value)]
    if len(keys) == 1 and (len(members) == 1 or keys[0].lower() in _USUAL_LIST_KEYS):
        return list(members[keys[0]])
    return None


class JsonValues:
    """The rows in JSON that may be larger than memory: the items of a list, which is bare or under one key.

    Any other value is one row, and so is a list of messages. Each row goes through `json` itself: the
    streaming parsers written in C refuse NaN and large integers, and turn a lone surrogate into "?".
    """

    def __init__(self, name: str, text: Iterable[str]) -> None:
        self.found_list = False  # whether the rows so far came out of a list
        self._name = name
        self._blocks = iter(text)
        self._buffer = ""
        self._at = 0
        # Where the buffer begins in the file, for messages.
        self._line = 1
        self._column = 1

    def __iter__(self) -> Iterator[Record]:
        return map(Record, repeat(self._name), count(1), self._rows())

    def _rows(self) -> Iterator[Any]:
        # jq and its like write one value after another.
        while opening := self._peek():
            if opening == "[":
                yield from self._rows_of_list()
            elif opening == "{":
                yield from self._rows_of_object()
            else:
                yield self._value()

    def _rows_of_list(self) -> Iterator[Any]:
        self.found_list = True
        items = self._items()
        for first in items:
            if not _is_message(first):
                yield from chain([first], items)
                return
            # A table of messages can be larger than any conversation, and is then read as rows.
            messages = [first]
            size = 0
            for item in items:
                messages.append(item)
                size += len(str(item))
                if size > limits.RECORD_BYTES:
                    yield from chain(messages, items)
                    return
            yield messages

    def _rows_of_object(self) -> Iterator[Any]:
        members = {}
        streamed_key = None
        for _ in self._entries("}"):
            if self._peek() != '"':
                raise self._invalid("Expecting property name enclosed in double quotes", self._at)
            key = self._value()
            self._take(":")
            value = self._value(_LARGE_LIST_CHARACTERS) if self._peek() == "[" else self._value()
            if streamed_key is not None and (value is _TOO_LONG or is_list_of_rows(value)):
                raise self._two_lists(streamed_key, key)
            if value is not _TOO_LONG:
                members[key] = value
                continue
            items = self._items()
            first = next(items, None)
            if not is_list_of_rows([first]):
                members[key] = [first, *items]
                continue
            for other in filter(lambda each: is_list_of_rows(members[each]), members):
                raise self._two_lists(other, key)
            streamed_key = key
            self.found_list = True
            yield from chain([first], items)
        if streamed_key is None:
            rows = _wrapped_rows(members)
            self.found_list |= rows is not None
            yield from rows or [members]

    def _items(self) -> Iterator[Any]:
        for _ in self._entries("]"):
            yield self._value()
            # Most items lie whole in the buffer, between two commas, and need none of the care above.
            while comma := _COMMA.match(self._buffer, self._at):
                try:
                    value, end = JSON_DECODER.raw_decode(self._buffer, comma.end())
                except (ValueError, RecursionError):
                    break
                if end + _LONGEST_UNFINISHED >= len(self._buffer):
                    break
                self._at = end
                yield value

    def _entries(self, closing: str) -> Iterator[None]:
        """Step into a list or an object, and stop before each of its entries."""
        self._at += 1
        if self._peek() == closing:
            self._at += 1
            return
        yield
        while self._take("," + closing) == ",":
            yield

    def _peek(self) -> str:
        """Skip space, and return the next character, or nothing at the end."""
        while not (found := _NOT_SPACE.search(self._buffer, self._at)):
            self._at = len(self._buffer)
            if not self._read_more():
                return ""
        self._at = found.start()
        return found[0]

    def _take(self, expected: str) -> str:
        character = self._peek()
        if not character or character not in expected:
            raise self._invalid(f"Expecting {' or '.join(map(repr, expected))}", self._at)
        self._at += 1
        return character

    def _value(self, give_up_at: int | None = None) -> Any:
        """Parse the next value. If it is longer than `give_up_at`, stay before it and return _TOO_LONG."""
        self._peek()
        at_end = False
        while True:
            try:
                value, end = JSON_DECODER.raw_decode(self._buffer, self._at)
                if give_up_at and end - self._at > give_up_at:
                    return _TOO_LONG
                # A number at the buffer's end may go on in the next block.
                if at_end or end + _LONGEST_UNFINISHED < len(self._buffer):
                    self._at = end
                    return value
            except json.JSONDecodeError as error:
                near_end = error.pos + _LONGEST_UNFINISHED >= len(self._buffer)
                if at_end or not (near_end or error.msg.startswith("Unterminated")):
                    raise self._invalid(error.msg, error.pos) from None
            except (ValueError, RecursionError):
                raise self._invalid("too deep or too large", self._at) from None
            unfinished = self._buffer[self._at :]
            if give_up_at and len(unfinished) > give_up_at + _LONGEST_UNFINISHED:
                return _TOO_LONG
            if files.utf8_size(unfinished) > limits.RECORD_BYTES:
                raise files.too_long(self._where(self._at), "one row")
            at_end = not self._read_more()

    def _read_more(self) -> bool:
        """Drop what is parsed and double the rest, so that a long value is not parsed once for each block."""
        self._line, self._column = self._place(self._at)
        parts = [self._buffer[self._at :]]
        wanted = min(len(parts[0]), limits.RECORD_BYTES - len(parts[0]))
        for block in filter(None, self._blocks):
            parts.append(block)
            wanted -= len(block)
            if wanted < 0:
                break
        self._buffer = "".join(parts)
        self._at = 0
        return len(parts) > 1

    def _place(self, at: int) -> tuple[int, int]:
        breaks = self._buffer.count("\n", 0, at)
        column = at - self._buffer.rfind("\n", 0, at) if breaks else self._column + at
        return self._line + breaks, column

    def _where(self, at: int) -> str:
        line, column = self._place(at)
        return f"{self._name}, line {line:,}, column {column:,}"

    def _invalid(self, reason: str, at: int) -> InspectorError:
        reason = reason.removesuffix(" at").removesuffix(" starting")
        return InspectorError(f"{self._where(at)}: this is not valid JSON ({reason}). Mend that place.")

    def _two_lists(self, first: str, second: str) -> InspectorError:
        return InspectorError(
            f"{self._name} has rows under both {json.dumps(first)} and {json.dumps(second)}. "
            "Save each list in a file of its own."
        )

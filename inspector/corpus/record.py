"""One row of a file, and where it was found."""

import json
from typing import Any, NamedTuple

from inspector.errors import InspectorError

NO_OFFSET = -1
# Programs that write JSON by hand leave tabs and line breaks in its strings.
JSON_DECODER = json.JSONDecoder(strict=False)


class Position(NamedTuple):
    """What `row_at` needs to find a row again. Three integers, so that many can be kept in an array."""

    number: int
    line: int = 0  # from 1, or 0 where rows are not lines
    offset: int = NO_OFFSET  # in bytes, in a file that can be entered there


class Record:
    """One row. A broken one raises its error only when its value is asked for, and so stops no other."""

    __slots__ = ("_line", "_name", "_offset", "_value", "number", "raw")

    def __init__(
        self,
        name: str,
        number: int,
        value: Any = None,
        line: int = 0,
        raw: str | None = None,
        offset: int = NO_OFFSET,
    ) -> None:
        """`value` is the parsed row, or the error that it gives. A row with `raw` is parsed from that."""
        self.number = number  # from 1
        self.raw = raw  # the line of JSON Lines, without its line end or a byte-order mark
        self._name = name
        self._value = value
        self._line = line
        self._offset = offset

    @property
    def where(self) -> str:
        """The file, and the line or row in it."""
        if self._line:
            return f"{self._name}, line {self._line:,}"
        return f"{self._name}, row {self.number:,}"

    @property
    def position(self) -> Position:
        return Position(self.number, self._line, self._offset)

    @property
    def value(self) -> Any:
        """The row as Python objects. A line of JSON Lines is parsed anew each time."""
        if self.raw is None:
            if isinstance(self._value, InspectorError):
                raise self._value
            return self._value
        line = self.raw.strip()
        try:
            value, end = JSON_DECODER.raw_decode(line)  # `decode` would search for space at both ends.
            if end == len(line):
                return value
            reason = f"Extra data, column {end + 1}"
        except json.JSONDecodeError as error:
            reason = f"{error.msg}, column {error.colno}"
        except (ValueError, RecursionError):
            reason = "too deep or too large"
        raise InspectorError(
            f"{self.where}: this is not valid JSON ({reason}). "
            "JSON Lines has one whole object on each line. Mend or remove the line."
        )

"""The fields of rows, and the documents that one of them holds."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from inspector.corpus.finding import Skipped
from inspector.corpus.opening import Unusable
from inspector.corpus.record import Record
from inspector.display import counted, quoted
from inspector.errors import InspectorError

Fields = dict[str, Any]

USUAL_FIELDS = ("text", "content", "body", "document", "article", "code", "sentence")
_SAMPLE_ROWS = 50  # from which a file's fields are learned
_MAX_NESTING = 8
_SHORTFALL = re.compile(r"(?s)([\d,]+) rows?( with no text in .*)")
_FIELDS_OFFERED = 12  # in a message


class MissingField(InspectorError):
    """A file lacks the field that was asked for."""


def folded_name(name: str) -> str:
    """Return a field's name as it is compared: in any letter case, and without spaces around it."""
    return name.strip().casefold()


def texts_in(value: Any, name: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    """Yield each text with its dotted name. The items of a list share one: `messages.content`."""
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, dict) and depth < _MAX_NESTING:
        for key, item in value.items():
            yield from texts_in(item, f"{name}.{key}" if name else key, depth + 1)
    elif isinstance(value, list) and depth < _MAX_NESTING:
        for item in value:
            yield from texts_in(item, name, depth + 1)


def _as_fields(records: Iterable[Record]) -> Iterator[Fields]:
    """A list gives one row an item, and a value that is no object is the field "text"."""
    for record in records:
        value = record.value
        if isinstance(value, dict):
            yield value
            continue
        for item in value if isinstance(value, list) else [value]:
            yield item if isinstance(item, dict) else {"text": item}


def _ranked_fields(rows: list[Fields]) -> list[str]:
    """Return the fields that hold text, the best suggestion first: a usual name, and then the most text."""
    sizes = Counter[str]()
    with_spaces = set()
    for row in rows:
        for name, text in texts_in(row):
            sizes[name] += len(text)
            if len(text.split(maxsplit=1)) > 1:
                with_spaces.add(name)

    def rank(name: str) -> tuple[bool, int]:
        last_part = folded_name(name).rpartition(".")[2]
        # "code" is as often a column of IDs as one of programs.
        holds_ids = last_part == "code" and name not in with_spaces
        is_usual = last_part in USUAL_FIELDS and sizes[name] > 0 and not holds_ids
        return not is_usual, -sizes[name]

    return sorted(sizes, key=rank)


def with_shortfalls_added(skipped: Iterable[Skipped]) -> list[Skipped]:
    """Make one note of those that several ranges of a file have on their rows with no text."""
    rows: dict[tuple[str, str], int] = {}
    for path, reason in skipped:
        match = _SHORTFALL.fullmatch(reason)
        key = (path, match[2] if match else reason)
        rows[key] = rows.get(key, 0) + (int(match[1].replace(",", "")) if match else 0)
    return [
        Skipped(path, counted(count, "row") + rest if count else rest) for (path, rest), count in rows.items()
    ]


class FieldTexts:
    """The documents in one field of some rows."""

    def __init__(
        self, path: Path, records: Iterable[Record], field: str | None, *, is_settled: bool = False
    ) -> None:
        """A field `is_settled` if earlier rows of the file have it, so that these need not."""
        self._rest = _as_fields(records)
        self.sample = list(islice(self._rest, _SAMPLE_ROWS))
        self._rows_without_text = 0
        self.fields = [field] if field and is_settled else _ranked_fields(self.sample)
        if not self.fields:
            raise Unusable(path, "it has no rows with text")
        self.field = self.fields[0] if field is None else self.field_named(field)
        if field is not None and not self.field:
            choices = ", ".join(map(quoted, self.fields[:_FIELDS_OFFERED]))
            raise MissingField(
                f"{path} has no field {quoted(field)} in its first rows. Choose one of {choices}."
            )

    def field_named(self, wanted: str) -> str:
        """Return the field of just this name, or else one in another letter case, or else nothing."""
        if wanted in self.fields:
            return wanted
        return next((name for name in self.fields if folded_name(name) == folded_name(wanted)), "")

    def __iter__(self) -> Iterator[str]:
        wanted = folded_name(self.field)
        for row in chain(self.sample, self._rest):
            value = row.get(self.field)
            if isinstance(value, str):  # the usual case, which needs no walk through the row
                yield value
                continue
            texts = [text for name, text in texts_in(row) if folded_name(name) == wanted]
            if not texts:
                self._rows_without_text += 1
            yield from texts

    @property
    def shortfall(self) -> str:
        """A note on the rows so far that gave no document, or nothing if there were none."""
        if not self._rows_without_text:
            return ""
        return f"{counted(self._rows_without_text, 'row')} with no text in {quoted(self.field)}"

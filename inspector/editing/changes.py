"""What differs between two sets of a checkpoint's documents, key by key."""

import difflib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from os.path import commonprefix
from pathlib import Path
from typing import Any

import numpy as np

from inspector.display import counted, shortened
from inspector.errors import InspectorError
from inspector.formats.gguf import header
from inspector.formats.sentencepiece import model_file
from inspector.formats.source import Source

Documents = Mapping[str, bytes]  # by their paths from the folder

ABSENT = "(absent)"
_WHOLE_FILE = "(the file)"
_MOST_LISTED = 20  # Beyond this many differences in one list or object, they are counted rather than listed.
_MOST_LISTED_AT_TOP = 60  # A new config has dozens of keys, and vocab.json has every token there.
_SHORT_LIST = 8  # A list of up to this many plain values is shown whole.
_MISSING = object()


@dataclass(frozen=True)
class Change:
    """One value that differs in one file. `old` and `new` are written as JSON, but for a text of several lines."""

    file: str
    key: str
    old: str
    new: str

    def __str__(self) -> str:
        old, new = (shortened(value.replace("\n", "\\n"), 100) for value in self._around_difference())
        return f"{self.file}, {self.key}, {old} → {new}"

    def _around_difference(self) -> tuple[str, str]:
        """Two long texts may agree for longer than a line can show."""
        agreed = len(commonprefix([self.old, self.new]))
        if agreed < 60:
            return self.old, self.new
        return f"…{self.old[agreed - 20 :]}", f"…{self.new[agreed - 20 :]}"

    def diff_lines(self) -> list[str]:
        """Return the lines of a unified diff, each starting with a space, + or -, or @ between two parts."""
        old, new = ([] if value == ABSENT else value.split("\n") for value in (self.old, self.new))
        return list(difflib.unified_diff(old, new, lineterm="", n=2))[3:]


def changes_between(before: Documents, after: Documents) -> list[Change]:
    changes = []
    for name in dict.fromkeys([*before, *after]):
        old = before.get(name)
        new = after.get(name)
        if old == new:
            continue
        if new is None:
            changes.append(Change(name, _WHOLE_FILE, "present", ABSENT))
            continue
        old_value = _MISSING if old is None else _content(name, old)
        found = list(_differences("", old_value, _content(name, new)))
        changes += [Change(name, key or _WHOLE_FILE, *values) for key, *values in found]
        if not found:
            changes.append(Change(name, _WHOLE_FILE, "as it was", "with the same values, written anew"))
    return changes


def _content(name: str, data: bytes) -> Any:
    """Return a file as plain values, whatever its format."""
    source = Source(Path(name), data)
    try:
        if data.startswith(header.MAGIC):
            values = header.parse(data, name).values
            return {
                key: value.tolist() if isinstance(value, np.ndarray) else value
                for key, value in values.items()
            }
        if model_file.looks_like(source):
            return {"pieces": list(model_file.parse(source).pieces.texts)}
        if name.lower().endswith(".jinja"):
            return source.text
        return source.json if source.is_json else {"lines": source.lines}
    except InspectorError:
        return counted(len(data), "byte")


def _differences(key: str, old: Any, new: Any) -> Iterator[tuple[str, str, str]]:
    """Yield the key, the old value and the new one of each difference."""
    if old == new and type(old) is type(new):
        return
    if old is _MISSING and isinstance(new, dict) and not key:
        old = {}
    if isinstance(old, dict) and isinstance(new, dict):
        parts = _differing_keys(key, old, new)
    elif isinstance(old, list) and isinstance(new, list) and not (_is_short(old) and _is_short(new)):
        parts = _differing_items(key, old, new)
    else:
        yield key, _shown(old), _shown(new)
        return
    if len(parts) > (_MOST_LISTED if key else _MOST_LISTED_AT_TOP):
        after = f"{counted(len(new), 'entry', 'entries')}, with {counted(len(parts), 'difference')}"
        yield key, counted(len(old), "entry", "entries"), after
        return
    for part in parts:
        yield from _differences(*part)


def _differing_keys(key: str, old: dict[str, Any], new: dict[str, Any]) -> list[tuple[str, Any, Any]]:
    pairs = ((name, old.get(name, _MISSING), new.get(name, _MISSING)) for name in old | new)
    return [(f"{key}.{name}" if key else name, one, other) for name, one, other in pairs if one != other]


def _differing_items(key: str, old: list[Any], new: list[Any]) -> list[tuple[str, Any, Any]]:
    """Items are paired by their places. Where the lengths differ, those that agree at the end are left out first."""
    shared_end = 0 if len(old) == len(new) else _shared_length(old[::-1], new[::-1])
    old = old[: len(old) - shared_end]
    new = new[: len(new) - shared_end]
    places = range(max(len(old), len(new)))
    pairs = ((place, _item(old, place), _item(new, place)) for place in places)
    return [(f"{key}[{place}]", one, other) for place, one, other in pairs if one != other]


def _shared_length(one: Sequence[Any], other: Sequence[Any]) -> int:
    differing = (place for place, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _item(items: list[Any], place: int) -> Any:
    return items[place] if place < len(items) else _MISSING


def _is_short(items: list[Any]) -> bool:
    return len(items) <= _SHORT_LIST and not any(isinstance(item, dict | list) for item in items)


def _shown(value: Any) -> str:
    if value is _MISSING:
        return ABSENT
    if isinstance(value, str) and "\n" in value.strip():
        return value
    if isinstance(value, list | dict) and len(value) > _MOST_LISTED:
        return counted(len(value), "entry", "entries")
    return json.dumps(value, ensure_ascii=False)

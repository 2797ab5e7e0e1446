"""JSON files as they are written: their key order, their layout, and the keys that they repeat."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from inspector.errors import InspectorError
from inspector.formats.source import Source

_INDENTATION = re.compile(r'\s*\{\r?\n([ \t]*)"')
_FIRST_COLON = re.compile(r'"\s*:( ?)')
_ESCAPED_CHARACTER = re.compile(r"\\u(?!00[01])[0-9a-fA-F]{4}")  # Control characters are always escaped.


def rewritten(source: Source, value: dict[str, Any]) -> bytes:
    """Return the bytes of the file with this value in it, laid out as it was."""
    if value == source.json:
        return source.data
    text = source.text
    indentation = _INDENTATION.match(text)
    colon = _FIRST_COLON.search(text)
    space = colon[1] if colon else " "
    new_text = json.dumps(
        value,
        indent=indentation[1] if indentation else None,
        separators=("," if indentation else f",{space}", f":{space}"),
        ensure_ascii=text.isascii() and bool(_ESCAPED_CHARACTER.search(text)),
    )
    if "\r\n" in text:
        new_text = new_text.replace("\n", "\r\n")
    final_whitespace = text[len(text.rstrip()) :]
    # A lone surrogate can only be inside a string, where its backslash form is JSON's own escape.
    return (new_text + final_whitespace).encode("utf-8", "backslashreplace")


def with_changes(original: dict[str, Any], before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    """Give the original the keys that differ between `before` and `after`, and keep all its others.

    `before` is how we would write the original, so it lacks the keys that we do not know.

    >>> with_changes({"a": 1, "unknown": 2, "b": 3}, {"a": 1, "b": 3}, {"a": 1, "b": 4})
    {'a': 1, 'unknown': 2, 'b': 4}
    """
    kept = {key: value for key, value in original.items() if key in after or key not in before}
    return kept | {key: value for key, value in after.items() if key not in before or before[key] != value}


def repeated_keys(source: Source) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    """Yield the path of each key that an object has more than once, and all its values. Arrays are not entered."""
    try:
        # An object becomes a tuple of pairs. As in `files.parse_json`, `parse_int` lets other threads run.
        root = json.loads(source.text, object_pairs_hook=tuple, parse_int=lambda digits: int(digits))
    except (InspectorError, RecursionError, ValueError):
        return  # Whoever reads the file reports its damage.
    waiting: list[tuple[tuple[str, ...], Any]] = [((), root)]
    while waiting:
        path, pairs = waiting.pop()
        kept = dict(pairs)
        waiting += [((*path, key), value) for key, value in kept.items() if isinstance(value, tuple)]
        if len(kept) == len(pairs):
            continue
        values = defaultdict(list)
        for key, value in pairs:
            values[key].append(value)
        yield from (((*path, key), each) for key, each in values.items() if len(each) > 1)

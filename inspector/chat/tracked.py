"""Strings that remember where their characters came from, as a template cuts and joins them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, SupportsIndex

from markupsafe import Markup

GENERATED = -1  # the origin of whatever a `generation` block holds


class Mark(NamedTuple):
    start: int
    end: int
    origin: int  # a message's index, or GENERATED


class Tracked(str):
    marks: tuple[Mark, ...] = ()

    def __str__(self) -> str:
        return self  # Jinja calls `str` on all that it prints.

    def __getitem__(self, key: SupportsIndex | slice) -> str:
        part = super().__getitem__(key)
        start, _, step = key.indices(len(self)) if isinstance(key, slice) else (0, 0, 0)
        return marked(part, _within(self, start, start + len(part))) if step == 1 else part


class _TrackedMarkup(Markup):
    """Text that a template has called safe. Adding to it escapes the other side, so it must stay a Markup."""

    marks: tuple[Mark, ...] = ()

    def __str__(self) -> str:
        return self


def marks_of(value: object) -> tuple[Mark, ...]:
    marks: tuple[Mark, ...] = getattr(value, "marks", ()) if isinstance(value, str) else ()
    return marks


def marked(text: str, marks: Iterable[Mark]) -> str:
    if not (marks := tuple(marks)):
        return text
    result = _TrackedMarkup(text) if isinstance(text, Markup) else Tracked(text)
    result.marks = marks
    return result


def _within(text: str, start: int, end: int) -> Iterator[Mark]:
    for mark in marks_of(text):
        if mark.start < end and mark.end > start:
            yield Mark(max(mark.start, start) - start, min(mark.end, end) - start, mark.origin)


def _shifted(text: str, distance: int) -> Iterator[Mark]:
    return (Mark(mark.start + distance, mark.end + distance, mark.origin) for mark in marks_of(text))


def joined(parts: list[str]) -> str:
    marks, length = list[Mark](), 0
    for part in parts:
        if type(part) is not str:
            marks += _shifted(part, length)
        length += len(part)
    return marked("".join(parts), marks)


def added(result: str, left: str, right: str) -> str:
    """Mark the result of `left + right`. A side that was escaped on the way is no longer the message's text."""
    first = marks_of(left) if result.startswith(left) else ()
    return marked(
        result, [*first, *(_shifted(right, len(result) - len(right)) if result.endswith(right) else ())]
    )


def cut_from(source: str, result: Any, method: str, separator: Any = None) -> Any:
    """Mark what stripping, splitting or partitioning has left of a tracked string."""
    if isinstance(result, str):
        start = len(source) - len(result) if method in ("lstrip", "removeprefix") else source.find(result)
        return marked(result, _within(source, start, start + len(result))) if start >= 0 else result
    parts, place = [], 0
    for part in result:
        place = max(source.find(part, place), 0)
        parts.append(marked(part, _within(source, place, place + len(part))))
        place += len(part) + (len(separator) if "split" in method and isinstance(separator, str) else 0)
    return type(result)(parts)


def leaves(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from leaves(item)


def found_in(result: str, sources: Any, quote: str = "") -> str:
    """Mark the tracked strings that joining, formatting or writing JSON has put into a result unchanged."""
    marks, place = list[Mark](), 0
    for leaf in leaves(sources):
        if (at := result.find(quote + leaf + quote, place)) >= 0:
            marks += _shifted(leaf, at + len(quote))
            place = at + len(leaf) + 2 * len(quote)
    return marked(result, marks)


def tracked(value: Any, origin: int) -> Any:
    """Return a copy in which every string is marked as this message's."""
    if isinstance(value, str):
        return marked(value, [Mark(0, len(value), origin)] * bool(value))
    if isinstance(value, dict):
        return {
            key: item if key in ("role", "type") else tracked(item, origin) for key, item in value.items()
        }
    return [tracked(item, origin) for item in value] if isinstance(value, list) else value

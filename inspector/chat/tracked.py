"""Strings that remember where their characters came from, as a template cuts and joins them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, SupportsIndex

from markupsafe import Markup

GENERATED = -1  # the origin of whatever a `generation` block holds


class Mark(NamedTuple):
    """A range of a string, and where its characters came from."""

    start: int
    end: int
    origin: int  # a message's index, or GENERATED


class Tracked(str):
    """A string with marks. Slicing keeps them; the sandbox carries them through other operations."""

    marks: tuple[Mark, ...] = ()

    def __str__(self) -> str:
        return self  # Jinja calls `str` on all that it prints, which would otherwise drop the marks.

    def __getitem__(self, key: SupportsIndex | slice) -> str:
        part = super().__getitem__(key)
        if not isinstance(key, slice):
            return part
        start, _, step = key.indices(len(self))
        return _marked_as_part(part, self, start) if step == 1 else part


class _TrackedMarkup(Markup):
    """Text that a template has called safe. Adding to it escapes the other side, so it must stay a Markup."""

    marks: tuple[Mark, ...] = ()

    def __str__(self) -> str:
        return self


def marks_of(value: object) -> tuple[Mark, ...]:
    marks: tuple[Mark, ...] = getattr(value, "marks", ()) if isinstance(value, str) else ()
    return marks


def marked(text: str, marks: Iterable[Mark]) -> str:
    """Return the text with these marks, or as it is if there are none."""
    marks = tuple(marks)
    if not marks:
        return text
    result = _TrackedMarkup(text) if isinstance(text, Markup) else Tracked(text)
    result.marks = marks
    return result


def _marked_as_part(part: str, whole: str, start: int) -> str:
    """Give a part the marks that the whole has from `start` on."""
    end = start + len(part)
    overlapping = (
        Mark(max(mark.start, start) - start, min(mark.end, end) - start, mark.origin)
        for mark in marks_of(whole)
        if mark.start < end and mark.end > start
    )
    return marked(part, overlapping)


def _shifted(text: str, distance: int) -> Iterator[Mark]:
    return (Mark(mark.start + distance, mark.end + distance, mark.origin) for mark in marks_of(text))


def joined(parts: list[str]) -> str:
    marks: list[Mark] = []
    length = 0
    for part in parts:
        if type(part) is not str:  # Most parts are plain, and this is the quickest way to pass them by.
            marks += _shifted(part, length)
        length += len(part)
    return marked("".join(parts), marks)


def added(result: str, left: str, right: str) -> str:
    """Mark the result of `left + right`. A side that was escaped on the way is no longer the message's text."""
    marks: list[Mark] = []
    if result.startswith(left):
        marks += marks_of(left)
    if result.endswith(right):
        marks += _shifted(right, len(result) - len(right))
    return marked(result, marks)


def cut_from(source: str, result: Any, method: str, separator: Any = None) -> Any:
    """Mark what stripping, splitting or partitioning has left of a tracked string."""
    if isinstance(result, str):
        keeps_the_end = method in ("lstrip", "removeprefix")
        start = len(source) - len(result) if keeps_the_end else source.find(result)
        return _marked_as_part(result, source, start) if start >= 0 else result
    # Splitting drops the separator between two parts, where partitioning returns it as a part.
    gap = len(separator) if "split" in method and isinstance(separator, str) else 0
    parts = []
    place = 0
    for part in result:
        place = max(source.find(part, place), 0)
        parts.append(_marked_as_part(part, source, place))
        place += len(part) + gap
    return type(result)(parts)


def leaves(value: Any) -> Iterator[str]:
    """Yield the strings in a nested value, in order. Keys are left out."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        for item in value.values():
            yield from leaves(item)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from leaves(item)


def found_in(result: str, sources: Any, quote: str = "") -> str:
    """Mark the tracked strings that joining, formatting or writing JSON has put into a result unchanged."""
    marks: list[Mark] = []
    place = 0
    for leaf in leaves(sources):
        written = quote + leaf + quote
        start = result.find(written, place)
        if start >= 0:
            marks += _shifted(leaf, start + len(quote))
            place = start + len(written)
    return marked(result, marks)


def tracked(value: Any, origin: int) -> Any:
    """Return a copy in which every string is marked as this message's, but for roles and types."""
    if isinstance(value, str) and value:
        return marked(value, [Mark(0, len(value), origin)])
    if isinstance(value, dict):
        return {
            key: item if key in ("role", "type") else tracked(item, origin) for key, item in value.items()
        }
    if isinstance(value, list):
        return [tracked(item, origin) for item in value]
    return value

"""The time and memory that one rendering may use. Jinja's sandbox limits neither."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, MappingView, Sequence, Sized
from types import GeneratorType
from typing import Any

from inspector import limits
from inspector.display import file_size

_WIDTHS = re.compile(r"%[-+ #0]*(\d*)\.?(\d*)|:[^{}\d]*(\d+)\.?(\d*)")


class Exceeded(Exception):
    pass


def _too_large() -> Exceeded:
    return Exceeded(f"it built text past the limit of {file_size(limits.RENDERED_BYTES)}")


def weight(value: Any) -> int:
    """Return about how long the value is when printed, counting shared parts each time. It gives up past the limit."""
    total, waiting = 0, [value]
    while waiting and total <= limits.RENDERED_BYTES:
        item = waiting.pop()
        if isinstance(item, str | bytes):
            total += len(item)
        elif isinstance(item, list | tuple | dict | MappingView):
            total += 8 + 8 * len(item)
            waiting += [*item, *item.values()] if isinstance(item, dict) else item  # type: ignore[arg-type]
        elif isinstance(item, int):
            total += item.bit_length() * (1 + item.bit_length() // 1000)  # Arithmetic slows with the square.
    return total


def _number(values: Sequence[Any]) -> int:
    return max((abs(value) for value in values if isinstance(value, int)), default=0)


def _formatted_size(subject: Any, values: Sequence[Any]) -> int:
    template = subject if isinstance(subject, str) else repr(subject)
    widths = sum(int(width[:12] or 0) for match in _WIDTHS.findall(template) for width in match)
    given = _number([*values, *(each for value in values if isinstance(value, tuple) for each in value)])
    asks_for_width = "*" in template or re.search(r":[^{}]*\{", template)
    return widths + (template.count("%") + template.count("{")) * (
        max(map(weight, values), default=0) + given * bool(asks_for_width)
    )


def _power_size(base: Any, values: Sequence[Any]) -> int:
    bits = _number([base]).bit_length() * _number(values) * (_number([base]) > 1)
    return bits * (1 + bits // 1000)


def _repeated_size(subject: Any, values: Sequence[Any]) -> int:
    sides = ((subject, values[0]), (values[0], subject))
    return max(weight(side) * _number([times]) * (not isinstance(side, int)) for side, times in sides)


def _joined_size(subject: Any, values: Sequence[Any]) -> int:
    """The method has the separator first, and the filter the items."""
    other = values[0] if values else ""
    orders = ((subject, other), (other, subject))
    return max(
        len(a) * len(b) if isinstance(a, str | bytes) and isinstance(b, Sized) else 0 for a, b in orders
    )


def _replaced_size(subject: Any, values: Sequence[Any]) -> int:
    places = (
        subject.count(values[0])
        if isinstance(subject, str) and values and isinstance(values[0], str)
        else weight(subject)
    )
    return places * weight(values[1:])


def _per_part_size(subject: Any, values: Sequence[Any], separator: str = "") -> int:
    parts = (
        subject.count(separator) + 1
        if isinstance(subject, str) and separator
        else weight(subject) // (1 if isinstance(subject, str | bytes) else 8)
    )
    return parts * max([_number(values), *map(weight, values)])


# The operations that can build far more than they are given, each with a bound on how much.
_BOUNDS: dict[str, Callable[[Any, Sequence[Any]], int]] = {
    **dict.fromkeys(("center", "ljust", "rjust", "zfill", "to_bytes"), lambda _, values: _number(values)),
    **dict.fromkeys(("batch", "slice"), lambda _, values: _number(values) * weight(values)),
    **dict.fromkeys(("%", "format", "format_map"), _formatted_size),
    **dict.fromkeys(
        ("translate", "wordwrap", "urlize"),
        lambda subject, values: weight(subject) * weight([v for v in values if not isinstance(v, int)]) // 8,
    ),
    "tojson": _per_part_size,
    "indent": lambda subject, values: _per_part_size(subject, values, "\n"),
    "expandtabs": lambda subject, values: _per_part_size(subject, values, "\t"),
    "round": lambda _, values: _power_size(10, values),
    "sum": lambda subject, values: weight(subject) * len(subject) // 1000 * bool(values),
    "*": _repeated_size,
    "**": _power_size,
    "join": _joined_size,
    "replace": _replaced_size,
}


class RenderLimits:
    def __init__(self) -> None:
        self._deadline = time.monotonic() + limits.RENDERING_SECONDS
        self._spent = 0

    def tick(self) -> None:
        if time.monotonic() > self._deadline:
            raise Exceeded(
                f"it ran past the limit of {limits.RENDERING_SECONDS} s, so it probably loops for ever"
            )

    def spend(self, size: int) -> None:
        """Count what was built. Many values that are each within the limit could still fill the memory."""
        self._spent += size
        if size > limits.RENDERED_BYTES or self._spent > 32 * limits.RENDERED_BYTES:
            raise _too_large()

    def foresee(self, name: str, subject: Any, values: Sequence[Any]) -> None:
        if name in _BOUNDS and _BOUNDS[name](subject, values) > limits.RENDERED_BYTES:
            raise _too_large()

    def checked(self, value: Any) -> Any:
        self.tick()
        if isinstance(value, GeneratorType):
            return self.each(value, weighed=True)
        self.spend(len(value) if isinstance(value, str) else weight(value))
        return value

    def each(self, items: Iterable[Any], *, weighed: bool = False) -> Iterator[Any]:
        for item in items:
            self.tick()
            self.spend(weight(item) if weighed else 0)
            yield item

"""The time and memory that one rendering may use. Jinja's sandbox limits neither."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, MappingView, Sequence, Sized
from functools import partial
from types import GeneratorType
from typing import Any

from inspector import limits
from inspector.display import file_size

# The width and the precision of a field, in `%8.3f` or in `{:8.3f}`.
_FIELD_WIDTHS = re.compile(r"%[-+ #0]*(\d*)\.?(\d*)|:[^{}\d]*(\d+)\.?(\d*)")
_NESTED_FIELD = re.compile(r":[^{}]*\{")  # as in `{:{}}`, which takes its width from an argument
_WIDTH_DIGITS = 12  # A width of this many is far past the limit already, so no more are read.
_ITEM_SIZE = 8  # what a container counts for itself, and for each item beyond the item's own size
_TOTAL_FACTOR = 32  # All that one rendering builds may be this many times the limit on one value.


class Exceeded(Exception):
    """A template has run past the limit on time or on size."""


class TimedOut(Exceeded):
    """It was the limit on time."""


def _too_large() -> Exceeded:
    return Exceeded(f"it built text past the limit of {file_size(limits.RENDERED_BYTES)}")


def _integer_cost(bits: int) -> int:
    """Arithmetic on a long integer slows with the square of its length, so a long one counts for more."""
    return bits * (1 + bits // 1000)


def _size_of(value: Any) -> int:
    """Return about how long the value is when printed, counting shared parts each time. It gives up past the limit."""
    total = 0
    waiting = [value]
    while waiting and total <= limits.RENDERED_BYTES:
        item = waiting.pop()
        if isinstance(item, str | bytes):
            total += len(item)
        elif isinstance(item, list | tuple | dict | MappingView):
            total += _ITEM_SIZE * (1 + len(item))
            waiting += item  # type: ignore[arg-type]
            if isinstance(item, dict):
                waiting += item.values()
        elif isinstance(item, int):
            total += _integer_cost(item.bit_length())
    return total


def _largest_integer(values: Sequence[Any]) -> int:
    return max((abs(value) for value in values if isinstance(value, int)), default=0)


# Each function from here to the table estimates the size of an operation's result before it is run.
# The subject is a method's object, a filter's input or an operator's left side.


def _padded_size(subject: Any, arguments: Sequence[Any]) -> int:
    return _largest_integer(arguments)


def _batched_size(subject: Any, arguments: Sequence[Any]) -> int:
    """`batch` and `slice` fill up to a given count with a given value."""
    return _largest_integer(arguments) * _size_of(arguments)


def _formatted_size(subject: Any, arguments: Sequence[Any]) -> int:
    """Any field may print the largest argument, and is padded to its width."""
    template = subject if isinstance(subject, str) else repr(subject)
    written_widths = sum(
        int(width[:_WIDTH_DIGITS]) for match in _FIELD_WIDTHS.findall(template) for width in match if width
    )
    field_count = template.count("%") + template.count("{")
    field_size = max(map(_size_of, arguments), default=0)
    takes_width_from_argument = "*" in template or _NESTED_FIELD.search(template)
    if takes_width_from_argument:
        in_tuples = [item for argument in arguments if isinstance(argument, tuple) for item in argument]
        field_size += _largest_integer([*arguments, *in_tuples])
    return written_widths + field_count * field_size


def _interleaved_size(subject: Any, arguments: Sequence[Any]) -> int:
    """The text among the arguments may be put in again and again, all along the subject."""
    inserted = [argument for argument in arguments if not isinstance(argument, int)]
    return _size_of(subject) * _size_of(inserted) // _ITEM_SIZE


def _power_size(base: Any, arguments: Sequence[Any]) -> int:
    magnitude = _largest_integer([base])
    if magnitude <= 1:
        return 0
    return _integer_cost(magnitude.bit_length() * _largest_integer(arguments))


def _rounded_size(subject: Any, arguments: Sequence[Any]) -> int:
    """Rounding works out 10 to the power of the precision."""
    return _power_size(10, arguments)


def _summed_size(subject: Any, arguments: Sequence[Any]) -> int:
    """With a start value, `sum` can add lists, and copies all that it has so far for each one.

    Each copy is freed at once and costs only time, so it counts for a thousandth.
    """
    if not arguments:
        return 0
    return _size_of(subject) * len(subject) // 1000


def _repeated_size(subject: Any, arguments: Sequence[Any]) -> int:
    """Either side of `*` may be the count."""
    other = arguments[0]
    if isinstance(subject, int) and not isinstance(other, int):
        return _size_of(other) * abs(subject)
    if isinstance(other, int) and not isinstance(subject, int):
        return _size_of(subject) * abs(other)
    return 0


def _joined_size(subject: Any, arguments: Sequence[Any]) -> int:
    """Return the size of the separators. The method has the separator first, and the filter the items."""
    other = arguments[0] if arguments else ""
    for separator, items in ((subject, other), (other, subject)):
        if isinstance(separator, str | bytes) and isinstance(items, Sized):
            return len(separator) * len(items)
    return 0


def _replaced_size(subject: Any, arguments: Sequence[Any]) -> int:
    if isinstance(subject, str) and arguments and isinstance(arguments[0], str):
        places = subject.count(arguments[0])
    else:
        places = _size_of(subject)
    return places * _size_of(arguments[1:])


def _indented_size(subject: Any, arguments: Sequence[Any], separator: str = "") -> int:
    """Each part of the subject gets an indent, which is given as a width or as text."""
    if isinstance(subject, str) and separator:
        parts = subject.count(separator) + 1
    elif isinstance(subject, str | bytes):
        parts = len(subject)
    else:
        parts = _size_of(subject) // _ITEM_SIZE
    return parts * max([_largest_integer(arguments), *map(_size_of, arguments)])


# The operations that can build far more than they are given.
_RESULT_SIZES: dict[str, Callable[[Any, Sequence[Any]], int]] = {
    **dict.fromkeys(("center", "ljust", "rjust", "zfill", "to_bytes"), _padded_size),
    **dict.fromkeys(("batch", "slice"), _batched_size),
    **dict.fromkeys(("%", "format", "format_map"), _formatted_size),
    **dict.fromkeys(("translate", "wordwrap", "urlize"), _interleaved_size),
    "tojson": _indented_size,
    "indent": partial(_indented_size, separator="\n"),
    "expandtabs": partial(_indented_size, separator="\t"),
    "round": _rounded_size,
    "sum": _summed_size,
    "*": _repeated_size,
    "**": _power_size,
    "join": _joined_size,
    "replace": _replaced_size,
}


class RenderLimits:
    """The time and the size that one rendering has left. Each method raises Exceeded when one runs out."""

    def __init__(self) -> None:
        self._deadline = time.monotonic() + limits.RENDERING_SECONDS
        self._spent = 0

    def check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise TimedOut(
                f"it ran past the limit of {limits.RENDERING_SECONDS} s, so it probably loops for ever"
            )

    def spend(self, size: int) -> None:
        """Count what was built. Many values that are each within the limit could still fill the memory."""
        self._spent += size
        if size > limits.RENDERED_BYTES or self._spent > _TOTAL_FACTOR * limits.RENDERED_BYTES:
            raise _too_large()

    def check_operation(self, name: str, subject: Any, arguments: Sequence[Any]) -> None:
        """Refuse an operation whose result would be too large, before it can take the memory."""
        if name in _RESULT_SIZES and _RESULT_SIZES[name](subject, arguments) > limits.RENDERED_BYTES:
            raise _too_large()

    def checked(self, value: Any) -> Any:
        """Count a value that was built, and return it. A generator's items are counted as they come."""
        self.check_time()
        if isinstance(value, str):
            self.spend(len(value))
        elif isinstance(value, GeneratorType):
            return self._counted(value)
        else:
            self.spend(_size_of(value))
        return value

    def timed(self, items: Iterable[Any]) -> Iterator[Any]:
        """Yield the items of a loop for as long as there is time."""
        for item in items:
            self.check_time()
            yield item

    def _counted(self, items: Iterable[Any]) -> Iterator[Any]:
        for item in self.timed(items):
            self.spend(_size_of(item))
            yield item

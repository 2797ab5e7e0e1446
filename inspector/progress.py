"""Long work is a generator that yields Progress and returns its result. To cancel, leave the loop."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import TypeVar, cast

T = TypeVar("T")


@dataclass(frozen=True)
class Progress:
    """How far some work has come in its current phase."""

    phase: str
    done: int
    total: int  # 0 when it is not known
    unit: str = ""


Work = Generator[Progress, None, T]


def finish(work: Work[T]) -> T:
    """Run the work to its end and return its result."""
    try:
        while True:
            next(work)
    except StopIteration as end:
        return cast(T, end.value)

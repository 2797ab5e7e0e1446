"""Adding up results in a tree whose shape depends only on their number, so that any machine gets the same sum."""

from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")
_BRANCHES = 4


class Fold(Generic[T]):
    """Results that arrive in order. Whenever four of one height are waiting, they become one of the next.

    >>> fold = Fold(lambda parts: f"({''.join(parts)})")
    >>> for letter in "abcdef":
    ...     fold.add(letter)
    >>> fold.result()
    '((abcd)ef)'
    """

    def __init__(self, combine: Callable[[list[T]], T]) -> None:
        self._combine = combine
        self._waiting: list[tuple[int, T]] = []  # each with its height, which never rises along the list

    def add(self, value: T, height: int = 0) -> None:
        self._waiting.append((height, value))
        last = self._waiting[-_BRANCHES:]
        if len(last) == _BRANCHES and all(its_height == height for its_height, _ in last):
            del self._waiting[-_BRANCHES:]
            self.add(self._combine([each for _, each in last]), height + 1)

    def result(self) -> T:
        values = [value for _, value in self._waiting]
        return values[0] if len(values) == 1 else self._combine(values)

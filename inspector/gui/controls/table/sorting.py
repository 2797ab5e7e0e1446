"""Putting a table's rows in the order of one column."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject

from inspector.analysis.table_files import Value
from inspector.display import harmless
from inspector.engine.arrays import Indices
from inspector.gui.controls.table.columns import Column, Keys, as_array
from inspector.gui.controls.table.slices import ROWS_AT_ONCE, SlicedJobs, in_batches
from inspector.gui.jobs import Jobs, in_one_step
from inspector.progress import Work, finish

_NUMBER = re.compile(r"[-+]?\d[\d,]*(\.\d+)?")
_DIGITS = re.compile(r"[0-9]+")
_MAX_DIGITS = 20
_MAX_CHARACTERS_COMPARED = 200


def sorted_by(values: NDArray[Any], keys: Indices, *, descending: bool) -> Indices:
    """Sort keys by their values. In either direction, keys with equal values keep their order."""
    if not descending:
        return keys[np.argsort(values, kind="stable")]
    # Reversing the result reverses the ties as well, so the input is reversed first to cancel that.
    return keys[::-1][np.argsort(values[::-1], kind="stable")][::-1]


def _size(value: Value) -> float:
    """Return the number in a cell such as `#12` or `-3.5% tokens`. A cell with none is the smallest."""
    if not isinstance(value, str):
        return float(value)
    match = _NUMBER.search(value)
    return float(match[0].replace(",", "")) if match else -np.inf


def _alphabetical(value: Value) -> str:
    """Return a text that sorts without regard to case, and puts `part2` before `part10`."""
    text = harmless(str(value)[:_MAX_CHARACTERS_COMPARED]).casefold()
    return _DIGITS.sub(lambda match: match[0].zfill(_MAX_DIGITS), text)


def _values(column: Column, keys: list[int]) -> NDArray[Any]:
    if column.number:
        return np.array([_size(column.exact(key)) for key in keys], float)
    return np.array([_alphabetical(column.exact(key)) for key in keys], np.dtypes.StringDType())


def _sort_batches(batches: list[NDArray[Any]], keys: Keys, descending: bool) -> Indices:
    return sorted_by(np.concatenate(batches), as_array(keys), descending=descending)


def _sort_by_array(values_by_key: Work[NDArray[Any]], keys: Keys, descending: bool) -> Work[Indices]:
    values = yield from values_by_key
    array = as_array(keys)
    return sorted_by(values[array], array, descending=descending)


class Sorter(QObject):
    """A sorter of one table's keys: at once if they are few, and otherwise in the background."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.reading = SlicedJobs(self)
        self.sorting = Jobs(self)

    @property
    def busy(self) -> bool:
        return self.reading.busy or self.sorting.busy

    def cancel(self) -> None:
        self.reading.cancel()
        self.sorting.cancel()

    def start(self, column: Column, keys: Keys, *, descending: bool, done: Callable[[Indices], None]) -> None:
        """Sort these keys, of which there is at least one, in place of any before them."""
        self.cancel()
        if column.sort_values:
            self.sorting.start(_sort_by_array(column.sort_values(), keys, descending), done)
            return
        reading = in_batches("Sorting", keys, partial(_values, column))
        if len(keys) <= ROWS_AT_ONCE:
            done(_sort_batches(finish(reading), keys, descending))
            return

        def sort(batches: list[NDArray[Any]]) -> None:
            self.sorting.start(in_one_step(partial(_sort_batches, batches, keys, descending)), done)

        self.reading.start(reading, sort)

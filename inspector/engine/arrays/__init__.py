"""Small array idioms that the vectorised paths share."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T", bound=np.generic)
Indices = NDArray[np.integer[Any]]
Spans = NDArray[np.integer[Any]]  # shape (n, 2)
Mask = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Words = NDArray[np.uint64]

GOLDEN_RATIO = 0x9E3779B97F4A7C15  # a multiplier that spreads numbers evenly over 64 bits
_PART = 1 << 17


def indices(values: Any = ()) -> Indices:
    return np.asarray(values, dtype=np.intp)


def in_parts(function: Callable[..., NDArray[T]], *arrays: NDArray[Any]) -> NDArray[T]:
    """Apply an element-wise function a part at a time, so that what it makes on the way stays in the cache."""
    if len(arrays[0]) <= _PART:
        return function(*arrays)
    firsts = range(0, len(arrays[0]), _PART)
    return np.concatenate([function(*(array[first : first + _PART] for array in arrays)) for first in firsts])


def top_bits(hashes: Words, count: int) -> Indices:
    return (hashes >> np.uint64(64 - count)).view(np.int64)


def offsets(lengths: Indices) -> Indices:
    """Return where each of these lengths starts when they are laid end to end.

    >>> offsets(np.array([2, 3, 1])).tolist()
    [0, 2, 5]
    """
    return np.cumsum(lengths, dtype=np.intp) - lengths


def concatenated_ranges(starts: Indices, lengths: Indices) -> Indices:
    """Return every index of the given ranges, in order.

    >>> concatenated_ranges(np.array([10, 3]), np.array([2, 3])).tolist()
    [10, 11, 3, 4, 5]
    """
    if not lengths.all():
        starts, lengths = starts[lengths > 0], lengths[lengths > 0]
    # Each index is one more than the last, but for a jump at the start of each range.
    steps, jumps = np.ones(lengths.sum(), np.intp), starts.astype(np.intp)
    jumps[1:] -= starts[:-1] + lengths[:-1] - 1
    steps[offsets(lengths)] = jumps
    return np.cumsum(steps, out=steps)


def before(mask: Mask) -> Mask:
    """Return, for each place, the value at the place before it."""
    return np.concatenate(([False], mask))[:-1]


def after(mask: Mask) -> Mask:
    """Return, for each place, the value at the place after it."""
    return np.concatenate((mask, [False]))[1:]


def runs(mask: Mask) -> tuple[Indices, Indices]:
    """Return the starts and ends of the runs of true values.

    >>> [edge.tolist() for edge in runs(np.array([True, True, False, True]))]
    [[0, 3], [2, 4]]
    """
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[::2], edges[1::2]


def to_end_of_run(seeds: Mask, mask: Mask) -> Mask:
    """Return the part of each run in `mask` from its first seed onwards.

    >>> to_end_of_run(np.array([0, 1, 0, 0, 0], bool), np.array([1, 1, 1, 0, 1], bool)).astype(int).tolist()
    [0, 1, 1, 0, 0]
    """
    if not (seeds := seeds & mask).any():
        return seeds
    # Adding a seed to a run of ones carries through to the run's end, and clears each bit on the way.
    run, seed = (
        int.from_bytes(np.packbits(each, bitorder="little").tobytes(), "little") for each in (mask, seeds)
    )
    reached = (run & ~(run + seed) | seed).to_bytes(len(mask) // 8 + 1, "little")
    return np.unpackbits(np.frombuffer(reached, np.uint8), count=len(mask), bitorder="little").view(bool)


def every_second(follows: Mask) -> Mask:
    """Choose the first, third, fifth … link of each chain, where `follows` ties a link to the one before.

    >>> every_second(np.array([False, True, True, False])).tolist()
    [True, False, True, True]
    """
    places = np.arange(len(follows))
    chain_starts = np.maximum.accumulate(np.where(follows, 0, places))
    chosen: Mask = (places - chain_starts) & 1 == 0
    return chosen

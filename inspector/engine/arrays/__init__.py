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
Uint64s = NDArray[np.uint64]

GOLDEN_RATIO = 0x9E3779B97F4A7C15  # a multiplier that spreads numbers evenly over 64 bits
_PART_LENGTH = 1 << 17  # Arrays of this many elements stay in the processor's cache.


def indices(values: Any = ()) -> Indices:
    """Return the values as an array of the type that numpy indexes with."""
    return np.asarray(values, dtype=np.intp)


def in_parts(function: Callable[..., NDArray[T]], *arrays: NDArray[Any]) -> NDArray[T]:
    """Apply an element-wise function a part at a time, so that what it makes on the way stays in the cache."""
    length = len(arrays[0])
    if length <= _PART_LENGTH:
        return function(*arrays)
    results = []
    for first in range(0, length, _PART_LENGTH):
        parts = [array[first : first + _PART_LENGTH] for array in arrays]
        results.append(function(*parts))
    return np.concatenate(results)


def top_bits(hashes: Uint64s, count: int) -> Indices:
    """Return the highest bits of each hash, which are the ones that a multiplication mixes best."""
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
        starts = starts[lengths > 0]
        lengths = lengths[lengths > 0]
    # Each index is one more than the last, but for a jump at the start of each range.
    steps = np.ones(lengths.sum(), np.intp)
    jumps = starts.astype(np.intp)
    jumps[1:] -= starts[:-1] + lengths[:-1] - 1
    steps[offsets(lengths)] = jumps
    return np.cumsum(steps, out=steps)


def chunk_starts(starts: Indices, ends: Indices, size: int) -> tuple[Indices, Indices]:
    """Cut ranges from the left into chunks of at most this size. Return their starts, and how many each range has.

    >>> [each.tolist() for each in chunk_starts(np.array([0, 10]), np.array([7, 12]), 3)]
    [[0, 3, 6, 10], [3, 1]]
    """
    counts = -((starts - ends) // size)  # division that rounds up
    return np.repeat(starts, counts) + size * concatenated_ranges(np.zeros_like(starts), counts), counts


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


def _as_integer(mask: Mask) -> int:
    """Return the mask as one long number whose lowest bit is the first place."""
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")


def to_end_of_run(seeds: Mask, mask: Mask) -> Mask:
    """Return the part of each run in `mask` from its first seed onwards.

    >>> to_end_of_run(np.array([0, 1, 0, 0, 0], bool), np.array([1, 1, 1, 0, 1], bool)).astype(int).tolist()
    [0, 1, 1, 0, 0]
    """
    seeds = seeds & mask
    if not seeds.any():
        return seeds
    run_bits = _as_integer(mask)
    seed_bits = _as_integer(seeds)
    # Adding a seed to a run of ones carries through to the run's end, and clears each bit on the way.
    # Only a later seed of the same run is left set by the sum, so the seeds are put back.
    reached_bits = (run_bits & ~(run_bits + seed_bits)) | seed_bits
    reached = reached_bits.to_bytes(len(mask) // 8 + 1, "little")
    return np.unpackbits(np.frombuffer(reached, np.uint8), count=len(mask), bitorder="little").view(bool)


def every_second(follows: Mask) -> Mask:
    """Choose the first, third, fifth … link of each chain, where `follows` ties a link to the one before.

    >>> every_second(np.array([False, True, True, False])).tolist()
    [True, False, True, True]
    """
    places = np.arange(len(follows))
    chain_starts = np.maximum.accumulate(np.where(follows, 0, places))
    chosen: Mask = ((places - chain_starts) & 1) == 0
    return chosen

"""The ways in which weights are stored, and how each becomes float32.

A quantised type stores a block of values as small whole numbers, with one or more scales for the block.
Each block's layout is a numpy record, whose fields are in the order that the file has them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inspector.errors import InspectorError

Floats = NDArray[np.float32]
Blocks = NDArray[Any]

# The sixteen levels of the IQ4 types, which lie closer together near zero.
_IQ4_LEVELS = np.array([-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113], np.int8)


@dataclass(frozen=True)
class NumberType:
    """One way to store weights."""

    name: str
    block: np.dtype[Any]
    block_values: int
    decode_blocks: Callable[[Blocks], NDArray[Any]]

    def size(self, count: int) -> int:
        """Return how many bytes this many values take."""
        return count // self.block_values * self.block.itemsize

    def decode(self, data: bytes) -> Floats:
        # A damaged scale may be infinite, and the NaN that results is a finding rather than a fault of ours.
        with np.errstate(invalid="ignore", over="ignore"):
            values = self.decode_blocks(np.frombuffer(data, self.block))
            return values.astype(np.float32, copy=False).reshape(-1)

    def encode(self, values: Floats) -> bytes:
        """Round to the nearest value of a type that is not quantised, and at a tie to the even one."""
        if self.block_values > 1:
            raise InspectorError(
                f"New rows cannot be made in {self.name}. Edit the model before it is quantised."
            )
        if self.name != "BF16":
            return values.astype(self.block).tobytes()
        bits = values.astype(np.float32).view(np.uint32)
        return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(self.block).tobytes()


def _unpacked(packed: NDArray[np.uint8], bits: int, run: int) -> NDArray[np.int8]:
    """Return each block's numbers of this many bits.

    A run of bytes holds its first numbers in the lowest bits of each byte, the next ones above those, and so on.

    >>> _unpacked(np.array([[0x31, 0x42]], np.uint8), bits=4, run=2).tolist()
    [[1, 2, 3, 4]]
    """
    shifts = np.arange(0, 8, bits, dtype=np.uint8)[:, None]
    runs = packed.reshape(len(packed), -1, 1, run)
    numbers = (runs >> shifts) & (2**bits - 1)
    return np.asarray(numbers, np.int8).reshape(len(packed), -1)


def _column(blocks: Blocks, field: str) -> Floats:
    return blocks[field].astype(np.float32)[:, None]


def _scaled(levels: NDArray[Any], scales: Floats, minimums: Floats | None = None) -> Floats:
    """Divide each block into as many equal parts as it has scales."""
    parts = levels.reshape(*scales.shape, -1)
    values: Floats = scales[..., None] * parts
    return values if minimums is None else values - minimums[..., None]


def _nibbles(blocks: Blocks) -> NDArray[np.int8]:
    return _unpacked(blocks["low"], bits=4, run=16)


def _five_bits(blocks: Blocks) -> NDArray[np.int8]:
    return _nibbles(blocks) | _unpacked(blocks["high"], bits=1, run=1) << 4


def _bf16(halves: Blocks) -> Floats:
    """A bf16 is the upper half of a float32."""
    return np.left_shift(halves, 16, dtype=np.uint32).view(np.float32)


def _q8_0(blocks: Blocks) -> Floats:
    return _scaled(blocks["levels"], _column(blocks, "scale"))


def _q4_0(blocks: Blocks) -> Floats:
    return _scaled(_nibbles(blocks) - 8, _column(blocks, "scale"))


def _q4_1(blocks: Blocks) -> Floats:
    return _scaled(_nibbles(blocks), _column(blocks, "scale"), -_column(blocks, "offset"))


def _q5_0(blocks: Blocks) -> Floats:
    return _scaled(_five_bits(blocks) - 16, _column(blocks, "scale"))


def _q5_1(blocks: Blocks) -> Floats:
    return _scaled(_five_bits(blocks), _column(blocks, "scale"), -_column(blocks, "offset"))


def _q2_k(blocks: Blocks) -> Floats:
    scales = _column(blocks, "scale") * (blocks["parts"] & 0x0F)
    minimums = _column(blocks, "minimum") * (blocks["parts"] >> 4)
    return _scaled(_unpacked(blocks["low"], bits=2, run=32), scales, minimums)


def _q3_k(blocks: Blocks) -> Floats:
    part_scales = (
        _unpacked(blocks["parts_low"], bits=4, run=8) | _unpacked(blocks["parts_high"], bits=2, run=4) << 4
    )
    levels = _unpacked(blocks["low"], bits=2, run=32) | _unpacked(blocks["high"], bits=1, run=32) << 2
    return _scaled(levels - 4, _column(blocks, "scale") * (part_scales - 32))


def _scales_and_minimums(blocks: Blocks) -> tuple[Floats, Floats]:
    """Q4_K and Q5_K have eight scales and eight minimums of six bits each.

    The first four of each have a byte to themselves, whose top two bits belong to the last four.
    """
    first_scales, first_minimums, last_nibbles = np.split(blocks["parts"], 3, axis=1)
    scales = np.hstack([first_scales & 0x3F, (last_nibbles & 0x0F) | (first_scales >> 6) << 4])
    minimums = np.hstack([first_minimums & 0x3F, (last_nibbles >> 4) | (first_minimums >> 6) << 4])
    return _column(blocks, "scale") * scales, _column(blocks, "minimum") * minimums


def _q4_k(blocks: Blocks) -> Floats:
    return _scaled(_unpacked(blocks["low"], bits=4, run=32), *_scales_and_minimums(blocks))


def _q5_k(blocks: Blocks) -> Floats:
    levels = _unpacked(blocks["low"], bits=4, run=32) | _unpacked(blocks["high"], bits=1, run=32) << 4
    return _scaled(levels, *_scales_and_minimums(blocks))


def _q6_k(blocks: Blocks) -> Floats:
    levels = _unpacked(blocks["low"], bits=4, run=64) | _unpacked(blocks["high"], bits=2, run=32) << 4
    return _scaled(levels - 32, _column(blocks, "scale") * blocks["parts"])


def _iq4_nl(blocks: Blocks) -> Floats:
    return _scaled(_IQ4_LEVELS[_nibbles(blocks)], _column(blocks, "scale"))


def _iq4_xs(blocks: Blocks) -> Floats:
    part_scales = (
        _unpacked(blocks["parts_low"], bits=4, run=1) | _unpacked(blocks["parts_high"], bits=2, run=1) << 4
    )
    return _scaled(_IQ4_LEVELS[_nibbles(blocks)], _column(blocks, "scale") * (part_scales - 32))


def _plain(name: str, code: str, decode: Callable[[Blocks], NDArray[Any]] = np.asarray) -> NumberType:
    return NumberType(name, np.dtype(code), 1, decode)


def _quantised(name: str, values: int, decode: Callable[[Blocks], Floats], **fields: str) -> NumberType:
    return NumberType(name, np.dtype(list(fields.items())), values, decode)


_HALF = "<f2"
_TYPES = (
    _plain("F32", "<f4"),
    _plain("F16", _HALF),
    _plain("BF16", "<u2", _bf16),
    _quantised("Q8_0", 32, _q8_0, scale=_HALF, levels="32i1"),
    _quantised("Q4_0", 32, _q4_0, scale=_HALF, low="16u1"),
    _quantised("Q4_1", 32, _q4_1, scale=_HALF, offset=_HALF, low="16u1"),
    _quantised("Q5_0", 32, _q5_0, scale=_HALF, high="4u1", low="16u1"),
    _quantised("Q5_1", 32, _q5_1, scale=_HALF, offset=_HALF, high="4u1", low="16u1"),
    _quantised("Q2_K", 256, _q2_k, parts="16u1", low="64u1", scale=_HALF, minimum=_HALF),
    _quantised("Q3_K", 256, _q3_k, high="32u1", low="64u1", parts_low="8u1", parts_high="4u1", scale=_HALF),
    _quantised("Q4_K", 256, _q4_k, scale=_HALF, minimum=_HALF, parts="12u1", low="128u1"),
    _quantised("Q5_K", 256, _q5_k, scale=_HALF, minimum=_HALF, parts="12u1", high="32u1", low="128u1"),
    _quantised("Q6_K", 256, _q6_k, low="128u1", high="64u1", parts="16i1", scale=_HALF),
    _quantised("IQ4_NL", 32, _iq4_nl, scale=_HALF, low="16u1"),
    _quantised("IQ4_XS", 256, _iq4_xs, scale=_HALF, parts_high="2u1", parts_low="4u1", low="128u1"),
)
NUMBER_TYPES = {kind.name: kind for kind in _TYPES}

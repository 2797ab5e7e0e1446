"""Many short strings in one byte array, and a fast way to find the distinct ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from inspector.engine.arrays import (
    GOLDEN_RATIO,
    Bytes,
    Indices,
    Mask,
    Uint64s,
    before,
    concatenated_ranges,
    indices,
    offsets,
    top_bits,
)
from inspector.engine.text import CodePoints, code_points

_BYTES_COPIED_AT_ONCE = 1 << 18

# A short string is compared as up to eight 64-bit numbers, here called limbs. A longer one goes into a dict.
_LIMB_BYTES = 8
_LIMB_COUNTS = (1, 2, 4, 8)
_LONG_BYTES = _LIMB_BYTES * _LIMB_COUNTS[-1]
_LOW_BYTES = np.array(
    [(1 << 8 * count) - 1 for count in range(_LIMB_BYTES + 1)], np.uint64
)  # masks, by count
_LAST_BYTE_SHIFT = np.uint64(56)
_MIXING_SHIFT = np.uint64(29)  # brings a hash's well-mixed high bits down, before the next multiplication


def _starts_character(data: Bytes) -> Mask:
    starts: Mask = (data & 0xC0) != 0x80  # Continuation bytes are 10xxxxxx.
    return starts


def _encoded(text: str) -> Bytes:
    return np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8)


@dataclass(frozen=True)
class Strings:
    """A list of strings, held as ranges of one array of UTF-8.

    Surrogates take three bytes like their neighbours, so that every character is well formed.
    """

    data: Bytes
    starts: Indices
    lengths: Indices

    @classmethod
    def cut_from(cls, text: str, starts: Indices, ends: Indices) -> "Strings":
        """Return these ranges of a text, which are given in characters."""
        data = _encoded(text)
        if len(data) != len(text):
            byte_offsets = np.flatnonzero(np.append(_starts_character(data), True))
            starts = byte_offsets.take(starts)
            ends = byte_offsets.take(ends)
        return cls(data, starts, ends - starts)

    @classmethod
    def of(cls, strings: Sequence[str]) -> "Strings":
        lengths = indices([len(string) for string in strings])
        return cls.cut_from("".join(strings), offsets(lengths), np.cumsum(lengths))

    @classmethod
    def joined(cls, groups: Sequence["Strings"]) -> "Strings":
        packed = [group.packed() for group in groups] or [cls.of([])]
        lengths = np.concatenate([group.lengths for group in packed])
        return cls(np.concatenate([group.data for group in packed]), offsets(lengths), lengths)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: Indices | Mask | slice) -> "Strings":
        return Strings(self.data, self.starts[rows], self.lengths[rows])

    def packed(self) -> "Strings":
        """Return the strings laid end to end, with no other bytes."""
        starts = offsets(self.lengths)
        if len(self) and np.array_equal(starts + self.starts[0], self.starts):  # They already touch.
            end = self.starts[-1] + self.lengths[-1]
            return Strings(self.data[self.starts[0] : end], starts, self.lengths)
        # Copying takes an index for each byte, which for all at once would be eight times the data.
        parts = [self.data[:0]]
        for batch in self.batches(_BYTES_COPIED_AT_ONCE):
            if len(batch) == 1:  # It may be very long, and a slice needs no indices.
                parts.append(batch.packed().data)
            else:
                parts.append(self.data.take(concatenated_ranges(batch.starts, batch.lengths)))
        return Strings(np.concatenate(parts), starts, self.lengths)

    def batches(self, size: int) -> list["Strings"]:
        """Return the strings in order, in groups of about this many bytes. A longer one is on its own."""
        passes_a_multiple = np.diff(np.cumsum(self.lengths) // size, prepend=-1) != 0
        follows_a_long_one = before(self.lengths > size)
        firsts = np.flatnonzero(passes_a_multiple | follows_a_long_one).tolist()
        return [self[first:last] for first, last in pairwise([*firsts, len(self)])]

    def _byte_ranges(self) -> Iterator[tuple[int, int]]:
        return zip(self.starts.tolist(), (self.starts + self.lengths).tolist(), strict=True)

    def tolist(self) -> list[str]:
        data = self.data.tobytes()
        return [data[start:end].decode("utf-8", "surrogatepass") for start, end in self._byte_ranges()]

    def character_counts(self) -> Indices:
        packed = self.packed()
        return np.add.reduceat(_starts_character(packed.data), packed.starts, dtype=np.intp)

    def characters(self) -> tuple[CodePoints, Indices]:
        """Return the code points of all the strings, and how many each has."""
        packed = self.packed()
        codes = code_points(packed.data.tobytes().decode("utf-8", "surrogatepass"))
        return codes, packed.character_counts()

    def raw_bytes(self) -> tuple[Bytes, Indices, Mask]:
        """Return the bytes that the strings stand for, how many each has, and which start a character."""
        packed = self.packed()
        data = packed.data
        starts_character = _starts_character(data)
        # An escaped byte, U+DC80 to U+DCFF, is held as ED B2 xx or ED B3 xx.
        suspects = np.flatnonzero(data == 0xED)
        escapes = suspects[(data[suspects + 1] & 0xFE) == 0xB2]
        if not len(escapes):
            return data, packed.lengths, starts_character
        # The byte is the low eight bits of the code point: two from the second byte and six from the third.
        data = data.copy()
        data[escapes] = ((data[escapes + 1] & 0x03) << 6) | (data[escapes + 2] & 0x3F)
        kept = np.ones(len(data), bool)
        kept[escapes + 1] = False
        kept[escapes + 2] = False
        lengths = np.add.reduceat(kept, packed.starts, dtype=np.intp)
        return data[kept], lengths, starts_character[kept]

    def distinct(self) -> tuple["Strings", Indices]:
        """Return each different string once, short ones first, and for each original its place among those."""
        representatives = self._representatives()
        chosen = np.flatnonzero(representatives == np.arange(len(self)))
        # Strings of like length make batches that a model finishes in fewer rounds.
        # Lengths are capped to one byte, which numpy sorts in linear time.
        capped_lengths = np.minimum(self.lengths[chosen], 255).astype(np.uint8)
        chosen = chosen[np.argsort(capped_lengths, kind="stable")]
        places = np.empty(len(self), np.int32)
        places[chosen] = np.arange(len(chosen))
        return self[chosen].packed(), places.take(representatives)

    def _representatives(self) -> Indices:
        """Return for each string the row of the one that stands for all that equal it."""
        representatives = np.empty(len(self), np.intp)
        padded = np.concatenate((self.data, np.zeros(_LONG_BYTES, np.uint8)))
        # A view whose elements overlap: one limb starts at every byte.
        limb_at: Uint64s = np.ndarray(len(padded) - _LIMB_BYTES + 1, "<u8", padded, strides=(1,))
        shortest = 0
        for limb_count in _LIMB_COUNTS:
            too_long = _LIMB_BYTES * limb_count
            rows = np.flatnonzero((self.lengths >= shortest) & (self.lengths < too_long))
            representatives[rows] = rows.take(
                _representatives_by_hash(_as_limbs(limb_at, self[rows], limb_count))
            )
            shortest = too_long
        rows = np.flatnonzero(self.lengths >= _LONG_BYTES)
        representatives[rows] = rows[self[rows]._representatives_by_dict()]
        return representatives

    def _representatives_by_dict(self) -> Indices:
        if not len(self):
            return indices()
        data = self.data.tobytes()
        first_row: dict[bytes, int] = {}
        ranges = enumerate(self._byte_ranges())
        return indices([first_row.setdefault(data[start:end], row) for row, (start, end) in ranges])


def _as_limbs(limb_at: Uint64s, strings: Strings, count: int) -> list[Uint64s]:
    """Read each string as this many limbs, which are equal only for equal strings.

    What lies past a string's end is cleared. Its length goes into the last byte, which it never
    fills, so that a string differs from the same with zero bytes after it.
    """
    limbs = [limb_at[strings.starts + _LIMB_BYTES * number] for number in range(count)]
    for number in range(count // 2, count):  # The strings are long enough to fill the first half.
        limbs[number] &= _LOW_BYTES.take(strings.lengths - _LIMB_BYTES * number, mode="clip")
    limbs[-1] |= strings.lengths.astype(np.uint64) << _LAST_BYTE_SHIFT
    return limbs


def _representatives_by_hash(limbs: list[Uint64s], multiplier: int = GOLDEN_RATIO) -> Indices:
    """Return for each row the one row that stands for all that equal it.

    Every row writes its number into its slot of a table. Rows that equal their slot's last writer
    are settled, and the others try again with another hash. Equal rows always share a slot, so they
    are settled together, and a collision costs only time because the limbs themselves are compared.
    """
    if not len(limbs[0]):
        return indices()
    hashes = limbs[0] * np.uint64(multiplier)
    for limb in limbs[1:]:
        hashes = (hashes ^ (hashes >> _MIXING_SHIFT) ^ limb) * np.uint64(multiplier)
    bits = len(hashes).bit_length()
    slots = top_bits(hashes, bits)
    last_writers = np.empty(1 << bits, np.int32)
    last_writers[slots] = np.arange(len(slots), dtype=np.int32)
    representatives = last_writers.take(slots).astype(np.intp)

    collided = _differing_rows(limbs, representatives)
    next_multiplier = multiplier * GOLDEN_RATIO % 2**64
    among_collided = _representatives_by_hash([limb[collided] for limb in limbs], next_multiplier)
    representatives[collided] = collided[among_collided]
    return representatives


def _differing_rows(limbs: list[Uint64s], others: Indices) -> Indices:
    """Return the rows that do not equal the row that `others` names for them."""
    differs = limbs[0] != limbs[0].take(others)
    for limb in limbs[1:]:
        differs |= limb != limb.take(others)
    return np.flatnonzero(differs)

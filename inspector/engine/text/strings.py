"""Many short strings in one byte array, and a fast way to find the distinct ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from operator import or_

import numpy as np

from inspector.engine.arrays import (
    GOLDEN_RATIO,
    Bytes,
    Indices,
    Mask,
    Words,
    before,
    concatenated_ranges,
    indices,
    offsets,
    top_bits,
)
from inspector.engine.text import CodePoints, code_points

_LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_COPIED_AT_ONCE = 1 << 18


def _starts_character(data: Bytes) -> Mask:
    starts: Mask = (data & 0xC0) != 0x80
    return starts


def _encoded(text: str) -> Bytes:
    return np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8)


@dataclass(frozen=True)
class Strings:
    """Ranges of UTF-8 in which surrogates take three bytes, so that every character is well formed."""

    data: Bytes
    starts: Indices
    lengths: Indices

    @classmethod
    def cut_from(cls, text: str, starts: Indices, ends: Indices) -> "Strings":
        data = _encoded(text)
        if len(data) != len(text):
            byte_offsets = np.flatnonzero(np.append(_starts_character(data), True))
            starts, ends = byte_offsets.take(starts), byte_offsets.take(ends)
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
        if len(self) and np.array_equal(starts + self.starts[0], self.starts):
            return Strings(
                self.data[self.starts[0] : self.starts[-1] + self.lengths[-1]], starts, self.lengths
            )
        # Copying takes an index for each byte, which for all at once would be eight times the data.
        parts = [
            self.data.take(concatenated_ranges(batch.starts, batch.lengths))
            if len(batch) > 1
            else batch.packed().data
            for batch in self.batches(_COPIED_AT_ONCE)
        ]
        return Strings(np.concatenate([self.data[:0], *parts]), starts, self.lengths)

    def batches(self, size: int) -> list["Strings"]:
        """Return the strings in order, in groups of about this many bytes. A longer one is on its own."""
        is_first = np.diff(np.cumsum(self.lengths) // size, prepend=-1) != 0
        firsts = np.flatnonzero(is_first | before(self.lengths > size)).tolist()
        return [self[first:last] for first, last in pairwise([*firsts, len(self)])]

    def tolist(self) -> list[str]:
        data = self.data.tobytes()
        ranges = zip(self.starts.tolist(), (self.starts + self.lengths).tolist(), strict=True)
        return [data[start:end].decode("utf-8", "surrogatepass") for start, end in ranges]

    def character_counts(self) -> Indices:
        packed = self.packed()
        return np.add.reduceat(_starts_character(packed.data), packed.starts, dtype=np.intp)

    def characters(self) -> tuple[CodePoints, Indices]:
        """Return the code points of all the strings, and how many each has."""
        packed = self.packed()
        return code_points(packed.data.tobytes().decode("utf-8", "surrogatepass")), packed.character_counts()

    def raw_bytes(self) -> tuple[Bytes, Indices, Mask]:
        """Return the bytes that the strings stand for, how many each has, and which start a character."""
        packed = self.packed()
        data, lengths, leads = packed.data, packed.lengths, _starts_character(packed.data)
        suspects = np.flatnonzero(data == 0xED)
        escapes = suspects[data[suspects + 1] >> 1 == 0xB2 >> 1]  # U+DC80 to U+DCFF
        if len(escapes):
            data = data.copy()
            data[escapes] = (data[escapes + 1] & 3) << 6 | data[escapes + 2] & 0x3F
            kept = np.ones(len(data), bool)
            kept[escapes + 1] = kept[escapes + 2] = False
            data, leads, lengths = (
                data[kept],
                leads[kept],
                np.add.reduceat(kept, packed.starts, dtype=np.intp),
            )
        return data, lengths, leads

    def distinct(self) -> tuple["Strings", Indices]:
        """Return each different string once, short ones first, and for each original its place among those."""
        twins = np.empty(len(self), np.intp)
        padded = np.concatenate((self.data, np.zeros(32, np.uint8)))
        word_at: Words = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
        for shortest, words in ((0, 1), (8, 2), (16, 4)):
            rows = np.flatnonzero((self.lengths >= shortest) & (self.lengths < 8 * words))
            twins[rows] = rows.take(_twins_by_hash(_as_words(word_at, self[rows], words)))
        rows = np.flatnonzero(self.lengths >= 32)
        twins[rows] = rows[_twins_by_dict(self[rows])]
        chosen = np.flatnonzero(twins == np.arange(len(self)))
        # Strings of like length make batches that a model finishes in fewer rounds.
        chosen = chosen[np.argsort(np.minimum(self.lengths[chosen], 255).astype(np.uint8), kind="stable")]
        places = np.empty(len(self), np.int32)
        places[chosen] = np.arange(len(chosen))
        return self[chosen].packed(), places.take(twins)


def _as_words(word_at: Words, strings: Strings, count: int) -> list[Words]:
    """Read each string as 64-bit words, with its length in the last byte, which it never fills."""
    words = [word_at[strings.starts + 8 * i] for i in range(count)]
    for i in range(count // 2, count):  # The strings are long enough to fill the first half.
        words[i] &= _LOW_BYTES.take(strings.lengths - 8 * i, mode="clip")
    words[-1] |= strings.lengths.astype(np.uint64) << np.uint64(56)
    return words


def _twins_by_hash(words: list[Words], multiplier: int = GOLDEN_RATIO) -> Indices:
    """Return for each row the one row that stands for all that equal it.

    Every row writes its number into its slot of a table. Rows that equal their slot's last writer
    are settled, and the others try again with another hash.
    """
    if not len(words[0]):
        return indices()
    hashes = words[0] * np.uint64(multiplier)
    for word in words[1:]:
        hashes = (hashes ^ hashes >> np.uint64(29) ^ word) * np.uint64(multiplier)
    bits = len(hashes).bit_length()
    slots = top_bits(hashes, bits)
    table = np.empty(1 << bits, np.int32)
    table[slots] = np.arange(len(slots), dtype=np.int32)
    twins = table.take(slots).astype(np.intp)
    losers = np.flatnonzero(reduce(or_, (word != word.take(twins) for word in words)))
    twins[losers] = losers[
        _twins_by_hash([word[losers] for word in words], multiplier * GOLDEN_RATIO % 2**64)
    ]
    return twins


def _twins_by_dict(strings: Strings) -> Indices:
    data = strings.data.tobytes() if len(strings) else b""
    first: dict[bytes, int] = {}
    ranges = zip(strings.starts.tolist(), (strings.starts + strings.lengths).tolist(), strict=True)
    return indices([first.setdefault(data[start:end], row) for row, (start, end) in enumerate(ranges)])

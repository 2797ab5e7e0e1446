"""SentencePiece's precompiled character map: a double-array trie over UTF-8, and its replacements.

`sentencepiece` applies it by longest match and `tokenizers` by grapheme, so there are two stages.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import regex

from inspector.engine.arrays import Indices, Mask, after, before, concatenated_ranges, indices
from inspector.engine.pieces import Pieces
from inspector.engine.stages.added_tokens import AddedToken, AddedTokenMatcher
from inspector.engine.stages.base import Cuts, Stage
from inspector.engine.text import code_points
from inspector.engine.text.characters import CharacterTable
from inspector.engine.text.strings import Strings
from inspector.errors import InspectorError

_MAX_KEY_BYTES = 64  # A damaged trie can have cycles.
_MAX_REPLACEMENT_BYTES = 1000
_SHORT_GRAPHEME_BYTES = 6  # `tokenizers` looks a grapheme up whole only if it has fewer bytes than this.

_PART_CHARACTERS = 1 << 15  # The arrays for this many stay in the processor's cache.

# The map is the trie's size in bytes, the trie, and the replacements, each of which ends with a zero byte.
_HEADER_BYTES = 4
_UNIT_BYTES = 4
# The trie's units are laid out as in the darts-clone library.
_LABEL_BITS = 0x800000FF  # With the top bit, a unit that holds a value has a label that equals no byte.
_HAS_VALUE_BIT = 0x100
_VALUE_BITS = 0x7FFFFFFF
_OFFSET_SHIFT = 10
_LARGE_OFFSET_BIT = 0x200  # The offset counts in steps of 256.

# How a character takes part in a grapheme: the number of its group in the pattern, or 0.
_EXTENDS = 1
_PREPENDS = 2
_CONTROL = 3
_GRAPHEME_ROLES = regex.compile(
    r"([\p{GCB=Extend}\p{GCB=ZWJ}\p{GCB=SpacingMark}])|(\p{GCB=Prepend})|([\p{GCB=Control}\r\n])"
)


def _grapheme_role(character: str) -> int:
    match = _GRAPHEME_ROLES.match(character)
    return match.lastindex if match and match.lastindex else 0


_grapheme_roles = CharacterTable(_grapheme_role)


class _DoubleArrayTrie:
    """The keys of a character map, and their replacements.

    A node is the number of a unit, and the root is 0. Its child for a byte is at its base XOR that
    byte, if the unit there has that byte as its label. Its value is in the unit at its base, and is
    where its replacement starts.
    """

    def __init__(self, data: bytes) -> None:
        size = int.from_bytes(data[:_HEADER_BYTES], "little")
        if not _UNIT_BYTES <= size <= len(data) - _HEADER_BYTES or size % _UNIT_BYTES:
            raise InspectorError("The precompiled character map is damaged. Download the file again.")
        units = np.frombuffer(data, "<u4", count=size // _UNIT_BYTES, offset=_HEADER_BYTES).astype(np.int64)
        offsets = (units >> _OFFSET_SHIFT) * np.where(units & _LARGE_OFFSET_BIT, 256, 1)
        self._bases = np.arange(len(units)) ^ offsets
        self._labels = units & _LABEL_BITS
        self._has_value = (units & _HAS_VALUE_BIT) != 0
        self._values = units & _VALUE_BITS
        self._replacements = data[_HEADER_BYTES + size :] + b"\0"

    def _step(self, nodes: Indices, labels: Indices) -> tuple[Indices, Indices]:
        """Return which of these nodes have a child with their label, and those children."""
        children = self._bases[nodes] ^ labels
        exists = self._labels.take(children, mode="clip") == labels
        exists &= labels > 0  # No key holds a zero byte.
        exists &= children < len(self._labels)
        alive = np.flatnonzero(exists)
        return alive, children[alive]

    def matches(self, text: str) -> tuple[Indices, Indices, Indices]:
        """Return the start, end and value of every key in the text, by start and then by length."""
        found = [indices().reshape(3, 0)]
        for start in range(0, len(text), _PART_CHARACTERS):
            # A key that starts in this part may end in the next.
            table = self._matches_in(text[start : start + _PART_CHARACTERS + _MAX_KEY_BYTES])
            table = table[:, table[0] < _PART_CHARACTERS]
            table[:2] += start
            found.append(table)
        starts, ends, values = np.concatenate(found, axis=1)
        return starts, ends, values

    def _matches_in(self, text: str) -> Indices:
        """Return the starts, the ends and the values as three rows."""
        places = np.arange(len(text))
        characters = Strings.cut_from(text, places, places + 1)
        byte_starts = characters.starts
        data = np.append(characters.data, np.uint8(0))  # The zero ends every walk that gets so far.
        nodes = indices(np.zeros_like(places))
        found = [indices().reshape(3, 0)]
        # Walk down from every character at once, one byte a round.
        for depth in range(_MAX_KEY_BYTES):
            alive, nodes = self._step(nodes, data[byte_starts[places] + depth])
            places = places[alive]
            if not len(places):
                break
            keys = np.flatnonzero(self._has_value[nodes])
            starts = places[keys]
            ends = np.searchsorted(byte_starts, byte_starts[starts] + depth + 1)
            values = self._values.take(self._bases[nodes[keys]], mode="clip")
            found.append(np.stack((starts, ends, values)))
        table = np.concatenate(found, axis=1)
        return table[:, np.argsort(table[0], kind="stable")]

    def _replacement(self, value: int) -> str:
        data = self._replacements[value : self._replacements.find(0, value)]
        return data[:_MAX_REPLACEMENT_BYTES].decode("utf-8", "replace")

    def replace(self, pieces: Pieces, starts: Indices, ends: Indices, values: Indices) -> Pieces:
        """Put the replacements that these values stand for in place of these ranges."""
        distinct, which = np.unique(values, return_inverse=True)
        texts = [self._replacement(value) for value in distinct.tolist()]
        return pieces.replaced(starts, ends, texts, which)

    @cached_property
    def leaves_spaces(self) -> bool:
        """Whether no key has a space in it. Unused units have labels too, so only reachable ones count."""
        candidates = np.flatnonzero((self._labels > 0) & (self._labels < 256))
        parent_bases = candidates ^ self._labels[candidates]
        reached = np.zeros(len(self._labels), bool)
        nodes = indices([0])
        while len(nodes):
            reached[nodes] = True
            is_child = np.isin(parent_bases, self._bases[nodes])
            nodes = candidates[is_child & ~reached[candidates]]
        return not (self._labels[reached] == ord(" ")).any()


def _within_one_piece(pieces: Pieces, starts: Indices, ends: Indices) -> Mask:
    """Return which ranges end no later than the last piece that starts at or before them."""
    owners = np.searchsorted(pieces.starts, starts, side="right")
    within: Mask = ends <= np.append(0, pieces.ends)[owners]
    return within


@dataclass(frozen=True)
class _Charsmap(Stage):
    """A normalizer that applies a precompiled character map."""

    precompiled_charsmap: bytes

    def __post_init__(self) -> None:
        _ = self._trie  # A damaged one is refused when it is read.

    @cached_property
    def _trie(self) -> _DoubleArrayTrie:
        return _DoubleArrayTrie(self.precompiled_charsmap)

    @property
    def tolerates(self) -> Cuts:
        return Cuts.BETWEEN_WORDS if self._trie.leaves_spaces else Cuts.NOWHERE


def _short_graphemes(pieces: Pieces) -> tuple[Indices, Indices]:
    """Return the graphemes of several characters and under six bytes. Hangul, flags and joined emoji are longer."""
    codes = code_points(pieces.text)
    roles = _grapheme_roles(codes)
    # Which characters are in one grapheme with the character before them.
    joins = (roles == _EXTENDS) & before(roles != _CONTROL)
    joins |= (roles != _CONTROL) & before(roles == _PREPENDS)
    joins |= (codes == ord("\n")) & before(codes == ord("\r"))
    joins[pieces.starts] = False
    joins[pieces.ends[pieces.ends < len(codes)]] = False
    starts = np.flatnonzero(~joins & after(joins))
    ends = np.flatnonzero(joins & ~after(joins)) + 1
    short = Strings.cut_from(pieces.text, starts, ends).lengths < _SHORT_GRAPHEME_BYTES
    return starts[short], ends[short]


class Precompiled(_Charsmap):
    """A character map as `tokenizers` applies it.

    A short grapheme is replaced whole by the shortest key that it starts with. All other text goes
    character by character.
    """

    def apply(self, pieces: Pieces) -> Pieces:
        starts, ends, values = self._trie.matches(pieces.text)
        # Where the text that is looked up from each character ends: after it, or after its short grapheme.
        lookup_ends = np.arange(1, len(pieces.text) + 1)
        grapheme_starts, grapheme_ends = _short_graphemes(pieces)
        lookup_ends[grapheme_starts] = grapheme_ends

        is_shortest = np.diff(starts, prepend=-1) > 0
        kept = is_shortest & (ends <= lookup_ends[starts]) & _within_one_piece(pieces, starts, ends)
        starts = starts[kept]
        ends = lookup_ends[starts]
        values = values[kept]
        # The later characters of a grapheme that is replaced whole are not looked up again.
        uncovered = starts >= np.maximum.accumulate(np.append(0, ends))[:-1]
        return self._trie.replace(pieces, starts[uncovered], ends[uncovered], values[uncovered])

    def describe(self) -> str:
        return "Precompiled character map, applied by grapheme"


def _leftmost_longest(starts: Indices, ends: Indices, text_length: int) -> Mask:
    """Of matches that are sorted by start and then by length, choose those that a scan from the left takes.

    Only a match of several characters can cover the start of another, so only those few need a loop.
    """
    is_longest = np.diff(starts, append=text_length) > 0
    long_rows = []
    covered_to = 0
    for row in np.flatnonzero(is_longest & (ends - starts > 1)).tolist():
        if starts[row] >= covered_to:
            long_rows.append(row)
            covered_to = ends[row]
    covered = concatenated_ranges(starts[long_rows] + 1, ends[long_rows] - starts[long_rows] - 1)
    chosen: Mask = is_longest & ~np.isin(starts, covered)
    return chosen


@dataclass(frozen=True)
class LongestMatchMap(_Charsmap):
    """A character map as `sentencepiece` applies it: from the left, always by the longest key."""

    protected: tuple[str, ...] = ()  # user-defined symbols, which are left alone

    @cached_property
    def _protector(self) -> AddedTokenMatcher:
        return AddedTokenMatcher({text: AddedToken(text, 0) for text in self.protected})

    def apply(self, pieces: Pieces) -> Pieces:
        starts, ends, values = self._trie.matches(pieces.text)
        unprotected = self._protector.take_from(pieces, parse_special=True)
        allowed = _within_one_piece(unprotected, starts, ends)
        starts, ends = starts[allowed], ends[allowed]
        values = values[allowed]
        chosen = _leftmost_longest(starts, ends, len(pieces.text))
        return self._trie.replace(pieces, starts[chosen], ends[chosen], values[chosen])

    def describe(self) -> str:
        return "Precompiled character map, applied by longest match"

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

_LONGEST_KEY = 64  # bytes; a damaged trie can have cycles
_EXTENDS, _PREPENDS, _CONTROL = 1, 2, 3
_GRAPHEME_ROLES = regex.compile(
    r"([\p{GCB=Extend}\p{GCB=ZWJ}\p{GCB=SpacingMark}])|(\p{GCB=Prepend})|([\p{GCB=Control}\r\n])|.",
    regex.DOTALL,
)
_grapheme_roles = CharacterTable(
    lambda c: (match.lastindex or 0) if (match := _GRAPHEME_ROLES.match(c)) else 0
)


class _Trie:
    def __init__(self, data: bytes) -> None:
        size = int.from_bytes(data[:4], "little")
        if not 4 <= size <= len(data) - 4 or size % 4:
            raise InspectorError("The precompiled character map is damaged. Download the file again.")
        units = np.frombuffer(data, "<u4", size // 4, 4).astype(np.int64)
        self._labels, self._has_value = units & 0x800000FF, units & 0x100 != 0
        self._bases = np.arange(len(units)) ^ (units >> 10 << ((units & 0x200) >> 6))
        self._values, self._pool = units & 0x7FFFFFFF, data[4 + size :] + b"\0"

    def _step(self, nodes: Indices, labels: Indices) -> tuple[Indices, Indices]:
        """Return which of these nodes have a child with their label, and those children."""
        children = self._bases[nodes] ^ labels
        alive = np.flatnonzero(
            (self._labels.take(children, mode="clip") == labels)
            & (labels > 0)
            & (children < len(self._labels))
        )
        return alive, children[alive]

    def matches(self, text: str) -> tuple[Indices, Indices, Indices]:
        """Return the start, end and value of every key in the text, by start and then by length."""
        places = np.arange(len(text))
        characters = Strings.cut_from(text, places, places + 1)
        data, nodes = np.append(characters.data, np.uint8(0)), indices(np.zeros_like(places))
        found = [indices().reshape(3, 0)]
        for depth in range(_LONGEST_KEY):
            alive, nodes = self._step(nodes, data[characters.starts[places] + depth])
            if not len(places := places[alive]):
                break
            keys = np.flatnonzero(self._has_value[nodes])
            ends = np.searchsorted(characters.starts, characters.starts[places[keys]] + depth + 1)
            found.append(
                np.stack((places[keys], ends, self._values.take(self._bases[nodes[keys]], mode="clip")))
            )
        rows = np.concatenate(found, axis=1)
        starts, ends, values = rows[:, np.argsort(rows[0], kind="stable")]
        return starts, ends, values

    def replace(self, pieces: Pieces, starts: Indices, ends: Indices, values: Indices) -> Pieces:
        kinds, which = np.unique(values, return_inverse=True)
        texts = [
            self._pool[at : self._pool.find(0, at)][:1000].decode("utf-8", "replace") for at in kinds.tolist()
        ]
        return pieces.replaced(starts, ends, texts, which)

    @cached_property
    def leaves_spaces(self) -> bool:
        """Whether no key has a space in it. Unused units have labels too, so only reachable ones count."""
        seen, nodes = np.zeros(len(self._labels), bool), indices([0])
        candidates = np.flatnonzero((self._labels > 0) & (self._labels < 256))
        parent_bases = candidates ^ self._labels[candidates]
        while len(nodes):
            seen[nodes] = True
            nodes = candidates[np.isin(parent_bases, self._bases[nodes]) & ~seen[candidates]]
        return not (self._labels[seen] == ord(" ")).any()


def _within_one_piece(pieces: Pieces, starts: Indices, ends: Indices) -> Mask:
    owners = np.searchsorted(pieces.starts, starts, side="right")
    within: Mask = ends <= np.append(0, pieces.ends)[owners]
    return within


@dataclass(frozen=True)
class _Charsmap(Stage):
    precompiled_charsmap: bytes

    def __post_init__(self) -> None:
        _ = self._trie  # A damaged one is refused when it is read.

    @cached_property
    def _trie(self) -> _Trie:
        return _Trie(self.precompiled_charsmap)

    @property
    def tolerates(self) -> Cuts:
        return Cuts.BETWEEN_WORDS if self._trie.leaves_spaces else Cuts.NOWHERE


def _short_graphemes(pieces: Pieces) -> tuple[Indices, Indices]:
    """Return the graphemes of several characters and under six bytes. Hangul, flags and joined emoji are longer."""
    codes = code_points(pieces.text)
    roles = _grapheme_roles(codes)
    joins = (roles == _EXTENDS) & before(roles != _CONTROL) | (roles != _CONTROL) & before(roles == _PREPENDS)
    joins |= (codes == ord("\n")) & before(codes == ord("\r"))
    joins[pieces.starts] = joins[pieces.ends[pieces.ends < len(codes)]] = False
    starts, ends = np.flatnonzero(~joins & after(joins)), np.flatnonzero(joins & ~after(joins)) + 1
    short = Strings.cut_from(pieces.text, starts, ends).lengths < 6
    return starts[short], ends[short]


class Precompiled(_Charsmap):
    """A short grapheme is replaced whole by the shortest key that it starts with. Otherwise, character by character."""

    def apply(self, pieces: Pieces) -> Pieces:
        starts, ends, values = self._trie.matches(pieces.text)
        reach = np.arange(1, len(pieces.text) + 1)
        firsts, lasts = _short_graphemes(pieces)
        reach[firsts] = lasts
        kept = (
            (np.diff(starts, prepend=-1) > 0)
            & (ends <= reach[starts])
            & _within_one_piece(pieces, starts, ends)
        )
        starts, ends, values = starts[kept], reach[starts[kept]], values[kept]
        clear = starts >= np.maximum.accumulate(np.append(0, ends))[:-1]
        return self._trie.replace(pieces, starts[clear], ends[clear], values[clear])

    def describe(self) -> str:
        return "Precompiled character map, applied by grapheme"


@dataclass(frozen=True)
class LongestMatchMap(_Charsmap):
    protected: tuple[str, ...] = ()  # user-defined symbols, which are left alone

    @cached_property
    def _protector(self) -> AddedTokenMatcher:
        return AddedTokenMatcher({text: AddedToken(text, 0) for text in self.protected})

    def apply(self, pieces: Pieces) -> Pieces:
        starts, ends, values = self._trie.matches(pieces.text)
        kept = _within_one_piece(self._protector.take_from(pieces, parse_special=True), starts, ends)
        starts, ends, values = starts[kept], ends[kept], values[kept]
        kept = np.diff(starts, append=len(pieces.text)) > 0  # the longest at each start
        taken, long = 0, []
        for row in np.flatnonzero(kept & (ends - starts > 1)).tolist():
            if starts[row] >= taken:
                long.append(row)
                taken = ends[row]
        kept &= ~np.isin(starts, concatenated_ranges(starts[long] + 1, (ends - starts - 1)[long]))
        return self._trie.replace(pieces, starts[kept], ends[kept], values[kept])

    def describe(self) -> str:
        return "Precompiled character map, applied by longest match"

"""The symbols that BPE starts from."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from inspector.engine.arrays import concatenated_ranges, offsets
from inspector.engine.models.base import PieceTokens, Token, missing_unknown
from inspector.engine.text import byte_level, character_of_each_byte, to_bytes
from inspector.engine.text.notation import byte_token
from inspector.engine.text.strings import Strings

END_OF_WORD = "</w>"
_MISSING = -1  # in place of the ID of a symbol that the vocabulary lacks

# A character's key is its code point, followed by two bits for its place in the word.
_FLAG_BITS = 2
_IS_FIRST = 0b10
_IS_LAST = 0b01


class ByteAlphabet:
    """One symbol a byte. A byte that the vocabulary lacks is dropped, as `tokenizers` drops it."""

    unknown_id: int | None = None

    def __init__(self, tokens: Mapping[str, int]) -> None:
        self._ids = [tokens.get(byte_level.spell(bytes([byte])), _MISSING) for byte in range(256)]

    def symbols(self, piece: str) -> list[Token]:
        places = zip(to_bytes(piece), character_of_each_byte(piece), strict=True)
        return [(self._ids[byte], place, place + 1) for byte, place in places if self._ids[byte] >= 0]

    def symbols_of_many(self, pieces: Strings) -> PieceTokens:
        data, counts, starts_character = pieces.raw_bytes()
        # A byte's character ends at the number of characters begun so far, less those of earlier pieces.
        ends = np.cumsum(starts_character, dtype=np.int32)
        ends -= np.repeat(np.append(np.int32(0), ends)[np.cumsum(counts) - counts], counts)
        symbols = PieceTokens(np.array(self._ids, np.int32).take(data), ends - 1, ends, counts)
        if _MISSING in self._ids:
            return symbols.only(np.flatnonzero(symbols.ids != _MISSING))
        return symbols


@dataclass(frozen=True)
class CharacterRules:
    """How character-level BPE spells its base symbols, and what it does with a character that it lacks."""

    unknown: str | None = None  # Without one, unknown characters are dropped.
    fuse_unknown: bool = False  # A run of unknown characters is one token.
    byte_fallback: bool = False  # An unknown character is spelled in tokens such as <0xE9>.
    prefix: str = ""  # on every character but a word's first
    suffix: str = ""  # on a word's last character
    suffix_apart: bool = False  # The suffix is a symbol of its own.


class CharacterAlphabet:
    """One symbol a character."""

    def __init__(self, tokens: Mapping[str, int], rules: CharacterRules) -> None:
        self._tokens = tokens
        self._rules = rules
        self.unknown_id = None if rules.unknown is None else tokens.get(rules.unknown)

    def _spelling(self, character: str, first: bool, last: bool) -> str:
        rules = self._rules
        prefix = "" if first else rules.prefix
        suffix = rules.suffix if last and not rules.suffix_apart else ""
        return prefix + character + suffix

    def _known(self, spelling: str) -> list[int]:
        """Return the symbols for one character, or none if it is unknown."""
        if spelling in self._tokens:
            return [self._tokens[spelling]]
        if self._rules.byte_fallback:
            fallback = [self._tokens.get(byte_token(byte), _MISSING) for byte in to_bytes(spelling)]
            return [] if _MISSING in fallback else fallback
        return []

    def _unknown(self, character: str) -> list[int]:
        """Return the unknown token, or no symbol if such characters are dropped."""
        if self._rules.unknown is not None and self.unknown_id is None:
            raise missing_unknown(character, self._rules.unknown)
        return [] if self.unknown_id is None else [self.unknown_id]

    def symbols(self, piece: str) -> list[Token]:
        symbols: list[Token] = []
        was_unknown = False
        for place, character in enumerate(piece):
            known = self._known(self._spelling(character, first=place == 0, last=place == len(piece) - 1))
            if not known and was_unknown and self._rules.fuse_unknown and self.unknown_id is not None:
                _, run_start, _ = symbols[-1]
                symbols[-1] = (self.unknown_id, run_start, place + 1)
            else:
                symbols += [(symbol, place, place + 1) for symbol in known or self._unknown(character)]
            was_unknown = not known
        if self._rules.suffix_apart and self._rules.suffix in self._tokens:
            symbols.append((self._tokens[self._rules.suffix], len(piece), len(piece)))
        return symbols

    def symbols_of_many(self, pieces: Strings) -> PieceTokens:
        """Return what `symbols` gives for each piece, but look each distinct character up only once.

        That is exact because a known character's symbols depend only on it, and on whether it is first or
        last. Pieces with an unknown character or a suffix of its own go through `symbols`.
        """
        codes, counts = pieces.characters()
        places = concatenated_ranges(np.zeros_like(counts), counts)
        keys = codes.astype(np.int64) << _FLAG_BITS
        if self._rules.prefix or self._rules.suffix:
            keys[places == 0] |= _IS_FIRST
            keys[places == np.repeat(counts - 1, counts)] |= _IS_LAST
        distinct_keys, key_numbers = np.unique(keys, return_inverse=True)
        by_key = PieceTokens.of([self._symbols_of_key(key) for key in distinct_keys.tolist()])
        by_character = by_key.of_pieces(key_numbers)

        starts = np.repeat(places, by_character.counts)
        firsts = offsets(counts)
        symbols = PieceTokens(
            by_character.ids, starts, starts + 1, np.add.reduceat(by_character.counts, firsts)
        )

        has_unknown = np.logical_or.reduceat(by_character.counts == 0, firsts)
        one_by_one = np.flatnonzero(has_unknown | self._rules.suffix_apart)
        redone = PieceTokens.of([self.symbols(piece) for piece in pieces[one_by_one].tolist()])
        return symbols.replacing(one_by_one, redone)

    def _symbols_of_key(self, key: int) -> list[Token]:
        """Return a known character's symbols, with empty ranges."""
        spelling = self._spelling(
            chr(key >> _FLAG_BITS), first=bool(key & _IS_FIRST), last=bool(key & _IS_LAST)
        )
        return [(symbol, 0, 0) for symbol in self._known(spelling)]

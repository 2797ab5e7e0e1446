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


class ByteAlphabet:
    """One symbol a byte. A byte that the vocabulary lacks is dropped, as `tokenizers` drops it."""

    unknown_id: int | None = None

    def __init__(self, tokens: Mapping[str, int]) -> None:
        self._ids = [tokens.get(byte_level.spell(bytes([byte])), -1) for byte in range(256)]

    def symbols(self, piece: str) -> list[Token]:
        places = zip(to_bytes(piece), character_of_each_byte(piece), strict=True)
        return [(self._ids[byte], place, place + 1) for byte, place in places if self._ids[byte] >= 0]

    def symbols_of_many(self, pieces: Strings) -> PieceTokens:
        data, counts, starts_character = pieces.raw_bytes()
        ends = np.cumsum(starts_character, dtype=np.int32)
        ends -= np.repeat(np.append(np.int32(0), ends)[np.cumsum(counts) - counts], counts)
        symbols = PieceTokens(np.array(self._ids, np.int32).take(data), ends - 1, ends, counts)
        return symbols.only(np.flatnonzero(symbols.ids >= 0)) if -1 in self._ids else symbols


@dataclass(frozen=True)
class CharacterRules:
    unknown: str | None = None  # Without one, unknown characters are dropped.
    fuse_unknown: bool = False
    byte_fallback: bool = False
    prefix: str = ""  # on every character but a word's first
    suffix: str = ""  # on a word's last character
    suffix_apart: bool = False  # The suffix is a symbol of its own.


class CharacterAlphabet:
    """One symbol a character."""

    def __init__(self, tokens: Mapping[str, int], rules: CharacterRules) -> None:
        self._tokens, self._rules = tokens, rules
        self.unknown_id = None if rules.unknown is None else tokens.get(rules.unknown)

    def _spelling(self, character: str, first: bool, last: bool) -> str:
        rules = self._rules
        return (
            ("" if first else rules.prefix)
            + character
            + (rules.suffix if last and not rules.suffix_apart else "")
        )

    def _known(self, spelling: str) -> list[int]:
        """Return the symbols for one character, or none if it is unknown."""
        if spelling in self._tokens:
            return [self._tokens[spelling]]
        if self._rules.byte_fallback:
            fallback = [self._tokens.get(byte_token(byte), -1) for byte in to_bytes(spelling)]
            return [] if -1 in fallback else fallback
        return []

    def _unknown(self, character: str) -> list[int]:
        if self._rules.unknown is not None and self.unknown_id is None:
            raise missing_unknown(character, self._rules.unknown)
        return [] if self.unknown_id is None else [self.unknown_id]

    def symbols(self, piece: str) -> list[Token]:
        symbols: list[Token] = []
        was_unknown = False
        for place, character in enumerate(piece):
            known = self._known(self._spelling(character, place == 0, place == len(piece) - 1))
            if not known and was_unknown and self._rules.fuse_unknown and self.unknown_id is not None:
                symbols[-1] = (self.unknown_id, symbols[-1][1], place + 1)
            else:
                symbols += [(symbol, place, place + 1) for symbol in known or self._unknown(character)]
            was_unknown = not known
        if self._rules.suffix_apart and self._rules.suffix in self._tokens:
            symbols.append((self._tokens[self._rules.suffix], len(piece), len(piece)))
        return symbols

    def symbols_of_many(self, pieces: Strings) -> PieceTokens:
        """Look each kind of character up once. The few pieces with more to them go the plain way."""
        codes, counts = pieces.characters()
        places = concatenated_ranges(np.zeros_like(counts), counts)
        keys = codes.astype(np.int64) << 2
        if self._rules.prefix or self._rules.suffix:
            keys |= (places == 0) << 1 | (places == np.repeat(counts - 1, counts))
        kinds, kind_of = np.unique(keys, return_inverse=True)
        found = [
            self._known(self._spelling(chr(key >> 2), bool(key & 2), bool(key & 1))) for key in kinds.tolist()
        ]
        by_kind = PieceTokens.of([[(symbol, 0, 0) for symbol in symbols] for symbols in found]).of_pieces(
            kind_of
        )
        starts, firsts = np.repeat(places, by_kind.counts), offsets(counts)
        symbols = PieceTokens(by_kind.ids, starts, starts + 1, np.add.reduceat(by_kind.counts, firsts))
        awkward = np.flatnonzero(
            np.logical_or.reduceat(by_kind.counts == 0, firsts) | self._rules.suffix_apart
        )
        return symbols.replacing(
            awkward, PieceTokens.of([self.symbols(piece) for piece in pieces[awkward].tolist()])
        )

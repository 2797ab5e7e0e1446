"""The symbols that BPE starts from."""

from collections.abc import Mapping

import numpy as np

from inspector.engine import byte_level
from inspector.engine.models.base import PieceTokens, Token
from inspector.engine.strings import Strings
from inspector.engine.text import character_of_each_byte, to_bytes


class ByteAlphabet:
    """One symbol a byte. A byte that the vocabulary lacks is dropped, as `tokenizers` drops it."""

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

    def token_bytes(self, spelling: str) -> bytes:
        data = byte_level.unspell(spelling)
        return to_bytes(spelling) if data is None else data

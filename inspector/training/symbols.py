"""The base symbols of a training run, and the counted pieces written in them."""

from dataclasses import dataclass

import numpy as np

from inspector.engine import byte_level
from inspector.engine.arrays import Indices, offsets
from inspector.engine.models.alphabets import END_OF_WORD
from inspector.engine.strings import Strings
from inspector.training.options import Options

NO_SYMBOL = -1
_BYTE_IDS = np.argsort(byte_level.BYTE_ORDER).astype(np.uint8)


@dataclass(frozen=True)
class Words:
    alphabet: list[str]
    symbols: Indices  # of all the words, end to end
    lengths: Indices


def as_words(pieces: Strings, learned_from: int, options: Options) -> Words:
    """Only the first `learned_from` pieces add to the alphabet. Other characters in the rest are NO_SYMBOL."""
    if options.byte_level:
        data, lengths, _ = pieces.raw_bytes()
        return Words(list(byte_level.ALPHABET), _BYTE_IDS[data], lengths)
    codes, lengths = pieces.characters()
    # Twice the code point, plus one for a character with the mark attached, sorts as the spellings do.
    keys = codes.astype(np.int32) * 2
    seen = np.zeros(2 * 0x110000, bool)
    learned = slice(int(lengths[:learned_from].sum()))
    seen[keys[learned]] = True
    if options.end_of_word == "attached":
        keys[offsets(lengths) + lengths - 1] += 1
        seen[1::2] = seen[::2]  # Any character can end a word in a later text.
    seen[2 * 0xD800 : 2 * 0xE000] = False  # Invalid bytes are no characters, and no file could spell them.
    if options.indentation:
        seen[[2 * ord(" "), 2 * ord("\t")]] = True
    alphabet = [chr(key // 2) + END_OF_WORD * (key % 2) for key in np.flatnonzero(seen).tolist()]
    symbols = np.where(seen, np.cumsum(seen, dtype=np.int32) - 1, NO_SYMBOL)[keys]
    if options.end_of_word == "separate":
        return Words(
            [*alphabet, END_OF_WORD], np.insert(symbols, np.cumsum(lengths), len(alphabet)), lengths + 1
        )
    return Words(alphabet, symbols, lengths)

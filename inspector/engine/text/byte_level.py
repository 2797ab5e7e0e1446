"""GPT-2's way of writing any bytes as printable characters, so that a space is `Ġ`."""

from collections.abc import Collection
from itertools import accumulate, pairwise

import numpy as np

from inspector.engine.arrays import Bytes, Indices, indices
from inspector.engine.text import code_points

# The bytes that are visible characters in Latin-1. They are spelled as themselves, and the others from U+0100 up.
_PRINTABLE = [
    *range(ord("!"), ord("~") + 1),
    *range(ord("¡"), ord("¬") + 1),
    *range(ord("®"), ord("ÿ") + 1),
]
_UNPRINTABLE = [byte for byte in range(256) if byte not in _PRINTABLE]

# The order in which byte-level vocabularies number their first 256 tokens.
BYTE_ORDER = _PRINTABLE + _UNPRINTABLE

_CODE_OF_BYTE = {byte: byte for byte in _PRINTABLE}
_CODE_OF_BYTE |= {byte: 0x100 + number for number, byte in enumerate(_UNPRINTABLE)}
_BYTE_OF_CODE = {code: byte for byte, code in _CODE_OF_BYTE.items()}
# Latin-1 characters outside the alphabet are sent out of Latin-1's range, so that encoding them fails.
_TO_LATIN_1 = dict.fromkeys(_UNPRINTABLE, ord("\ufffd")) | _BYTE_OF_CODE
_NOT_A_BYTE = -1


def spell(data: bytes) -> str:
    """Write each byte as its character of the alphabet.

    >>> spell(b" the")
    'Ġthe'
    """
    return data.decode("latin-1").translate(_CODE_OF_BYTE)


def spell_all(tokens: Collection[bytes]) -> list[str]:
    """Like `spell` for each, but several times quicker."""
    data = np.frombuffer(b"".join(tokens), np.uint8)
    return spell_packed(data, indices(list(map(len, tokens))))


def spell_packed(data: Bytes, lengths: Indices) -> list[str]:
    """Like `spell_all`, for tokens that lie end to end."""
    codes = np.array([_CODE_OF_BYTE[byte] for byte in range(256)], "<u2").take(data)
    # No spelling holds a space, so one after each token lets `split` take them apart again.
    spaced = np.insert(codes, np.cumsum(lengths), ord(" ")).tobytes().decode("utf-16-le")
    return spaced.split(" ")[:-1]


def unspell(spelling: str) -> bytes | None:
    """Return the bytes that this spells, or None if it has a character outside the alphabet."""
    try:
        return spelling.translate(_TO_LATIN_1).encode("latin-1")
    except UnicodeEncodeError:
        return None


def unspell_all(spellings: list[str]) -> list[bytes | None]:
    """Like `unspell` for each, but several times quicker."""
    # The table has one entry to spare, to which every higher code point is clipped.
    table = np.full(max(_BYTE_OF_CODE) + 2, _NOT_A_BYTE, np.int16)
    table[list(_BYTE_OF_CODE)] = list(_BYTE_OF_CODE.values())
    values = table.take(code_points("".join(spellings)), mode="clip")
    data = values.astype(np.uint8).tobytes()
    edges = list(accumulate(map(len, spellings), initial=0))
    results: list[bytes | None] = [data[start:end] for start, end in pairwise(edges)]
    outside_alphabet = np.flatnonzero(values == _NOT_A_BYTE)
    for next_edge in np.searchsorted(edges, outside_alphabet, side="right").tolist():
        results[next_edge - 1] = None
    return results


ALPHABET = [spell(bytes([byte])) for byte in BYTE_ORDER]

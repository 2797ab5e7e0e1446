"""GPT-2's way of writing any bytes as printable characters, so that a space is `Ġ`."""

from collections.abc import Collection
from itertools import accumulate, pairwise

import numpy as np

from inspector.engine.arrays import Bytes, Indices, indices
from inspector.engine.text import code_points

_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_OTHERS = [byte for byte in range(256) if byte not in _PRINTABLE]

# The order in which byte-level vocabularies number their first 256 tokens.
BYTE_ORDER = _PRINTABLE + _OTHERS

_SPELLING = {byte: byte for byte in _PRINTABLE} | {byte: 256 + i for i, byte in enumerate(_OTHERS)}
# Latin-1 characters outside the alphabet are sent out of Latin-1's range, so that encoding them fails.
_READING = dict.fromkeys(_OTHERS, 0xFFFD) | {code: byte for byte, code in _SPELLING.items()}


def spell(data: bytes) -> str:
    """
    >>> spell(b" the")
    'Ġthe'
    """
    return data.decode("latin-1").translate(_SPELLING)


def spell_all(tokens: Collection[bytes]) -> list[str]:
    """Like `spell` for each, but several times quicker."""
    return spell_packed(np.frombuffer(b"".join(tokens), np.uint8), indices(list(map(len, tokens))))


def spell_packed(data: Bytes, lengths: Indices) -> list[str]:
    """The same for tokens that lie end to end. They are split again at a space, which no spelling holds."""
    codes = np.array([_SPELLING[byte] for byte in range(256)], "<u2").take(data)
    return np.insert(codes, np.cumsum(lengths), ord(" ")).tobytes().decode("utf-16-le").split(" ")[:-1]


def unspell(spelling: str) -> bytes | None:
    """Return the bytes that this spells, or None if it has a character outside the alphabet."""
    try:
        return spelling.translate(_READING).encode("latin-1")
    except UnicodeEncodeError:
        return None


def unspell_all(spellings: list[str]) -> list[bytes | None]:
    """Like `unspell` for each, but several times quicker."""
    table = np.full(max(_READING) + 2, -1, np.int16)
    table[list(_SPELLING.values())] = list(_SPELLING)
    values = table.take(code_points("".join(spellings)), mode="clip")
    data, edges = values.astype(np.uint8).tobytes(), list(accumulate(map(len, spellings), initial=0))
    results: list[bytes | None] = [data[start:end] for start, end in pairwise(edges)]
    for row in np.searchsorted(edges, np.flatnonzero(values < 0), side="right").tolist():
        results[row - 1] = None
    return results


ALPHABET = [spell(bytes([byte])) for byte in BYTE_ORDER]

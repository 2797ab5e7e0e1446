"""GPT-2's way of writing any bytes as printable characters, so that a space is `Ġ`."""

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


def unspell(spelling: str) -> bytes | None:
    """Return the bytes that this spells, or None if it has a character outside the alphabet."""
    try:
        return spelling.translate(_READING).encode("latin-1")
    except UnicodeEncodeError:
        return None


ALPHABET = [spell(bytes([byte])) for byte in BYTE_ORDER]

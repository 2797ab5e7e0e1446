"""Text and its bytes.

Text is a `str` in which an invalid UTF-8 byte is one character, U+DC80 to U+DCFF, as Python's
`surrogateescape` has it. Positions count these characters.
"""

import re

import numpy as np
from numpy.typing import NDArray

from inspector.display import escaped_byte

CodePoints = NDArray[np.uint32]
SURROGATE = re.compile("[\ud800-\udfff]")  # an invalid byte, or half a pair


def to_text(data: bytes) -> str:
    """Decode UTF-8 with no loss: each invalid byte becomes a surrogate."""
    return data.decode("utf-8", "surrogateescape")


def to_bytes(text: str) -> bytes:
    r"""Return what the tokenizer sees. Half a surrogate pair takes the three bytes of its code point.

    >>> to_bytes("é\udcff\ud83e")
    b'\xc3\xa9\xff\xed\xa0\xbe'
    """
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        return b"".join(map(_character_bytes, text))


def _character_bytes(character: str) -> bytes:
    errors = "surrogateescape" if escaped_byte(character) else "surrogatepass"
    return character.encode("utf-8", errors)


def code_points(text: str) -> CodePoints:
    """Return a read-only array with one number for each character."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def from_code_points(codes: CodePoints) -> str:
    return codes.astype("<u4", copy=False).tobytes().decode("utf-32-le", "surrogatepass")


def character_of_each_byte(text: str) -> list[int]:
    """Return, for each byte of the text, the position of the character that it belongs to.

    >>> character_of_each_byte("aé")
    [0, 1, 1]
    """
    if text.isascii():
        return list(range(len(text)))
    return [position for position, character in enumerate(text) for _ in to_bytes(character)]

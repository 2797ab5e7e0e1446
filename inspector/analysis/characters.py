"""The characters of a stretch of text: their names, their UTF-8 bits, and which token holds each byte."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from inspector.display import escaped_byte
from inspector.engine.encoding import Encoding, tokens_in
from inspector.engine.text import to_bytes
from inspector.engine.vocabulary import Vocabulary

# Unicode gives control characters no names.
_CONTROL_NAMES = {
    0: "null",
    7: "bell",
    8: "backspace",
    9: "tab",
    10: "line feed",
    11: "vertical tab",
    12: "form feed",
    13: "carriage return",
    26: "substitute",
    27: "escape",
    127: "delete",
    133: "next line",
}
_NAMES_BY_CATEGORY = {"Cc": "control character", "Co": "private use", "Cs": "half of a surrogate pair"}
_ROLES_BY_MARKER = {"0": "ASCII", "10": "continuation"}  # Any longer marker is a lead byte's.
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


@dataclass(frozen=True)
class Byte:
    """One byte of a character's UTF-8, taken apart."""

    value: int
    role: str  # "ASCII", "lead", "continuation" or "invalid"
    marker: str  # the bits that give its role
    payload: str  # the bits of the code point
    token: int | None  # its place in the encoding, if one token holds this very byte


@dataclass(frozen=True)
class Character:
    """One code point, with its name and its bytes."""

    character: str
    name: str
    bytes: list[Byte]


def name_of(character: str) -> str:
    """Return the character's name in lower case, or else what kind it is.

    >>> name_of("\\u200b"), name_of("\\n")
    ('zero width space', 'line feed')
    """
    if escaped_byte(character):
        return "a byte that is not valid UTF-8"
    if name := unicodedata.name(character, ""):
        return name.lower()
    if ord(character) in _CONTROL_NAMES:
        return _CONTROL_NAMES[ord(character)]
    return _NAMES_BY_CATEGORY.get(unicodedata.category(character), "no name in this Python's tables")


def _byte(value: int, token: int | None, *, invalid: bool) -> Byte:
    bits = f"{value:08b}"
    if invalid:
        return Byte(value, role="invalid", marker="", payload=bits, token=token)
    marker = bits[: bits.index("0") + 1]
    role = _ROLES_BY_MARKER.get(marker, "lead")
    return Byte(value, role=role, marker=marker, payload=bits.removeprefix(marker), token=token)


def _token_of_each_byte(
    vocabulary: Vocabulary, encoding: Encoding, place: int, size: int
) -> list[int | None]:
    """Return the token that holds each of the `size` bytes of a character, or None where that is not clear."""
    tokens = tokens_in(encoding, place, place + 1)
    if len(tokens) < 2:
        token = tokens[0] if tokens else None
        return [token] * size
    # The first token ends with the character's first bytes, and the later ones start with the rest.
    later = [vocabulary.bytes_of(int(encoding.ids[token])) for token in tokens[1:]]
    later_sizes = [len(data) - len(data.lstrip(_CONTINUATION_BYTES)) for data in later]
    first_size = size - sum(later_sizes)
    if first_size < 0 or not all(later_sizes):  # The tokens do not spell it: a normalizer changed it, say.
        return [None] * size
    holders: list[int | None] = []
    for token, bytes_held in zip(tokens, [first_size, *later_sizes], strict=True):
        holders += [token] * bytes_held
    return holders


def characters(
    vocabulary: Vocabulary, text: str, encoding: Encoding, start: int, end: int
) -> Iterator[Character]:
    for place in range(start, end):
        character = text[place]
        data = to_bytes(character)
        invalid = escaped_byte(character) is not None
        tokens = _token_of_each_byte(vocabulary, encoding, place, len(data))
        described = [_byte(value, token, invalid=invalid) for value, token in zip(data, tokens, strict=True)]
        yield Character(character, name_of(character), described)

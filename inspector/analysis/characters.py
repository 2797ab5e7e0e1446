"""The characters of a stretch of text: their names, their UTF-8 bits, and which token holds each byte."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from inspector.display import escaped_byte
from inspector.engine.encoding import Encoding, tokens_in
from inspector.engine.text import to_bytes
from inspector.engine.vocabulary import Vocabulary

_CONTROLS = {
    0: "null",
    7: "bell",
    8: "backspace",
    9: "tab",
    10: "line feed",
    11: "vertical tab",
    12: "form feed",
}
_CONTROLS |= {13: "carriage return", 26: "substitute", 27: "escape", 127: "delete", 133: "next line"}
_BY_CATEGORY = {"Cc": "control character", "Co": "private use", "Cs": "half of a surrogate pair"}


@dataclass(frozen=True)
class Byte:
    value: int
    role: str  # "ASCII", "lead", "continuation" or "invalid"
    marker: str  # the bits that give its role
    payload: str  # the bits of the code point
    token: int | None  # its place in the encoding, if one token holds this very byte


@dataclass(frozen=True)
class Character:
    character: str
    name: str
    bytes: list[Byte]


def name_of(character: str) -> str:
    """
    >>> name_of("\\u200b"), name_of("\\n")
    ('zero width space', 'line feed')
    """
    if escaped_byte(character):
        return "a byte that is not valid UTF-8"
    unnamed = _CONTROLS.get(ord(character)) or _BY_CATEGORY.get(
        unicodedata.category(character), "no name in this Python's tables"
    )
    return unicodedata.name(character, "").lower() or unnamed


def _byte(value: int, token: int | None, *, invalid: bool) -> Byte:
    bits = f"{value:08b}"
    marker = 0 if invalid else bits.index("0") + 1
    role = {0: "invalid", 1: "ASCII", 2: "continuation"}.get(marker, "lead")
    return Byte(value, role, bits[:marker], bits[marker:], token)


def _holders(vocabulary: Vocabulary, encoding: Encoding, place: int, data: bytes) -> list[int | None]:
    tokens = tokens_in(encoding, place, place + 1)
    if len(tokens) < 2:
        return [tokens[0] if tokens else None] * len(data)
    # The first token ends with the character's first bytes, and the later ones start with the rest.
    later = [vocabulary.bytes_of(int(encoding.ids[index])) for index in tokens[1:]]
    sizes = [len(each) - len(each.lstrip(bytes(range(0x80, 0xC0)))) for each in later]
    holders: list[int | None] = [
        index
        for index, size in zip(tokens, [len(data) - sum(sizes), *sizes], strict=True)
        for _ in range(size)
    ]
    return holders if len(holders) == len(data) and all(sizes) else [None] * len(data)


def characters(
    vocabulary: Vocabulary, text: str, encoding: Encoding, start: int, end: int
) -> Iterator[Character]:
    for place in range(start, end):
        data, invalid = to_bytes(text[place]), bool(escaped_byte(text[place]))
        held = zip(data, _holders(vocabulary, encoding, place, data), strict=True)
        yield Character(
            text[place], name_of(text[place]), [_byte(value, token, invalid=invalid) for value, token in held]
        )

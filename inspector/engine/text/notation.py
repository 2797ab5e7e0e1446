"""How a vocabulary's spellings stand for bytes."""

import re
from dataclasses import dataclass

from inspector.display import text_label, token_label
from inspector.engine.text import byte_level, to_bytes

_BYTE_TOKEN = re.compile(r"<0x([0-9A-Fa-f]{2})>")


def byte_token(byte: int) -> str:
    """Return the spelling of a byte-fallback token."""
    return f"<0x{byte:02X}>"


def fallback_byte(spelling: str) -> int | None:
    """Return the byte that a byte-fallback token stands for, or None for any other token.

    >>> fallback_byte("<0x0A>"), fallback_byte("a")
    (10, None)
    """
    match = _BYTE_TOKEN.fullmatch(spelling)
    return int(match[1], 16) if match else None


def spelled_bytes(spelling: str) -> bytes:
    """Read GPT-2's notation. A token that is not written in it stands for itself."""
    data = byte_level.unspell(spelling)
    return to_bytes(spelling) if data is None else data


@dataclass(frozen=True)
class Notation:
    """The conventions that a vocabulary spells its tokens by."""

    byte_level: bool = False  # Ġ is a space
    byte_fallback: bool = False  # <0x0A> is a byte
    space: str = ""  # stands for a space: ▁
    prefix: str = ""  # marks a token that continues a word: ##
    suffix: str = ""  # marks a token that ends a word: </w>

    def parts(self, spelling: str) -> tuple[str, str, str]:
        """Return the mark that it starts with, what it spells, and the mark that it ends with."""
        has_prefix = spelling.startswith(self.prefix) and spelling != self.prefix
        prefix = self.prefix if has_prefix else ""
        rest = spelling.removeprefix(prefix)
        suffix = self.suffix if rest.endswith(self.suffix) else ""
        return prefix, rest.removesuffix(suffix), suffix

    def is_byte(self, spelling: str) -> bool:
        """Say whether the token is spelled in bytes rather than in characters."""
        return self.byte_level or self.is_fallback(spelling)

    def is_fallback(self, spelling: str) -> bool:
        return self.byte_fallback and fallback_byte(spelling) is not None

    def label(self, spelling: str) -> str:
        """Return the token as people read it, with any mark for the inside or the end of a word."""
        prefix, _, suffix = self.parts(spelling)
        return text_label(prefix) + token_label(self.read(spelling)) + text_label(suffix)

    def read(self, spelling: str) -> bytes:
        """Return the bytes that a spelling stands for, without its prefix or suffix."""
        if self.prefix or self.suffix:
            spelling = self.parts(spelling)[1]
        if self.byte_level:
            return spelled_bytes(spelling)
        if self.byte_fallback and (byte := fallback_byte(spelling)) is not None:
            return bytes([byte])
        if self.space:
            spelling = spelling.replace(self.space, " ")
        return to_bytes(spelling)

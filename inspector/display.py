"""Tokens as people read them. Part of a character is shown as its bytes, never as U+FFFD."""

from collections.abc import Sequence

import regex

WHITESPACE_MARKS = {" ": "·", "\n": "↵", "\t": "→", "\r": "␍"}

_UNSEEN = regex.compile(r"[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]")
_MARK = regex.compile(r"\p{M}")
_UNSAFE = regex.compile(r"[[\p{Cc}\p{Cs}\p{Bidi_Control}]--\n]", regex.V1)
_MAX_QUOTED_CHARACTERS = 60


def escaped_byte(character: str) -> int | None:
    """Return the invalid UTF-8 byte that this character stands for, if it stands for one."""
    # Python's surrogateescape keeps the bytes 80 to FF as U+DC80 to U+DCFF.
    return ord(character) - 0xDC00 if "\udc80" <= character <= "\udcff" else None


def character_label(character: str) -> str:
    """Return a visible form of a character that has none of its own."""
    if character in WHITESPACE_MARKS:
        return WHITESPACE_MARKS[character]
    byte = escaped_byte(character)
    return f"‹U+{ord(character):04X}›" if byte is None else f"‹{byte:02X}›"


def text_label(text: str) -> str:
    r"""Return the text on one line, with everything in it visible.

    >>> text_label(" a\u00a0b\n")
    '·a‹U+00A0›b↵'
    """
    # By default `regex` gives up the GIL in each call and must then wait for it. A table makes hundreds of
    # calls in one paint, so it would stall whenever another thread is busy.
    label = _UNSEEN.sub(lambda match: character_label(match[0]), text, concurrent=False)
    # A combining mark at the start gets a dotted circle to sit on.
    return "◌" + label if _MARK.match(label, concurrent=False) else label


def token_label(data: bytes) -> str:
    r"""Return the readable form of a token's bytes.

    >>> token_label(b" caf\xc3")
    '·caf‹C3›'
    """
    return text_label(data.decode("utf-8", "surrogateescape"))


def hex_bytes(data: bytes) -> str:
    """Return bytes as `68 69`."""
    return data.hex(" ").upper()


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def harmless(text: str) -> str:
    r"""Return the text without anything that a terminal would obey.

    >>> harmless("\x1b[2J ok")
    '‹U+001B›[2J ok'
    """
    return _UNSAFE.sub(lambda match: character_label(match[0]), text)


def quoted(text: str) -> str:
    """Return a user's text for use inside a message."""
    return '"' + harmless(shortened(text, _MAX_QUOTED_CHARACTERS)).replace("\n", "↵") + '"'


def counted(number: int, noun: str, plural: str = "") -> str:
    """Return `1 token` or `1,024 tokens`."""
    if number != 1:
        noun = plural or noun + "s"
    return f"{number:,} {noun}"


def listed(names: Sequence[str], most: int = 6) -> str:
    """Return the first few names for use inside a message.

    >>> listed(["a", "b", "c"], most=2)
    'a, b and 1 more'
    """
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def file_size(size: int) -> str:
    """Return `950 bytes` or `1.5 MB`."""
    for unit, scale in (("GB", 10**9), ("MB", 10**6), ("KB", 10**3)):
        if size >= scale:
            return f"{size / scale:,.1f}".removesuffix(".0") + f" {unit}"
    return counted(size, "byte")


def duration(seconds: float) -> str:
    """Return a rough time, in the unit that suits it.

    >>> duration(0.2), duration(200), duration(9000)
    ('1 s', '3 min', '2.5 h')
    """
    if seconds < 90:
        return f"{max(round(seconds), 1)} s"
    minutes = seconds / 60
    if minutes < 90:
        return f"{minutes:.0f} min"
    return f"{seconds / 3600:.1f} h"

"""Just enough of Protocol Buffers to read and patch a SentencePiece model. Every read is checked against the end."""

from collections.abc import Iterator

# Wire types, which are the low three bits of a field's tag.
_VARINT = 0
_SIZED = 2
_FIXED_SIZES = {1: 8, 5: 4}


class Malformed(ValueError):
    """The bytes are not the message that they should be."""


def _varint(data: bytes, place: int) -> tuple[int, int]:
    """Return the number that starts at this place, and the place after it."""
    if place < len(data) and data[place] < 0x80:
        return data[place], place + 1
    value = 0
    for count, byte in enumerate(data[place : place + 10]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, place + count + 1
    raise Malformed(f"a number at byte {place:,} has no end")


def fields(data: bytes) -> Iterator[tuple[int, int | bytes]]:
    """Yield each field's number and its value.

    >>> list(fields(b"\\x08\\x96\\x01\\x12\\x02hi"))
    [(1, 150), (2, b'hi')]
    """
    return ((number, value) for number, value, _ in raw_fields(data))


def raw_fields(data: bytes) -> Iterator[tuple[int, int | bytes, bytes]]:
    """Yield each field's number, its value, and all its bytes, tag included."""
    place = 0
    while place < len(data):
        start = place
        tag, place = _varint(data, place)
        number, wire_type = divmod(tag, 8)
        if wire_type == _VARINT:
            value, place = _varint(data, place)
            yield number, value, data[start:place]
            continue
        if wire_type == _SIZED:
            size, place = _varint(data, place)
        elif wire_type in _FIXED_SIZES:
            size = _FIXED_SIZES[wire_type]
        else:
            raise Malformed(f"the field at byte {place:,} is of no known type")
        end = place + size
        if end > len(data):
            raise Malformed(f"the field at byte {place:,} runs past the end")
        yield number, data[place:end], data[start:end]
        place = end


def _written_varint(value: int) -> bytes:
    written = bytearray()
    while value >= 0x80:
        written.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*written, value])


def number(field: int, value: int) -> bytes:
    """Return a field that holds a whole number.

    >>> list(fields(number(1, 150) + sized(2, b"hi")))
    [(1, 150), (2, b'hi')]
    """
    return _written_varint(field * 8 + _VARINT) + _written_varint(value)


def sized(field: int, data: bytes) -> bytes:
    """Return a field that holds text or a message."""
    return _written_varint(field * 8 + _SIZED) + _written_varint(len(data)) + data


class Message:
    """The fields of one message, by number. Of a repeated field only the last is kept."""

    def __init__(self, data: int | bytes) -> None:
        if isinstance(data, int):
            raise Malformed("a number stands where a message should")
        self._values = dict(fields(data))

    def data(self, number: int, default: bytes = b"") -> bytes:
        if isinstance(value := self._values.get(number, default), int):
            raise Malformed(f"field {number} is a number")
        return value

    def number(self, number: int, default: int = 0) -> int:
        if isinstance(value := self._values.get(number, default), bytes):
            raise Malformed(f"field {number} is not a number")
        return value

"""A SentencePiece model with pieces renamed or removed. Every other field keeps its bytes."""

from collections.abc import Collection

from inspector.engine.text import to_bytes, to_text
from inspector.formats.sentencepiece import protobuf
from inspector.formats.sentencepiece.model_file import PIECES, ROLE_PIECES, TEXT, TRAINER, TYPE, parse
from inspector.formats.sentencepiece.protobuf import Message
from inspector.formats.sentencepiece.scored_pieces import PieceType
from inspector.formats.source import Source


def with_piece(source: Source, old: str, new: str | None) -> bytes:
    """Rename the first piece that has this text, or with no new text remove it."""
    texts = list(parse(source).pieces.texts)
    if old not in texts:
        return source.data
    place = texts.index(old)
    parts = []
    for number, value, raw in protobuf.raw_fields(source.data):
        if number == PIECES and place == 0:
            raw = protobuf.sized(PIECES, _renamed(value, new)) if new else b""
        elif number == TRAINER and new and isinstance(value, bytes):
            raw = protobuf.sized(TRAINER, value + _roles_that_follow(Message(value), old, new))
        if number == PIECES:
            place -= 1
        parts.append(raw)
    return b"".join(parts)


def without_pieces(source: Source, texts: Collection[str]) -> bytes:
    fields = protobuf.raw_fields(source.data)
    return b"".join(
        raw
        for number, value, raw in fields
        if number != PIECES or to_text(Message(value).data(TEXT)) not in texts
    )


def _renamed(piece: int | bytes, text: str) -> bytes:
    """A reserved piece that the model could never give becomes a control piece, as special tokens are."""
    is_reserved = Message(piece).number(TYPE, PieceType.NORMAL) in (PieceType.NORMAL, PieceType.UNUSED)
    replaced = (TEXT, TYPE) if is_reserved else (TEXT,)
    kept = [raw for number, _, raw in protobuf.raw_fields(bytes(piece)) if number not in replaced]
    new_type = protobuf.number(TYPE, PieceType.CONTROL) if is_reserved else b""
    return b"".join([protobuf.sized(TEXT, to_bytes(text)), *kept, new_type])


def _roles_that_follow(trainer: Message, old: str, new: str) -> bytes:
    """The trainer's settings name BOS and the like by their texts. Of two values for a field, the later counts."""
    numbers = [
        number for number, usual in ROLE_PIECES.values() if trainer.data(number, usual) == to_bytes(old)
    ]
    return b"".join(protobuf.sized(number, to_bytes(new)) for number in numbers)

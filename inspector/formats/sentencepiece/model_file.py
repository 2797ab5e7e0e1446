"""SentencePiece's .model file."""

import struct
from dataclasses import replace

import numpy as np

from inspector.engine.definition import Definition
from inspector.engine.stages.word_marks import UserSymbols
from inspector.engine.text import to_bytes, to_text
from inspector.errors import InspectorError
from inspector.formats.configs import Configs
from inspector.formats.sentencepiece import protobuf
from inspector.formats.sentencepiece.protobuf import Malformed, Message
from inspector.formats.sentencepiece.scored_pieces import PieceType, ScoredPieces, Spacing
from inspector.formats.source import Source, check_size

# Field numbers, from sentencepiece_model.proto.
_PIECES, _TRAINER, _NORMALIZER, _DENORMALIZER = 1, 2, 3, 5
_MODEL_TYPE, _SPACE_AS_SUFFIX, _UNKNOWN_SURFACE = 3, 24, 44
_CHARSMAP, _DUMMY_PREFIX, _TRIM, _ESCAPE = 2, 3, 4, 5
_ROLES = {"unk": (45, b"<unk>"), "bos": (46, b"<s>"), "eos": (47, b"</s>"), "pad": (48, b"<pad>")}
_UNIGRAM, _BPE, _CHARACTER = 1, 2, 4


def looks_like(source: Source) -> bool:
    """It opens with a piece, whose first field is its text and whose second is a score or a type."""
    head = source.head
    return (
        len(head) > 4
        and head[0] == head[2] == 0x0A
        and head[3] < head[1]
        and head[4 + head[3] :][:1] in (b"\x15", b"\x18")
    )


def _parse(source: Source) -> tuple[ScoredPieces, dict[int, Message]]:
    texts, scores, types, sections = [], [], [], {}
    for number, value in protobuf.fields(source.data):
        if number == _PIECES:
            piece = Message(value)
            texts.append(to_text(piece.data(1)))
            scores.append(struct.unpack("<f", piece.data(2, bytes(4)))[0])
            types.append(piece.number(3, PieceType.NORMAL))
            check_size(len(texts), source.name)
        elif number in (_TRAINER, _NORMALIZER, _DENORMALIZER):
            sections[number] = Message(value)
    if _TRAINER not in sections or _NORMALIZER not in sections:
        raise Malformed(f"its settings are missing after {len(texts):,} pieces")
    return ScoredPieces(texts, scores, types, source.name), sections


def _definition(pieces: ScoredPieces, trainer: Message, normalizer: Message) -> Definition:
    dummy_prefix, trim, escape = (
        bool(normalizer.number(field, True)) for field in (_DUMMY_PREFIX, _TRIM, _ESCAPE)
    )
    spacing = Spacing(
        dummy_prefix, trim, escape, bool(trainer.number(_SPACE_AS_SUFFIX)), normalizer.data(_CHARSMAP)
    )
    surface, kind = (
        to_text(trainer.data(_UNKNOWN_SURFACE, " ⁇ ".encode())),
        trainer.number(_MODEL_TYPE, _UNIGRAM),
    )
    symbols = pieces.added(PieceType.USER_DEFINED, special=False)
    if kind == _UNIGRAM:
        # A bonus that grows with the length makes a user-defined piece beat any other spelling.
        bonuses = {symbol.id: float(np.float32(0.1 * (len(to_bytes(symbol.text)) - 1))) for symbol in symbols}
        return pieces.definition(pieces.unigram(bonuses, single_precision=True), spacing, surface)
    if kind not in (_BPE, _CHARACTER):
        raise InspectorError(
            f"{pieces.where} is a SentencePiece model of the word type. Open a BPE or a Unigram one."
        )
    definition = pieces.definition(pieces.bpe(merging=kind == _BPE), spacing, surface)
    if pieces.of_type(PieceType.UNUSED):
        definition = definition.assuming(
            "unused", "Pieces marked as unused are assumed to take no part in merging."
        )
    return replace(definition, pre_tokenizers=(UserSymbols(symbols),) if symbols else ())


def read(source: Source) -> Definition:
    try:
        pieces, sections = _parse(source)
        definition = _definition(pieces, sections[_TRAINER], sections[_NORMALIZER])
        roles = {role: to_text(sections[_TRAINER].data(*field)) for role, field in _ROLES.items()}
        if _DENORMALIZER in sections and sections[_DENORMALIZER].data(_CHARSMAP):
            definition = definition.assuming(
                "decoding", "The file's denormalization rules are not applied in decoding."
            )
    except (Malformed, struct.error) as error:
        raise InspectorError(
            f"{source.name} is a SentencePiece model that is cut short or damaged: {error}. Download it again."
        ) from None
    roles = {role: text for role, text in roles.items() if text in definition.tokens}
    return Configs(source.path.parent).complete(
        replace(definition, roles=roles, files=(source.path,), format="SentencePiece")
    )

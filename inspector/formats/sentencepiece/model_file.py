"""SentencePiece's .model file."""

import struct
from dataclasses import dataclass, replace

import numpy as np

from inspector.engine.definition import Definition
from inspector.engine.stages.word_marks import UserSymbols
from inspector.engine.text import to_bytes, to_text
from inspector.errors import InspectorError
from inspector.formats.base import Hints, TokenizerFile
from inspector.formats.sentencepiece import protobuf
from inspector.formats.sentencepiece.protobuf import Malformed, Message
from inspector.formats.sentencepiece.scored_pieces import PieceType, ScoredPieces, Spacing
from inspector.formats.source import Folder, Source
from inspector.formats.token_lists import check_size

# Field numbers from sentencepiece_model.proto: of the model,
PIECES = 1
TRAINER = 2
_NORMALIZER = 3
_DENORMALIZER = 5
# of a piece,
TEXT = 1
_SCORE = 2
TYPE = 3
# of the trainer's settings, with each role's usual piece,
_MODEL_TYPE = 3
_SPACE_AS_SUFFIX = 24
_UNKNOWN_SURFACE = 44
ROLE_PIECES = {"unk": (45, b"<unk>"), "bos": (46, b"<s>"), "eos": (47, b"</s>"), "pad": (48, b"<pad>")}
# and of the normalizer's.
_CHARSMAP = 2
_DUMMY_PREFIX = 3
_TRIM = 4
_ESCAPE = 5

# The values of the model's type.
_UNIGRAM = 1
_BPE = 2
_CHARACTER = 4


def looks_like(source: Source) -> bool:
    """A model opens with a piece, whose first field is its text and whose second is a score or a type."""
    if len(source.head) <= 4:
        return False
    piece_tag, piece_length, text_tag, text_length = source.head[:4]
    next_tag = source.head[4 + text_length :][:1]
    return piece_tag == text_tag == 0x0A and text_length < piece_length and next_tag in (b"\x15", b"\x18")


@dataclass(frozen=True, kw_only=True)
class ModelFile:
    """All that we use of a .model file."""

    pieces: ScoredPieces
    kind: int
    spacing: Spacing
    unknown_text: str  # what the unknown token decodes to
    roles: dict[str, str]  # The pieces may lack some.
    has_denormalizer: bool

    def definition(self) -> Definition:
        pieces = self.pieces
        symbols = pieces.added(PieceType.USER_DEFINED, special=False)
        if self.kind == _UNIGRAM:
            # A bonus that grows with the length makes a user-defined piece beat any other spelling.
            bonuses = {
                symbol.id: float(np.float32(0.1 * (len(to_bytes(symbol.text)) - 1))) for symbol in symbols
            }
            model = pieces.unigram(bonuses, single_precision=True)
            return pieces.definition(model, self.spacing, self.unknown_text)
        if self.kind not in (_BPE, _CHARACTER):
            raise InspectorError(
                f"{pieces.where} is a SentencePiece model of the word type. Open a BPE or a Unigram one."
            )
        definition = pieces.definition(pieces.bpe(merging=self.kind == _BPE), self.spacing, self.unknown_text)
        return replace(definition, pre_tokenizers=(UserSymbols(symbols),) if symbols else ())

    def assumptions(self) -> dict[str, str]:
        assumptions = {}
        if self.kind != _UNIGRAM and self.pieces.of_type(PieceType.UNUSED):
            assumptions["unused"] = "Pieces marked as unused are assumed to take no part in merging."
        if self.has_denormalizer:
            assumptions["decoding"] = "The file's denormalization rules are not applied in decoding."
        return assumptions


def _pieces_and_sections(source: Source) -> tuple[ScoredPieces, dict[int, Message]]:
    """Return the pieces, and the sections of settings by their field numbers."""
    texts = []
    scores = []
    types = []
    sections = {}
    for number, value in protobuf.fields(source.data):
        if number == PIECES:
            piece = Message(value)
            texts.append(to_text(piece.data(TEXT)))
            scores.append(struct.unpack("<f", piece.data(_SCORE, bytes(4)))[0])
            types.append(piece.number(TYPE, PieceType.NORMAL))
            check_size(len(texts), source.name)
        elif number in (TRAINER, _NORMALIZER, _DENORMALIZER):
            sections[number] = Message(value)
    if TRAINER not in sections or _NORMALIZER not in sections:
        raise Malformed(f"its settings are missing after {len(texts):,} pieces")
    return ScoredPieces(texts, scores, types, source.name), sections


def _model_file(source: Source) -> ModelFile:
    pieces, sections = _pieces_and_sections(source)
    trainer = sections[TRAINER]
    normalizer = sections[_NORMALIZER]
    spacing = Spacing(
        dummy_prefix=bool(normalizer.number(_DUMMY_PREFIX, True)),
        trim=bool(normalizer.number(_TRIM, True)),
        escape=bool(normalizer.number(_ESCAPE, True)),
        as_suffix=bool(trainer.number(_SPACE_AS_SUFFIX)),
        charsmap=normalizer.data(_CHARSMAP),
    )
    return ModelFile(
        pieces=pieces,
        kind=trainer.number(_MODEL_TYPE, _UNIGRAM),
        spacing=spacing,
        unknown_text=to_text(trainer.data(_UNKNOWN_SURFACE, " ⁇ ".encode())),
        roles={role: to_text(trainer.data(*field)) for role, field in ROLE_PIECES.items()},
        has_denormalizer=_DENORMALIZER in sections and bool(sections[_DENORMALIZER].data(_CHARSMAP)),
    )


def parse(source: Source) -> ModelFile:
    try:
        return _model_file(source)
    except (Malformed, struct.error) as error:
        raise InspectorError(
            f"{source.name} is a SentencePiece model that is cut short or damaged: {error}. Download it again."
        ) from None


def read(source: Source, _folder: Folder, _hints: Hints) -> TokenizerFile:
    model = parse(source)
    definition = model.definition()
    roles = {role: text for role, text in model.roles.items() if text in definition.tokens}
    return TokenizerFile(definition, (source,), roles=roles, assumptions=model.assumptions())

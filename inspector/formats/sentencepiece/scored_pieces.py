"""From SentencePiece's list of typed and scored pieces to a Definition. GGUF stores the same list."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from inspector.display import quoted
from inspector.engine.definition import Definition
from inspector.engine.models.bpe.alphabets import CharacterRules
from inspector.engine.models.bpe.derivation import with_derived_merges
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.models.unigram.model import UNKNOWN_PENALTY, UnigramSettings
from inspector.engine.stages import decoders, normalizers
from inspector.engine.stages.added_tokens import AddedToken
from inspector.engine.stages.base import Stage
from inspector.engine.stages.charsmap import LongestMatchMap
from inspector.engine.stages.patterns import Pattern
from inspector.engine.stages.word_marks import MARK
from inspector.errors import InspectorError
from inspector.formats.source import numbered


class PieceType(IntEnum):
    NORMAL = 1
    UNKNOWN = 2
    CONTROL = 3
    USER_DEFINED = 4
    UNUSED = 5
    BYTE = 6


@dataclass(frozen=True)
class Spacing:
    dummy_prefix: bool = True
    trim: bool = False
    escape: bool = True
    as_suffix: bool = False
    charsmap: bytes = b""

    def stages(self, protected: Sequence[str] = ()) -> tuple[Stage, ...]:
        mark = MARK if self.escape else " "
        return (
            *([LongestMatchMap(self.charsmap, tuple(protected))] if self.charsmap else []),
            *[normalizers.TrimSpaces(mark)] * self.trim,
            *[normalizers.Append(mark) if self.as_suffix else normalizers.Prepend(mark)] * self.dummy_prefix,
            *[normalizers.Replace(Pattern.of_text(" "), mark)] * self.escape,
        )


@dataclass(frozen=True)
class ScoredPieces:
    texts: Sequence[str]
    scores: Sequence[float]
    types: Sequence[int]
    where: str

    def __post_init__(self) -> None:
        if len(odd := np.flatnonzero(~np.isfinite(self.scores))):
            raise InspectorError(
                f"{self.where}: the score of {quoted(self.texts[odd[0]])} is not a number. Download the file again."
            )

    def of_type(self, *types: PieceType) -> list[int]:
        return [token_id for token_id, kind in enumerate(self.types) if kind in types]

    def added(self, kind: PieceType, *, special: bool) -> tuple[AddedToken, ...]:
        return tuple(AddedToken(self.texts[i], i, special) for i in self.of_type(kind) if self.texts[i])

    @property
    def unknown_id(self) -> int | None:
        return next(iter(self.of_type(PieceType.UNKNOWN)), None)

    def bpe(self, *, merging: bool = True) -> BpeSettings:
        unknown = None if self.unknown_id is None else self.texts[self.unknown_id]
        rules = CharacterRules(unknown, fuse_unknown=True, byte_fallback=PieceType.BYTE in self.types)
        costs = {self.texts[i]: -self.scores[i] for i in self.of_type(PieceType.NORMAL)} if merging else {}
        return with_derived_merges(BpeSettings((), rules), costs, "scores")

    def unigram(self, user_scores: Mapping[int, float], *, single_precision: bool) -> UnigramSettings:
        lowest = min((self.scores[i] for i in self.of_type(PieceType.NORMAL)), default=0)
        return UnigramSettings(
            [user_scores.get(token_id, score) for token_id, score in enumerate(self.scores)],
            self.unknown_id,
            PieceType.BYTE in self.types,
            frozenset(range(len(self.types)))
            - frozenset(self.of_type(PieceType.NORMAL, PieceType.USER_DEFINED)),
            float(np.float32(lowest - UNKNOWN_PENALTY)),
            single_precision,
        )

    def definition(
        self, model: BpeSettings | UnigramSettings, spacing: Spacing, unknown_text: str
    ) -> Definition:
        tokens, shadowed = numbered(self.texts, self.where)
        unknown = "" if self.unknown_id is None else self.texts[self.unknown_id]
        decoder = decoders.SentencePiece(
            -1 if spacing.trim else int(spacing.dummy_prefix), unknown, unknown_text
        )
        definition = Definition(
            "", tokens, model, self.added(PieceType.CONTROL, special=True), shadowed=shadowed
        )
        protected = [self.texts[i] for i in self.of_type(PieceType.USER_DEFINED)]
        return replace(definition, normalizers=spacing.stages(protected), decoders=(decoder,))

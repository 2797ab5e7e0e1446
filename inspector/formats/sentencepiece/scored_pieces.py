"""From SentencePiece's list of typed and scored pieces to a Definition. GGUF stores the same list."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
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
from inspector.formats.token_lists import numbered


class PieceType(IntEnum):
    """What a piece is for. SentencePiece and GGUF use the same numbers."""

    NORMAL = 1
    UNKNOWN = 2
    CONTROL = 3
    USER_DEFINED = 4
    UNUSED = 5
    BYTE = 6


@dataclass(frozen=True)
class Spacing:
    """What SentencePiece does to spaces and characters before its model sees the text."""

    dummy_prefix: bool = True
    trim: bool = False
    escape: bool = True
    as_suffix: bool = False
    charsmap: bytes = b""

    def stages(self, protected: Sequence[str] = ()) -> tuple[Stage, ...]:
        mark = MARK if self.escape else " "
        stages: list[Stage] = []
        if self.charsmap:
            stages.append(LongestMatchMap(self.charsmap, tuple(protected)))
        if self.trim:
            stages.append(normalizers.TrimSpaces(mark))
        if self.dummy_prefix:
            stages.append(normalizers.Append(mark) if self.as_suffix else normalizers.Prepend(mark))
        if self.escape:
            stages.append(normalizers.Replace(Pattern.of_text(" "), mark))
        return tuple(stages)


@dataclass(frozen=True)
class ScoredPieces:
    """A vocabulary as three lists, each by ID."""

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
        matched = frozenset(self.of_type(PieceType.NORMAL, PieceType.USER_DEFINED))
        return UnigramSettings(
            scores=[user_scores.get(token_id, score) for token_id, score in enumerate(self.scores)],
            unknown_id=self.unknown_id,
            byte_fallback=PieceType.BYTE in self.types,
            hidden=frozenset(range(len(self.types))) - matched,
            unknown_score=float(np.float32(lowest - UNKNOWN_PENALTY)),
            single_precision=single_precision,
        )

    def definition(
        self, model: BpeSettings | UnigramSettings, spacing: Spacing, unknown_text: str
    ) -> Definition:
        """`unknown_text` is what the unknown token decodes to."""
        tokens, shadowed = numbered(self.texts, self.where)
        unknown = "" if self.unknown_id is None else self.texts[self.unknown_id]
        leading_spaces = -1 if spacing.trim else int(spacing.dummy_prefix)  # to drop; -1 is all of them
        protected = [self.texts[i] for i in self.of_type(PieceType.USER_DEFINED)]
        return Definition(
            tokens,
            model,
            added_tokens=self.added(PieceType.CONTROL, special=True),
            normalizers=spacing.stages(protected),
            decoders=(decoders.SentencePiece(leading_spaces, unknown, unknown_text),),
            shadowed=shadowed,
        )

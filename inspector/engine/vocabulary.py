"""For each ID, its spelling in the file, its raw bytes and its kind."""

from enum import StrEnum
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from inspector.display import text_label
from inspector.engine.arrays import Bytes, Indices, Mask, indices, offsets
from inspector.engine.text import byte_level, to_bytes, to_text
from inspector.engine.text.notation import Notation

if TYPE_CHECKING:
    from inspector.engine.definition import Definition


class Kind(StrEnum):
    BYTE = "byte"
    CHARACTER = "character"
    MERGED = "merged"
    PARTIAL = "partial character"
    PIECE = "piece"
    UNKNOWN = "unknown"
    SPECIAL = "special"
    ADDED = "added"


class Vocabulary:
    """IDs may have gaps, so lists that are indexed by ID can be longer than the vocabulary."""

    def __init__(self, definition: "Definition", unknown_id: int | None) -> None:
        self.added = {token.id: token for token in definition.added_tokens}
        added = {token.text: token.id for token in definition.added_tokens}
        self.id_of = {**definition.tokens, **added}
        highest = max(chain(definition.tokens.values(), added.values(), definition.shadowed), default=-1)
        self.spellings: list[str | None] = [None] * (highest + 1)
        shadowed = zip(definition.shadowed.values(), definition.shadowed, strict=True)
        for spelling, token_id in chain(shadowed, definition.tokens.items(), added.items()):
            self.spellings[token_id] = spelling
        self.notation, self.unknown_id = definition.notation, unknown_id
        self._several = Kind.MERGED if definition.model.has_merges else Kind.PIECE

    def __len__(self) -> int:
        return len(self.ids)

    def __contains__(self, token_id: int) -> bool:
        return 0 <= token_id < len(self.spellings) and self.spellings[token_id] is not None

    @cached_property
    def ids(self) -> Indices:
        return np.flatnonzero([spelling is not None for spelling in self.spellings])

    def spelling(self, token_id: int) -> str:
        return self.spellings[token_id] or ""

    def bytes_of(self, token_id: int) -> bytes:
        spelling = self.spelling(token_id)
        return to_bytes(spelling) if token_id in self.added else self.notation.read(spelling)

    @cached_property
    def all_bytes(self) -> list[bytes]:
        if self.notation != Notation(byte_level=True):
            return [self.bytes_of(token_id) for token_id in range(len(self.spellings))]
        data = byte_level.unspell_all([spelling or "" for spelling in self.spellings])
        return [self.bytes_of(i) if each is None or i in self.added else each for i, each in enumerate(data)]

    @cached_property
    def byte_lengths(self) -> Indices:
        return indices([len(data) for data in self.all_bytes])

    @cached_property
    def packed_bytes(self) -> tuple[Bytes, Indices]:
        """Every token's bytes end to end, and where each starts."""
        return np.frombuffer(b"".join(self.all_bytes), np.uint8), offsets(self.byte_lengths)

    @cached_property
    def special(self) -> Mask:
        mask = np.zeros(len(self.spellings), bool)
        mask[[token.id for token in self.added.values() if token.special]] = True
        return mask

    def with_bytes(self, data: bytes) -> list[int]:
        """Return the tokens that stand for these bytes: one as a rule, but `ing` and `##ing` are two."""
        if self.notation.byte_level:
            spelling = byte_level.spell(data)
        else:
            spelling = to_text(data).replace(" ", self.notation.space or " ")
        marked = (spelling, self.notation.prefix + spelling, spelling + self.notation.suffix)
        return [self.id_of[each] for each in dict.fromkeys(marked) if each in self.id_of]

    def label(self, token_id: int) -> str:
        spelling = self.spelling(token_id)
        return text_label(spelling) if token_id in self.added else self.notation.label(spelling)

    def kind(self, token_id: int) -> Kind:
        if token_id == self.unknown_id:
            return Kind.UNKNOWN
        if token_id in self.added:
            return Kind.SPECIAL if self.added[token_id].special else Kind.ADDED
        data = self.bytes_of(token_id)
        if len(data) == 1 and self.notation.is_byte(self.spelling(token_id)):
            return Kind.BYTE
        try:
            return self._several if len(data.decode()) > 1 or self.notation.byte_level else Kind.CHARACTER
        except UnicodeDecodeError:
            return Kind.PARTIAL

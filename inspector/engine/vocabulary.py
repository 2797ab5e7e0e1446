"""For each ID, its spelling in the file, its raw bytes and its kind."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from functools import cached_property

import numpy as np

from inspector.display import text_label
from inspector.engine.added_tokens import AddedToken
from inspector.engine.arrays import Indices, Mask, indices
from inspector.engine.notation import Notation
from inspector.engine.text import to_bytes


class Kind(StrEnum):
    BYTE = "byte"
    CHARACTER = "character"
    MERGED = "merged"
    PARTIAL = "partial character"
    SPECIAL = "special"
    ADDED = "added"


class Vocabulary:
    """IDs may have gaps, so lists that are indexed by ID can be longer than the vocabulary."""

    def __init__(
        self, tokens: Mapping[str, int], added_tokens: Sequence[AddedToken], notation: Notation
    ) -> None:
        self.added = {token.id: token for token in added_tokens}
        self.id_of = {**tokens, **{token.text: token.id for token in added_tokens}}
        self.spellings: list[str | None] = [None] * (max(self.id_of.values(), default=-1) + 1)
        for spelling, token_id in self.id_of.items():
            self.spellings[token_id] = spelling
        for token in added_tokens:
            self.spellings[token.id] = token.text
        self.notation = notation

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
        return [self.bytes_of(token_id) for token_id in range(len(self.spellings))]

    @cached_property
    def byte_lengths(self) -> Indices:
        return indices([len(data) for data in self.all_bytes])

    @cached_property
    def special(self) -> Mask:
        mask = np.zeros(len(self.spellings), bool)
        mask[[token.id for token in self.added.values() if token.special]] = True
        return mask

    def label(self, token_id: int) -> str:
        spelling = self.spelling(token_id)
        return text_label(spelling) if token_id in self.added else self.notation.label(spelling)

    def kind(self, token_id: int) -> Kind:
        if token_id in self.added:
            return Kind.SPECIAL if self.added[token_id].special else Kind.ADDED
        data = self.bytes_of(token_id)
        if len(data) == 1 and self.notation.is_byte(self.spelling(token_id)):
            return Kind.BYTE
        try:
            return Kind.MERGED if len(data.decode()) > 1 or self.notation.byte_level else Kind.CHARACTER
        except UnicodeDecodeError:
            return Kind.PARTIAL

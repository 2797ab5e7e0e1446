"""For each ID, its spelling in the file, its raw bytes and its kind."""

from collections.abc import Mapping
from enum import StrEnum
from functools import cached_property
from itertools import chain

import numpy as np

from inspector.display import text_label
from inspector.engine.arrays import Bytes, Indices, Mask, indices, offsets
from inspector.engine.definition import Definition
from inspector.engine.text import byte_level, to_bytes, to_text
from inspector.engine.text.notation import Notation


class Kind(StrEnum):
    """What sort of token an ID is, in the word that users are shown."""

    BYTE = "byte"
    CHARACTER = "character"
    MERGED = "merged"  # several symbols, in a model with merges
    PARTIAL = "partial character"  # bytes that are not valid UTF-8 on their own
    PIECE = "piece"  # several symbols, in a model without merges
    UNKNOWN = "unknown"
    SPECIAL = "special"
    ADDED = "added"


def _spellings_by_id(definition: Definition, added_ids: Mapping[str, int]) -> list[str | None]:
    """None marks a gap. Where an added token has the ID of one of the model's, the added one counts."""
    highest = max(chain(definition.tokens.values(), added_ids.values(), definition.shadowed), default=-1)
    spellings: list[str | None] = [None] * (highest + 1)
    for token_id, spelling in definition.shadowed.items():
        spellings[token_id] = spelling
    for spelling, token_id in chain(definition.tokens.items(), added_ids.items()):
        spellings[token_id] = spelling
    return spellings


class Vocabulary:
    """Every token of a tokenizer, the model's and the added ones, by ID and by spelling.

    IDs may have gaps, so lists that are indexed by ID can be longer than the vocabulary.
    """

    def __init__(self, definition: Definition, unknown_id: int | None) -> None:
        added_ids = {token.text: token.id for token in definition.added_tokens}
        self.added = {token.id: token for token in definition.added_tokens}
        self.id_of = {**definition.tokens, **added_ids}
        self.spellings = _spellings_by_id(definition, added_ids)
        self.notation = definition.notation
        self.unknown_id = unknown_id
        self._kind_of_longer_tokens = Kind.MERGED if definition.model.has_merges else Kind.PIECE

    def __len__(self) -> int:
        return len(self.ids)

    def __contains__(self, token_id: int) -> bool:
        return 0 <= token_id < len(self.spellings) and self.spellings[token_id] is not None

    @cached_property
    def ids(self) -> Indices:
        """The IDs that have a token, in order."""
        return np.flatnonzero([spelling is not None for spelling in self.spellings])

    def spelling(self, token_id: int) -> str:
        return self.spellings[token_id] or ""

    def bytes_of(self, token_id: int) -> bytes:
        spelling = self.spelling(token_id)
        return to_bytes(spelling) if token_id in self.added else self.notation.read(spelling)

    @cached_property
    def all_bytes(self) -> list[bytes]:
        """`bytes_of` for every ID."""
        if self.notation != Notation(byte_level=True):
            return [self.bytes_of(token_id) for token_id in range(len(self.spellings))]
        # Plain byte-level spellings can be read in bulk, which leaves only the exceptions to `bytes_of`.
        unspelled = byte_level.unspell_all([spelling or "" for spelling in self.spellings])
        return [
            self.bytes_of(token_id) if data is None or token_id in self.added else data
            for token_id, data in enumerate(unspelled)
        ]

    @cached_property
    def byte_lengths(self) -> Indices:
        return indices([len(data) for data in self.all_bytes])

    @cached_property
    def packed_bytes(self) -> tuple[Bytes, Indices]:
        """Every token's bytes end to end, and where each starts."""
        return np.frombuffer(b"".join(self.all_bytes), np.uint8), offsets(self.byte_lengths)

    @cached_property
    def special(self) -> Mask:
        """Which IDs are special tokens."""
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
        """Return the token as people read it."""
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
            text = data.decode()
        except UnicodeDecodeError:
            return Kind.PARTIAL
        # In a byte-level vocabulary, even one character of several bytes is made of several symbols.
        if len(text) > 1 or self.notation.byte_level:
            return self._kind_of_longer_tokens
        return Kind.CHARACTER

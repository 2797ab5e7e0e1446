"""Byte-pair encoding: start from base symbols, and merge neighbours in the order of the rules."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, repeat
from random import Random

import numpy as np

from inspector.display import counted, quoted
from inspector.engine.arrays import in_parts, indices
from inspector.engine.models.base import (
    BATCH_BYTES,
    Model,
    ModelSettings,
    PieceCache,
    PieceTokens,
    Token,
    Working,
)
from inspector.engine.models.bpe.alphabets import ByteAlphabet, CharacterAlphabet, CharacterRules
from inspector.engine.models.bpe.merge_list import NumberedMerges
from inspector.engine.models.bpe.merge_table import MergeTable
from inspector.engine.models.bpe.merging import merge_segments
from inspector.engine.models.bpe.seams import Seams
from inspector.engine.text import byte_level, to_bytes, to_text
from inspector.engine.text.notation import Notation, byte_token, fallback_byte
from inspector.engine.text.strings import Strings
from inspector.errors import InspectorError
from inspector.parallel import on_threads

_CACHED_PIECES = 20_000
_LONGEST_CACHED = 64  # characters
_BYTE_TOKEN_LENGTH = len(byte_token(0))


@dataclass(frozen=True)
class BpeSettings(ModelSettings):
    """The settings of a BPE model: its merges in the order of their rank, and its base symbols."""

    merges: Sequence[tuple[str, str]]
    characters: CharacterRules | None = None  # None for byte-level BPE
    whole_pieces: bool = False  # A piece that is itself a token is not merged at all.
    # For each merge, the first one of equal priority. Among equals the leftmost place goes first.
    ties: Sequence[int] = ()
    derived_from: str = ""  # what the merges were worked out from, if the file lists none

    has_merges = True

    def build(self, tokens: Mapping[str, int]) -> "Bpe":
        return Bpe(tokens, self)

    @property
    def notation(self) -> Notation:
        rules = self.characters
        if rules is None:
            return Notation(byte_level=True)
        return Notation(byte_fallback=rules.byte_fallback, prefix=rules.prefix, suffix=rules.suffix)

    def describe(self) -> str:
        return "character-level BPE" if self.characters else "byte-level BPE"

    def details(self) -> list[str]:
        merges = counted(len(self.merges), "merge")
        if self.derived_from:
            merges += f" derived from {self.derived_from}"
        if self.whole_pieces:
            return [merges, "a piece that is a token is taken whole"]
        return [merges]

    def merges_note(self) -> str:
        if not self.derived_from:
            return ""
        return (
            f"These merges are derived. The file has only {self.derived_from}, so each token is shown with the "
            "merge that really makes it."
        )

    @property
    def unknown_token(self) -> str | None:
        return self.characters.unknown if self.characters else None

    def missing_from(self, tokens: Mapping[str, int], left: str, right: str) -> str | None:
        """Return a token that this merge needs and the vocabulary lacks, if there is one."""
        if left not in tokens:
            return left
        if right not in tokens:
            return right
        result = self.result_of(left, right)
        return None if result in tokens else result

    def result_of(self, left: str, right: str) -> str:
        """Spell the token that a merge makes. The right part loses its prefix, such as ##."""
        if self.characters:
            return left + right[len(self.characters.prefix) :]
        return left + right


@dataclass(frozen=True)
class BpeWorking(Working):
    """A piece's base symbols, and every merge that was made among them."""

    symbols: Sequence[Token]
    steps: Sequence[tuple[int, int]]  # each merge's rule, and the place of its first symbol
    whole: bool  # The piece is a token, so it was taken as it is.


class Bpe(Model):
    """The BPE model. `encode_piece` defines the result, and `encode_many` gives the same with numpy."""

    def __init__(self, tokens: Mapping[str, int], settings: BpeSettings) -> None:
        self.settings = settings
        self.alphabet = (
            CharacterAlphabet(tokens, settings.characters) if settings.characters else ByteAlphabet(tokens)
        )
        self.unknown_id = self.alphabet.unknown_id
        self.table = _merge_table(tokens, settings)
        self._tokens = tokens
        self._cache = PieceCache[list[Token]](_CACHED_PIECES)

    def encode_piece(self, piece: str) -> Sequence[Token]:
        if len(piece) > _LONGEST_CACHED:
            return self._encode(piece)
        return self._cache.get(piece, self._encode)

    def _encode(self, piece: str) -> list[Token]:
        return self._as_whole_token(piece) or self._merge(self.alphabet.symbols(piece))

    def _as_whole_token(self, piece: str) -> list[Token] | None:
        """Return the piece as one token, if it is one and the settings say to take such a piece whole."""
        if not self.settings.whole_pieces:
            return None
        spelling = piece if self.settings.characters else byte_level.spell(to_bytes(piece))
        token_id = self._tokens.get(spelling)
        return None if token_id is None else [(token_id, 0, len(piece))]

    def _merge(
        self,
        symbols: Sequence[Token],
        record: Callable[[int, int], None] | None = None,
        skip: Callable[[], bool] | None = None,
    ) -> list[Token]:
        """Merge a piece's base symbols. `record` and `skip` are those of `MergeTable.merge`."""
        merged = self.table.merge([symbol for symbol, _, _ in symbols], record, skip)
        firsts = [place for place, token_id in enumerate(merged) if token_id >= 0]
        tokens = []
        for first, stop in pairwise([*firsts, len(merged)]):
            _, start, _ = symbols[first]
            _, _, end = symbols[stop - 1]
            tokens.append((merged[first], start, end))
        return tokens

    def trace_piece(self, piece: str) -> Sequence[Working]:
        steps: list[tuple[int, int]] = []
        symbols = self.alphabet.symbols(piece)
        # Even where the piece is taken whole, what merging would have made is worth seeing.
        merged = self._merge(symbols, record=lambda rule, place: steps.append((rule, place)))
        whole = self._as_whole_token(piece)
        return [BpeWorking(whole or merged, symbols, steps, whole=whole is not None)]

    def sample_piece(self, piece: str, chance: Random, strength: float) -> Sequence[Token]:
        """BPE dropout: each merge is passed over with this probability."""
        if not strength:
            return self._encode(piece)
        return self._merge(self.alphabet.symbols(piece), skip=lambda: chance.random() < strength)

    @property
    def merge_count(self) -> int:
        return len(self.table)

    @property
    def merges_in_use(self) -> int:
        return self.table.limit

    def with_first_merges(self, count: int) -> "Bpe":
        _ = self._seams  # Cached before the copy is made, they are shared with it.
        model = copy(self)
        model.table = self.table.first(count)
        model._cache = PieceCache(_CACHED_PIECES)
        # Taking pieces whole would bring back the tokens of the merges that are switched off.
        model.settings = replace(self.settings, whole_pieces=False)
        return model

    def joined_before(self, mark: str) -> frozenset[str] | None:
        rules = self.settings.characters
        if not rules or mark not in self._tokens:
            return None
        # With any of these, a piece's tokens depend on where it starts and ends.
        if rules.prefix or rules.suffix or self.settings.whole_pieces:
            return None
        lefts = {left for left, right in self.settings.merges if right.startswith(mark)}
        if any(_ends_in_stand_in(left, rules) for left in lefts):
            return None
        # A character that is dropped lets its two neighbours meet.
        falls_back = rules.byte_fallback and byte_token(0xFF) in self._tokens
        drops_characters = self.unknown_id is None and not falls_back
        if drops_characters and lefts:
            return None
        return frozenset(left[-1] for left in lefts if left)

    def unreached(self, tokens: Mapping[bytes, int]) -> list[int]:
        """Return the IDs of those byte-level tokens that merging their own bytes does not make."""
        ids = indices(list(tokens.values()))
        merged = self._merge_many(Strings.of(list(map(to_text, tokens))))
        reached = (merged.counts == 1) & (merged.ids.take(merged.firsts, mode="clip") == ids)
        unreached: list[int] = ids[~reached].tolist()
        return unreached

    def encode_many(self, pieces: Strings) -> PieceTokens:
        # Build these cached tables once, here, rather than in every thread.
        _ = self._seams, self.table.pairs, self.table.out_of_order
        looks_up = self.settings.whole_pieces and not self._merges_make_every_token
        encode = self._look_up_or_merge if looks_up else self._merge_many
        return PieceTokens.joined(list(on_threads(encode, pieces.batches(BATCH_BYTES))))

    @cached_property
    def _merges_make_every_token(self) -> bool:
        """Whether merging any token's own text gives that token, so that looking pieces up changes nothing.

        A derived merge is the last step of merging its token's text, so it is enough that every token has
        one. Merges that a file lists promise nothing of the kind.
        """
        made = np.count_nonzero(np.bincount(self.table.results))
        return bool(self.settings.derived_from) and made == sum(len(token) > 1 for token in self._tokens)

    def _look_up_or_merge(self, pieces: Strings) -> PieceTokens:
        """Take each piece that is a token whole, and merge the others."""
        pieces = pieces.packed()
        ids = np.fromiter(map(self._tokens.get, self._spellings(pieces), repeat(-1)), np.int32, len(pieces))
        wholes = PieceTokens(
            ids=ids,
            starts=np.zeros_like(ids),
            ends=pieces.character_counts().astype(np.int32),
            counts=np.ones(len(ids), np.intp),
        )
        is_no_token = ids < 0
        return wholes.replacing(np.flatnonzero(is_no_token), self._merge_many(pieces[is_no_token]))

    def _spellings(self, pieces: Strings) -> list[str]:
        """Spell the pieces as the vocabulary spells its tokens."""
        if self.settings.characters:
            return pieces.tolist()
        data, byte_counts = pieces.raw_bytes()[:2]
        return byte_level.spell_packed(data, byte_counts)

    def _merge_many(self, pieces: Strings) -> PieceTokens:
        """Cut the pieces wherever no rule could join two symbols, and merge the segments side by side."""
        symbols = self.alphabet.symbols_of_many(pieces)
        if not len(symbols.ids):
            return symbols
        is_last = np.append(~in_parts(self._seams.can_join, symbols.ids[:-1], symbols.ids[1:]), True)
        is_last[np.cumsum(symbols.counts) - 1] = True
        merged = merge_segments(self.table, symbols.ids, is_last)
        firsts = np.flatnonzero(merged >= 0)
        # A token ends where its last symbol does, which is the one before the next token's first.
        ends = symbols.ends[np.append(firsts[1:], len(merged)) - 1]
        return replace(symbols.only(firsts), ids=merged[firsts], ends=ends)

    @cached_property
    def _seams(self) -> Seams:
        return Seams(self._tokens, self.table)


def _ends_in_stand_in(token: str, rules: CharacterRules) -> bool:
    """Whether a token ends in a byte token or the unknown one, neither of which is spelled as its character."""
    ends_in_byte = fallback_byte(token[-_BYTE_TOKEN_LENGTH:]) is not None
    return ends_in_byte or token.endswith(rules.unknown or "\0")


def _merge_table(tokens: Mapping[str, int], settings: BpeSettings) -> MergeTable:
    try:
        if isinstance(settings.merges, NumberedMerges):
            lefts, rights, results = settings.merges.ids(tokens)
            return MergeTable(lefts, rights, results, settings.ties)
        return MergeTable(
            np.array([tokens[left] for left, _ in settings.merges], np.int32),
            np.array([tokens[right] for _, right in settings.merges], np.int32),
            np.array([tokens[settings.result_of(left, right)] for left, right in settings.merges], np.int32),
            settings.ties,
        )
    except KeyError as missing:
        raise InspectorError(
            f"A merge needs the token {quoted(missing.args[0])}, which is not in the vocabulary. "
            "Are the merges and the vocabulary from the same tokenizer?"
        ) from None

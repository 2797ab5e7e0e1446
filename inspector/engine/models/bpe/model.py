"""Byte-pair encoding: start from base symbols, and merge neighbours in the order of the rules."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, repeat
from random import Random

import numpy as np

from inspector.display import counted, quoted
from inspector.engine.arrays import Indices, Mask, in_parts, indices
from inspector.engine.models.base import BATCH_BYTES, Memo, Model, ModelSettings, PieceTokens, Token, Working
from inspector.engine.models.bpe.alphabets import ByteAlphabet, CharacterAlphabet, CharacterRules
from inspector.engine.models.bpe.merge_list import NumberedMerges
from inspector.engine.models.bpe.merge_table import MergeTable
from inspector.engine.models.bpe.merging import merge_segments
from inspector.engine.text import byte_level, to_bytes, to_text
from inspector.engine.text.notation import Notation, byte_token, fallback_byte
from inspector.engine.text.strings import Strings
from inspector.errors import InspectorError
from inspector.parallel import on_threads

_CACHED_PIECES, _LONGEST_CACHED = 20_000, 64
_EDGE_CLASSES = 512  # enough to tell the characters of the byte-level alphabet apart


@dataclass(frozen=True)
class BpeSettings(ModelSettings):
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
        return (
            Notation(byte_fallback=rules.byte_fallback, prefix=rules.prefix, suffix=rules.suffix)
            if rules
            else Notation(byte_level=True)
        )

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
        if left not in tokens or right not in tokens:
            return right if left in tokens else left
        return None if (result := self.result_of(left, right)) in tokens else result

    def result_of(self, left: str, right: str) -> str:
        return left + right[len(self.characters.prefix) :] if self.characters else left + right


@dataclass(frozen=True)
class Merging(Working):
    symbols: Sequence[Token]
    steps: Sequence[tuple[int, int]]  # each merge's rule, and the place of its first symbol
    whole: bool  # The piece is a token, so it was taken as it is.


class Bpe(Model):
    def __init__(self, tokens: Mapping[str, int], settings: BpeSettings) -> None:
        self.settings = settings
        self.alphabet = (
            CharacterAlphabet(tokens, settings.characters) if settings.characters else ByteAlphabet(tokens)
        )
        self.unknown_id = self.alphabet.unknown_id
        self.table = _merge_table(tokens, settings)
        self._tokens = tokens
        self._known = Memo[list[Token]](_CACHED_PIECES)

    def encode_piece(self, piece: str) -> Sequence[Token]:
        return self._known.get(piece, self._encode) if len(piece) <= _LONGEST_CACHED else self._encode(piece)

    def _encode(
        self,
        piece: str,
        record: Callable[[int, int], None] | None = None,
        skip: Callable[[], bool] | None = None,
    ) -> list[Token]:
        if self.settings.whole_pieces and not skip and (whole := self._whole(piece)) is not None:
            return [(whole, 0, len(piece))]
        symbols = self.alphabet.symbols(piece)
        merged = self.table.merge([symbol for symbol, _, _ in symbols], record, skip)
        firsts = [place for place, token_id in enumerate(merged) if token_id >= 0]
        return [(merged[a], symbols[a][1], symbols[b - 1][2]) for a, b in pairwise([*firsts, len(merged)])]

    def trace_piece(self, piece: str) -> Sequence[Working]:
        steps: list[tuple[int, int]] = []
        tokens, symbols = (
            self._encode(piece, lambda rule, place: steps.append((rule, place))),
            self.alphabet.symbols(piece),
        )
        if whole := self.settings.whole_pieces and self._whole(piece) is not None:
            # Merging was skipped. What it would have made is still worth seeing.
            self.table.merge(
                [symbol for symbol, _, _ in symbols], lambda rule, place: steps.append((rule, place))
            )
        return [Merging(tokens, symbols, steps, whole)]

    def sample_piece(self, piece: str, chance: Random, strength: float) -> Sequence[Token]:
        """BPE dropout: each merge is passed over with this probability."""
        return self._encode(piece, skip=(lambda: chance.random() < strength) if strength else None)

    @property
    def merge_count(self) -> int:
        return len(self.table)

    @property
    def merges_in_use(self) -> int:
        return self.table.limit

    def with_first_merges(self, count: int) -> "Bpe":
        _ = self._seams
        model = copy(self)
        model.table, model._known = self.table.first(count), Memo(_CACHED_PIECES)
        model.settings = replace(self.settings, whole_pieces=False)
        return model

    def _whole(self, piece: str) -> int | None:
        return self._tokens.get(piece if self.settings.characters else byte_level.spell(to_bytes(piece)))

    def joined_before(self, mark: str) -> frozenset[str] | None:
        rules = self.settings.characters
        if (
            not rules
            or rules.prefix
            or rules.suffix
            or self.settings.whole_pieces
            or mark not in self._tokens
        ):
            return None
        lefts = {left for left, right in self.settings.merges if right.startswith(mark)}
        # Such a symbol is not spelled as the character that it stands for.
        if any(
            fallback_byte(left[-6:]) is not None or left.endswith(rules.unknown or "\0") for left in lefts
        ):
            return None
        # A character that is dropped lets its two neighbours meet.
        drops = self.unknown_id is None and not (rules.byte_fallback and byte_token(0xFF) in self._tokens)
        return None if drops and lefts else frozenset(left[-1:] for left in lefts if left)

    def unreached(self, tokens: Mapping[bytes, int]) -> list[int]:
        """Return the IDs of those byte-level tokens that merging their own bytes does not make."""
        ids, found = indices(list(tokens.values())), self._merge_many(Strings.of(list(map(to_text, tokens))))
        lost: list[int] = ids[
            (found.counts != 1) | (found.ids.take(found.firsts, mode="clip") != ids)
        ].tolist()
        return lost

    def encode_many(self, pieces: Strings) -> PieceTokens:
        _ = self._seams, self.table.pairs, self.table.overtaken  # once, rather than in every thread
        looks_up = self.settings.whole_pieces and not self._merges_make_every_token
        encode = self._look_up_or_merge if looks_up else self._merge_many
        return PieceTokens.joined(list(on_threads(encode, pieces.batches(BATCH_BYTES))))

    @cached_property
    def _merges_make_every_token(self) -> bool:
        """A derived merge is the last step of merging its token's own text. Listed ones promise nothing."""
        made = np.count_nonzero(np.bincount(self.table.results))
        return bool(self.settings.derived_from) and made == sum(len(token) > 1 for token in self._tokens)

    def _look_up_or_merge(self, pieces: Strings) -> PieceTokens:
        pieces = pieces.packed()
        ids = np.fromiter(map(self._tokens.get, self._spellings(pieces), repeat(-1)), np.int32, len(pieces))
        wholes = PieceTokens(
            ids, np.zeros_like(ids), pieces.character_counts().astype(np.int32), np.ones(len(ids), np.intp)
        )
        return wholes.replacing(np.flatnonzero(ids < 0), self._merge_many(pieces[ids < 0]))

    def _spellings(self, pieces: Strings) -> list[str]:
        return (
            pieces.tolist() if self.settings.characters else byte_level.spell_packed(*pieces.raw_bytes()[:2])
        )

    def _merge_many(self, pieces: Strings) -> PieceTokens:
        symbols = self.alphabet.symbols_of_many(pieces)
        if not len(symbols.ids):
            return symbols
        is_last = np.append(~in_parts(self._can_join, symbols.ids[:-1], symbols.ids[1:]), True)
        is_last[np.cumsum(symbols.counts) - 1] = True
        merged = merge_segments(self.table, symbols.ids, is_last)
        firsts = np.flatnonzero(merged >= 0)
        ends = symbols.ends[np.append(firsts[1:], len(merged)) - 1]
        return replace(symbols.only(firsts), ids=merged[firsts], ends=ends)

    def _can_join(self, lefts: Indices, rights: Indices) -> Mask:
        """Say which neighbours could ever share a token: those that some rule has at its seam."""
        first, last, seams = self._seams
        return seams.take(last.take(lefts) * _EDGE_CLASSES + first.take(rights))

    @cached_property
    def _seams(self) -> tuple[Indices, Indices, Mask]:
        ids = indices(list(self._tokens.values()))
        first, last = np.zeros((2, ids.max(initial=0) + 1), np.intp)
        first[ids] = [ord(spelling[:1] or "\0") % _EDGE_CLASSES for spelling in self._tokens]
        last[ids] = [ord(spelling[-1:] or "\0") % _EDGE_CLASSES for spelling in self._tokens]
        lefts, rights, results = self.table.lefts, self.table.rights, self.table.results
        # Two spellings that share an ID can give a token other edges than its parts have.
        regular = (first[results] == first[lefts]).all() and (last[results] == last[rights]).all()
        seams = np.full(_EDGE_CLASSES**2, not regular)
        seams[last[lefts] * _EDGE_CLASSES + first[rights]] = True
        return first, last, seams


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

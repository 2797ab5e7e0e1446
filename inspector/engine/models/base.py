"""What the pipeline asks of a model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, pairwise
from random import Random
from typing import ClassVar, Generic, TypeVar

import numpy as np

from inspector import limits
from inspector.display import quoted
from inspector.engine.arrays import Indices, concatenated_ranges, indices, offsets
from inspector.engine.text.notation import Notation
from inspector.engine.text.strings import Strings
from inspector.errors import InspectorError

T = TypeVar("T")
Token = tuple[int, int, int]  # ID, and start and end in the characters of its piece

BATCH_BYTES = 1 << 19  # small enough to stay in the processor's cache


@dataclass(frozen=True)
class PieceTokens:
    """The tokens of many pieces, end to end."""

    ids: Indices
    starts: Indices
    ends: Indices
    counts: Indices  # one for each piece

    @classmethod
    def of(cls, pieces: Sequence[Sequence[Token]]) -> "PieceTokens":
        numbers = np.fromiter(chain.from_iterable(chain.from_iterable(pieces)), np.int32)
        ids, starts, ends = numbers.reshape(-1, 3).T
        return cls(ids, starts, ends, indices([len(piece) for piece in pieces]))

    @classmethod
    def joined(cls, groups: Sequence["PieceTokens"]) -> "PieceTokens":
        columns = zip(*((g.ids, g.starts, g.ends, g.counts) for g in [cls.of([]), *groups]), strict=True)
        return cls(*map(np.concatenate, columns))

    @cached_property
    def firsts(self) -> Indices:
        return offsets(self.counts)

    def tolist(self) -> list[list[Token]]:
        tokens = zip(self.ids.tolist(), self.starts.tolist(), self.ends.tolist(), strict=True)
        return [list(islice(tokens, count)) for count in self.counts.tolist()]

    def of_pieces(self, pieces: Indices) -> "PieceTokens":
        counts = self.counts[pieces]
        rows = concatenated_ranges(self.firsts[pieces], counts)
        return PieceTokens(self.ids[rows], self.starts[rows], self.ends[rows], counts)

    def replacing(self, pieces: Indices, others: "PieceTokens") -> "PieceTokens":
        """Return the same, but with other tokens for these pieces."""
        if not len(pieces):
            return self
        sources = np.arange(len(self.counts))
        sources[pieces] = len(self.counts) + np.arange(len(pieces))
        return PieceTokens.joined([self, others]).of_pieces(sources)

    def only(self, rows: Indices) -> "PieceTokens":
        """Return the same pieces with only these tokens, given in order."""
        counts = np.diff(np.searchsorted(rows, np.append(self.firsts, len(self.ids))))
        return PieceTokens(self.ids[rows], self.starts[rows], self.ends[rows], counts)


def missing_unknown(text: str, unknown: str | None) -> InspectorError:
    lacking = "names no unknown token" if unknown is None else f"lacks its unknown token, {quoted(unknown)}"
    return InspectorError(
        f"There is no token for {quoted(text)}, and the vocabulary {lacking}. Add one to the file."
    )


class Memo(Generic[T]):
    """Results by piece. An `lru_cache` around a method would tie its model in a cycle, to be freed much later."""

    def __init__(self, size: int) -> None:
        self._size, self._results = size, dict[str, T]()

    def get(self, piece: str, compute: Callable[[str], T]) -> T:
        if (result := self._results.get(piece)) is None:
            if len(self._results) >= self._size:
                self._results.clear()
            result = self._results[piece] = compute(piece)
        return result


@dataclass(frozen=True)
class Working:
    """How a model arrived at some tokens of a piece. Each model adds what it recorded on the way."""

    tokens: Sequence[Token]


class Model(ABC):
    unknown_id: int | None = None

    @abstractmethod
    def encode_piece(self, piece: str) -> Sequence[Token]: ...

    def encode_many(self, pieces: Strings) -> PieceTokens:
        return PieceTokens.of([self.encode_piece(piece) for piece in pieces.tolist()])

    def trace_piece(self, piece: str) -> Sequence[Working]:
        """Encode a piece and record how. A long one may come in several parts that do not affect each other."""
        return [Working(self.encode_piece(piece))]

    def sample_piece(self, piece: str, chance: Random, strength: float) -> Sequence[Token]:
        """Return one of the other ways to spell a piece, at random."""
        raise InspectorError("Only BPE and Unigram can sample: this model spells each text in one way only.")

    def joined_before(self, mark: str) -> frozenset[str] | None:
        """Return the characters that a token can have before this mark, if pieces may be cut after any other."""
        return None

    @property
    def merge_count(self) -> int:
        return 0

    @property
    def merges_in_use(self) -> int:
        """Fewer than `merge_count` only in a model that `with_first_merges` made."""
        return self.merge_count

    def with_first_merges(self, count: int) -> "Model":
        """Return a model that applies only this many of its merges."""
        return self


def characters_before(mark: str, tokens: Iterable[str]) -> frozenset[str]:
    inner = (token for token in tokens if token.find(mark, 1) > 0)
    return frozenset(before for token in inner for before, character in pairwise(token) if character == mark)


def check_lengths(tokens: Iterable[str]) -> None:
    if len(longest := max(tokens, key=len, default="")) > limits.TOKEN_LENGTH:
        raise InspectorError(
            f"The token {quoted(longest)} is past the limit of {limits.TOKEN_LENGTH:,} symbols. Remove it."
        )


class ModelSettings(ABC):
    """A model as plain data."""

    has_merges: ClassVar[bool] = False

    @abstractmethod
    def build(self, tokens: Mapping[str, int]) -> Model: ...

    @property
    def notation(self) -> Notation:
        return Notation()

    @abstractmethod
    def describe(self) -> str:
        """Name the kind of model."""

    def details(self) -> list[str]:
        """Return the phrases that follow the model's name in a summary, such as "50,000 merges"."""
        return []

    def merges_note(self) -> str:
        """Say what a reader of the list of merges should know, such as why it is empty."""
        return f"{self.describe()} has no merges."

    @property
    def unknown_token(self) -> str | None:
        """The spelling that the settings give for the unknown token. The vocabulary may lack it."""
        return None

    @property
    def token_scores(self) -> Sequence[float]:
        """Each token's score, by ID. It is empty for a model that has no scores."""
        return ()

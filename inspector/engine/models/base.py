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
from inspector.progress import Work

T = TypeVar("T")
Token = tuple[int, int, int]  # ID, and start and end in the characters of its piece

BATCH_BYTES = (
    1 << 19
)  # Pieces are encoded in batches of this size, small enough to stay in the processor's cache


@dataclass(frozen=True)
class PieceTokens:
    """The tokens of many pieces, end to end."""

    ids: Indices
    starts: Indices
    ends: Indices
    counts: Indices  # how many tokens each piece has

    @classmethod
    def of(cls, pieces: Sequence[Sequence[Token]]) -> "PieceTokens":
        numbers = np.fromiter(chain.from_iterable(chain.from_iterable(pieces)), np.int32)
        ids, starts, ends = numbers.reshape(-1, 3).T
        return cls(ids, starts, ends, indices([len(piece) for piece in pieces]))

    @classmethod
    def joined(cls, groups: Sequence["PieceTokens"]) -> "PieceTokens":
        """Return the pieces of all these groups, in order."""
        groups = [cls.of([]), *groups]  # numpy cannot concatenate an empty list.
        return cls(
            ids=np.concatenate([group.ids for group in groups]),
            starts=np.concatenate([group.starts for group in groups]),
            ends=np.concatenate([group.ends for group in groups]),
            counts=np.concatenate([group.counts for group in groups]),
        )

    @cached_property
    def firsts(self) -> Indices:
        """The index of each piece's first token."""
        return offsets(self.counts)

    def tolist(self) -> list[list[Token]]:
        tokens = zip(self.ids.tolist(), self.starts.tolist(), self.ends.tolist(), strict=True)
        return [list(islice(tokens, count)) for count in self.counts.tolist()]

    def of_pieces(self, pieces: Indices) -> "PieceTokens":
        """Return the tokens of these pieces, which may come in any order and more than once."""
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
    """Return the error for a text that has no token, where no unknown token can stand in either."""
    lacking = "names no unknown token" if unknown is None else f"lacks its unknown token, {quoted(unknown)}"
    return InspectorError(
        f"There is no token for {quoted(text)}, and the vocabulary {lacking}. Add one to the file."
    )


class PieceCache(Generic[T]):
    """A cache of results by piece, which is emptied when it is full.

    An `lru_cache` around a method would tie its model in a reference cycle, to be freed much later.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._results: dict[str, T] = {}

    def get(self, piece: str, compute: Callable[[str], T]) -> T:
        result = self._results.get(piece)
        if result is None:
            if len(self._results) >= self._size:
                self._results.clear()
            result = compute(piece)
            self._results[piece] = result
        return result


@dataclass(frozen=True)
class Working:
    """How a model arrived at some tokens of a piece.

    A model that records its steps does so in a subclass, which needs an explainer in `analysis/explaining`.
    """

    tokens: Sequence[Token]


class Model(ABC):
    """A runnable model. Only `encode_piece` is required; the rest makes it faster or lets it tell more."""

    unknown_id: int | None = None

    @abstractmethod
    def encode_piece(self, piece: str) -> Sequence[Token]:
        """Return the tokens of one piece that the pre-tokenizers cut."""

    def encode_many(self, pieces: Strings) -> PieceTokens:
        """Return exactly what `encode_piece` gives for each piece. Override it to vectorise."""
        return PieceTokens.of([self.encode_piece(piece) for piece in pieces.tolist()])

    def encode_many_in_steps(self, pieces: Strings) -> Work[PieceTokens]:
        """Like `encode_many`. A model that can spend seconds on one piece overrides it, so that it can be cancelled."""
        yield from ()
        return self.encode_many(pieces)

    def trace_piece(self, piece: str) -> Sequence[Working]:
        """Encode a piece and record how. A long one may come in several parts that do not affect each other."""
        return [Working(self.encode_piece(piece))]

    def sample_piece(self, piece: str, chance: Random, strength: float) -> Sequence[Token]:
        """Return one of the other ways to spell a piece, at random."""
        raise InspectorError("Only BPE and Unigram can sample: this model spells each text in one way only.")

    def joined_before(self, mark: str) -> frozenset[str] | None:
        """Return the characters that can come just before this word mark within one token.

        After any other character, a long piece can be cut at the mark without changing its tokens.
        None means that no such cut is known to be safe.
        """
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
    """Return every character that some token has just before this mark."""
    marked_inside = (token for token in tokens if token.find(mark, 1) > 0)
    return frozenset(
        before for token in marked_inside for before, character in pairwise(token) if character == mark
    )


def check_lengths(tokens: Iterable[str]) -> None:
    """Refuse a vocabulary with a token that is past the limit on length."""
    longest = max(tokens, key=len, default="")
    if len(longest) > limits.TOKEN_LENGTH:
        raise InspectorError(
            f"The token {quoted(longest)} is past the limit of {limits.TOKEN_LENGTH:,} symbols. Remove it."
        )


class ModelSettings(ABC):
    """A model as plain data, as a file describes it. Only `build` and `describe` are required."""

    has_merges: ClassVar[bool] = False

    @abstractmethod
    def build(self, tokens: Mapping[str, int]) -> Model:
        """Return the runnable model for a vocabulary, which maps spellings to IDs."""

    @property
    def notation(self) -> Notation:
        """How the tokens are spelled: as bytes or characters, and with which marks."""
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

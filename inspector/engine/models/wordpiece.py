"""WordPiece: take the longest token that starts here, again and again. If none does, the whole word is unknown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from inspector.engine.models.base import Model, ModelSettings, Token, Working, check_lengths, missing_unknown
from inspector.engine.text.notation import Notation


@dataclass(frozen=True)
class WordPieceSettings(ModelSettings):
    """The settings of a WordPiece model. The defaults are BERT's."""

    unknown: str = "[UNK]"
    prefix: str = "##"  # on every token but a word's first
    longest_word: int = 100  # characters; a longer word is unknown

    def build(self, tokens: Mapping[str, int]) -> "WordPiece":
        return WordPiece(tokens, self)

    @property
    def notation(self) -> Notation:
        return Notation(prefix=self.prefix)

    def describe(self) -> str:
        return "WordPiece"

    def merges_note(self) -> str:
        return "WordPiece keeps no merges. From the start of each word, it keeps taking the longest token that fits."

    @property
    def unknown_token(self) -> str:
        return self.unknown


class Attempt(NamedTuple):
    """A stretch of a word that was looked up in the vocabulary."""

    start: int
    end: int
    token_id: int | None  # None if it is no token


@dataclass(frozen=True)
class WordPieceWorking(Working):
    """Every look-up that was made for a word, in order."""

    attempts: Sequence[Attempt]


class WordPiece(Model):
    """The WordPiece model: greedy longest match, from left to right."""

    def __init__(self, tokens: Mapping[str, int], settings: WordPieceSettings) -> None:
        check_lengths(tokens)
        self.settings = settings
        self.unknown_id = tokens.get(settings.unknown)
        self._tokens = tokens
        self._longest_token = max(map(len, tokens), default=0)

    def trace_piece(self, piece: str) -> Sequence[Working]:
        attempts: list[Attempt] = []
        tokens = self.encode_piece(piece, attempts)
        return [WordPieceWorking(tokens, attempts)]

    def encode_piece(self, piece: str, attempts: list[Attempt] | None = None) -> Sequence[Token]:
        """Each look-up is appended to `attempts`, if that is given."""
        if len(piece) > self.settings.longest_word:
            return self._unknown_word(piece)
        tokens: list[Token] = []
        start = 0
        prefix = ""
        while start < len(piece):
            for end in range(min(len(piece), start + self._longest_token), start, -1):
                token_id = self._tokens.get(prefix + piece[start:end])
                if attempts is not None:
                    attempts.append(Attempt(start, end, token_id))
                if token_id is not None:
                    break
            else:
                return self._unknown_word(piece)
            tokens.append((token_id, start, end))
            start = end
            prefix = self.settings.prefix
        return tokens

    def _unknown_word(self, piece: str) -> list[Token]:
        if self.unknown_id is None:
            raise missing_unknown(piece, self.settings.unknown)
        return [(self.unknown_id, 0, len(piece))]

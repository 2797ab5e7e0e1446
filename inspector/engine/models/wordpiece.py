"""WordPiece: take the longest token that starts here, again and again. If none does, the whole word is unknown."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from inspector.engine.models.base import Model, ModelSettings, Token, Working, check_lengths, missing_unknown
from inspector.engine.text.notation import Notation


@dataclass(frozen=True)
class WordPieceSettings(ModelSettings):
    unknown: str = "[UNK]"
    prefix: str = "##"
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


@dataclass(frozen=True)
class Trying(Working):
    tries: Sequence[tuple[int, int, int | None]]  # start, end, and the token if there is one


class WordPiece(Model):
    def __init__(self, tokens: Mapping[str, int], settings: WordPieceSettings) -> None:
        check_lengths(tokens)
        self._tokens, self.settings, self.unknown_id = tokens, settings, tokens.get(settings.unknown)
        self._longest = max(map(len, tokens), default=0)

    def trace_piece(self, piece: str) -> Sequence[Working]:
        tries: list[tuple[int, int, int | None]] = []
        return [
            Trying(
                self.encode_piece(piece, lambda start, end, found: tries.append((start, end, found))), tries
            )
        ]

    def encode_piece(
        self, piece: str, record: Callable[[int, int, int | None], None] | None = None
    ) -> Sequence[Token]:
        """`record` is told each stretch that is tried, and its token if it is one."""
        tokens: list[Token] = []
        start, prefix = 0, ""
        while start < len(piece) <= self.settings.longest_word:
            for end in range(min(len(piece), start + self._longest), start, -1):
                token_id = self._tokens.get(prefix + piece[start:end])
                if record:
                    record(start, end, token_id)
                if token_id is not None:
                    break
            else:
                break
            tokens.append((token_id, start, end))
            start, prefix = end, self.settings.prefix
        if start == len(piece):
            return tokens
        if self.unknown_id is None:
            raise missing_unknown(piece, self.settings.unknown)
        return [(self.unknown_id, 0, len(piece))]

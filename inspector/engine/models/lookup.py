"""WordLevel: each piece is one token, or else the unknown one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from inspector.engine.models.base import Model, ModelSettings, Token, missing_unknown


@dataclass(frozen=True)
class LookupSettings(ModelSettings):
    """The settings of a WordLevel model."""

    unknown: str = "<unk>"

    def build(self, tokens: Mapping[str, int]) -> "Lookup":
        return Lookup(tokens, self.unknown)

    def describe(self) -> str:
        return "WordLevel"

    def merges_note(self) -> str:
        return "WordLevel has no merges. Each piece of text is looked up whole."

    @property
    def unknown_token(self) -> str:
        return self.unknown


class Lookup(Model):
    """The WordLevel model, which looks each piece up whole."""

    def __init__(self, tokens: Mapping[str, int], unknown: str) -> None:
        self._tokens = tokens
        self._unknown = unknown
        self.unknown_id = tokens.get(unknown)

    def encode_piece(self, piece: str) -> Sequence[Token]:
        token_id = self._tokens.get(piece, self.unknown_id)
        if token_id is None:
            raise missing_unknown(piece, self._unknown)
        return [(token_id, 0, len(piece))]

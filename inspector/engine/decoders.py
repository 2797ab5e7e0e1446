"""Decoders turn tokens' spellings back into text. Each takes a list of strings and gives one."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from inspector.engine.notation import spelled_bytes
from inspector.engine.vocabulary import Vocabulary

# An added token goes through the decoders as its ID between two surrogates, which no spelling holds.
_SHIELDED = re.compile("\ud800(\\d+)\ud801")


class Decoder(ABC):
    @abstractmethod
    def apply(self, tokens: list[str], *, exact: bool) -> list[str]:
        """With `exact`, invalid UTF-8 is kept as escaped bytes rather than replaced."""


def decode(decoders: Sequence[Decoder], vocabulary: Vocabulary, ids: Sequence[int], *, exact: bool) -> str:
    """With no decoder, tokens are joined by spaces."""
    spellings = {i: f"\ud800{i}\ud801" if i in vocabulary.added else vocabulary.spelling(i) for i in set(ids)}
    tokens = [spellings[token_id] for token_id in ids]
    for decoder in decoders:
        tokens = decoder.apply(tokens, exact=exact)
    return _SHIELDED.sub(
        lambda match: vocabulary.spelling(int(match[1])), ("" if decoders else " ").join(tokens)
    )


@dataclass(frozen=True)
class ByteLevel(Decoder):
    def apply(self, tokens: list[str], *, exact: bool) -> list[str]:
        errors = "surrogateescape" if exact else "replace"
        groups = groupby(tokens, key=lambda token: "\ud800" in token)
        texts = (
            "".join(group) if added else b"".join(map(spelled_bytes, group)).decode("utf-8", errors)
            for added, group in groups
        )
        return ["".join(texts)]


@dataclass(frozen=True)
class BPEDecoder(Decoder):
    suffix: str = "</w>"

    def apply(self, tokens: list[str], *, exact: bool) -> list[str]:
        return [token.replace(self.suffix, " ") for token in tokens[:-1]] + [
            token.replace(self.suffix, "") for token in tokens[-1:]
        ]


@dataclass(frozen=True)
class Fuse(Decoder):
    def apply(self, tokens: list[str], *, exact: bool) -> list[str]:
        return ["".join(tokens)]

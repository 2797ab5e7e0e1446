"""Counts for a text, and whether its tokens give it back."""

from dataclasses import dataclass
from os.path import commonprefix

import numpy as np

from inspector.analysis.alterations import How, alterations, cause_of
from inspector.display import token_label
from inspector.engine.encoding import Encoding
from inspector.engine.pipeline import Pipeline
from inspector.engine.text import to_bytes, to_text
from inspector.engine.text.scripts import count_words
from inspector.progress import Progress, Work

_STEP = 1 << 16  # characters or tokens between two reports of progress
_SHOWN_BYTES = 12


@dataclass(frozen=True)
class Counts:
    """The length of a text, in each unit."""

    tokens: int
    words: int  # In a script without spaces, each character is one.
    characters: int  # code points
    bytes: int

    @property
    def bytes_per_token(self) -> float | None:
        return self.bytes / self.tokens if self.tokens else None

    @property
    def tokens_per_word(self) -> float | None:
        return self.tokens / self.words if self.words else None


def count(text: str, tokens: int) -> Work[Counts]:
    words = 0
    size = 0
    for start in range(0, len(text), _STEP):
        part = text[start : start + _STEP]
        words += count_words(part, previous=text[start - 1 : start])
        size += len(to_bytes(part))
        yield Progress("Counting", start, len(text), "characters")
    return Counts(tokens, words, len(text), size)


def holds_part_of_a_character(encoding: Encoding, tokens: range) -> bool:
    """Say whether these tokens share a character with one before or after them."""
    edges = (edge for edge in (tokens.start, tokens.stop) if 0 < edge < len(encoding))
    return any(encoding.spans[edge, 0] < encoding.spans[edge - 1, 1] for edge in edges)


@dataclass(frozen=True)
class Loss:
    """The first place where decoding does not give the text back."""

    position: int
    reason: str
    cause: str


def round_trip(pipeline: Pipeline, text: str, encoding: Encoding) -> Work[Loss | None]:
    """Decode the tokens, and return the first loss, or None if the text comes back byte for byte."""
    # Only a decoder of plain bytes can work in steps. Others treat the first and the last token differently.
    step = _STEP if pipeline.decodes_to_bytes else len(encoding) + 1
    parts = []
    for first in range(0, len(encoding), step):
        parts.append(pipeline.decode_own(encoding.ids[first : first + step]))
        yield Progress("Decoding", first, len(encoding), "tokens")
    original = to_bytes(text)
    decoded = b"".join(parts)
    if original == decoded:
        return None

    same_bytes = _common_length(original, decoded)
    # The bytes may part inside a character, so the position is found by comparing characters.
    position = len(commonprefix([text[: same_bytes + 1], to_text(original[:same_bytes])]))
    nearby = alterations(pipeline, text, encoding, position, min(position + 1, len(text)))
    if nearby:
        # An insertion, such as a leading space, is often undone by the decoder. So it is blamed last.
        culprit = next((each for each in nearby if each.how != How.INSERTED), nearby[0])
        return Loss(position, culprit.describe(text), cause_of(pipeline, text, culprit))
    had = token_label(original[same_bytes : same_bytes + _SHOWN_BYTES])
    got = token_label(decoded[same_bytes : same_bytes + _SHOWN_BYTES])
    return Loss(position, f"“{had}” comes back as “{got}”", "the decoder")


def _common_length(first: bytes, second: bytes) -> int:
    size = min(len(first), len(second))
    differs = np.frombuffer(first, np.uint8, size) != np.frombuffer(second, np.uint8, size)
    return int(differs.argmax()) if differs.any() else size

"""Decoders turn tokens' spellings back into text. Each takes a list of strings and gives one.

Where tokenizer.json has the same decoder, the class and its fields have the names that it uses.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby

from inspector.engine.pieces import Pieces
from inspector.engine.stages import normalizers
from inspector.engine.stages.patterns import Pattern
from inspector.engine.stages.pre_tokenizers import PrependScheme
from inspector.engine.stages.word_marks import MARK
from inspector.engine.text import to_text
from inspector.engine.text.notation import fallback_byte, spelled_bytes

_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")

# An added token must come out as it is spelled. So it goes through the decoders shielded: as the
# three bytes of its ID in three surrogates, which no spelling holds and no decoder changes.
_FIRST_SHIELD = 0xD800
_LATER_SHIELD = 0xD900
_SHIELDED = re.compile("([\ud800-\ud8ff][\ud900-\ud9ff]{2})")

# How `tokenizers` closes up English punctuation and contractions, in its order.
_CLEANUP = {
    " .": ".",
    " ?": "?",
    " !": "!",
    " ,": ",",
    " ' ": "'",
    " n't": "n't",
    " 'm": "'m",
    " do not": " don't",
    " 's": "'s",
    " 've": "'ve",
    " 're": "'re",
}


def _shielded(token_id: int) -> str:
    high = token_id >> 16
    middle = (token_id >> 8) & 0xFF
    low = token_id & 0xFF
    return chr(_FIRST_SHIELD + high) + chr(_LATER_SHIELD + middle) + chr(_LATER_SHIELD + low)


def _starts_shielded(text: str) -> bool:
    return "\ud800" <= text[0] <= "\ud8ff"


def _shielded_id(text: str) -> int:
    return int.from_bytes(bytes(ord(character) & 0xFF for character in text))


class Decoder(ABC):
    """One step on the way from spellings to text. Decoders are frozen dataclasses, so they are also their settings."""

    @abstractmethod
    def apply(self, tokens: list[str], *, exact: bool) -> list[str]:
        """With `exact`, invalid UTF-8 is kept as escaped bytes rather than replaced."""


def decode(
    decoders: Sequence[Decoder],
    ids: Sequence[int],
    *,
    spelling_of: Callable[[int], str],
    id_of: Mapping[str, int],
    added_ids: Container[int],
    exact: bool,
) -> str:
    """Run the tokens through the decoders in turn. With no decoder, they are joined by spaces."""
    # CTC's blank stands for no text at all, so its decoder must see it even if it is an added token.
    blank_ids = {id_of.get(decoder.pad_token) for decoder in decoders if isinstance(decoder, CTC)}
    spellings = {}
    for token_id in set(ids):
        needs_shield = token_id in added_ids and token_id not in blank_ids
        spellings[token_id] = _shielded(token_id) if needs_shield else spelling_of(token_id)

    tokens = [spellings[token_id] for token_id in ids]
    for decoder in decoders:
        tokens = decoder.apply(tokens, exact=exact)
    separator = "" if decoders else " "
    return _SHIELDED.sub(lambda match: spelling_of(_shielded_id(match[0])), separator.join(tokens))


def _map_cached(change: Callable[[str], str], tokens: Iterable[str]) -> list[str]:
    """A long text has few different tokens, so each is changed only once."""
    return list(map(cache(change), tokens))


@dataclass(frozen=True)
class ByteLevel(Decoder):
    """The decoder for GPT-2's notation. It joins the bytes before it reads them, as tokens can share a character."""

    def apply(self, tokens: list[str], *, exact: bool) -> list[str]:
        errors = "surrogateescape" if exact else "replace"
        bytes_of = cache(spelled_bytes)
        # An earlier decoder may have fused added tokens with their neighbours.
        parts = (part for token in tokens for part in _SHIELDED.split(token) if part)
        texts = []
        for is_shielded, run in groupby(parts, key=_starts_shielded):
            if is_shielded:
                texts.append("".join(run))
            else:
                texts.append(b"".join(map(bytes_of, run)).decode("utf-8", errors))
        return ["".join(texts)]


@dataclass(frozen=True)
class BPEDecoder(Decoder):
    """The decoder for an end-of-word suffix, which becomes a space in every token but the last."""

    suffix: str = "</w>"

    def apply(self, tokens: list[str], *, exact: bool) -> list[str]:
        decoded = [token.replace(self.suffix, " ") for token in tokens[:-1]]
        if tokens:
            decoded.append(tokens[-1].replace(self.suffix, ""))
        return decoded


@dataclass(frozen=True)
class Fuse(Decoder):
    """The decoder that joins all tokens into one, so that later decoders see the whole text."""

    def apply(self, tokens: list[str], *, exact: bool) -> list[str]:
        return ["".join(tokens)]


def _cleaned_up(token: str) -> str:
    for old, new in _CLEANUP.items():
        token = token.replace(old, new)
    return token


@dataclass(frozen=True)
class WordPiece(Decoder):
    """The decoder for a prefix that continues a word: a token with it joins the last, and any other follows a space."""

    prefix: str = "##"
    cleanup: bool = True

    def _attached(self, token: str) -> str:
        return token.removeprefix(self.prefix) if token.startswith(self.prefix) else " " + token

    def apply(self, tokens: list[str], *, exact: bool) -> list[str]:
        decoded = tokens[:1] + _map_cached(self._attached, tokens[1:])
        return _map_cached(_cleaned_up, decoded) if self.cleanup else decoded


@dataclass(frozen=True)
class Metaspace(Decoder):
    """The decoder that turns marks back into spaces. If one was put in front, the first token loses all of its own."""

    replacement: str = "▁"
    prepend_scheme: PrependScheme = PrependScheme.ALWAYS
    split: bool = True  # It means nothing here, and is kept for saving.

    def apply(self, tokens: list[str], *, exact: bool) -> list[str]:
        decoded = [token.replace(self.replacement, " ") for token in tokens]
        if tokens and self.prepend_scheme != PrependScheme.NEVER:
            decoded[0] = tokens[0].replace(self.replacement, "")
        return decoded


@dataclass(frozen=True)
class CTC(Decoder):
    """The decoder for speech models, which give a token for each frame: it collapses repeats, then drops blanks."""

    pad_token: str = "<pad>"  # the blank
    word_delimiter_token: str = "|"
    cleanup: bool = True

    def _with_spaces(self, token: str) -> str:
        return _cleaned_up(token).replace(self.word_delimiter_token, " ")

    def apply(self, tokens: list[str], *, exact: bool) -> list[str]:
        collapsed = [token.replace(self.pad_token, "") for token, _ in groupby(tokens)]
        if self.cleanup:
            collapsed = _map_cached(self._with_spaces, collapsed)
        return [token for token in collapsed if token]


@dataclass(frozen=True)
class Replace(Decoder):
    """The decoder that puts a fixed text in place of each match of a pattern, within each token."""

    pattern: Pattern
    content: str

    def apply(self, tokens: list[str], *, exact: bool) -> list[str]:
        if literal := self.pattern.literal:
            return [token.replace(literal, self.content) for token in tokens]
        stage = normalizers.Replace(self.pattern, self.content)
        return _map_cached(lambda token: stage.apply(Pieces.whole(token)).text, tokens)


@dataclass(frozen=True)
class Strip(Decoder):
    """The decoder that takes a few copies of one character off the ends of each token."""

    content: str
    start: int = 0  # at most this many from the start
    stop: int = 0  # and this many from the end

    def _stripped(self, token: str) -> str:
        token = token[: self.start].lstrip(self.content) + token[self.start :]
        kept = max(len(token) - self.stop, 0)
        return token[:kept] + token[kept:].rstrip(self.content)

    def apply(self, tokens: list[str], *, exact: bool) -> list[str]:
        return _map_cached(self._stripped, tokens)


def _join_byte_tokens(tokens: list[str], on_invalid: Callable[[str, int], list[str]]) -> list[str]:
    """Make one text of each run of tokens such as <0x0A>.

    For a run that is not UTF-8, `on_invalid` is given its escaped text and its number of bytes, and says what to put.
    """
    byte_of = cache(fallback_byte)
    result: list[str] = []
    for is_bytes, run in groupby(tokens, key=lambda token: byte_of(token) is not None):
        if not is_bytes:
            result += run
            continue
        data = bytes(byte_of(token) or 0 for token in run)
        text = to_text(data)
        if _ESCAPED_BYTE.search(text):
            result += on_invalid(text, len(data))
        else:
            result.append(text)
    return result


@dataclass(frozen=True)
class ByteFallback(Decoder):
    """The decoder for tokens such as <0x0A>. If any of a run is invalid, every byte of it becomes U+FFFD."""

    def apply(self, tokens: list[str], *, exact: bool) -> list[str]:
        def on_invalid(text: str, byte_count: int) -> list[str]:
            return [text] if exact else ["\ufffd"] * byte_count

        return _join_byte_tokens(tokens, on_invalid)


@dataclass(frozen=True)
class SentencePiece(Decoder):
    """All of the `sentencepiece` library's decoding. Unlike ByteFallback, it replaces only the invalid bytes."""

    leading_spaces: int = 1  # how many of the first tokens can lose their mark; -1 for any number
    unknown: str = "<unk>"
    unknown_text: str = " ⁇ "

    def _without_leading_marks(self, tokens: list[str]) -> list[str]:
        """Drop the marks that come before any text. Added tokens do not count as text."""
        tokens = list(tokens)
        allowed = self.leading_spaces
        for place, token in enumerate(tokens):
            if not allowed:
                break
            if _SHIELDED.match(token):
                continue
            tokens[place] = token.removeprefix(MARK)
            allowed -= 1
            if tokens[place]:
                break
        return tokens

    def _text_of(self, token: str) -> str:
        return self.unknown_text if token == self.unknown else token.replace(MARK, " ")

    def apply(self, tokens: list[str], *, exact: bool) -> list[str]:
        def on_invalid(text: str, _byte_count: int) -> list[str]:
            return [text] if exact else [_ESCAPED_BYTE.sub("\ufffd", text)]

        tokens = _map_cached(self._text_of, self._without_leading_marks(tokens))
        return _join_byte_tokens(tokens, on_invalid)

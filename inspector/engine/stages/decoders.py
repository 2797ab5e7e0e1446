"""Decoders turn tokens' spellings back into text. Each takes a list of strings and gives one."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby

from inspector.engine.pieces import Pieces
from inspector.engine.stages import normalizers
from inspector.engine.stages.patterns import Pattern
from inspector.engine.stages.pre_tokenizers import PrependScheme
from inspector.engine.text import to_text
from inspector.engine.text.notation import fallback_byte, spelled_bytes
from inspector.engine.vocabulary import Vocabulary

# An added token goes through the decoders as its ID in three surrogates, which no spelling holds.
_SHIELDED = re.compile("([\ud800-\ud8ff][\ud900-\ud9ff]{2})")
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")
_CLEANUP = {
    " .": ".",
    " ?": "?",
    " !": "!",
    " ,": ",",
    " ' ": "'",
    " n't": "n't",
    " 'm": "'m",
    " do not": " don't",
}
_CLEANUP |= {" 's": "'s", " 've": "'ve", " 're": "'re"}


def _shielded(token_id: int) -> str:
    return (
        chr(0xD800 + (token_id >> 16)) + chr(0xD900 + (token_id >> 8 & 255)) + chr(0xD900 + (token_id & 255))
    )


def _unshielded(text: str) -> int:
    return int.from_bytes(bytes(ord(character) & 255 for character in text))


class Decoder(ABC):
    @abstractmethod
    def apply(self, tokens: list[str], *, exact: bool) -> list[str]:
        """With `exact`, invalid UTF-8 is kept as escaped bytes rather than replaced."""


def decode(decoders: Sequence[Decoder], vocabulary: Vocabulary, ids: Sequence[int], *, exact: bool) -> str:
    """With no decoder, tokens are joined by spaces."""
    blanks = {
        vocabulary.id_of.get(each.pad_token) for each in decoders if isinstance(each, CTC)
    }  # no text at all
    spellings = {
        i: _shielded(i) if i in vocabulary.added and i not in blanks else vocabulary.spelling(i)
        for i in set(ids)
    }
    tokens = [spellings[token_id] for token_id in ids]
    for decoder in decoders:
        tokens = decoder.apply(tokens, exact=exact)
    return _SHIELDED.sub(
        lambda match: vocabulary.spelling(_unshielded(match[0])), ("" if decoders else " ").join(tokens)
    )


def _each(change: Callable[[str], str], tokens: Iterable[str]) -> list[str]:
    """A long text has few different tokens, so each is changed only once."""
    return list(map(cache(change), tokens))


@dataclass(frozen=True)
class ByteLevel(Decoder):
    def apply(self, tokens: list[str], *, exact: bool) -> list[str]:
        errors, read = "surrogateescape" if exact else "replace", cache(spelled_bytes)
        parts = (part for token in tokens for part in _SHIELDED.split(token) if part)
        groups = groupby(parts, key=lambda part: "\ud800" <= part[0] <= "\ud8ff")
        texts = (
            "".join(group) if added else b"".join(map(read, group)).decode("utf-8", errors)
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


def _cleaned_up(token: str) -> str:
    for old, new in _CLEANUP.items():
        token = token.replace(old, new)
    return token


@dataclass(frozen=True)
class WordPiece(Decoder):
    prefix: str = "##"
    cleanup: bool = True

    def apply(self, tokens: list[str], *, exact: bool) -> list[str]:
        joined = _each(
            lambda t: t.removeprefix(self.prefix) if t.startswith(self.prefix) else " " + t, tokens[1:]
        )
        return _each(_cleaned_up, tokens[:1] + joined) if self.cleanup else tokens[:1] + joined


@dataclass(frozen=True)
class Metaspace(Decoder):
    replacement: str = "▁"
    prepend_scheme: PrependScheme = PrependScheme.ALWAYS
    split: bool = True

    def apply(self, tokens: list[str], *, exact: bool) -> list[str]:
        first = " " if self.prepend_scheme == PrependScheme.NEVER else ""
        return [token.replace(self.replacement, " " if n else first) for n, token in enumerate(tokens)]


@dataclass(frozen=True)
class CTC(Decoder):
    pad_token: str = "<pad>"
    word_delimiter_token: str = "|"
    cleanup: bool = True

    def apply(self, tokens: list[str], *, exact: bool) -> list[str]:
        kept = [token.replace(self.pad_token, "") for token, _ in groupby(tokens)]
        if self.cleanup:
            kept = _each(lambda token: _cleaned_up(token).replace(self.word_delimiter_token, " "), kept)
        return list(filter(None, kept))


@dataclass(frozen=True)
class Replace(Decoder):
    pattern: Pattern
    content: str

    def apply(self, tokens: list[str], *, exact: bool) -> list[str]:
        if literal := self.pattern.literal:
            return [token.replace(literal, self.content) for token in tokens]
        stage = normalizers.Replace(self.pattern, self.content)
        return _each(lambda token: stage.apply(Pieces.whole(token)).text, tokens)


@dataclass(frozen=True)
class Strip(Decoder):
    content: str
    start: int = 0
    stop: int = 0

    def apply(self, tokens: list[str], *, exact: bool) -> list[str]:
        def stripped(token: str) -> str:
            token = token[: self.start].lstrip(self.content) + token[self.start :]
            kept = max(len(token) - self.stop, 0)
            return token[:kept] + token[kept:].rstrip(self.content)

        return _each(stripped, tokens)


def _with_bytes(tokens: list[str], on_invalid: Callable[[str, int], list[str]]) -> list[str]:
    """Join each run of byte tokens. `on_invalid` gets a run's escaped text and its length if it is not UTF-8."""
    result, byte_of = list[str](), cache(fallback_byte)
    for plain, group in groupby(tokens, key=lambda token: byte_of(token) is None):
        if plain:
            result += group
        else:
            data = bytes(byte_of(token) or 0 for token in group)
            result += on_invalid(text, len(data)) if _ESCAPED_BYTE.search(text := to_text(data)) else [text]
    return result


@dataclass(frozen=True)
class ByteFallback(Decoder):
    def apply(self, tokens: list[str], *, exact: bool) -> list[str]:
        return _with_bytes(tokens, lambda text, size: [text] if exact else ["\ufffd"] * size)


@dataclass(frozen=True)
class SentencePiece(Decoder):
    leading_spaces: int = 1  # how many of the first tokens can lose their mark; -1 for any number
    unknown: str = "<unk>"
    unknown_text: str = " ⁇ "

    def apply(self, tokens: list[str], *, exact: bool) -> list[str]:
        tokens, allowed = list(tokens), self.leading_spaces
        for place, token in enumerate(tokens):
            if _SHIELDED.match(token):
                continue
            if allowed:
                tokens[place], allowed = token.removeprefix("▁"), allowed - 1
            if tokens[place] or not allowed:
                break
        tokens = _each(lambda t: self.unknown_text if t == self.unknown else t.replace("▁", " "), tokens)
        return _with_bytes(tokens, lambda text, _: [text if exact else _ESCAPED_BYTE.sub("\ufffd", text)])

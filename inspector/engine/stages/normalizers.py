"""Normalizers rewrite text before it is split."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import ClassVar

import numpy as np

from inspector.display import text_label
from inspector.engine.arrays import Mask
from inspector.engine.pieces import Pieces
from inspector.engine.stages import unicode_forms
from inspector.engine.stages.base import Cuts, Stage
from inspector.engine.stages.patterns import Pattern
from inspector.engine.text import code_points
from inspector.engine.text.characters import CharacterMap, is_listed, is_whitespace, listed, reference_tables

# One character at a time, so a final sigma is lowered like any other.
LOWER_CASE = CharacterMap(lambda character: reference_tables()["lower_case"].get(character, character))


@dataclass(frozen=True)
class _NormalForm(Stage):
    form: ClassVar[unicode_forms.Form]
    tolerates = Cuts.BETWEEN_WORDS

    def apply(self, pieces: Pieces) -> Pieces:
        return pieces.edited(unicode_forms.edits(self.form, pieces))

    def describe(self) -> str:
        return f"Unicode {self.form}"


class NFC(_NormalForm):
    form = "NFC"


class NFD(_NormalForm):
    form = "NFD"


class NFKC(_NormalForm):
    form = "NFKC"


class NFKD(_NormalForm):
    form = "NFKD"


@dataclass(frozen=True)
class Lowercase(Stage):
    tolerates = Cuts.BETWEEN_WORDS

    def apply(self, pieces: Pieces) -> Pieces:
        return pieces.mapped(LOWER_CASE)

    def describe(self) -> str:
        return "Lower case"


@dataclass(frozen=True)
class Replace(Stage):
    pattern: Pattern
    content: str

    def apply(self, pieces: Pieces) -> Pieces:
        if len(literal := self.pattern.literal or "") == 1:
            return pieces.mapped(swapping(literal, self.content))
        starts, ends = self.pattern.find(pieces.text, pieces.starts, pieces.ends)
        if (
            len(self.content) == 1
        ):  # Leave out the many that would change nothing, as when spaces are collapsed.
            changes = (ends - starts != 1) | (code_points(pieces.text + " ")[starts] != ord(self.content))
            starts, ends = starts[changes], ends[changes]
        return pieces.replaced(starts, ends, [self.content])

    def describe(self) -> str:
        old = text_label(self.pattern.literal or self.pattern.source)
        return f"Replace {old} with {text_label(self.content) or 'nothing'}"

    @property
    def space_mark(self) -> str:
        return (
            self.content
            if self.pattern.literal == " " and len(self.content) == 1 and self.content != " "
            else ""
        )

    @property
    def tolerates(self) -> Cuts:
        collapses_spaces = self.pattern.source in (r"\s+", " {2,}", " +") and self.content == " "
        return Cuts.BETWEEN_WORDS if collapses_spaces or self.space_mark else Cuts.NOWHERE


@dataclass(frozen=True)
class Prepend(Stage):
    prepend: str
    tolerates = Cuts.BETWEEN_WORDS

    def apply(self, pieces: Pieces) -> Pieces:
        return pieces.replaced(pieces.openings, pieces.openings, [self.prepend])

    def describe(self) -> str:
        return f"Put {text_label(self.prepend)} in front"


@dataclass(frozen=True)
class Append(Stage):
    text: str

    def apply(self, pieces: Pieces) -> Pieces:
        return pieces.replaced(pieces.ends, pieces.ends, [self.text])

    def describe(self) -> str:
        return f"Put {text_label(self.text)} at the end"


def _stripped(pieces: Pieces, left: Mask, right: Mask) -> Pieces:
    """Narrow each piece by the marked characters at its start, and by those at its end."""
    starts, ends = pieces.runs(left)
    leading = np.isin(starts, pieces.openings)
    pieces = pieces.between(starts[leading], ends[leading])
    starts, ends = pieces.runs(right)
    trailing = np.isin(ends, pieces.ends)
    return pieces.between(starts[trailing], ends[trailing])


@dataclass(frozen=True)
class Strip(Stage):
    strip_left: bool = True
    strip_right: bool = True
    tolerates = Cuts.BETWEEN_WORDS

    def apply(self, pieces: Pieces) -> Pieces:
        white = is_whitespace(pieces.text)
        return _stripped(pieces, white & self.strip_left, white & self.strip_right)

    def describe(self) -> str:
        sides = [side for side, strips in (("start", self.strip_left), ("end", self.strip_right)) if strips]
        return f"Strip whitespace at the {' and '.join(sides)}" if sides else "Strip nothing"


@dataclass(frozen=True)
class TrimSpaces(Stage):
    """SentencePiece's way, which at the end also takes its own mark for a space."""

    mark: str = "▁"
    tolerates = Cuts.BETWEEN_WORDS

    def apply(self, pieces: Pieces) -> Pieces:
        codes = code_points(pieces.text)
        spaces = codes == ord(" ")
        pieces = _stripped(pieces, spaces, spaces | (codes == ord(self.mark)))
        starts, ends = pieces.runs(spaces)
        return pieces.replaced(starts[ends - starts > 1], ends[ends - starts > 1], [" "])

    def describe(self) -> str:
        return "Strip spaces at both ends, and collapse runs of them"


@cache
def _removing(table: str) -> CharacterMap:
    return CharacterMap(lambda character: "" if is_listed(table, character) else character)


def _without_accents(pieces: Pieces, table: str) -> Pieces:
    if pieces.text.isascii():
        return pieces
    return pieces.absorbing(listed(table)(code_points(pieces.text)) != 0).mapped(_removing(table))


@dataclass(frozen=True)
class StripAccents(Stage):
    tolerates = Cuts.BETWEEN_WORDS

    def apply(self, pieces: Pieces) -> Pieces:
        return _without_accents(pieces, "accent")

    def describe(self) -> str:
        return "Remove combining marks"


_NMT_REMOVED = re.compile("[\x01-\x08\x0b\x0e-\x1f\x7f\x8f\x9f]")
_NMT_SPACES = re.compile("[\t\n\f\r\u1680\u200b-\u200f\u2028\u2029\u2581\ufeff\ufffd]")
_NMT = CharacterMap(lambda character: _NMT_SPACES.sub(" ", _NMT_REMOVED.sub("", character)))


@dataclass(frozen=True)
class Nmt(Stage):
    tolerates = Cuts.BETWEEN_WORDS

    def apply(self, pieces: Pieces) -> Pieces:
        return pieces.mapped(_NMT)

    def describe(self) -> str:
        return "Remove control characters, and make odd spaces plain"


_CHINESE = re.compile(
    "[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002a6df\U0002a700-\U0002b81f"
    "\U0002b920-\U0002ceaf\U0002f800-\U0002fa1f]"
)


@cache
def _bert_cleaning(clean: bool, space_chinese: bool) -> CharacterMap:
    def replacement(character: str) -> str:
        if clean and is_listed("bert_removed", character):
            return ""
        if clean and is_whitespace(character)[0]:
            return " "
        return f" {character} " if space_chinese and _CHINESE.match(character) else character

    return CharacterMap(replacement)


@dataclass(frozen=True)
class BertNormalizer(Stage):
    clean_text: bool = True
    handle_chinese_chars: bool = True
    strip_accents: bool | None = None  # None follows `lowercase`.
    lowercase: bool = True

    @property
    def _strips(self) -> bool:
        return self.lowercase if self.strip_accents is None else self.strip_accents

    def apply(self, pieces: Pieces) -> Pieces:
        pieces = pieces.mapped(_bert_cleaning(self.clean_text, self.handle_chinese_chars))
        if self._strips:
            pieces = _without_accents(NFD().apply(pieces), "bert_accent")
        return pieces.mapped(LOWER_CASE) if self.lowercase else pieces

    def describe(self) -> str:
        steps = {
            "remove control characters": self.clean_text,
            "space out Chinese": self.handle_chinese_chars,
            "strip accents": self._strips,
            "lower case": self.lowercase,
        }
        return "BERT's normalizer: " + (", ".join(step for step, on in steps.items() if on) or "nothing")

    tolerates = Cuts.BETWEEN_WORDS


@lru_cache(maxsize=16)
def swapping(old: str, new: str) -> CharacterMap:
    return CharacterMap(lambda character: new if character == old else character)

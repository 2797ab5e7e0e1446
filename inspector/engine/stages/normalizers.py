"""Normalizers rewrite text before it is split.

Where tokenizer.json has the same normalizer, the class and its fields have the names that it uses.
"""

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
_UPPER_CASE = CharacterMap(str.upper)


@lru_cache(maxsize=16)
def swapping(old: str, new: str) -> CharacterMap:
    """Return the map that replaces one character and leaves all others alone."""
    return CharacterMap(lambda character: new if character == old else character)


@dataclass(frozen=True)
class _NormalForm(Stage):
    """One of Unicode's four normal forms."""

    form: ClassVar[unicode_forms.Form]
    tolerates = Cuts.BETWEEN_WORDS

    def apply(self, pieces: Pieces) -> Pieces:
        return pieces.edited(unicode_forms.edits(self.form, pieces))

    def describe(self) -> str:
        return f"Unicode {self.form}"


class NFC(_NormalForm):
    """Canonical composition: e and an acute accent become é."""

    form = "NFC"


class NFD(_NormalForm):
    """Canonical decomposition: é becomes e and an acute accent."""

    form = "NFD"


class NFKC(_NormalForm):
    """Like NFC, and compatibility characters become plain ones: ﬁ becomes fi."""

    form = "NFKC"


class NFKD(_NormalForm):
    """Like NFD, and compatibility characters become plain ones: ﬁ becomes fi."""

    form = "NFKD"


@dataclass(frozen=True)
class Lowercase(Stage):
    """The normalizer that writes every character in lower case."""

    tolerates = Cuts.BETWEEN_WORDS

    def apply(self, pieces: Pieces) -> Pieces:
        return pieces.mapped(LOWER_CASE)

    def describe(self) -> str:
        return "Lower case"


@dataclass(frozen=True)
class Uppercase(Stage):
    """The normalizer that writes every character as a capital. tokenizer.json has no equal."""

    tolerates = Cuts.BETWEEN_WORDS

    def apply(self, pieces: Pieces) -> Pieces:
        return pieces.mapped(_UPPER_CASE)

    def describe(self) -> str:
        return "Upper case"


@dataclass(frozen=True)
class Replace(Stage):
    """The normalizer that puts a fixed text in place of each match of a pattern."""

    pattern: Pattern
    content: str

    def apply(self, pieces: Pieces) -> Pieces:
        literal = self.pattern.literal
        if literal and len(literal) == 1:
            return pieces.mapped(swapping(literal, self.content))
        starts, ends = self.pattern.find(pieces.text, pieces.starts, pieces.ends)
        if len(self.content) == 1:
            # Leave out the many matches that would change nothing, as when spaces are collapsed.
            # The extra character is there for an empty match at the very end.
            first_codes = code_points(pieces.text + " ")[starts]
            changes = (ends - starts != 1) | (first_codes != ord(self.content))
            starts, ends = starts[changes], ends[changes]
        return pieces.replaced(starts, ends, [self.content])

    def describe(self) -> str:
        old = text_label(self.pattern.literal or self.pattern.source)
        return f"Replace {old} with {text_label(self.content) or 'nothing'}"

    @property
    def space_mark(self) -> str:
        if self.pattern.literal == " " and len(self.content) == 1 and self.content != " ":
            return self.content
        return ""

    @property
    def tolerates(self) -> Cuts:
        collapses_spaces = self.pattern.source in (r"\s+", " {2,}", " +") and self.content == " "
        return Cuts.BETWEEN_WORDS if collapses_spaces or self.space_mark else Cuts.NOWHERE


@dataclass(frozen=True)
class Prepend(Stage):
    """The normalizer that puts a fixed text in front of each piece."""

    prepend: str
    tolerates = Cuts.BETWEEN_WORDS

    def apply(self, pieces: Pieces) -> Pieces:
        return pieces.replaced(pieces.openings, pieces.openings, [self.prepend])

    def describe(self) -> str:
        return f"Put {text_label(self.prepend)} in front"


@dataclass(frozen=True)
class Append(Stage):
    """The normalizer that puts a fixed text after each piece, for SentencePiece models whose mark ends a word."""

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
    """The normalizer that drops whitespace at the ends of each piece."""

    strip_left: bool = True
    strip_right: bool = True
    tolerates = Cuts.BETWEEN_WORDS

    def apply(self, pieces: Pieces) -> Pieces:
        whitespace = is_whitespace(pieces.text)
        nothing = np.zeros(len(whitespace), bool)
        left = whitespace if self.strip_left else nothing
        right = whitespace if self.strip_right else nothing
        return _stripped(pieces, left, right)

    def describe(self) -> str:
        sides = []
        if self.strip_left:
            sides.append("start")
        if self.strip_right:
            sides.append("end")
        return f"Strip whitespace at the {' and '.join(sides)}" if sides else "Strip nothing"


@dataclass(frozen=True)
class TrimSpaces(Stage):
    """SentencePiece's `remove_extra_whitespaces`. At the end of a piece it strips its own mark as well as spaces."""

    mark: str = "▁"
    tolerates = Cuts.BETWEEN_WORDS

    def apply(self, pieces: Pieces) -> Pieces:
        codes = code_points(pieces.text)
        spaces = codes == ord(" ")
        pieces = _stripped(pieces, left=spaces, right=spaces | (codes == ord(self.mark)))
        starts, ends = pieces.runs(spaces)
        several = ends - starts > 1
        return pieces.replaced(starts[several], ends[several], [" "])

    def describe(self) -> str:
        return "Strip spaces at both ends, and collapse runs of them"


@cache
def _removing(table: str) -> CharacterMap:
    """Return the map that removes the characters in one of the reference tables."""
    return CharacterMap(lambda character: "" if is_listed(table, character) else character)


def _without_accents(pieces: Pieces, table: str) -> Pieces:
    if pieces.text.isascii():
        return pieces
    is_accent = listed(table)
    pieces = pieces.absorbing(is_accent(code_points(pieces.text)) != 0)
    return pieces.mapped(_removing(table))


@dataclass(frozen=True)
class StripAccents(Stage):
    """The normalizer that removes combining marks. A composed letter keeps its accent, so NFD usually comes first."""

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
    """The clean-up of control characters and spaces that SentencePiece has for machine translation."""

    tolerates = Cuts.BETWEEN_WORDS

    def apply(self, pieces: Pieces) -> Pieces:
        return pieces.mapped(_NMT)

    def describe(self) -> str:
        return "Remove control characters, and make odd spaces plain"


# The blocks of CJK ideographs, as BERT's normalizer in `tokenizers` lists them.
_CHINESE = re.compile(
    "[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002a6df\U0002a700-\U0002b81f"
    "\U0002b920-\U0002ceaf\U0002f800-\U0002fa1f]"
)


@cache
def _bert_cleaning(clean: bool, space_chinese: bool) -> CharacterMap:
    """Return BERT's first two steps as one map."""

    def replacement(character: str) -> str:
        if clean and is_listed("bert_removed", character):
            return ""
        if clean and is_whitespace(character)[0]:
            return " "
        if space_chinese and _CHINESE.match(character):
            return f" {character} "
        return character

    return CharacterMap(replacement)


@dataclass(frozen=True)
class BertNormalizer(Stage):
    """BERT's four steps, each of which can be turned off."""

    clean_text: bool = True
    handle_chinese_chars: bool = True
    strip_accents: bool | None = None  # None follows `lowercase`.
    lowercase: bool = True
    tolerates = Cuts.BETWEEN_WORDS

    @property
    def _strips_accents(self) -> bool:
        return self.lowercase if self.strip_accents is None else self.strip_accents

    def apply(self, pieces: Pieces) -> Pieces:
        pieces = pieces.mapped(_bert_cleaning(self.clean_text, self.handle_chinese_chars))
        if self._strips_accents:
            pieces = _without_accents(NFD().apply(pieces), "bert_accent")
        return pieces.mapped(LOWER_CASE) if self.lowercase else pieces

    def describe(self) -> str:
        steps = {
            "remove control characters": self.clean_text,
            "space out Chinese": self.handle_chinese_chars,
            "strip accents": self._strips_accents,
            "lower case": self.lowercase,
        }
        taken = [step for step, is_on in steps.items() if is_on]
        return "BERT's normalizer: " + (", ".join(taken) or "nothing")

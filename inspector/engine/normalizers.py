"""Normalizers rewrite text before it is split."""

from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

from inspector.display import text_label
from inspector.engine import unicode_forms
from inspector.engine.characters import CharacterMap, reference_tables
from inspector.engine.patterns import Pattern
from inspector.engine.pieces import Pieces
from inspector.engine.stages import Cuts, Stage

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
        found = zip(starts.tolist(), ends.tolist(), strict=True)
        return pieces.edited(
            (start, end, self.content) for start, end in found if pieces.text[start:end] != self.content
        )

    def describe(self) -> str:
        old = text_label(self.pattern.literal or self.pattern.source)
        return f"Replace {old} with {text_label(self.content) or 'nothing'}"

    @property
    def tolerates(self) -> Cuts:
        collapses_spaces = self.pattern.source in (r"\s+", " {2,}", " +") and self.content == " "
        return Cuts.BETWEEN_WORDS if collapses_spaces else Cuts.NOWHERE


@lru_cache(maxsize=16)
def swapping(old: str, new: str) -> CharacterMap:
    return CharacterMap(lambda character: new if character == old else character)

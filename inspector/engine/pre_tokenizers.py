"""Pre-tokenizers cut text into the pieces that no token crosses."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from inspector.engine import byte_level
from inspector.engine.arrays import Indices
from inspector.engine.characters import WHITESPACE, CharacterMap, character_classes
from inspector.engine.patterns import Pattern
from inspector.engine.pieces import Pieces
from inspector.engine.stages import Cuts, Stage
from inspector.engine.text import code_points, to_bytes


class Behavior(StrEnum):
    """What becomes of the delimiters that a pre-tokenizer finds."""

    ISOLATED = "Isolated"
    REMOVED = "Removed"
    MERGED_WITH_PREVIOUS = "MergedWithPrevious"
    MERGED_WITH_NEXT = "MergedWithNext"
    CONTIGUOUS = "Contiguous"


def split_at(pieces: Pieces, starts: Indices, ends: Indices, behavior: Behavior) -> Pieces:
    """Cut the pieces at delimiters. One that touches another merges only on its free side."""
    if behavior == Behavior.REMOVED:
        return pieces.between(starts, ends)
    touches = starts[1:] == ends[:-1]
    touches_previous, touches_next = (
        np.append(False, touches)[: len(starts)],
        np.append(touches, False)[: len(starts)],
    )
    cuts = {
        Behavior.ISOLATED: (starts, ends),
        Behavior.MERGED_WITH_PREVIOUS: (ends,),
        Behavior.MERGED_WITH_NEXT: (starts,),
        Behavior.CONTIGUOUS: (starts[~touches_previous], ends[~touches_next]),
    }[behavior]
    return pieces.cut_at(np.stack(cuts, axis=1).ravel())


@dataclass(frozen=True)
class Split(Stage):
    """By default each match is a piece, and so is the text between matches."""

    pattern: Pattern
    behavior: Behavior = Behavior.ISOLATED
    invert: bool = False  # The delimiters are what lies between the matches.

    @property
    def keeps_matches(self) -> bool:
        return self.behavior == Behavior.ISOLATED or (self.behavior == Behavior.REMOVED and self.invert)

    def apply(self, pieces: Pieces) -> Pieces:
        starts, ends = self.pattern.find(pieces.text, pieces.starts, pieces.ends)
        if self.keeps_matches and (self.pattern.name or self.behavior == Behavior.REMOVED):
            return pieces.cut(starts, ends)  # The named patterns match every character.
        if self.invert and self.behavior in (Behavior.MERGED_WITH_PREVIOUS, Behavior.MERGED_WITH_NEXT):
            # A gap that joins the match before it leaves the cuts at the matches' starts, and the reverse.
            return pieces.cut_at(starts if self.behavior == Behavior.MERGED_WITH_PREVIOUS else ends)
        return split_at(pieces, starts, ends, self.behavior)

    def describe(self) -> str:
        how = "" if self.keeps_matches else f" ({self.behavior}{', inverted' * self.invert})"
        return (
            f"Split by the {self.pattern.name} pattern{how}"
            if self.pattern.name
            else f"Split by {self.pattern.source}{how}"
        )

    @property
    def tolerates(self) -> Cuts:
        if not (self.pattern.name and self.keeps_matches):
            return Cuts.NOWHERE
        # The named patterns never look behind, and a word or number ends at the first character
        # of another class just as it does at the end of the text.
        return Cuts.BETWEEN_WORDS if self.pattern.name.startswith("whitespace") else Cuts.AFTER_WORDS

    separates = True


@dataclass(frozen=True)
class WhitespaceSplit(Stage):
    def apply(self, pieces: Pieces) -> Pieces:
        return pieces.cut(*pieces.runs(character_classes(code_points(pieces.text)) & WHITESPACE == 0))

    def describe(self) -> str:
        return "Split at whitespace, and drop it"

    tolerates = Cuts.BETWEEN_WORDS

    separates = True


@dataclass(frozen=True)
class PrefixSpace(Stage):
    """Starts each piece with a space, so that a first word is encoded like any other."""

    def apply(self, pieces: Pieces) -> Pieces:
        return pieces.edited(
            (start, start, " ") for start in pieces.starts.tolist() if pieces.text[start] != " "
        )

    def describe(self) -> str:
        return "Add a leading space"

    tolerates = Cuts.BETWEEN_WORDS


_SPELLED = CharacterMap(lambda character: byte_level.spell(to_bytes(character)))


@dataclass(frozen=True)
class SpellBytes(Stage):
    """Writes each byte as a character. Byte-level BPE needs no such stage: it reads the bytes themselves."""

    def apply(self, pieces: Pieces) -> Pieces:
        return pieces.mapped(_SPELLED)

    def describe(self) -> str:
        return "Spell bytes as characters"

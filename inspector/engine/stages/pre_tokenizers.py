"""Pre-tokenizers cut text into the pieces that no token crosses."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from inspector.display import quoted, text_label
from inspector.engine.arrays import Indices, Mask
from inspector.engine.pieces import Pieces
from inspector.engine.stages.base import Cuts, Stage
from inspector.engine.stages.normalizers import swapping
from inspector.engine.stages.patterns import DEEPSEEK, Pattern
from inspector.engine.text import byte_level, code_points, to_bytes
from inspector.engine.text.characters import CharacterMap, is_whitespace
from inspector.errors import InspectorError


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
    def separates(self) -> bool:
        if self.pattern.name or self.pattern.source == DEEPSEEK:
            return self.keeps_matches
        return self.behavior == Behavior.REMOVED and not self.invert and self.pattern.takes_spaces is True

    @property
    def tolerates(self) -> Cuts:
        if self.separates and self.pattern.name and not self.pattern.name.startswith("whitespace"):
            # The named patterns never look behind, and a word or number ends at the first character
            # of another class just as it does at the end of the text.
            return Cuts.AFTER_WORDS
        passes_over_spaces = self.behavior == Behavior.ISOLATED and self.pattern.takes_spaces is False
        return Cuts.BETWEEN_WORDS if self.separates or passes_over_spaces else Cuts.NOWHERE


@dataclass(frozen=True)
class WhitespaceSplit(Stage):
    def apply(self, pieces: Pieces) -> Pieces:
        return pieces.cut(*pieces.runs(~is_whitespace(pieces.text)))

    def describe(self) -> str:
        return "Split at whitespace, and drop it"

    tolerates = Cuts.BETWEEN_WORDS

    separates = True


@dataclass(frozen=True)
class PrefixSpace(Stage):
    """Starts each piece with a space, so that a first word is encoded like any other."""

    def apply(self, pieces: Pieces) -> Pieces:
        bare = pieces.starts[code_points(pieces.text)[pieces.starts] != ord(" ")]
        return pieces.replaced(bare, bare, [" "])

    def describe(self) -> str:
        return "Add a leading space"

    tolerates = Cuts.BETWEEN_WORDS
    inserts = True


_SPELLED = CharacterMap(lambda character: byte_level.spell(to_bytes(character)))


@dataclass(frozen=True)
class SpellBytes(Stage):
    """Writes each byte as a character. Byte-level BPE needs no such stage: it reads the bytes themselves."""

    def apply(self, pieces: Pieces) -> Pieces:
        return pieces.mapped(_SPELLED)

    def describe(self) -> str:
        return "Spell bytes as characters"


class PrependScheme(StrEnum):
    ALWAYS = "always"
    FIRST = "first"
    NEVER = "never"


def _with_dropped_spaces(pieces: Pieces, wanting: Mask) -> Pieces:
    """Give these pieces back the space that was dropped just before them, so that their spans cover it."""
    places, matches = pieces.starts - 1, pieces.matches
    free = (
        wanting & (places >= np.append(0, pieces.ends[:-1])) & (code_points(pieces.text)[places] == ord(" "))
    )
    origins = pieces.all_origins()
    # It must be a character of its own, and not the end of an added token.
    taken = np.append(0, matches.spans[:, 1])[np.searchsorted(matches.positions, places, side="right")]
    free &= (origins[places, 0] >= taken) & (origins[places, 1] <= origins[pieces.starts, 0])
    return pieces.cut(pieces.starts - free, pieces.ends)


@dataclass(frozen=True)
class Metaspace(Stage):
    replacement: str = "▁"
    prepend_scheme: PrependScheme = PrependScheme.ALWAYS
    split: bool = True

    def __post_init__(self) -> None:
        check_one_character(self.replacement)

    def _lacking_prefix(self, pieces: Pieces) -> Mask:
        firsts = code_points(pieces.text)[pieces.starts]
        lacking: Mask = (firsts != ord(" ")) & (firsts != ord(self.replacement))
        if self.prepend_scheme == PrependScheme.FIRST:
            lacking &= (pieces.original_spans(pieces.starts, pieces.ends)[:, 0] == 0) & (not pieces.continued)
        return lacking & (self.prepend_scheme != PrependScheme.NEVER)

    def apply(self, pieces: Pieces) -> Pieces:
        pieces = _with_dropped_spaces(pieces, self._lacking_prefix(pieces))
        bare = pieces.starts[self._lacking_prefix(pieces)]
        pieces = pieces.replaced(bare, bare, [self.replacement]).mapped(swapping(" ", self.replacement))
        if not self.split:
            return pieces
        return pieces.cut_at(
            np.flatnonzero((code_points(pieces.text) == ord(self.replacement)) & pieces.inside())
        )

    def describe(self) -> str:
        where = {"always": ", put one in front", "first": ", put one at the very start", "never": ""}
        split = ", split before each" * self.split
        return f"Write spaces as {text_label(self.replacement)}{where[self.prepend_scheme]}{split}"

    @property
    def separates(self) -> bool:
        return self.split

    @property
    def space_mark(self) -> str:
        return self.replacement.strip(" ")

    @property
    def inserts(self) -> bool:
        return self.prepend_scheme != PrependScheme.NEVER

    @property
    def knows_the_start(self) -> bool:
        return self.prepend_scheme == PrependScheme.FIRST

    tolerates = Cuts.BETWEEN_WORDS


def check_one_character(text: str) -> None:
    if len(text) != 1:
        raise InspectorError(f"{quoted(text)} must be a single character. Mend the file.")

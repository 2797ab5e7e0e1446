"""Pre-tokenizers cut text into the pieces that no token crosses.

Where tokenizer.json has the same pre-tokenizer, the class and its fields have the names that it uses.
"""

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
    """Cut the pieces at these delimiters, which are in order and lie in them."""
    match behavior:
        case Behavior.REMOVED:
            return pieces.between(starts, ends)
        case Behavior.MERGED_WITH_PREVIOUS:
            return pieces.cut_at(ends)
        case Behavior.MERGED_WITH_NEXT:
            return pieces.cut_at(starts)
        case Behavior.CONTIGUOUS:
            starts, ends = _joined_where_touching(starts, ends)
    return pieces.cut_at(np.stack((starts, ends), axis=1).ravel())


def _joined_where_touching(starts: Indices, ends: Indices) -> tuple[Indices, Indices]:
    if not len(starts):
        return starts, ends
    has_gap = starts[1:] != ends[:-1]
    return starts[np.append(True, has_gap)], ends[np.append(has_gap, True)]


@dataclass(frozen=True)
class Split(Stage):
    """The pre-tokenizer that cuts by a pattern. By default each match is a piece, and so is the text between."""

    pattern: Pattern
    behavior: Behavior = Behavior.ISOLATED
    invert: bool = False  # The delimiters are what lies between the matches.

    @property
    def keeps_matches(self) -> bool:
        """Whether each match becomes a piece of its own."""
        return self.behavior == Behavior.ISOLATED or (self.behavior == Behavior.REMOVED and self.invert)

    def apply(self, pieces: Pieces) -> Pieces:
        starts, ends = self.pattern.find(pieces.text, pieces.starts, pieces.ends)
        if self.keeps_matches and (self.pattern.name or self.behavior == Behavior.REMOVED):
            # No text between the matches is kept: it is removed, or a named pattern has left none.
            return pieces.cut(starts, ends)
        if self.invert and self.behavior in (Behavior.MERGED_WITH_PREVIOUS, Behavior.MERGED_WITH_NEXT):
            # A gap that joins the match before it leaves the cuts at the matches' starts, and the reverse.
            return pieces.cut_at(starts if self.behavior == Behavior.MERGED_WITH_PREVIOUS else ends)
        return split_at(pieces, starts, ends, self.behavior)

    def describe(self) -> str:
        pattern = f"the {self.pattern.name} pattern" if self.pattern.name else self.pattern.source
        if self.keeps_matches:
            return f"Split by {pattern}"
        inverted = ", inverted" if self.invert else ""
        return f"Split by {pattern} ({self.behavior}{inverted})"

    @property
    def separates(self) -> bool:
        if self.pattern.is_loose:
            return self.behavior == Behavior.ISOLATED
        if self.pattern.name or self.pattern.source == DEEPSEEK:
            return self.keeps_matches
        return self.behavior == Behavior.REMOVED and not self.invert and self.pattern.class_has_space is True

    @property
    def tolerates(self) -> Cuts:
        if self.separates and self.pattern.is_loose:
            return Cuts.BETWEEN_PHRASES  # A match ends or starts at each, whatever lies on the other side.
        if self.separates and self.pattern.name and not self.pattern.name.startswith("whitespace"):
            # The named patterns never look behind, and a word or number ends at the first character
            # of another class just as it does at the end of the text.
            return Cuts.AFTER_WORDS
        passes_over_spaces = self.behavior == Behavior.ISOLATED and self.pattern.class_has_space is False
        return Cuts.BETWEEN_WORDS if self.separates or passes_over_spaces else Cuts.NOWHERE


@dataclass(frozen=True)
class WhitespaceSplit(Stage):
    """The pre-tokenizer whose pieces are what whitespace separates."""

    tolerates = Cuts.BETWEEN_WORDS
    separates = True

    def apply(self, pieces: Pieces) -> Pieces:
        return pieces.cut(*pieces.runs(~is_whitespace(pieces.text)))

    def describe(self) -> str:
        return "Split at whitespace, and drop it"


@dataclass(frozen=True)
class PrefixSpace(Stage):
    """The stage that starts each piece with a space, so that a first word is encoded like any other."""

    tolerates = Cuts.BETWEEN_WORDS
    inserts = True

    def apply(self, pieces: Pieces) -> Pieces:
        bare = pieces.starts[code_points(pieces.text)[pieces.starts] != ord(" ")]
        return pieces.replaced(bare, bare, [" "])

    def describe(self) -> str:
        return "Add a leading space"


_SPELLED = CharacterMap(lambda character: byte_level.spell(to_bytes(character)))


@dataclass(frozen=True)
class SpellBytes(Stage):
    """The stage that writes each byte as a character. Byte-level BPE needs none: it reads the bytes themselves."""

    def apply(self, pieces: Pieces) -> Pieces:
        return pieces.mapped(_SPELLED)

    def describe(self) -> str:
        return "Spell bytes as characters"


class PrependScheme(StrEnum):
    """Which pieces Metaspace puts a mark in front of: all, only the one that starts the text, or none."""

    ALWAYS = "always"
    FIRST = "first"
    NEVER = "never"


def _with_dropped_spaces(pieces: Pieces, wanted: Mask) -> Pieces:
    """Give these pieces back the space that was dropped just before them, so that their spans cover it."""
    places = pieces.starts - 1
    is_dropped = places >= np.append(0, pieces.ends[:-1])
    is_space = code_points(pieces.text)[places] == ord(" ")

    # It must be a character of its own in the original, and not the end of an added token.
    origins = pieces.all_origins()
    matches = pieces.matches
    last_match_ends = np.append(0, matches.spans[:, 1])[
        np.searchsorted(matches.positions, places, side="right")
    ]
    is_unmatched = origins[places, 0] >= last_match_ends
    is_own_character = origins[places, 1] <= origins[pieces.starts, 0]

    regains = wanted & is_dropped & is_space & is_unmatched & is_own_character
    return pieces.cut(np.where(regains, places, pieces.starts), pieces.ends)


@dataclass(frozen=True)
class Metaspace(Stage):
    """The pre-tokenizer that writes spaces as a mark, as SentencePiece does, and can start a piece at each."""

    replacement: str = "▁"
    prepend_scheme: PrependScheme = PrependScheme.ALWAYS
    split: bool = True
    tolerates = Cuts.BETWEEN_WORDS

    def __post_init__(self) -> None:
        check_one_character(self.replacement)

    def _lacking_prefix(self, pieces: Pieces) -> Mask:
        """Return which pieces should start with a mark, and have neither one nor a space there."""
        only_first = self.prepend_scheme == PrependScheme.FIRST
        if self.prepend_scheme == PrependScheme.NEVER or (only_first and pieces.continued):
            return np.zeros(len(pieces), bool)
        first_codes = code_points(pieces.text)[pieces.starts]
        lacking: Mask = (first_codes != ord(" ")) & (first_codes != ord(self.replacement))
        if only_first:
            lacking &= self._starts_the_text(pieces)
        return lacking

    def _starts_the_text(self, pieces: Pieces) -> Mask:
        is_at_start: Mask = pieces.original_spans(pieces.starts, pieces.ends)[:, 0] == 0
        return is_at_start

    def apply(self, pieces: Pieces) -> Pieces:
        pieces = _with_dropped_spaces(pieces, self._lacking_prefix(pieces))
        bare = pieces.starts[self._lacking_prefix(pieces)]
        pieces = pieces.replaced(bare, bare, [self.replacement])
        pieces = pieces.mapped(swapping(" ", self.replacement))
        if not self.split:
            return pieces
        marks = np.flatnonzero((code_points(pieces.text) == ord(self.replacement)) & pieces.inside())
        return pieces.cut_at(marks)

    def describe(self) -> str:
        steps = [f"Write spaces as {text_label(self.replacement)}"]
        if self.prepend_scheme == PrependScheme.ALWAYS:
            steps.append("put one in front")
        elif self.prepend_scheme == PrependScheme.FIRST:
            steps.append("put one at the very start")
        if self.split:
            steps.append("split before each")
        return ", ".join(steps)

    @property
    def separates(self) -> bool:
        return self.split

    @property
    def space_mark(self) -> str:
        return "" if self.replacement == " " else self.replacement

    @property
    def inserts(self) -> bool:
        return self.prepend_scheme != PrependScheme.NEVER

    @property
    def knows_the_start(self) -> bool:
        return self.prepend_scheme == PrependScheme.FIRST


def check_one_character(text: str) -> None:
    if len(text) != 1:
        raise InspectorError(f"{quoted(text)} must be a single character. Mend the file.")

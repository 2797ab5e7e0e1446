"""Pre-tokenizers cut text into the pieces that no token crosses."""

from dataclasses import dataclass

import numpy as np

from inspector.engine.patterns import Pattern
from inspector.engine.pieces import Pieces
from inspector.engine.stages import Cuts, Stage


@dataclass(frozen=True)
class Split(Stage):
    """Each match is a piece, and so is the text between matches."""

    pattern: Pattern

    def apply(self, pieces: Pieces) -> Pieces:
        starts, ends = self.pattern.find(pieces.text, pieces.starts, pieces.ends)
        if self.pattern.name:  # These match every character.
            return pieces.cut(starts, ends)
        return pieces.cut_at(np.stack((starts, ends), axis=1).ravel())

    def describe(self) -> str:
        return (
            f"Split by the {self.pattern.name} pattern"
            if self.pattern.name
            else f"Split by {self.pattern.source}"
        )

    @property
    def tolerates(self) -> Cuts:
        # The named patterns never look behind, and a word or number ends at the first character
        # of another class just as it does at the end of the text.
        return Cuts.AFTER_WORDS if self.pattern.name else Cuts.NOWHERE

    @property
    def separates(self) -> bool:
        return True


@dataclass(frozen=True)
class PrefixSpace(Stage):
    """Starts each piece with a space, so that a first word is encoded like any other."""

    def apply(self, pieces: Pieces) -> Pieces:
        return pieces.edited(
            (start, start, " ") for start in pieces.starts.tolist() if pieces.text[start] != " "
        )

    def describe(self) -> str:
        return "Add a leading space"

    @property
    def tolerates(self) -> Cuts:
        return Cuts.BETWEEN_WORDS

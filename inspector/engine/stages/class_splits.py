"""The pre-tokenizers that cut by the class of each character rather than by a pattern."""

from bisect import bisect_right
from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from inspector.display import text_label
from inspector.engine.arrays import Bytes, Mask, concatenated_ranges
from inspector.engine.pieces import Pieces
from inspector.engine.stages.base import Cuts, Stage
from inspector.engine.stages.pre_tokenizers import Behavior, WhitespaceSplit, check_one_character, split_at
from inspector.engine.text import code_points
from inspector.engine.text.characters import CharacterTable, listed, reference_tables
from inspector.errors import InspectorError


def _split_at_each(pieces: Pieces, mask: Mask | Bytes, behavior: Behavior) -> Pieces:
    places = np.flatnonzero((mask != 0) & pieces.inside())
    return split_at(pieces, places, places + 1, behavior)


@dataclass(frozen=True)
class CharDelimiterSplit(Stage):
    delimiter: str

    def __post_init__(self) -> None:
        check_one_character(self.delimiter)

    def apply(self, pieces: Pieces) -> Pieces:
        return _split_at_each(pieces, code_points(pieces.text) == ord(self.delimiter), Behavior.REMOVED)

    def describe(self) -> str:
        return f"Split at {text_label(self.delimiter)}, and drop it"


@dataclass(frozen=True)
class Punctuation(Stage):
    behavior: Behavior = Behavior.ISOLATED

    def apply(self, pieces: Pieces) -> Pieces:
        return _split_at_each(pieces, listed("punctuation")(code_points(pieces.text)), self.behavior)

    def describe(self) -> str:
        return f"Split at punctuation ({self.behavior})"

    tolerates = Cuts.BETWEEN_WORDS


@dataclass(frozen=True)
class Digits(Stage):
    individual_digits: bool = False

    def apply(self, pieces: Pieces) -> Pieces:
        behavior = Behavior.ISOLATED if self.individual_digits else Behavior.CONTIGUOUS
        return _split_at_each(pieces, listed("digit")(code_points(pieces.text)), behavior)

    def describe(self) -> str:
        return "Split off each digit" if self.individual_digits else "Split off runs of digits"

    tolerates = Cuts.BETWEEN_WORDS


class BertPreTokenizer(WhitespaceSplit):
    def apply(self, pieces: Pieces) -> Pieces:
        return Punctuation().apply(super().apply(pieces))

    def describe(self) -> str:
        return "Split at whitespace and drop it, and split off punctuation"


class Whitespace(WhitespaceSplit):
    def apply(self, pieces: Pieces) -> Pieces:
        return _split_at_each(
            super().apply(pieces), listed("word")(code_points(pieces.text)), Behavior.CONTIGUOUS
        )

    def describe(self) -> str:
        return "Split into runs of word characters and runs of symbols, and drop whitespace"


def _script_number(character: str) -> int:
    changes = reference_tables()["scripts"]
    return int(changes[bisect_right(changes, ord(character), key=itemgetter(0)) - 1][1])


_scripts = CharacterTable(_script_number)


@dataclass(frozen=True)
class UnicodeScripts(Stage):
    """Characters of no script, such as the space, join the piece before them. With none, they are dropped."""

    def apply(self, pieces: Pieces) -> Pieces:
        scripts = _scripts(code_points(pieces.text))
        starts, ends = pieces.runs(scripts == 0)
        leading = np.isin(starts, pieces.starts)
        pieces = pieces.between(starts[leading], ends[leading])
        places = np.flatnonzero((scripts != 0) & pieces.inside())
        return pieces.cut_at(places[1:][scripts[places[1:]] != scripts[places[:-1]]])

    def describe(self) -> str:
        return "Split where the script changes"


@dataclass(frozen=True)
class FixedLength(Stage):
    length: int = 5

    def __post_init__(self) -> None:
        if not 0 < self.length < 2**31:
            raise InspectorError(f"A length of {self.length} makes no pieces. Mend the file.")

    def apply(self, pieces: Pieces) -> Pieces:
        counts = (pieces.ends - pieces.starts) // self.length
        return pieces.cut_at(
            np.repeat(pieces.starts, counts) + self.length * concatenated_ranges(np.ones_like(counts), counts)
        )

    def describe(self) -> str:
        return f"Split every {self.length} characters"

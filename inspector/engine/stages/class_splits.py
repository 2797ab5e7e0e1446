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

_NO_SCRIPT = 0
_MAX_FIXED_LENGTH = 2**31 - 1


def _split_at_each(pieces: Pieces, mask: Mask | Bytes, behavior: Behavior) -> Pieces:
    """Treat each marked character as a delimiter."""
    places = np.flatnonzero((mask != 0) & pieces.inside())
    return split_at(pieces, places, places + 1, behavior)


@dataclass(frozen=True)
class CharDelimiterSplit(Stage):
    """The pre-tokenizer whose pieces are what one given character separates."""

    delimiter: str

    def __post_init__(self) -> None:
        check_one_character(self.delimiter)

    def apply(self, pieces: Pieces) -> Pieces:
        return _split_at_each(pieces, code_points(pieces.text) == ord(self.delimiter), Behavior.REMOVED)

    def describe(self) -> str:
        return f"Split at {text_label(self.delimiter)}, and drop it"


@dataclass(frozen=True)
class Punctuation(Stage):
    """The pre-tokenizer whose delimiters are punctuation characters."""

    behavior: Behavior = Behavior.ISOLATED
    tolerates = Cuts.BETWEEN_WORDS

    def apply(self, pieces: Pieces) -> Pieces:
        return _split_at_each(pieces, listed("punctuation")(code_points(pieces.text)), self.behavior)

    def describe(self) -> str:
        return f"Split at punctuation ({self.behavior})"


@dataclass(frozen=True)
class Digits(Stage):
    """The pre-tokenizer that keeps digits apart from other text, and if asked from each other."""

    individual_digits: bool = False
    tolerates = Cuts.BETWEEN_WORDS

    def apply(self, pieces: Pieces) -> Pieces:
        behavior = Behavior.ISOLATED if self.individual_digits else Behavior.CONTIGUOUS
        return _split_at_each(pieces, listed("digit")(code_points(pieces.text)), behavior)

    def describe(self) -> str:
        return "Split off each digit" if self.individual_digits else "Split off runs of digits"


class BertPreTokenizer(WhitespaceSplit):
    """BERT's pre-tokenizer, whose pieces are words and single punctuation characters."""

    def apply(self, pieces: Pieces) -> Pieces:
        return Punctuation().apply(super().apply(pieces))

    def describe(self) -> str:
        return "Split at whitespace and drop it, and split off punctuation"


class Whitespace(WhitespaceSplit):
    """The pre-tokenizer whose pieces are runs of word characters and runs of symbols."""

    def apply(self, pieces: Pieces) -> Pieces:
        pieces = super().apply(pieces)
        return _split_at_each(pieces, listed("word")(code_points(pieces.text)), Behavior.CONTIGUOUS)

    def describe(self) -> str:
        return "Split into runs of word characters and runs of symbols, and drop whitespace"


def _script_number(character: str) -> int:
    changes = reference_tables()["scripts"]  # the first code point of each range, and its script's number
    row = bisect_right(changes, ord(character), key=itemgetter(0)) - 1
    _, number = changes[row]
    return int(number)


_scripts = CharacterTable(_script_number)


@dataclass(frozen=True)
class UnicodeScripts(Stage):
    """The pre-tokenizer that cuts where the script changes.

    Characters of no script, such as the space, join the piece before them. With none, they are dropped.
    """

    def apply(self, pieces: Pieces) -> Pieces:
        scripts = _scripts(code_points(pieces.text))
        starts, ends = pieces.runs(scripts == _NO_SCRIPT)
        leading = np.isin(starts, pieces.starts)
        pieces = pieces.between(starts[leading], ends[leading])
        places = np.flatnonzero((scripts != _NO_SCRIPT) & pieces.inside())
        differs_from_last = scripts[places[1:]] != scripts[places[:-1]]
        return pieces.cut_at(places[1:][differs_from_last])

    def describe(self) -> str:
        return "Split where the script changes"


@dataclass(frozen=True)
class FixedLength(Stage):
    """The pre-tokenizer that cuts after every so many characters."""

    length: int = 5

    def __post_init__(self) -> None:
        if not 0 < self.length <= _MAX_FIXED_LENGTH:
            raise InspectorError(f"A length of {self.length} makes no pieces. Mend the file.")

    def apply(self, pieces: Pieces) -> Pieces:
        counts = (pieces.ends - pieces.starts) // self.length
        multiples = concatenated_ranges(np.ones_like(counts), counts)  # 1, 2, 3 … within each piece
        return pieces.cut_at(np.repeat(pieces.starts, counts) + self.length * multiples)

    def describe(self) -> str:
        return f"Split every {self.length} characters"

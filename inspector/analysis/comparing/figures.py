"""The figures that tokenizers are compared by on a corpus."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from inspector.corpus.documents import Reading
from inspector.engine.arrays import Indices
from inspector.errors import InspectorError


@dataclass
class TokenCounts:
    """One tokenizer on one row."""

    tokens: int = 0
    unknown: int = 0
    fallback: int = 0  # tokens like <0xE2>
    partial: int = 0  # any token that holds part of a character
    used: float = 0  # the share of the vocabulary
    failures: int = 0  # documents that decoding does not give back


@dataclass
class CorpusRow:
    """One file or folder: its size, and what each tokenizer made of it."""

    name: str
    bytes: int = 0
    characters: int = 0
    words: int = 0  # In a script without spaces, each character is one.
    unspaced: int = 0  # characters of such scripts
    counts: list[TokenCounts] = field(default_factory=list)  # one for each tokenizer

    @property
    def unit(self) -> str:
        """What fertility is counted per: the character, if most of the text has no spaces."""
        return "character" if 2 * self.unspaced > self.words else "word"


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0


class Cell(NamedTuple):
    """What a figure for one row and one tokenizer is worked out from."""

    row: CorpusRow
    counts: TokenCounts
    base: TokenCounts  # the same tokenizer's, in the row that costs are relative to

    def per_token(self, amount: float) -> float:
        return _ratio(amount, self.counts.tokens)


@dataclass(frozen=True)
class Measure:
    """One kind of figure: a column of the table."""

    key: str  # in JSON and CSV
    title: str
    format: str
    value: Callable[[Cell], float]


MEASURES = (
    Measure("tokens", "Tokens", ",.0f", lambda cell: cell.counts.tokens),
    Measure("bytes_per_token", "Bytes per token", ".2f", lambda cell: cell.per_token(cell.row.bytes)),
    Measure(
        "characters_per_token",
        "Characters per token",
        ".2f",
        lambda cell: cell.per_token(cell.row.characters),
    ),
    Measure("fertility", "Fertility", ".2f", lambda cell: _ratio(cell.counts.tokens, cell.row.words)),
    Measure(
        "relative_cost", "Relative cost", ".2f", lambda cell: _ratio(cell.counts.tokens, cell.base.tokens)
    ),
    Measure("unknown_rate", "Unknown", ".2%", lambda cell: cell.per_token(cell.counts.unknown)),
    Measure("byte_fallback_rate", "Byte fallback", ".2%", lambda cell: cell.per_token(cell.counts.fallback)),
    Measure(
        "partial_character_rate",
        "Parts of characters",
        ".2%",
        lambda cell: cell.per_token(cell.counts.partial),
    ),
    Measure("vocabulary_used", "Vocabulary used", ".2%", lambda cell: cell.counts.used),
    Measure("round_trip_failures", "Round-trip failures", ",.0f", lambda cell: cell.counts.failures),
)


@dataclass(frozen=True)
class Figures:
    """The result of comparing tokenizers on a corpus. A lane is one tokenizer, by its place in `names`."""

    names: list[str]
    rows: list[CorpusRow]
    frequencies: list[Indices]  # for each tokenizer, its tokens' counts from the highest down
    lengths: list[Indices]  # and how many of the tokens had each length in bytes
    reading: Reading

    def base_row(self, name: str | None) -> int:
        """Find the row that costs are relative to. Without a name it is English, or else the first."""
        wanted = {name.lower()} if name else {"en", "eng", "english"}
        for number, row in enumerate(self.rows):
            if row.name.lower() in wanted or Path(row.name).stem.lower() in wanted:
                return number
        if name:
            raise InspectorError(f"There is no row named {name}. Choose one such as {self.rows[0].name}.")
        return 0

    def value(self, measure: Measure, row: int, lane: int, base: int) -> float:
        own = self.rows[row]
        return measure.value(Cell(own, own.counts[lane], self.rows[base].counts[lane]))

    def records(self, base: int) -> Iterator[dict[str, str | float]]:
        """Yield every figure for each row and tokenizer, as JSON and CSV give them."""
        for number, row in enumerate(self.rows):
            for lane, name in enumerate(self.names):
                sizes = {"bytes": row.bytes, "characters": row.characters, "words": row.words}
                values = {measure.key: self.value(measure, number, lane, base) for measure in MEASURES}
                yield {"row": row.name, "tokenizer": name, **sizes, "fertility_per": row.unit, **values}

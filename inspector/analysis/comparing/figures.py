"""The figures that tokenizers are compared by on a corpus."""

from collections.abc import Callable, Iterator, Sequence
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


@dataclass(frozen=True, kw_only=True)
class Measure:
    """One kind of figure: a column of the table."""

    key: str  # in JSON and CSV
    title: str
    unit: str  # an axis's title. {word} stands for the row's unit, and {base} for the base row's name.
    format: str
    value: Callable[[Cell], float]


FERTILITY = Measure(
    key="fertility",
    title="Fertility",
    unit="tokens per {word}",
    format=".2f",
    value=lambda cell: _ratio(cell.counts.tokens, cell.row.words),
)
MEASURES = (
    Measure(
        key="tokens",
        title="Tokens",
        unit="tokens",
        format=",.0f",
        value=lambda cell: cell.counts.tokens,
    ),
    Measure(
        key="bytes_per_token",
        title="Bytes per token",
        unit="bytes per token",
        format=".2f",
        value=lambda cell: cell.per_token(cell.row.bytes),
    ),
    Measure(
        key="characters_per_token",
        title="Characters per token",
        unit="characters per token",
        format=".2f",
        value=lambda cell: cell.per_token(cell.row.characters),
    ),
    FERTILITY,
    Measure(
        key="relative_cost",
        title="Relative cost",
        unit="tokens, relative to {base}",
        format=".2f",
        value=lambda cell: _ratio(cell.counts.tokens, cell.base.tokens),
    ),
    Measure(
        key="unknown_rate",
        title="Unknown",
        unit="share of tokens",
        format=".2%",
        value=lambda cell: cell.per_token(cell.counts.unknown),
    ),
    Measure(
        key="byte_fallback_rate",
        title="Byte fallback",
        unit="share of tokens",
        format=".2%",
        value=lambda cell: cell.per_token(cell.counts.fallback),
    ),
    Measure(
        key="partial_character_rate",
        title="Parts of characters",
        unit="share of tokens",
        format=".2%",
        value=lambda cell: cell.per_token(cell.counts.partial),
    ),
    Measure(
        key="vocabulary_used",
        title="Vocabulary used",
        unit="share of the vocabulary",
        format=".2%",
        value=lambda cell: cell.counts.used,
    ),
    Measure(
        key="round_trip_failures",
        title="Round-trip failures",
        unit="documents",
        format=",.0f",
        value=lambda cell: cell.counts.failures,
    ),
)
COST_FORMAT = ",.6f"


def cost_of(tokens: int, price: float) -> float:
    """Return what tokens cost at a price for a million of them."""
    return tokens * price / 1_000_000


def measures_at(price: float | None) -> tuple[Measure, ...]:
    """Return the measures, with the cost among them if there is a price."""
    if price is None:
        return MEASURES
    cost = Measure(
        key="cost",
        title="Cost",
        unit=f"cost at {price:,.10g} per million tokens",
        format=COST_FORMAT,
        value=lambda cell: cost_of(cell.counts.tokens, price),
    )
    return (*MEASURES, cost)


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

    def records(self, base: int, measures: Sequence[Measure] = MEASURES) -> Iterator[dict[str, str | float]]:
        """Yield every figure for each row and tokenizer, as JSON and CSV give them."""
        for number, row in enumerate(self.rows):
            for lane, name in enumerate(self.names):
                sizes = {"bytes": row.bytes, "characters": row.characters, "words": row.words}
                values = {measure.key: self.value(measure, number, lane, base) for measure in measures}
                yield {"row": row.name, "tokenizer": name, **sizes, "fertility_per": row.unit, **values}

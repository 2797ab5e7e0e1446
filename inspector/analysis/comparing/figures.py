"""The figures that tokenizers are compared by on a corpus."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from inspector.analysis.export import csv_lines, spreadsheet_text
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
    name: str
    bytes: int = 0
    characters: int = 0
    words: int = 0  # In a script without spaces, each character is one.
    unspaced: int = 0
    tallies: list[TokenCounts] = field(default_factory=list)

    @property
    def unit(self) -> str:
        return "character" if 2 * self.unspaced > self.words else "word"


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0


@dataclass(frozen=True)
class Measure:
    key: str
    title: str
    format: str
    value: Callable[
        [CorpusRow, TokenCounts, TokenCounts], float
    ]  # from the row, a tally in it, and the same tokenizer's in the base row


MEASURES = (
    Measure("tokens", "Tokens", ",.0f", lambda _, own, __: own.tokens),
    Measure("bytes_per_token", "Bytes per token", ".2f", lambda row, own, _: _ratio(row.bytes, own.tokens)),
    Measure(
        "characters_per_token",
        "Characters per token",
        ".2f",
        lambda row, own, _: _ratio(row.characters, own.tokens),
    ),
    Measure("fertility", "Fertility", ".2f", lambda row, own, _: _ratio(own.tokens, row.words)),
    Measure("relative_cost", "Relative cost", ".2f", lambda _, own, base: _ratio(own.tokens, base.tokens)),
    Measure("unknown_rate", "Unknown", ".2%", lambda _, own, __: _ratio(own.unknown, own.tokens)),
    Measure(
        "byte_fallback_rate", "Byte fallback", ".2%", lambda _, own, __: _ratio(own.fallback, own.tokens)
    ),
    Measure(
        "partial_character_rate",
        "Parts of characters",
        ".2%",
        lambda _, own, __: _ratio(own.partial, own.tokens),
    ),
    Measure("vocabulary_used", "Vocabulary used", ".2%", lambda _, own, __: own.used),
    Measure("round_trip_failures", "Round-trip failures", ",.0f", lambda _, own, __: own.failures),
)


@dataclass(frozen=True)
class Figures:
    names: list[str]
    rows: list[CorpusRow]
    frequencies: list[Indices]  # for each tokenizer, its tokens' counts from the highest down
    lengths: list[Indices]  # and how many of the tokens had each length in bytes
    reading: Reading

    def base_row(self, name: str | None) -> int:
        """Find the row that costs are relative to. Without a name it is English, or else the first."""
        stems = [(row.name.lower(), Path(row.name).stem.lower()) for row in self.rows]
        wanted = {name.lower()} if name else {"en", "eng", "english"}
        found = next((number for number, each in enumerate(stems) if wanted & set(each)), None)
        if name and found is None:
            raise InspectorError(f"There is no row named {name}. Choose one such as {self.rows[0].name}.")
        return found or 0

    def value(self, measure: Measure, row: int, lane: int, base: int) -> float:
        return measure.value(self.rows[row], self.rows[row].tallies[lane], self.rows[base].tallies[lane])

    def records(self, base: int) -> Iterator[dict[str, str | float]]:
        for number, row in enumerate(self.rows):
            for lane, name in enumerate(self.names):
                sizes = {"bytes": row.bytes, "characters": row.characters, "words": row.words}
                values = {measure.key: self.value(measure, number, lane, base) for measure in MEASURES}
                yield {"row": row.name, "tokenizer": name, **sizes, "fertility_per": row.unit, **values}


def as_csv(records: Sequence[dict[str, str | float]]) -> bytes:
    cells = (
        [spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in each.values()]
        for each in records
    )
    return ("\ufeff" + csv_lines([records[0], *cells])).encode("utf-8", "backslashreplace")

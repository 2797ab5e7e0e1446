"""The measures of a tokenizer on a file or folder. An audit and a comparison both read this one table."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

from inspector.analysis.auditing.rows import RENYI_ORDER, CorpusRow


class Better(Enum):
    """Which way a measure is good. The value turns it into a score of which more is better."""

    HIGHER = 1
    LOWER = -1


@dataclass(frozen=True, kw_only=True)
class Measure:
    """One kind of figure: a column of the table."""

    key: str  # in JSON and CSV
    title: str
    meaning: str
    unit: str  # an axis's title. {word} stands for the row's unit, and {base} for the base row's name.
    format: str
    better: Better = Better.LOWER
    # From a row, and the one that costs are relative to. It is NaN where the row has nothing to measure.
    value: Callable[[CorpusRow, CorpusRow], float]

    def text(self, value: float | None) -> str:
        return "–" if value is None or math.isnan(value) else format(value, self.format)


def _ratio(part: float, whole: float, otherwise: float = 0) -> float:
    return part / whole if whole else otherwise


TOKENS = Measure(
    key="tokens",
    title="Tokens",
    meaning="How many tokens the text takes",
    unit="tokens",
    format=",.0f",
    value=lambda row, _: row.tokens,
)
BYTES_PER_TOKEN = Measure(
    key="bytes_per_token",
    title="Bytes per token",
    meaning="Bytes of UTF-8 for each token",
    unit="bytes per token",
    format=".2f",
    better=Better.HIGHER,
    value=lambda row, _: _ratio(row.bytes, row.tokens),
)
FERTILITY = Measure(
    key="fertility",
    title="Fertility",
    meaning="Tokens per word. In a script without spaces, each character is a word",
    unit="tokens per {word}",
    format=".2f",
    value=lambda row, _: _ratio(row.tokens, row.words),
)
LOST_SHARE = Measure(
    key="lost_share",
    title="Lost",
    meaning="The share of characters that became the unknown token or were dropped. A loss flatters the other figures",
    unit="share of characters",
    format=".2%",
    value=lambda row, _: row.lost_share,
)
SINGLE_TOKEN_WORDS = Measure(
    key="single_token_words",
    title="Single-token words",
    meaning="The share of words that are one token, and not the unknown one",
    unit="share of {word}s",
    format=".1%",
    better=Better.HIGHER,
    value=lambda row, _: _ratio(row.single_token_words, row.words, math.nan),
)
RENYI_EFFICIENCY = Measure(
    key="renyi_efficiency",
    title="Rényi efficiency",
    meaning=f"How evenly the tokens that occur are used, from 0 to 1: their Rényi entropy of order {RENYI_ORDER}, "
    "over the most that it could be",
    unit=f"efficiency (order {RENYI_ORDER})",
    format=".3f",
    better=Better.HIGHER,
    value=lambda row, _: row.renyi_efficiency,
)
SPLIT_CHARACTERS = Measure(
    key="split_characters",
    title="Split characters",
    meaning="Of the characters of several bytes, the share that are divided between tokens",
    unit="share of multi-byte characters",
    format=".1%",
    value=lambda row, _: _ratio(row.split_characters, row.multibyte_characters, math.nan),
)
DIGIT_ALIGNMENT = Measure(
    key="digit_alignment",
    title="Digit alignment",
    meaning="How nearly numbers are cut into threes from the right, from 0 to 1: the mean F1 of their cuts",
    unit="mean F1",
    format=".2f",
    better=Better.HIGHER,
    value=lambda row, _: row.digit_alignment,
)
MEASURES = (
    TOKENS,
    BYTES_PER_TOKEN,
    Measure(
        key="characters_per_token",
        title="Characters per token",
        meaning="Code points for each token",
        unit="characters per token",
        format=".2f",
        better=Better.HIGHER,
        value=lambda row, _: _ratio(row.characters, row.tokens),
    ),
    FERTILITY,
    Measure(
        key="relative_cost",
        title="Relative cost",
        meaning="Tokens, as a multiple of those of the base row. It is for translations of one text",
        unit="tokens, relative to {base}",
        format=".2f",
        value=lambda row, base: _ratio(row.tokens, base.tokens),
    ),
    Measure(
        key="unknown_rate",
        title="Unknown",
        meaning="The share of tokens that are the unknown token",
        unit="share of tokens",
        format=".2%",
        value=lambda row, _: _ratio(row.unknown_tokens, row.tokens),
    ),
    Measure(
        key="byte_fallback_rate",
        title="Byte fallback",
        meaning="The share of tokens that are bytes such as <0xE2>",
        unit="share of tokens",
        format=".2%",
        value=lambda row, _: _ratio(row.fallback_tokens, row.tokens),
    ),
    Measure(
        key="partial_character_rate",
        title="Parts of characters",
        meaning="The share of tokens that hold part of a character",
        unit="share of tokens",
        format=".2%",
        value=lambda row, _: _ratio(row.partial_tokens, row.tokens),
    ),
    Measure(
        key="vocabulary_used",
        title="Vocabulary used",
        meaning="The share of the vocabulary that occurs at least once",
        unit="share of the vocabulary",
        format=".2%",
        better=Better.HIGHER,
        value=lambda row, _: row.vocabulary_used,
    ),
    Measure(
        key="round_trip_failures",
        title="Round-trip failures",
        meaning="How many documents decoding does not give back byte for byte",
        unit="documents",
        format=",.0f",
        value=lambda row, _: row.failures,
    ),
    LOST_SHARE,
    SINGLE_TOKEN_WORDS,
    RENYI_EFFICIENCY,
    SPLIT_CHARACTERS,
    DIGIT_ALIGNMENT,
)
# Those that an audit shows first.
MAIN_MEASURES = (
    TOKENS,
    LOST_SHARE,
    FERTILITY,
    BYTES_PER_TOKEN,
    SINGLE_TOKEN_WORDS,
    RENYI_EFFICIENCY,
    SPLIT_CHARACTERS,
    DIGIT_ALIGNMENT,
)

"""The different words of a corpus, each with how often it occurs and how many tokens that takes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Any, NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from inspector.analysis.auditing.string_sums import add_up, sums
from inspector.engine.arrays import Indices, indices
from inspector.engine.text.strings import Strings

LONGEST_WORD_BYTES = 100  # What is longer is an address or encoded data, and would only fill the table.
MAX_WORDS = 2_000_000
_DECODED_AT_ONCE = 5000
_OF_LETTERS = regex.compile(r"\p{P}?\p{L}[\p{L}\p{M}\N{ZWNJ}\N{ZWJ}]*\p{P}?")


class WordCost(NamedTuple):
    """A word, with its tokens summed over all its occurrences, since they can depend on what is beside it."""

    word: str
    occurrences: int
    tokens: int

    @property
    def tokens_each(self) -> float:
        return self.tokens / self.occurrences

    @property
    def extra_tokens(self) -> int:
        """How many tokens would be saved if it were one."""
        return self.tokens - self.occurrences


@dataclass(frozen=True, kw_only=True, eq=False)
class WordTable:
    """Every word of at most `longest` bytes, with exact counts.

    When there are more than `MAX_WORDS`, all those of the greatest length go. Unlike dropping the rarest,
    that gives the same table however the corpus was divided: a part never has to drop a length that the
    whole could keep.
    """

    words: Strings
    occurrences: Indices
    tokens: Indices
    longest: int = LONGEST_WORD_BYTES

    @classmethod
    def empty(cls) -> "WordTable":
        return cls(words=Strings.of([]), occurrences=indices(), tokens=indices())

    @classmethod
    def of(cls, words: Strings, tokens: Indices, weights: Indices) -> "WordTable":
        """Count the words of a text, given the tokens of each and how many times it counts."""
        distinct, places = words.distinct()
        table = cls(words=distinct, occurrences=sums(places, weights), tokens=sums(places, tokens * weights))
        return table._within(LONGEST_WORD_BYTES)

    @classmethod
    def total(cls, tables: Sequence["WordTable"]) -> "WordTable":
        words, (occurrences, tokens) = add_up(
            [table.words for table in tables],
            [table.occurrences for table in tables],
            [table.tokens for table in tables],
        )
        table = cls(words=words, occurrences=occurrences, tokens=tokens)
        return table._within(min(table.longest for table in tables))

    def _within(self, longest: int) -> "WordTable":
        """`Strings.distinct` puts the short words first, so those that stay are the first ones."""
        lengths = self.words.lengths
        if len(lengths) > MAX_WORDS:
            longest = min(longest, int(lengths[MAX_WORDS]) - 1)
        kept = slice(np.count_nonzero(lengths <= longest))
        return WordTable(
            words=self.words[kept],
            occurrences=self.occurrences[kept],
            tokens=self.tokens[kept],
            longest=longest,
        )

    def __len__(self) -> int:
        return len(self.words)

    def _by(self, scores: NDArray[Any]) -> Iterator[WordCost]:
        """Yield the words that are split, from the highest score down. Of equals, the commonest come first."""
        split = np.flatnonzero(self.tokens > self.occurrences)
        order = split[np.lexsort((-self.occurrences[split], -scores[split]))]

        def scored() -> Iterator[tuple[float, WordCost]]:
            for first in range(0, len(order), _DECODED_AT_ONCE):
                rows = order[first : first + _DECODED_AT_ONCE]
                words = self.words[rows].packed().tolist()
                costs = map(WordCost, words, self.occurrences[rows].tolist(), self.tokens[rows].tolist())
                yield from zip(scores[rows].tolist(), costs, strict=True)

        # The table's own order depends on how the corpus was divided, so it must not break ties.
        for _, equals in groupby(scored(), key=lambda each: (each[0], each[1].occurrences)):
            yield from sorted(cost for _, cost in equals)

    def costliest(self, count: int) -> list[WordCost]:
        """Return the words that would save the most tokens if each were one."""
        return list(islice(self._by(self.tokens - self.occurrences), count))

    def worst(self, count: int) -> list[WordCost]:
        """Return the words of letters that take the most tokens. Code and rules of dashes would crowd them out."""
        ranked = self._by(self.tokens / self.occurrences)
        return list(islice((each for each in ranked if _OF_LETTERS.fullmatch(each.word)), count))

"""The different words of a corpus, each with how often it occurs and how many tokens that takes."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from inspector.analysis.auditing.string_sums import add_up, sums
from inspector.engine.arrays import Indices, Mask, indices, offsets
from inspector.engine.text.characters import CharacterTable
from inspector.engine.text.strings import Strings

LONGEST_WORD_BYTES = 100  # What is longer is an address or encoded data, and would only fill the table.
MAX_WORDS = 2_000_000
_BYTES_AT_ONCE = 1 << 19
_LETTER = regex.compile(r"[\p{L}\p{M}\N{ZWNJ}\N{ZWJ}]")
_is_letter = CharacterTable(lambda character: bool(_LETTER.match(character)))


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

    def _highest(self, rows: Indices, scores: NDArray[Any], count: int) -> list[WordCost]:
        """Return the words in these rows that have the highest scores. Of equals, the commonest come first."""
        if len(rows) > count:
            rows = rows[scores[rows] >= np.partition(scores[rows], -count)[-count]]
        words = self.words[rows].packed().tolist()
        costs = map(WordCost, words, self.occurrences[rows].tolist(), self.tokens[rows].tolist())
        # The table's own order depends on how the corpus was divided, so the words themselves break ties.
        scored = zip(scores[rows].tolist(), costs, strict=True)
        ranked = heapq.nsmallest(
            count, scored, key=lambda each: (-each[0], -each[1].occurrences, each[1].word)
        )
        return [cost for _, cost in ranked]

    def costliest(self, count: int) -> list[WordCost]:
        """Return the words that would save the most tokens if each were one."""
        extra = self.tokens - self.occurrences
        return self._highest(np.flatnonzero(extra > 0), extra, count)

    def worst(self, count: int) -> list[WordCost]:
        """Return the words of letters that take the most tokens. Code and rules of dashes would crowd them out."""
        if not len(self):
            return []
        is_of_letters = np.concatenate(
            [_are_of_letters(batch) for batch in self.words.batches(_BYTES_AT_ONCE)]
        )
        rows = np.flatnonzero(is_of_letters & (self.tokens > self.occurrences))
        return self._highest(rows, self.tokens / self.occurrences, count)


def _are_of_letters(words: Strings) -> Mask:
    """Say which words have letters and nothing else, but perhaps for a sign at either end."""
    codes, lengths = words.characters()
    firsts = offsets(lengths)
    is_letter = _is_letter(codes).view(bool)
    has_letter = np.logical_or.reduceat(is_letter, firsts)
    is_letter[firsts] = True
    is_letter[firsts + lengths - 1] = True
    are_of_letters: Mask = has_letter & np.logical_and.reduceat(is_letter, firsts)
    return are_of_letters

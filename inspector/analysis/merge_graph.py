"""How tokens are built from merges, and where in a text each merge fires.

No merge ever crosses the edge of a finished token, so a token is built by the same merges in any
text as on its own. What fired in a text therefore follows from its tokens alone.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from inspector.engine.arrays import Indices, Spans, concatenated_ranges, indices, offsets
from inspector.engine.encoding import Encoding
from inspector.engine.models.bpe.merge_table import MergeTable
from inspector.engine.models.bpe.model import Bpe
from inspector.engine.pipeline import Pipeline


class MergeGraph:
    """Every token's tree of merges. For a model without merges, no token has one."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.vocabulary = pipeline.vocabulary
        model = pipeline.model
        self.table = model.table if isinstance(model, Bpe) else MergeTable(indices(), indices(), indices())
        self._winning_rules: dict[int, int] = {}  # by token, for those that several rules make

    @cached_property
    def first_rules(self) -> Indices:
        """For each token, the first rule that makes it, or -1."""
        rules = np.full(len(self.vocabulary.spellings), -1)
        # Of several writes to one place the last stays, so the rules are written backwards.
        rules[self.table.results[::-1]] = np.arange(len(self.table))[::-1]
        return rules

    @cached_property
    def _rule_counts(self) -> Indices:
        """For each token, how many rules make it."""
        return np.bincount(self.table.results, minlength=len(self.vocabulary.spellings))

    def parts(self, rule: int) -> tuple[int, int]:
        """Return the IDs of the two tokens that a rule joins."""
        return int(self.table.lefts[rule]), int(self.table.rights[rule])

    def made_by(self, token_id: int) -> int | None:
        """Return the rule that makes this token. Where several could, it is the one that does."""
        rule_count = self._rule_counts[token_id]
        if rule_count == 0:
            return None
        if rule_count == 1:
            return int(self.first_rules[token_id])
        if token_id not in self._winning_rules:
            self._winning_rules[token_id] = self._winning_rule(token_id)
        return self._winning_rules[token_id]

    def _winning_rule(self, token_id: int) -> int:
        """Merge the token's own symbols to see which rule finishes it. If none does, return its first rule."""
        fired: list[int] = []
        merged = self.table.merge(self._base_symbols(token_id), lambda rule, _place: fired.append(rule))
        if fired and merged[0] == token_id:
            return fired[-1]
        return int(self.first_rules[token_id])

    def _base_symbols(self, token_id: int) -> list[int]:
        spelling = self.vocabulary.spelling
        symbols = []
        waiting = [token_id]
        while waiting:
            token = waiting.pop()
            rule = self.first_rules[token]
            parts = self.parts(rule) if rule >= 0 else ()
            # Tokens that share an ID can be their own parts; real parts are always shorter.
            if parts and all(len(spelling(part)) < len(spelling(token)) for part in parts):
                waiting += reversed(parts)
            else:
                symbols.append(token)
        return symbols

    def built_on(self, token_id: int) -> Indices:
        """Return the rules that have this token as a part."""
        return np.flatnonzero((self.table.lefts == token_id) | (self.table.rights == token_id))

    def _trees(self, token_ids: Iterable[int]) -> list[tuple[int, int]]:
        """Return (token, rule) for these tokens and all their parts, shortest first."""
        rules: dict[int, int | None] = {}
        waiting = [token for token in token_ids if token not in self.vocabulary.added]
        while waiting:
            token = waiting.pop()
            if token in rules:
                continue
            rule = self.made_by(token)
            rules[token] = rule
            if rule is not None:
                waiting += self.parts(rule)
        made = [(token, rule) for token, rule in rules.items() if rule is not None]
        return sorted(made, key=lambda pair: len(self.vocabulary.spelling(pair[0])))

    def fires(self, uses: Indices) -> Indices:
        """Return how often each rule fires, given how often each token is in the text."""
        times_made = uses.tolist()
        fires = np.zeros(len(self.table), np.int64)
        # The longest go first, so that a token's count is complete before it is passed on to its parts.
        for token, rule in reversed(self._trees(np.flatnonzero(uses).tolist())):
            fires[rule] = times_made[token]
            for part in self.parts(rule):
                times_made[part] += times_made[token]
        return fires

    def places(self, wanted: int, encoding: Encoding) -> Spans:
        """Return the ranges of the text where a rule fires."""
        used = np.flatnonzero(np.bincount(encoding.ids)).tolist()
        length = len(self.vocabulary.bytes_of(int(self.table.results[wanted])))
        counts = np.zeros(len(self.vocabulary.spellings), np.intp)
        ranges = []
        for token, byte_starts in sorted(self._byte_starts(wanted, used).items()):
            if byte_starts and token not in self.vocabulary.added:
                ranges += _ranges_from_the_end(self.vocabulary.bytes_of(token), byte_starts, length)
                counts[token] = len(byte_starts)

        # Copy each token's ranges to every place where the token is in the text.
        rows = concatenated_ranges(offsets(counts)[encoding.ids], counts[encoding.ids])
        spans = np.repeat(encoding.spans, counts[encoding.ids], axis=0)
        token_starts, token_ends = spans[:, :1], spans[:, 1:]
        found: Spans = np.maximum(token_ends + indices(ranges).reshape(-1, 2)[rows], token_starts)
        return found

    def _byte_starts(self, wanted: int, token_ids: Iterable[int]) -> dict[int, list[int]]:
        """For these tokens and their parts, return the byte offsets at which a rule fires inside each."""
        starts: defaultdict[int, list[int]] = defaultdict(list)
        for token, rule in self._trees(token_ids):
            if rule == wanted:
                starts[token] = [0]
                continue
            left, right = self.parts(rule)
            shift = len(self.vocabulary.bytes_of(left)) if starts[right] else 0
            starts[token] = starts[left] + [shift + start for start in starts[right]]
        return starts


def _ranges_from_the_end(data: bytes, byte_starts: Iterable[int], length: int) -> list[tuple[int, int]]:
    """Turn ranges of a token's bytes into ranges of characters, as negative offsets from its end.

    Counting from the end also suits a token that starts with a space that the text does not have.
    """
    character_at = _character_of_each_byte(data)
    character_count = character_at[-1]
    ranges = []
    for first_byte in byte_starts:
        last_byte = max(first_byte + length - 1, first_byte)
        start = character_at[first_byte] - character_count
        end = character_at[last_byte] + 1 - character_count
        ranges.append((start, min(end, 0)))
    return ranges


def _character_of_each_byte(data: bytes) -> list[int]:
    """Number the characters of a token, which may start and end in the middle of one. The last is their count."""
    # In UTF-8 every byte starts a character, except those of the form 10xxxxxx.
    starts_character = (np.frombuffer(data + b" ", np.uint8) & 0b1100_0000) != 0b1000_0000
    numbers: list[int] = (np.cumsum(starts_character) - starts_character[0]).tolist()
    return numbers

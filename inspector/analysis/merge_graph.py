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
    def __init__(self, pipeline: Pipeline) -> None:
        self.vocabulary = pipeline.vocabulary
        model = pipeline.model
        self.table = model.table if isinstance(model, Bpe) else MergeTable(indices(), indices(), indices())
        self._settled: dict[int, int] = {}

    @cached_property
    def first_rules(self) -> Indices:
        """For each token, the first rule that makes it, or -1."""
        rules = np.full(len(self.vocabulary.spellings), -1)
        rules[self.table.results[::-1]] = np.arange(len(self.table))[::-1]
        return rules

    @cached_property
    def _rule_counts(self) -> Indices:
        return np.bincount(self.table.results, minlength=len(self.vocabulary.spellings))

    def parts(self, rule: int) -> tuple[int, int]:
        return int(self.table.lefts[rule]), int(self.table.rights[rule])

    def made_by(self, token_id: int) -> int | None:
        """Return the rule that makes this token. Where several could, it is the one that does."""
        rules, counts = self.first_rules, self._rule_counts
        if counts[token_id] < 2:
            return int(rules[token_id]) if counts[token_id] else None
        if token_id not in self._settled:
            fired: list[int] = []
            whole = (
                self.table.merge(self._base_symbols(token_id), lambda rule, _: fired.append(rule))[0]
                == token_id
            )
            self._settled[token_id] = fired[-1] if whole and fired else int(rules[token_id])
        return self._settled[token_id]

    def _base_symbols(self, token_id: int) -> list[int]:
        rules, spelling = self.first_rules, self.vocabulary.spelling
        symbols, waiting = [], [token_id]
        while waiting:
            token = waiting.pop()
            parts = self.parts(rules[token]) if rules[token] >= 0 else ()
            # Tokens that share an ID can be their own parts; real parts are always shorter.
            if parts and all(len(spelling(part)) < len(spelling(token)) for part in parts):
                waiting += parts[::-1]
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
            if (token := waiting.pop()) not in rules:
                rules[token] = rule = self.made_by(token)
                waiting += () if rule is None else self.parts(rule)
        made = [(token, rule) for token, rule in rules.items() if rule is not None]
        return sorted(made, key=lambda pair: len(self.vocabulary.spelling(pair[0])))

    def fires(self, uses: Indices) -> Indices:
        """Return how often each rule fires, given how often each token is in the text."""
        made, fires = uses.tolist(), np.zeros(len(self.table), np.int64)
        for token, rule in reversed(self._trees(np.flatnonzero(uses).tolist())):
            fires[rule] = made[token]
            for part in self.parts(rule):
                made[part] += made[token]
        return fires

    def places(self, wanted: int, encoding: Encoding) -> Spans:
        """Return the ranges of the text where a rule fires."""
        inside: defaultdict[int, list[int]] = defaultdict(list)  # byte offsets in each token
        for token, rule in self._trees(np.flatnonzero(np.bincount(encoding.ids)).tolist()):
            left, right = self.parts(rule)
            shift = len(self.vocabulary.bytes_of(left)) if inside[right] else 0
            inside[token] = [0] if rule == wanted else inside[left] + [shift + at for at in inside[right]]
        length = len(self.vocabulary.bytes_of(int(self.table.results[wanted])))
        counts, ranges = np.zeros(len(self.vocabulary.spellings), np.intp), []
        for token in sorted(
            token for token in inside if inside[token] and token not in self.vocabulary.added
        ):
            characters = _character_of_each_byte(self.vocabulary.bytes_of(token))
            ends = ((at, max(at + length - 1, at)) for at in inside[token])
            ranges += [
                (characters[a] - characters[-1], min(characters[b] + 1 - characters[-1], 0)) for a, b in ends
            ]
            counts[token] = len(inside[token])
        rows = concatenated_ranges(offsets(counts)[encoding.ids], counts[encoding.ids])
        spans = np.repeat(encoding.spans, counts[encoding.ids], axis=0)
        # Counting from a token's end also suits one that starts with a space that the text does not have.
        found: Spans = np.maximum(spans[:, 1:] + indices(ranges).reshape(-1, 2)[rows], spans[:, :1])
        return found


def _character_of_each_byte(data: bytes) -> list[int]:
    """Number the characters of a token, which may start and end in the middle of one. The last is their count."""
    leads = np.frombuffer(data + b" ", np.uint8) & 0xC0 != 0x80
    numbers: list[int] = (np.cumsum(leads) - leads[0]).tolist()
    return numbers

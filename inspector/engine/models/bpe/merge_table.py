"""The merge rules by ID, with the look-ups that the plain and the vectorised encoders need."""

from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property
from heapq import heapify, heappop, heappush

import numpy as np

from inspector.engine.arrays import Indices, Mask
from inspector.engine.arrays.pair_table import ABSENT, PairTable

NO_RULE = ABSENT
# A pair's key is left * _STRIDE + right. The stride is above any ID, so that keys are distinct. It is odd
# because a dict goes by a key's low bits, and those must depend on both IDs.
_STRIDE = 16_777_619


class MergeTable:
    """BPE's merges in the order of their rank: rule `r` joins `lefts[r]` and `rights[r]` into `results[r]`."""

    def __init__(self, lefts: Indices, rights: Indices, results: Indices, ties: Sequence[int] = ()) -> None:
        """With `ties`, each rule has the priority of the rule that it names there."""
        self.lefts = lefts
        self.rights = rights
        self.results = results
        self.limit = len(results)  # Rules from here on are switched off.
        self._priorities = ties or range(len(results))
        self._ties = np.array([*ties, NO_RULE], np.int32) if ties else None

    def __len__(self) -> int:
        return len(self.results)

    @cached_property
    def rule_of(self) -> dict[int, int]:
        """The rule for each pair's key. Where a pair is listed twice the later one counts, as in `tokenizers`."""
        keys = self.lefts.astype(np.int64) * _STRIDE + self.rights
        return {key: rule for rule, key in enumerate(keys.tolist())}

    def rule_for(self, left: int, right: int) -> int:
        """Return the rule that joins these two, or `limit` if there is none."""
        return min(self.rule_of.get(left * _STRIDE + right, self.limit), self.limit)

    @cached_property
    def _results(self) -> list[int]:
        """`results` as a list, which is quicker to index one at a time."""
        results: list[int] = self.results.tolist()
        return results

    def merge(
        self,
        symbols: Sequence[int],
        record: Callable[[int, int], None] | None = None,
        skip: Callable[[], bool] | None = None,
    ) -> list[int]:
        """Apply the lowest rule at its leftmost place until none applies.

        Each token is left at the place of its first symbol, and -1 at the places that it took over.
        `record` is told the rule and the place of each merge. `skip` can pass one over until the next is made.
        """
        rule_of = self.rule_of
        results = self._results
        priority = self._priorities
        ids = [*symbols, -1]  # No rule has -1 as a part, so the last symbol needs no special case.
        # The places that still hold a token form a doubly linked list.
        following = list(range(1, len(ids) + 1))
        preceding = list(range(-1, len(ids)))
        found = (rule_of.get(ids[place] * _STRIDE + ids[place + 1]) for place in range(len(symbols)))
        queue = [(priority[rule], place, rule) for place, rule in enumerate(found) if rule is not None]
        heapify(queue)
        skipped: list[tuple[int, int, int]] = []
        while queue:
            _, place, rule = heappop(queue)
            right = following[place]
            if rule >= self.limit or rule_of.get(ids[place] * _STRIDE + ids[right]) != rule:
                continue  # It is switched off, or an earlier merge took one of its parts.
            if skip and skip():
                skipped.append((priority[rule], place, rule))
                continue
            while skipped:
                heappush(queue, skipped.pop())
            ids[place] = results[rule]
            ids[right] = -1
            following[place] = following[right]
            preceding[following[right]] = place
            if record:
                record(rule, place)
            for left in (preceding[place], place):
                if left >= 0:
                    new_rule = rule_of.get(ids[left] * _STRIDE + ids[following[left]])
                    if new_rule is not None:
                        heappush(queue, (priority[new_rule], left, new_rule))
        return ids[:-1]

    @cached_property
    def pairs(self) -> PairTable:
        """The rule for each pair, for whole arrays at once."""
        return PairTable(self.lefts, self.rights, np.arange(len(self)))

    def rules_for(self, lefts: Indices, rights: Indices) -> Indices:
        """Return the rule that joins each pair, or NO_RULE."""
        rules = self.pairs.get(lefts, rights)
        return rules if self.limit == len(self) else np.where(rules < self.limit, rules, NO_RULE)

    def first(self, count: int) -> "MergeTable":
        """Return a table in which only the first rules apply."""
        # What is cached before the copy is made is shared with it, and need not be built for every count.
        _ = self.rule_of, self.pairs, self.out_of_order, self._results
        table = copy(self)
        table.limit = count
        return table

    def priorities(self, rules: Indices) -> Indices:
        """Return each rule's priority, of which the lowest goes first. That of NO_RULE is NO_RULE."""
        return rules if self._ties is None else self._ties.take(rules, mode="clip")

    @cached_property
    def out_of_order(self) -> Mask:
        """Which rules make a token that an earlier rule uses, or tie with another. Trainers write neither."""
        highest_id = max(ids.max(initial=0) for ids in (self.lefts, self.rights, self.results))
        priorities = self.priorities(np.arange(len(self)))
        first_use = np.full(highest_id + 1, NO_RULE)
        np.minimum.at(first_use, self.lefts, priorities)
        np.minimum.at(first_use, self.rights, priorities)
        used_earlier: Mask = first_use[self.results] <= priorities
        tied: Mask = np.bincount(priorities)[priorities] > 1
        return used_earlier | tied

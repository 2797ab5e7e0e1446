"""The merge rules by ID, with the look-ups that the plain and the vectorised encoders need."""

from collections.abc import Callable, Sequence
from functools import cached_property
from heapq import heapify, heappop, heappush

import numpy as np

from inspector.engine.arrays import Indices, Mask

NO_RULE = np.iinfo(np.int32).max

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def pair_keys(lefts: Indices, rights: Indices) -> Indices:
    """Return one number for each pair, which sorts as the pairs do."""
    return lefts.astype(np.int64) << 32 | rights


class MergeTable:
    """Rule `r` joins `lefts[r]` and `rights[r]` into `results[r]`. The lowest rule goes first."""

    def __init__(self, lefts: Indices, rights: Indices, results: Indices) -> None:
        self.lefts, self.rights, self.results = lefts, rights, results

    def __len__(self) -> int:
        return len(self.results)

    @cached_property
    def rule_of(self) -> dict[int, int]:
        """The rule for each pair's key. Where a pair is listed twice the later one counts, as in `tokenizers`."""
        return dict(zip(pair_keys(self.lefts, self.rights).tolist(), range(len(self)), strict=True))

    @cached_property
    def _results(self) -> list[int]:
        results: list[int] = self.results.tolist()
        return results

    def merge(self, symbols: Sequence[int], record: Callable[[int, int], None] | None = None) -> list[int]:
        """Apply the lowest rule at its leftmost place until none applies.

        Each token is left at the place of its first symbol, and -1 at the places that it took over.
        `record` is told the rule and the place of each merge.
        """
        rule_of, results = self.rule_of, self._results
        ids = [*symbols, -1]
        following, preceding = list(range(1, len(ids) + 1)), list(range(-1, len(ids)))
        queue = [
            (rule_of[key], i) for i in range(len(symbols)) if (key := ids[i] << 32 | ids[i + 1]) in rule_of
        ]
        heapify(queue)
        while queue:
            rule, place = heappop(queue)
            right = following[place]
            if rule_of.get(ids[place] << 32 | ids[right]) != rule:
                continue  # An earlier merge took one of its parts.
            ids[place], ids[right] = results[rule], -1
            following[place] = following[right]
            preceding[following[right]] = place
            if record:
                record(rule, place)
            for left in (preceding[place], place):
                if left >= 0 and (key := ids[left] << 32 | ids[following[left]]) in rule_of:
                    heappush(queue, (rule_of[key], left))
        return ids[:-1]

    @cached_property
    def _slots(self) -> tuple[Indices, Indices, np.uint64]:
        """An open-addressed table of keys and rules, and the shift that turns a hash into a slot."""
        keys, from_end = np.unique(pair_keys(self.lefts, self.rights)[::-1], return_index=True)
        rules = len(self) - 1 - from_end
        bits = (4 * len(keys) + 1).bit_length()
        shift = np.uint64(64 - bits)
        homes = _home_slots(keys, shift)
        order = np.argsort(homes)
        # In order of their home slots, each key lands at home or just after the key before it.
        count = np.arange(len(keys))
        slots = np.maximum.accumulate(homes[order] - count) + count
        size = max(1 << bits, slots.max(initial=0) + 1) + 1
        slot_keys, slot_rules = np.full(size, -1, np.int64), np.full(size, NO_RULE, np.int32)
        slot_keys[slots], slot_rules[slots] = keys[order], rules[order]
        return slot_keys, slot_rules, shift

    def rules_for(self, lefts: Indices, rights: Indices) -> Indices:
        """Return the rule for each pair, or NO_RULE."""
        slot_keys, slot_rules, shift = self._slots
        keys = pair_keys(lefts, rights)
        slots = _home_slots(keys, shift)
        found = slot_keys[slots]
        pending = np.flatnonzero((found != keys) & (found >= 0))
        while len(pending):
            slots[pending] += 1
            found = slot_keys[slots[pending]]
            pending = pending[(found != keys[pending]) & (found >= 0)]
        return slot_rules[slots]

    @cached_property
    def overtaken(self) -> Mask:
        """Which rules make a token that an earlier rule uses. Trainers never write such a list."""
        first_use = np.full(
            max(a.max(initial=0) for a in (self.lefts, self.rights, self.results)) + 1, NO_RULE
        )
        rules = np.arange(len(self))
        np.minimum.at(first_use, self.lefts, rules)
        np.minimum.at(first_use, self.rights, rules)
        overtaken: Mask = first_use[self.results] <= rules
        return overtaken


def _home_slots(keys: Indices, shift: np.uint64) -> Indices:
    return (keys.view(np.uint64) * _MULTIPLIER >> shift).view(np.int64)

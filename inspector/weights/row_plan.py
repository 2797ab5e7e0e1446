"""The plan that takes each new ID to an old one or to a recipe, and a tensor as that plan will leave it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np

from inspector.engine.arrays import Indices
from inspector.parallel import on_threads
from inspector.weights.number_types import Floats
from inspector.weights.scoring import are_usable
from inspector.weights.tensor import Tensor

NEW = -1  # in place of an old ID


@dataclass(frozen=True, kw_only=True, eq=False)
class RowPlan:
    """Where each token's row comes from. "Old" means as the checkpoint was opened, however many edits ago."""

    old_ids: Indices  # by new ID
    old_size: int
    # The rows that start afresh, each with the old IDs of the pieces that its text had.
    started: Mapping[int, tuple[int, ...]] = field(default_factory=dict)
    is_renumbered: bool = False

    @classmethod
    def unchanged(cls, size: int) -> "RowPlan":
        return cls(old_ids=np.arange(size), old_size=size)

    def _in_old_ids(self, pieces: Sequence[int]) -> tuple[int, ...]:
        """A piece that was itself started stands for its own pieces."""
        groups = (self.started.get(piece, (int(self.old_ids[piece]),)) for piece in pieces)
        return tuple(old_id for group in groups for old_id in group if old_id != NEW)

    def starting(self, pieces: Mapping[int, Sequence[int]], size: int) -> "RowPlan":
        """Start these IDs from their pieces. The vocabulary had `size` IDs, and any after those are new tokens."""
        old_ids = np.full(max([size, *(token_id + 1 for token_id in pieces)]), NEW)
        known = min(size, len(self.old_ids))
        old_ids[:known] = self.old_ids[:known]
        started = {token_id: self._in_old_ids(its_pieces) for token_id, its_pieces in pieces.items()}
        earlier = {token_id: old for token_id, old in self.started.items() if token_id < size}
        return replace(self, old_ids=old_ids, started=earlier | started)

    def keeping(self, ids: Indices) -> "RowPlan":
        """Keep only these IDs, which are in order, and number them from 0."""
        new_id_of = {token_id: new_id for new_id, token_id in enumerate(ids.tolist())}
        started = {new_id_of[each]: pieces for each, pieces in self.started.items() if each in new_id_of}
        return replace(self, old_ids=self.old_ids[ids], started=started, is_renumbered=True)

    def new_id_of(self) -> dict[int, int]:
        """Return the new ID of each old token that is left."""
        return {old: new for new, old in enumerate(self.old_ids.tolist()) if old != NEW}

    def source_rows(self, rows: int) -> Indices:
        """Return for each row of a table the row that it is copied from, given how many the table has now.

        A padded table is never shrunk for an added token: its spare rows are used first, and the rest stay.
        """
        spare = np.arange(len(self.old_ids), 0 if self.is_renumbered else rows)
        sources = np.concatenate([self.old_ids, spare])
        sources[list(self.started)] = NEW
        sources[sources >= rows] = NEW
        return sources


@lru_cache(maxsize=8)
def _mean_row(tensor: Tensor, token_count: int, _changed_at: int) -> Floats:
    """Spare rows, and those that are zero or damaged, are no example of what a row should be."""

    def sum_and_count(block: tuple[int, int]) -> tuple[Floats, int]:
        start, stop = block
        rows = tensor.read(start, stop)[: max(token_count - start, 0)]
        # A bias has one value for a row, which may well be zero.
        is_usable = are_usable(rows) if tensor.width > 1 else np.isfinite(rows[:, 0])
        usable = rows if is_usable.all() else rows[is_usable]
        return usable.sum(axis=0), len(usable)

    total = np.zeros(tensor.width)
    count = 0
    for block_sum, block_count in on_threads(sum_and_count, list(tensor.block_ranges())):
        total += block_sum
        count += block_count
    return (total / max(count, 1)).astype(np.float32)


@dataclass(frozen=True, kw_only=True)
class PlannedTensor(Tensor):
    """A tensor with a row for each token, as a plan will leave it. Kept rows are copied as bytes.

    A new input row is the mean of its pieces. A new output row is the mean row, which gives the token next to no
    probability. One of zeros would give it nearly all, since the logits of a trained model lie far below zero.
    """

    source: Tensor
    plan: RowPlan
    is_input: bool

    @classmethod
    def of(cls, source: Tensor, plan: RowPlan, *, is_input: bool) -> "PlannedTensor":
        return cls(
            name=source.name,
            path=source.path,
            start=source.start,
            shape=(len(plan.source_rows(source.rows)), *source.shape[1:]),
            type_name=source.type_name,
            source=source,
            plan=plan,
            is_input=is_input,
        )

    @cached_property
    def _source_rows(self) -> Indices:
        return self.plan.source_rows(self.source.rows)

    def refuse_unless_whole(self) -> None:
        self.source.refuse_unless_whole()

    def stored_rows(self, start: int, stop: int) -> bytes:
        sources = self._source_rows[start:stop]
        has_not_moved = np.array_equal(sources, np.arange(start, stop))
        if has_not_moved:
            return self.source.stored_rows(start, stop)
        stored = np.empty((len(sources), self.row_bytes), np.uint8)
        # After a pruning, the kept rows are spread over many blocks, which are read one at a time.
        blocks = sources // self.source.block_rows
        for block in np.unique(blocks[sources != NEW]).tolist():
            places = np.flatnonzero(blocks == block)
            first = int(sources[places].min())
            data = self.source.stored_rows(first, int(sources[places].max()) + 1)
            stored[places] = np.frombuffer(data, np.uint8).reshape(-1, self.row_bytes)[
                sources[places] - first
            ]
        for place in np.flatnonzero(sources == NEW).tolist():
            stored[place] = np.frombuffer(self.number_type.encode(self._new_row(start + place)), np.uint8)
        return stored.tobytes()

    def _new_row(self, token_id: int) -> Floats:
        pieces = self.plan.started.get(token_id, ()) if self.is_input else ()
        rows = self.source.take(piece for piece in pieces if piece < self.source.rows)
        usable = rows[are_usable(rows)]
        if len(usable):
            mean: Floats = usable.mean(axis=0)
            return mean
        return _mean_row(self.source, self.plan.old_size, self.source.changed_at)

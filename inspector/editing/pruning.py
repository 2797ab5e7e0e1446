"""The order in which tokens are best taken out of a vocabulary, given how often a corpus uses each."""

import heapq
from dataclasses import dataclass

import numpy as np

from inspector.analysis.merge_graph import MergeGraph
from inspector.checkpoint import file_names as names
from inspector.checkpoint.whole import Checkpoint
from inspector.checks.files import config_of
from inspector.editing import id_keys
from inspector.editing.surgery import KeepTokens
from inspector.engine.arrays import Indices, Mask, indices
from inspector.engine.vocabulary import Kind
from inspector.errors import InspectorError
from inspector.progress import Progress, Work

_TOKENS_BETWEEN_REPORTS = 5000


@dataclass(frozen=True, kw_only=True, eq=False)
class PruningOrder:
    """Every token that can go, the most dispensable first. Any number of the first ones can go together."""

    ids: Indices  # all of the vocabulary's
    removed: Indices
    # How many tokens the corpus grows by with each removal. It is exact for BPE, and an estimate for the others.
    costs: Indices

    @property
    def smallest_size(self) -> int:
        return len(self.ids) - len(self.removed)

    @property
    def used_size(self) -> int:
        """The size that keeps all that the corpus uses."""
        costly = np.flatnonzero(self.costs)
        return len(self.ids) - int(costly[0] if len(costly) else len(self.costs))

    def tokens_added(self, size: int) -> int:
        return int(self.costs[: len(self.ids) - size].sum())

    def edit(self, size: int | None = None) -> KeepTokens:
        """With no size, it keeps what the corpus uses."""
        size = self.used_size if size is None else size
        if not self.smallest_size <= size <= len(self.ids):
            raise InspectorError(
                f"The size must be from {self.smallest_size:,}, which keeps the special tokens and the base "
                f"alphabet, to the present {len(self.ids):,}. It is {size:,}."
            )
        return KeepTokens(np.setdiff1d(self.ids, self.removed[: len(self.ids) - size]))


def _must_stay(checkpoint: Checkpoint) -> Mask:
    """The added tokens stay, with any that a config names, and the base alphabet."""
    vocabulary = checkpoint.pipeline.vocabulary
    named = {*checkpoint.stop_ids, *checkpoint.definition.post_processor.ids, *vocabulary.added}
    named |= {token_id for role in checkpoint.roles if (token_id := checkpoint.role_id(role)) is not None}
    for name in names.MODEL_CONFIGS:
        named |= id_keys.ids_in(config_of(checkpoint, name))
    stays = np.zeros(len(vocabulary.spellings), bool)
    for token_id in vocabulary.ids.tolist():
        stays[token_id] = token_id in named or vocabulary.kind(token_id) in (
            Kind.BYTE,
            Kind.CHARACTER,
            Kind.UNKNOWN,
        )
    return stays


def pruning_order(checkpoint: Checkpoint, counts: Indices) -> Work[PruningOrder]:
    """`counts` are by ID."""
    yield Progress("Finding the tokens that must stay", 0, 0)
    ids = checkpoint.pipeline.vocabulary.ids
    candidates = ids[~_must_stay(checkpoint)[ids]]
    model = checkpoint.definition.model
    if model.has_merges:
        removed, costs = yield from _leaves_first(MergeGraph(checkpoint.pipeline), candidates, counts)
        return PruningOrder(ids=ids, removed=removed, costs=costs)
    scores = np.zeros(len(counts))
    scores[: len(model.token_scores)] = model.token_scores
    # The rarest go first. Of equals, the least likely does, and then the one with the highest ID.
    removed = candidates[np.lexsort((-candidates, scores[candidates], counts[candidates]))]
    return PruningOrder(ids=ids, removed=removed, costs=counts[removed])


def _leaves_first(graph: MergeGraph, candidates: Indices, counts: Indices) -> Work[tuple[Indices, Indices]]:
    """Remove the rarest token that no other is built from, again and again, so that none becomes unreachable.

    Wherever it stood, its two parts now stand, so they gain its count.
    """
    parts: dict[int, tuple[int, ...]] = {}
    built_on = [0] * len(counts)
    for token_id in graph.vocabulary.ids.tolist():
        if token_id % _TOKENS_BETWEEN_REPORTS == 0:
            yield Progress("Following the merges", token_id, len(counts), "tokens")
        rule = graph.made_by(token_id)
        parts[token_id] = () if rule is None else graph.parts(rule)
        for part in parts[token_id]:
            built_on[part] += 1

    uses = counts.tolist()
    may_go = set(candidates.tolist())
    leaves = [(uses[token_id], -token_id) for token_id in may_go if not built_on[token_id]]
    heapq.heapify(leaves)
    removed: list[int] = []
    costs = []
    while leaves:
        if len(removed) % _TOKENS_BETWEEN_REPORTS == 0:
            yield Progress("Ordering the tokens", len(removed), len(may_go), "tokens")
        count, negated_id = heapq.heappop(leaves)
        removed.append(-negated_id)
        costs.append(count)
        for part in parts[-negated_id]:
            uses[part] += count
            built_on[part] -= 1
            if not built_on[part] and part in may_go:
                heapq.heappush(leaves, (uses[part], -part))
    return indices(removed), indices(costs)

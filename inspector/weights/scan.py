"""Going through the tables for rows that look untrained, zero, damaged or repeated."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b

import numpy as np

from inspector.engine.arrays import Indices, Mask
from inspector.progress import Progress, Work
from inspector.weights.embeddings import Embeddings
from inspector.weights.number_types import Floats
from inspector.weights.scoring import Scorer, scorer_for

# The two bands, as shares of the median score. For GPT-2, 24 of the 26 ordinary tokens in the first are
# among those that Land and Bartolo verified by running the model, and 8 of the 40 in the second.
PROBABLE_SHARE = 0.375
POSSIBLE_SHARE = 0.7
_MOST_POSSIBLE = 0.02  # of the vocabulary, which is how many the authors go on to verify
# They fold three 32-bit numbers into one key. A collision costs only a comparison.
_KEY_FACTORS = np.array([1, 2**16, 2**32], np.uint64)


@dataclass(frozen=True, kw_only=True, eq=False)
class Scan:
    """What the weights alone show. Only running the model could prove that a token is untrained."""

    method: str
    scores: Floats  # by ID
    order: Indices  # the tokens that have a row, the most suspect first
    zero: Indices  # tokens whose input row is all zeros
    damaged: Indices  # those whose input row has a NaN or an infinity
    duplicates: list[list[int]]  # groups of tokens whose input rows are the same, other than zeros

    @property
    def median(self) -> float:
        return float(self.scores[self.order[len(self.order) // 2]]) if len(self.order) else 0

    @cached_property
    def probable(self) -> Indices:
        return self._under(PROBABLE_SHARE)

    @cached_property
    def possible(self) -> Indices:
        """The second band, which leaves out the first."""
        first = len(self.probable)
        return self._under(POSSIBLE_SHARE)[first : first + round(len(self.order) * _MOST_POSSIBLE)]

    @cached_property
    def suspects(self) -> Mask:
        """Which IDs are in either band."""
        mask = np.zeros(len(self.scores), bool)
        mask[self.probable] = True
        mask[self.possible] = True
        return mask

    def band(self, token_id: int) -> str:
        """Return "probably", "possibly", or nothing for a token that is not suspect."""
        if not (token_id < len(self.scores) and self.suspects[token_id]):
            return ""
        return "probably" if self.scores[token_id] <= PROBABLE_SHARE * self.median else "possibly"

    def _under(self, share: float) -> Indices:
        return self.order[self.scores[self.order] <= share * self.median]


def scan(embeddings: Embeddings) -> Work[Scan]:
    scorer = scorer_for(embeddings.tables, embeddings.vocabulary, embeddings.mean)
    scores = yield from _scores(scorer, embeddings)
    ids = embeddings.vocabulary.ids[embeddings.vocabulary.ids < len(scores)]
    lengths = embeddings.lengths[ids]
    zero = ids[lengths == 0]
    damaged = ids[np.isnan(lengths)]
    scores[zero] = 0
    scores[damaged] = 0
    duplicates = yield from _duplicates(embeddings, ids[lengths > 0])
    return Scan(
        method=scorer.method,
        scores=scores,
        order=ids[np.argsort(scores[ids], kind="stable")],
        zero=zero,
        damaged=damaged,
        duplicates=duplicates,
    )


def _scores(scorer: Scorer, embeddings: Embeddings) -> Work[Floats]:
    if scorer.reference is None:
        return np.nan_to_num(embeddings.lengths)
    tensor = scorer.tensor
    tensor.refuse_unless_whole()
    from_file = ((start, tensor.read(start, stop)) for start, stop in tensor.block_ranges())
    parts = []
    is_input = tensor is embeddings.table
    for start, rows in embeddings.blocks() if is_input else from_file:
        yield Progress("Scoring the rows", start, tensor.rows, "rows")
        known_lengths = embeddings.lengths[start : start + len(rows)] if is_input else None
        parts.append(scorer.scores(rows, known_lengths))
    # The two tables may be padded to different heights.
    return np.concatenate(parts)[: embeddings.table.rows]


def _duplicates(embeddings: Embeddings, ids: Indices) -> Work[list[list[int]]]:
    """Only rows that agree in their length and their edges are read again and compared."""
    bits = np.column_stack([embeddings.lengths[ids], embeddings.edges[ids]]).view(np.uint32)
    keys = bits @ _KEY_FACTORS
    _, groups, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    is_candidate = np.zeros(embeddings.table.rows, bool)
    is_candidate[ids[sizes[groups] > 1]] = True
    table = embeddings.table
    by_content = defaultdict(list)
    for start, stop in table.block_ranges():
        yield Progress("Looking for equal rows", start, table.rows, "rows")
        places = np.flatnonzero(is_candidate[start:stop]).tolist()
        if not places:
            continue
        stored = np.frombuffer(table.stored_rows(start, stop), np.uint8).reshape(stop - start, -1)
        for place in places:
            by_content[blake2b(stored[place], digest_size=16).digest()].append(start + place)
    return [group for group in by_content.values() if len(group) > 1]

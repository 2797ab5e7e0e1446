"""How suspect a token's row is, after Land and Bartolo, "Fishing for Magikarp" (arXiv:2405.05417).

A token that never occurs in training gets no gradient of its own. In the output table, all such rows are pushed
the same way, away from whatever the model predicts. In an input table of its own, weight decay shrinks them.
A low score is suspect.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from inspector.engine.arrays import Mask
from inspector.engine.vocabulary import Vocabulary
from inspector.weights.number_types import Floats
from inspector.weights.tables import Tables
from inspector.weights.tensor import Tensor

_NEVER_IN_UTF_8 = range(0xF5, 0x100)
_UNUSED = re.compile(r"<unused\d+>|\[unused\d+\]")
_MOST_REFERENCE_ROWS = 1000
_SAMPLED_ROWS = 256
_ALIKE_COSINE = 0.999
_LEAST_LOOK_ALIKES = 3
_SMALLEST_DENOMINATOR = 1e-6
# If the rows of unused tokens are not at least this much shorter than most, the table had no weight decay.
_DECAYED_SHARE = 0.7


def lengths(rows: Floats) -> Floats:
    with np.errstate(over="ignore", invalid="ignore"):
        result: Floats = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return result


def are_usable(rows: Floats) -> Mask:
    """Say which rows are neither zero nor damaged."""
    row_lengths = lengths(rows)
    return np.isfinite(row_lengths) & (row_lengths > 0)


@dataclass(frozen=True, kw_only=True)
class Scorer:
    """One method of scoring, for one model."""

    method: str  # in words
    tensor: Tensor  # whose rows are scored
    reference: Floats | None = (
        None  # The score is the cosine distance to this, or with none the row's length.
    )

    plain_share: float  # A row is plainly untrained if its score is under this share of the usual one.

    def scores(self, rows: Floats, known_lengths: Floats | None = None) -> Floats:
        """A zero or a damaged row gets the lowest score, which is 0."""
        row_lengths = lengths(rows) if known_lengths is None else known_lengths
        scores = row_lengths
        if self.reference is not None:
            with np.errstate(over="ignore", invalid="ignore"):
                denominators = row_lengths * np.linalg.norm(self.reference)
                scores = 1 - rows @ self.reference / np.maximum(denominators, _SMALLEST_DENOMINATOR)
        is_usable = np.isfinite(scores) & np.isfinite(row_lengths) & (row_lengths > 0)
        return np.where(is_usable, np.maximum(scores, 0), 0).astype(np.float32)


def sampled_rows(tensor: Tensor, vocabulary: Vocabulary) -> Floats:
    """Return the usable rows of a few tokens from all over the vocabulary, to tell what is usual."""
    ids = vocabulary.ids[vocabulary.ids < tensor.rows]
    places = np.unique(np.linspace(0, len(ids) - 1, min(_SAMPLED_ROWS, len(ids))).astype(int))
    rows = tensor.take(ids[places].tolist())
    return rows[are_usable(rows)]


def _unused_groups(vocabulary: Vocabulary, rows: int) -> dict[str, list[int]]:
    """Return the rows that cannot have occurred in training, by what they are. The surest come first."""
    ids = vocabulary.id_of

    def fallback_id(byte: int) -> int | None:
        return ids.get(f"<0x{byte:02X}>")

    invalid = [fallback_id(byte) for byte in _NEVER_IN_UTF_8]
    if vocabulary.notation.byte_level:
        invalid = [each for byte in _NEVER_IN_UTF_8 for each in vocabulary.with_bytes(bytes([byte]))]
    doubled = [fallback_id(byte) for byte in range(0x21, 0x7F) if chr(byte) in ids]
    reserved = [number for text, number in ids.items() if "unused" in text and _UNUSED.fullmatch(text)]
    groups: dict[str, Iterable[int | None]] = {
        "bytes that no text has": invalid,
        "byte tokens that a character's own token hides": doubled,
        "tokens reserved as unused": reserved,
        "rows that no token has": range(len(vocabulary.spellings), rows)[:_MOST_REFERENCE_ROWS],
    }
    return {
        name: [each for each in group if each is not None and each < rows][:_MOST_REFERENCE_ROWS]
        for name, group in groups.items()
    }


def _unused_rows(tensor: Tensor, vocabulary: Vocabulary) -> tuple[str, Floats]:
    """Return the first group of unused rows that is not all zeros, with its name. It may be empty."""
    for name, ids in _unused_groups(vocabulary, tensor.rows).items():
        rows = tensor.take(ids)
        if (usable := rows[are_usable(rows)]).size:
            return name, usable
    return "added tokens whose rows are nearly alike", _look_alikes(tensor, vocabulary)


def _look_alikes(tensor: Tensor, vocabulary: Vocabulary) -> Floats:
    """Return the largest group of added tokens whose rows point the same way. Training would have parted them."""
    rows = tensor.take([each for each in vocabulary.added if each < tensor.rows][:_MOST_REFERENCE_ROWS])
    rows = rows[are_usable(rows)]
    directions = rows / lengths(rows)[:, None]
    are_alike = directions @ directions.T > _ALIKE_COSINE
    sizes = are_alike.sum(axis=1)
    if sizes.max(initial=0) < _LEAST_LOOK_ALIKES:
        return rows[:0]
    group: Floats = rows[are_alike[sizes.argmax()]]
    return group


def _has_weight_decay(table: Tensor, vocabulary: Vocabulary) -> bool:
    """With no unused rows to tell by, it is taken to have, as most models do."""
    _, unused = _unused_rows(table, vocabulary)
    usual = sampled_rows(table, vocabulary)
    if not (len(unused) and len(usual)):
        return True
    return bool(np.median(lengths(unused)) < _DECAYED_SHARE * np.median(lengths(usual)))


def scorer_for(tables: Tables, vocabulary: Vocabulary, mean_row: Floats | None = None) -> Scorer:
    """Choose the method, reading only a few rows. `mean_row` is the input table's, if it is known."""
    output = tables.input if tables.output is None or tables.are_tied() else tables.output
    if output is not tables.input and _has_weight_decay(tables.input, vocabulary):
        return Scorer(method="the length of the input row", tensor=tables.input, plain_share=0.1)
    name, unused = _unused_rows(output, vocabulary)
    if len(unused):
        method = (
            f"the cosine distance of the output row from the mean of {len(unused):,} unused ones ({name})"
        )
        # Tuning moves a row only a little. SmolLM2's <|im_start|> scores 0.05% of the usual before, and 2% after.
        return Scorer(method=method, tensor=output, reference=unused.mean(axis=0), plain_share=0.005)
    if mean_row is None or output is not tables.input:
        sample = sampled_rows(output, vocabulary)
        mean_row = sample.sum(axis=0) / max(len(sample), 1)
    method = "the cosine distance of the output row from the mean row, since no row is known to be unused"
    # New rows are often started at the mean on purpose, so this proves nothing.
    return Scorer(method=method, tensor=output, reference=mean_row, plain_share=0)

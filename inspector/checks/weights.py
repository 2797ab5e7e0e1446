"""Checks against the model's weights. They read the files' headers and a few rows, so they stay quick."""

from collections.abc import Iterator, Sequence

import numpy as np

from inspector.checkpoint.whole import Checkpoint
from inspector.checks.catalogue import token_case
from inspector.errors import InspectorError
from inspector.findings import Case, Example
from inspector.weights import scoring
from inspector.weights.tables import Tables, UnknownLayout
from inspector.weights.tensor import Tensor
from inspector.weights.weight_files import NoWeights


def against_weights(checkpoint: Checkpoint, prompts: Sequence[str]) -> list[Case]:
    """`prompts` are what the chat template writes for some sample conversations."""
    tables = None
    cases: list[Case] = []
    try:
        tables = checkpoint.find_tables()
        cases += _size_in_config(checkpoint, tables.input)
        cases += _untrained(checkpoint, tables, prompts)
    except (NoWeights, UnknownLayout):  # Most tokenizers come without weights, and that is no fault.
        pass
    except InspectorError as error:
        cases.append(Case.of("weights-unread", str(error)))
    return [*_ids_without_rows(checkpoint, tables), *cases]


def _ids_without_rows(checkpoint: Checkpoint, tables: Tables | None) -> Iterator[Case]:
    vocabulary = checkpoint.pipeline.vocabulary
    if tables:
        rows = tables.input.rows
        more = f", with {rows:,} rows in {tables.input.name}"
    elif rows := checkpoint.embedding_rows or 0:
        more = f", with a vocab_size of {rows:,}"
    else:
        return
    for token_id in vocabulary.ids[vocabulary.ids >= rows].tolist():
        yield token_case("id-beyond-embedding", vocabulary, token_id, more)


def _size_in_config(checkpoint: Checkpoint, table: Tensor) -> Iterator[Case]:
    size = checkpoint.embedding_rows
    if size and size != table.rows:
        text = f"vocab_size is {size:,}, and {table.name} in {table.path.name} has {table.rows:,} rows"
        yield Case("vocab-size-wrong", Example(text))


def _untrained(checkpoint: Checkpoint, tables: Tables, prompts: Sequence[str]) -> Iterator[Case]:
    pipeline = checkpoint.pipeline
    written = {token_id for prompt in prompts for token_id in pipeline.encode(prompt).ids.tolist()}
    rows = min(tensor.rows for tensor in (tables.input, tables.output) if tensor)
    ids = sorted(
        each for each in written | checkpoint.ending_ids if each < rows and each in pipeline.vocabulary
    )
    if not ids or not all(tensor.is_readable for tensor in tables.tensors):
        return
    faults = _plainly_untrained(checkpoint, tables, ids)
    for side, tensor in (("output", tables.output), ("input", tables.input)):
        if tensor:
            faults |= _zero_or_damaged(tensor, side, ids)
    for token_id in sorted(faults):
        use = "the template writes" if token_id in written else "generation stops at"
        yield token_case(
            "untrained-token", pipeline.vocabulary, token_id, f", which {use}: {faults[token_id]}"
        )


def _zero_or_damaged(tensor: Tensor, side: str, ids: list[int]) -> dict[int, str]:
    faults = {}
    for token_id, row in zip(ids, tensor.take(ids), strict=True):
        if not np.isfinite(row).all():
            faults[token_id] = f"its {side} row has a NaN or an infinity"
        elif not row.any():
            faults[token_id] = f"its {side} row is all zeros"
    return faults


def _plainly_untrained(checkpoint: Checkpoint, tables: Tables, ids: list[int]) -> dict[int, str]:
    vocabulary = checkpoint.pipeline.vocabulary
    scorer = scoring.scorer_for(tables, vocabulary)
    sample = scoring.sampled_rows(scorer.tensor, vocabulary)
    if not len(sample):
        return {}
    usual = float(np.median(scorer.scores(sample)))
    scores = scorer.scores(scorer.tensor.take(ids)).tolist()
    return {
        token_id: f"it scores {score:.2g} where {usual:.2g} is usual, by {scorer.method}"
        for token_id, score in zip(ids, scores, strict=True)
        if score < scorer.plain_share * usual
    }

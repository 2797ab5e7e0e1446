"""Rows as arrays, for texts that are already in memory."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inspector.analysis.batching.rows import Batcher
from inspector.corpus.documents import Documents
from inspector.corpus.reading import Corpus
from inspector.engine.arrays import Indices, Mask
from inspector.progress import finish


@dataclass(frozen=True, eq=False)
class Batch:
    """Model input as arrays, with one row for each chunk, each padded text, or each packed row."""

    ids: Indices
    mask: Mask  # false for padding
    starts: Mask  # true where a text or a chunk starts
    chunks: list[tuple[int, int, int]]  # for each chunk: the number of its text, and its start and end there

    @classmethod
    def of(cls, batcher: Batcher, texts: Sequence[str]) -> "Batch":
        documents = finish(Documents.find(Corpus(texts=tuple(texts))))
        batcher = finish(batcher.sized(documents))
        rows = list(batcher.rows(documents))
        shape = len(rows), batcher.plan.length or 0
        origins = (row.chunk for row in rows if row.chunk)
        return cls(
            ids=np.array([row.ids for row in rows], batcher.dtype).reshape(shape),
            mask=np.array([row.mask for row in rows], bool).reshape(shape),
            starts=np.array([row.starts for row in rows], bool).reshape(shape),
            chunks=[(document.number, chunk.start, chunk.end) for document, chunk in origins],
        )

"""The edits that follow from a corpus: pruning to what it uses, and extending by continued training."""

from typing import NamedTuple

import numpy as np

from inspector.analysis.auditing.run import count_corpus
from inspector.checkpoint.whole import Checkpoint
from inspector.corpus.documents import Documents
from inspector.corpus.reading import Corpus
from inspector.editing.edits import Edit
from inspector.editing.pruning import pruning_order
from inspector.editing.surgery import AddMerges
from inspector.engine.arrays import Indices
from inspector.errors import InspectorError
from inspector.progress import Work
from inspector.training import run
from inspector.training.options import Options
from inspector.training.result import TrainingResult


class Proposal(NamedTuple):
    """An edit, and what the user should know of how it came about."""

    edit: Edit
    notes: list[str]


def pruning(checkpoint: Checkpoint, corpus: Corpus, vocab_size: int | None) -> Work[Proposal]:
    """With no size, what the corpus uses is kept. With no corpus, the model's own order of tokens decides."""
    counts: Indices = np.zeros(checkpoint.definition.next_id, np.int64)
    notes = []
    if corpus.names:
        documents = yield from Documents.find(corpus)
        counted = yield from count_corpus(checkpoint.pipeline, documents, list_words=False)
        counts = counted.total.tokens.dense(len(counts))
        notes = [f"Skipped {path}: {reason}." for path, reason in counted.reading.skipped]
    elif vocab_size is None:
        raise InspectorError("Pruning needs a corpus whose tokens to keep, a size, or both.")
    order = yield from pruning_order(checkpoint, counts)
    edit = order.edit(vocab_size)
    if added := order.tokens_added(len(edit.ids)):
        notes.append(f"The corpus will take about {added / counts.sum():.1%} more tokens.")
    return Proposal(edit, notes)


def extension(checkpoint: Checkpoint, corpus: Corpus, new_merges: int) -> Work[Proposal]:
    options = Options(extend=checkpoint, new_merges=new_merges)
    learned = yield from run.recording(run.train_in_steps(corpus, options), TrainingResult(options))
    skipped = [f"Skipped {path}: {reason}." for path, reason in learned.corpus_counts.skipped]
    return Proposal(
        AddMerges.between(checkpoint.definition, learned.definition()), [*learned.notes, *skipped]
    )

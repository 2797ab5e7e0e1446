"""Tokenizers on files: what each makes of every file, or of every folder of one language."""

from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import replace
from typing import TypeVar, cast

from inspector.analysis.auditing.audit import figures_of
from inspector.analysis.auditing.figures import Figures
from inspector.analysis.auditing.run import count_corpus
from inspector.analysis.comparing.on_text import distinct_names
from inspector.checkpoint.whole import Checkpoint
from inspector.corpus.documents import Documents
from inspector.corpus.reading import Corpus
from inspector.progress import Work

T = TypeVar("T")


def _as_one_pass(work: Work[T], number: int, passes: int) -> Work[T]:
    """Report the progress of one pass as that of them all."""
    with closing(work):
        try:
            while True:
                progress = next(work)
                yield replace(
                    progress, phase="Comparing", done=(number * progress.total + progress.done) // passes
                )
        except StopIteration as end:
            return cast(T, end.value)


def figures_for(
    checkpoints: Sequence[Checkpoint],
    corpus: Corpus,
    *,
    by_folder: bool = False,
    executor: Executor | None = None,
) -> Work[Figures]:
    """Measure the tokenizers on a corpus. Each has its own safe cuts, so each reads the files for itself."""
    documents = yield from Documents.find(corpus)
    pipelines = [checkpoint.pipeline for checkpoint in checkpoints]
    counted = []
    for number, pipeline in enumerate(pipelines):
        work = count_corpus(
            pipeline, documents.again(), by_folder=by_folder, list_words=False, executor=executor
        )
        counted.append((yield from _as_one_pass(work, number, len(pipelines))))
    return figures_of(distinct_names(checkpoints), [pipeline.vocabulary for pipeline in pipelines], counted)

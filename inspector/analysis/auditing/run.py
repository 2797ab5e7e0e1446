"""One streamed pass over a corpus: its blocks are counted wherever the executor runs them, and added up here."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from operator import call
from os.path import commonpath
from pathlib import Path

from inspector.analysis.auditing.blocks import batches_of, blocks_of
from inspector.analysis.auditing.counting import BlockCounter, Task
from inspector.analysis.auditing.counts import AuditCounts, RunningTotal
from inspector.analysis.auditing.on_cluster import count_on_cluster
from inspector.analysis.auditing.rows import CorpusRow, RowMaker
from inspector.analysis.auditing.words import WordTable
from inspector.corpus.documents import Document, Documents, Reading
from inspector.corpus.finding import Skipped
from inspector.engine.pipeline import Pipeline
from inspector.parallel import CORES, map_in_order, thread_pool
from inspector.progress import Work

_THREADS = min(CORES, 3)  # Each holds a batch's arrays, and between numpy's calls they take turns at the GIL.


@dataclass(frozen=True, kw_only=True)
class CountedCorpus:
    """One tokenizer on a whole corpus."""

    rows: list[CorpusRow]
    whole: CorpusRow  # all the rows as one
    total: AuditCounts
    reading: Reading


def row_paths(paths: Sequence[Path], by_folder: bool) -> dict[str, list[Path]]:
    """Return the files of each row, which is named by as little of its path as tells it from the others."""
    places = [path.absolute().parent if by_folder else path.absolute() for path in paths]
    one_drive = len({place.anchor for place in places}) == 1
    root = Path(commonpath([place.parent for place in places])) if one_drive else None
    groups: dict[str, list[Path]] = {}
    for path, place in zip(paths, places, strict=True):
        name = place.relative_to(root) if root else place
        groups.setdefault(name.as_posix(), []).append(path)
    return groups


def documents_by_row(
    documents: Documents, paths_by_row: dict[str, list[Path]]
) -> Iterator[tuple[str, Iterable[Document]]]:
    """Yield each row's name and documents. Texts that are in no file make a last row."""
    for name, paths in paths_by_row.items():
        yield name, documents.in_files(paths)
    if texts := documents.corpus.texts:
        yield documents.corpus.names[-1], (Document("", number, [text]) for number, text in enumerate(texts))


class CorpusTotals:
    """Adds up counts that arrive row after row. A finished row keeps only its figures, so many files fit."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._maker = RowMaker(pipeline.vocabulary)
        self._rows: list[CorpusRow] = []
        self._total = RunningTotal(AuditCounts.total)
        self._name = ""  # of the row that is being added up
        self._row_total = RunningTotal(AuditCounts.total)

    def add(self, name: str, counts: AuditCounts) -> None:
        if name != self._name:
            self._finish_row()
            self._name = name
        self._total.add(counts)
        self._row_total.add(replace(counts, word_table=WordTable.empty()))

    def add_words(self, words: WordTable) -> None:
        self._total.add(AuditCounts(word_table=words))

    def _finish_row(self) -> None:
        counts = self._row_total.result()
        if counts.characters.sum():
            self._rows.append(self._maker.row(self._name, counts))
        self._row_total = RunningTotal(AuditCounts.total)

    def result(self, documents: Documents, paths_by_row: dict[str, list[Path]]) -> CountedCorpus:
        self._finish_row()
        if not self._rows:
            raise documents.nothing_found()
        reading = documents.reading
        has_text = {row.name for row in self._rows}
        explained = {skipped.path for skipped in reading.skipped}
        empty = [str(path) for name, paths in paths_by_row.items() if name not in has_text for path in paths]
        skipped = [*reading.skipped, *(Skipped(path, "empty") for path in empty if path not in explained)]
        total = self._total.result()
        return CountedCorpus(
            rows=self._rows,
            whole=self._maker.row("", total),
            total=total,
            reading=reading._replace(skipped=skipped),
        )


def count_corpus(
    pipeline: Pipeline,
    documents: Documents,
    *,
    by_folder: bool = False,
    list_words: bool = True,
    executor: Executor | None = None,
) -> Work[CountedCorpus]:
    """Count a corpus. The result is the same with any executor."""
    paths_by_row = row_paths(list(documents.listing.sizes), by_folder)
    counter = BlockCounter(pipeline, list_words=list_words)
    row_names: deque[str] = deque()  # of the tasks that are under way

    def tasks(pool: Executor) -> Iterator[Task]:
        for name, in_row in documents_by_row(documents, paths_by_row):
            blocks = blocks_of(pipeline.splitter, in_row)
            if executor:  # It may be far away, so each task must need nothing but what is sent with it.
                of_row: Iterable[Task] = (partial(counter, batch) for batch in batches_of(blocks))
            else:
                of_row = counter.tasks(blocks, partial(map_in_order, pool, ahead=_THREADS))
            for task in of_row:
                row_names.append(name)
                yield task

    yield documents.progress("Counting")
    totals = CorpusTotals(pipeline)
    if documents.corpus.scheduler:
        from_cluster = yield from count_on_cluster(pipeline, documents, paths_by_row, list_words=list_words)
        for name, counts in from_cluster.rows:
            totals.add(name, counts)
        totals.add_words(from_cluster.words)
        return totals.result(documents, paths_by_row)
    with (
        nullcontext(executor) if executor else thread_pool(_THREADS) as pool,
        closing(map_in_order(pool, call, tasks(pool), ahead=CORES if executor else _THREADS)) as results,
    ):
        for counts in results:
            totals.add(row_names.popleft(), counts)
            yield documents.progress("Counting")
    return totals.result(documents, paths_by_row)

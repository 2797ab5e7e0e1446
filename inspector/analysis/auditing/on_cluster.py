"""Counting a corpus on a cluster: each worker counts whole shards, and the sums are added up there."""

from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from inspector.analysis.auditing.blocks import blocks_of
from inspector.analysis.auditing.counting import BlockCounter
from inspector.analysis.auditing.counts import AuditCounts, RunningTotal
from inspector.analysis.auditing.words import WordTable
from inspector.cluster.client import connected
from inspector.corpus.documents import Documents, DocumentsReport
from inspector.corpus.finding import Listing
from inspector.corpus.reading import Corpus
from inspector.corpus.shards import Shard, inside_documents, shards_of
from inspector.engine.pipeline import Pipeline
from inspector.progress import Work


@dataclass(frozen=True)
class _Job:
    """What every shard of one audit needs."""

    counter: BlockCounter
    corpus: Corpus
    row_of: dict[str, str]  # by each file's absolute path. The texts that are in no file have an empty one.


@dataclass(frozen=True)
class RowCounts:
    """The counts of some shards in a row."""

    rows: list[tuple[str, AuditCounts]]  # in order, without their words
    words: WordTable
    report: DocumentsReport

    @classmethod
    def total(cls, parts: list["RowCounts"]) -> "RowCounts":
        in_order = (row for part in parts for row in part.rows)
        rows = [
            (name, AuditCounts.total([counts for _, counts in group]))
            for name, group in groupby(in_order, key=lambda row: row[0])
        ]
        words = WordTable.total([part.words for part in parts])
        return cls(rows, words, DocumentsReport.total([part.report for part in parts]))


def _count_shard(job: _Job, shard: Shard) -> Work[RowCounts]:
    documents = Documents(shard.of(job.corpus), shard.listing, "whole")
    words = RunningTotal(AuditCounts.total)
    rows = []
    blocks = blocks_of(job.counter.splitter, documents)
    for name, in_row in groupby(blocks, key=lambda block: job.row_of[block.source]):
        for task in job.counter.tasks(in_row):
            counts = task()
            words.add(AuditCounts(word_table=counts.word_table))
            rows.append((name, replace(counts, word_table=WordTable.empty())))
            yield documents.progress("Counting")
    return RowCounts.total([RowCounts(rows, words.result().word_table, documents.report())])


def count_on_cluster(
    pipeline: Pipeline, documents: Documents, paths_by_row: dict[str, list[Path]], *, list_words: bool
) -> Work[RowCounts]:
    """What the workers found in reading goes to `documents`, as if it had done the reading."""
    corpus = documents.corpus
    row_of = {str(path.absolute()): name for name, paths in paths_by_row.items() for path in paths}
    job = _Job(BlockCounter(pipeline, list_words=list_words), corpus, row_of | {"": corpus.names[-1]})
    sizes = {path: documents.listing.sizes[path] for paths in paths_by_row.values() for path in paths}
    by_row = Listing(sizes, documents.listing.source_of)
    shards = shards_of(corpus, by_row, inside_documents(pipeline.splitter))
    with connected(corpus.scheduler, "Counting", by_row.total_bytes) as cluster:
        counts = yield from cluster.folded(_count_shard, job, shards, RowCounts.total)
    documents.take(counts.report)
    return counts

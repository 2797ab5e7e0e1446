"""Packing on a cluster: the workers read and encode, and the IDs come back in order to be cut into rows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from inspector.analysis.batching.rows import Batcher, BatchRow, Packer
from inspector.cluster.client import connected
from inspector.corpus.documents import Documents, DocumentsReport
from inspector.corpus.finding import Listing
from inspector.corpus.shards import Shard, between_documents, inside_documents, shards_of
from inspector.engine.arrays import Indices
from inspector.errors import InspectorError
from inspector.progress import Progress, Work


class _Stretch(NamedTuple):
    """One shard's documents end to end."""

    ids: Indices
    starts: list[int]  # of the documents that start in it
    report: DocumentsReport


def _encode_shard(job: tuple[Batcher, Documents], shard: Shard) -> Work[_Stretch]:
    batcher, without_files = job
    documents = without_files.over(shard.of(without_files.corpus), shard.listing)
    parts = [np.empty(0, batcher.dtype)]
    starts = []
    size = 0
    for ids, opens in batcher.framed(documents):
        if opens:
            starts.append(size)
        parts.append(ids.astype(batcher.dtype))
        size += len(ids)
    yield documents.progress("Encoding")
    return _Stretch(np.concatenate(parts), starts, documents.report())


def packed_on_cluster(batcher: Batcher, documents: Documents) -> Iterator[BatchRow | Progress]:
    """Yield the rows that `batcher.rows` would, and progress while there are none."""
    if batcher.plan.mode != "pack":
        raise InspectorError("Of the batches, only packing runs on a cluster. Leave the scheduler out.")
    corpus = documents.corpus
    is_whole = documents.unit == "whole"
    find_cut = inside_documents(batcher.pipeline.splitter) if is_whole else between_documents(documents.unit)
    shards = shards_of(corpus, documents.listing, find_cut, documents.must_be_read_whole)
    job = (batcher, documents.over(corpus, Listing()))
    packer = Packer(batcher)
    reports = []
    with connected(corpus.scheduler, "Encoding", documents.listing.total_bytes) as cluster:
        for step in cluster.in_order(_encode_shard, job, shards):
            if isinstance(step, Progress):
                yield step
            else:
                reports.append(step.report)
                yield from packer.add(step.ids, step.starts)
    yield from packer.finish()
    documents.take(DocumentsReport.total(reports))

"""Counting a corpus shard by shard, here or on a cluster.

Both count the same blocks and add them up in the same tree. So even what depends on the order, such as the
rounding of weights and which pieces a memory budget drops, comes out the same.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from inspector.cluster.client import connected
from inspector.cluster.folding import Fold
from inspector.corpus.fields import with_shortfalls_added
from inspector.corpus.finding import Listing, Skipped
from inspector.corpus.reading import Block, Corpus, Reader
from inspector.corpus.shards import Shard, inside_documents, shards_of
from inspector.parallel import CORES, map_in_order
from inspector.progress import Progress, Work
from inspector.training.counts.counting import PieceCounter, count_block
from inspector.training.counts.sources import Sampler
from inspector.training.options import SplitterStages

COUNTING = "Counting"
_BLOCKS_AHEAD = 2 * CORES + 6  # enough to keep the workers busy while their counts are added up


@dataclass(frozen=True, kw_only=True)
class CountingJob:
    """What every shard is counted by."""

    corpus: Corpus
    stages: SplitterStages
    cut_by: SplitterStages  # whose cuts divide a long document into blocks
    held_share: float
    delimiter: str
    keeps_sources_apart: bool
    memory_mb: int | None  # for each counter


@dataclass(kw_only=True)
class ShardCounts:
    """The counts of some shards in a row."""

    # By source, or all under 0 if the sources are not kept apart.
    own: dict[int, PieceCounter] = field(default_factory=dict)
    held: dict[int, PieceCounter] = field(default_factory=dict)
    # By source.
    sizes: Counter[int] = field(default_factory=Counter)
    samplers: dict[int, Sampler] = field(default_factory=dict)
    files_read: int = 0
    fields: set[str] = field(default_factory=set)
    skipped: list[Skipped] = field(default_factory=list)

    @classmethod
    def total(cls, parts: list["ShardCounts"]) -> "ShardCounts":
        return cls(
            own=_by_key([part.own for part in parts], PieceCounter.joined),
            held=_by_key([part.held for part in parts], PieceCounter.joined),
            sizes=sum((part.sizes for part in parts), Counter()),
            samplers=_by_key([part.samplers for part in parts], Sampler.joined),
            files_read=sum(part.files_read for part in parts),
            fields=set().union(*(part.fields for part in parts)),
            skipped=with_shortfalls_added(each for part in parts for each in part.skipped),
        )


def _by_key(parts: list[dict[int, Any]], join: Callable[[list[Any]], Any]) -> dict[int, Any]:
    grouped = defaultdict(list)
    for part in parts:
        for key, value in part.items():
            grouped[key].append(value)
    return {key: join(values) for key, values in grouped.items()}


def _count_shard(job: CountingJob, shard: Shard, pool: Executor | None = None) -> Work[ShardCounts]:
    """With no pool, the blocks are counted one by one, as on a worker, where other shards use the other threads."""
    reader = Reader(shard.of(job.corpus), shard.listing, job.cut_by.splitter)
    counts = ShardCounts()

    def sampled(blocks: Iterable[Block]) -> Iterator[Block]:
        for block in blocks:
            counts.samplers.setdefault(block.source, Sampler()).see(block.documents)
            yield block

    count = partial(count_block, job.stages, job.held_share, job.delimiter)
    blocks = sampled(reader.blocks())
    results = map_in_order(pool, count, blocks, _BLOCKS_AHEAD) if pool else (count(block) for block in blocks)
    with closing(results):
        for source, own, held in results:
            key = source if job.keeps_sources_apart else 0
            if key not in counts.own:
                counts.own[key] = PieceCounter(job.memory_mb)
                counts.held[key] = PieceCounter()
            counts.sizes[source] += own.text_bytes
            counts.own[key].add(own)
            counts.held[key].add(held)
            yield Progress(COUNTING, reader.done, reader.total, "bytes")
    for counter in (*counts.own.values(), *counts.held.values()):
        counter.total()  # Only the sum is worth keeping, or sending.
    return replace(counts, files_read=reader.files_read, fields=reader.fields, skipped=reader.skipped)


def count_shards(job: CountingJob, listing: Listing, executor: Executor | None) -> Work[ShardCounts]:
    """Here, the shards are read in turn and their blocks go to the executor, or else to threads."""
    corpus = job.corpus
    total = listing.total_bytes + sum(map(len, corpus.texts))
    yield Progress(COUNTING, 0, total, "bytes")
    shards = shards_of(corpus, listing, inside_documents(job.cut_by.splitter, by_trial=True))
    if corpus.scheduler:
        with connected(corpus.scheduler, COUNTING, total) as cluster:
            counts = yield from cluster.folded(_count_shard, job, shards, ShardCounts.total)
        return replace(counts, skipped=[*listing.skipped, *listing.by_own_names(counts.skipped)])
    fold = Fold(ShardCounts.total)
    done = 0
    with nullcontext(executor) if executor else ThreadPoolExecutor(CORES) as pool:
        for shard in shards:
            fold.add((yield from _after(done, total, _count_shard(job, shard, pool))))
            done += shard.size
    counts = fold.result()
    return replace(counts, skipped=[*listing.skipped, *counts.skipped])


def _after(done: int, total: int, work: Work[ShardCounts]) -> Work[ShardCounts]:
    """Pass on one shard's progress as a part of the whole."""
    with closing(work):
        try:
            while True:
                yield Progress(COUNTING, done + next(work).done, total, "bytes")
        except StopIteration as end:
            counts: ShardCounts = end.value
            return counts

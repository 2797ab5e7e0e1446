"""From some blocks to their counts: a pure function, which any thread, process or machine can run."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from itertools import pairwise

import numpy as np

from inspector.analysis.auditing.blocks import BATCH_CHARACTERS, Block, batches_of, encode_blocks
from inspector.analysis.auditing.condensing import Stretches, can_condense, condense
from inspector.analysis.auditing.counts import AuditCounts, RunningTotal
from inspector.analysis.auditing.text_counts import count_text, own_tokens
from inspector.engine.arrays import Indices, indices
from inspector.engine.encoding import Encoding
from inspector.engine.pipeline import Pipeline
from inspector.engine.splitter import Splitter
from inspector.engine.text import to_bytes
from inspector.parallel import return_freed_memory

_TOKENIZERS_KEPT = 6  # in a worker process: as many as one comparison has
_MAX_STRETCH_BYTES = 96 << 20  # When the different stretches take this much, they are counted and let go.
_STRETCH_BLOCKS_AT_ONCE = 3  # They repeat so few pieces that more would only take memory.

Task = Callable[[], AuditCounts]
Condensed = tuple[Stretches, list[Block]]
Mapper = Callable[[Callable[[Block], Condensed], Iterable[Block]], Iterable[Condensed]]


def _round_trips(pipeline: Pipeline, text: str, ids: Indices, *, opens: bool) -> bool:
    original = to_bytes(text)
    decoded = pipeline.decode_own(ids)
    if original == decoded:
        return True
    # A decoder that drops the space at the start of a text also drops it from a later part, decoded alone.
    return not opens and not pipeline.decodes_to_bytes and original[1:] == decoded


def _failures(pipeline: Pipeline, block: Block, encoding: Encoding) -> int:
    """Count the block's documents that decoding does not give back."""
    if pipeline.decodes_to_bytes and not pipeline.can_alter:
        return 0
    own = own_tokens(encoding, block.length)
    firsts = np.searchsorted(own.spans[:, 0], block.starts()).tolist()
    return sum(
        not _round_trips(pipeline, text, own.ids[first:stop], opens=not block.previous)
        for text, (first, stop) in zip(block.texts, pairwise([*firsts, len(own)]), strict=True)
    )


class BlockCounter:
    """Counts blocks with one tokenizer. It keeps nothing from one call to the next, and can be pickled."""

    def __init__(self, pipeline: Pipeline, *, list_words: bool = True) -> None:
        """Without `list_words`, the table of words stays empty, which saves time and memory."""
        self._pipeline = pipeline
        self._list_words = list_words
        self._count_text = partial(count_text, pipeline, list_words=list_words)

    @property
    def splitter(self) -> Splitter:
        return self._pipeline.splitter

    @cached_property
    def _pickled_definition(self) -> bytes:
        return pickle.dumps(self._pipeline.definition)

    def __reduce__(self) -> tuple[Callable[..., "BlockCounter"], tuple[bytes, bool]]:
        return _rebuilt, (self._pickled_definition, self._list_words)

    def __call__(self, blocks: Iterable[Block]) -> AuditCounts:
        """Count any number of blocks. They are taken as they are needed, and the more, the less each costs."""
        total = RunningTotal(AuditCounts.total)
        for task in self.tasks(blocks):
            total.add(task())
        return total.result()

    def tasks(self, blocks: Iterable[Block], mapper: Mapper = map) -> Iterator[Task]:
        """Yield the same work as functions for threads to run. `mapper` runs the condensing, if there is any."""
        if not can_condense(self._pipeline):
            yield from (partial(self._count_blocks, batch) for batch in batches_of(blocks))
            return
        stretches = RunningTotal(Stretches.total, least=_MAX_STRETCH_BYTES // 2)
        left: list[Block] = []
        left_size = 0
        for found, rest in mapper(partial(condense, self._pipeline.splitter), blocks):
            stretches.add(found)
            left += rest
            left_size += sum(block.cost for block in rest)
            if stretches.size > _MAX_STRETCH_BYTES:
                yield from self._stretch_tasks(stretches.result())
                stretches = RunningTotal(Stretches.total, least=_MAX_STRETCH_BYTES // 2)
            if left_size > BATCH_CHARACTERS:
                yield partial(self._count_blocks, left)
                left = []
                left_size = 0
            yield AuditCounts  # It counts nothing, but gives the caller a turn to report or cancel.
        yield partial(self._count_blocks, left)
        yield from self._stretch_tasks(stretches.result())

    def _stretch_tasks(self, stretches: Stretches) -> Iterator[Task]:
        return_freed_memory()  # The threads that count cannot use what this one freed in adding up.
        blocks = list(stretches.in_blocks())
        for first in range(0, len(blocks), _STRETCH_BLOCKS_AT_ONCE):
            yield partial(self._count_stretches, blocks[first : first + _STRETCH_BLOCKS_AT_ONCE])

    def _count_stretches(self, blocks: Sequence[Stretches]) -> AuditCounts:
        laid_out = [block.laid_out() for block in blocks]
        encodings = self._pipeline.encode_each([pieces for pieces, _ in laid_out])
        counts = [
            self._count_text(pieces.text, encoding, weights=weights)
            for (pieces, weights), encoding in zip(laid_out, encodings, strict=True)
        ]
        return AuditCounts.total(counts)

    def _count_blocks(self, blocks: Sequence[Block]) -> AuditCounts:
        encodings = encode_blocks(self._pipeline, blocks)
        return AuditCounts.total(list(map(self._count_block, blocks, encodings)))

    def _count_block(self, block: Block, encoding: Encoding) -> AuditCounts:
        weights = np.ones(block.length, np.int64)
        weights[indices(block.starts()[1:]) - 1] = 0  # the newlines between the documents
        counts = self._count_text(block.text(), encoding, weights=weights, previous=block.previous)
        failures = _failures(self._pipeline, block, encoding)
        if block.is_part and failures:
            return replace(counts, failed_long_documents=frozenset([(block.source, block.number)]))
        return replace(counts, failed_documents=failures)


@lru_cache(maxsize=_TOKENIZERS_KEPT)
def _rebuilt(pickled_definition: bytes, list_words: bool) -> BlockCounter:
    """Build a counter in a worker, once for all its blocks. The bytes are those that `__reduce__` made."""
    return BlockCounter(Pipeline(pickle.loads(pickled_definition)), list_words=list_words)

"""From one block to its counts: a pure function, which any thread, process or machine can run."""

import pickle
from collections.abc import Callable
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from inspector.analysis.auditing.blocks import Block
from inspector.analysis.auditing.counts import AuditCounts, Histogram
from inspector.analysis.auditing.digits import digit_scores
from inspector.analysis.auditing.words import WordTable
from inspector.engine.arrays import Indices, Mask
from inspector.engine.encoding import Encoding, count_starting_before, sliced
from inspector.engine.losses import covered, lost_characters
from inspector.engine.pipeline import Pipeline
from inspector.engine.splitter import Splitter
from inspector.engine.text import CodePoints, code_points, to_bytes
from inspector.engine.text.notation import byte_token
from inspector.engine.text.scripts import find_words
from inspector.engine.text.strings import Strings

_TOKENIZERS_KEPT = 6  # in a worker process: as many as one comparison has


def own_tokens(block: Block, encoding: Encoding) -> Encoding:
    """Leave out the tokens of the text that follows the block."""
    if not block.following:
        return encoding
    count = count_starting_before(encoding, block.length)
    # A token with no text, such as `</w>`, belongs to the text before it.
    while count < len(encoding) and encoding.spans[count, 1] == block.length:
        count += 1
    return sliced(encoding, 0, count)


def _characters(block: Block, codes: CodePoints) -> Histogram:
    counts = np.bincount(codes, minlength=ord("\n") + 1)
    counts[ord("\n")] -= len(block.texts) - 1  # those between the documents
    return Histogram.from_dense(counts)


def _split_places(starts: Indices, ends: Indices, codes: CodePoints) -> Indices:
    """Return where the characters of several bytes are that two tokens share."""
    shared = starts[1:][starts[1:] < ends[:-1]]
    places: Indices = shared[(np.diff(shared, prepend=-1) != 0) & (codes[shared] > 0x7F)]
    return places


def _round_trips(pipeline: Pipeline, text: str, ids: Indices, *, opens: bool) -> bool:
    original = to_bytes(text)
    decoded = pipeline.decode_own(ids)
    if original == decoded:
        return True
    # A decoder that drops the space at the start of a text also drops it from a later part, decoded alone.
    return not opens and not pipeline.decodes_to_bytes and original[1:] == decoded


def _failures(pipeline: Pipeline, block: Block, own: Encoding) -> int:
    """Count the block's documents that decoding does not give back."""
    if pipeline.decodes_to_bytes and not pipeline.can_alter:
        return 0
    firsts = np.searchsorted(own.spans[:, 0], block.starts()).tolist()
    return sum(
        not _round_trips(pipeline, text, own.ids[first:stop], opens=not block.previous)
        for text, (first, stop) in zip(block.texts, pairwise([*firsts, len(own)]), strict=True)
    )


class BlockCounter:
    """Counts blocks with one tokenizer. It keeps nothing from one block to the next, and can be pickled."""

    def __init__(self, pipeline: Pipeline, *, list_words: bool = True) -> None:
        """Without `list_words`, the table of words stays empty, which saves time and memory."""
        self._pipeline = pipeline
        self._list_words = list_words
        vocabulary = pipeline.vocabulary
        self._is_fallback: Mask = np.zeros(len(vocabulary.spellings), bool)
        if vocabulary.notation.byte_fallback:
            spellings = map(byte_token, range(256))
            self._is_fallback[[vocabulary.id_of[each] for each in spellings if each in vocabulary.id_of]] = (
                True
            )

    @property
    def splitter(self) -> Splitter:
        return self._pipeline.splitter

    @cached_property
    def _pickled_definition(self) -> bytes:
        return pickle.dumps(self._pipeline.definition)

    def __reduce__(self) -> tuple[Callable[..., "BlockCounter"], tuple[bytes, bool]]:
        return _rebuilt, (self._pickled_definition, self._list_words)

    def __call__(self, block: Block) -> AuditCounts:
        pipeline = self._pipeline
        text = block.text()
        encoding = block.encode(pipeline)
        own = own_tokens(block, encoding)
        codes = code_points(text)[: block.length]
        starts, ends = np.ascontiguousarray(encoding.spans.T)
        lost = lost_characters(pipeline, text, encoding)

        word_starts, word_ends = find_words(text, block.previous)
        word_count = int(np.searchsorted(word_starts, block.length))
        word_starts = word_starts[:word_count].astype(starts.dtype)
        word_ends = word_ends[:word_count].astype(starts.dtype)
        # A word's tokens are those that start before its end, less those that end by its start.
        word_tokens = np.searchsorted(starts, word_ends) - np.searchsorted(ends, word_starts, side="right")
        is_single = word_tokens == 1
        if lost.any():
            lost_places = np.flatnonzero(lost)
            is_single &= np.searchsorted(lost_places, word_starts) == np.searchsorted(lost_places, word_ends)
        word_table = WordTable.empty()
        if self._list_words:
            word_table = WordTable.of(Strings.cut_from(text, word_starts, word_ends), word_tokens)

        failures = _failures(pipeline, block, own)
        return AuditCounts(
            tokens=Histogram.of(own.ids),
            characters=_characters(block, codes),
            lost=Histogram.of(codes[lost[: block.length]]),
            fallback=self._fallback(own, codes),
            split=Histogram.of(codes[_split_places(starts[: len(own)], ends[: len(own)], codes)]),
            digit_scores=digit_scores(codes, starts),
            words=word_count,
            single_token_words=int(np.count_nonzero(is_single)),
            word_table=word_table,
            failed_documents=0 if block.is_part else failures,
            failed_long_documents=frozenset(
                [(block.source, block.number)] if block.is_part and failures else []
            ),
        )

    def _fallback(self, own: Encoding, codes: CodePoints) -> Histogram:
        if not self._is_fallback.any():
            return Histogram()
        return Histogram.of(codes[covered(own.spans[self._is_fallback[own.ids]], len(codes))])


@lru_cache(maxsize=_TOKENIZERS_KEPT)
def _rebuilt(pickled_definition: bytes, list_words: bool) -> BlockCounter:
    """Build a counter in a worker, once for all its blocks. The bytes are those that `__reduce__` made."""
    return BlockCounter(Pipeline(pickle.loads(pickled_definition)), list_words=list_words)

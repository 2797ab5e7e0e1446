"""The first half of any run: count the corpus, weigh its sources, and write it in base symbols."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing, nullcontext
from dataclasses import dataclass
from functools import partial

import numpy as np

from inspector import limits
from inspector.corpus.finding import find_files
from inspector.corpus.opening import check_fallback
from inspector.corpus.reading import Block, Corpus, Reader
from inspector.display import counted, quoted
from inspector.engine.arrays import Indices
from inspector.engine.text.strings import Strings
from inspector.errors import InspectorError
from inspector.parallel import CORES, map_in_order, return_freed_memory
from inspector.progress import Progress, Work
from inspector.training.counts import coverage, sources
from inspector.training.counts.counting import PieceCounter, PieceCounts, count_block
from inspector.training.counts.symbols import Words, as_words
from inspector.training.options import Options
from inspector.training.result import CorpusCounts, SourceSample, TextSize

COUNTING = "Counting"
PREPARING = "Indexing"
_BLOCKS_AHEAD = 2 * CORES + 6  # enough to keep the workers busy while their counts are added up


@dataclass(frozen=True)
class Counted:
    """A counted corpus, as a trainer needs it."""

    corpus_counts: CorpusCounts  # the summary that is reported to the user
    words: Words  # the pieces of `own` and then those of `held`, in base symbols
    own: PieceCounts  # the text that is learned from
    held: PieceCounts  # the held-out text, which is only measured
    characters: list[str]  # that must be tokens

    def wanted(self, options: Options) -> int:
        """Return how many tokens are left to learn."""
        if options.base:
            return options.new_merges
        return options.vocab_size - len({*self.corpus_counts.alphabet, *options.reserved})


class _SourceCounter:
    """The running piece counts of a corpus, with the size and a sample of each of its sources.

    Sources share one counter unless they are weighted. With a counter each, a piece that occurs in
    several of them takes memory in every one.
    """

    def __init__(self, corpus: Corpus, options: Options) -> None:
        source_count = len(corpus.names)
        self._corpus = corpus
        self._options = options
        self._weighted = source_count > 1 and (options.temperature != 1 or len(set(corpus.weights)) > 1)
        counter_count = source_count if self._weighted else 1
        memory_mb = max(options.memory_mb // counter_count, 1) if options.memory_mb else None
        self.own = [PieceCounter(memory_mb) for _ in range(counter_count)]
        self._held = [PieceCounter() for _ in range(counter_count)]
        self._sizes = [0] * source_count
        self._samplers = [sources.Sampler() for _ in range(source_count)]

    def sampled(self, blocks: Iterator[Block]) -> Iterator[Block]:
        """Pass the blocks on, and show each to its source's sampler on the way."""
        for block in blocks:
            self._samplers[block.source].see(block.documents)
            yield block

    def add(self, source: int, own: PieceCounts, held: PieceCounts) -> None:
        counter = source if self._weighted else 0
        self._sizes[source] += own.text_bytes
        self.own[counter].add(own)
        self._held[counter].add(held)

    def totals(self) -> tuple[PieceCounts, PieceCounts]:
        """Return the weighted counts of the text that is learned from, and of the held-out text."""
        return self._total(self.own), self._total(self._held)

    def samples(self) -> tuple[SourceSample, ...]:
        """Return a sample of each source, without the delimiter, which the tokenizer will never see."""
        delimiter = self._options.delimiter.strip()
        texts = (sampler.text.replace(delimiter, "") for sampler in self._samplers)
        return tuple(map(SourceSample, self._corpus.names, self._shares, texts))

    @property
    def _shares(self) -> list[float]:
        return sources.shares(self._sizes, self._corpus.weights, self._options.temperature)

    def _total(self, counters: list[PieceCounter]) -> PieceCounts:
        if not self._weighted:
            return counters[0].total()
        repeats = zip(counters, sources.repeats(self._sizes, self._shares), strict=True)
        return PieceCounts.summed([sources.repeated(counter.total(), times) for counter, times in repeats])


def count_corpus(corpus: Corpus, options: Options, executor: Executor | None) -> Work[Counted]:
    """Read and count the whole corpus. Its blocks are counted on the executor, or else on threads."""
    check_fallback(corpus.encoding)
    sources.check_weights(corpus.weights, len(corpus.names))
    listing = yield from find_files(corpus.sources)
    reader = Reader(corpus, listing, options.splitter_stages.splitter)
    counter = _SourceCounter(corpus, options)
    yield from _count_blocks(reader, counter, options, executor)

    yield Progress(PREPARING, 0, 0)
    own, held = counter.totals()
    return_freed_memory()
    first_held = len(own.pieces)
    if not len(own.pieces) and options.model != "byte":
        raise _empty_corpus_error(reader, options, own)
    characters = [] if options.base else coverage.guaranteed(own.pieces, own.counts, options)
    words = _words(own, held, characters, options)
    corpus_counts = CorpusCounts(
        alphabet=tuple(words.alphabet),
        files=reader.files_read,
        distinct_pieces=len(own.pieces),
        learned_from=_text_size(own, words.token_counts[:first_held]),
        held_out=_text_size(held, words.token_counts[first_held:]),
        skipped=tuple(reader.skipped),
        notes=tuple(_notes(corpus, reader, counter.own, own)),
        sources=counter.samples(),
    )
    return Counted(corpus_counts, words, own, held, characters)


def _count_blocks(
    reader: Reader, counter: _SourceCounter, options: Options, executor: Executor | None
) -> Work[None]:
    yield Progress(COUNTING, 0, reader.total, "bytes")
    count = partial(count_block, options.splitter_stages, options.held_out, options.delimiter)
    blocks = counter.sampled(reader.blocks())
    with (
        nullcontext(executor) if executor else ThreadPoolExecutor(CORES) as pool,
        closing(map_in_order(pool, count, blocks, _BLOCKS_AHEAD)) as results,
    ):
        for source, own, held in results:
            counter.add(source, own, held)
            yield Progress(COUNTING, reader.done, reader.total, "bytes")


def _text_size(counts: PieceCounts, tokens_in_piece: Indices) -> TextSize:
    tokens = int(np.dot(counts.counts, tokens_in_piece)) + counts.special_tokens
    return TextSize(counts.text_bytes, tokens)


def _empty_corpus_error(reader: Reader, options: Options, own: PieceCounts) -> InspectorError:
    skipped = "".join(f" {path} was skipped: {reason}." for path, reason in reader.skipped[:3])
    remedy = "Raise the memory budget" if options.memory_mb and own.text_bytes else "Add files that hold text"
    return InspectorError(f"The corpus is empty: there is no text to learn from.{skipped} {remedy}.")


def _words(own: PieceCounts, held: PieceCounts, characters: list[str], options: Options) -> Words:
    if options.family.trainer == "words":
        # Each piece is one token, known or not, so only characters that were asked for are in the alphabet.
        ones = np.ones(len(own.pieces) + len(held.pieces), np.intp)
        alphabet = characters if options.characters or options.scripts else []
        return Words(alphabet, symbols=ones, lengths=ones, token_counts=ones)
    words = as_words(Strings.joined([own.pieces, held.pieces]), characters, options)
    _check_trainable(words, options)
    return words


def _check_trainable(words: Words, options: Options) -> None:
    if options.family.trainer != "none" and not options.base and not (words.symbols >= 0).any():
        raise InspectorError(
            "The corpus holds only invalid bytes, and this model learns from characters. "
            "Give the files' encoding, or choose byte-level BPE."
        )
    smallest = len({*words.alphabet, *options.reserved})
    if smallest > options.vocab_size and not options.base:
        raise InspectorError(
            f"The corpus's characters and the special tokens alone make {smallest:,} tokens. "
            "Choose a vocabulary at least that large, a lower character coverage, or byte-level BPE."
        )
    # The trainers number every symbol, and a separator after each word, in 32 bits.
    if len(words.symbols) + len(words.lengths) >= limits.TEXT_CHARACTERS:
        raise InspectorError(
            "The corpus's distinct pieces add up to over 2 GB. Split it more finely, or set a memory budget."
        )


def _notes(corpus: Corpus, reader: Reader, counters: list[PieceCounter], kept: PieceCounts) -> Iterator[str]:
    """Yield what was decided for the user while counting."""
    if reader.fields and corpus.field is None:
        fields = ", ".join(map(quoted, sorted(reader.fields)[:5]))
        yield f"No field was chosen, so the text was taken from {fields}."
    elif corpus.field is not None and not reader.fields:
        yield f"No file has rows, so the field {quoted(corpus.field)} was not used."
    if pieces := sum(counter.dropped_pieces for counter in counters):
        occurrences = sum(counter.dropped_occurrences for counter in counters)
        share = occurrences / (occurrences + int(kept.counts.sum()))
        yield (
            f"To stay within the memory budget, {counted(pieces, 'rare piece')} were dropped: "
            f"{share:.2%} of all occurrences. Counts and bytes per token are estimates."
        )

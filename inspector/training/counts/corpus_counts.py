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

COUNTING, PREPARING = "Counting", "Indexing"
_BLOCKS_AHEAD = 2 * CORES + 6  # enough to keep the workers busy while their counts are folded


@dataclass(frozen=True)
class Counted:
    corpus_counts: CorpusCounts
    words: Words  # those that are learned from, and then the held-out ones
    own: PieceCounts
    held: PieceCounts
    characters: list[str]  # that must be tokens

    def wanted(self, options: Options) -> int:
        """Return how many tokens are left to learn."""
        return (
            options.new_merges
            if options.base
            else options.vocab_size - len({*self.corpus_counts.alphabet, *options.reserved})
        )


class _Tallies:
    """Sources are kept apart only if they are weighted, since a piece in several then takes room in each."""

    def __init__(self, corpus: Corpus, options: Options) -> None:
        count = len(corpus.names)
        self._corpus, self._options = corpus, options
        self._apart = count > 1 and (options.temperature != 1 or len(set(corpus.weights)) > 1)
        budget = (
            options.memory_mb and max(options.memory_mb // count, 1) if self._apart else options.memory_mb
        )
        self.own = [PieceCounter(budget) for _ in range(count if self._apart else 1)]
        self._held = [PieceCounter() for _ in self.own]
        self._sizes, self._samplers = [0] * count, [sources.Sampler() for _ in range(count)]

    def watched(self, blocks: Iterator[Block]) -> Iterator[Block]:
        for block in blocks:
            self._samplers[block.source].see(block.documents)
            yield block

    def add(self, source: int, own: PieceCounts, held: PieceCounts) -> None:
        self._sizes[source] += own.text_bytes
        self.own[source * self._apart].add(own)
        self._held[source * self._apart].add(held)

    @property
    def _shares(self) -> list[float]:
        return sources.shares(self._sizes, self._corpus.weights, self._options.temperature)

    def totals(self) -> Iterator[PieceCounts]:
        for tallies in (self.own, self._held):
            repeats = zip(tallies, sources.repeats(self._sizes, self._shares), strict=True)
            yield (
                PieceCounts.folded([sources.repeated(tally.total(), n) for tally, n in repeats])
                if self._apart
                else tallies[0].total()
            )

    def samples(self) -> tuple[SourceSample, ...]:
        texts = (
            sampler.text.replace(self._options.delimiter.strip() or "\0", "") for sampler in self._samplers
        )
        return tuple(map(SourceSample, self._corpus.names, self._shares, texts))


def count_corpus(corpus: Corpus, options: Options, executor: Executor | None) -> Work[Counted]:
    """Blocks are counted on the executor, or else on threads."""
    check_fallback(corpus.encoding)
    sources.check_weights(corpus.weights, len(corpus.names))
    reader, tallies = (
        Reader(corpus, (yield from find_files(corpus.sources)), options.front.splitter),
        _Tallies(corpus, options),
    )
    yield Progress(COUNTING, 0, reader.total, "bytes")
    count = partial(count_block, options.front, options.held_out, options.delimiter)
    with (
        nullcontext(executor) if executor else ThreadPoolExecutor(CORES) as pool,
        closing(map_in_order(pool, count, tallies.watched(reader.blocks()), _BLOCKS_AHEAD)) as results,
    ):
        for result in results:
            tallies.add(*result)
            yield Progress(COUNTING, reader.done, reader.total, "bytes")
    yield Progress(PREPARING, 0, 0)
    own, held = tallies.totals()
    return_freed_memory()
    if not len(own.pieces) and options.model != "byte":
        raise _empty(reader, options, own)
    characters = [] if options.base else coverage.guaranteed(own.pieces, own.counts, options)
    words = _words(own, held, characters, options)
    corpus_counts = CorpusCounts(
        tuple(words.alphabet),
        reader.files_read,
        len(own.pieces),
        _measure(own, words.tokens[: len(own.pieces)]),
        _measure(held, words.tokens[len(own.pieces) :]),
        tuple(reader.skipped),
        tuple(_notes(corpus, reader, tallies.own, own)),
        tallies.samples(),
    )
    return Counted(corpus_counts, words, own, held, characters)


def _measure(counts: PieceCounts, lengths: Indices) -> TextSize:
    return TextSize(counts.text_bytes, int(np.dot(counts.counts, lengths)) + counts.special_tokens)


def _empty(reader: Reader, options: Options, own: PieceCounts) -> InspectorError:
    skipped = "".join(f" {path} was skipped: {reason}." for path, reason in reader.skipped[:3])
    remedy = "Raise the memory budget" if options.memory_mb and own.text_bytes else "Add files that hold text"
    return InspectorError(f"The corpus is empty: there is no text to learn from.{skipped} {remedy}.")


def _words(own: PieceCounts, held: PieceCounts, characters: list[str], options: Options) -> Words:
    if options.family.trainer == "words":  # Each piece is a token, known or not.
        ones = np.ones(len(own.pieces) + len(held.pieces), np.intp)
        return Words(characters if options.characters or options.scripts else [], ones, ones, ones)
    words = as_words(Strings.joined([own.pieces, held.pieces]), characters, options)
    if options.family.trainer != "none" and not options.base and not (words.symbols >= 0).any():
        raise InspectorError(
            "The corpus holds only invalid bytes, and this model learns from characters. "
            "Give the files' encoding, or choose byte-level BPE."
        )
    if (smallest := len({*words.alphabet, *options.reserved})) > options.vocab_size and not options.base:
        raise InspectorError(
            f"The corpus's characters and the special tokens alone make {smallest:,} tokens. "
            "Choose a vocabulary at least that large, a lower character coverage, or byte-level BPE."
        )
    if len(words.symbols) + len(words.lengths) >= limits.TEXT_CHARACTERS:
        raise InspectorError(
            "The corpus's distinct pieces add up to over 2 GB. Split it more finely, or set a memory budget."
        )
    return words


def _notes(corpus: Corpus, reader: Reader, tallies: list[PieceCounter], counts: PieceCounts) -> Iterator[str]:
    if reader.fields and corpus.field is None:
        yield f"No field was chosen, so the text was taken from {', '.join(map(quoted, sorted(reader.fields)[:5]))}."
    if pieces := sum(tally.dropped_pieces for tally in tallies):
        dropped = sum(tally.dropped_occurrences for tally in tallies)
        yield (
            f"To stay within the memory budget, {counted(pieces, 'rare piece')} were dropped: "
            f"{dropped / (dropped + int(counts.counts.sum())):.2%} of all occurrences. "
            "Counts and bytes per token are estimates."
        )

"""One training run: find the files, count their pieces, learn the merges."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing, nullcontext
from functools import partial
from itertools import islice

import numpy as np

from inspector import limits
from inspector.display import counted, quoted
from inspector.engine import byte_level
from inspector.engine.arrays import Indices
from inspector.engine.strings import Strings
from inspector.errors import InspectorError
from inspector.parallel import CORES, map_in_order
from inspector.progress import Progress, Work
from inspector.training.bpe import Merge, Spellings, learn_merges, run_merges
from inspector.training.corpus.finding import find_files
from inspector.training.corpus.opening import check_fallback
from inspector.training.corpus.reading import Corpus, Reader
from inspector.training.counting import PieceCounts, Tally, count_block
from inspector.training.learned import Census, Learned, Learning, Measure
from inspector.training.options import Options, splitter_for
from inspector.training.pairs import Pairs, Queue
from inspector.training.symbols import Words, as_words

COUNTING, PREPARING, MERGING = "Counting", "Indexing pairs", "Merging"
_LONGEST_RUNS = {" ": 32, "\t": 8}


def train_in_steps(corpus: Corpus, options: Options, executor: Executor | None = None) -> Work[None]:
    """Yield progress that a `Learned` takes in. Blocks are counted on the executor, or else on threads."""
    census, pairs = yield from _prepare(corpus, options, executor)
    wanted = options.vocab_size - len({*census.alphabet, *options.reserved})
    yield Learning(MERGING, 0, wanted, "merges", census=census)
    spellings, done = Spellings(census.alphabet, options.reserved), 0
    dedicated = _indentation_merges(pairs, spellings, options) if options.indentation else ()
    for done, merge in enumerate(islice(dedicated, wanted), 1):
        yield Learning(MERGING, done, wanted, "merges", merges=(merge,))
    for merges in learn_merges(pairs, Queue(pairs, options.min_frequency), spellings, wanted - done):
        done += len(merges)
        yield Learning(MERGING, done, wanted, "merges", merges=tuple(merges))


def _indentation_merges(pairs: Pairs, spellings: Spellings, options: Options) -> Iterator[Merge]:
    for character, longest in _LONGEST_RUNS.items():
        symbol = spellings.tokens.index(
            byte_level.spell(character.encode()) if options.byte_level else character
        )
        yield from run_merges(pairs, spellings, symbol, min(longest, options.max_token_length or longest))


def train(corpus: Corpus, options: Options, executor: Executor | None = None) -> Learned:
    learned = Learned(options)
    for progress in train_in_steps(corpus, options, executor):
        learned.take(progress)
    learned.ran_to_the_end = True
    return learned


def _count(reader: Reader, options: Options, executor: Executor | None) -> Work[tuple[Tally, Tally]]:
    learned_from, held_out = Tally(options.memory_mb), Tally()
    with (
        nullcontext(executor) if executor else ThreadPoolExecutor(CORES) as pool,
        closing(map_in_order(pool, partial(count_block, options), reader.blocks(), 2 * CORES)) as results,
    ):
        for counts, held_counts in results:
            learned_from.add(counts)
            held_out.add(held_counts)
            yield Progress(COUNTING, reader.done, reader.total, "bytes")
    return learned_from, held_out


def _prepare(corpus: Corpus, options: Options, executor: Executor | None) -> Work[tuple[Census, Pairs]]:
    check_fallback(corpus.encoding)
    reader = Reader(corpus, (yield from find_files(corpus.sources)), splitter_for(options))
    yield Progress(COUNTING, 0, reader.total, "bytes")
    tally, held_tally = yield from _count(reader, options, executor)
    yield Progress(PREPARING, 0, 0)
    counts, held = tally.total(), held_tally.total()
    words = as_words(Strings.joined([counts.pieces, held.pieces]), len(counts.pieces), options)
    _check(words, counts, reader, options)
    census = Census(
        tuple(words.alphabet),
        reader.files_read,
        len(counts.pieces),
        _measure(counts, words.lengths[: len(counts.pieces)]),
        _measure(held, words.lengths[len(counts.pieces) :]),
        tuple(reader.skipped),
        tuple(_notes(corpus, reader, tally, counts)),
    )
    pairs = Pairs(
        words.symbols, words.lengths, counts.counts, held.counts,
        base=len(words.alphabet), min_count=options.min_frequency, longest=options.max_token_length,
    )  # fmt: skip
    for done in pairs.add_first_pairs():
        yield Progress(PREPARING, done, len(words.symbols), "symbols")
    return census, pairs


def _measure(counts: PieceCounts, lengths: Indices) -> Measure:
    return Measure(counts.text_bytes, int(np.dot(counts.counts, lengths)) + counts.special_tokens)


def _check(words: Words, counts: PieceCounts, reader: Reader, options: Options) -> None:
    if not len(counts.pieces):
        skipped = "".join(f" {path} was skipped: {reason}." for path, reason in reader.skipped[:3])
        remedy = (
            "Raise the memory budget"
            if options.memory_mb and counts.text_bytes
            else "Add files that hold text"
        )
        raise InspectorError(f"The corpus is empty: there is no text to learn from.{skipped} {remedy}.")
    if (smallest := len({*words.alphabet, *options.reserved})) > options.vocab_size:
        raise InspectorError(
            f"The corpus's characters and the special tokens alone make {smallest:,} tokens. "
            "Choose a vocabulary at least that large, or byte-level BPE."
        )
    if len(words.symbols) + len(words.lengths) >= limits.TEXT_CHARACTERS:
        raise InspectorError(
            "The corpus's distinct pieces add up to over 2 GB. Split it more finely, or set a memory budget."
        )


def _notes(corpus: Corpus, reader: Reader, tally: Tally, counts: PieceCounts) -> Iterator[str]:
    if reader.fields and corpus.field is None:
        yield f"No field was chosen, so the text was taken from {', '.join(map(quoted, sorted(reader.fields)[:5]))}."
    if tally.dropped_pieces:
        share = tally.dropped_occurrences / (tally.dropped_occurrences + int(counts.counts.sum()))
        yield (
            f"To stay within the memory budget, {counted(tally.dropped_pieces, 'rare piece')} were dropped: "
            f"{share:.2%} of all occurrences. Counts and bytes per token are estimates."
        )

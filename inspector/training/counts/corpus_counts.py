"""The first half of any run: count the corpus, weigh its sources, and write it in base symbols."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from inspector import limits
from inspector.corpus.reading import Corpus
from inspector.display import counted, quoted
from inspector.engine.arrays import Indices
from inspector.engine.text.strings import Strings
from inspector.errors import InspectorError
from inspector.parallel import return_freed_memory
from inspector.progress import Work
from inspector.training.counts import coverage, languages
from inspector.training.counts.counting import PieceCounts
from inspector.training.counts.source_counter import SourceCounter, first_skipped, read_corpus
from inspector.training.counts.symbols import Words, as_words
from inspector.training.merges.parity import Language, LanguageWords
from inspector.training.options import Options
from inspector.training.result import CorpusCounts, TextSize


@dataclass(frozen=True)
class Counted:
    """A counted corpus, as a trainer needs it."""

    corpus_counts: CorpusCounts  # the summary that is reported to the user
    words: Words  # the pieces of `own` and then those of `held`, in base symbols
    own: PieceCounts  # the text that is learned from
    held: (
        PieceCounts  # the held-out text, which is only measured, and then any parallel text with counts of 0
    )
    characters: list[str]  # that must be tokens
    language_words: LanguageWords | None = None  # for parity-aware BPE

    def wanted(self, options: Options) -> int:
        """Return how many tokens are left to learn."""
        if options.base:
            return options.new_merges
        return options.vocab_size - len({*self.corpus_counts.alphabet, *options.reserved})


def count_corpus(corpus: Corpus, options: Options, executor: Executor | None) -> Work[Counted]:
    """Read and count the whole corpus, and write it in base symbols."""
    corpus = languages.by_language(corpus, options)
    counter = yield from read_corpus(corpus, options, options.splitter_stages, executor)
    own, held = counter.totals()
    return_freed_memory()
    if not len(own.pieces) and options.model != "byte":
        raise _empty_corpus_error(counter, options, own)
    held_rows = slice(len(own.pieces), len(own.pieces) + len(held.pieces))
    found: tuple[Language, ...] = ()
    language_words = None
    unlearned = held
    if options.balances_languages:
        by_source = [each.total() for each in counter.own]
        parallel = []
        for path in corpus.parallel:
            parallel.append((yield from counter.count_others([path], "parallel text")))
        found, language_words, unlearned = languages.lay_out(corpus.names, by_source, held, parallel, options)
    characters = [] if options.base else coverage.guaranteed(own.pieces, own.counts, options)
    words = _words(own, unlearned, characters, options)
    corpus_counts = CorpusCounts(
        alphabet=tuple(words.alphabet),
        files=counter.files_read,
        distinct_pieces=len(own.pieces),
        learned_from=text_size(own, words.token_counts[: held_rows.start]),
        held_out=text_size(held, words.token_counts[held_rows]),
        skipped=tuple(counter.skipped),
        notes=(*_notes(corpus, counter, found), *counter.notes, *counter.budget_notes(own)),
        sources=counter.samples(),
        languages=found,
    )
    return Counted(corpus_counts, words, own, unlearned, characters, language_words)


def text_size(counts: PieceCounts, tokens_in_piece: Indices) -> TextSize:
    tokens = int(np.dot(counts.counts, tokens_in_piece)) + counts.special_tokens
    return TextSize(counts.text_bytes, tokens)


def _empty_corpus_error(counter: SourceCounter, options: Options, own: PieceCounts) -> InspectorError:
    skipped = first_skipped(counter.skipped)
    if counter.held_files_in_corpus:
        skipped += " Files that are held out are not learned from."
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
    check_size(words.symbols, words.lengths)


def check_size(symbols: Indices, lengths: Indices) -> None:
    # The trainers number every symbol, and a separator after each word, in 32 bits.
    if len(symbols) + len(lengths) >= limits.TEXT_CHARACTERS:
        raise InspectorError(
            "The corpus's distinct pieces add up to over 2 GB. Split it more finely, or set a memory budget."
        )


def _notes(corpus: Corpus, counter: SourceCounter, found: Sequence[Language]) -> Iterator[str]:
    """Yield what was decided for the user while counting."""
    if counter.fields and corpus.field is None:
        fields = ", ".join(map(quoted, sorted(counter.fields)[:5]))
        yield f"No field was chosen, so the text was taken from {fields}."
    elif corpus.field is not None and not counter.fields:
        yield f"No file has rows, so the field {quoted(corpus.field)} was not used."
    if counter.held_files_in_corpus:
        yield f"Held out of the corpus, and not learned from: {counted(counter.held_files_in_corpus, 'file')}."
    if len(found) == 1:
        yield "There is only one language, so there was nothing to balance. Give a source for each language."
    if found and (empty := len(corpus.names) - len(found)):
        yield f"{counted(empty, 'source')} had no text, and so did not count as a language."

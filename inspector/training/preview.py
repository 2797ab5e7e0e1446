"""A look at a corpus before a run: its size, a sample, and what the options would do to it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

import regex

from inspector.corpus.fields import FieldTexts, MissingField
from inspector.corpus.finding import Listing, Skipped, find_files
from inspector.corpus.opening import COMPRESSED_SUFFIXES, DataFile, Unusable, check_fallback
from inspector.corpus.reading import Corpus, open_documents
from inspector.display import file_size, text_label
from inspector.engine.text import to_bytes
from inspector.progress import Progress, Work
from inspector.training.options import Options

_FILES_SAMPLED = 40
_SAMPLE_CHARACTERS = 4000  # of each file
_SAMPLE_BYTES = 4 * _SAMPLE_CHARACTERS  # A character takes at most four.
_SAMPLE_RECORDS = 20
_PACKED_SUFFIXES = (*COMPRESSED_SUFFIXES, ".parquet", ".pq")
_USUAL_COMPRESSION_RATIO = 4
_WORDS_TRIED_FOR_MARKS = 50
_WORDS_TRIED_FOR_NORMALIZATION = 3000
_WORD_WITH_MARK = regex.compile(r"\p{L}+\p{M}[\p{L}\p{M}]*")
_MARK = regex.compile(r"\p{M}")


@dataclass
class Survey:
    """What a quick look at a corpus has found."""

    files: int = 0
    size: int = 0  # on disk
    text_size: int = 0  # a guess for packed files
    skipped: list[Skipped] = field(default_factory=list)
    fields: list[str] = field(default_factory=list)  # the suggested one first
    samples: list[str] = field(default_factory=list)
    source_sizes: list[int] = field(default_factory=list)  # `text_size`, source by source


def survey(corpus: Corpus) -> Work[Survey]:
    """List the corpus, and read the beginning of files from all over it."""
    check_fallback(corpus.encoding)
    listing = yield from find_files(corpus.sources)
    paths = list(listing.sizes)
    source_sizes = _source_sizes(corpus, listing)
    found = Survey(
        files=len(paths),
        size=listing.total_bytes + sum(map(len, corpus.texts)),
        text_size=sum(source_sizes),
        skipped=listing.skipped,
        samples=[text[:_SAMPLE_CHARACTERS] for text in corpus.texts],
        source_sizes=source_sizes,
    )
    stride = max(math.ceil(len(paths) / _FILES_SAMPLED), 1)
    for path in paths[::stride]:
        try:
            _add_sample(found, path, corpus)
        except Unusable as error:
            found.files -= 1
            found.skipped.append(Skipped(str(path), error.reason))
        yield Progress("Sampling", len(found.samples), 0, "files")
    return found


def _source_sizes(corpus: Corpus, listing: Listing) -> list[int]:
    """Estimate the bytes of text in each source, and then in each of the corpus's own texts."""
    sizes = [0] * len(corpus.sources)
    for path, size in listing.sizes.items():
        ratio = _USUAL_COMPRESSION_RATIO if path.suffix.lower() in _PACKED_SUFFIXES else 1
        sizes[listing.source_of[path]] += size * ratio
    return sizes + [len(to_bytes(text)) for text in corpus.texts]


def _add_sample(found: Survey, path: Path, corpus: Corpus) -> None:
    file = DataFile(path, corpus.encoding, _SAMPLE_BYTES)
    try:
        documents = open_documents(file, corpus)
    except MissingField:  # A file that lacks the field still shows which ones it has.
        documents = open_documents(file, replace(corpus, field=None))
    if isinstance(documents, FieldTexts):
        found.fields += [name for name in documents.fields if name not in found.fields]
        sample = "\n".join(islice(documents, _SAMPLE_RECORDS))
    else:
        sample = next(documents, "")
    found.samples.append(sample[:_SAMPLE_CHARACTERS])


def pieces_of(text: str, options: Options) -> list[tuple[str, bool]]:
    """Return the pieces that merges stay within, each with whether it is a special token."""
    pieces = options.splitter_stages.splitter.split(text)
    found = [(start, piece, False) for start, piece in pieces]
    special = zip(pieces.matches.positions.tolist(), pieces.matches.spans.tolist(), strict=True)
    found += [(position, text[start:end], True) for position, (start, end) in special]
    return [(piece, is_special) for _, piece, is_special in sorted(found)]


def warnings(options: Options, samples: list[str], text_size: int) -> Iterator[str]:
    """Yield what a user may not expect of these options on this text."""
    text = "\n".join(samples)
    yield from _marks_cut_off(options, text)
    if options.normalization:
        example = _normalization_example(options, text)
        yield f"Normalization is lossy: decoding cannot bring back what it changes.{example}"
    if options.drops_whitespace and not options.base:
        marks_word_edges = options.end_of_word != "none" or options.model != "char-bpe"
        lost = "which kind of space it was" if marks_word_edges else "where words end"
        yield f"Whitespace is dropped, so decoding cannot tell {lost}."
    supported = _supported_vocabulary(text_size, options.min_frequency)
    if text_size and not options.base and options.family.trainer != "none" and options.vocab_size > supported:
        yield (
            f"{file_size(text_size)} of text is probably too little for {options.vocab_size:,} tokens. "
            f"Expect the run to stop early, at no more than about {round(supported, -2):,}."
        )


def _marks_cut_off(options: Options, text: str) -> Iterator[str]:
    """Warn of the first word whose combining marks the split parts from their letters."""
    distinct_words = dict.fromkeys(_WORD_WITH_MARK.findall(text))
    for word in islice(distinct_words, _WORDS_TRIED_FOR_MARKS):
        pieces = [piece for _, piece in options.splitter_stages.splitter.split(word)]
        if any(_MARK.match(piece) for piece in pieces[1:]):
            # An extended tokenizer has to keep its own split.
            remedy = "" if options.base else "The o200k split keeps them together."
            yield (
                f"This split cuts marks from their letters: {word} becomes {len(pieces)} pieces, so it can never "
                f"be one token. {remedy}"
            )
            return


def _normalization_example(options: Options, text: str) -> str:
    """Return a sentence on the first word that normalization changes, or nothing."""
    normalize = options.splitter_stages.splitter.normalize
    for word in islice(regex.findall(r"\S+\s*", text), _WORDS_TRIED_FOR_NORMALIZATION):
        if normalize(word) != word:
            shown = word[:30]
            return f" Here {text_label(shown)} becomes {text_label(normalize(shown))}."
    return ""


def _supported_vocabulary(text_size: int, min_frequency: int) -> int:
    """Return about the most tokens that this many bytes of prose or code can give."""
    merges = 3 * text_size**0.62  # the pairs that occur twice, by a form of Heaps' law
    if min_frequency < 2:
        merges *= 3
    return 256 + int(merges)

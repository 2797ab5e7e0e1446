"""A look at a corpus before a run: its size, a sample, and what the options would do to it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import regex

from inspector.corpus.finding import Skipped, find_files
from inspector.corpus.opening import TextFile, Unusable, check_fallback
from inspector.corpus.reading import Corpus, open_documents
from inspector.corpus.records import Records
from inspector.display import file_size, text_label
from inspector.engine.text import to_bytes
from inspector.progress import Progress, Work
from inspector.training.options import Options

_FILES_SAMPLED, _CHARACTERS_EACH = 40, 4000
_PACKED = (".gz", ".bz2", ".xz", ".zst", ".parquet")
_WORD_WITH_MARK = regex.compile(r"\p{L}+\p{M}[\p{L}\p{M}]*")
_MARK = regex.compile(r"\p{M}")


@dataclass
class Survey:
    files: int = 0
    size: int = 0
    text_size: int = 0  # a guess for packed files
    skipped: list[Skipped] = field(default_factory=list)
    fields: list[str] = field(default_factory=list)  # the suggested one first
    samples: list[str] = field(default_factory=list)
    source_sizes: list[int] = field(default_factory=list)


def survey(corpus: Corpus) -> Work[Survey]:
    """List the corpus, and read the beginning of files from all over it."""
    check_fallback(corpus.encoding)
    listing = yield from find_files(corpus.sources)
    paths, in_memory = list(listing.sizes), sum(map(len, corpus.texts))
    sizes = [0] * len(corpus.sources) + [len(to_bytes(text)) for text in corpus.texts]
    for path, size in listing.sizes.items():
        sizes[listing.source_of[path]] += size * (4 if path.suffix.lower() in _PACKED else 1)
    found = Survey(
        len(paths), listing.total_bytes + in_memory, sum(sizes), listing.skipped, source_sizes=sizes
    )
    found.samples += [text[:_CHARACTERS_EACH] for text in corpus.texts]
    for path in paths[:: -(-len(paths) // _FILES_SAMPLED) or 1]:
        try:
            documents = open_documents(TextFile(path, corpus.encoding, 4 * _CHARACTERS_EACH), None)
            if isinstance(documents, Records):
                found.fields += [name for name in documents.fields if name not in found.fields]
                documents.field = corpus.field if corpus.field in documents.fields else documents.field
            found.samples.append(
                "\n".join(islice(documents, 20 if isinstance(documents, Records) else 1))[:_CHARACTERS_EACH]
            )
        except Unusable as reason:
            found.files -= 1
            found.skipped.append(Skipped(str(path), str(reason)))
        yield Progress("Sampling", len(found.samples), 0, "files")
    return found


def pieces_of(text: str, options: Options) -> list[tuple[str, bool]]:
    """Return the pieces that merges stay within, each with whether it is a special token."""
    pieces = options.front.splitter.split(text)
    found = [(start, piece, False) for start, piece in pieces]
    special = zip(pieces.matches.positions.tolist(), pieces.matches.spans.tolist(), strict=True)
    found += [(position, text[start:end], True) for position, (start, end) in special]
    return [(piece, is_special) for _, piece, is_special in sorted(found)]


def warnings(options: Options, samples: list[str], text_size: int) -> Iterator[str]:
    splitter, text = options.front.splitter, "\n".join(samples)
    for word in islice(dict.fromkeys(_WORD_WITH_MARK.findall(text)), 50):
        pieces = [piece for _, piece in splitter.split(word)]
        if any(_MARK.match(piece) for piece in pieces[1:]):
            yield (
                f"This split cuts marks from their letters: {word} becomes {len(pieces)} pieces, so it can never "
                "be one token. " + "The o200k split keeps them together." * (not options.base)
            )
            break
    if options.model == "wordpiece" and options.wordpiece_score == "likelihood":
        yield (
            "This score favours pairs of rare symbols, so common words are merged late and texts come out longer. "
            "Hugging Face's trainer goes by frequency. Step by step shows both."
        )
    if options.normalization:
        changed = (
            word for word in islice(regex.findall(r"\S+\s*", text), 3000) if splitter.normalize(word) != word
        )
        word = next(changed, "")[:30]
        example = f" Here {text_label(word)} becomes {text_label(splitter.normalize(word))}." if word else ""
        yield f"Normalization is lossy: decoding cannot bring back what it changes.{example}"
    if options.drops_whitespace and not options.base:
        lost = (
            "which kind of space it was"
            if options.end_of_word != "none" or options.model != "char-bpe"
            else "where words end"
        )
        yield f"Whitespace is dropped, so decoding cannot tell {lost}."
    # Prose and code give at most about this many pairs that occur twice (a form of Heaps' law).
    supported = 256 + int(3 * text_size**0.62 * (3 if options.min_frequency < 2 else 1))
    if text_size and not options.base and options.family.trainer != "none" and options.vocab_size > supported:
        yield (
            f"{file_size(text_size)} of text is probably too little for {options.vocab_size:,} tokens. "
            f"Expect the run to stop early, at no more than about {round(supported, -2):,}."
        )

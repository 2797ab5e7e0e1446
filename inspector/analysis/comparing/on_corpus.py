"""Tokenizers on files: what each makes of every file, or of every folder of one language."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from os.path import commonpath
from pathlib import Path

import numpy as np

from inspector.analysis.comparing.figures import CorpusRow, Figures, TokenCounts
from inspector.analysis.comparing.on_text import distinct_names
from inspector.analysis.streaming import Encoded, encoded, regrouped
from inspector.checkpoint.whole import Checkpoint
from inspector.corpus.documents import Document, Documents
from inspector.corpus.reading import Corpus
from inspector.engine.arrays import Indices, Mask
from inspector.engine.pipeline import Pipeline
from inspector.engine.text import code_points, to_bytes
from inspector.engine.text.scripts import count_words, is_unspaced
from inspector.engine.vocabulary import Kind
from inspector.progress import Progress, Work

_COUNTED_AT_ONCE = 1 << 18  # characters
_CHARACTERS_BETWEEN_REPORTS = 1 << 15


def _round_trips(pipeline: Pipeline, part: Encoded) -> bool:
    text = to_bytes(part.text)
    decoded = pipeline.decode_own(part.ids)
    if text == decoded:
        return True
    # A decoder that drops the space at the start of a text also drops it from a later part, decoded alone.
    return not part.opens and not pipeline.decodes_to_bytes and text[1:] == decoded


class _TokenCounter:
    """Counts one tokenizer's tokens a row at a time, and keeps their totals over all the rows."""

    def __init__(self, pipeline: Pipeline) -> None:
        size = len(pipeline.vocabulary.spellings)
        self._pipeline = pipeline
        self._totals = np.zeros(size, np.int64)
        self._is_classified: Mask = np.zeros(size, bool)
        self._is_fallback: Mask = np.zeros(size, bool)
        self._is_partial: Mask = np.zeros(size, bool)

    def _classify(self, used: Mask) -> None:
        """Look at each token only when it first occurs, since most of a large vocabulary never does."""
        vocabulary = self._pipeline.vocabulary
        for token_id in np.flatnonzero(used & ~self._is_classified).tolist():
            kind = vocabulary.kind(token_id)
            self._is_fallback[token_id] = vocabulary.notation.is_fallback(vocabulary.spelling(token_id))
            self._is_partial[token_id] = kind == Kind.PARTIAL or (
                kind == Kind.BYTE and not vocabulary.bytes_of(token_id).isascii()
            )
        self._is_classified |= used

    def count(self, documents: Iterable[Document], progress: Callable[[], Progress]) -> Work[TokenCounts]:
        counts = np.zeros_like(self._totals)
        failures = 0
        document_failed = False
        unreported = 0
        for part in encoded(self._pipeline, documents):
            np.add.at(counts, part.ids, 1)
            if part.opens:
                document_failed = False
            if not document_failed and not _round_trips(self._pipeline, part):
                document_failed = True
                failures += 1
            unreported += len(part.text) + 1  # Empty documents take time too.
            if unreported > _CHARACTERS_BETWEEN_REPORTS:
                unreported = 0
                yield progress()
        self._totals += counts
        self._classify(counts > 0)
        unknown_id = self._pipeline.model.unknown_id
        return TokenCounts(
            tokens=int(counts.sum()),
            unknown=0 if unknown_id is None else int(counts[unknown_id]),
            fallback=int(counts[self._is_fallback].sum()),
            partial=int(counts[self._is_partial].sum()),
            used=int(np.count_nonzero(counts)) / len(self._pipeline.vocabulary),
            failures=failures,
        )

    def frequencies(self) -> Indices:
        """Return the counts of the tokens that occurred, from the highest down."""
        return np.sort(self._totals[self._totals > 0])[::-1]

    def lengths(self) -> Indices:
        """Return how many of the corpus's tokens had each length in bytes."""
        return np.bincount(self._pipeline.vocabulary.byte_lengths, self._totals).astype(np.int64)


def _measured(name: str, documents: Iterable[Document], progress: Callable[[], Progress]) -> Work[CorpusRow]:
    """Count the bytes, characters and words of a row, which are the same for every tokenizer."""
    row = CorpusRow(name)
    separators = 0

    def texts() -> Iterator[str]:
        nonlocal separators
        for document in documents:
            yield from document.parts
            separators += 1
            yield "\n"  # so that no word runs on into the next document

    last = ""  # With the character before it, a text does not count a word again that it only finishes.
    for text in regrouped(texts(), _COUNTED_AT_ONCE):
        row.bytes += len(to_bytes(text))
        row.characters += len(text)
        row.words += count_words(last + text) - count_words(last)
        row.unspaced += int(np.count_nonzero(is_unspaced(code_points(text))))
        last = text[-1]
        yield progress()
    row.bytes -= separators
    row.characters -= separators
    return row


def _groups(paths: Sequence[Path], by_folder: bool) -> dict[str, list[Path]]:
    """Name each row by as little of its path as tells it from the others."""
    places = [path.absolute().parent if by_folder else path.absolute() for path in paths]
    one_drive = len({place.anchor for place in places}) == 1
    root = Path(commonpath([place.parent for place in places])) if one_drive else None
    groups: dict[str, list[Path]] = {}
    for path, place in zip(paths, places, strict=True):
        name = place.relative_to(root) if root else place
        groups.setdefault(name.as_posix(), []).append(path)
    return groups


def figures_for(
    checkpoints: Sequence[Checkpoint], corpus: Corpus, *, by_folder: bool = False
) -> Work[Figures]:
    """Measure the tokenizers on a corpus. Each has its own safe cuts, so each reads the files for itself."""
    documents = yield from Documents.find(corpus)
    counters = [_TokenCounter(checkpoint.pipeline) for checkpoint in checkpoints]
    progress = partial(documents.progress, "Comparing", passes=len(counters) + 1)
    rows = []
    for name, paths in _groups(list(documents.listing.sizes), by_folder).items():
        row = yield from _measured(name, documents.in_files(paths), progress)
        if not row.bytes:
            continue
        for counter in counters:
            counts = yield from counter.count(documents.in_files(paths), progress)
            row.counts.append(counts)
        rows.append(row)
    if not rows:
        raise documents.nothing_found()
    return Figures(
        names=distinct_names(checkpoints),
        rows=rows,
        frequencies=[counter.frequencies() for counter in counters],
        lengths=[counter.lengths() for counter in counters],
        reading=documents.reading,
    )

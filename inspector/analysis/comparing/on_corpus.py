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

_COUNTED_AT_ONCE = 1 << 18


def _comes_back(pipeline: Pipeline, part: Encoded) -> bool:
    text, decoded = to_bytes(part.text), pipeline.decode_own(part.ids)
    # Decoders that drop a leading space take a later part for a start.
    return text == decoded or (not part.opens and not pipeline.decodes_to_bytes and text[1:] == decoded)


class _Lane:
    def __init__(self, pipeline: Pipeline) -> None:
        vocabulary, self._pipeline = pipeline.vocabulary, pipeline
        self.totals = np.zeros(len(vocabulary.spellings), np.int64)
        self._fallback: Mask = np.zeros(len(self.totals), bool)
        self._partial, self._seen = self._fallback.copy(), self._fallback.copy()

    def _classify(self, used: Mask) -> None:
        vocabulary = self._pipeline.vocabulary
        for token_id in np.flatnonzero(used & ~self._seen).tolist():
            kind = vocabulary.kind(token_id)
            self._fallback[token_id] = vocabulary.notation.is_fallback(vocabulary.spelling(token_id))
            self._partial[token_id] = kind == Kind.PARTIAL or (
                kind == Kind.BYTE and not vocabulary.bytes_of(token_id).isascii()
            )
        self._seen |= used

    def tally(self, documents: Iterable[Document], progress: Callable[[], Progress]) -> Work[TokenCounts]:
        counts, failures, failed, waiting = np.zeros_like(self.totals), 0, False, 0
        for part in encoded(self._pipeline, documents):
            np.add.at(counts, part.ids, 1)
            failed = (failed and not part.opens) or not _comes_back(self._pipeline, part)
            failures += failed and part.closes
            if (waiting := waiting + len(part.text) + 1) > _COUNTED_AT_ONCE // 8:
                waiting = 0
                yield progress()
        self.totals += counts
        self._classify(counts > 0)
        unknown = self._pipeline.model.unknown_id
        return TokenCounts(
            int(counts.sum()),
            0 if unknown is None else int(counts[unknown]),
            int(counts[self._fallback].sum()),
            int(counts[self._partial].sum()),
            int(np.count_nonzero(counts)) / len(self._pipeline.vocabulary),
            failures,
        )

    def lengths(self) -> Indices:
        return np.bincount(self._pipeline.vocabulary.byte_lengths, self.totals).astype(np.int64)


def _measured(name: str, documents: Iterable[Document], progress: Callable[[], Progress]) -> Work[CorpusRow]:
    row, joins = CorpusRow(name), 0

    def texts() -> Iterator[str]:
        nonlocal joins
        for document in documents:
            yield from document.parts
            joins += 1
            yield "\n"

    last = ""
    for text in regrouped(texts(), _COUNTED_AT_ONCE):
        row.bytes += len(to_bytes(text))
        row.characters += len(text)
        row.words += count_words(last + text) - count_words(last)
        row.unspaced += int(np.count_nonzero(is_unspaced(code_points(text))))
        last = text[-1]
        yield progress()
    row.bytes, row.characters = row.bytes - joins, row.characters - joins
    return row


def _groups(paths: Sequence[Path], by_folder: bool) -> dict[str, list[Path]]:
    """Name each row by as little of its path as tells it from the others."""
    places = [path.absolute().parent if by_folder else path.absolute() for path in paths]
    one_drive = len({place.anchor for place in places}) == 1
    root = Path(commonpath([place.parent for place in places])) if one_drive else None
    groups: dict[str, list[Path]] = {}
    for path, place in zip(paths, places, strict=True):
        groups.setdefault((place.relative_to(root) if root else place).as_posix(), []).append(path)
    return groups


def figures_for(
    checkpoints: Sequence[Checkpoint], corpus: Corpus, *, by_folder: bool = False
) -> Work[Figures]:
    """Each tokenizer has its own safe cuts, so each reads the files for itself."""
    found, lanes = (
        (yield from Documents.find(corpus)),
        [_Lane(checkpoint.pipeline) for checkpoint in checkpoints],
    )
    rows, progress = [], partial(found.progress, "Comparing", passes=len(lanes) + 1)
    for name, paths in _groups(list(found.listing.sizes), by_folder).items():
        row = yield from _measured(name, found.in_files(paths), progress)
        for lane in lanes if row.bytes else ():
            row.tallies.append((yield from lane.tally(found.in_files(paths), progress)))
        rows += [row] * bool(row.bytes)
    if not rows:
        raise found.nothing_found()
    frequencies: list[Indices] = [np.sort(lane.totals[lane.totals > 0])[::-1] for lane in lanes]
    return Figures(
        distinct_names(checkpoints),
        rows,
        frequencies,
        [lane.lengths() for lane in lanes],
        found.reading,
    )

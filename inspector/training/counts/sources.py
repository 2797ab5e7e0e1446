"""Several sources in one run: the share that each gets, and a sample of each."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, repeat
from pathlib import Path

import numpy as np

from inspector.corpus.finding import find_files
from inspector.corpus.reading import Corpus
from inspector.errors import InspectorError
from inspector.progress import finish
from inspector.training.counts.counting import PieceCounts

_MAX_WEIGHT = 1_000_000
_MAX_STRETCHES = 8
_STRETCH_CHARACTERS = 20_000
_STRETCH_DOCUMENTS = 500


def entries_of(source: str) -> list[str]:
    """Return the files and subfolders in a folder, or the files that a glob matches. A file stands for itself."""
    root = Path(source).expanduser()
    found = list(finish(find_files([source])).sizes)
    if root.is_dir():
        found = [root / path.relative_to(root).parts[0] for path in found]
    return list(dict.fromkeys(map(str, found))) or [source]


def each_as_source(corpus: Corpus) -> Corpus:
    """Put what is in each folder or glob in its place.

    Weights may be given for the sources as they were, whose entries then inherit them, or for the entries.
    """
    groups = [entries_of(source) for source in corpus.sources]
    weights = corpus.weights
    if len(weights) == len(corpus.names):
        sizes = [*map(len, groups), *(1 for _ in corpus.texts)]
        weights = tuple(np.repeat(weights, sizes).tolist())
    return replace(corpus, sources=tuple(chain.from_iterable(groups)), weights=weights)


def shares(sizes: Sequence[int], weights: Sequence[float], temperature: float) -> list[float]:
    """Return each source's share of the training text. A source without a weight has a weight of 1.

    >>> [round(share, 2) for share in shares([100, 1], [], 2)]
    [0.91, 0.09]
    """
    weighted_sizes = zip(sizes, chain(weights, repeat(1)), strict=False)
    masses = [size ** (1 / temperature) * weight for size, weight in weighted_sizes]
    total = sum(masses) or 1
    return [mass / total for mass in masses]


def check_weights(weights: Sequence[float], source_count: int) -> None:
    if not weights:
        return
    in_range = all(0 <= weight <= _MAX_WEIGHT for weight in weights)
    if len(weights) != source_count or not in_range or not any(weights):
        raise InspectorError(
            f"Give one weight from 0 to {_MAX_WEIGHT:,} for each of the {source_count} sources, and not all 0."
        )


def repeats(sizes: Sequence[int], wanted_shares: Sequence[float]) -> list[float]:
    """Return how often to count each source for it to get its share.

    A source that has a share is counted at least once, so that none of its pieces is rounded away.
    """
    ratios = [share / size if size else 0 for size, share in zip(sizes, wanted_shares, strict=True)]
    smallest = min((ratio for ratio in ratios if ratio), default=1)
    return [ratio / smallest for ratio in ratios]


def repeated(counted: PieceCounts, times: float) -> PieceCounts:
    """Return the counts as if the text had been read this many times."""
    if times == 1:
        return counted
    # The running total is rounded. Rounding each count would turn every 1.4 into 1, and lose the weight.
    counts = np.diff(np.floor(np.cumsum(counted.counts) * times + 0.5), prepend=0).astype(np.int64)
    scaled = replace(
        counted,
        counts=counts,
        text_bytes=round(counted.text_bytes * times),
        special_tokens=round(counted.special_tokens * times),
    )
    return scaled.only(counts > 0)


class Sampler:
    """A few stretches of text from all over a source whose length is not known in advance.

    It keeps the start of every nth block. Whenever that makes too many, it drops every second one and doubles n.
    """

    def __init__(self) -> None:
        self._stretches: list[str] = []
        self._blocks_seen = 0
        self._stride = 1

    @classmethod
    def joined(cls, samplers: Sequence["Sampler"]) -> "Sampler":
        """Return stretches from all over what these have seen, one after another."""
        stretches = [stretch for each in samplers for stretch in each._stretches if stretch]
        total = cls()
        total._stretches = stretches[:: math.ceil(len(stretches) / _MAX_STRETCHES) or 1]
        return total

    def see(self, documents: list[str]) -> None:
        if self._blocks_seen % self._stride == 0:
            stretch = "\n".join(document for document in documents[:_STRETCH_DOCUMENTS] if document)
            self._stretches.append(stretch[:_STRETCH_CHARACTERS])
            if len(self._stretches) > _MAX_STRETCHES:
                self._stretches = self._stretches[::2]
                self._stride *= 2
        self._blocks_seen += 1

    @property
    def text(self) -> str:
        return "\n".join(stretch for stretch in self._stretches if stretch)

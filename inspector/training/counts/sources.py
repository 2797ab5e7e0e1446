"""Several sources in one run: the share that each gets, and a sample of each."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from inspector.errors import InspectorError
from inspector.training.counts.counting import PieceCounts

_STRETCH, _MOST_STRETCHES = 20_000, 8


def shares(sizes: Sequence[int], weights: Sequence[float], temperature: float) -> list[float]:
    """
    >>> [round(share, 2) for share in shares([100, 1], [], 2)]
    [0.91, 0.09]
    """
    masses = [
        size ** (1 / temperature) * weight
        for size, weight in zip(sizes, [*weights, *[1] * len(sizes)], strict=False)
    ]
    return [mass / (sum(masses) or 1) for mass in masses]


def check_weights(weights: Sequence[float], sources: int) -> None:
    if weights and (
        len(weights) != sources or not all(0 <= weight <= 1e6 for weight in weights) or not any(weights)
    ):
        raise InspectorError(
            f"Give one weight from 0 to 1,000,000 for each of the {sources} sources, and not all 0."
        )


def repeats(sizes: Sequence[int], wanted: Sequence[float]) -> list[float]:
    """Return how often to count each source for it to get its share. None is counted less than once."""
    ratios = [share / size if size else 0 for size, share in zip(sizes, wanted, strict=True)]
    return [ratio / min(filter(None, ratios), default=1) for ratio in ratios]


def repeated(counted: PieceCounts, times: float) -> PieceCounts:
    """Rounding a running total keeps a count of 1.4 from always becoming 1."""
    if times == 1:
        return counted
    counts = np.diff(np.floor(np.cumsum(counted.counts) * times + 0.5), prepend=0).astype(np.int64)
    totals = {name: round(getattr(counted, name) * times) for name in ("text_bytes", "special_tokens")}
    return replace(counted, counts=counts, **totals).only(counts > 0)


class Sampler:
    """Keeps stretches from all over a source of unknown length, by keeping ever fewer of its blocks."""

    def __init__(self) -> None:
        self._stretches, self._seen, self._every = list[str](), 0, 1

    def see(self, documents: list[str]) -> None:
        if self._seen % self._every == 0:
            self._stretches.append("\n".join(filter(None, documents[:500]))[:_STRETCH])
            if len(self._stretches) > _MOST_STRETCHES:
                self._stretches, self._every = self._stretches[::2], self._every * 2
        self._seen += 1

    @property
    def text(self) -> str:
        return "\n".join(filter(None, self._stretches))

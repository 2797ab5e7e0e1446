"""Cutting a document into chunks that each keep within a number of tokens when encoded alone."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import regex

from inspector.analysis.streaming import regrouped
from inspector.display import quoted
from inspector.engine.arrays import Indices
from inspector.engine.encoding import Encoding, count_below
from inspector.engine.pipeline import Pipeline
from inspector.errors import InspectorError

_READ_CHARACTERS = 1 << 20
# Places to end a chunk, best first. Each is searched for backwards.
_BREAKS = [
    regex.compile(source, regex.REVERSE)
    for source in (
        r"(?<=\n[ \t]*\r?\n)",
        r"""(?<=\p{Sentence_Terminal}[\p{Pe}\p{Pf}"']?)(?=\s)|(?<=[。！？][」』”]?)(?![。！？」』”])""",
        r"(?<=\n)",
        r"(?<=\S)(?=\s)",
    )
]
_WORD_START = regex.compile(r"(?<=\S)(?=\s)|(?<=\n)")
_GRAPHEME = regex.compile(r"\X")
_LOOKAHEAD = 2


class Chunk(NamedTuple):
    start: int  # in the document's code points
    end: int
    text: str
    ids: Indices


class _Chunker:
    """The tokens of the whole stretch give a first guess. A chunk alone can split differently, so it is tried."""

    def __init__(self, pipeline: Pipeline, text: str, limit: int, overlap: int, parse_special: bool) -> None:
        self._pipeline, self._text, self._limit, self._overlap = pipeline, text, limit, overlap
        self._parse_special = parse_special
        self._spans = self._encode(0, len(text)).spans

    def _encode(self, start: int, end: int) -> Encoding:
        return self._pipeline.encode(self._text[start:end], parse_special=self._parse_special)

    def reach(self, start: int) -> int:
        """Return about where a chunk from here would have to end."""
        beyond = count_below(self._spans[:, 1], start + 1) + self._limit
        return int(self._spans[beyond, 0]) if beyond < len(self._spans) else len(self._text)

    def _best_end(self, start: int, covered: int, reach: int) -> int:
        if reach == len(self._text):
            return reach
        lowest = max((start + reach) // 2, covered + 1)  # A good break is worth up to half a chunk.
        for pattern in _BREAKS:
            for match in pattern.finditer(self._text, lowest, reach + _LOOKAHEAD):
                if match.start() <= reach:
                    return match.start()
        ends = (match.end() for match in _GRAPHEME.finditer(self._text, covered, reach + _LOOKAHEAD))
        return max((end for end in ends if end <= reach), default=reach)

    def chunk(self, start: int, covered: int) -> tuple[int, int, Encoding]:
        """Return a chunk that goes beyond what is covered. If the overlap leaves no room for that, it is given up."""
        reach = max(self.reach(start), covered + 1)
        while len(tokens := self._encode(start, end := self._best_end(start, covered, reach))) > self._limit:
            if end > covered + 1:
                reach = max(min(start + int(tokens.spans[self._limit, 0]), end - 1), covered + 1)
            elif start < covered:
                return self.chunk(covered, covered)
            else:
                raise InspectorError(
                    f"{quoted(self._text[start:end])} alone takes {len(tokens)} tokens, "
                    f"and a chunk has room for {self._limit}. Raise the length."
                )
        return start, end, tokens

    def next_start(self, start: int, end: int, tokens: Encoding) -> int:
        if not self._overlap or len(tokens) <= self._overlap:
            return end
        first = len(tokens) - self._overlap
        place = start + int(max(tokens.spans[first, 0], tokens.spans[first - 1, 1]))
        word = _WORD_START.search(self._text, place, end)
        return max(word.start() if word and word.start() < end else place, start + 1)


def chunks(
    pipeline: Pipeline,
    parts: Iterable[str],
    limit: int,
    overlap: int,
    *,
    parse_special: bool = True,
    read_size: int = _READ_CHARACTERS,
) -> Iterator[Chunk]:
    text, shift, start, covered = "", 0, 0, 0
    for part, following in pairwise(chain(regrouped(parts, read_size), [""])):
        text, shift, start, covered = text[start:] + part, shift + start, 0, covered - start
        chunker = _Chunker(pipeline, text, limit, overlap, parse_special)
        while covered < len(text) and not (
            following and max(chunker.reach(start), covered) + _LOOKAHEAD >= len(text)
        ):
            start, covered, tokens = chunker.chunk(start, covered)
            yield Chunk(shift + start, shift + covered, text[start:covered], tokens.ids)
            start = chunker.next_start(start, covered, tokens)

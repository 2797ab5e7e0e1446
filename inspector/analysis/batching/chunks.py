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
# Places to end a chunk, best first: a paragraph, a sentence, a line, a word. Each is searched for backwards.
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
_LOOKAHEAD = 2  # characters beyond a place that the patterns must see to judge it


class Chunk(NamedTuple):
    """A range of a document, with the IDs that it has when encoded alone."""

    start: int  # in the document's code points
    end: int
    text: str
    ids: Indices


class _Chunker:
    """Finds the chunks in the stretch of a document that is in memory.

    The tokens of the whole stretch give a first guess at where a chunk ends. A chunk can split differently
    when it stands alone, so each is encoded to make sure. `covered` is always where the last chunk ended.
    """

    def __init__(
        self, pipeline: Pipeline, text: str, *, limit: int, overlap: int, parse_special: bool
    ) -> None:
        self._pipeline = pipeline
        self._text = text
        self._limit = limit
        self._overlap = overlap
        self._parse_special = parse_special
        self._spans = self._encode(0, len(text)).spans

    def _encode(self, start: int, end: int) -> Encoding:
        return self._pipeline.encode(self._text[start:end], parse_special=self._parse_special)

    def reach(self, start: int) -> int:
        """Return about where a chunk from here would have to end."""
        beyond = count_below(self._spans[:, 1], start + 1) + self._limit
        return int(self._spans[beyond, 0]) if beyond < len(self._spans) else len(self._text)

    def _best_end(self, start: int, covered: int, reach: int) -> int:
        """Return the best break up to `reach`. Failing any, keep at least a grapheme cluster whole."""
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
        """Return the start, end and tokens of a chunk that goes beyond what is covered."""
        earliest_end = covered + 1
        reach = max(self.reach(start), earliest_end)
        while True:
            end = self._best_end(start, covered, reach)
            tokens = self._encode(start, end)
            if len(tokens) <= self._limit:
                return start, end, tokens
            if end > earliest_end:
                first_excess = start + int(tokens.spans[self._limit, 0])
                reach = max(min(first_excess, end - 1), earliest_end)
            elif start < covered:
                # The overlap leaves no room for new text, so it is given up.
                return self.chunk(covered, covered)
            else:
                raise InspectorError(
                    f"{quoted(self._text[start:end])} alone takes {len(tokens)} tokens, "
                    f"and a chunk has room for {self._limit}. Raise the length."
                )

    def next_start(self, start: int, end: int, tokens: Encoding) -> int:
        """Return where the chunk after this one starts: at a word within the overlap, if there is one."""
        if not self._overlap or len(tokens) <= self._overlap:
            return end
        first = len(tokens) - self._overlap
        # If the token before shares a character with this one, that character is not repeated.
        place = start + int(max(tokens.spans[first, 0], tokens.spans[first - 1, 1]))
        word = _WORD_START.search(self._text, place, end)
        if word and word.start() < end:
            place = word.start()
        return max(place, start + 1)


def chunks(
    pipeline: Pipeline,
    parts: Iterable[str],
    limit: int,
    overlap: int,
    *,
    parse_special: bool = True,
    read_size: int = _READ_CHARACTERS,
) -> Iterator[Chunk]:
    """Yield the chunks of a document that comes in parts, holding about `read_size` characters at a time."""
    text = ""
    shift = 0  # where `text` starts in the document
    start = 0  # of the next chunk, in `text`
    covered = 0  # the end of the last chunk, in `text`
    for part, following in pairwise(chain(regrouped(parts, read_size), [""])):
        text = text[start:] + part
        shift += start
        covered -= start
        start = 0
        chunker = _Chunker(pipeline, text, limit=limit, overlap=overlap, parse_special=parse_special)
        while covered < len(text):
            if following and max(chunker.reach(start), covered) + _LOOKAHEAD >= len(text):
                break  # This chunk may reach into the next part.
            start, covered, tokens = chunker.chunk(start, covered)
            yield Chunk(shift + start, shift + covered, text[start:covered], tokens.ids)
            start = chunker.next_start(start, covered, tokens)

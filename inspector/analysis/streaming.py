"""Encoding a stream of documents in bounded memory: short ones many at a time, and a long one in parts."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

from inspector.corpus.documents import Document
from inspector.engine.arrays import Indices
from inspector.engine.pipeline import Pipeline
from inspector.engine.splitter import BLOCK_CHARACTERS

_PART_CHARACTERS = 1 << 22  # Longer parts share more of their distinct pieces, and take more memory.
_COST_OF_DOCUMENT = 20  # in characters, so that a run of empty ones still ends a group


class Encoded(NamedTuple):
    """A document, or a part of one."""

    text: str
    ids: Indices
    opens: bool = True
    closes: bool = True


def regrouped(parts: Iterable[str], size: int) -> Iterator[str]:
    """Yield the same text in parts of this size, but for the last."""
    held = ""
    for part in parts:
        held += part
        whole = len(held) - len(held) % size
        yield from (held[at : at + size] for at in range(0, whole, size))
        held = held[whole:]
    if held:
        yield held


def _in_parts(pipeline: Pipeline, parts: Iterable[str], parse_special: bool) -> Iterator[Encoded]:
    for number, (text, following) in enumerate(pairwise(chain(pipeline.splitter.recut(parts), [""]))):
        ids = pipeline.encode(text, parse_special=parse_special, continued=number > 0).ids
        yield Encoded(text, ids, number == 0, not following)


def encoded(
    pipeline: Pipeline,
    documents: Iterable[Document],
    *,
    parse_special: bool = True,
    part_size: int = _PART_CHARACTERS,
) -> Iterator[Encoded]:
    def flushed(group: list[str]) -> Iterator[Encoded]:
        encodings = pipeline.encode_documents(group, parse_special=parse_special)
        return map(Encoded, group, (encoding.ids for encoding in encodings))

    group, size, short = list[str](), 0, min(part_size, BLOCK_CHARACTERS)
    for document in documents:
        parts = regrouped(document.parts, part_size)
        first = next(parts, "")
        if len(first) >= short or size >= short:
            yield from flushed(group)
            group, size = [], 0
        if len(first) >= short:
            yield from _in_parts(pipeline, chain([first], parts), parse_special)
        else:
            group.append(first)
            size += len(first) + _COST_OF_DOCUMENT
    yield from flushed(group)

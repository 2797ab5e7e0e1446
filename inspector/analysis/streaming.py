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
    opens: bool = True  # whether its document starts with it
    closes: bool = True  # and ends with it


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


def _in_parts(
    pipeline: Pipeline, document: Document, parts: Iterable[str], parse_special: bool
) -> Iterator[Encoded]:
    """Encode one long document, or a range of one, cut only where that changes no token."""
    safe_parts = pipeline.splitter.recut(parts, name=document.source)
    for number, (text, following) in enumerate(pairwise(chain(safe_parts, [""]))):
        opens = number == 0 and not document.previous
        ids = pipeline.encode(text, parse_special=parse_special, continued=not opens).ids
        yield Encoded(text, ids, opens=opens, closes=not (following or document.following))


def _together(pipeline: Pipeline, texts: list[str], parse_special: bool) -> Iterator[Encoded]:
    """Encode many short documents in one call, which is far quicker than a call for each."""
    encodings = pipeline.encode_documents(texts, parse_special=parse_special)
    return map(Encoded, texts, (encoding.ids for encoding in encodings))


def encoded(
    pipeline: Pipeline,
    documents: Iterable[Document],
    *,
    parse_special: bool = True,
    part_size: int = _PART_CHARACTERS,
) -> Iterator[Encoded]:
    """Yield the documents in order: a short one whole, and a long one in parts of about `part_size` characters."""
    group_limit = min(part_size, BLOCK_CHARACTERS)
    group: list[str] = []
    group_size = 0
    for document in documents:
        parts = regrouped(document.parts, part_size)
        first = next(parts, "")
        # If not, this part is the whole document.
        is_long = len(first) >= group_limit or bool(document.previous or document.following)
        if is_long or group_size >= group_limit:
            yield from _together(pipeline, group, parse_special)
            group = []
            group_size = 0
        if is_long:
            yield from _in_parts(pipeline, document, chain([first], parts), parse_special)
        else:
            group.append(first)
            group_size += len(first) + _COST_OF_DOCUMENT
    yield from _together(pipeline, group, parse_special)

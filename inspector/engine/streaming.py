"""Encoding a text that arrives in parts, and may be too large to hold."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from inspector.engine.encoding import Encoding
from inspector.engine.pipeline import Pipeline
from inspector.engine.splitter import BLOCK_CHARACTERS

_SHORT_CHARACTERS = 1 << 15
_COST_OF_TEXT = 20  # in characters, so that a run of empty ones still ends a group


def encode_stream(
    pipeline: Pipeline,
    parts: Iterable[str],
    *,
    parse_special: bool = True,
    add_special: bool = False,
    name: str = "",
) -> Iterator[Encoding]:
    """Return encodings that, laid end to end, are what `Pipeline.encode` gives for the whole text.

    The first block is read at once, so that a missing file is reported before a caller writes anything.
    `name` is the text's file, for messages.
    """
    blocks = pipeline.splitter.recut(parts, name=name)
    first = next(blocks, "")
    encoded = _encode_blocks(pipeline, chain([first], blocks), parse_special=parse_special)
    return _finished(pipeline, encoded, add_special)


def encode_streams(
    pipeline: Pipeline,
    texts: Iterable[tuple[str, Iterable[str]]],
    *,
    parse_special: bool = True,
    add_special: bool = False,
) -> Iterator[Iterator[Encoding]]:
    """Yield what `encode_stream` gives for each name and its parts. Short texts share a call, which is quicker."""
    short: list[str] = []
    size = 0

    def encode_short() -> Iterator[Iterator[Encoding]]:
        encodings = pipeline.encode_documents(short, parse_special=parse_special)
        for text, encoding in zip(short, encodings, strict=True):
            yield _finished(pipeline, iter([(encoding, len(text))]), add_special)
        short.clear()

    for name, parts in texts:
        rest = iter(parts)
        opening = list(islice(rest, 2))
        is_short = len(opening) == 1 and len(opening[0]) < _SHORT_CHARACTERS
        if not is_short or size >= BLOCK_CHARACTERS:
            yield from encode_short()
            size = 0
        if is_short:
            short.append(opening[0])
            size += len(opening[0]) + _COST_OF_TEXT
        else:
            whole = chain(opening, rest)
            yield encode_stream(
                pipeline, whole, parse_special=parse_special, add_special=add_special, name=name
            )
    yield from encode_short()


def _finished(
    pipeline: Pipeline, encoded: Iterator[tuple[Encoding, int]], add_special: bool
) -> Iterator[Encoding]:
    if add_special:
        return pipeline.definition.post_processor.apply_to_blocks(encoded)
    return (encoding for encoding, _ in encoded)


def _encode_blocks(
    pipeline: Pipeline, blocks: Iterable[str], *, parse_special: bool
) -> Iterator[tuple[Encoding, int]]:
    """Yield each block's tokens, and where the block ends in the whole text."""
    start = 0
    for block in blocks:
        encoding = pipeline.encode(block, parse_special=parse_special, continued=start > 0)
        spans = encoding.spans + np.int64(start)  # A stream may be longer than 32 bits can count.
        start += len(block)
        yield Encoding(encoding.ids, spans), start

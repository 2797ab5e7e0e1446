"""Encoding a text that arrives in parts, and may be too large to hold."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from inspector.engine.encoding import Encoding
from inspector.engine.pipeline import Pipeline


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

"""The characters of a text that its tokens say nothing about."""

import numpy as np

from inspector.engine.arrays import Indices, Mask, Spans, concatenated_ranges, indices
from inspector.engine.encoding import Encoding
from inspector.engine.pipeline import Pipeline
from inspector.engine.text import CodePoints, byte_level, code_points, to_bytes
from inspector.engine.text.characters import is_whitespace

# From this share of the characters on, a loss flatters the other figures, so they cannot be called the best.
LOSSY_SHARE = 0.001


def describe_loss(lost_share: float) -> str:
    """
    >>> describe_loss(0.98), describe_loss(0.00001), describe_loss(0)
    ('98.0% lost', '<0.1% lost', '')
    """
    if not lost_share:
        return ""
    return f"{lost_share:.1%} lost" if lost_share >= LOSSY_SHARE else f"<{LOSSY_SHARE:.1%} lost"


def covered(spans: Spans, length: int) -> Mask:
    """Return which characters of a text of this length lie in any of the spans."""
    mask = np.zeros(length, bool)
    mask[concatenated_ranges(spans[:, 0], spans[:, 1] - spans[:, 0])] = True
    return mask


def _unknown_spans(pipeline: Pipeline, codes: CodePoints, encoding: Encoding) -> Spans:
    """Return the spans of the unknown tokens, but for those where the text itself says `<unk>`."""
    unknown_id = pipeline.model.unknown_id
    if unknown_id is None:
        return encoding.spans[:0]
    spans: Spans = encoding.spans[encoding.ids == unknown_id]
    spelling = code_points(pipeline.vocabulary.spelling(unknown_id))
    is_spelled = spans[:, 1] - spans[:, 0] == len(spelling)
    for offset, code in enumerate(spelling):
        is_spelled &= codes.take(spans[:, 0] + offset, mode="clip") == code
    return spans.compress(~is_spelled, axis=0)


def _lacking_a_byte(pipeline: Pipeline, codes: CodePoints) -> Indices:
    """Return the characters with a byte that a byte-level model drops. A token's span may still cover them."""
    definition = pipeline.definition
    if not definition.model.notation.byte_level:
        return indices()
    missing = {byte for byte in range(256) if byte_level.spell(bytes([byte])) not in definition.tokens}
    if not missing:
        return indices()
    present = np.flatnonzero(np.bincount(codes)).tolist()
    normalize = pipeline.splitter.normalize
    return indices([code for code in present if missing.intersection(to_bytes(normalize(chr(code))))])


def lost_characters(pipeline: Pipeline, text: str, encoding: Encoding) -> Mask:
    """Return which characters became the unknown token or were dropped.

    Dropped whitespace is not lost, since the edges of the tokens stand for it. Nor is a character
    that a normalizer changed into another.
    """
    if not pipeline.can_alter or not text:
        return np.zeros(len(text), bool)
    codes = code_points(text)
    dropped = ~covered(encoding.spans, len(text)) | np.isin(codes, _lacking_a_byte(pipeline, codes))
    lost: Mask = covered(_unknown_spans(pipeline, codes, encoding), len(text)) | (
        dropped & ~is_whitespace(text)
    )
    return lost


def lost_share(pipeline: Pipeline, text: str, encoding: Encoding) -> float:
    return int(np.count_nonzero(lost_characters(pipeline, text, encoding))) / max(len(text), 1)

"""What is counted in one text and its tokens."""

import numpy as np

from inspector.analysis.auditing.counts import AuditCounts, Histogram
from inspector.analysis.auditing.digits import digit_scores
from inspector.analysis.auditing.words import WordTable
from inspector.engine.arrays import Indices
from inspector.engine.encoding import Encoding, count_starting_before, sliced
from inspector.engine.losses import covered, lost_characters
from inspector.engine.pipeline import Pipeline
from inspector.engine.text import CodePoints, code_points
from inspector.engine.text.notation import byte_token
from inspector.engine.text.scripts import find_words
from inspector.engine.text.strings import Strings


def own_tokens(encoding: Encoding, length: int) -> Encoding:
    """Return the tokens of the first `length` characters, which end at a safe cut."""
    count = count_starting_before(encoding, length)
    # A token with no text, such as `</w>`, belongs to the text before it.
    while count < len(encoding) and encoding.spans[count, 1] == length:
        count += 1
    return sliced(encoding, 0, count)


def _split_places(own: Encoding, codes: CodePoints) -> Indices:
    """Return where the characters of several bytes are that two tokens share."""
    starts, ends = own.spans.T
    shared = starts[1:][starts[1:] < ends[:-1]]
    places: Indices = shared[(np.diff(shared, prepend=-1) != 0) & (codes[shared] > 0x7F)]
    return places


def _fallback_places(pipeline: Pipeline, own: Encoding, length: int) -> Indices:
    vocabulary = pipeline.vocabulary
    if not vocabulary.notation.byte_fallback:
        return own.ids[:0]
    ids = [vocabulary.id_of.get(byte_token(byte), -1) for byte in range(256)]
    return np.flatnonzero(covered(own.spans[np.isin(own.ids, ids)], length))


def count_text(
    pipeline: Pipeline,
    text: str,
    encoding: Encoding,
    *,
    weights: Indices,
    previous: str = "",
    list_words: bool,
) -> AuditCounts:
    """`weights` says how many times each character counts, and so whatever starts at it.

    Any text beyond the weights is there only to finish the last word. `previous` is the character before it all.
    """
    length = len(weights)
    codes = code_points(text)[:length]
    own = own_tokens(encoding, length)
    starts, ends = np.ascontiguousarray(encoding.spans.T)
    lost = np.flatnonzero(lost_characters(pipeline, text, encoding))
    # A token with no text may lie at a character that does not count, but it counts itself.
    token_weights = np.maximum(weights.take(starts[: len(own)], mode="clip"), 1) if length else None

    word_starts, word_ends = (edges.astype(starts.dtype) for edges in find_words(text, previous))
    is_own = slice(int(np.searchsorted(word_starts, length)))
    word_starts = word_starts[is_own]
    word_ends = word_ends[is_own]
    word_weights = weights.take(word_starts)
    # A word's tokens are those that start before its end, less those that end by its start.
    word_tokens = np.searchsorted(starts, word_ends) - np.searchsorted(ends, word_starts, side="right")
    is_single = word_tokens == 1
    if len(lost):
        is_single &= np.searchsorted(lost, word_starts) == np.searchsorted(lost, word_ends)
    word_table = WordTable.empty()
    if list_words:
        word_table = WordTable.of(Strings.cut_from(text, word_starts, word_ends), word_tokens, word_weights)

    def characters_at(places: Indices) -> Histogram:
        return Histogram.of(codes[places], weights[places])

    return AuditCounts(
        tokens=Histogram.of(own.ids, token_weights),
        characters=Histogram.of(codes, weights),
        lost=characters_at(lost[lost < length]),
        fallback=characters_at(_fallback_places(pipeline, own, length)),
        split=characters_at(_split_places(own, codes)),
        digit_scores=digit_scores(codes, starts, weights),
        words=int(word_weights.sum()),
        single_token_words=int(word_weights[is_single].sum()),
        word_table=word_table,
    )

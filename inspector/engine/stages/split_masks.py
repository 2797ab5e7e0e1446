"""The well-known split patterns as boolean masks: the same pieces as `regex` finds, far sooner.

Each function takes code points and their classes, and marks the characters that start a piece.
Class 0 is an edge, which stands between stretches of text that are split separately.
"""

from collections.abc import Callable, Sequence

import numpy as np

from inspector.engine.arrays import (
    Bytes,
    Indices,
    Mask,
    after,
    before,
    concatenated_ranges,
    every_second,
    runs,
    to_end_of_run,
)
from inspector.engine.text import CodePoints
from inspector.engine.text.characters import (
    BLANK,
    CASELESS,
    LETTER,
    LOWER,
    MARK,
    NEWLINE,
    NUMBER,
    SYMBOL,
    UPPER,
    WHITESPACE,
)


def _is(classes: Bytes, wanted: int) -> Mask:
    found: Mask = (classes & wanted) != 0
    return found


def _run_starts(mask: Mask) -> Mask:
    return mask & ~before(mask)


def _contractions(codes: CodePoints, allowed: Mask, *, any_case: bool) -> tuple[Indices, Indices]:
    """Return the starts and ends of 's, 't, 'm, 'd, 're, 've and 'll, where the apostrophe is allowed."""
    starts = np.flatnonzero((codes == ord("'")) & allowed)
    first, second = codes.take(starts + 1, mode="clip"), codes.take(starts + 2, mode="clip")
    if any_case:
        first[first == ord("ſ")] = ord("s")
        first |= 0x20
        second |= 0x20
    short = np.isin(first, list(b"stmd"))
    long = np.isin(first, list(b"rv")) & (second == ord("e")) | (first == ord("l")) & (second == ord("l"))
    return starts[short | long], (starts + 2 + long)[short | long]


def _number_starts(number: Mask, digits: int) -> Indices:
    starts, ends = runs(number)
    groups = -((starts - ends) // digits)
    return np.repeat(starts, groups) + digits * concatenated_ranges(np.zeros_like(starts), groups)


def _whitespace_starts(classes: Bytes, tail: Mask, *, whole_at_end: bool) -> Mask:
    """Cut each run of whitespace after its last newline, and before its last blank if text follows."""
    white, blank = _is(classes, WHITESPACE) & ~tail, classes == BLANK
    ends_run = blank & ~after(white)
    if whole_at_end:
        ends_run &= after(classes != 0)
    blank_starts, blank_ends = runs(blank)
    starts: Mask = _run_starts(white) | ends_run & after(classes != 0)
    starts[blank_starts[ends_run[blank_ends - 1]]] = True
    return starts


def _join_leaders(starts: Mask, codes: CodePoints, classes: Bytes, word: Mask, symbol: Mask) -> None:
    """Join a space to the symbols after it, then a lone blank or symbol to the word after it."""
    starts &= ~(symbol & before(codes == ord(" ")))
    starts &= ~(word & before(starts & (symbol | (classes == BLANK))))


def _spaced_starts(codes: CodePoints, classes: Bytes, kinds: Sequence[int], digits: int | None) -> Mask:
    """Start a piece where the kind of character changes. The last space before text leads that text."""
    white = _is(classes, WHITESPACE)
    text = ~white & (classes != 0)
    starts = _run_starts(white) | white & after(text)
    for kind in kinds:
        starts |= _run_starts(_is(classes, kind))
    starts &= ~(text & before(codes == ord(" ")))
    if digits:
        starts[_number_starts(classes == NUMBER, digits)] = True
    return starts


def whitespace(codes: CodePoints, classes: Bytes, digits: int | None) -> Mask:
    return _spaced_starts(codes, classes, [LETTER | SYMBOL | MARK | (0 if digits else NUMBER)], digits)


def gpt2(codes: CodePoints, classes: Bytes, digits: int | None) -> Mask:
    starts = _spaced_starts(codes, classes, [LETTER, NUMBER, SYMBOL | MARK], digits)
    apostrophes, ends = _contractions(codes, starts, any_case=False)
    starts[apostrophes + 1] = False
    starts[ends] = True
    return starts


def cl100k(codes: CodePoints, classes: Bytes, digits: int | None, *, whole_at_end: bool = True) -> Mask:
    letter, symbol = _is(classes, LETTER), _is(classes, SYMBOL | MARK)
    tail = to_end_of_run(before(symbol), classes == NEWLINE)
    starts = _whitespace_starts(classes, tail, whole_at_end=whole_at_end)
    starts |= _run_starts(letter) | _run_starts(symbol)
    starts[_number_starts(classes == NUMBER, digits or 3)] = True
    _join_leaders(starts, codes, classes, letter, symbol)
    starts[_contractions(codes, starts, any_case=True)[1]] = True
    return starts


def llama3(codes: CodePoints, classes: Bytes, digits: int | None) -> Mask:
    return cl100k(codes, classes, digits, whole_at_end=False)


def _case_starts(classes: Bytes, word: Mask) -> Mask:
    """Cut words at a capital after lower case, and before closing capitals after a caseless letter."""
    upper, caseless = word & (classes == UPPER), word & _is(classes, CASELESS | MARK)
    lower = word & (classes == LOWER)
    starts: Mask = upper & before(lower | to_end_of_run(before(lower), caseless))
    capitals, ends = runs(to_end_of_run(before(caseless), upper))
    starts[capitals[~word[ends]]] = True
    return starts


def _symbols_and_tails(codes: CodePoints, classes: Bytes) -> tuple[Mask, Mask] | None:
    """Return o200k's runs of symbols, and the newlines and slashes that trail them.

    A mark belongs to a word unless a run of symbols has already begun. Whether one has depends on
    where the last tail ended, and tails depend on marks. Text that has this circle gives None.
    """
    plain, mark = classes == SYMBOL, classes == MARK
    newline = classes == NEWLINE
    symbol, has_marks = plain, mark.any()
    if has_marks:
        symbol = plain | to_end_of_run(plain & before(plain | (codes == ord(" "))), plain | mark)
    tail = to_end_of_run(newline & before(symbol), newline | (codes == ord("/")))
    if has_marks and (mark & to_end_of_run(tail & plain, plain | mark)).any():
        return None
    return symbol & ~tail, tail


def o200k(codes: CodePoints, classes: Bytes, digits: int | None, *, contractions: bool = True) -> Mask | None:
    found = _symbols_and_tails(codes, classes)
    if found is None:
        return None
    symbol, tail = found
    word = _is(classes, LETTER | MARK) & ~symbol
    apostrophes, ends = _contractions(
        codes, before(word) if contractions else np.zeros_like(word), any_case=True
    )
    # A word takes one contraction; the next one is a new word led by its apostrophe.
    taken = every_second(apostrophes == np.concatenate(([0], ends))[:-1])
    suffixes = concatenated_ranges(apostrophes[taken], (ends - apostrophes)[taken])
    word[suffixes] = symbol[suffixes] = False

    starts = _whitespace_starts(classes, tail, whole_at_end=False)
    starts |= _run_starts(word) | _run_starts(symbol) | _case_starts(classes, word)
    starts[_number_starts(classes == NUMBER, digits or 3)] = True
    _join_leaders(starts, codes, classes, word, symbol)
    return starts


def tekken(codes: CodePoints, classes: Bytes, digits: int | None) -> Mask | None:
    return o200k(codes, classes, digits, contractions=False)


BY_FAMILY: dict[str, Callable[[CodePoints, Bytes, int | None], Mask | None]] = {
    function.__name__: function for function in (whitespace, gpt2, cl100k, llama3, o200k, tekken)
}

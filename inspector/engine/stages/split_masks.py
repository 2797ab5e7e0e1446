"""The well-known split patterns as boolean masks: the same pieces as `regex` finds, far sooner.

Each family's function takes code points, their classes and the longest piece of a number, and marks
the characters that start a piece. Edges stand around the stretches of text that are split separately.

The masks are exact because these patterns match every character, so the starts alone give the
pieces, and because a start depends only on the runs of classes around it. Each rule below stands
for one part of a pattern in patterns.py, which its docstring quotes.
"""

from collections.abc import Callable, Sequence

import numpy as np

from inspector.engine.arrays import (
    Bytes,
    Indices,
    Mask,
    after,
    before,
    chunk_starts,
    concatenated_ranges,
    every_second,
    runs,
    to_end_of_run,
)
from inspector.engine.text import CodePoints
from inspector.engine.text.characters import (
    BLANK,
    CASELESS,
    COMBINING_MARK,
    LETTER,
    LOWER,
    NEWLINE,
    NUMBER,
    SYMBOL,
    UPPER,
    WHITESPACE,
)

EDGE = 0  # the class of an edge, which is in none of the others
_USUAL_DIGITS = 3
_ASCII_LOWER_CASE_BIT = 0x20


def _is(classes: Bytes, wanted: int) -> Mask:
    """Return which characters are in any of the wanted classes."""
    found: Mask = (classes & wanted) != 0
    return found


def _run_starts(mask: Mask) -> Mask:
    return mask & ~before(mask)


def _contractions(codes: CodePoints, allowed: Mask, *, any_case: bool) -> tuple[Indices, Indices]:
    """Return the starts and ends of 's, 't, 'm, 'd, 're, 've and 'll, where the apostrophe is allowed."""
    starts = np.flatnonzero((codes == ord("'")) & allowed)
    first = codes.take(starts + 1, mode="clip")
    second = codes.take(starts + 2, mode="clip")
    if any_case:
        first[first == ord("ſ")] = ord("s")  # Unicode folds the long s to s.
        first |= _ASCII_LOWER_CASE_BIT
        second |= _ASCII_LOWER_CASE_BIT
    one_letter = np.isin(first, list(b"stmd"))
    two_letters = np.isin(first, list(b"rv")) & (second == ord("e"))
    two_letters |= (first == ord("l")) & (second == ord("l"))
    ends = np.where(two_letters, starts + 3, starts + 2)
    found = one_letter | two_letters
    return starts[found], ends[found]


def _number_starts(classes: Bytes, digits: int) -> Indices:
    r"""`\p{N}{1,3}`: cut each number from the left into groups of this many digits."""
    starts, ends = runs(classes == NUMBER)
    group_starts, _ = chunk_starts(starts, ends, digits)
    return group_starts


def _whitespace_starts(classes: Bytes, tail: Mask, *, whole_at_end: bool) -> Mask:
    r"""`\s*[\r\n]+|\s+(?!\S)|\s+`: cut whitespace after its last newline, and before its last blank if text follows.

    The newlines in `tail` belong to the symbols before them. With `whole_at_end`, `\s++\Z` comes
    first, so whitespace that ends a stretch is not cut at all.
    """
    white = _is(classes, WHITESPACE) & ~tail
    blank = classes == BLANK
    last_blank = blank & ~after(white)
    if whole_at_end:
        last_blank &= after(classes != EDGE)
    starts: Mask = _run_starts(white) | (last_blank & after(classes != EDGE))
    # The blanks that end a run of whitespace are those after its last newline.
    blank_starts, blank_ends = runs(blank)
    starts[blank_starts[last_blank[blank_ends - 1]]] = True
    return starts


def _join_leaders(starts: Mask, codes: CodePoints, classes: Bytes, word: Mask, symbol: Mask) -> None:
    r"""Clear the starts that an optional leading character takes over.

    ` ?[^\s\p{L}\p{N}]+` joins a space to the symbols after it. Then `[^\r\n\p{L}\p{N}]?` joins a blank
    or a symbol to the word after it, but only one that still starts a piece: any other is taken already.
    """
    starts &= ~(symbol & before(codes == ord(" ")))
    starts &= ~(word & before(starts & (symbol | (classes == BLANK))))


def _spaced_starts(codes: CodePoints, classes: Bytes, kinds: Sequence[int], digits: int | None) -> Mask:
    r"""` ?X+` for each kind X, then `\s+(?!\S)|\s+`: start a piece where the kind of character changes.

    The last whitespace before text is cut from its run, and leads that text if it is a space.
    """
    white = _is(classes, WHITESPACE)
    text = ~white & (classes != EDGE)
    starts = _run_starts(white) | (white & after(text))
    for kind in kinds:
        starts |= _run_starts(_is(classes, kind))
    starts &= ~(text & before(codes == ord(" ")))
    if digits:  # Groups of digits take no leading space.
        starts[_number_starts(classes, digits)] = True
    return starts


def whitespace(codes: CodePoints, classes: Bytes, digits: int | None) -> Mask:
    """Whatever whitespace separates is a piece. Numbers stand apart only if they are cut into groups."""
    kind = LETTER | SYMBOL | COMBINING_MARK
    if not digits:
        kind |= NUMBER
    return _spaced_starts(codes, classes, [kind], digits)


def gpt2(codes: CodePoints, classes: Bytes, digits: int | None) -> Mask:
    """Runs of letters, of digits and of symbols, and contractions in lower case."""
    starts = _spaced_starts(codes, classes, [LETTER, NUMBER, SYMBOL | COMBINING_MARK], digits)
    # Contractions come first in the pattern, so one matches wherever its apostrophe starts a piece.
    apostrophes, ends = _contractions(codes, starts, any_case=False)
    starts[apostrophes + 1] = False
    starts[ends] = True
    return starts


def cl100k(codes: CodePoints, classes: Bytes, digits: int | None, *, whole_at_end: bool = True) -> Mask:
    """Like GPT-2, but a symbol can lead a word, newlines trail symbols, and contractions are in any case."""
    letter = _is(classes, LETTER)
    symbol = _is(classes, SYMBOL | COMBINING_MARK)
    tail = to_end_of_run(before(symbol), classes == NEWLINE)
    starts = _whitespace_starts(classes, tail, whole_at_end=whole_at_end)
    starts |= _run_starts(letter) | _run_starts(symbol)
    starts[_number_starts(classes, digits or _USUAL_DIGITS)] = True
    _join_leaders(starts, codes, classes, letter, symbol)
    # An apostrophe already leads the letters after it, so only the end of a contraction is left to cut.
    _, contraction_ends = _contractions(codes, starts, any_case=True)
    starts[contraction_ends] = True
    return starts


def llama3(codes: CodePoints, classes: Bytes, digits: int | None) -> Mask:
    """Like cl100k, but whitespace at the end is cut after its last newline like any other."""
    return cl100k(codes, classes, digits, whole_at_end=False)


def _case_starts(classes: Bytes, word: Mask) -> Mask:
    """`UPPER*LOWER+|UPPER+LOWER*`, where caseless letters and combining marks count as both.

    Once lower case has begun, the next capital starts a piece. So do capitals that end a word after
    a caseless character, because the first alternative matches by backing up to that character.
    """
    upper = word & (classes == UPPER)
    lower = word & (classes == LOWER)
    caseless = word & _is(classes, CASELESS | COMBINING_MARK)
    starts: Mask = upper & before(lower | to_end_of_run(before(lower), caseless))
    capital_starts, capital_ends = runs(to_end_of_run(before(caseless), upper))
    starts[capital_starts[~word[capital_ends]]] = True
    return starts


def _symbols_and_tails(codes: CodePoints, classes: Bytes) -> tuple[Mask, Mask] | None:
    r"""` ?[^\s\p{L}\p{N}]+[\r\n/]*`: return o200k's runs of symbols, and the newlines and slashes that trail them.

    A combining mark belongs to a word unless a run of symbols has already begun. Whether one has
    depends on where the last tail ended, and tails depend on marks. Text that has this circle gives None.
    """
    plain_symbol = classes == SYMBOL
    mark = classes == COMBINING_MARK
    newline = classes == NEWLINE
    has_marks = mark.any()
    symbol = plain_symbol
    if has_marks:
        # A lone symbol would lead the mark's word. After a space or another symbol, it is in a run.
        in_a_run = plain_symbol & before(plain_symbol | (codes == ord(" ")))
        symbol = plain_symbol | to_end_of_run(in_a_run, plain_symbol | mark)
    tail = to_end_of_run(newline & before(symbol), newline | (codes == ord("/")))
    if has_marks and (mark & to_end_of_run(tail & plain_symbol, plain_symbol | mark)).any():
        return None
    return symbol & ~tail, tail


def _word_contractions(codes: CodePoints, word: Mask) -> Indices:
    """Return the place of every character in the contractions that end words."""
    starts, ends = _contractions(codes, before(word), any_case=True)
    # A word takes one contraction; the next one is a new word led by its apostrophe.
    follows_another = starts == np.concatenate(([0], ends))[:-1]
    taken = every_second(follows_another)
    return concatenated_ranges(starts[taken], (ends - starts)[taken])


def o200k(codes: CodePoints, classes: Bytes, digits: int | None, *, contractions: bool = True) -> Mask | None:
    """Like Llama 3, but words are cut by case, and keep their combining marks and a contraction."""
    found = _symbols_and_tails(codes, classes)
    if found is None:
        return None
    symbol, tail = found
    word = _is(classes, LETTER | COMBINING_MARK) & ~symbol
    if contractions:
        # As neither word nor symbol, a contraction starts no piece, and whatever follows it does.
        places = _word_contractions(codes, word)
        word[places] = False
        symbol[places] = False

    starts = _whitespace_starts(classes, tail, whole_at_end=False)
    starts |= _run_starts(word) | _run_starts(symbol) | _case_starts(classes, word)
    starts[_number_starts(classes, digits or _USUAL_DIGITS)] = True
    _join_leaders(starts, codes, classes, word, symbol)
    return starts


def tekken(codes: CodePoints, classes: Bytes, digits: int | None) -> Mask | None:
    """Like o200k, but with no rule for contractions."""
    return o200k(codes, classes, digits, contractions=False)


# Each gives None for a text that it cannot split, which is then left to `regex`.
MaskFunction = Callable[[CodePoints, Bytes, int | None], Mask | None]
BY_FAMILY: dict[str, MaskFunction] = {
    "whitespace": whitespace,
    "gpt2": gpt2,
    "cl100k": cl100k,
    "llama3": llama3,
    "o200k": o200k,
    "tekken": tekken,
}

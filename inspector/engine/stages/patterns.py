"""Split patterns: the named ones, and any other under a time limit."""

import time
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import regex

from inspector import limits
from inspector.display import quoted
from inspector.engine.arrays import Indices, chunk_starts, concatenated_ranges, indices
from inspector.engine.pieces import Pieces
from inspector.engine.stages import split_masks
from inspector.engine.text import CodePoints, code_points
from inspector.engine.text.characters import CharacterTable, as_unicode_16, character_classes
from inspector.engine.text.strings import Strings
from inspector.errors import InspectorError

_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_LEADER = r"[^\r\n\p{L}\p{N}]?"
_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_SYMBOLS = r" ?[^\s\p{L}\p{N}]+"
_LINES = r"\s*[\r\n]+"
_SPACES = r"\s+(?!\S)|\s+"
_NUMBERS_BY_DIGITS = {None: r" ?\p{N}+", 1: r"\p{N}", 3: r"\p{N}{1,3}"}


def _cased_words(ending: str) -> str:
    return rf"{_LEADER}{_UPPER}*{_LOWER}+{ending}|{_LEADER}{_UPPER}+{_LOWER}*{ending}"


@dataclass(frozen=True)
class _KnownPattern:
    """A pattern that has a function of its own in `split_masks`."""

    family: str
    digits: int | None  # the longest piece of a number

    @property
    def source(self) -> str:
        numbers = _NUMBERS_BY_DIGITS[self.digits]
        cl100k_text = rf"{_CONTRACTION}|{_LEADER}\p{{L}}+|{numbers}|{_SYMBOLS}[\r\n]*"
        o200k_rest = rf"{numbers}|{_SYMBOLS}[\r\n/]*|{_LINES}|{_SPACES}"
        unspaced_text = rf" ?[^\s\p{{N}}]+|{numbers}" if self.digits else r" ?\S+"
        by_family = {
            "gpt2": rf"'s|'t|'re|'ve|'m|'ll|'d| ?\p{{L}}+|{numbers}|{_SYMBOLS}|{_SPACES}",
            "cl100k": rf"{cl100k_text}|\s++\Z|{_LINES}|{_SPACES}",
            "llama3": f"{cl100k_text}|{_LINES}|{_SPACES}",
            "o200k": _cased_words(ending=f"{_CONTRACTION}?") + f"|{o200k_rest}",
            "tekken": _cased_words(ending="") + f"|{o200k_rest}",
            "whitespace": f"{unspaced_text}|{_SPACES}",
        }
        return by_family[self.family]


_PRESETS = {
    "gpt2": _KnownPattern("gpt2", digits=None),
    "cl100k": _KnownPattern("cl100k", digits=3),
    "llama3": _KnownPattern("llama3", digits=3),
    "qwen2": _KnownPattern("llama3", digits=1),
    "o200k": _KnownPattern("o200k", digits=3),
    "tekken": _KnownPattern("tekken", digits=1),
    "whitespace": _KnownPattern("whitespace", digits=None),
}
# The source of each pattern that users can ask for by name.
NAMED = {name: known.source for name, known in _PRESETS.items()}
# By source: those, and the same with numbers cut into ones or threes.
KNOWN = {
    known.source: known
    for preset in _PRESETS.values()
    for known in (preset, replace(preset, digits=1), replace(preset, digits=3))
}
_NAME_OF_SOURCE = {source: f"{known.family} (digits in {known.digits}s)" for source, known in KNOWN.items()}
_NAME_OF_SOURCE |= {source: name for name, source in NAMED.items()}

# The last of DeepSeek V3's three patterns. It has no masks, but it too always starts a piece at a lone space.
DEEPSEEK = (
    r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|"""
    "[^\r\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+| ?[\\p{P}\\p{S}]+[\r\n]*|\\s*[\r\n]+|" + _SPACES
)

# SuperBPE's second split, by the longest piece of a number. It cuts out only numbers, runs of punctuation and
# surplus spaces. Unlike the paper's, it does not take two combining marks, as in हैं, for punctuation.
LOOSE = {
    digits: rf"{numbers}| ?[^\s\p{{L}}\p{{M}}\p{{N}}]{{2,}}[\r\n/]*| +(?!\S)"
    for digits, numbers in _NUMBERS_BY_DIGITS.items()
}

# A pattern that is one class of characters: alone, with `+`, or with `{1}` or `{1,n}`.
_ONE_CLASS = regex.compile(
    r"(?P<class>\\[pP]\{\w+\}|\\[dsS]|\[(?:[^\[\]\\]|\\.)+\])"
    r"(?:(?P<unbounded>\+)|\{1(?:,(?P<longest>[1-9]\d{0,5}))?\})?"
)
# Below these sizes, numpy's cost for each call outweighs its speed.
_MIN_VECTORISED_CHARACTERS = 1000
_MIN_VECTORISED_STRETCHES = 1000
# `regex` writes out counted repeats when it compiles, so `(a{9999}){9999}` would take gigabytes.
_COUNTED_REPEAT = regex.compile(r"(\\[sSdDwW])?(?<!\\[xu])\{(\d{1,12})")
_MAX_REPEATS = 1_000_000


def _check_repeats(source: str) -> None:
    """Refuse a pattern whose counted repeats would be too many if each were nested in the last."""
    repeats = 1
    of_classes = 0  # Nothing is nested in a repeat such as `\s{512}`, so those only add up.
    for shorthand, count in _COUNTED_REPEAT.findall(source):
        if shorthand:
            of_classes += int(count)
        else:
            repeats *= max(int(count), 1)
        if repeats * max(of_classes, 1) > _MAX_REPEATS:
            raise InspectorError(f"The pattern {quoted(source)} counts too many repeats. Use + or * instead.")


@lru_cache(maxsize=256)
def compiled(source: str) -> regex.Pattern[str]:
    """Compile a pattern that may come from a stranger's file, or say what is wrong with it."""
    _check_repeats(source)
    try:
        # Version 1 has `&&` and nested classes, as the reference engines do.
        # Its full case folding is turned off with `-f`.
        return regex.compile(f"(?V1-f){source}")
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        reason = getattr(error, "msg", error)
        raise InspectorError(f"The pattern {quoted(source)} is not valid: {reason}. Correct it.") from None


@lru_cache(maxsize=16)
def _class_members(one_class: str) -> CharacterTable:
    return CharacterTable(lambda character: bool(compiled(one_class).match(character)))


@dataclass(frozen=True)
class Pattern:
    """A regular expression in the syntax of the `regex` package."""

    source: str

    def __post_init__(self) -> None:
        if not self.name:
            compiled(self.source)  # A bad one is refused when it is read.

    @classmethod
    def named_or_written(cls, split: str) -> "Pattern":
        """Read a split as a user gives it. A bare word is taken for a name, so that a mistyped one is refused."""
        if split.lower() in NAMED:
            return cls(NAMED[split.lower()])
        if not split or regex.fullmatch(r"[\w-]+", split):
            raise InspectorError(
                f"There is no split named {quoted(split)}. Choose one of {', '.join(NAMED)}, or give a pattern."
            )
        return cls(split)

    @classmethod
    def of_text(cls, text: str) -> "Pattern":
        """Return the pattern that matches just this text."""
        return cls(regex.escape(text))

    @property
    def name(self) -> str | None:
        """What it is called, if it is one of the known patterns."""
        return _NAME_OF_SOURCE.get(self.source)

    @property
    def is_loose(self) -> bool:
        """Whether it is SuperBPE's split, which leaves words and the spaces between them in one piece."""
        return self.source in LOOSE.values()

    @cached_property
    def literal(self) -> str | None:
        """The one text that this matches, if it was made from a text."""
        text = regex.sub(r"(?s)\\(.)", r"\1", self.source)
        return text if regex.escape(text) == self.source else None

    @cached_property
    def class_has_space(self) -> bool | None:
        """Whether it matches a space, if it is just one class of characters, perhaps repeated. Otherwise None."""
        one_class = _ONE_CLASS.fullmatch(self.source)
        if not one_class:
            return None
        return bool(compiled(one_class["class"]).match(" "))

    def with_digits(self, digits: int) -> "Pattern | None":
        """Return this pattern with numbers cut into groups, if it is one whose numbers we know how to change."""
        if self.source not in KNOWN:
            return None
        return Pattern(replace(KNOWN[self.source], digits=digits).source)

    def find(self, text: str, starts: Indices, ends: Indices) -> tuple[Indices, Indices]:
        """Return the starts and ends of the matches in these stretches, each searched on its own.

        `find_by_regex` defines the result. The other ways are quicker, and give None where they do not apply.
        """
        if len(text) < _MIN_VECTORISED_CHARACTERS:
            return self.find_by_regex(text, starts, ends)
        return (
            self.find_by_masks(text, starts, ends)
            or self._find_by_class(text, starts, ends)
            or self._find_in_distinct(text, starts, ends)
            or self.find_by_regex(text, starts, ends)
        )

    def find_by_regex(self, text: str, starts: Indices, ends: Indices) -> tuple[Indices, Indices]:
        """Search with `regex`, under one time limit for all the stretches."""
        pattern = compiled(self.source)
        text = as_unicode_16(text)
        seconds = limits.pattern_seconds(len(text))
        deadline = time.monotonic() + seconds
        # Watching the clock is slow, so the known patterns are spared it.
        can_run_away = not (self.name or self.is_loose)
        bounds: list[int] = []  # the start and the end of each match, within its stretch
        bound_counts = []
        try:
            for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
                count_before = len(bounds)
                timeout = max(deadline - time.monotonic(), 0) if can_run_away else None
                for match in pattern.finditer(text[start:end], concurrent=can_run_away, timeout=timeout):
                    bounds += match.span()
                bound_counts.append(len(bounds) - count_before)
        except (TimeoutError, MemoryError):
            raise InspectorError(
                f"The pattern {quoted(self.source)} was stopped at its time limit of {seconds:.0f} s for "
                "this text. It probably backtracks without end: remove its nested repeats."
            ) from None
        shifted = indices(bounds) + np.repeat(starts, indices(bound_counts))
        return shifted[::2], shifted[1::2]

    def find_by_masks(self, text: str, starts: Indices, ends: Indices) -> tuple[Indices, Indices] | None:
        """For a known pattern: lay the stretches end to end with an edge around each, and split them all at once."""
        if self.source not in KNOWN or not len(starts):
            return None
        codes, edges = _between_edges(text, starts, ends)
        classes = character_classes(codes)
        classes[edges] = split_masks.EDGE
        known = KNOWN[self.source]
        is_cut = split_masks.BY_FAMILY[known.family](codes, classes, known.digits)
        if is_cut is None:
            return None
        is_cut[edges] = True
        cuts = np.flatnonzero(is_cut)

        # What lies between two cuts is a match or an edge. Drop the edges, and move the matches back into the text.
        if len(starts) == 1:
            cuts += starts[0] - 1
            return cuts[1:-1], cuts[2:]
        is_match = classes[cuts[:-1]] != split_masks.EDGE
        match_counts = np.diff(np.searchsorted(cuts, edges)) - 1
        shifts = np.repeat(starts - (edges[:-1] + 1), match_counts)
        return cuts[:-1][is_match] + shifts, cuts[1:][is_match] + shifts

    def _find_by_class(self, text: str, starts: Indices, ends: Indices) -> tuple[Indices, Indices] | None:
        """For one class of characters: the matches are its runs, cut from the left to the longest that is allowed."""
        one_class = _ONE_CLASS.fullmatch(self.source)
        if not one_class:
            return None
        is_member = _class_members(one_class["class"])
        starts, ends = Pieces(text, starts, ends).runs(is_member(code_points(as_unicode_16(text))) != 0)
        if one_class["unbounded"]:
            return starts, ends
        longest = int(one_class["longest"] or 1)
        starts, counts = chunk_starts(starts, ends, longest)
        return starts, np.minimum(starts + longest, np.repeat(ends, counts))

    def _find_in_distinct(self, text: str, starts: Indices, ends: Indices) -> tuple[Indices, Indices] | None:
        """For many stretches: after an earlier split most are repeats, so search each different one once."""
        if len(starts) < _MIN_VECTORISED_STRETCHES:
            return None
        distinct, places = Strings.cut_from(text, starts, ends).distinct()
        searched = Pieces.of(distinct.tolist())
        found_starts, found_ends = self.find_by_regex(searched.text, searched.starts, searched.ends)
        first_matches = np.searchsorted(found_starts, searched.starts)
        counts = np.diff(first_matches, append=len(found_starts))[places]
        rows = concatenated_ranges(first_matches[places], counts)
        shifts = np.repeat(starts - searched.starts[places], counts)
        return found_starts[rows] + shifts, found_ends[rows] + shifts


def _between_edges(text: str, starts: Indices, ends: Indices) -> tuple[CodePoints, Indices]:
    """Return the stretches' code points with a zero before, between and after them, and where those zeros are."""
    if len(starts) == 1:  # A slice is far quicker than an index for each character.
        codes = code_points(f"\0{text[starts[0] : ends[0]]}\0").copy()
    else:
        # Any one character comes first, and each stretch brings the one after it. These are then overwritten.
        codes = code_points(text + "\0")[np.append(0, concatenated_ranges(starts, ends - starts + 1))]
    edges = np.append(0, np.cumsum(ends - starts + 1))
    codes[edges] = 0
    return codes, edges

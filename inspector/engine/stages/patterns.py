"""Split patterns: the named ones, and any other under a time limit."""

import time
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import regex

from inspector import limits
from inspector.display import quoted
from inspector.engine.arrays import Indices, concatenated_ranges, indices
from inspector.engine.pieces import Pieces
from inspector.engine.stages import split_masks
from inspector.engine.text import code_points
from inspector.engine.text.characters import CharacterTable, as_unicode_16, character_classes
from inspector.engine.text.strings import Strings
from inspector.errors import InspectorError

_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_LEADER = r"[^\r\n\p{L}\p{N}]?"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_SYMBOLS = r" ?[^\s\p{L}\p{N}]+"
_SPACES = r"\s+(?!\S)|\s+"
_NUMBERS = {None: r" ?\p{N}+", 1: r"\p{N}", 3: r"\p{N}{1,3}"}


@dataclass(frozen=True)
class _Known:
    """A pattern that has masks of its own."""

    family: str
    digits: int | None  # the longest piece of a number

    @property
    def source(self) -> str:
        numbers = _NUMBERS[self.digits]
        cased = rf"{_LEADER}{_UPPER}*{_LOWER}+{_CONTRACTION}?|{_LEADER}{_UPPER}+{_LOWER}*{_CONTRACTION}?"
        cased_tail = rf"{_SYMBOLS}[\r\n/]*|\s*[\r\n]+|{_SPACES}"
        modern = rf"{_CONTRACTION}|{_LEADER}\p{{L}}+|{numbers}|{_SYMBOLS}[\r\n]*"
        return {
            "gpt2": rf"'s|'t|'re|'ve|'m|'ll|'d| ?\p{{L}}+|{numbers}|{_SYMBOLS}|{_SPACES}",
            "cl100k": rf"{modern}|\s++\Z|\s*[\r\n]+|{_SPACES}",
            "llama3": rf"{modern}|\s*[\r\n]+|{_SPACES}",
            "o200k": rf"{cased}|{numbers}|{cased_tail}",
            "tekken": rf"{cased.replace(f'{_CONTRACTION}?', '')}|{numbers}|{cased_tail}",
            "whitespace": rf" ?[^\s\p{{N}}]+|{numbers}|{_SPACES}" if self.digits else rf" ?\S+|{_SPACES}",
        }[self.family]


_PRESETS = {
    "gpt2": _Known("gpt2", None),
    "cl100k": _Known("cl100k", 3),
    "llama3": _Known("llama3", 3),
    "qwen2": _Known("llama3", 1),
    "o200k": _Known("o200k", 3),
    "tekken": _Known("tekken", 1),
    "whitespace": _Known("whitespace", None),
}
NAMED = {name: known.source for name, known in _PRESETS.items()}
KNOWN = {
    known.source: known
    for preset in _PRESETS.values()
    for known in (preset, *(replace(preset, digits=n) for n in (1, 3)))
}
_NAMES = {source: f"{known.family} (digits in {known.digits}s)" for source, known in KNOWN.items()}
_NAMES |= {source: name for name, source in NAMED.items()}
# The last of DeepSeek V3's three patterns. It has no masks, but it too always starts a piece at a lone space.
DEEPSEEK = (
    r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|"""
    "[^\r\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+| ?[\\p{P}\\p{S}]+[\r\n]*|\\s*[\r\n]+|" + _SPACES
)
_ONE_CLASS = regex.compile(
    r"(\\[pP]\{\w+\}|\\[dsS]|\[(?:[^\[\]\\]|\\.)+\])(?:(\+)|\{1(?:,([1-9]\d{0,5}))?\})?"
)
# Below this many characters, numpy's cost for each call outweighs its speed.
_MASKS_FROM = 1000
# `regex` writes out counted repeats when it compiles, so `(a{9999}){9999}` would take gigabytes.
_COUNTED_REPEAT = regex.compile(r"(?<!\\[xu])\{(\d{1,12})")
_MOST_REPEATS = 1_000_000


@lru_cache(maxsize=256)
def compiled(source: str) -> regex.Pattern[str]:
    repeats = 1
    for count in _COUNTED_REPEAT.findall(source):
        repeats = min(repeats * max(int(count), 1), _MOST_REPEATS + 1)
    if repeats > _MOST_REPEATS:
        raise InspectorError(f"The pattern {quoted(source)} counts too many repeats. Use + or * instead.")
    try:
        # Version 1 has `&&` and nested classes, as the reference engines do.
        return regex.compile(f"(?V1-f){source}")
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        reason = getattr(error, "msg", error)
        raise InspectorError(f"The pattern {quoted(source)} is not valid: {reason}. Correct it.") from None


@lru_cache(maxsize=16)
def _members(one_class: str) -> CharacterTable:
    return CharacterTable(lambda character: bool(compiled(one_class).match(character)))


@dataclass(frozen=True)
class Pattern:
    """A regular expression in the syntax of the `regex` package."""

    source: str

    def __post_init__(self) -> None:
        if not self.name:
            compiled(self.source)

    @classmethod
    def named_or_written(cls, split: str) -> "Pattern":
        if split.lower() in NAMED:
            return cls(NAMED[split.lower()])
        if not split or regex.fullmatch(r"[\w-]+", split):
            raise InspectorError(
                f"There is no split named {quoted(split)}. Choose one of {', '.join(NAMED)}, or give a pattern."
            )
        return cls(split)

    @property
    def name(self) -> str | None:
        return _NAMES.get(self.source)

    @classmethod
    def of_text(cls, text: str) -> "Pattern":
        return cls(regex.escape(text))

    @cached_property
    def literal(self) -> str | None:
        """The one text that this matches, if it was made from a text."""
        text = regex.sub(r"(?s)\\(.)", r"\1", self.source)
        return text if regex.escape(text) == self.source else None

    @cached_property
    def takes_spaces(self) -> bool | None:
        """For a pattern that is just one class of characters, perhaps repeated: is the space among them?"""
        match = _ONE_CLASS.fullmatch(self.source)
        return bool(compiled(match[1]).match(" ")) if match else None

    def with_digits(self, digits: int) -> "Pattern | None":
        """Return this pattern with numbers cut into groups, if it is one whose numbers we know how to change."""
        return Pattern(replace(KNOWN[self.source], digits=digits).source) if self.source in KNOWN else None

    def find(self, text: str, starts: Indices, ends: Indices) -> tuple[Indices, Indices]:
        """Return the starts and ends of the matches in these stretches, each searched on its own."""
        if len(text) < _MASKS_FROM:
            return self.find_by_regex(text, starts, ends)
        found = self.find_by_masks(text, starts, ends) or self.find_by_class(text, starts, ends)
        return found or self._find_in_distinct(text, starts, ends)

    def _find_in_distinct(self, text: str, starts: Indices, ends: Indices) -> tuple[Indices, Indices]:
        """After an earlier split most stretches are repeats, so search each different one once."""
        if len(starts) < _MASKS_FROM:
            return self.find_by_regex(text, starts, ends)
        distinct, places = Strings.cut_from(text, starts, ends).distinct()
        apart = Pieces.of(distinct.tolist())
        found_starts, found_ends = self.find_by_regex(apart.text, apart.starts, apart.ends)
        firsts = np.searchsorted(found_starts, apart.starts)
        counts = np.diff(firsts, append=len(found_starts))[places]
        rows, shifts = (
            concatenated_ranges(firsts[places], counts),
            np.repeat(starts - apart.starts[places], counts),
        )
        return found_starts[rows] + shifts, found_ends[rows] + shifts

    def find_by_class(self, text: str, starts: Indices, ends: Indices) -> tuple[Indices, Indices] | None:
        if not (match := _ONE_CLASS.fullmatch(self.source)):
            return None
        starts, ends = Pieces(text, starts, ends).runs(
            _members(match[1])(code_points(as_unicode_16(text))) != 0
        )
        if match[2]:
            return starts, ends
        longest = int(match[3] or 1)
        groups = -((starts - ends) // longest)
        starts = np.repeat(starts, groups) + longest * concatenated_ranges(np.zeros_like(starts), groups)
        return starts, np.minimum(starts + longest, np.repeat(ends, groups))

    def find_by_regex(self, text: str, starts: Indices, ends: Indices) -> tuple[Indices, Indices]:
        pattern, text = compiled(self.source), as_unicode_16(text)
        seconds = limits.pattern_seconds(len(text))
        deadline = time.monotonic() + seconds
        edges: list[int] = []
        counts = []
        try:
            for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
                found = len(edges)
                # Watching the clock is slow, and the named patterns cannot run away.
                timeout = None if self.name else max(deadline - time.monotonic(), 0)
                for match in pattern.finditer(text[start:end], concurrent=not self.name, timeout=timeout):
                    edges += match.span()
                counts.append(len(edges) - found)
        except (TimeoutError, MemoryError):
            raise InspectorError(
                f"The pattern {quoted(self.source)} was stopped at its time limit of {seconds:.0f} s for "
                "this text. It probably backtracks without end: remove its nested repeats."
            ) from None
        shifted = indices(edges) + np.repeat(starts, indices(counts))
        return shifted[::2], shifted[1::2]

    def find_by_masks(self, text: str, starts: Indices, ends: Indices) -> tuple[Indices, Indices] | None:
        """Lay the stretches end to end with an edge around each, and split them all at once."""
        if self.source not in KNOWN or not len(starts):
            return None
        if len(starts) == 1:
            codes = code_points(f"\0{text[starts[0] : ends[0]]}\0").copy()
        else:
            codes = code_points(text + "\0")[np.append(0, concatenated_ranges(starts, ends - starts + 1))]
        edges = np.append(0, np.cumsum(ends - starts + 1))
        codes[edges] = 0
        classes = character_classes(codes)
        classes[edges] = 0
        known = KNOWN[self.source]
        mask = split_masks.BY_FAMILY[known.family](codes, classes, known.digits)
        if mask is None:
            return None
        mask[edges] = True
        cuts = np.flatnonzero(mask)
        if len(starts) == 1:
            cuts += starts[0] - 1
            return cuts[1:-1], cuts[2:]
        pieces = classes[cuts[:-1]] != 0
        shifts = np.repeat(starts - edges[:-1] - 1, np.diff(np.searchsorted(cuts, edges)) - 1)
        return cuts[:-1][pieces] + shifts, cuts[1:][pieces] + shifts

r"""Patterns between regex engines: ours (`regex`), Oniguruma's and fancy-regex's.

`tokenizers` ran on Oniguruma up to 0.23. From 1.0 it runs on fancy-regex, as tiktoken does.

| | ours | Oniguruma | fancy-regex |
| `x{1,3}+` | possessive | a repeat of a repeat | possessive |
| `$` | also before a last newline | each line's end | the end only |
| the very end | `\Z` | `\z` | `\z` |
| dot matches newline | `(?s)` | `(?m)` | `(?s)` |
"""

import re
import string
from collections.abc import Callable, Iterator

from inspector.display import quoted
from inspector.engine.stages.patterns import KNOWN, NAMED, Pattern, compiled
from inspector.errors import InspectorError

_ESCAPE = r"\\(?:[pPxuNo]\{[^}]*\}|[pP]\w|x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[kg]<\w+>|.)"
_OUTSIDE = re.compile(
    rf"{_ESCAPE}|\[\^?\]?|\(\?#[^)]*\)|\(\?[a-zA-Z01]*(?:-[a-zA-Z]+)?[:)]|\(\?(?:P?<\w+>|P=\w+\)|<?[=!]|>)"
    r"|(?:\{(?:\d+,?\d*|,\d+)\}|[*+?])[+?]?|.",
    re.DOTALL,
)
_INSIDE = re.compile(rf"{_ESCAPE}|\[:\^?\w+:\]|\[\^?\]?|&&|--|\|\||~~|.", re.DOTALL)
_QUANTIFIER = re.compile(r"[*+?]|\{[\d,]")
_FLAGS = re.compile(r"\(\?([a-zA-Z01]*)(?:-([a-zA-Z]+))?([:)])")
_WORD = r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}"
# In fancy-regex, a class such as [:alpha:] holds only ASCII.
_ASCII_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "ascii": r"\x00-\x7f",
    "blank": r"\t\x20",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": r"\x20-~",
    "punct": "".join(rf"\{character}" for character in string.punctuation),
    "space": r"\t-\r\x20",
    "upper": "A-Z",
    "word": "0-9A-Za-z_",
    "xdigit": "0-9A-Fa-f",
}

# The way that tiktoken and minbpe write patterns that we have masks for.
_TIKTOKEN_SPELLINGS = {
    r"""'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s""": NAMED["gpt2"],
    r"""'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+""": NAMED["gpt2"],
    r"""'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+|"""
    r"""\s++$|\s*[\r\n]|\s+(?!\S)|\s""": NAMED["cl100k"],
    r"""'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]++[\r\n]*|"""
    r"""\s*[\r\n]|\s+(?!\S)|\s+""": NAMED["llama3"],
}
_CONTRACTION = "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_SHORT_CONTRACTION = "'(?i:[sdmt]|ll|ve|re)"

Rewrite = Callable[[str, bool], str]  # from a token, and whether it is inside a class


def _tokens(source: str) -> Iterator[tuple[str, int]]:
    """Yield each token with the number of classes that are open around it."""
    place = 0
    depth = 0
    while match := (_INSIDE if depth else _OUTSIDE).match(source, place):
        token = match[0]
        place = match.end()
        yield token, depth
        if token.startswith("[") and not token.startswith("[:"):
            depth += 1
        elif token == "]" and depth > 0:
            depth -= 1


def _translated(source: str, rewrite: Rewrite, repeat: Callable[[str, str], str] = str.__add__) -> str:
    """Rewrite each token. `repeat` joins a quantifier to the whole atom that it follows."""
    parts: list[str] = []
    groups: list[int] = []  # where in the parts each open group starts
    atom = 0  # where the last whole atom starts
    for token, depth in _tokens(source):
        if not depth and _QUANTIFIER.match(token):
            parts[atom:] = [repeat("".join(parts[atom:]), token)]
            continue
        if not depth:
            atom = groups.pop() if token == ")" and groups else len(parts)
            if token.startswith("(") and not token.endswith(")"):
                groups.append(atom)
        parts.append(rewrite(token, depth > 0))
    return "".join(parts)


class _FlagTracker:
    """Follows whether one flag, such as the s of `(?s)`, is on at each token of a pattern."""

    def __init__(self, flag: str, *, is_on: bool = False) -> None:
        self._flag = flag
        self._by_group = [is_on]  # for the whole pattern, and then for each group that is open

    @property
    def is_on(self) -> bool:
        return self._by_group[-1]

    def follow(self, token: str) -> None:
        """Take in the next token that is in no character class."""
        if token == ")" and len(self._by_group) > 1:
            self._by_group.pop()
        elif token.startswith("(") and not token.endswith(")"):
            self._by_group.append(self.is_on)
        if flags := _FLAGS.fullmatch(token):
            on, off, _ = flags.groups("")
            self._by_group[-1] = (self.is_on or self._flag in on) and self._flag not in off


def _from_braced(token: str) -> str:
    r"""Write `\x{1F600}` as `regex` takes it."""
    return rf"\U{int(token[3:-1], 16):08X}" if re.fullmatch(r"\\[xu]\{[0-9a-fA-F]{1,8}\}", token) else token


def _read_oniguruma(token: str, inside: bool) -> str:
    both = {r"\h": "[0-9a-fA-F]", r"\H": "[^0-9a-fA-F]", r"\e": r"\x1b"}
    if inside:
        literal = {"--": r"\-\-", "||": r"\|\|", "~~": r"\~\~", r"\w": _WORD, r"\W": f"[^{_WORD}]"}
        return (both | literal).get(token) or _from_braced(token)
    if _FLAGS.fullmatch(token):
        return token.replace("m", "s")
    # Outside a class, its table for Latin-1 also counts these digits as word characters.
    word = _WORD + "²³¹¼½¾"
    anchors = {"$": r"(?=\n|\Z)", "^": r"(?:\A|(?<=\n)(?!\Z))", r"\Z": r"(?=\n?\Z)", r"\z": r"\Z"}
    others = {r"\w": f"[{word}]", r"\W": f"[^{word}]", "{": r"\{", r"\N": r"[^\n]", r"\O": r"[\s\S]"}
    return (both | anchors | others).get(token) or _from_braced(token)


def _repeat_oniguruma(atom: str, quantifier: str) -> str:
    twice = re.fullmatch(r"\{.*\}\+|\{\d+\}\?", quantifier)
    return f"(?:{atom}{quantifier[:-1]}){quantifier[-1]}" if twice else atom + quantifier


def _pattern(source: str) -> Pattern:
    """Prefer the spelling of a well-known pattern, which has a fast path."""
    usual = source.replace(_SHORT_CONTRACTION, _CONTRACTION)
    return Pattern(usual if usual in KNOWN else source)


def from_oniguruma(source: str) -> Pattern:
    return _pattern(_translated(source, _read_oniguruma, _repeat_oniguruma))


class _FancyReader:
    """Rewrites the tokens of fancy-regex as ours. Its Oniguruma mode is close to Oniguruma, but not the same."""

    def __init__(self, *, oniguruma_mode: bool) -> None:
        self._oniguruma_mode = oniguruma_mode
        self._by_line = _FlagTracker("m", is_on=oniguruma_mode)

    def __call__(self, token: str, inside: bool) -> str:
        posix = re.fullmatch(r"\[:(\^?)(\w+):\]", token)
        if posix and posix[2] in _ASCII_CLASSES:
            return f"[{posix[1]}{_ASCII_CLASSES[posix[2]]}]"
        if token in (r"\w", r"\W") and not self._oniguruma_mode:
            return token
        if inside:
            return token if token in ("--", "~~") else _read_oniguruma(token, inside)
        self._by_line.follow(token)
        if _FLAGS.fullmatch(token):
            return token
        return self._anchors().get(token) or _read_oniguruma(token, inside)

    def _anchors(self) -> dict[str, str]:
        """Return the anchors that mean something else than in Oniguruma."""
        anchors = {r"\Z": r"(?=\n*\Z)"}
        if not self._by_line.is_on:
            anchors |= {"^": r"\A", "$": r"\Z"}
        elif not self._oniguruma_mode:
            anchors |= {"^": r"(?<![^\n])"}
        if not self._oniguruma_mode:
            return anchors | {r"\<": r"\m", r"\>": r"\M"}
        word = _read_oniguruma(r"\w", inside=False)
        return anchors | {
            r"\b": f"(?:(?<={word})(?!{word})|(?<!{word})(?={word}))",
            r"\B": f"(?:(?<={word})(?={word})|(?<!{word})(?!{word}))",
        }


def from_fancy_regex(source: str, *, oniguruma_mode: bool) -> Pattern:
    def repeat(atom: str, quantifier: str) -> str:
        is_twice = oniguruma_mode and quantifier.endswith("}+")
        return _repeat_oniguruma(atom, quantifier) if is_twice else atom + quantifier

    if source in _TIKTOKEN_SPELLINGS and not oniguruma_mode:
        return Pattern(_TIKTOKEN_SPELLINGS[source])
    return _pattern(_translated(source, _FancyReader(oniguruma_mode=oniguruma_mode), repeat))


def from_tiktoken(source: str) -> Pattern:
    if source in _TIKTOKEN_SPELLINGS:
        return Pattern(_TIKTOKEN_SPELLINGS[source])
    return _pattern(
        _translated(
            source,
            lambda token, inside: r"\Z" if token in ("$", r"\z") and not inside else _from_braced(token),
        )
    )


def from_python(source: str) -> Pattern:
    return _pattern(_TIKTOKEN_SPELLINGS.get(source, source))


class _Writer:
    """Rewrites our tokens for another engine, and refuses those that it has no equal for."""

    def __init__(self, pattern: Pattern, target: str) -> None:
        self._source = pattern.source
        self._target = target
        # The engines disagree on the flag for a dot that matches a newline, so such a dot is spelled out.
        self._dot_all = _FlagTracker("s")
        self._by_line = False  # whether ^ and $ match at each line

    def _refuse(self, token: str) -> InspectorError:
        return InspectorError(
            f"{self._target} has no equal for {token} in the pattern {quoted(self._source)}. "
            "Write the pattern without it, or save a BPE model as vocab-merges, which keeps any pattern."
        )

    def __call__(self, token: str, inside: bool) -> str:
        if re.fullmatch(r"\\[xuU][0-9a-fA-F]+", token):
            return rf"\x{{{token[2:]}}}"
        if re.fullmatch(r"\\[pP]\w", token):
            return f"{token[:2]}{{{token[2]}}}"
        if re.fullmatch(r"\\[pP]\{.*[=:].*\}", token):
            if not (plain := re.fullmatch(r"(?i)(\\p\{)(?:script|sc|gc|general_category)[=:](.*)", token)):
                raise self._refuse(token)
            return plain[1] + plain[2]
        if re.match(r"\\[XmMGKLNgRh]", token) or (inside and token in ("--", "||", "~~")):
            raise self._refuse(token)
        if token in (r"\w", r"\W"):
            return ("[" if token.islower() else "[^") + _WORD + r"\x{200C}\x{200D}]"
        return token if inside else self._outside(token)

    def _outside(self, token: str) -> str:
        """Rewrite a token that is in no character class."""
        self._dot_all.follow(token)
        if flags := _FLAGS.fullmatch(token):
            return self._flags(flags)
        if token == "." and self._dot_all.is_on:
            return r"[\s\S]"
        if token.startswith("(?P="):
            raise self._refuse(token)
        lines = {"^": r"(?<![^\n])", "$": r"(?![^\n])"} if self._by_line else {"^": r"\A", "$": r"(?=\n?\z)"}
        replacements = lines | {r"\Z": r"\z", "{": r"\{", "}": r"\}"}
        if token in replacements:
            return replacements[token]
        return re.sub(r"^\(\?P?<\w+>", "(", token)  # A group's name changes no match.

    def _flags(self, flags: re.Match[str]) -> str:
        token = flags[0]
        on, off, end = flags.groups("")
        opens_group = end == ":"
        is_unknown = bool(set(on + off) - set("ismu"))
        # A flag that is switched in mid-pattern reaches differently far in each engine.
        is_in_mid_pattern = not opens_group and not self._source.startswith(token)
        # We rewrite ^ and $ instead of setting this flag, which works only for the pattern as a whole.
        is_partly_by_line = "m" in off or (opens_group and "m" in on)
        if is_unknown or is_in_mid_pattern or is_partly_by_line:
            raise self._refuse(token)
        self._by_line |= "m" in on
        on, off = (re.sub("[msu]", "", each) for each in (on, off))
        if off:
            return f"(?{on}-{off}{end}"
        return f"(?{on}{end}" if on or opens_group else ""


def _repeat_for_oniguruma(atom: str, quantifier: str) -> str:
    if re.fullmatch(r"\{.*\}\+", quantifier):
        return f"(?>{atom}{quantifier[:-1]})"
    return atom + (quantifier[:-1] if re.fullmatch(r"\{\d+\}\?", quantifier) else quantifier)


def to_oniguruma(pattern: Pattern) -> str:
    return _translated(pattern.source, _Writer(pattern, "tokenizer.json"), _repeat_for_oniguruma)


def to_fancy_regex(pattern: Pattern, target: str) -> str:
    """`target` is what a refusal calls the program or the file."""
    return _translated(
        pattern.source,
        _Writer(pattern, target),
        lambda atom, quantifier: atom + quantifier.replace("{,", "{0,"),
    )


def to_tiktoken(pattern: Pattern, *, keep_gaps: bool) -> str:
    """tiktoken drops the text between matches, so for `keep_gaps` the pattern is made to match that too."""
    source = to_fancy_regex(pattern, "tiktoken")
    if pattern.name:
        return source
    if re.search(r"\\[1-9k]", source) or compiled(pattern.source).match(""):
        raise InspectorError(
            f"tiktoken cannot split by {quoted(pattern.source)}, which refers back to a group or can match nothing. "
            "Save as tokenizer-json instead."
        )
    return rf"(?:{source})|(?:(?!{source})[\s\S])+" if keep_gaps else source


def over_marks(pattern: Pattern, mark: str) -> Pattern:
    r"""Return the pattern that finds the same matches once each space has been written as a mark.

    >>> over_marks(Pattern(r" ?\S+|\s+"), "_").source
    '_?[\\S&&[^_]]+|[\\s_]+'
    """
    spelled = Pattern.of_text(mark).source

    def adapted(atom: str) -> str:
        if atom in (" ", r"\ "):
            return spelled
        is_one_character = not re.match(r"[()|*+?{^$.]|\\[AZbBmMGKkg1-9]", atom)
        if not is_one_character:
            return atom
        takes_space = bool(compiled(atom).fullmatch(" "))
        if takes_space == bool(compiled(atom).fullmatch(mark)):
            return atom
        return f"[{atom}{spelled}]" if takes_space else f"[{atom}&&[^{spelled}]]"

    atoms: list[str] = []  # A class is one atom, however many tokens it has.
    for token, depth in _tokens(pattern.source):
        if depth:
            atoms[-1] += token
        else:
            atoms.append(token)
    return Pattern("".join(map(adapted, atoms)))

"""The rewrites. Each yields its edits in order, and none touches code or makes JSON invalid."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import regex

from inspector.analysis.rewrites.regions import SPACE, STRING, Kind, Region
from inspector.engine.pieces import TextEdit

Edits = Iterator[TextEdit]

_STRING_OR_SPACE = re.compile(rf"{STRING}|(?P<space>[ \t\r\n]+)")
_STRING_OR_KEY = re.compile(rf"{STRING}(?P<key>{SPACE}:)?")
# A surrogate pair comes first. Other escapes are matched too, so that the second \ of \\u0041 starts none.
_ESCAPE = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.")
_NEEDS_ITS_ESCAPE = regex.compile(r'["\\\p{C}\p{Default_Ignorable_Code_Point}]|(?! )\p{Z}')
# In prose, inline code and strings in straight quotes are literal, and may be part of a broken piece of JSON.
_LITERAL = r'(?P<literal>`[^`\n]++`|(?<!\\)"(?:[^"\\\n]++|\\.)*+")'
_WHITESPACE = re.compile(rf"{_LITERAL}|[ \t\r\n]{{2,}}|[ \t]\Z|\A\t")
_LINE_END = re.compile(r"\r\n|\r|\n")
_CODE_INDENT = 4
_MAX_CELL_CHARACTERS = 2000  # how far back a tab is looked for, to tell a row of a table
_PLAIN = {
    **dict.fromkeys("‘’‚‛", "'"),
    **dict.fromkeys("“”„‟", '"'),
    **dict.fromkeys(
        "\u00a0\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f", " "
    ),
}
_FANCY = re.compile(f"[{''.join(_PLAIN)}]")
_FANCY_IN_PROSE = re.compile(f"{_LITERAL}|{_FANCY.pattern}")
# An escape is passed over whole: an accent after \n must not join its n.
_MAY_COMPOSE = re.compile(r"(?P<escape>\\u[0-9a-fA-F]{4}|\\[ -~])|[A-Za-z<=>]?[^\x00-\x7f]+")


def _spans(regions: Sequence[Region], kind: Kind) -> Iterator[tuple[int, int]]:
    return ((region.start, region.end) for region in regions if region.kind is kind)


def _string_values(text: str, region: Region) -> Iterator[tuple[int, int]]:
    """Yield the strings of some JSON, but not its keys: a program asks for those by their exact names."""
    for string in _STRING_OR_KEY.finditer(text, region.start, region.end):
        if not string["key"]:
            yield string.span()


def _minify(text: str, regions: Sequence[Region]) -> Edits:
    """Nothing is parsed and written again, so numbers, duplicate keys and the keys' order stay as they are."""
    for start, end in _spans(regions, Kind.JSON):
        for match in _STRING_OR_SPACE.finditer(text, start, end):
            if match["space"]:
                yield match.start(), match.end(), ""


def _unescape(text: str, regions: Sequence[Region]) -> Edits:
    """Only in JSON is an escape sure to mean its character. Elsewhere the text may be about the escape."""
    for start, end in _spans(regions, Kind.JSON):
        for escape in _ESCAPE.finditer(text, start, end):
            if escape[0].startswith("\\u"):
                character = json.loads(f'"{escape[0]}"')
                if not _NEEDS_ITS_ESCAPE.match(character, concurrent=False):
                    yield escape.start(), escape.end(), character


def _composed(text: str, start: int, end: int) -> Edits:
    for match in _MAY_COMPOSE.finditer(text, start, end):
        if not match["escape"] and not unicodedata.is_normalized("NFC", match[0]):
            yield match.start(), match.end(), unicodedata.normalize("NFC", match[0])


def _compose(text: str, regions: Sequence[Region]) -> Edits:
    if text.isascii():
        return
    for region in regions:
        if region.kind is Kind.PROSE:
            yield from _composed(text, region.start, region.end)
        elif region.kind is Kind.JSON:
            for start, end in _string_values(text, region):
                yield from _composed(text, start, end)


def _make_plain(text: str, regions: Sequence[Region]) -> Edits:
    if not _FANCY.search(text):
        return
    for region in regions:
        if region.kind is Kind.PROSE:
            for match in _FANCY_IN_PROSE.finditer(text, region.start, region.end):
                if not match["literal"]:
                    yield match.start(), match.end(), _PLAIN[match[0]]
        elif region.kind is Kind.JSON:
            for start, end in _string_values(text, region):
                for match in _FANCY.finditer(text, start, end):
                    yield match.start(), match.end(), _PLAIN[match[0]].replace('"', '\\"')


def _trim_line_ends(text: str, start: int, end: int) -> Edits:
    """Trim whitespace that holds line ends and stops before any indentation. One blank line may stay."""
    line_ends = list(_LINE_END.finditer(text, start, end))
    line = text[max(start - _MAX_CELL_CHARACTERS, 0) : start].rpartition("\n")[2]
    if "\t" in line.lstrip():  # In a row of a table, tabs at the end are empty cells.
        start += text[start : line_ends[0].start()].rfind("\t") + 1
    for line_end in line_ends[:2]:
        if start < line_end.start():
            yield start, line_end.start(), ""
        start = line_end.end()
    if start < end:
        yield start, end, ""


def _trim(text: str, regions: Sequence[Region]) -> Edits:
    """Indentation always stays, as do tabs between words and the spaces within a line of indented code."""
    code_end = 0  # of the last line that is indented as code is
    for region_start, region_end in _spans(regions, Kind.PROSE):
        for match in _WHITESPACE.finditer(text, region_start, region_end):
            if match["literal"]:
                continue
            start, end = match.span()
            run = match[0]
            line_start = start + max(run.rfind("\n"), run.rfind("\r")) + 1
            if line_start > start:
                yield from _trim_line_ends(text, start, line_start)
            if end == len(text):
                if line_start < end and "\t" not in text[line_start:]:
                    yield line_start, end, ""
            elif line_start > start or start == 0:
                if len(text[line_start:end].expandtabs(_CODE_INDENT)) >= _CODE_INDENT:
                    line_end = _LINE_END.search(text, end)
                    code_end = line_end.start() if line_end else len(text)
            elif len(run) > 1 and "\t" not in run and start > code_end:
                yield start + 1, end, ""


@dataclass(frozen=True)
class Rewrite:
    """One way to say the same in fewer tokens."""

    name: str  # as the command and the API know it
    title: str
    description: str
    edits: Callable[[str, Sequence[Region]], Edits]


# In the order in which they are applied: an earlier one can leave work for a later one.
REWRITES = (
    Rewrite(
        "minify-json",
        "Minify JSON",
        "Removes the whitespace between the parts of any JSON in the text. Values and their order stay.",
        _minify,
    ),
    Rewrite(
        "unescape",
        "Unescape \\uXXXX",
        "In JSON, writes \\u00e9 as é. Quotes, controls and unseen characters keep their escapes.",
        _unescape,
    ),
    Rewrite(
        "nfc", "Join accents (NFC)", "Writes a letter and its separate accent as one character.", _compose
    ),
    Rewrite(
        "plain",
        "Plain quotes, spaces",
        "Makes curly quotes straight, and no-break and thin spaces ordinary. Code and JSON keys stay.",
        _make_plain,
    ),
    Rewrite(
        "whitespace",
        "Trim whitespace",
        "Removes spaces at line ends, repeated spaces and repeated blank lines. Indentation and code stay.",
        _trim,
    ),
)

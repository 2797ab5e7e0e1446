"""Right-to-left tokens inside left-to-right text.

Left alone, an Arabic or Hebrew token draws the signs and numbers beside it into its own direction, so that
"-33.14" reads "33.14-" and the two parts of a merge change places. Unicode's isolates prevent that. They are
added at the last moment, where text is drawn, so that no data, file or command ever holds them.
"""

import html

import regex

_LEFT_TO_RIGHT_ISOLATE = "\u2066"
_RIGHT_TO_LEFT_ISOLATE = "\u2067"
_END_OF_ISOLATE = "\u2069"
_LEFT_TO_RIGHT_MARK = "\u200e"
_WITHOUT_ISOLATES = dict.fromkeys(
    map(ord, (_LEFT_TO_RIGHT_ISOLATE, _RIGHT_TO_LEFT_ISOLATE, _END_OF_ISOLATE, _LEFT_TO_RIGHT_MARK))
)

_LETTER = r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}\p{Bidi_Class=AN}]"
_CHARACTER_LABEL = r"‹[0-9A-FU+]+›"
# What clings to a token's letters: marks for spaces, bytes and cuts, WordPiece's ##, accents, Arabic commas.
_MARK = rf"(?:[·▁↵→␍◌…#،\p{{M}}]|{_CHARACTER_LABEL})"
_MAX_MARKS = 40  # With no bound, a long row of marks would take quadratic time.
_WORD = rf"{_MARK}{{0,{_MAX_MARKS}}}+{_LETTER}(?:[^\s│]*{_LETTER})?{_MARK}*+"
_PHRASE = rf"{_WORD}(?: {_WORD})*"
_QUOTED = r'(?<!\w)(?P<open>")(?P<quoted>[^"\n]*)(?P<close>")|(?P<open>“)(?P<quoted>[^“”\n]*)(?P<close>”)'

_HAS_RIGHT_TO_LEFT = regex.compile(_LETTER)
_STARTS_RIGHT_TO_LEFT = regex.compile(rf"(?:{_CHARACTER_LABEL}|(?!{_LETTER})\P{{Bidi_Class=L}})*+{_LETTER}")
_ONE_TOKEN = regex.compile(r"[^\s│]+")
_STRETCH = regex.compile(f"{_QUOTED}|{_PHRASE}")
_BETWEEN_TAGS = regex.compile(r"(?<=^|>)[^<>]+")

# Every call passes `concurrent=False`. Otherwise `regex` gives up the GIL, and a paint waits to get it back.


def _has_right_to_left(text: str) -> bool:
    return not text.isascii() and bool(_HAS_RIGHT_TO_LEFT.search(text, concurrent=False))


def runs_right_to_left(text: str) -> bool:
    """Say whether the text's first letter is of such a script. Those in a label such as ‹D8› do not count."""
    return bool(_STARTS_RIGHT_TO_LEFT.match(text, concurrent=False))


def as_one_piece(text: str) -> str:
    """Return a token or a user's phrase so that it runs in its own direction, marks and all."""
    if not _has_right_to_left(text):
        return text
    start = _RIGHT_TO_LEFT_ISOLATE if runs_right_to_left(text) else _LEFT_TO_RIGHT_ISOLATE
    # Qt takes a paragraph's direction from its first letter, even one inside an isolate. The mark comes first.
    return _LEFT_TO_RIGHT_MARK + start + text + _END_OF_ISOLATE


def _isolate_match(match: regex.Match[str]) -> str:
    if match["open"]:
        return match["open"] + as_one_piece(match["quoted"]) + match["close"]
    return as_one_piece(match[0])


def isolated(text: str) -> str:
    """Return a token or a sentence to draw, with each right-to-left token, phrase or quotation set apart.

    A token's label has no spaces, which is how a token is found in a sentence.
    """
    if not _has_right_to_left(text) or _END_OF_ISOLATE in text:
        return text
    if _ONE_TOKEN.fullmatch(text, concurrent=False):
        return as_one_piece(text)
    return _STRETCH.sub(_isolate_match, text, concurrent=False)


def isolated_html(markup: str) -> str:
    """Like `isolated`, for each text between the tags of this HTML."""

    def isolate_text(match: regex.Match[str]) -> str:
        text = match[0]
        return html.escape(isolated(html.unescape(text))) if _has_right_to_left(text) else text

    return _BETWEEN_TAGS.sub(isolate_text, markup, concurrent=False) if _has_right_to_left(markup) else markup


def without_isolates(text: str) -> str:
    return text.translate(_WITHOUT_ISOLATES)

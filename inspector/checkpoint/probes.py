"""Texts that bring out the differences between two tokenizers that should be the same."""

import random
from collections.abc import Callable, Iterator

from inspector import paths
from inspector.display import shortened
from inspector.engine.pipeline import Pipeline
from inspector.errors import InspectorError

_AWKWARD = [
    *(
        "Hello world",
        " Hello  world ",
        "a",
        " ",
        "   a",
        "a   ",
        "\n",
        "a\n\nb",
        "a\r\nb",
        "\ta\t\tb",
        " " * 37 + "x",
    ),
    *(
        "Steps:\n\n1. Mix",
        "1234567 3.14 ١٢٣ ½",
        "I'm, WE'LL; don’t",
        "camelCase HTTPServer snake_case",
        "a/b\n/c",
        "...!!?",
    ),
    *(
        "café cafe\u0301",
        "İß ǅ ΟΔΟΣ",
        "ﬁ Ａ ①",
        "किताब",
        "می\u200cروم",
        "世界 한국어 かな",
        "🦉👩\u200d🔬🇫🇷",
        "a\u00a0b\u200bc",
    ),
    *("\x00\x1b\x7f", "\ufeffa\ufffd", "▁a Ġa ##a a</w> <0x41>", "\U0010fffd"),
]
_GLUE = ["", "", " ", " ", "  ", "\n", ", ", "1"]


def probes(pipeline: Pipeline, count: int = 200) -> Iterator[str]:
    """Yield awkward texts, the added tokens in context, and seeded mixtures of the tokenizer's own tokens."""
    yield from _AWKWARD
    vocabulary = pipeline.vocabulary
    chance = random.Random(0)
    added = [token.text for token in vocabulary.added.values()]
    for text in added[:20] + added[20:][-20:]:
        yield from (text, f"a{text}b", f"a {text} b")
    ids = vocabulary.ids.tolist()
    for _ in range(count):
        words = [vocabulary.bytes_of(token).decode("utf-8", "ignore") for token in chance.choices(ids, k=20)]
        yield "".join(word + chance.choice(_GLUE) for word in [*words, *chance.choices(_AWKWARD, k=2)])
    yield from (path.read_bytes().decode() for path in sorted((paths.resources() / "samples").glob("*.txt")))


def outcome(pipeline: Pipeline, text: str, *, add_special: bool = True) -> list[int] | None:
    """Return the IDs, or None for a text that the tokenizer refuses."""
    try:
        ids: list[int] = pipeline.encode(text, add_special=add_special).ids.tolist()
    except InspectorError:
        return None
    return ids


def describe_outcome(ids: list[int] | None) -> str:
    return "an error" if ids is None else shortened(str(ids), 60)


def shortest(text: str, holds: Callable[[str], bool]) -> str:
    """Cut ever smaller parts out of a text for as long as something still holds of it.

    >>> shortest("a long example", lambda text: "g" in text and "p" in text)
    'gp'
    """
    size = len(text) // 2
    while size:
        before = text
        place = 0
        while place < len(text):
            if holds(shorter := text[:place] + text[place + size :]):
                text = shorter
            else:
                place += size
        if size > 1 or text == before:  # Single characters are tried again for as long as any can go.
            size //= 2
    return text

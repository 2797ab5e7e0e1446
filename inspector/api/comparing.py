"""Comparing tokenizers on a text."""

from collections.abc import Sequence

from inspector.analysis.comparing.on_text import Comparison, compare_in_steps
from inspector.api.tokenizer import Tokenizer, as_text, opened
from inspector.paths import StrPath
from inspector.progress import finish


def compare(
    tokenizers: Sequence[Tokenizer | StrPath], text: str | bytes, *, parse_special: bool = True
) -> Comparison:
    """Encode a text with two to six tokenizers, and say where and why each differs from the first.

    Args:
        tokenizers: Tokenizers, or anything that `load` takes.
        text: A string, or bytes.
        parse_special: Whether text that spells a special token becomes that token.

    >>> comparison = compare(["starter", "byte"], "the")
    >>> comparison.counts, comparison.differences[0].stage
    ([1, 3], 'merges')
    """
    text = as_text(text)
    checkpoints = [opened(each, text)._checkpoint for each in tokenizers]
    return finish(compare_in_steps(checkpoints, text, parse_special=parse_special))

"""Comparing tokenizers on a text."""

from collections.abc import Sequence
from pathlib import Path

from inspector import outputs
from inspector.analysis.comparing.on_text import Comparison, compare_in_steps
from inspector.api.tokenizer import Tokenizer, as_text, opened
from inspector.checkpoint.whole import Checkpoint
from inspector.paths import StrPath
from inspector.progress import finish


def compare(
    tokenizers: Sequence[Tokenizer | StrPath],
    text: str | bytes,
    *,
    parse_special: bool = True,
    figure: StrPath | None = None,
) -> Comparison:
    """Encode a text with two to six tokenizers, and say where and why each differs from the first.

    Args:
        tokenizers: Tokenizers, or anything that `load` takes.
        text: A string, or bytes.
        parse_special: Whether text that spells a special token becomes that token.
        figure: A file ending in .svg, .pdf or .png, in which to draw the tokens side by side. It is replaced.

    >>> comparison = compare(["starter", "byte"], "the")
    >>> comparison.counts, comparison.differences[0].stage
    ([1, 3], 'merges')
    """
    text = as_text(text)
    checkpoints = [opened(each, text)._checkpoint for each in tokenizers]
    comparison = finish(compare_in_steps(checkpoints, text, parse_special=parse_special))
    if figure is not None:
        _save_figure(Path(figure), comparison, checkpoints)
    return comparison


def _save_figure(path: Path, comparison: Comparison, checkpoints: Sequence[Checkpoint]) -> None:
    from inspector.analysis.plots import figure_ending
    from inspector.gui import headless  # Qt is slow to import.

    ending = figure_ending(path)
    outputs.refuse_inputs([path], [file for each in checkpoints for file in each.files])
    outputs.write_files({path: headless.lanes_file(comparison, checkpoints, ending)})

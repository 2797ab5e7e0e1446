"""Splits of a tokenizer that writes spaces as ▁, in the order that tokenizer.json needs.

We split first and mark the spaces afterwards, which lets a known pattern take its fast path.
`tokenizers` 1.0 can only mark them first, so in the file each pattern is rewritten to find marks.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from inspector.engine.stages.base import Stage
from inspector.engine.stages.class_splits import BertPreTokenizer, Whitespace
from inspector.engine.stages.patterns import KNOWN, Pattern
from inspector.engine.stages.pre_tokenizers import Metaspace, PrependScheme, Split, WhitespaceSplit
from inspector.engine.stages.word_marks import MARK, MarksAsSpaces
from inspector.formats import regex_syntax

_MARKING = Metaspace(MARK, PrependScheme.NEVER, split=False)


@cache
def _known_over_marks() -> dict[Pattern, Pattern]:
    """Return each known pattern, by what it is rewritten to."""
    return {regex_syntax.over_marks(Pattern(source), MARK): Pattern(source) for source in KNOWN}


def marking_first(stages: Sequence[Stage]) -> list[Stage]:
    """Return stages that make the same pieces, with no Metaspace after a split where that can be helped."""
    if len(stages) < 2 or stages[-1] != _MARKING:
        return list(stages)
    first, *between, _ = stages
    splits = [stage for stage in between if isinstance(stage, Split)]
    if splits != between:
        return list(stages)
    if isinstance(first, BertPreTokenizer | Whitespace | WhitespaceSplit):
        return [first, *splits]  # No space is left to mark.
    if first != MarksAsSpaces():
        return list(stages)
    return [
        _MARKING,
        *(replace(split, pattern=regex_syntax.over_marks(split.pattern, MARK)) for split in splits),
    ]


def splitting_first(stages: Sequence[Stage]) -> tuple[Stage, ...]:
    """Undo `marking_first` for a known pattern. Any other is as quick over marks as over spaces."""
    if len(stages) < 2 or stages[0] != _MARKING or not isinstance(split := stages[1], Split):
        return tuple(stages)
    known = _known_over_marks().get(split.pattern)
    if known is None:
        return tuple(stages)
    return (MarksAsSpaces(), replace(split, pattern=known), _MARKING, *stages[2:])

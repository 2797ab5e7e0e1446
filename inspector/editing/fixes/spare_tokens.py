"""The tokens and the rows that a checkpoint has no use for."""

import re
from collections.abc import Iterator
from typing import Any

from inspector.checkpoint import file_names as names
from inspector.checkpoint.whole import Checkpoint
from inspector.checks.files import config_of
from inspector.checks.templates import sample_prompts
from inspector.engine.stages.added_tokens import PLACEHOLDER

_RESERVED = re.compile(
    r"(?i)reserved|unused|placeholder|place▁holder|dummy|madeupword|<SPECIAL_\d|\[(PAD|control_)\d|<\|extra_"
)
_PADDING = re.compile(r"(?i)\W*(finetune_right_)?▁?pad(ding)?(_id|_token)?▁?\W*")
# A template may put a marker together from a role's name, and a processor writes those for images and sound.
_IN_USE_UNSEEN = re.compile(
    r"(?i)system|user|assistant|developer|tool|python|observation|image|img|vision|video|audio"
)


def _ids_named_in(config: dict[str, Any]) -> Iterator[int]:
    for key, value in config.items():
        if isinstance(value, dict):
            yield from _ids_named_in(value)
        elif key.endswith(("_id", "_ids", "_token_index")):
            yield from (each for each in (value if isinstance(value, list) else [value]) if type(each) is int)


def _unused(checkpoint: Checkpoint, tokens: dict[str, int]) -> list[str]:
    """Keep those that have a row, and that no role, config, template or post-processor has a use for."""
    used_ids = {*checkpoint.ending_ids, *checkpoint.definition.post_processor.ids}
    for name in names.MODEL_CONFIGS:
        used_ids.update(_ids_named_in(config_of(checkpoint, name)))
    named = set(checkpoint.token_variables.values())
    written = "\n".join([*(each.text for each in checkpoint.templates.values()), *sample_prompts(checkpoint)])
    rows = checkpoint.row_count
    return [
        text
        for text, token_id in sorted(tokens.items(), key=lambda item: item[1])
        if (rows is None or token_id < rows)
        and token_id not in used_ids
        and text not in named
        and text not in written
    ]


def reserved(checkpoint: Checkpoint) -> list[str]:
    """Return the tokens whose names say that they only hold a place, lowest ID first."""
    definition = checkpoint.definition
    every = {**definition.tokens, **{token.text: token.id for token in definition.added_tokens}}
    holders = {
        text: number
        for text, number in every.items()
        if PLACEHOLDER.fullmatch(text) and _RESERVED.search(text)
    }
    return _unused(checkpoint, holders)


def for_padding(checkpoint: Checkpoint) -> list[str]:
    """Return the unused special tokens: first those named for padding, then reserved ones, then the rest."""
    special = {token.text: token.id for token in checkpoint.definition.added_tokens if token.special}
    unused = [text for text in reversed(_unused(checkpoint, special)) if not _IN_USE_UNSEEN.search(text)]
    return sorted(unused, key=lambda text: (not _PADDING.fullmatch(text), not _RESERVED.search(text)))


def has_rows_for(checkpoint: Checkpoint, new_tokens: int) -> bool:
    """A tokenizer with no model has no embedding to outgrow, and weights that lie beside it can grow."""
    rows = checkpoint.row_count
    return rows is None or checkpoint.has_whole_weights or checkpoint.definition.next_id + new_tokens <= rows

"""Turning texts into rows for a model."""

from collections.abc import Iterable

from inspector.analysis.batching.in_memory import Batch
from inspector.analysis.batching.rows import Batcher, Plan
from inspector.api.tokenizer import Tokenizer, as_text, opened
from inspector.paths import StrPath


def batch(
    tokenizer: Tokenizer | StrPath,
    texts: Iterable[str | bytes],
    *,
    mode: str = "pad",
    length: int | None = None,
    overlap: int = 0,
    pad_side: str = "right",
    truncate_side: str = "right",
    pad_token: str | int | None = None,
    end_token: str | int | None = None,
    add_special: bool = False,
    parse_special: bool = True,
) -> Batch:
    """Turn texts into rows of equal length.

    Args:
        tokenizer: A Tokenizer, or anything that `load` takes.
        texts: The documents, as strings or bytes.
        mode: "pad" gives each text a row, "chunk" cuts it into several, and "pack" lays texts end to end.
        length: The tokens in a row. Without it, "pad" goes by the longest text.
        overlap: How many tokens a chunk may share with the one before.
        pad_side: Where padding goes: "left" or "right".
        truncate_side: Which end of a text that is too long is lost: "left" or "right".
        pad_token: The token to pad with, by its text or its ID, in place of the tokenizer's own.
        end_token: The token that ends each packed text, in place of the tokenizer's own.
        add_special: Whether to add what the tokenizer puts around every input, such as BOS or [CLS].
        parse_special: Whether text that spells a special token becomes that token.

    >>> batch("starter", ["the end", "the"], pad_side="left").mask.tolist()
    [[True, True], [False, True]]
    """
    plan = Plan(
        mode=mode,
        length=length,
        overlap=overlap,
        pad_side=pad_side,
        truncate_side=truncate_side,
        pad_token=None if pad_token is None else str(pad_token),
        end_token=None if end_token is None else str(end_token),
        add_special=add_special,
        parse_special=parse_special,
    )
    batcher = Batcher(opened(tokenizer)._checkpoint, plan)
    documents = [texts] if isinstance(texts, str | bytes) else texts
    return Batch.of(batcher, [as_text(document) for document in documents])

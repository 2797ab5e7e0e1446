"""What can be wrong with a row's IDs and labels."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from inspector.checkpoint.whole import Checkpoint
from inspector.checks.catalogue import finding
from inspector.engine.arrays import Indices, Mask, before
from inspector.errors import InspectorError
from inspector.findings import Finding


@dataclass(frozen=True, kw_only=True)
class KnownTokens:
    """What these checks need to know of a checkpoint."""

    embedding_rows: int
    bos: int | None
    pad: int | None
    ends: tuple[int, ...]

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> "KnownTokens":
        rows = checkpoint.embedding_rows or len(checkpoint.pipeline.vocabulary.spellings)
        with suppress(InspectorError):  # Most tokenizers come without weights.
            rows = checkpoint.find_tables().input.rows
        return cls(
            embedding_rows=rows,
            bos=checkpoint.role_id("bos"),
            pad=checkpoint.role_id("pad"),
            ends=tuple(sorted(checkpoint.ending_ids)),
        )

    def are_ends(self, ids: Indices) -> Mask:
        """For the few that there are, this is far quicker than `np.isin`."""
        found = np.zeros(len(ids), bool)
        for end in self.ends:
            found |= ids == end
        return found


def _token(place: int) -> str:
    return f"token {place + 1:,}"


def padding_in(ids: Indices, tokens: KnownTokens) -> Mask:
    """Find the padding at either end of a row that has no attention mask."""
    padding = np.zeros(len(ids), bool)
    if tokens.pad is None or not len(ids) or tokens.pad not in (ids[0], ids[-1]):
        return padding
    others = np.flatnonzero(ids != tokens.pad)
    if not others.size:
        return ~padding
    # Where padding is also BOS or EOS, the one next to the text is that.
    start = others[0] - 1 if tokens.pad == tokens.bos else others[0]
    has_other_end = ids[others[-1]] in tokens.ends
    end = others[-1] + 2 if tokens.pad in tokens.ends and not has_other_end else others[-1] + 1
    padding[: max(start, 0)] = True
    padding[end:] = True
    return padding


def beyond_embedding(ids: Indices, tokens: KnownTokens) -> Iterator[Finding]:
    beyond = (ids < 0) | (ids >= tokens.embedding_rows)
    if beyond.any():
        place = int(beyond.argmax())
        effect = (
            f"ID {ids[place]} has no row among the model's {tokens.embedding_rows:,}, so training crashes."
        )
        remedy = "Tokenize the data with this tokenizer, or resize the embeddings."
        if ids[place] < 0:
            remedy = "Keep -100 for the labels, and pad input_ids with a token."
        yield finding("id-beyond-embedding", _token(place), effect=effect, remedy=remedy)


def double_bos(ids: Indices, tokens: KnownTokens) -> Iterator[Finding]:
    if ids[:2].tolist() == [tokens.bos, tokens.bos]:
        effect = "The row begins with two BOS tokens, where the model is served with one."
        yield finding("double-bos", "the start", effect=effect, token=tokens.bos)


def _wrong_labels(ids: Indices, labels: Indices, mask: Mask) -> Finding | None:
    differs = mask & (labels != ids)
    if not differs.any():
        return None
    is_ahead = mask[:-1].any() and (labels[:-1] == ids[1:])[mask[:-1]].all()
    is_behind = mask[1:].any() and (labels[1:] == ids[:-1])[mask[1:]].all()
    return finding(
        "labels-shifted" if is_ahead or is_behind else "labels-differ", _token(int(differs.argmax()))
    )


def _endings(ids: Indices, mask: Mask, attended: Mask, tokens: KnownTokens) -> Iterator[Finding]:
    is_end = tokens.are_ends(ids)
    left_out = is_end & ~mask & before(mask & ~is_end)
    # A row that is trained all through is running text, which may be cut anywhere.
    has_prompt = (attended & ~mask).any()
    if left_out.any():
        place = int(left_out.argmax())
        remedy = "Give it its label. If padding is EOS too, mask padding by attention_mask, not by its ID."
        yield finding("end-outside-mask", _token(place), remedy=remedy, token=int(ids[place]))
    elif tokens.ends and has_prompt and mask.any() and not (is_end & mask).any():
        yield finding(
            "no-end-token", "the end", remedy="End the reply with EOS, and see that truncation keeps it."
        )


def diagnose(
    ids: Indices,
    *,
    labels: Indices | None,
    mask: Mask,
    attended: Mask,
    tokens: KnownTokens,
    only_labels: bool,
) -> Iterator[Finding]:
    """Check a row that came as IDs. With `only_labels`, the IDs outside the mask are unknown."""
    yield from beyond_embedding(np.where(mask, ids, 0) if only_labels else ids, tokens)
    yield from double_bos(ids[attended], tokens)
    if labels is None:
        return
    if wrong := _wrong_labels(ids, labels, mask):
        yield wrong
        return  # The mask does not line up with the IDs, so nothing more can be read from it.
    if (trained_padding := mask & ~attended).any():
        yield finding("padding-trained", _token(int(trained_padding.argmax())))
    yield from _endings(ids, mask, attended, tokens)

"""A tokenizer in words: its stages, and the roles of its special tokens."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any

from inspector.checkpoint.whole import Checkpoint
from inspector.display import counted, text_label
from inspector.engine.pipeline import Pipeline
from inspector.engine.stages.added_tokens import AddedToken

_ROLE_NAMES = {
    "bos": "BOS",
    "eos": "EOS",
    "pad": "padding",
    "unk": "unknown",
    "sep": "separator",
    "cls": "CLS",
}


def _model(pipeline: Pipeline) -> str:
    model = pipeline.definition.model
    notation = pipeline.vocabulary.notation
    parts = [model.describe(), *model.details()]
    if notation.byte_fallback:
        parts.append("byte fallback")
    if notation.prefix:
        parts.append(f"{notation.prefix} marks the inside of a word")
    if notation.suffix:
        parts.append(f"{notation.suffix} ends a word")
    return ", ".join(parts)


def _decoder(decoder: Any) -> str:
    """Name a decoder, with those of its settings that are text or a literal pattern."""
    texts = []
    for field in fields(decoder):
        value = getattr(decoder, field.name)
        text = getattr(value, "literal", value)
        if type(text) is str and text:
            texts.append(text_label(text))
    name = type(decoder).__name__
    return f"{name} ({', '.join(texts)})" if texts else name


def input_template(pipeline: Pipeline) -> str:
    """Return what the post-processor makes of an input, such as `[CLS] text [SEP]`."""
    label = pipeline.vocabulary.label
    template = pipeline.definition.post_processor.template
    return " ".join("text" if token_id is None else label(token_id) for token_id in template)


def stages(pipeline: Pipeline) -> Iterator[tuple[str, list[str]]]:
    """Yield each part of the pipeline with its steps."""
    definition = pipeline.definition
    added_count = len(definition.added_tokens)
    yield "Added tokens", [f"{counted(added_count, 'token')}, matched whole"] if added_count else []
    yield "Normalizer", [stage.describe() for stage in definition.normalizers]
    yield "Split", [stage.describe() for stage in definition.pre_tokenizers]
    yield "Model", [_model(pipeline)]
    yield "Post-processor", [input_template(pipeline)] if definition.post_processor.ids else []
    yield "Decoder", [_decoder(decoder) for decoder in definition.decoders] or ["Join with spaces"]


def roles_by_id(checkpoint: Checkpoint) -> dict[int, list[str]]:
    """Return what each token with a role is used as, such as EOS and padding."""
    pipeline = checkpoint.pipeline
    uses = [
        (pipeline.vocabulary.id_of.get(text), _ROLE_NAMES.get(role, role))
        for role, text in checkpoint.roles.items()
    ]
    uses.append((pipeline.model.unknown_id, "unknown"))
    for stop_id in checkpoint.stop_ids:
        reason = checkpoint.stop_reasons.get(stop_id)
        is_evident = not reason or stop_id == checkpoint.role_id("eos")
        uses.append((stop_id, "stop" if is_evident else f"stop ({reason})"))
    roles: dict[int, list[str]] = {}
    for token_id, role in dict.fromkeys(uses):
        if token_id is not None and token_id in pipeline.vocabulary:
            roles.setdefault(token_id, []).append(role)
    return roles


def special_ids(checkpoint: Checkpoint) -> list[int]:
    """Return the tokens that have a role, and then the other added ones."""
    with_role = roles_by_id(checkpoint).keys()
    others = checkpoint.pipeline.vocabulary.added.keys() - with_role
    return sorted(with_role) + sorted(others)


def flags_of(token: AddedToken | None) -> str:
    """Say how a token is matched in text, such as `special, lstrip`."""
    if token is None:
        return "not matched in text"
    flags = [name for name in ("lstrip", "rstrip", "single_word", "normalized") if getattr(token, name)]
    return ", ".join(["special" if token.special else "added", *flags])

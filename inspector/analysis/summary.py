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
    model, notation = pipeline.definition.model, pipeline.vocabulary.notation
    parts = [model.describe(), *model.details()]
    parts += ["byte fallback"] * notation.byte_fallback
    parts += [f"{notation.prefix} marks the inside of a word"] * bool(notation.prefix)
    parts += [f"{notation.suffix} ends a word"] * bool(notation.suffix)
    return ", ".join(parts)


def _decoder(decoder: Any) -> str:
    values = (getattr(decoder, field.name) for field in fields(decoder))
    texts = [
        text_label(text) for value in values if type(text := getattr(value, "literal", value)) is str and text
    ]
    return type(decoder).__name__ + f" ({', '.join(texts)})" * bool(texts)


def stages(pipeline: Pipeline) -> Iterator[tuple[str, list[str]]]:
    """Yield each part of the pipeline with its steps."""
    definition, label = pipeline.definition, pipeline.vocabulary.label
    yield (
        "Added tokens",
        [f"{counted(len(definition.added_tokens), 'token')}, matched whole"] * bool(definition.added_tokens),
    )
    yield "Normalizer", [stage.describe() for stage in definition.normalizers]
    yield "Split", [stage.describe() for stage in definition.pre_tokenizers]
    yield "Model", [_model(pipeline)]
    template = " ".join("text" if i is None else label(i) for i in definition.post_processor.template)
    yield "Post-processor", [template] * bool(definition.post_processor.ids)
    yield "Decoder", [_decoder(decoder) for decoder in definition.decoders] or ["Join with spaces"]


def roles_by_id(checkpoint: Checkpoint) -> dict[int, list[str]]:
    pipeline = checkpoint.pipeline
    roles: dict[int, list[str]] = {}
    named = [
        (pipeline.vocabulary.id_of.get(text), _ROLE_NAMES.get(role, role))
        for role, text in checkpoint.roles.items()
    ]
    for token_id, role in dict.fromkeys(
        [*named, (pipeline.model.unknown_id, "unknown"), *((i, "stop") for i in checkpoint.stop_ids)]
    ):
        if token_id is not None and token_id in pipeline.vocabulary:
            roles.setdefault(token_id, []).append(role)
    return roles


def special_ids(checkpoint: Checkpoint) -> list[int]:
    """Return the tokens that have a role, and then the other added ones."""
    return list(
        dict.fromkeys([*sorted(roles_by_id(checkpoint)), *sorted(checkpoint.pipeline.vocabulary.added)])
    )


def flags_of(token: AddedToken | None) -> str:
    if token is None:
        return "not matched in text"
    flags = [name for name in ("lstrip", "rstrip", "single_word", "normalized") if getattr(token, name)]
    return ", ".join(["special" if token.special else "added", *flags])

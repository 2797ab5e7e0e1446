"""A tokenizer in words: its files, its stages, its stop tokens and the roles of its special tokens."""

from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from inspector.checkpoint import file_names
from inspector.checkpoint.whole import Checkpoint, Origin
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
_FILE_PURPOSES = {
    file_names.TOKENIZER_CONFIG: "roles and settings",
    file_names.SPECIAL_TOKENS_MAP: "roles",
    file_names.ADDED_TOKENS: "added tokens",
    file_names.TEMPLATE_FILE: "the chat template",
    file_names.TEMPLATE_JSON: "the chat template",
    file_names.MODEL_CONFIG: "the model's sizes",
    file_names.GENERATION_CONFIG: "stop tokens",
    file_names.OWN_CONFIG: "the stages",
    file_names.TRAINING_RECORD: "the record of training",
}


class FileUse(NamedTuple):
    """One of a checkpoint's files, and what it did for the tokenizer that is open."""

    name: str
    size: int | None  # None if it is gone
    had_a_say: bool
    use: str


class Stop(NamedTuple):
    """A token that ends generation, and who says so."""

    id: int
    reason: str


def _size_on_disk(*paths: Path) -> int | None:
    try:
        return sum(path.stat().st_size for path in paths)
    except OSError:
        return None


def _use_of(path: Path, origin: Origin) -> str:
    name = path.name.lower()
    if path == origin.main:
        return "Read: the tokenizer"
    if path in origin.files:
        if file_names.is_named_template(f"{path.parent.name}/{name}".lower()):
            return "Read: a chat template"
        return f"Read: {_FILE_PURPOSES.get(name, 'the tokenizer')}"
    if file_names.is_tokenizer_file(name):
        return f"Not used: {origin.main.name} is open instead"
    return "Not used"


def files_of(origin: Origin) -> list[FileUse]:
    """Return the files that had a say, then the tokenizer's other files, and then the weights as one."""
    sizes = {origin.folder / name: len(data) for name, data in origin.documents.items()}
    uses = [
        FileUse(
            name=path.name,
            size=sizes[path] if path in sizes else _size_on_disk(path),
            had_a_say=path in origin.files,
            use=_use_of(path, origin),
        )
        for path in dict.fromkeys([*origin.files, *sizes])
    ]
    if weights := [path for path in origin.weights if path not in origin.files]:
        name = weights[0].name if len(weights) == 1 else counted(len(weights), "weights file")
        uses.append(FileUse(name, _size_on_disk(*weights), had_a_say=False, use="Not used: weights"))
    return uses


def _stop_list(origin: Origin | None) -> str:
    """Name the config that lists the stop tokens, if one does."""
    if origin is None:
        return ""
    folder = origin.as_read()
    generation = folder.get(file_names.GENERATION_CONFIG)
    if generation and generation.path in origin.files and "eos_token_id" in generation.json:
        return generation.name
    model = folder.get(file_names.MODEL_CONFIG)
    return model.name if model and model.path in origin.files else ""


def stops(checkpoint: Checkpoint) -> list[Stop]:
    """Return the stop tokens, and then EOS if it is not one of them."""
    eos = checkpoint.role_id("eos")
    listed_in = _stop_list(checkpoint.origin)
    found = []
    for stop_id in dict.fromkeys(checkpoint.stop_ids):
        if stop_id in checkpoint.stop_reasons:
            reason = checkpoint.stop_reasons[stop_id]
        elif listed_in:
            reason = f"eos_token_id in {listed_in}"
        else:
            reason = "it is the EOS token" if stop_id == eos else "it comes with this tokenizer"
        found.append(Stop(stop_id, reason))
    if eos is not None and eos not in checkpoint.stop_ids:
        found.append(Stop(eos, "only for programs that stop at EOS: no config lists it"))
    return found


def role_name(role: str) -> str:
    return _ROLE_NAMES.get(role, role)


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
    uses = [(pipeline.vocabulary.id_of.get(text), role_name(role)) for role, text in checkpoint.roles.items()]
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

"""tokenizer.json, the file of the `tokenizers` library."""

import json
from collections.abc import Iterator
from dataclasses import replace

from inspector import files
from inspector.display import quoted, shortened
from inspector.engine.definition import Definition, Fault
from inspector.engine.models.bpe.alphabets import CharacterRules
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.stages.added_tokens import AddedToken
from inspector.engine.stages.pre_tokenizers import SpellBytes
from inspector.engine.text import byte_level
from inspector.formats.configs import Configs, read_added_token, written_added_token
from inspector.formats.fields import Fields
from inspector.formats.source import Source
from inspector.formats.tokenizer_json import components
from inspector.formats.tokenizer_json import models as json_models
from inspector.formats.tokenizer_json import post_processors as post_processing
from inspector.formats.tokenizer_json.components import Json


def read(source: Source) -> Definition:
    root = Fields(source.json, source.name)
    model = Fields.of(root.values.get("model"), f"{source.name}, model")
    definition = json_models.read(model)
    stored = {
        key: fields.values.get(key)
        for key, fields in (("truncation", root), ("padding", root), ("dropout", model))
    }
    added = _read_added_tokens(root, definition)
    definition = replace(
        with_stages(definition, root),
        added_tokens=added,
        oddities=tuple(_renumbered(root, added)),
        files=(source.path,),
        format="tokenizer.json",
        ignored={key: shortened(json.dumps(value), 300) for key, value in stored.items() if value},
    )
    return Configs(source.path.parent).complete(definition)


def _read_added_tokens(root: Fields, definition: Definition) -> tuple[AddedToken, ...]:
    """Number them as `tokenizers` does, which does not trust the IDs in the file."""
    added: dict[str, AddedToken] = {}
    tokens = definition.tokens
    next_id = len(tokens) + len(definition.shadowed)
    for entry in root.children("added_tokens"):
        token = read_added_token(entry.values, 0, entry.where, special=False)
        if token.text:
            known = added[token.text].id if token.text in added else tokens.get(token.text)
            added[token.text] = replace(token, id=next_id if known is None else known)
            next_id += known is None
    return tuple(added.values())


def _renumbered(root: Fields, added: tuple[AddedToken, ...]) -> Iterator[Fault]:
    listed = {entry.values["content"]: entry.values.get("id") for entry in root.children("added_tokens")}
    for token in added:
        if listed[token.text] not in (None, token.id):
            yield Fault(
                "added-token-renumbered",
                f"{quoted(token.text)} is listed as {quoted(str(listed[token.text]))} and gets {token.id}",
            )


def with_stages(definition: Definition, root: Fields) -> Definition:
    stages, model = components.read_pre_tokenizers(root.child("pre_tokenizer")), definition.model
    if (
        stages[-1:] == (SpellBytes(),)
        and isinstance(model, BpeSettings)
        and _needs_only_bytes(model, definition)
    ):
        stages, model = stages[:-1], replace(model, characters=None)
    return replace(
        definition,
        model=model,
        normalizers=components.read_normalizers(root.child("normalizer")),
        pre_tokenizers=stages,
        post_processor=post_processing.read(root.child("post_processor")),
        decoders=components.read_decoders(root.child("decoder")),
    )


def _needs_only_bytes(model: BpeSettings, definition: Definition) -> bool:
    rules = model.characters or CharacterRules()
    has_every_byte = all(symbol in definition.tokens for symbol in byte_level.ALPHABET)
    return not (rules.prefix or rules.suffix) and (
        has_every_byte or not (rules.unknown or rules.byte_fallback)
    )


def written_stages(definition: Definition, *, exact: bool = False) -> Json:
    model = definition.model
    spelling = [SpellBytes()] if isinstance(model, BpeSettings) and not model.characters else []
    return {
        "normalizer": components.written_normalizers(definition.normalizers, exact=exact),
        "pre_tokenizer": components.written_pre_tokenizers(
            [*definition.pre_tokenizers, *spelling], exact=exact
        ),
        "post_processor": post_processing.written(definition.post_processor, definition.spelling_of),
        "decoder": components.written_decoders(definition.decoders, exact=exact),
    }


def write(definition: Definition) -> bytes:
    added = sorted(definition.added_tokens, key=lambda token: token.id)
    whole = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [{"id": token.id, **written_added_token(token)} for token in added],
        **written_stages(definition),
        "model": json_models.written(definition),
    }
    return files.json_bytes(whole, indent=None)

"""Our own key in tokenizer_config.json, for what vocab.json and merges.txt cannot hold."""

from dataclasses import replace
from typing import Any

from inspector.engine.definition import Definition
from inspector.engine.models.bpe.model import BpeSettings
from inspector.errors import InspectorError
from inspector.formats.configs import CONFIG_NAME
from inspector.formats.fields import Fields
from inspector.formats.tokenizer_json import document as tokenizer_json
from inspector.formats.tokenizer_json import models as json_models

KEY = "token_inspector"
VERSION = 1


def checked_version(fields: Fields, newest: int) -> Fields:
    if fields.get("version", int, 1) > newest:
        raise InspectorError(f"{fields.where} was saved by a newer Token Inspector. Upgrade to open it.")
    return fields


def written(definition: Definition, model: BpeSettings) -> dict[str, Any]:
    """It is a tokenizer.json less the tokens and merges, with patterns left in our own syntax."""
    return {
        "version": VERSION,
        **tokenizer_json.written_stages(definition, exact=True),
        "model": json_models.written_bpe_options(model)
        | {"suffix_apart": bool(model.characters and model.characters.suffix_apart)},
    }


def apply(value: object, definition: Definition, merges: list[tuple[str, str]]) -> Definition:
    fields = checked_version(Fields.of(value, f"{CONFIG_NAME}, {KEY}"), VERSION)
    model = json_models.read_bpe_options(
        Fields.of(fields.values.get("model"), f"{fields.where}, model"), merges
    )
    return tokenizer_json.with_stages(replace(definition, model=model), fields)

"""Our own key in tokenizer_config.json, for what vocab.json and merges.txt cannot hold."""

from dataclasses import replace
from typing import Any

from inspector.engine.definition import Definition
from inspector.engine.models.bpe.model import BpeSettings
from inspector.formats.fields import Fields
from inspector.formats.tokenizer_json import document, models

KEY = "token_inspector"
VERSION = 1


def written(definition: Definition, model: BpeSettings) -> dict[str, Any]:
    """Return a tokenizer.json less the tokens and merges, with patterns left in our own syntax."""
    suffix_apart = bool(model.characters and model.characters.suffix_apart)
    return {
        "version": VERSION,
        **document.written_stages(definition, exact=True),
        "model": {"type": "BPE", **models.written_bpe_options(model), "suffix_apart": suffix_apart},
    }


def applied(value: object, definition: Definition, merges: list[tuple[str, str]]) -> Definition:
    fields = Fields.of(value, f"tokenizer_config.json, {KEY}")
    fields.check_version(VERSION)
    options = Fields.of(fields.values.get("model"), f"{fields.where}, model")
    model = models.read_bpe_options(options, merges)
    return document.with_stages(replace(definition, model=model), fields)

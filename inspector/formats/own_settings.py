"""Our own key in tokenizer_config.json, for what vocab.json and merges.txt cannot hold."""

from dataclasses import replace
from typing import Any

from inspector.engine.definition import Definition
from inspector.engine.patterns import Pattern
from inspector.engine.pre_tokenizers import PrefixSpace, Split
from inspector.errors import InspectorError
from inspector.formats.configs import CONFIG_NAME

KEY = "token_inspector"
VERSION = 1


def written(definition: Definition) -> dict[str, Any]:
    stages = [
        {"type": "Split", "pattern": stage.pattern.source}
        if isinstance(stage, Split)
        else {"type": "PrefixSpace"}
        for stage in definition.pre_tokenizers
    ]
    return {"version": VERSION, "pre_tokenizers": stages}


def apply(settings: Any, definition: Definition) -> Definition:
    try:
        if settings["version"] > VERSION:
            raise InspectorError(f"{CONFIG_NAME} was saved by a newer Token Inspector. Upgrade to open it.")
        stages = [
            Split(Pattern(s["pattern"])) if s["type"] == "Split" else PrefixSpace()
            for s in settings["pre_tokenizers"]
        ]
    except (KeyError, TypeError):
        raise InspectorError(
            f'{CONFIG_NAME}: "{KEY}" is damaged. Remove that key, or save the tokenizer again.'
        ) from None
    return replace(definition, pre_tokenizers=tuple(stages))

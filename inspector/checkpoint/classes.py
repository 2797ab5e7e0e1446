"""The class by which `transformers` reads a folder, and the roles that it supplies."""

import json
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from inspector import paths
from inspector.errors import InspectorError
from inspector.formats.base import Roles
from inspector.formats.source import Source

GENERIC = "TokenizersBackend"  # It runs tokenizer.json as it is, and supplies no roles.
FOR_SPEECH = "Wav2Vec2CTCTokenizer"
_OTHER_NAMES_FOR_GENERIC = ("PreTrainedTokenizer", "PythonBackend", "BloomTokenizer")


@cache
def _table() -> dict[str, Any]:
    table: dict[str, Any] = json.loads((paths.resources() / "transformers-classes.json").read_bytes())
    return table


@cache
def _by_model_type() -> dict[str, str]:
    return {
        model_type: name for name, row in _table()["classes"].items() for model_type in row["model_types"]
    }


def _text(config: Mapping[str, Any], key: str) -> str:
    value = config.get(key)
    return value if isinstance(value, str) else ""


def plain_name(name: str) -> str:
    """Return the one name for a class that configs call by several."""
    name = name.removesuffix("Fast")
    return GENERIC if name in _OTHER_NAMES_FOR_GENERIC else name


def real_name(name: str) -> str:
    """Some classes are only other names: BartTokenizer is RobertaTokenizer."""
    real: str = _table()["classes"].get(name, {}).get("is", name)
    return real


def _overrules_config(model_config: Mapping[str, Any]) -> bool:
    """For these models `transformers` does not believe tokenizer_config.json."""
    names = (_text(model_config, "model_type"), _text(model_config, "model_name"))
    return any(name in _table()["model_types_that_overrule"] for name in names)


def has_remote_code(tokenizer_config: Mapping[str, Any], model_config: Mapping[str, Any]) -> bool:
    auto_map = tokenizer_config.get("auto_map")
    names_code = auto_map.get("AutoTokenizer") if isinstance(auto_map, dict) else auto_map
    return bool(names_code) and not _overrules_config(model_config)


def _is_byte_level(tokenizer_json: Source | None) -> bool:
    with suppress(InspectorError):  # It may be another file that is being opened.
        return tokenizer_json is not None and '"ByteLevel"' in tokenizer_json.text
    return False


def class_for(
    tokenizer_config: Mapping[str, Any], model_config: Mapping[str, Any], tokenizer_json: Source | None
) -> str:
    """Choose as AutoTokenizer does. The result is empty if the configs name none."""
    declared = plain_name(
        _text(tokenizer_config, "tokenizer_class") or _text(model_config, "tokenizer_class")
    )
    registered = _by_model_type().get(_text(model_config, "model_type"), "")
    if registered == GENERIC or (registered and _overrules_config(model_config)):
        return registered
    # Many byte-level models name Llama's class, which would ruin them, so `transformers` looks into the file.
    if declared == "LlamaTokenizer" and _is_byte_level(tokenizer_json):
        return GENERIC
    return declared or registered


def whisper_languages() -> Mapping[str, str]:
    """Return the code of each language that Whisper has, by its name."""
    codes: Mapping[str, str] = _table()["whisper_languages"]
    return codes


def default_roles(name: str) -> Roles:
    roles: Roles = _table()["classes"].get(name, {}).get("roles", {})
    return roles

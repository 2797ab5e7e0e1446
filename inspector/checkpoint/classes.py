"""The class by which `transformers` reads a folder, and the roles that it supplies."""

import json
from collections.abc import Mapping
from functools import cache
from typing import Any

from inspector import paths
from inspector.formats.base import Roles

GENERIC = "TokenizersBackend"  # It runs tokenizer.json as it is, and supplies no roles.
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


def class_for(tokenizer_config: Mapping[str, Any], model_config: Mapping[str, Any]) -> str:
    """Choose as AutoTokenizer does. The result is empty if the configs name none."""
    declared = plain_name(
        _text(tokenizer_config, "tokenizer_class") or _text(model_config, "tokenizer_class")
    )
    model_type = _text(model_config, "model_type")
    registered = _by_model_type().get(model_type, "")
    # For these models `transformers` does not believe the config.
    if registered == GENERIC or model_type in _table()["model_types_that_overrule"]:
        return registered
    return declared or registered


def default_roles(name: str) -> Roles:
    roles: Roles = _table()["classes"].get(name, {}).get("roles", {})
    return roles

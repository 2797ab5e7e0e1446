"""Patching a checkpoint's configs, so that each place that holds a fact holds the right one."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any

from inspector import files
from inspector.checkpoint import file_names as names
from inspector.checkpoint.chat_templates import listed_templates, template_files
from inspector.checkpoint.token_names import GROUPS
from inspector.checkpoint.whole import Checkpoint
from inspector.engine.stages.added_tokens import AddedToken
from inspector.errors import InspectorError
from inspector.formats import json_files
from inspector.formats.source import MORE_TEMPLATES, Folder
from inspector.formats.token_lists import written_added_token

Json = dict[str, Any]


class Patcher:
    """The configs of a checkpoint while they are being changed. One that ends up the same keeps its bytes."""

    def __init__(self, documents: Folder) -> None:
        self._documents = documents
        self._parsed: dict[str, Json] = {}
        self._texts: dict[str, str] = {}

    def has(self, name: str) -> bool:
        return bool(self._documents.get(name) or self._parsed.get(name))

    def config(self, name: str) -> Json:
        """Return a config to change. One that is not there comes into being if anything is put in it."""
        if name not in self._parsed:
            source = self._documents.get(name)
            self._parsed[name] = copy.deepcopy(source.json) if source else {}
        return self._parsed[name]

    def existing(self, *wanted: str) -> Iterator[Json]:
        """Yield those of these configs that are there and can be parsed."""
        for name in wanted:
            try:
                if self.has(name):
                    yield self.config(name)
            except InspectorError:
                continue

    def contents(self) -> dict[str, bytes]:
        contents = {name: source.data for name, source in self._documents.sources.items()}
        for name, value in self._parsed.items():
            if source := self._documents.get(name):
                contents[name] = json_files.rewritten(source, value)
            elif value:
                contents[name] = files.json_bytes(value)
        spelled = {name: self._documents.name_of(source) for name, source in self._documents.sources.items()}
        # A named template keeps the letter case of its name, and every other config gets its usual one.
        contents = {
            spelled[name] if names.is_named_template(name) else name: data for name, data in contents.items()
        }
        return contents | {name: text.encode("utf-8", "replace") for name, text in self._texts.items()}

    def set_added_tokens(self, checkpoint: Checkpoint, *, list_all: bool) -> None:
        """Update the lists that there are. With `list_all`, tokenizer_config.json gets one if it has none."""
        tokens = sorted(checkpoint.definition.added_tokens, key=lambda token: token.id)
        config = self.config(names.TOKENIZER_CONFIG)
        if "added_tokens_decoder" not in config and list_all:
            # Once there is this list, `transformers` no longer reads special_tokens_map.json.
            for special_tokens_map in self.existing(names.SPECIAL_TOKENS_MAP):
                config |= {key: _without_flags(value) for key, value in special_tokens_map.items()}
            config["added_tokens_decoder"] = {}
        if "added_tokens_decoder" in config:
            old = config["added_tokens_decoder"] or {}
            config["added_tokens_decoder"] = {
                str(token.id): _entry(token, old.get(str(token.id))) for token in tokens
            }
        for listed in self.existing(names.ADDED_TOKENS):
            own_tokens = checkpoint.definition.tokens
            now = {
                token.text: token.id
                for token in tokens
                if token.text in listed or token.text not in own_tokens
            }
            for text in listed.keys() - now.keys():
                del listed[text]
            listed |= now

    def set_role(self, role: str, text: str | None) -> None:
        key = f"{role}_token"
        for config in (self.config(names.TOKENIZER_CONFIG), *self.existing(names.SPECIAL_TOKENS_MAP)):
            for group in map(config.get, GROUPS):
                if isinstance(group, dict) and key in group:
                    group[key] = text
            old = config.get(key)
            # A role may be given as an object with flags, which stay.
            config[key] = old | {"content": text} if isinstance(old, dict) and text is not None else text

    def set_role_id(self, role: str, token_id: int | None) -> None:
        """Change the ID wherever the model's configs have it, in their sections too."""
        for config in self.existing(*names.MODEL_CONFIGS):
            for section in text_sections(config):
                if f"{role}_token_id" in section:
                    section[f"{role}_token_id"] = token_id

    def set_stop_ids(self, checkpoint: Checkpoint) -> None:
        stops = list(checkpoint.stop_ids)
        value = stops[0] if len(stops) == 1 else stops
        if not any(self.has(name) for name in names.MODEL_CONFIGS):
            # `transformers` takes all of these from this file, once there is one.
            ids = {f"{role}_token_id": checkpoint.role_id(role) for role in ("bos", "pad")}
            self.config(names.GENERATION_CONFIG).update({key: i for key, i in ids.items() if i is not None})
        for in_force in self.existing(names.GENERATION_CONFIG, names.MODEL_CONFIG):
            in_force["eos_token_id"] = value
            break
        else:
            self.config(names.GENERATION_CONFIG)["eos_token_id"] = value
        for model in self.existing(names.MODEL_CONFIG):
            for section in text_sections(model):
                if "eos_token_id" in section:
                    section["eos_token_id"] = value

    def set_template(self, name: str, text: str) -> None:
        """Change every copy, so that no program is left with the old template."""
        in_files = template_files(self._documents)
        if name in in_files:
            self._texts[self._documents.name_of(in_files[name])] = text
        elif in_files:  # `transformers` then reads no template from a config.
            self._texts[names.TEMPLATE_FILE if name == "default" else f"{MORE_TEMPLATES}/{name}.jinja"] = text
        holders = [
            config
            for config in self.existing(names.TOKENIZER_CONFIG, names.TEMPLATE_JSON)
            if config.get("chat_template")
        ]
        if not in_files and not self.config(names.TOKENIZER_CONFIG).get("chat_template"):
            holders.append(self.config(names.TOKENIZER_CONFIG))
        for config in holders:
            config["chat_template"] = _with_template(config, name, text)


def _entry(token: AddedToken, old: object) -> Json:
    """Return a token's entry in `added_tokens_decoder`, with any keys of the old one that we do not know."""
    return (old if isinstance(old, dict) else {}) | written_added_token(token)


def _without_flags(value: Any) -> Any:
    """Name tokens by their text alone. Their flags are in `added_tokens_decoder`."""
    if isinstance(value, list):
        return [_without_flags(each) for each in value]
    return value["content"] if isinstance(value, dict) and "content" in value else value


def text_sections(config: Json) -> Iterator[Json]:
    """Yield a config, and its sections that are about text. Those for sound or images have IDs of their own."""
    yield config
    for key in ("text_config", "llm_config", "language_config", "thinker_config", "decoder"):
        if isinstance(config.get(key), dict):
            yield from text_sections(config[key])


def _with_template(config: Mapping[str, Any], name: str, text: str) -> Any:
    """Return a config's `chat_template` with one template set, in the form that it had if that can hold it."""
    old = config.get("chat_template")
    if isinstance(old, dict):
        return old | {name: text}
    if not isinstance(old, list):
        if name == "default":
            return text
        old = [{"name": other, "template": each.text} for other, each in listed_templates(config, "").items()]
    is_it = [isinstance(entry, dict) and entry.get("name") == name for entry in old]
    if not any(is_it):
        return [*old, {"name": name, "template": text}]
    return [entry | {"template": text} if hit else entry for entry, hit in zip(old, is_it, strict=True)]

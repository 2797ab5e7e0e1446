"""The arguments that `transformers` gathers from a folder's configs for a class."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from inspector import limits
from inspector.checkpoint import classes
from inspector.checkpoint import file_names as names
from inspector.checkpoint.auto_tokenizer.recipes import Recipe
from inspector.checkpoint.configs import Configs
from inspector.display import quoted
from inspector.engine.stages.added_tokens import AddedToken
from inspector.formats.fields import Fields
from inspector.formats.token_lists import read_added_token

# In the order in which tokens that the vocabulary lacks are given their IDs.
_ROLE_ORDER = ("bos", "eos", "unk", "sep", "pad", "cls", "mask")


class Arguments:
    """tokenizer_config.json over the class's defaults, and in an older folder special_tokens_map.json over both."""

    def __init__(self, configs: Configs, recipe: Recipe, chosen: Mapping[str, Any] | None = None) -> None:
        """`chosen` is what the user's preset says, which wins over them all."""
        self.recipe = recipe
        self.is_older_layout = "added_tokens_decoder" not in configs.tokenizer
        self._config = configs.tokenizer
        self._special_tokens_map = configs.special_tokens_map if self.is_older_layout else {}
        roles = classes.default_roles(configs.tokenizer_class)
        defaults = {f"{role}_token": text for role, text in roles.items()} | dict(recipe.defaults)
        # A null takes a role away, but leaves any other argument at its default.
        given = {
            key: value
            for key, value in (self._config | self._special_tokens_map).items()
            if value is not None or key.endswith("_token")
        }
        self._fields = Fields(defaults | given | dict(chosen or {}), names.TOKENIZER_CONFIG)
        self.roles = self._roles(configs.token_names)

    def is_on(self, key: str) -> bool:
        return self._fields.get(key, bool, False)

    def _roles(self, named: Mapping[str, Any]) -> dict[str, AddedToken]:
        """Return the token for each role, with the flags that it has if no list gives others. It has no ID yet."""
        values = self._fields.values
        entries = {role: values.get(f"{role}_token") for role in _ROLE_ORDER}
        for fields in (values, named):
            for key, entry in fields.items():
                if key.endswith("_token") and isinstance(entry, str | dict):
                    entries[key.removesuffix("_token")] = entry
        if self.recipe.mask_swallows_space and isinstance(entries["mask"], str):
            entries["mask"] = {"content": entries["mask"], "lstrip": True}
        return {role: _special(entry) for role, entry in entries.items() if entry}

    def _extras_of_kind(self, kind: type) -> list[Any]:
        """`extra_special_tokens` is a list of tokens, or an object that gives each a role."""
        both = (fields.get("extra_special_tokens") for fields in (self._config, self._special_tokens_map))
        return [extras for extras in both if isinstance(extras, kind)]

    def extra_tokens(self, of_pieces: Sequence[AddedToken] | None = None) -> list[AddedToken]:
        """Return the special tokens that have no role. `of_pieces` are those that a SentencePiece model marks."""
        lists = self._extras_of_kind(list)
        older_list = self._config.get("additional_special_tokens")
        if isinstance(older_list, list) and not self._config.get("extra_special_tokens"):
            lists.insert(0, older_list)
        if lists:
            return [_special(entry) for listed in lists for entry in listed]
        # Only without such a list is any other source heard.
        if of_pieces is None:
            additional = self._fields.values.get("additional_special_tokens")  # As an object, it gives roles.
            tokens = [_special(entry) for entry in additional] if isinstance(additional, list) else []
        else:
            tokens = list(of_pieces)
        if not any("<extra_id_" in token.text for token in tokens):
            tokens += map(_special, self.sentinels)
        return tokens

    @property
    def sentinels(self) -> list[str]:
        count = self._fields.get("extra_ids", int, 0) if self.recipe.has_sentinels else 0
        if count > limits.VOCABULARY_TOKENS:
            raise self._fields.error(f'"extra_ids" is past the limit of {limits.VOCABULARY_TOKENS:,} tokens')
        return [f"<extra_id_{number}>" for number in range(count)]

    def filled(self, template: Any, **more: Any) -> Any:
        """Return part of a recipe with each $name replaced by that argument."""
        if isinstance(template, dict):
            return {key: self.filled(value, **more) for key, value in template.items()}
        if isinstance(template, list):
            return [self.filled(value, **more) for value in template]
        if isinstance(template, str) and template.startswith("$"):
            name = template.removeprefix("$")
            return more[name] if name in more else self._value(name)
        return template

    def texts(self, templates: Iterable[str]) -> list[str]:
        """Fill in a recipe's list of tokens, and leave out those that the config does not have."""
        return [text for text in map(self.filled, templates) if text]

    def _value(self, name: str) -> Any:
        """Most arguments are switches of the config. The classes work out the others from it."""
        has_prefix = self.is_on("add_prefix_space")
        match name:
            case "prefix_spaces":
                return int(has_prefix)
            case "prepend_always" | "prepend_first_unless_legacy" if not has_prefix:
                return "never"
            case "prepend_always":
                return "always"
            case "prepend_first_unless_legacy":
                return "always" if self.is_on("legacy") else "first"
            case "language_marker":
                return self._language_marker()
            case "task_marker":
                task = self._fields.get("task", str, "")
                return f"<|{task}|>" if task else None
            case "timestamps_marker":
                return None if self.is_on("predict_timestamps") else "<|notimestamps|>"
            case "strip_accents":  # With none, it follows the letter case.
                return self._fields.get(name, bool, None)
        if name.endswith("_token"):
            token = self.roles.get(name.removesuffix("_token"))
            return token.text if token else None
        return self.is_on(name)

    def _language_marker(self) -> str | None:
        language = self._fields.get("language", str, "").lower()
        if not language:
            return None
        codes = classes.whisper_languages()
        if language not in codes and language not in codes.values():
            raise self._fields.error(f'"language" is {quoted(language)}, which Whisper does not have')
        return f"<|{codes.get(language, language)}|>"


def _special(entry: Any) -> AddedToken:
    fields = entry | {"special": True} if isinstance(entry, dict) else entry
    return read_added_token(fields, 0, names.TOKENIZER_CONFIG, special=True)

"""The edits to a folder's configs that concern one token."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from inspector.checkpoint import file_names as names
from inspector.checkpoint.saving.patching import Json, Patcher, text_sections
from inspector.checkpoint.token_names import GROUPS
from inspector.editing import id_keys
from inspector.engine.stages.added_tokens import AddedToken
from inspector.formats.token_lists import written_added_token

_NAMING_FILES = (names.TOKENIZER_CONFIG, names.SPECIAL_TOKENS_MAP)
_EXTRA_LISTS = ("additional_special_tokens", "extra_special_tokens")
_OFF_UNLESS_STATED = ("lstrip", "rstrip", "single_word")
_KEYS_OF_TOKENS = ("content", "_token", "_tokens", "token_str")  # by their endings


def with_token_renamed(value: Any, old: str, new: str, *, holds_tokens: bool = False) -> Any:
    """Return JSON with a token's text replaced, but only under the keys that hold tokens.

    >>> with_token_renamed({"pad_token": "left", "padding_side": "left"}, "left", "new")
    {'pad_token': 'new', 'padding_side': 'left'}
    """
    if isinstance(value, list):
        return [with_token_renamed(each, old, new, holds_tokens=holds_tokens) for each in value]
    if not isinstance(value, dict):
        return new if holds_tokens and value == old else value
    renamed = {}
    for key, each in value.items():
        # Whisper's configs have tables such as lang_to_id, whose keys are tokens.
        is_about_tokens = holds_tokens or key.endswith((*_KEYS_OF_TOKENS, "_to_id"))
        new_key = new if holds_tokens and key == old and isinstance(each, int) else key
        renamed[new_key] = with_token_renamed(each, old, new, holds_tokens=is_about_tokens)
    return renamed


class ConfigDraft(Patcher):
    """A Patcher that changes one token at a time, and leaves whatever the configs say of the others."""

    def rename(self, old: str, new: str) -> None:
        for name in (*_NAMING_FILES, names.ADDED_TOKENS, *names.MODEL_CONFIGS):
            for config in self.existing(name):
                renamed = with_token_renamed(config, old, new, holds_tokens=name == names.ADDED_TOKENS)
                config.clear()
                config |= renamed

    @property
    def lists_added_tokens(self) -> bool:
        return any("added_tokens_decoder" in config for config in self.existing(names.TOKENIZER_CONFIG))

    def set_added(self, token: AddedToken, *, is_in_model: bool) -> None:
        entry = written_added_token(token)
        if self.lists_added_tokens:
            config = self.config(names.TOKENIZER_CONFIG)
            listed = config["added_tokens_decoder"] or {}
            listed[str(token.id)] = listed.get(str(token.id), {}) | entry
            if len(listed) > 1 and list(listed)[-1] == str(token.id):  # A new entry goes to its place.
                listed = dict(sorted(listed.items(), key=lambda item: int(item[0])))
            config["added_tokens_decoder"] = listed
        for described in self._objects_naming(token.text):
            described |= {
                flag: value
                for flag, value in entry.items()
                if flag in described or (value and flag in _OFF_UNLESS_STATED)
            }
        if not token.special:
            self._unlist_as_special(token.text)
        for by_text in self.existing(names.ADDED_TOKENS):
            if not is_in_model:
                by_text[token.text] = token.id

    def remove_added(self, token: AddedToken) -> None:
        for config in self.existing(names.TOKENIZER_CONFIG):
            (config.get("added_tokens_decoder") or {}).pop(str(token.id), None)
        for by_text in self.existing(names.ADDED_TOKENS):
            by_text.pop(token.text, None)
        self._unlist_as_special(token.text)

    def _objects_naming(self, text: str) -> Iterator[Json]:
        """Yield the roles and the extra special tokens that name this token by an object, with flags of its own."""
        for config in self.existing(*_NAMING_FILES):
            for key, value in config.items():
                members = list(value.values()) if key in GROUPS and isinstance(value, dict) else value
                for entry in members if isinstance(members, list) else [value]:
                    if isinstance(entry, dict) and entry.get("content") == text:
                        yield entry

    def _unlist_as_special(self, text: str) -> None:
        for config in self.existing(*_NAMING_FILES):
            for key in _EXTRA_LISTS:
                if isinstance(config.get(key), list):
                    config[key] = [entry for entry in config[key] if _text_of(entry) != text]

    def renumber(self, new_id_of: Mapping[int, int]) -> None:
        """An ID that is no token's stays as it is, and remains a finding."""

        def new_id(token_id: int) -> int:
            return new_id_of.get(token_id, token_id)

        for config in self.existing(*names.MODEL_CONFIGS):
            id_keys.map_ids(config, new_id)
        for config in self.existing(names.TOKENIZER_CONFIG):
            if listed := config.get("added_tokens_decoder"):
                config["added_tokens_decoder"] = {
                    str(new_id(int(key))): entry for key, entry in listed.items()
                }
        for by_text in self.existing(names.ADDED_TOKENS):
            by_text |= {text: new_id(token_id) for text, token_id in by_text.items()}

    def change_stops(self, change: Callable[[list[int]], list[int]]) -> None:
        """Change each `eos_token_id` that there is. One that was a list stays a list."""
        for config in self.existing(*names.MODEL_CONFIGS):
            for section in text_sections(config):
                if "eos_token_id" in section:
                    section["eos_token_id"] = _changed_stops(section["eos_token_id"], change)


def _text_of(entry: Any) -> Any:
    return entry.get("content") if isinstance(entry, dict) else entry


def _changed_stops(value: Any, change: Callable[[list[int]], list[int]]) -> Any:
    old = value if isinstance(value, list) else [value]
    stops = change([each for each in old if each is not None])
    if len(stops) > 1 or (stops and isinstance(value, list)):
        return stops
    return stops[0] if stops else None

"""The edits to tokenizer.json. It is large, so only the parts that change are copied."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from inspector.engine.definition import Definition
from inspector.engine.stages.added_tokens import AddedToken
from inspector.engine.stages.post_processors import PostProcessor
from inspector.formats import json_files
from inspector.formats.source import Source
from inspector.formats.token_lists import written_added_token
from inspector.formats.tokenizer_json import document, version_2


def with_key_renamed(entries: dict[str, Any], old: str, new: str) -> dict[str, Any]:
    return {new if key == old else key: value for key, value in entries.items()}


def _with_token_swapped(value: Any, old: AddedToken, new: AddedToken, key: str = "") -> Any:
    """Return a post-processor's JSON with one token in place of another, by its text and by its ID."""
    if isinstance(value, dict):
        entries = with_key_renamed(value, old.text, new.text) if key == "special_tokens" else value
        return {name: _with_token_swapped(each, old, new, name) for name, each in entries.items()}
    if isinstance(value, list):
        return [_with_token_swapped(each, old, new, key) for each in value]
    if key not in ("id", "ids", "tokens", "cls", "sep"):
        return value
    return {old.text: new.text, old.id: new.id}.get(value, value)


def _with_new_ids(value: Any, new_id_of: Mapping[int, int], key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _with_new_ids(each, new_id_of, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_with_new_ids(each, new_id_of, key) for each in value]
    return new_id_of.get(value, value) if key in ("id", "ids", "cls", "sep", "pad_id") else value


class TokenizerJsonDraft:
    """tokenizer.json while it is being edited. It keeps its version."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.root = dict(source.json)
        self._model = dict(self.root["model"])
        self.root["model"] = self._model

    def data(self) -> bytes:
        return json_files.rewritten(self._source, self.root)

    @property
    def _is_version_2(self) -> bool:
        return self.root.get("version") == "2.0"

    @property
    def _added(self) -> list[dict[str, Any]]:
        return self.root.get("added_tokens") or []

    def lists(self, text: str) -> bool:
        return any(each.get("content") == text for each in self._added)

    def set_added(self, token: AddedToken) -> None:
        entry = {"id": token.id, **written_added_token(token)}
        entries = list(self._added)
        places = [place for place, each in enumerate(entries) if each.get("content") == token.text]
        for place in places:
            entries[place] = entries[place] | entry
        if not places:
            required = {"control": False} if self._is_version_2 else {}
            lower = sum(type(each.get("id")) is not int or each["id"] < token.id for each in entries)
            entries.insert(lower, entry | required)
        self.root["added_tokens"] = entries

    def remove_added(self, token: AddedToken) -> None:
        self.root["added_tokens"] = [each for each in self._added if each.get("content") != token.text]
        vocabulary = self._model["vocab"]
        if isinstance(vocabulary, dict):
            self._model["vocab"] = {text: number for text, number in vocabulary.items() if text != token.text}
        else:
            self._model["vocab"] = vocabulary[: token.id]

    def rename(self, token_id: int, old: str, new: str, *, is_shadowed: bool) -> None:
        """A shadowed token shares its text with a later one, and whatever names that text means the later one."""
        vocabulary = self._model["vocab"]
        if isinstance(vocabulary, dict):
            self._model["vocab"] = with_key_renamed(vocabulary, old, new)
        elif token_id < len(vocabulary):  # Unigram lists each piece with its score.
            renamed = [new, *vocabulary[token_id][1:]]
            self._model["vocab"] = [*vocabulary[:token_id], renamed, *vocabulary[token_id + 1 :]]
        if is_shadowed:
            return
        if self._added:
            self.root["added_tokens"] = [
                each | {"content": new} if each.get("content") == old else each for each in self._added
            ]
        if self._model.get("unk_token") == old:
            self._model["unk_token"] = new
        if (self.root.get("padding") or {}).get("pad_token") == old:
            self.change_padding(pad_token=new)
        self.swap_in_post_processor(AddedToken(old, token_id), AddedToken(new, token_id))

    def set_role(self, role: str, token: AddedToken | None) -> None:
        if listed := self.root.get("role_to_token"):
            self.root["role_to_token"] = version_2.with_roles(listed, {role: token.text if token else None})
        if token and role == "pad":
            self.change_padding(pad_id=token.id, pad_token=token.text)
        if token and role == "unk":
            self._set_unknown(token)

    def _set_unknown(self, token: AddedToken) -> None:
        """The model can only give one of its own tokens, and one that needs no unknown token gets none."""
        vocabulary = self._model["vocab"]
        if self._model.get("unk_token") and token.text in vocabulary:
            self._model["unk_token"] = token.text
        if self._model.get("unk_id") is not None and token.id < len(vocabulary):
            self._model["unk_id"] = token.id

    def change_padding(self, **values: Any) -> None:
        if self.root.get("padding"):
            self.root["padding"] = self.root["padding"] | values

    def swap_in_post_processor(self, old: AddedToken, new: AddedToken) -> None:
        if processor := self.root.get("post_processor"):
            self.root["post_processor"] = _with_token_swapped(processor, old, new)

    def set_post_processor(self, template: Sequence[int | None], definition: Definition) -> None:
        """Write the tokens around each text anew. A step that only trims offsets stays."""
        changed = replace(definition, post_processor=PostProcessor(tuple(template)))
        written = document.written_post_processor(changed, is_version_2=self._is_version_2)
        old = self.root.get("post_processor") or {}
        steps = [step for step in old.get("processors", [old]) if step.get("type") == "ByteLevel"]
        if written:
            steps.append(written)
        if len(steps) > 1:
            self.root["post_processor"] = {"type": "Sequence", "processors": steps}
        else:
            self.root["post_processor"] = steps[0] if steps else None

    def set_key(self, key: Sequence[str], value: Any) -> None:
        """Each section on the way is copied, since the file's own JSON is shared."""
        *sections, last = key
        holder = self.root
        for section in sections:
            holder[section] = dict(holder.get(section) or {})
            holder = holder[section]
        holder[last] = value
        self._model = self.root["model"]

    def clear_stored(self, setting: str) -> None:
        holder = self._model if setting == "dropout" else self.root
        holder[setting] = None

    def renumber(self, new_id_of: Mapping[int, int]) -> None:
        vocabulary = self._model["vocab"]
        if isinstance(vocabulary, dict):
            self._model["vocab"] = {
                text: new_id_of[old] for text, old in vocabulary.items() if old in new_id_of
            }
        else:
            self._model["vocab"] = [entry for old, entry in enumerate(vocabulary) if old in new_id_of]
        if self._model.get("unk_id") in new_id_of:
            self._model["unk_id"] = new_id_of[self._model["unk_id"]]
        for key in ("added_tokens", "post_processor", "padding"):
            if self.root.get(key):
                self.root[key] = _with_new_ids(self.root[key], new_id_of)

    def append_tokens(self, tokens: Mapping[str, int]) -> None:
        self._model["vocab"] = self._model["vocab"] | dict(tokens)

    def set_merges(self, merges: Sequence[tuple[str, str]]) -> None:
        self._model["merges"] = document.in_same_style(list(merges), self._model.get("merges"))

"""A folder's documents while they are being edited."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from inspector.checkpoint import file_names as names
from inspector.checkpoint.whole import Checkpoint
from inspector.editing import id_keys, older_files
from inspector.editing.changes import Documents
from inspector.editing.config_draft import ConfigDraft
from inspector.editing.tokenizer_json_draft import TokenizerJsonDraft
from inspector.engine.stages.added_tokens import AddedToken
from inspector.errors import InspectorError
from inspector.formats import json_files
from inspector.formats.source import Folder, Source
from inspector.formats.table import TOKENIZER_JSON

# The roles whose tokens a post-processor puts before a text, and after it.
_LEADING = ("bos", "cls")
_TRAILING = ("eos", "sep")


def _is_config(name: str) -> bool:
    return names.is_tokenizer_config(name) or name in names.MODEL_CONFIGS


class FolderDraft:
    """The Draft of a folder. It hands each fact to tokenizer.json, to the configs and to the older files."""

    def __init__(self, folder: Folder, checkpoint: Checkpoint) -> None:
        self._folder = folder
        self._checkpoint = checkpoint
        self._definition = checkpoint.definition
        configs = {name: source for name, source in folder.sources.items() if _is_config(name)}
        self._configs = ConfigDraft(Folder(folder.path, configs))
        is_main_json = checkpoint.format == TOKENIZER_JSON.title
        self._json_source = folder.get(checkpoint.files[0].name if is_main_json else TOKENIZER_JSON.main_name)
        self._json = TokenizerJsonDraft(self._json_source) if self._json_source else None
        self._rewritten: dict[str, bytes] = {}  # the other files that have changed
        self._removed: list[str] = []

    def documents(self) -> Documents:
        written = self._configs.contents() | self._rewritten
        if self._json and self._json_source:
            written[self._json_source.name] = self._json.data()
        # A file that is there in another letter case keeps its name.
        spelled = {name: self._folder.name_of(source) for name, source in self._folder.sources.items()}
        as_they_were = {spelled[name]: source.data for name, source in self._folder.sources.items()}
        changed = as_they_were | {spelled.get(name.lower(), name): data for name, data in written.items()}
        return {name: data for name, data in changed.items() if name.lower() not in self._removed}

    def _older_files(self) -> list[Source]:
        sources = self._folder.changed(self._rewritten).top_level
        own_json = self._json_source.name if self._json_source else ""
        return [source for source in sources if source.name != own_json and older_files.is_older_file(source)]

    def _replace_in_older_files(self, token_id: int, old: str, new: str | None) -> None:
        for source in self._older_files():
            self._rewritten[source.name] = older_files.with_token(source, token_id, old, new)

    def set_role(self, role: str, token: AddedToken | None) -> None:
        old_id = self._checkpoint.role_id(role)
        new_id = token.id if token else None
        self._configs.set_role(role, token.text if token else None)
        if self._json:
            self._json.set_role(role, token)
        if role == "eos":
            self._configs.change_stops(lambda stops: _with_other_eos(stops, old_id, new_id))
        else:
            self._configs.set_role_id(role, new_id)
        if old_id != new_id:
            self._follow_in_post_processor(role, token)

    def _follow_in_post_processor(self, role: str, token: AddedToken | None) -> None:
        """Where the old token of this role is put around every text, the new one takes its place."""
        side = next((roles for roles in (_LEADING, _TRAILING) if role in roles), ())
        old_id = self._checkpoint.role_id(role)
        # RoBERTa's <s> is both BOS and CLS, and it is as CLS that it starts each text.
        is_there_for_another = (
            role == side[0] and self._checkpoint.role_id(side[1]) == old_id if side else True
        )
        before, after = self._definition.post_processor.sides
        own, other = (before, after) if side == _LEADING else (after, before)
        if is_there_for_another or old_id is None or old_id not in own:
            return
        if token is None:
            self._set_around(side, [each for each in own if each != old_id])
        elif self._json and old_id not in other:  # This keeps the file's rule for pairs of texts.
            self._json.swap_in_post_processor(AddedToken(self._checkpoint.roles[role], old_id), token)
        else:
            self._definition = self._definition.with_special_token(token.text)
            self._set_around(side, [token.id if each == old_id else each for each in own])

    def _set_around(self, side: Sequence[str], ids: Sequence[int]) -> None:
        before, after = self._definition.post_processor.sides
        template = (*ids, None, *after) if side == _LEADING else (*before, None, *ids)
        if self._json:
            self._json.set_post_processor(template, self._definition)
        # llama.cpp and Ollama go by this switch, and so does `transformers` where there is no tokenizer.json.
        self._configs.config(names.TOKENIZER_CONFIG)[f"add_{side[0]}_token"] = bool(ids)

    def set_automatic(self, role: str, *, on: bool) -> None:
        side = _LEADING if role == "bos" else _TRAILING
        before, after = self._definition.post_processor.sides
        own_id = self._checkpoint.role_id(role)
        others = [each for each in (before if role == "bos" else after) if each != own_id]
        wanted = [own_id] if on and own_id is not None else []
        ids = [*wanted, *others] if role == "bos" else [*others, *wanted]
        if ids != (before if role == "bos" else after):
            self._set_around(side, ids)
        self._configs.config(names.TOKENIZER_CONFIG)[f"add_{role}_token"] = on

    def add_stop(self, token_id: int) -> None:
        # Where the configs list no stop token, programs stop at EOS, and they must go on doing so.
        in_force = self._checkpoint.stop_ids or tuple(self._checkpoint.ending_ids)
        stops = tuple(dict.fromkeys((*in_force, token_id)))
        if self._checkpoint.stop_ids:
            self._configs.change_stops(lambda old: list(dict.fromkeys([*(old or in_force), token_id])))
        else:
            self._configs.set_stop_ids(replace(self._checkpoint, stop_ids=stops))

    def remove_stop(self, token_id: int) -> None:
        remaining = [each for each in self._checkpoint.stop_ids if each != token_id]
        self._configs.change_stops(lambda old: [each for each in old if each != token_id] or remaining)

    def set_padding_side(self, side: str) -> None:
        self._configs.config(names.TOKENIZER_CONFIG)["padding_side"] = side
        if self._json:
            self._json.change_padding(direction=side.capitalize())

    def set_template(self, name: str, text: str) -> None:
        self._configs.set_template(name, text)

    def rename(self, token_id: int, old: str, new: str) -> None:
        is_shadowed = token_id in self._definition.shadowed
        self._replace_in_older_files(token_id, old, new)
        if self._json:
            self._json.rename(token_id, old, new, is_shadowed=is_shadowed)
        if not is_shadowed:
            self._configs.rename(old, new)

    def set_added(self, token: AddedToken) -> None:
        if self._json:
            # `tokenizers` numbers the file's added tokens in a row, so those that only a config has must join them.
            for earlier in sorted(self._definition.added_tokens, key=lambda each: each.id):
                if len(self._definition.tokens) <= earlier.id < token.id and not self._json.lists(
                    earlier.text
                ):
                    self._json.set_added(earlier)
            self._json.set_added(token)
        elif not self._configs.lists_added_tokens:  # Nothing else can hold its flags.
            self._configs.set_added_tokens(self._checkpoint, list_all=True)
        is_in_model = token.id < len(self._definition.tokens) + len(self._definition.shadowed)
        self._configs.set_added(token, is_in_model=is_in_model)

    def remove_added(self, token: AddedToken) -> None:
        self._replace_in_older_files(token.id, token.text, None)
        self._configs.remove_added(token)
        if self._json:
            self._json.remove_added(token)

    def clear_stored(self, setting: str) -> None:
        if self._json:
            self._json.clear_stored(setting)

    def set_merges(self, merges: Sequence[tuple[str, str]]) -> None:
        if self._json:
            self._json.set_merges(merges)
        for source in filter(older_files.is_merges, self._older_files()):
            self._rewritten[source.name] = older_files.with_merges(source, merges)

    def refuse_new_rows(self) -> None:
        """A folder's rows can be rewritten."""

    def renumber(self, new_id_of: Mapping[int, int]) -> None:
        dropped = {text for text, token_id in self._definition.tokens.items() if token_id not in new_id_of}
        self._rewrite_older_files(lambda source: older_files.renumbered(source, new_id_of, dropped))
        self._configs.renumber(new_id_of)
        if self._json:
            self._json.renumber(new_id_of)

    def append_tokens(self, tokens: Mapping[str, int]) -> None:
        self._rewrite_older_files(lambda source: older_files.with_more_tokens(source, tokens))
        if self._json:
            self._json.append_tokens(tokens)

    def _rewrite_older_files(self, rewrite: Callable[[Source], bytes | None]) -> None:
        """A file that cannot follow the vocabulary would be stale, and so would the record of its training."""
        self._removed.append(names.TRAINING_RECORD)
        in_force = [path.name for path in self._checkpoint.files]
        for source in self._older_files():
            if (data := rewrite(source)) is not None:
                self._rewritten[source.name] = data
            elif source.name in in_force:
                raise InspectorError(
                    f"{source.name} cannot hold this change. Save the tokenizer as tokenizer.json first, and edit that."
                )
            else:
                self._removed.append(source.name.lower())

    def set_vocab_size(self, old_rows: int, new_rows: int) -> None:
        for config in self._configs.existing(names.MODEL_CONFIG):
            id_keys.set_vocab_size(config, old_rows, new_rows)

    def set_split_name(self, _name: str) -> None:
        raise InspectorError(
            "Only a GGUF names its split. For a folder, open it with a preset and save that."
        )

    def set_token_type(self, _token_id: int, _type_name: str) -> None:
        raise InspectorError("Only a GGUF gives its tokens types. For a folder, change the token's flags.")

    def set_key(self, file: str, key: Sequence[str], value: Any) -> None:
        if _is_config(file.lower()):
            _put(self._configs.config(file.lower()), key, value)
        elif self._json and self._json_source is self._folder.get(file):
            self._json.set_key(key, value)
        elif source := self._folder.changed(self._rewritten).get(file):
            root = copy.deepcopy(source.json)
            _put(root, key, value)
            self._rewritten[source.name] = json_files.rewritten(source, root)
        else:
            raise InspectorError(f"{file} is not among this checkpoint's files.")

    def remove_key(self, key: str) -> None:
        if self._json:
            self._json.root.pop(key, None)

    def write_file(self, file: str, data: bytes) -> None:
        self._rewritten[file] = data

    def remove_file(self, file: str) -> None:
        if not self._folder.get(file):
            raise InspectorError(f"{file} is not among this checkpoint's files.")
        self._removed.append(file.lower())


def _with_other_eos(stops: list[int], old: int | None, new: int | None) -> list[int]:
    """A config that has only the old EOS gets the new one. One with several stop tokens gains it."""
    if new is None:
        return [each for each in stops if each != old]
    if stops == [old]:
        return [new]
    return stops if new in stops else [*stops, new]


def _put(root: dict[str, Any], key: Sequence[str], value: Any) -> None:
    *sections, last = key
    for section in sections:
        root = root.setdefault(section, {})
    root[last] = value

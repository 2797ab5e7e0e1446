"""A GGUF's header while it is being edited."""

import difflib
import json
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from inspector.checkpoint.whole import Checkpoint
from inspector.display import quoted
from inspector.editing.changes import Documents
from inspector.engine.stages.added_tokens import AddedToken
from inspector.errors import InspectorError
from inspector.formats.gguf import bpe, header, rewriting
from inspector.formats.gguf.tokenizer import PREFIX, ROLE_WORDS, TEMPLATE_KEY
from inspector.formats.sentencepiece.scored_pieces import PieceType

TOKEN_TYPES = tuple(kind.name.lower() for kind in PieceType)
_STOP_KEYS = (f"{PREFIX}eot_token_id", f"{PREFIX}eom_token_id")  # the places for stop tokens besides EOS
_PER_TOKEN = ("tokens", "token_type", "scores")
_EMBEDDED_JSON = "tokenizer.huggingface.json"


class GgufDraft:
    """The Draft of a GGUF. Its one document is the header, up to the tensors' data."""

    def __init__(self, name: str, data: bytes, checkpoint: Checkpoint) -> None:
        self._name = name
        self._data = data
        self._checkpoint = checkpoint
        self._header = header.parse(data, name)
        self._changes: dict[str, Any] = {}  # None removes a key

    def documents(self) -> Documents:
        return {self._name: rewriting.with_values(self._data, self._header, self._changes)}

    def _get(self, key: str, default: Any = None) -> Any:
        return self._changes.get(key, self._header.values.get(key, default))

    def _cannot(self, what: str, remedy: str = "Change the source folder, and convert it again.") -> NoReturn:
        raise InspectorError(f"{self._name} is a GGUF, which has no place for {what}. {remedy}")

    def set_role(self, role: str, token: AddedToken | None) -> None:
        key = f"{PREFIX}{ROLE_WORDS.get(role, role)}_token_id"
        if role not in ROLE_WORDS and key not in _STOP_KEYS:
            self._cannot(f"the role {quoted(role)}", f"Choose one of {', '.join(ROLE_WORDS)}.")
        self._changes[key] = token.id if token else None

    def add_stop(self, token_id: int) -> None:
        stopping = self._checkpoint.stop_ids
        free = [key for key in _STOP_KEYS if self._get(key) not in stopping]
        if not free:
            self._cannot("more stop tokens than EOS and two others", "Remove one first.")
        # With no such key, llama.cpp looks for its end-of-turn token by name, which a value would put an end to.
        # The end-of-message token is rarer, so its place is taken first where the other is in use that way.
        has_own_by_name = len(stopping) > 1 and self._get(_STOP_KEYS[0]) is None
        self._changes[free[-1] if has_own_by_name else free[0]] = token_id

    def remove_stop(self, token_id: int) -> None:
        keys = [key for key in _STOP_KEYS if self._get(key) == token_id]
        if not keys:
            reason = self._checkpoint.stop_reasons.get(token_id, "")
            raise InspectorError(
                f"Generation stops at ID {token_id} because {reason}. Give the role to another token, or rename it."
            )
        self._changes |= dict.fromkeys(keys)

    def set_automatic(self, role: str, *, on: bool) -> None:
        self._changes[f"{PREFIX}add_{role}_token"] = on

    def set_padding_side(self, _side: str) -> None:
        self._cannot("a padding side", "llama.cpp does not pad.")

    def set_template(self, name: str, text: str) -> None:
        if name == "default":
            self._changes[TEMPLATE_KEY] = text
            return
        self._changes[f"{TEMPLATE_KEY}.{name}"] = text
        listed = self._get(f"{TEMPLATE_KEY}s") or []
        self._changes[f"{TEMPLATE_KEY}s"] = listed if name in listed else [*listed, name]

    def _set_item(self, key: str, token_id: int, value: Any) -> None:
        items = self._get(PREFIX + key).copy()
        items[token_id] = value
        self._changes[PREFIX + key] = items

    def rename(self, token_id: int, old: str, new: str) -> None:
        self._set_item("tokens", token_id, new)
        if embedded := self._get(_EMBEDDED_JSON):
            texts = (json.dumps(text, ensure_ascii=False) for text in (old, new))
            self._changes[_EMBEDDED_JSON] = embedded.replace(*texts)

    def set_added(self, token: AddedToken) -> None:
        if token.id >= len(self._get(PREFIX + "tokens")):
            self._cannot(
                "a token that its tensors have no row for",
                "Rename a reserved token, or edit the source folder and convert it again.",
            )
        added = (each for each in self._checkpoint.definition.added_tokens if each.id == token.id)
        old = next(added, AddedToken(token.text, token.id))
        for flag in ("lstrip", "rstrip", "single_word", "normalized"):
            if getattr(token, flag) != getattr(old, flag):
                self._cannot(f"the flag {flag}", "Only special can be switched.")
        self.set_token_type(token.id, "control" if token.special else "user_defined")

    def remove_added(self, token: AddedToken) -> None:
        if token.id < self._header.embedding_rows:
            # llama.cpp wants a token for every row, and this is how its converter fills the spare ones.
            self._set_item("tokens", token.id, f"[PAD{token.id}]")
            self.set_token_type(token.id, "unused")
            return
        for key in _PER_TOKEN:
            if (items := self._get(PREFIX + key)) is not None:
                self._changes[PREFIX + key] = items[: token.id]
        size_key = f"{self._get('general.architecture')}.vocab_size"
        if self._get(size_key) == token.id + 1:
            self._changes[size_key] = token.id

    def clear_stored(self, setting: str) -> None:
        self._cannot(setting, "There is nothing to clear.")

    def set_merges(self, merges: Sequence[tuple[str, str]]) -> None:
        self._changes[PREFIX + "merges"] = [f"{left} {right}" for left, right in merges]

    def refuse_new_rows(self) -> NoReturn:
        raise InspectorError(
            f"{self._name} is a GGUF, whose rows are not rewritten here. Edit the source folder, and convert it again."
        )

    def renumber(self, _new_id_of: Mapping[int, int]) -> None:
        self.refuse_new_rows()

    def append_tokens(self, _tokens: Mapping[str, int]) -> None:
        self.refuse_new_rows()

    def set_vocab_size(self, _old_rows: int, _new_rows: int) -> None:
        self.refuse_new_rows()

    def set_split_name(self, name: str) -> None:
        if self._get(PREFIX + "model") not in bpe.KINDS:
            raise InspectorError(
                f"The tokenizer of {self._name} is not byte-level BPE, so it has no split name."
            )
        if name not in bpe.known_splits():
            similar = difflib.get_close_matches(str(name), bpe.known_splits(), n=5, cutoff=0.3)
            raise InspectorError(
                f"llama.cpp knows no split named {quoted(str(name))}, and would refuse the file. "
                f"Choose one such as {', '.join(similar or ['gpt-2', 'llama-bpe', 'qwen2'])}."
            )
        self._changes[PREFIX + "pre"] = name

    def set_token_type(self, token_id: int, type_name: str) -> None:
        name = str(type_name).lower().replace("-", "_")
        if name not in TOKEN_TYPES:
            raise InspectorError(f"There is no type {quoted(name)}. Choose one of {', '.join(TOKEN_TYPES)}.")
        if self._get(PREFIX + "token_type") is None:
            count = len(self._get(PREFIX + "tokens"))
            self._changes[PREFIX + "token_type"] = np.full(count, PieceType.NORMAL, np.int32)
        self._set_item("token_type", token_id, PieceType[name.upper()])

    def set_key(self, _file: str, key: Sequence[str], value: Any) -> None:
        self._changes[".".join(key)] = value

    def remove_key(self, key: str) -> None:
        self._changes[key] = None
        name = key.removeprefix(f"{TEMPLATE_KEY}.")
        if name in (listed := self._get(f"{TEMPLATE_KEY}s") or []):
            self._changes[f"{TEMPLATE_KEY}s"] = [each for each in listed if each != name] or None

    def write_file(self, file: str, _data: bytes) -> None:
        self.remove_file(file)

    def remove_file(self, file: str) -> None:
        raise InspectorError(f"{self._name} is one file, so {file} is no part of it.")

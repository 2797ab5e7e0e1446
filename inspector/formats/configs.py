"""The config files beside a tokenizer. They add only what its own file lacks."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from inspector.display import quoted
from inspector.engine.added_tokens import AddedToken
from inspector.engine.definition import Definition
from inspector.errors import InspectorError
from inspector.formats.source import Source, checked_id, files_in

CONFIG_NAME = "tokenizer_config.json"
ROLES = ("bos", "eos", "unk", "pad", "sep", "cls", "mask")
_FLAGS = ("lstrip", "rstrip", "single_word", "normalized")


def read_added_token(entry: Any, token_id: int, where: str, *, special: bool) -> AddedToken:
    """Read a token that is given as plain text, or as an object with its flags."""
    fields = entry if isinstance(entry, dict) else {"content": entry}
    if not isinstance(fields.get("content"), str):
        raise InspectorError(f'{where}: the added token {quoted(str(entry))} needs text as its "content".')
    special = bool(fields.get("special", special))
    flags = {flag: bool(fields.get(flag, flag == "normalized" and not special)) for flag in _FLAGS}
    return AddedToken(fields["content"], token_id, special, **flags)


def written_added_token(token: AddedToken) -> dict[str, Any]:
    return {
        "content": token.text,
        **{flag: getattr(token, flag) for flag in _FLAGS},
        "special": token.special,
    }


class Configs:
    def __init__(self, folder: Path) -> None:
        self._beside = files_in(folder)
        self.paths: list[Path] = []
        self.settings = self._read(CONFIG_NAME)
        self._special_map = self._read("special_tokens_map.json")
        self._added = self._read("added_tokens.json")

    def _read(self, name: str) -> dict[str, Any]:
        if name not in self._beside:
            return {}
        self.paths.append(self._beside[name])
        return Source(self._beside[name]).json

    @property
    def lists_special_tokens(self) -> bool:
        return "added_tokens_decoder" in self.settings or any(self._named())

    def _numbered(self) -> Iterator[AddedToken]:
        listed = self.settings.get("added_tokens_decoder") or {}
        if not isinstance(listed, dict):
            raise InspectorError(
                f'{CONFIG_NAME}: "added_tokens_decoder" must map IDs to tokens. Mend or remove it.'
            )
        for number, entry in listed.items():
            token = read_added_token(entry, 0, CONFIG_NAME, special=False)
            value = int(number) if number.isdecimal() and len(number) < 20 else number
            yield replace(token, id=checked_id(value, token.text, CONFIG_NAME))
        for text, value in self._added.items():
            yield AddedToken(
                text, checked_id(value, text, "added_tokens.json"), special=False, normalized=True
            )

    def _named(self) -> Iterator[tuple[str, AddedToken]]:
        """Yield the tokens that are named as special, each with its role if it has one."""
        for where, fields in ((CONFIG_NAME, self.settings), ("special_tokens_map.json", self._special_map)):
            entries = [(role, fields.get(f"{role}_token")) for role in ROLES]
            for key in ("additional_special_tokens", "extra_special_tokens"):
                extra = fields.get(key)
                extra = list(extra.values()) if isinstance(extra, dict) else extra
                entries += [("", entry) for entry in extra] if isinstance(extra, list) else []
            for role, entry in entries:
                if entry:
                    yield role, replace(read_added_token(entry, 0, where, special=True), special=True)

    def complete(self, definition: Definition) -> Definition:
        """Return the definition with the added tokens and the roles that the configs give."""
        added = {token.text: token for token in definition.added_tokens}
        flagless = set(self._added) - set(added)
        for token in self._numbered():
            added.setdefault(token.text, token)
        roles = dict(definition.roles)
        next_id = max([*definition.tokens.values(), *(token.id for token in added.values())], default=-1) + 1
        for role, token in self._named():
            if role:
                roles.setdefault(role, token.text)
            if token.text in flagless and not added[token.text].special:
                added[token.text] = replace(token, id=added[token.text].id)
            elif token.text not in added:
                added[token.text] = replace(token, id=definition.tokens.get(token.text, next_id))
                next_id += token.text not in definition.tokens
        return replace(
            definition,
            added_tokens=tuple(added.values()),
            roles=roles,
            files=(*definition.files, *self.paths),
        )


def written_config(definition: Definition) -> dict[str, Any]:
    """Return the part of tokenizer_config.json that `transformers` reads too."""
    added = sorted(definition.added_tokens, key=lambda token: token.id)
    return {
        "added_tokens_decoder": {str(token.id): written_added_token(token) for token in added},
        **{f"{role}_token": text for role, text in definition.roles.items() if role in ROLES},
    }

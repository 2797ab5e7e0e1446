"""The config files beside a tokenizer. They add only what its own file lacks."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from inspector import files, limits
from inspector.display import quoted
from inspector.engine.definition import ChatTemplate, Definition, Fault
from inspector.engine.stages.added_tokens import AddedToken
from inspector.engine.stages.post_processors import PostProcessor
from inspector.errors import InspectorError
from inspector.formats.source import Source, checked_id, files_in

CONFIG_NAME = "tokenizer_config.json"
MORE_TEMPLATES = "additional_chat_templates"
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
        self._folder, self._beside = folder, files_in(folder)
        self.paths: list[Path] = []
        self.settings = self._read(CONFIG_NAME)
        self._special_map = self._read("special_tokens_map.json")
        self._added = self._read("added_tokens.json")

    def _read(self, name: str, *, needed: bool = True) -> dict[str, Any]:
        try:
            fields = Source(self._beside[name]).json if name in self._beside else {}
        except InspectorError:
            if needed:
                raise
            return {}
        self.paths += [self._beside[name]] if fields else []
        return fields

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
                entries += (
                    [("", entry) for entry in _in_order_of_ids(extra)] if isinstance(extra, list) else []
                )
            for role, entry in entries:
                if entry:
                    yield role, replace(read_added_token(entry, 0, where, special=True), special=True)

    def complete(self, definition: Definition) -> Definition:
        """Return the definition with the added tokens and the roles that the configs give."""
        added = {token.text: token for token in definition.added_tokens}
        flagless = set(self._added) - set(added)
        conflicts = []
        for token in self._numbered():
            if (used := added.setdefault(token.text, token).id) != token.id:
                conflicts.append(
                    Fault("files-disagree", f"{quoted(token.text)} is {used}, and {token.id} in a config")
                )
        roles: dict[str, str] = {}
        next_id = max([*definition.tokens.values(), *(token.id for token in added.values())], default=-1) + 1
        for role, token in self._named():
            if role and (used_text := roles.setdefault(role, token.text)) != token.text:
                conflict = (
                    f"{role}_token is {quoted(used_text)} in {CONFIG_NAME}, "
                    f"and {quoted(token.text)} in special_tokens_map.json"
                )
                conflicts.append(Fault("files-disagree", conflict))
            if token.text in flagless and not added[token.text].special:
                added[token.text] = replace(token, id=added[token.text].id)
            elif token.text not in added:
                added[token.text] = replace(token, id=definition.tokens.get(token.text, next_id))
                next_id += token.text not in definition.tokens
        definition = replace(
            definition, added_tokens=tuple(added.values()), roles={**definition.roles, **roles}
        )
        templates = self._templates()
        return replace(
            self._with_model_facts(self._with_post_processor(definition)),
            templates=templates,
            oddities=(*definition.oddities, *conflicts),
            files=(*definition.files, *self.paths),
        )

    def _with_post_processor(self, definition: Definition) -> Definition:
        if definition.post_processor.ids or definition.post_processor.original:
            return definition
        bos, eos = (
            [definition.id_of(definition.roles.get(role))] * (self.settings.get(f"add_{role}_token") is True)
            for role in ("bos", "eos")
        )
        return replace(definition, post_processor=PostProcessor.around(bos, eos))

    def _with_model_facts(self, definition: Definition) -> Definition:
        """The model's own files are a bonus: a damaged one never stops its tokenizer from opening."""
        model, generation = (
            self._read(name, needed=False) for name in ("config.json", "generation_config.json")
        )
        model = {**model, **model["text_config"]} if isinstance(model.get("text_config"), dict) else model
        stops = generation.get("eos_token_id", model.get("eos_token_id"))
        lengths = (
            self.settings.get("model_max_length"),
            model.get("max_position_embeddings"),
            model.get("n_positions"),
        )
        return replace(
            definition,
            stop_ids=tuple(
                i for i in (stops if isinstance(stops, list) else [stops]) if type(i) is int and i >= 0
            ),
            context_length=_first_count(lengths),
            embedding_rows=_first_count([model.get("vocab_size")]),
        )

    def _templates(self) -> dict[str, ChatTemplate]:
        """Template files win over the configs."""
        found = {}
        for name, fields in (
            (CONFIG_NAME, self.settings),
            ("chat_template.json", self._read("chat_template.json")),
        ):
            if listed := _listed_templates(fields.get("chat_template"), name):
                found = listed
        paths = (
            {"default": self._beside["chat_template.jinja"]} if "chat_template.jinja" in self._beside else {}
        )
        paths |= {path.stem: path for path in sorted((self._folder / MORE_TEMPLATES).glob("*.jinja"))}
        self.paths += paths.values()
        own = {name: ChatTemplate(read_template(path), path.name) for name, path in paths.items()}
        for name in own.keys() & found.keys():
            if own[name].text.replace("\r\n", "\n").strip() != found[name].text.strip():
                own[name] = own[name]._replace(overrides=found[name].source)
        return own or found


def _in_order_of_ids(listed: list[Any]) -> list[Any]:
    """T5 numbers its sentinels from the top down."""
    return listed[::-1] if listed == [f"<extra_id_{number}>" for number in range(len(listed))] else listed


def read_template(path: Path) -> str:
    return files.decode_strictly(files.read_bytes(path, limits.RENDERED_BYTES, "a template"), path.name)


def _listed_templates(value: Any, source: str) -> dict[str, ChatTemplate]:
    if isinstance(value, list):
        value = {str(each.get("name")): each.get("template") for each in value if isinstance(each, dict)}
    named = value if isinstance(value, dict) else {"default": value}
    return {
        name: ChatTemplate(text, source) for name, text in named.items() if text and isinstance(text, str)
    }


def _first_count(values: Iterable[Any]) -> int | None:
    """`transformers` writes an absurd number for "no limit"."""
    return next((value for value in values if type(value) is int and 0 < value < 10**9), None)


def written_config(definition: Definition) -> dict[str, Any]:
    """Return the part of tokenizer_config.json that `transformers` reads too."""
    added = sorted(definition.added_tokens, key=lambda token: token.id)
    texts = {token.text for token in added}  # Naming any other in a role would make it special.
    templates = [{"name": name, "template": template.text} for name, template in definition.templates.items()]
    only_default = list(definition.templates) == ["default"]
    optional = {
        "chat_template": templates[0]["template"] if only_default else templates,
        "model_max_length": definition.context_length,
    }
    return {
        **{key: value for key, value in optional.items() if value},
        "added_tokens_decoder": {str(token.id): written_added_token(token) for token in added},
        **{
            f"{role}_token": text
            for role, text in definition.roles.items()
            if role in ROLES and text in texts
        },
    }

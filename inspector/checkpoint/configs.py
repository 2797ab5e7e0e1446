"""The config files beside a tokenizer. They add only what its own file lacks."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from inspector.checkpoint import chat_templates, classes
from inspector.checkpoint import file_names as names
from inspector.checkpoint.token_names import named_entries, names_in_force, role_of
from inspector.checkpoint.whole import Checkpoint
from inspector.engine.definition import Definition
from inspector.engine.stages.added_tokens import AddedToken
from inspector.engine.stages.post_processors import PostProcessor
from inspector.errors import InspectorError
from inspector.formats.base import Hints
from inspector.formats.presets import Preset
from inspector.formats.source import Folder, Source
from inspector.formats.table import TOKENIZER_JSON
from inspector.formats.token_lists import checked_id, read_added_token
from inspector.formats.vocab_merges import own_settings

_NO_LIMIT = 10**9  # `transformers` writes an absurd number for a length that has no limit.


class Configs:
    """The configs of one folder, parsed. Each is empty if its file is not there."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self.sources: list[Source] = []  # the files that were read
        self.tokenizer = self._read(names.TOKENIZER_CONFIG)
        self.special_tokens_map = self._read(names.SPECIAL_TOKENS_MAP)
        self.token_names = names_in_force(self.tokenizer, self.special_tokens_map)
        self.added_tokens = self._read(names.ADDED_TOKENS)
        self._own = self._read(names.OWN_CONFIG)
        self.model = self._read_leniently(names.MODEL_CONFIG)
        self.generation = self._read_leniently(names.GENERATION_CONFIG)
        self.tokenizer_class = classes.class_for(
            self.tokenizer, self.model, folder.get(TOKENIZER_JSON.main_name)
        )

    def _read(self, name: str) -> dict[str, Any]:
        if not (source := self._folder.get(name)):
            return {}
        fields = source.json
        self.sources.append(source)
        return fields

    def _read_leniently(self, name: str) -> dict[str, Any]:
        """The model's own files are a bonus: a damaged one never stops its tokenizer from opening."""
        try:
            return self._read(name)
        except InspectorError:
            return {}

    @property
    def text_model(self) -> dict[str, Any]:
        """The model's config. One that also takes images or sound keeps its language model's in a section."""
        section = self.model.get("text_config")
        return self.model | section if isinstance(section, dict) else self.model

    def hints(self, preset: Preset) -> Hints:
        def switch(key: str) -> bool | None:
            value = self.tokenizer.get(key)
            return value if isinstance(value, bool) else None

        def text(key: str) -> str | None:
            value = self.tokenizer.get(key)
            return value if isinstance(value, str) else None

        named = [token.text for _, token in self.special_tokens()]
        return Hints(
            preset=preset,
            roles=self.named_roles(),
            listed_tokens=dict.fromkeys(named) | {token.text: token.id for token in self.numbered_tokens()},
            lists_special_tokens="added_tokens_decoder" in self.tokenizer or bool(named),
            lower_case=switch("do_lower_case"),
            strip_accents=switch("strip_accents"),
            split_chinese=switch("tokenize_chinese_chars"),
            prefix_space=switch("add_prefix_space"),
            is_for_speech=self.tokenizer_class == classes.FOR_SPEECH,
            word_delimiter=text("word_delimiter_token"),
            language=text("target_lang"),
            own_settings=self.tokenizer.get(own_settings.KEY, self._own.get(own_settings.KEY)),
        )

    def numbered_tokens(self) -> Iterator[AddedToken]:
        """Yield the added tokens that come with their IDs."""
        yield from self.decoder_tokens()
        yield from self.flagless_tokens()

    def decoder_tokens(self) -> Iterator[AddedToken]:
        """Yield the tokens under `added_tokens_decoder`."""
        listed = self.tokenizer.get("added_tokens_decoder") or {}
        if not isinstance(listed, dict):
            raise InspectorError(
                f'{names.TOKENIZER_CONFIG}: "added_tokens_decoder" must map IDs to tokens. Mend or remove it.'
            )
        for number, entry in listed.items():
            token = read_added_token(entry, 0, names.TOKENIZER_CONFIG, special=False)
            value = int(number) if number.isdecimal() and len(number) < 20 else number
            yield replace(token, id=checked_id(value, token.text, names.TOKENIZER_CONFIG))

    def flagless_tokens(self) -> Iterator[AddedToken]:
        """Yield the tokens of added_tokens.json."""
        for text, value in self.added_tokens.items():
            yield AddedToken(
                text, checked_id(value, text, names.ADDED_TOKENS), special=False, normalized=True
            )

    def naming_files(self) -> list[tuple[str, dict[str, Any]]]:
        """Return the two files that name special tokens. The one that `transformers` believes is first."""
        both = [(names.TOKENIZER_CONFIG, self.tokenizer), (names.SPECIAL_TOKENS_MAP, self.special_tokens_map)]
        return both if "added_tokens_decoder" in self.tokenizer else both[::-1]

    def special_tokens(self) -> Iterator[tuple[str, AddedToken]]:
        """Yield the tokens that are named as special, each with its role if it has one. They have no IDs yet."""
        for where, fields in self.naming_files():
            for role, entry in named_entries(fields):
                yield role, replace(read_added_token(entry, 0, where, special=True), special=True)

    def _named_texts(self) -> dict[str, str]:
        return {
            name: read_added_token(entry, 0, names.TOKENIZER_CONFIG, special=True).text
            for name, entry in self.token_names.items()
            if entry
        }

    def named_roles(self) -> dict[str, str]:
        return {role_of(name): text for name, text in self._named_texts().items() if role_of(name)}

    def _roles(
        self, of_file: Mapping[str, str], definition: Definition, *, are_stated: bool
    ) -> dict[str, str]:
        """The configs win over the class, and that over what was guessed of a file. A null takes a role away."""
        of_class = {
            role: text
            for role, text in classes.default_roles(self.tokenizer_class).items()
            if definition.id_of(text) is not None
        }
        taken_away = {role_of(name) for name, entry in self.token_names.items() if not entry}
        defaults = {**of_class, **of_file} if are_stated else {**of_file, **of_class}
        roles = defaults | self.named_roles()
        return {role: text for role, text in roles.items() if role not in taken_away}

    def _all_added_tokens(self, definition: Definition) -> tuple[AddedToken, ...]:
        """Return the file's own added tokens, and then those that only the configs have."""
        added = {token.text: token for token in definition.added_tokens}
        # added_tokens.json has no flags, so its tokens take theirs from wherever they are named as special.
        flagless = set(self.added_tokens) - set(added)
        for token in self.numbered_tokens():
            added.setdefault(token.text, token)
        next_id = replace(definition, added_tokens=tuple(added.values())).next_id
        for _, token in self.special_tokens():
            if token.text in added:
                if token.text in flagless and not added[token.text].special:
                    added[token.text] = replace(token, id=added[token.text].id)
            elif token.text in definition.tokens:
                added[token.text] = replace(token, id=definition.tokens[token.text])
            else:
                added[token.text] = replace(token, id=next_id)
                next_id += 1
        return tuple(added.values())

    def fit(self, definition: Definition) -> bool:
        """Say whether these could be the configs of this tokenizer: it has each token that they name, at its ID."""
        numbered = all(definition.id_of(token.text) == token.id for token in self.numbered_tokens())
        return numbered and all(
            definition.id_of(token.text) is not None for _, token in self.special_tokens()
        )

    def applied_to(self, checkpoint: Checkpoint, *, states_roles: bool = False) -> Checkpoint:
        """With `states_roles`, the checkpoint's roles are no guesses, and so win over its class's defaults."""
        definition = replace(
            checkpoint.definition, added_tokens=self._all_added_tokens(checkpoint.definition)
        )
        roles = self._roles(checkpoint.roles, definition, are_stated=states_roles)
        return replace(
            checkpoint,
            definition=self._with_post_processor(definition, roles),
            roles=roles,
            named_tokens={name: text for name, text in self._named_texts().items() if not role_of(name)},
            stop_ids=self._stop_ids(),
            templates=self._templates(),
            tokenizer_class=self.tokenizer_class,
            padding_side=str(self.tokenizer.get("padding_side") or ""),
            context_length=_first_count(
                self.tokenizer.get("model_max_length"),
                self.text_model.get("max_position_embeddings"),
                self.text_model.get("n_positions"),
            ),
            embedding_rows=_first_count(self.text_model.get("vocab_size")),
        )

    def _with_post_processor(self, definition: Definition, roles: Mapping[str, str]) -> Definition:
        """`add_bos_token` and `add_eos_token` count only where the file has no post-processor."""
        if definition.post_processor.ids or definition.post_processor.original:
            return definition

        def added(role: str) -> list[int | None]:
            is_added = self.tokenizer.get(f"add_{role}_token") is True
            return [definition.id_of(roles.get(role))] if is_added else []

        return replace(definition, post_processor=PostProcessor.around(added("bos"), added("eos")))

    def _stop_ids(self) -> tuple[int, ...]:
        stops = self.generation.get("eos_token_id", self.text_model.get("eos_token_id"))
        listed = stops if isinstance(stops, list) else [stops]
        return tuple(value for value in listed if type(value) is int and value >= 0)

    def _templates(self) -> chat_templates.Templates:
        templates, sources = chat_templates.templates_in(self._folder)
        self.sources += [source for source in sources if source not in self.sources]
        return templates


def _first_count(*values: Any) -> int | None:
    return next((value for value in values if type(value) is int and 0 < value < _NO_LIMIT), None)

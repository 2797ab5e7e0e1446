"""Where a tokenizer's own file and the configs beside it say different things."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from inspector.checkpoint import file_names as names
from inspector.checkpoint.configs import Configs
from inspector.checkpoint.token_names import named_entries
from inspector.checkpoint.whole import Checkpoint
from inspector.display import quoted
from inspector.engine.definition import Definition
from inspector.engine.splitter import Splitter
from inspector.findings import Case, Example
from inspector.formats.base import Format, TokenizerFile
from inspector.formats.table import TOKENIZER_JSON
from inspector.formats.token_lists import read_added_token, written_added_token

# A flag that an entry leaves out is off, but for `special` and `normalized`, which count only if stated.
_FLAGS_OFF = {"lstrip": False, "rstrip": False, "single_word": False}


class _Entry(NamedTuple):
    """An added token as one file describes it."""

    file: str
    key: tuple[str, ...]
    fields: Mapping[str, Any]


def noted(checkpoint: Checkpoint, configs: Configs, *, file: TokenizerFile, format: Format) -> Checkpoint:
    """Add the conflicts to the cases of a checkpoint that was made of this file and these configs."""
    definition = checkpoint.definition
    entries = _entries(file, format, configs)
    found = (*_ids(definition, configs), *_roles(checkpoint, configs), *_flags(definition, entries))
    return replace(checkpoint, cases=(*checkpoint.cases, *found))


def _ids(definition: Definition, configs: Configs) -> Iterator[Case]:
    ids = {token.text: token.id for token in definition.added_tokens}
    lists = {names.TOKENIZER_CONFIG: configs.decoder_tokens(), names.ADDED_TOKENS: configs.flagless_tokens()}
    for name, tokens in lists.items():
        for token in tokens:
            if ids[token.text] != token.id:
                text = f"{quoted(token.text)} is {ids[token.text]}, and {token.id} in {name}"
                key = (token.text,) if name == names.ADDED_TOKENS else ("added_tokens_decoder", str(token.id))
                yield Case("files-disagree", Example(text, ids[token.text], file=name, key=key))


def _roles(checkpoint: Checkpoint, configs: Configs) -> Iterator[Case]:
    """Name each entry for a role that loses to another, or that `transformers` never reads."""
    entries = [
        (where, role, read_added_token(entry, 0, where, special=True).text)
        for where, fields in configs.naming_files()
        for role, entry in named_entries(fields)
        if role
    ]
    for where, role, text in entries:
        in_force = checkpoint.roles.get(role)
        if text == in_force:
            continue
        winner = next((file for file, *said in entries if said == [role, in_force]), None)
        if in_force and winner:
            difference = f"{quoted(in_force)} in {winner}, and {quoted(text)} in {where}"
        else:
            taken = quoted(in_force) if in_force else "none"
            difference = f"{quoted(text)} in {where}, but `transformers` ignores that and has {taken}"
        key = f"{role}_token"
        token_id = checkpoint.role_id(role)
        yield Case("files-disagree", Example(f"{key} is {difference}", token_id, file=where, key=(key,)))


def _flags(definition: Definition, entries: Iterator[_Entry]) -> Iterator[Case]:
    """Hold each description of a token against the first, which is the one in force."""
    first_entries: dict[str, _Entry] = {}
    for entry in entries:
        content = entry.fields["content"]
        first = first_entries.setdefault(content, entry)
        for flag in (*_FLAGS_OFF, "special", "normalized"):
            in_force = first.fields.get(flag, _FLAGS_OFF.get(flag))
            stated = entry.fields.get(flag, _FLAGS_OFF.get(flag))
            if in_force is None or stated is None or bool(in_force) == bool(stated):
                continue
            # Published files often differ in this flag where it changes nothing.
            if flag == "normalized" and not _is_changed_by_normalizers(content, definition):
                continue
            text = (
                f"{quoted(content)} has {flag} {'on' if in_force else 'off'} in {first.file}, "
                f"and {'on' if stated else 'off'} in {entry.file}, {'.'.join(entry.key)}"
            )
            example = Example(text, definition.id_of(content), file=entry.file, key=(*entry.key, flag))
            yield Case("files-disagree", example)


def _is_changed_by_normalizers(text: str, definition: Definition) -> bool:
    return Splitter((), definition.normalizers, ()).normalize(text) != text


def _entries(file: TokenizerFile, format: Format, configs: Configs) -> Iterator[_Entry]:
    """Yield the tokens that come with flags. One that is given as plain text says nothing about them."""
    main = file.sources[-1]
    if format is TOKENIZER_JSON:  # No other format has flags.
        for token in file.definition.added_tokens:
            yield _Entry(main.name, ("added_tokens",), written_added_token(token))
    listed = configs.tokenizer.get("added_tokens_decoder") or {}
    places: list[tuple[str, tuple[str, ...], Any]] = []
    places += [
        (names.TOKENIZER_CONFIG, ("added_tokens_decoder", key), entry) for key, entry in listed.items()
    ]
    for name, fields in configs.naming_files():
        places += [(name, key, entry) for key, entry in _named_entries(fields)]
    for name, key, entry in places:
        if isinstance(entry, dict) and isinstance(entry.get("content"), str):
            yield _Entry(name, key, entry)


def _named_entries(fields: Mapping[str, Any]) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in fields.items():
        if key.endswith("_token"):
            yield (key,), value
        elif key.endswith("_special_tokens") and isinstance(value, list | dict):
            members = value.items() if isinstance(value, dict) else enumerate(value)
            yield from (((key, str(member)), entry) for member, entry in members)

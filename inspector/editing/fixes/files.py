"""Fixes for what the files store, and for programs that read them differently."""

import json
from collections.abc import Iterator
from typing import Any

from inspector.checkpoint import file_names as names
from inspector.checkpoint import reading
from inspector.checkpoint.classes import GENERIC, class_for
from inspector.checkpoint.whole import Checkpoint
from inspector.checks.files import config_of
from inspector.display import listed, quoted
from inspector.editing.edits import ClearStored, Edit
from inspector.editing.file_edits import RemoveKey, SetKey, WriteFile
from inspector.editing.fixes.disagreements import relisted
from inspector.editing.fixes.fix import Fix, NoFix, at_once
from inspector.errors import InspectorError
from inspector.findings import Finding
from inspector.formats.presets import TRANSFORMERS
from inspector.formats.table import TOKENIZER_JSON
from inspector.formats.tokenizer_json import document

_CLEARED = {
    "truncation": "`tokenizers` no longer cuts long inputs, so a program that relied on that must cut them itself.",
    "padding": "`tokenizers` no longer pads, so a program that relied on that must ask for it.",
    "dropout": "`tokenizers` gives one text the same IDs every time.",
}


def _tokenizer_json(checkpoint: Checkpoint) -> tuple[str, dict[str, Any]]:
    origin = checkpoint.origin
    source = origin.as_read().get(origin.main.name) if origin else None
    if source is None or checkpoint.format != TOKENIZER_JSON.title:
        raise NoFix("This needs a tokenizer.json. Convert the tokenizer first.")
    return source.name, source.json


def stored(finding: Finding, _checkpoint: Checkpoint) -> Iterator[Fix]:
    edit = ClearStored(finding.code.removeprefix("stored-"))
    yield Fix(name="clear", title=edit.describe(), consequence=_CLEARED[edit.setting], edits=[edit])


def unknown_key(finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    _, root = _tokenizer_json(checkpoint)
    keys = [key for example in finding.examples if example.key for key in example.key]
    title = listed([quoted(key) for key in keys], most=3)
    removals = [RemoveKey(key) for key in keys]
    if config_of(checkpoint, names.TOKENIZER_CONFIG).keys().isdisjoint(keys):
        yield Fix(
            name="move",
            title=f"Move {title} to {names.TOKENIZER_CONFIG}",
            consequence="`tokenizers` opens the file, and `transformers` obeys such a key if it knows it.",
            edits=at_once([*removals, *(SetKey(names.TOKENIZER_CONFIG, (key,), root[key]) for key in keys)]),
        )
    yield Fix(
        name="remove",
        title=f"Remove {title}",
        consequence="`tokenizers` opens the file, and the value is left only in the backup.",
        edits=at_once(removals),
    )


def added_token_renumbered(_finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    name, root = _tokenizer_json(checkpoint)
    definition = checkpoint.definition
    entries = root["added_tokens"]
    outside = [entry for entry in entries if entry["content"] not in definition.tokens]
    as_listed = {entry["content"]: entry.get("id") for entry in outside}
    ids = list(as_listed.values())
    are_free = all(type(each) is int and each >= 0 for each in ids) and len(
        set(ids) - set(definition.tokens.values())
    ) == len(ids)
    is_only_those = all(
        entry.get("id") in (None, definition.tokens[entry["content"]])
        for entry in entries
        if entry not in outside
    )
    if are_free and is_only_those and isinstance(root["model"]["vocab"], dict):
        yield Fix(
            name="listed",
            title="Put the added tokens into the vocabulary, at their listed IDs",
            consequence="`tokenizers` then gives the IDs that other programs gave.",
            edits=[SetKey(name, ("model", "vocab"), root["model"]["vocab"] | as_listed)],
        )
    renumbered = [
        entry | {"id": definition.id_of(entry["content"])} if entry["content"] else entry for entry in entries
    ]
    yield Fix(
        name="renumbered",
        title="List the IDs that `tokenizers` gives",
        consequence="Other programs then give those IDs too, which is wrong if the model learned the listed ones.",
        edits=at_once([SetKey(name, ("added_tokens",), renumbered), *relisted(checkpoint)]),
    )


def obey_the_files(_finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    _tokenizer_json(checkpoint)
    config = config_of(checkpoint, names.TOKENIZER_CONFIG)
    generic = {"tokenizer_class": "PreTrainedTokenizerFast"}
    if class_for(generic, config_of(checkpoint, names.MODEL_CONFIG), None) != GENERIC:
        raise NoFix("For this type of model `transformers` ignores the class that the folder names.")
    # The old class may have supplied these, and the new one supplies none.
    roles = {
        f"{role}_token": text for role, text in checkpoint.roles.items() if f"{role}_token" not in config
    }
    values: dict[str, Any] = generic | roles
    if isinstance(auto_map := config.get("auto_map"), dict | list):
        others = auto_map.items() if isinstance(auto_map, dict) else ()
        values["auto_map"] = {key: value for key, value in others if key != "AutoTokenizer"}
    yield Fix(
        name="files",
        title="Make `transformers` obey tokenizer.json",
        consequence="AutoTokenizer then gives the file's IDs, and loses whatever else its class did.",
        edits=at_once(SetKey(names.TOKENIZER_CONFIG, (key,), value) for key, value in values.items()),
    )


def _as_transformers_builds(checkpoint: Checkpoint) -> list[Edit]:
    assert checkpoint.origin is not None
    theirs = reading.read_in(checkpoint.origin.as_read(), None, TRANSFORMERS, lenient=True)
    name = TOKENIZER_JSON.main_name
    data = document.write(theirs.definition, theirs.roles, name).files[name]
    old = checkpoint.origin.as_read().get(name)
    if old is None:
        return [WriteFile(name, data)]
    ours = json.loads(
        document.write(reading.as_files_say(checkpoint.origin).definition, {}, name).files[name]
    )
    if old.json.get("version") == "2.0":
        raise InspectorError("Its tokenizer.json is of version 2.0, which `transformers` does not run.")
    return at_once(
        SetKey(name, (key,), value) for key, value in json.loads(data).items() if value != ours[key]
    )


def readers_differ(finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    reason = ""
    try:
        yield from obey_the_files(finding, checkpoint)
    except NoFix as refusal:
        reason = str(refusal)
    try:
        edits = _as_transformers_builds(checkpoint)
    except InspectorError as error:
        raise NoFix(f"{reason} {error}".strip()) from None
    yield Fix(
        name="transformers",
        title="Write what `transformers` builds into tokenizer.json",
        consequence="Programs that go by the file then give AutoTokenizer's IDs.",
        edits=edits,
    )

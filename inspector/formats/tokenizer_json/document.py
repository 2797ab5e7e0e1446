"""tokenizer.json as a whole: read, written and patched."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace

from inspector import files
from inspector.display import quoted, shortened
from inspector.engine.definition import Definition
from inspector.engine.models.bpe.alphabets import CharacterRules
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.stages.added_tokens import AddedToken
from inspector.engine.stages.pre_tokenizers import SpellBytes
from inspector.engine.text import byte_level
from inspector.findings import Case
from inspector.formats import json_files
from inspector.formats.base import Hints, Roles, TokenizerFile, Written
from inspector.formats.fields import Fields
from inspector.formats.source import Folder, Source
from inspector.formats.token_lists import read_added_token, with_added, written_added_token
from inspector.formats.tokenizer_json import (
    components,
    keys,
    marked_splits,
    models,
    post_processors,
    version_2,
)
from inspector.formats.tokenizer_json.components import Json

GENERIC_CLASS = "PreTrainedTokenizerFast"  # the class that runs tokenizer.json as it is
NEEDS_TOKENIZERS_1 = "needs-tokenizers-1"  # the code of the finding for a 2.0 file


def looks_like(source: Source) -> bool:
    return source.is_json and isinstance(source.json.get("model"), dict)


def read(source: Source, _folder: Folder, _hints: Hints) -> TokenizerFile:
    root = Fields(source.json, source.name)
    model = Fields.of(root.values["model"], f"{source.name}, model")
    is_version_2 = keys.is_version_2(root)
    definition, cases = models.read(model, is_version_2=is_version_2)
    definition = replace(definition, added_tokens=_read_added_tokens(root, definition))
    if is_version_2:
        definition = _with_fast_paths(version_2.with_stages(definition, root, model))
        cases.append(Case.of(NEEDS_TOKENIZERS_1, f"{source.name} is at version 2.0"))
    else:
        definition = with_stages(definition, root)
    cases += keys.checked(
        root
    )  # Only now, so that an unknown component is named rather than one of its keys.
    stored = {
        "truncation": root.values.get("truncation"),
        "padding": root.values.get("padding"),
        "dropout": model.values.get("dropout"),
    }
    return TokenizerFile(
        definition,
        sources=(source,),
        roles=version_2.read_roles(root) if is_version_2 else {},
        cases=(*cases, *_renumbered(root, definition.added_tokens)),
        stored_settings={key: shortened(json.dumps(value), 300) for key, value in stored.items() if value},
    )


def _read_added_tokens(root: Fields, definition: Definition) -> tuple[AddedToken, ...]:
    """Number them as `tokenizers` does, which does not trust the IDs in the file."""
    entries = root.children("added_tokens")
    tokens = [read_added_token(entry.values, 0, entry.where, special=False) for entry in entries]
    return with_added(tokens, definition)


def _renumbered(root: Fields, added: tuple[AddedToken, ...]) -> Iterator[Case]:
    listed = {entry.values["content"]: entry.values.get("id") for entry in root.children("added_tokens")}
    for token in added:
        if listed[token.text] not in (None, token.id):
            yield Case.of(
                "added-token-renumbered",
                f"{quoted(token.text)} is listed as {quoted(str(listed[token.text]))} and gets {token.id}",
            )


def with_stages(definition: Definition, root: Fields) -> Definition:
    """Return the definition with the normalizers, pre-tokenizers, post-processor and decoders of a 1.0 file."""
    staged = replace(
        definition,
        normalizers=components.read_normalizers(root.child("normalizer")),
        pre_tokenizers=components.read_pre_tokenizers(root.child("pre_tokenizer")),
        post_processor=post_processors.read(root.child("post_processor")),
        decoders=components.read_decoders(root.child("decoder")),
    )
    return _with_fast_paths(staged)


def _with_fast_paths(definition: Definition) -> Definition:
    """Return a definition that gives the same IDs, in the form that our engine runs soonest."""
    pre_tokenizers = marked_splits.splitting_first(definition.pre_tokenizers)
    model = definition.model
    spells_bytes_last = pre_tokenizers[-1:] == (SpellBytes(),)
    if spells_bytes_last and isinstance(model, BpeSettings) and _needs_only_bytes(model, definition):
        # Our byte-level BPE merges the bytes themselves, which is faster than spelling them first.
        pre_tokenizers = pre_tokenizers[:-1]
        model = replace(model, characters=None)
    return replace(definition, model=model, pre_tokenizers=pre_tokenizers)


def _needs_only_bytes(model: BpeSettings, definition: Definition) -> bool:
    rules = model.characters or CharacterRules()
    if rules.prefix or rules.suffix:
        return False
    has_every_byte = all(symbol in definition.tokens for symbol in byte_level.ALPHABET)
    return has_every_byte or not (rules.unknown or rules.byte_fallback)


def written_stages(definition: Definition, *, exact: bool = False) -> Json:
    """With `exact`, patterns stay in our own syntax, which only we can read back."""
    write_pattern = components.as_it_is if exact else components.as_oniguruma
    pre_tokenizers = list(definition.pre_tokenizers)
    if definition.model.notation.byte_level:
        pre_tokenizers.append(SpellBytes())
    return {
        "normalizer": components.written_normalizers(definition.normalizers, write_pattern),
        "pre_tokenizer": components.written_pre_tokenizers(pre_tokenizers, write_pattern),
        "post_processor": post_processors.written(definition.post_processor, definition.spelling_of),
        "decoder": components.written_decoders(definition.decoders, write_pattern),
    }


def written_post_processor(definition: Definition, *, is_version_2: bool) -> Json | None:
    if is_version_2:
        return version_2.written_post_processor(definition)
    written: Json | None = post_processors.written(definition.post_processor, definition.spelling_of)
    return written


def _written_added_tokens(definition: Definition) -> list[Json]:
    in_order = sorted(definition.added_tokens, key=lambda token: token.id)
    return [{"id": token.id, **written_added_token(token)} for token in in_order]


def write(definition: Definition, _roles: Roles, name: str) -> Written:
    root = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": _written_added_tokens(definition),
        **written_stages(definition),
        "model": models.written(definition),
    }
    return Written({name: files.json_bytes(root, indent=None)}, tokenizer_class=GENERIC_CLASS)


def patch(
    source: Source, before: Definition, after: Definition, changed_roles: Mapping[str, str | None]
) -> bytes:
    """Rewrite the parts of a file that differ between two definitions. Keep its version, and every other key."""
    is_version_2 = keys.is_version_2(Fields(source.json, source.name))
    root = dict(source.json)
    if before != after:
        root = _patched(root, before, after, is_version_2=is_version_2)
    if is_version_2 and root.get("role_to_token"):
        root["role_to_token"] = version_2.with_roles(root["role_to_token"], changed_roles)
    return json_files.rewritten(source, root)


def _patched(old: Json, before: Definition, after: Definition, *, is_version_2: bool) -> Json:
    model = json_files.with_changes(old["model"], models.written(before), models.written(after))
    if model.get("merges") is not old["model"].get("merges"):
        model["merges"] = in_same_style(model["merges"], old["model"].get("merges"))
    if is_version_2:
        root = old | version_2.changed_stages(before, after)
        if isinstance(after.model, BpeSettings):
            model["byte_level"] = version_2.is_byte_level(after)
    else:
        root = json_files.with_changes(old, written_stages(before), written_stages(after))
    root["model"] = model
    if set(before.added_tokens) != set(after.added_tokens):
        old_entries = {entry["content"]: entry for entry in old.get("added_tokens") or []}
        entries = [old_entries.get(entry["content"], {}) | entry for entry in _written_added_tokens(after)]
        if is_version_2:
            for entry in entries:
                entry.setdefault("control", False)  # It is required, though it changes no ID.
        root["added_tokens"] = entries
    return root


def in_same_style(merges: list[tuple[str, str]], old_merges: list[object] | None) -> list[object]:
    """Older programs read a merge only as one string, so a file that has them so keeps them so."""
    were_strings = bool(old_merges) and all(isinstance(merge, str) for merge in old_merges or ())
    if were_strings and not any(" " in left + right for left, right in merges):
        return [f"{left} {right}" for left, right in merges]
    return list(merges)

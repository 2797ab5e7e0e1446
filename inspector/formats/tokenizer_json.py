"""tokenizer.json, the file of the `tokenizers` library."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from inspector import files
from inspector.display import quoted
from inspector.engine import byte_level
from inspector.engine.added_tokens import AddedToken
from inspector.engine.definition import Definition
from inspector.engine.models.alphabets import CharacterRules
from inspector.engine.models.base import ModelSettings
from inspector.engine.models.bpe import BpeSettings
from inspector.engine.pre_tokenizers import SpellBytes
from inspector.errors import InspectorError
from inspector.formats import components
from inspector.formats.configs import Configs, read_added_token, written_added_token
from inspector.formats.fields import Fields
from inspector.formats.source import Source, checked_vocabulary

Json = dict[str, Any]


def read(source: Source) -> Definition:
    root = Fields(source.json, source.name)
    tokens, model = _read_model(Fields.of(root.values.get("model"), f"{source.name}, model"))
    definition = Definition("", tokens, model, _read_added_tokens(root, tokens), files=(source.path,))
    return Configs(source.path.parent).complete(with_stages(definition, root))


def _read_model(model: Fields) -> tuple[Mapping[str, int], ModelSettings]:
    if model.get("type", str, "BPE") != "BPE":
        raise components.unknown_component(model)
    tokens = checked_vocabulary(model.get("vocab", dict), model.where)
    return tokens, _read_bpe(model, tokens)


def read_bpe_options(model: Fields, merges: Sequence[tuple[str, str]]) -> BpeSettings:
    rules = CharacterRules(
        model.get("unk_token", str, "") or None,
        model.get("fuse_unk", bool, False),
        model.get("byte_fallback", bool, False),
        model.get("continuing_subword_prefix", str, ""),
        model.get("end_of_word_suffix", str, ""),
        model.get("suffix_apart", bool, False),
    )
    return BpeSettings(merges, rules, model.get("ignore_merges", bool, False))


def _read_bpe(model: Fields, tokens: Mapping[str, int]) -> BpeSettings:
    merges: list[tuple[str, str]] = []
    settings = read_bpe_options(model, merges)
    for rank, entry in enumerate(model.get("merges", list), 1):
        parts = entry.split(" ") if isinstance(entry, str) else entry
        if not (isinstance(parts, list) and len(parts) == 2 and type(parts[0]) is type(parts[1]) is str):
            raise model.error(f"merge {rank:,} is {quoted(str(entry))}, which is not two tokens")
        left, right = parts
        if left == "#version:" and left not in tokens:
            continue
        if left not in tokens or right not in tokens or settings.result_of(left, right) not in tokens:
            missing = next(
                token for token in (left, right, settings.result_of(left, right)) if token not in tokens
            )
            raise model.error(f"merge {rank:,} needs {quoted(missing)}, which is not in the vocabulary")
        merges.append((left, right))
    return settings


def _read_added_tokens(root: Fields, tokens: Mapping[str, int]) -> tuple[AddedToken, ...]:
    """Number them as `tokenizers` does, which does not trust the IDs in the file."""
    added: dict[str, AddedToken] = {}
    next_id = len(tokens)
    for entry in root.children("added_tokens"):
        token = read_added_token(entry.values, 0, entry.where, special=False)
        if token.text:
            known = added[token.text].id if token.text in added else tokens.get(token.text)
            added[token.text] = replace(token, id=next_id if known is None else known)
            next_id += known is None
    return tuple(added.values())


def with_stages(definition: Definition, root: Fields) -> Definition:
    stages, model = components.read_pre_tokenizers(root.child("pre_tokenizer")), definition.model
    if (
        stages[-1:] == (SpellBytes(),)
        and isinstance(model, BpeSettings)
        and _needs_only_bytes(model, definition)
    ):
        stages, model = stages[:-1], replace(model, characters=None)
    return replace(
        definition,
        model=model,
        normalizers=components.read_normalizers(root.child("normalizer")),
        pre_tokenizers=stages,
        decoders=components.read_decoders(root.child("decoder")),
    )


def _needs_only_bytes(model: BpeSettings, definition: Definition) -> bool:
    rules = model.characters or CharacterRules()
    has_every_byte = all(symbol in definition.tokens for symbol in byte_level.ALPHABET)
    return not (rules.prefix or rules.suffix) and (
        has_every_byte or not (rules.unknown or rules.byte_fallback)
    )


def written_stages(definition: Definition, *, exact: bool = False) -> Json:
    model = definition.model
    spelling = [SpellBytes()] if isinstance(model, BpeSettings) and not model.characters else []
    return {
        "normalizer": components.written_normalizers(definition.normalizers, exact=exact),
        "pre_tokenizer": components.written_pre_tokenizers(
            [*definition.pre_tokenizers, *spelling], exact=exact
        ),
        "post_processor": None,
        "decoder": components.written_decoders(definition.decoders, exact=exact),
    }


def written_bpe_options(model: BpeSettings) -> Json:
    rules = model.characters or CharacterRules()
    return {
        "type": "BPE",
        "dropout": None,
        "unk_token": rules.unknown,
        "continuing_subword_prefix": rules.prefix or None,
        "end_of_word_suffix": rules.suffix or None,
        "fuse_unk": rules.fuse_unknown,
        "byte_fallback": rules.byte_fallback,
        "ignore_merges": model.whole_pieces,
    }


def _written_model(definition: Definition) -> Json:
    model = definition.model
    if not isinstance(model, BpeSettings):
        raise InspectorError(f"tokenizer.json cannot hold a {model.describe()} model.")
    if model.characters and model.characters.suffix_apart:
        raise InspectorError(
            "tokenizer.json can only attach an end-of-word mark to a word's last character, and here it is a "
            "symbol of its own. Save as vocab-merges, or train with the mark attached."
        )
    return written_bpe_options(model) | {"vocab": _numbered_tokens(definition), "merges": model.merges}


def _numbered_tokens(definition: Definition) -> dict[str, int]:
    """`tokenizers` numbers added tokens on from the model's. If that would move any, the model lists them too."""
    tokens = dict(definition.tokens)
    outside = sorted((token.id, token.text) for token in definition.added_tokens if token.text not in tokens)
    if [token_id for token_id, _ in outside] != list(range(len(tokens), len(tokens) + len(outside))):
        tokens |= {text: token_id for token_id, text in outside}
    return dict(sorted(tokens.items(), key=lambda item: item[1]))


def write(definition: Definition) -> bytes:
    added = sorted(definition.added_tokens, key=lambda token: token.id)
    whole = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [{"id": token.id, **written_added_token(token)} for token in added],
        **written_stages(definition),
        "model": _written_model(definition),
    }
    return files.json_bytes(whole, indent=None)

"""What version 2.0 of tokenizer.json, which `tokenizers` 1.0 writes, spells differently.

| | 1.0 | 2.0 |
| Bytes | a ByteLevel pre-tokenizer | `byte_level` in the model |
| A leading space | that one's `add_prefix_space` | a PrefixSpace in `piece_normalizer` |
| Spaces as ▁ | a Metaspace pre-tokenizer | a Metaspace in `piece_normalizer`, and a Split |
| A pattern | in Oniguruma's syntax | names its syntax |
| A template | names its tokens | lists their IDs |
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

from inspector.engine.definition import Definition
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.stages import decoders
from inspector.engine.stages.base import Stage
from inspector.engine.stages.patterns import Pattern
from inspector.engine.stages.pre_tokenizers import (
    Behavior,
    Metaspace,
    PrefixSpace,
    PrependScheme,
    SpellBytes,
    Split,
    WhitespaceSplit,
)
from inspector.engine.stages.word_marks import CollapsingMetaspace, PieceMetaspace
from inspector.errors import InspectorError
from inspector.formats import regex_syntax
from inspector.formats.base import Roles
from inspector.formats.fields import Fields
from inspector.formats.token_lists import checked_id
from inspector.formats.tokenizer_json import components, marked_splits, post_processors
from inspector.formats.tokenizer_json.components import Json

_MOST_TEMPLATE_TOKENS = 100


def _split_before(mark: str) -> Split:
    return Split(Pattern.of_text(mark), Behavior.MERGED_WITH_NEXT)


def _with_metaspace(component: Fields, splits: tuple[Stage, ...], *, normalizes: bool) -> tuple[Stage, ...]:
    """Use the stages of a 1.0 file wherever they do the same, so that the two versions compare as equal."""
    mark = component.get("replacement", str)
    if len(mark) != 1:
        raise component.error('"replacement" must be a single character')
    scheme = PrependScheme(components.read_choice(component, "prepend", list(PrependScheme)))
    whitespace = components.read_choice(component, "whitespace_match", ("only_space", "any_unicode"))
    splits_at_marks = splits[:1] == (_split_before(mark),)
    later = splits[1:] if splits_at_marks else splits
    kind = Metaspace
    if whitespace == "any_unicode":
        if splits_at_marks and scheme == PrependScheme.ALWAYS:
            return (WhitespaceSplit(), Metaspace(mark), *later)
        kind = CollapsingMetaspace
    elif scheme == PrependScheme.FIRST and normalizes:
        kind = PieceMetaspace
    return (kind(mark, scheme, splits_at_marks), *later)


def _read_pre_tokenizers(root: Fields, *, normalizes: bool) -> tuple[Stage, ...]:
    splits = components.read_pre_tokenizers(root.child("pre_tokenizer"))
    component = root.child("piece_normalizer")
    if component is None:
        return splits
    if component.get("type", str) == "PrefixSpace":
        return (PrefixSpace(), *splits)
    if component.get("type", str) == "Metaspace":
        return _with_metaspace(component, splits, normalizes=normalizes)
    raise components.unknown_component(component)


def _with_named_tokens(processor: Fields | None, definition: Definition) -> Fields | None:
    """Return a template as 1.0 spells it, which is how a Definition keeps the rule for pairs."""
    if processor is None or processor.get("type", str) != "TemplateProcessing":
        return processor
    if "special_tokens" in processor.values:  # It is spelled so already, which `tokenizers` accepts too.
        return processor
    ids_by_name: dict[str, int] = {}

    @cache
    def name_of(token_id: int) -> str:
        if len(ids_by_name) == _MOST_TEMPLATE_TOKENS:
            raise processor.error(f"its templates have over {_MOST_TEMPLATE_TOKENS} different tokens")
        name = definition.spelling_of(token_id) or str(token_id)
        ids_by_name[name] = token_id
        return name

    def slots(key: str) -> Iterator[Json]:
        processor.get(key, list)  # Neither template can be left out.
        for part in processor.children(key):
            type_id = part.get("type_id", int, 0)
            if "seq" in part.values:
                yield {
                    "Sequence": {"id": components.read_choice(part, "seq", ("A", "B")), "type_id": type_id}
                }
                continue
            for value in part.get("ids", list):
                name = name_of(checked_id(value, "a token", part.where))
                yield {"SpecialToken": {"id": name, "type_id": type_id}}

    templates = {key: list(slots(key)) for key in ("single", "pair")}
    listed = {
        name: {"id": name, "ids": [token_id], "tokens": [name]} for name, token_id in ids_by_name.items()
    }
    return Fields({"type": "TemplateProcessing", **templates, "special_tokens": listed}, processor.where)


def _without_byte_fallback(model: BpeSettings) -> BpeSettings:
    """A byte-level model ignores that option: a byte with no token is unknown."""
    return replace(model, characters=model.characters and replace(model.characters, byte_fallback=False))


def with_stages(definition: Definition, root: Fields, model: Fields) -> Definition:
    """Return the definition with the file's stages. It needs its added tokens first, for the templates."""
    normalizers = components.read_normalizers(root.child("normalizer"))
    pre_tokenizers = _read_pre_tokenizers(root, normalizes=bool(normalizers))
    steps = components.read_decoders(root.child("decoder"))
    if isinstance(definition.model, BpeSettings) and model.get("byte_level", bool, False):
        if SpellBytes() not in pre_tokenizers:
            pre_tokenizers += (SpellBytes(),)
        steps = (decoders.ByteLevel(),)  # Such a model decodes by itself, whatever decoder the file has.
        definition = replace(definition, model=_without_byte_fallback(definition.model))
    return replace(
        definition,
        normalizers=normalizers,
        pre_tokenizers=pre_tokenizers,
        post_processor=post_processors.read(_with_named_tokens(root.child("post_processor"), definition)),
        decoders=steps,
    )


def read_roles(root: Fields) -> Roles:
    listed = root.child("role_to_token")
    if listed is None:
        return {}
    return {key.removesuffix("_token"): listed.get(key, str) for key in listed.values}


def with_roles(listed: Json, changes: Mapping[str, str | None]) -> Json:
    """Return `role_to_token` with these roles given to other tokens, or to none."""
    keys = {key.removesuffix("_token"): key for key in listed}
    changed = listed | {keys.get(role, f"{role}_token"): text for role, text in changes.items()}
    return {key: text for key, text in changed.items() if text is not None}


def _as_fancy_regex(pattern: Pattern) -> Json:
    source = regex_syntax.to_fancy_regex(pattern, "tokenizer.json")
    return {"Regex": {"pattern": source, "syntax": "fancy_regex"}}


def _piece_normalizer_and_splits(stages: Sequence[Stage]) -> tuple[Json | None, Sequence[Stage]]:
    match stages:
        case [PrefixSpace(), *later]:
            return {"type": "PrefixSpace"}, later
        case [WhitespaceSplit(), Metaspace(mark, PrependScheme.ALWAYS, True), *later]:
            return _piece_normalizer_and_splits([CollapsingMetaspace(mark), *later])
        case [Metaspace(mark, scheme, splits_at_marks) as first, *later]:
            component = {
                "type": "Metaspace",
                "replacement": mark,
                "prepend": scheme,
                "whitespace_match": "any_unicode" if isinstance(first, CollapsingMetaspace) else "only_space",
            }
            return component, [_split_before(mark), *later] if splits_at_marks else later
    return None, stages


def is_byte_level(definition: Definition) -> bool:
    spells_bytes_last = definition.pre_tokenizers[-1:] == (SpellBytes(),)
    is_bpe = isinstance(definition.model, BpeSettings)
    return is_bpe and (spells_bytes_last or definition.model.notation.byte_level)


def _written_splitting(definition: Definition) -> Json:
    stages = definition.pre_tokenizers
    if is_byte_level(definition) and stages[-1:] == (SpellBytes(),):
        stages = stages[:-1]
    piece_normalizer, splits = _piece_normalizer_and_splits(marked_splits.marking_first(stages))
    for stage in splits:
        if isinstance(stage, Metaspace | PrefixSpace | SpellBytes):
            raise InspectorError(
                f'Version 2.0 of tokenizer.json has no place for the step "{stage.describe()}" among the splits. '
                "Choose another split."
            )
    return {
        "piece_normalizer": piece_normalizer,
        "pre_tokenizer": components.written_pre_tokenizers(splits, _as_fancy_regex),
    }


def written_post_processor(definition: Definition) -> Json | None:
    processor = definition.post_processor
    if processor.original and processor.original.get("type") != "TemplateProcessing":
        processor = replace(processor, original=None)
    named = post_processors.written(processor, definition.spelling_of)
    if named is None:
        return None

    def with_ids(slot: Json) -> Json:
        if sequence := slot.get("Sequence"):
            return {"seq": sequence["id"], "type_id": sequence["type_id"]}
        token = slot["SpecialToken"]
        return {"ids": named["special_tokens"][token["id"]]["ids"], "type_id": token["type_id"]}

    return {"type": "TemplateProcessing"} | {
        key: list(map(with_ids, named[key])) for key in ("single", "pair")
    }


def changed_stages(before: Definition, after: Definition) -> Json:
    """Return the top-level keys of the stages that differ between two definitions."""
    changes: Json = {}
    if before.normalizers != after.normalizers:
        changes["normalizer"] = components.written_normalizers(after.normalizers, _as_fancy_regex)
    if before.pre_tokenizers != after.pre_tokenizers:
        changes |= _written_splitting(after)
    if (processor := written_post_processor(after)) != written_post_processor(before):
        changes["post_processor"] = processor
    if before.decoders != after.decoders:
        changes["decoder"] = components.written_decoders(after.decoders, _as_fancy_regex)
    return changes

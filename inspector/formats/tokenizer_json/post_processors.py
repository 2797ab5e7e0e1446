"""tokenizer.json's post-processors, read and written."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from inspector.display import quoted
from inspector.engine.stages.post_processors import PostProcessor
from inspector.formats.fields import Fields
from inspector.formats.token_lists import checked_id
from inspector.formats.tokenizer_json.components import flattened, unknown_component

_MOST_PARTS = 1000


def _named_id(component: Fields, key: str) -> int:
    pair = component.get(key, list)
    if len(pair) != 2:
        raise component.error(f'"{key}" must be a token and its ID')
    return checked_id(pair[1], str(pair[0]), component.where)


def _template(component: Fields) -> Iterator[int | None]:
    known = component.child("special_tokens")
    for part in component.children("single"):
        if special := part.child("SpecialToken"):
            name = special.get("id", str)
            if not (token := known and known.child(name)):
                raise component.error(f'{quoted(name)} is not among its "special_tokens"')
            yield from (checked_id(value, name, token.where) for value in token.get("ids", list))
        elif "Sequence" in part.values:
            yield None
        else:
            raise part.error(f'it has {quoted(", ".join(part.values))}, and not "Sequence" or "SpecialToken"')


def read(root: Fields | None) -> PostProcessor:
    result = PostProcessor()
    for component in flattened(root, "processors"):
        kind = component.get("type", str)
        if kind in ("BertProcessing", "RobertaProcessing"):
            outer = PostProcessor.around([_named_id(component, "cls")], [_named_id(component, "sep")])
        elif kind == "TemplateProcessing":
            outer = PostProcessor(tuple(_template(component)))
        elif kind == "ByteLevel":  # It only trims offsets.
            continue
        else:
            raise unknown_component(component)
        if len(result.template) * len(outer.template) > _MOST_PARTS:
            raise component.error(f"its template has over {_MOST_PARTS:,} parts")
        result = result.then(outer)
    return replace(result, original=root.values if root else None)


def written(processor: PostProcessor, spelling: Callable[[int], str]) -> Any:
    if processor.original or not processor.ids:
        return processor.original

    def slots(sequence: str, type_id: int) -> list[Any]:
        return [
            {"Sequence": {"id": sequence, "type_id": type_id}}
            if token_id is None
            else {"SpecialToken": {"id": spelling(token_id), "type_id": type_id}}
            for token_id in processor.template
        ]

    spellings = {spelling(token_id): token_id for token_id in processor.ids}
    second = slots("B", 1)
    is_like_bert = len(processor.template) == 3 and list(spellings) == ["[CLS]", "[SEP]"]
    return {
        "type": "TemplateProcessing",
        "single": slots("A", 0),
        # BERT reads a pair as [CLS] A [SEP] B [SEP], with no second [CLS].
        "pair": slots("A", 0) + (second[1:] if is_like_bert else second),
        "special_tokens": {
            text: {"id": text, "ids": [token_id], "tokens": [text]} for text, token_id in spellings.items()
        },
    }

"""tokenizer.json's normalizers, pre-tokenizers and decoders, read and written.

Most have a dataclass of the same name and fields in the engine, and need no code of their own here.
"""

import base64
import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from types import ModuleType
from typing import Any, TypeVar

from inspector.display import quoted
from inspector.engine.stages import class_splits, decoders, normalizers, pre_tokenizers
from inspector.engine.stages.base import Stage
from inspector.engine.stages.charsmap import Precompiled
from inspector.engine.stages.decoders import Decoder
from inspector.engine.stages.patterns import NAMED, Pattern
from inspector.engine.stages.pre_tokenizers import PrefixSpace, SpellBytes, Split
from inspector.errors import InspectorError
from inspector.formats import regex_syntax
from inspector.formats.fields import Fields

T = TypeVar("T")
Json = dict[str, Any]


def _by_name(module: ModuleType, names: str) -> dict[str, type]:
    return {name: getattr(module, name) for name in names.split()}


_NORMALIZERS = _by_name(
    normalizers, "NFC NFD NFKC NFKD Lowercase Replace Prepend Strip StripAccents Nmt BertNormalizer"
)
_NORMALIZERS |= {"Precompiled": Precompiled, "ByteLevel": SpellBytes}
_PRE_TOKENIZERS = _by_name(pre_tokenizers, "Split WhitespaceSplit Metaspace")
_PRE_TOKENIZERS |= _by_name(
    class_splits,
    "BertPreTokenizer Whitespace CharDelimiterSplit Punctuation Digits UnicodeScripts FixedLength",
)
_DECODERS = _by_name(decoders, "ByteLevel BPEDecoder Fuse WordPiece Metaspace CTC Replace Strip ByteFallback")
_GPT2_SPLIT = Split(Pattern(NAMED["gpt2"]))
_DEEPEST_SEQUENCE = 20


def flattened(component: Fields | None, key: str, depth: int = 0) -> Iterator[Fields]:
    """Yield the components of a Sequence, however nested, or the one component."""
    if component and depth > _DEEPEST_SEQUENCE:
        raise component.error("sequences are nested too deeply")
    if component and component.get("type", str) == "Sequence":
        for part in component.children(key):
            yield from flattened(part, key, depth + 1)
    elif component:
        yield component


def unknown_component(component: Fields) -> InspectorError:
    return InspectorError(
        f"{component.where}: the type {quoted(component.get('type', str))} is not one that Token Inspector knows, "
        "so it cannot give exact IDs. Check the spelling, or look for a newer release."
    )


def _read_field(component: Fields, field: dataclasses.Field[Any]) -> Any:
    if field.type is Pattern:
        pattern = Fields.of(component.values.get(field.name), f"{component.where}, {field.name}")
        if "Exact" in pattern.values:
            return Pattern(pattern.get("Exact", str))
        if "String" in pattern.values:
            return Pattern.of_text(pattern.get("String", str))
        return regex_syntax.from_oniguruma(pattern.get("Regex", str))
    if field.type is bytes:
        try:
            return base64.b64decode(component.get(field.name, str), validate=True)
        except ValueError:
            raise component.error(f'"{field.name}" is not Base64') from None
    if field.name == "prepend_scheme" and component.values.get("add_prefix_space") is False:
        return pre_tokenizers.PrependScheme.NEVER  # as older files say it
    if component.values.get(field.name) is None and field.default is not dataclasses.MISSING:
        return field.default
    if isinstance(field.type, type) and issubclass(field.type, StrEnum):
        if (value := component.get(field.name, str)) not in list(field.type):
            raise component.error(f'"{field.name}" is {quoted(value)}, not one of {", ".join(field.type)}')
        return field.type(value)
    return component.get(field.name, field.type if isinstance(field.type, type) else bool)


def _read(component: Fields, kinds: Mapping[str, type]) -> Any:
    if (kind := kinds.get(component.get("type", str))) is None:
        raise unknown_component(component)
    try:
        return kind(**{field.name: _read_field(component, field) for field in dataclasses.fields(kind)})
    except InspectorError as error:
        if str(error).startswith(component.where):
            raise
        raise InspectorError(f"{component.where}: {error}") from None


def read_normalizers(component: Fields | None) -> tuple[Stage, ...]:
    parts = flattened(component, "normalizers")
    # A model without normalization is converted to an empty character map.
    return tuple(_read(part, _NORMALIZERS) for part in parts if part.values.get("precompiled_charsmap", True))


def read_pre_tokenizers(component: Fields | None) -> tuple[Stage, ...]:
    stages: list[Stage] = []
    for part in flattened(component, "pretokenizers"):
        if part.get("type", str) == "ByteLevel":
            stages += [PrefixSpace()] * part.get("add_prefix_space", bool, True)
            stages += [_GPT2_SPLIT] * part.get("use_regex", bool, True) + [SpellBytes()]
        else:
            stages.append(_read(part, _PRE_TOKENIZERS))
    return tuple(stages)


def read_decoders(component: Fields | None) -> tuple[Decoder, ...]:
    found = tuple(_read(part, _DECODERS) for part in flattened(component, "decoders"))
    return found or (decoders.Fuse(),) * bool(component)


def _written(component: Any, kinds: Mapping[str, type], exact: bool) -> Json:
    if not (name := next((name for name, kind in kinds.items() if type(component) is kind), None)):
        raise InspectorError(
            f'tokenizer.json has no equal for the step "{component.describe()}". Keep the tokenizer in its own format.'
        )
    values = {field.name: getattr(component, field.name) for field in dataclasses.fields(component)}
    if isinstance(pattern := values.get("pattern"), Pattern):
        if pattern.literal is not None:
            values["pattern"] = {"String": pattern.literal}
        else:
            values["pattern"] = (
                {"Exact": pattern.source} if exact else {"Regex": regex_syntax.to_oniguruma(pattern)}
            )
    return {"type": name} | {
        k: base64.b64encode(v).decode() if isinstance(v, bytes) else v for k, v in values.items()
    }


def _equals(step: Any) -> list[Any]:
    """Spell SentencePiece's own steps with those that tokenizer.json has."""
    if isinstance(step, normalizers.TrimSpaces):
        ends = Pattern(rf"\A +|(?<![ {step.mark}])[ {step.mark}]+\Z")
        return [normalizers.Replace(ends, ""), normalizers.Replace(Pattern(" {2,}"), " ")]
    if isinstance(step, decoders.SentencePiece):
        strip = [decoders.Strip(" ", 1)] * bool(step.leading_spaces)
        return [decoders.Replace(Pattern.of_text("▁"), " "), decoders.ByteFallback(), decoders.Fuse(), *strip]
    return [step]


def _sequence(parts: list[Json], key: str) -> Json | None:
    return {"type": "Sequence", key: parts} if len(parts) > 1 else next(iter(parts), None)


def byte_level_json(*, add_prefix_space: bool = False, use_regex: bool = False) -> Json:
    return {
        "type": "ByteLevel",
        "add_prefix_space": add_prefix_space,
        "trim_offsets": True,
        "use_regex": use_regex,
    }


def written_normalizers(stages: Sequence[Stage], *, exact: bool = False) -> Json | None:
    """With `exact`, patterns stay in our own syntax, which only we can read back."""
    return _sequence(
        [_written(step, _NORMALIZERS, exact) for stage in stages for step in _equals(stage)], "normalizers"
    )


def written_pre_tokenizers(stages: Sequence[Stage], *, exact: bool = False) -> Json | None:
    parts, waiting = [], list(stages)
    while waiting:
        stage = waiting.pop()
        if stage == SpellBytes():  # One ByteLevel component stands for up to three of our stages.
            use_regex = waiting[-1:] == [_GPT2_SPLIT] and bool(waiting.pop())
            prefix = waiting[-1:] == [PrefixSpace()] and bool(waiting.pop())
            parts.append(byte_level_json(add_prefix_space=prefix, use_regex=use_regex))
        elif stage == PrefixSpace():  # Turning spaces into spaces leaves only the prefix.
            parts.append(
                {"type": "Metaspace", "replacement": " ", "prepend_scheme": "always", "split": False}
            )
        else:
            parts.append(_written(stage, _PRE_TOKENIZERS, exact))
    return _sequence(parts[::-1], "pretokenizers")


def written_decoders(steps: Sequence[Decoder], *, exact: bool = False) -> Json | None:
    parts = [
        byte_level_json() if step == decoders.ByteLevel() else _written(step, _DECODERS, exact)
        for each in steps
        for step in _equals(each)
    ]
    return _sequence(parts, "decoders")

"""tokenizer.json's normalizers, pre-tokenizers and decoders, read and written.

Most have a dataclass of the same name and fields in the engine, and need no code of their own here.
"""

import base64
import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import StrEnum
from types import ModuleType
from typing import Any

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
from inspector.formats.tokenizer_json import marked_splits

Json = dict[str, Any]
PatternWriter = Callable[[Pattern], Json]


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


def read_choice(component: Fields, key: str, choices: Sequence[str]) -> str:
    if (value := component.get(key, str)) not in choices:
        raise component.error(f'"{key}" is {quoted(value)}, not one of {", ".join(choices)}')
    return value


def _read_pattern(pattern: Fields) -> Pattern:
    if "Exact" in pattern.values:
        return Pattern(pattern.get("Exact", str))
    if "String" in pattern.values:
        return Pattern.of_text(pattern.get("String", str))
    if not isinstance(pattern.values.get("Regex"), dict):
        return regex_syntax.from_oniguruma(pattern.get("Regex", str))
    regex = Fields(pattern.values["Regex"], f"{pattern.where}, Regex")  # Version 2.0 names the syntax.
    syntax = read_choice(regex, "syntax", ("oniguruma", "fancy_regex"))
    return regex_syntax.from_fancy_regex(regex.get("pattern", str), oniguruma_mode=syntax == "oniguruma")


def _read_field(component: Fields, field: dataclasses.Field[Any]) -> Any:
    """Read the value for one field of a stage, by the field's type."""
    if field.type is Pattern:
        return _read_pattern(Fields.of(component.values.get(field.name), f"{component.where}, {field.name}"))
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
        return field.type(read_choice(component, field.name, list(field.type)))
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
            if part.get("add_prefix_space", bool, True):
                stages.append(PrefixSpace())
            if part.get("use_regex", bool, True):
                stages.append(_GPT2_SPLIT)
            stages.append(SpellBytes())
        else:
            stages.append(_read(part, _PRE_TOKENIZERS))
    return tuple(stages)


def read_decoders(component: Fields | None) -> tuple[Decoder, ...]:
    found = tuple(_read(part, _DECODERS) for part in flattened(component, "decoders"))
    if component and not found:  # An empty Sequence joins the tokens, where no decoder would add spaces.
        return (decoders.Fuse(),)
    return found


def as_oniguruma(pattern: Pattern) -> Json:
    return {"Regex": regex_syntax.to_oniguruma(pattern)}


def as_it_is(pattern: Pattern) -> Json:
    """Keep a pattern in our own syntax, which only we can read back."""
    return {"Exact": pattern.source}


def _written_value(value: Any, write_pattern: PatternWriter) -> Any:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if not isinstance(value, Pattern):
        return value
    if value.literal is not None:
        return {"String": value.literal}
    return write_pattern(value)


def _written(component: Any, kinds: Mapping[str, type], write_pattern: PatternWriter) -> Json:
    names = {kind: name for name, kind in kinds.items()}
    if type(component) not in names:
        raise InspectorError(
            f'tokenizer.json has no equal for the step "{component.describe()}". Keep the tokenizer in its own format.'
        )
    values = {
        field.name: _written_value(getattr(component, field.name), write_pattern)
        for field in dataclasses.fields(component)
    }
    return {"type": names[type(component)]} | values


def _equivalent_steps(step: Any) -> list[Any]:
    """Spell SentencePiece's own steps with those that tokenizer.json has."""
    if isinstance(step, normalizers.TrimSpaces):
        ends = Pattern(rf"\A +|(?<![ {step.mark}])[ {step.mark}]+\Z")
        return [normalizers.Replace(ends, ""), normalizers.Replace(Pattern(" {2,}"), " ")]
    if isinstance(step, decoders.SentencePiece):
        steps = [decoders.Replace(Pattern.of_text("▁"), " "), decoders.ByteFallback(), decoders.Fuse()]
        return [*steps, decoders.Strip(" ", 1)] if step.leading_spaces else steps
    return [step]


def _sequence(parts: list[Json], key: str) -> Json | None:
    if len(parts) > 1:
        return {"type": "Sequence", key: parts}
    return parts[0] if parts else None


def byte_level_json(*, add_prefix_space: bool = False, use_regex: bool = False) -> Json:
    return {
        "type": "ByteLevel",
        "add_prefix_space": add_prefix_space,
        "trim_offsets": True,
        "use_regex": use_regex,
    }


def written_normalizers(stages: Sequence[Stage], write_pattern: PatternWriter) -> Json | None:
    steps = [step for stage in stages for step in _equivalent_steps(stage)]
    return _sequence([_written(step, _NORMALIZERS, write_pattern) for step in steps], "normalizers")


def written_pre_tokenizers(stages: Sequence[Stage], write_pattern: PatternWriter) -> Json | None:
    """Work from the last stage back, since one ByteLevel component stands for it and up to two before it."""
    waiting = marked_splits.marking_first(stages)

    def take_if_last(stage: Stage) -> bool:
        is_last = waiting[-1:] == [stage]
        if is_last:
            waiting.pop()
        return is_last

    parts = []
    while waiting:
        if take_if_last(SpellBytes()):
            use_regex = take_if_last(_GPT2_SPLIT)
            add_prefix_space = take_if_last(PrefixSpace())
            parts.append(byte_level_json(add_prefix_space=add_prefix_space, use_regex=use_regex))
        elif take_if_last(PrefixSpace()):
            # A Metaspace that turns spaces into spaces does nothing but add the prefix.
            parts.append(
                {"type": "Metaspace", "replacement": " ", "prepend_scheme": "always", "split": False}
            )
        else:
            parts.append(_written(waiting.pop(), _PRE_TOKENIZERS, write_pattern))
    return _sequence(parts[::-1], "pretokenizers")


def written_decoders(steps: Sequence[Decoder], write_pattern: PatternWriter) -> Json | None:
    parts = [
        byte_level_json() if step == decoders.ByteLevel() else _written(step, _DECODERS, write_pattern)
        for each in steps
        for step in _equivalent_steps(each)
    ]
    return _sequence(parts, "decoders")

"""vocab.json + merges.txt, as GPT-2 has them."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from inspector import files
from inspector.display import quoted
from inspector.engine import byte_level
from inspector.engine.added_tokens import AddedToken
from inspector.engine.decoders import BPEDecoder
from inspector.engine.definition import Definition
from inspector.engine.models.alphabets import END_OF_WORD, CharacterRules
from inspector.engine.models.bpe import BpeSettings
from inspector.engine.patterns import Pattern
from inspector.engine.pre_tokenizers import PrefixSpace, Split, WhitespaceSplit
from inspector.errors import InspectorError
from inspector.formats import own_settings
from inspector.formats.configs import Configs
from inspector.formats.presets import with_split
from inspector.formats.source import Source, check_size, checked_vocabulary

_MARKER = re.compile(r"<[^<>\s]+>|\[[A-Z_]+\d*\]")

Merges = list[tuple[str, str]]


def read(vocabulary: Source | None, merges_file: Source, preset: str | None) -> Definition:
    tokens = checked_vocabulary(vocabulary.json, vocabulary.name) if vocabulary else None
    merges, line_numbers = _read_merges(merges_file)
    assumptions = {}
    if tokens is None:
        tokens = _numbered_like_gpt2(merges, merges_file.name)
        assumptions["IDs"] = "There is no vocab.json, so IDs are numbered as GPT-2's are: bytes, then merges."
    _check_merges(merges, line_numbers, tokens, merges_file, vocabulary)

    configs = Configs(merges_file.path.parent)
    paths = tuple(source.path for source in (vocabulary, merges_file) if source)
    definition = Definition("", tokens, BpeSettings(merges), assumptions=assumptions, files=paths)
    definition = _with_special_tokens(configs.complete(definition), merges, configs)
    return _with_stages(definition, merges, configs, preset)


def _read_merges(source: Source) -> tuple[Merges, list[int]]:
    merges: Merges = []
    numbers = []
    for number, line in enumerate(source.lines, 1):
        parts = line.split(" ")
        if len(parts) != 2 or not all(parts):
            parts = re.findall(r"[^ \t]+", line)
        # Real merges may start with #, so nothing else is a comment.
        if not parts or (not merges and parts[0].startswith("#version")):
            continue
        if len(parts) != 2:
            raise InspectorError(
                f"{source.name}, line {number}: {quoted(line)} is not two tokens with a space between them. "
                "Mend the line, or download the file again if it was cut short."
            )
        merges.append((parts[0], parts[1]))
        numbers.append(number)
    return merges, numbers


def _numbered_like_gpt2(merges: Merges, name: str) -> Mapping[str, int]:
    spellings = dict.fromkeys([*byte_level.ALPHABET, *(left + right for left, right in merges)])
    check_size(len(spellings), name)
    return {spelling: token_id for token_id, spelling in enumerate(spellings)}


def _check_merges(
    merges: Merges, numbers: list[int], tokens: Mapping[str, int], source: Source, vocabulary: Source | None
) -> None:
    for (left, right), number in zip(merges, numbers, strict=True):
        if left not in tokens or right not in tokens or left + right not in tokens:
            missing = quoted(next(token for token in (left, right, left + right) if token not in tokens))
            raise InspectorError(
                f"{source.name}, line {number}: {missing} is not in {vocabulary.name}. "
                "Are the two files from the same tokenizer?"
                if vocabulary
                else f"{source.name}, line {number}: {missing} is neither a byte nor made by a merge. "
                "Put the tokenizer's vocab.json in the same folder."
            )


def _with_special_tokens(definition: Definition, merges: Merges, configs: Configs) -> Definition:
    if configs.lists_special_tokens:
        return definition
    taken = {left + right for left, right in merges} | {token.text for token in definition.added_tokens}
    markers = [
        AddedToken(text, i)
        for text, i in definition.tokens.items()
        if text not in taken and _MARKER.fullmatch(text)
    ]
    if not markers:
        return definition
    examples = ", ".join(marker.text for marker in markers[:5]) + (" …" if len(markers) > 5 else "")
    return replace(definition, added_tokens=(*definition.added_tokens, *markers)).assuming(
        "special tokens",
        f"No config lists the special tokens, so these are assumed to be: {examples}",
    )


def _with_stages(definition: Definition, merges: Merges, configs: Configs, preset: str | None) -> Definition:
    if own_settings.KEY in configs.settings:
        definition = own_settings.apply(configs.settings[own_settings.KEY], definition, merges)
    elif not _is_byte_level(definition.tokens):
        definition = _as_character_level(definition, merges)
    else:
        prefix = [PrefixSpace()] if configs.settings.get("add_prefix_space") is True else []
        definition = replace(definition, pre_tokenizers=(*prefix, Split(Pattern.named_or_written("gpt2"))))
        definition = definition.assuming(
            "split", "The files do not say how text is split, so GPT-2's pattern (gpt2) is assumed."
        )
    return definition if preset is None else with_split(definition, preset)


def _is_byte_level(tokens: Mapping[str, int]) -> bool:
    ordinary = [token for token in tokens if not _MARKER.fullmatch(token)]
    if sum(token.endswith(END_OF_WORD) for token in tokens) > len(tokens) / 100:
        return False
    # A few added tokens may be written as plain text among spelled ones.
    return sum(byte_level.unspell(token) is None for token in ordinary[:5000]) <= len(ordinary[:5000]) / 50


def _as_character_level(definition: Definition, merges: Merges) -> Definition:
    tokens = definition.tokens
    unknown = next(
        (token for token in (definition.roles.get("unk"), "<unk>", "[UNK]") if token in tokens), None
    )
    marked = any(token.endswith(END_OF_WORD) for token in tokens)
    rules = CharacterRules(unknown, suffix=END_OF_WORD * marked, suffix_apart=END_OF_WORD in tokens)
    decoders = (BPEDecoder(),) if marked else ()
    definition = replace(
        definition, model=BpeSettings(merges, rules), pre_tokenizers=(WhitespaceSplit(),), decoders=decoders
    )
    return definition.assuming(
        "split", "The vocabulary is of characters, not bytes, so text is assumed to be split at whitespace."
    )


def write(definition: Definition) -> tuple[dict[str, bytes], dict[str, Any]]:
    """Return the two files by name, and what tokenizer_config.json must add to them."""
    model = definition.model
    if not isinstance(model, BpeSettings):
        raise InspectorError(f"A {model.describe()} tokenizer has no merges. Save it as tokenizer-json.")
    for rank, merge in enumerate(model.merges, 1):
        if not all(merge) or re.search(r"[ \r\n]", "".join(merge)):
            raise InspectorError(
                f"merges.txt cannot hold merge {rank:,}, {quoted(merge[0])} + {quoted(merge[1])}, since spaces and "
                "line breaks separate its tokens. Save as tokenizer-json, which can."
            )
    added = {token.text: token.id for token in definition.added_tokens}
    tokens = dict(sorted({**added, **definition.tokens}.items(), key=lambda item: item[1]))
    lines = ["#version: 0.2", *(f"{left} {right}" for left, right in model.merges), ""]
    config: dict[str, Any] = {
        "add_prefix_space": PrefixSpace() in definition.pre_tokenizers,
        own_settings.KEY: own_settings.written(definition, model),
    }
    merges = "\n".join(lines).encode("utf-8", "surrogatepass")
    return {"vocab.json": files.json_bytes(tokens, indent=None), "merges.txt": merges}, config

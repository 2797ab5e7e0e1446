"""vocab.json + merges.txt, as GPT-2 has them."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

from inspector import files
from inspector.display import quoted
from inspector.engine.definition import Definition, Fault
from inspector.engine.models.bpe.alphabets import END_OF_WORD, CharacterRules
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.stages import decoders
from inspector.engine.stages.added_tokens import AddedToken
from inspector.engine.stages.decoders import BPEDecoder, ByteFallback, ByteLevel
from inspector.engine.stages.normalizers import NFC, Lowercase
from inspector.engine.stages.patterns import Pattern
from inspector.engine.stages.pre_tokenizers import (
    Behavior,
    Metaspace,
    PrefixSpace,
    SpellBytes,
    Split,
    WhitespaceSplit,
)
from inspector.engine.stages.word_marks import MARK
from inspector.engine.text import byte_level
from inspector.engine.text.notation import byte_token
from inspector.errors import InspectorError
from inspector.formats.configs import Configs
from inspector.formats.presets import Preset, with_split
from inspector.formats.source import Source, check_size, checked_vocabulary
from inspector.formats.vocab_merges import own_settings, subword_nmt

_MARKER = re.compile(r"<[^<>\s]+>|\[[A-Z_]+\d*\]")

_CLIP = r"'s|'t|'re|'ve|'m|'ll|'d|\p{L}+|\p{N}|[^\s\p{L}\p{N}]+"
Merges = list[tuple[str, str]]


def read(vocabulary: Source | None, merges_file: Source, preset: Preset) -> Definition:
    tokens = checked_vocabulary(vocabulary.json, vocabulary.name) if vocabulary else None
    merges, line_numbers = _read_merges(merges_file)
    assumptions = {}
    if tokens is None:
        if subword_nmt.are_codes(merges):
            return subword_nmt.read(merges_file, merges)
        tokens = _numbered_like_gpt2(merges, merges_file.name)
        assumptions["IDs"] = "There is no vocab.json, so IDs are numbered as GPT-2's are: bytes, then merges."
    configs = Configs(merges_file.path.parent)
    paths = tuple(source.path for source in (vocabulary, merges_file) if source)
    definition = Definition(
        "",
        tokens,
        BpeSettings(merges),
        assumptions=assumptions,
        files=paths,
        format="vocab.json + merges.txt",
    )
    definition = configs.complete(_with_stages(definition, merges, configs))
    definition = _checked(definition, line_numbers, merges_file, vocabulary)
    if not configs.lists_special_tokens:
        definition = _with_special_tokens(definition, merges, preset)
    return with_split(definition, preset.split) if preset.split else definition


def _read_merges(source: Source) -> tuple[Merges, list[int]]:
    merges: Merges = []
    numbers, has_counts = [], END_OF_WORD in source.opening
    for number, line in enumerate(source.lines, 1):
        parts = line.split(" ")
        if len(parts) != 2 or not all(parts):
            parts = re.findall(r"[^ \t]+", line)
        # Real merges may start with #, so nothing else is a comment.
        if not parts or (not merges and parts[0].startswith("#version")):
            continue
        # fastBPE writes subword-nmt's codes with a count after each.
        if len(parts) != 2 and not (len(parts) == 3 and parts[2].isdecimal() and has_counts):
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


def _checked(
    definition: Definition, numbers: list[int], source: Source, vocabulary: Source | None
) -> Definition:
    model, merges, faults = cast(BpeSettings, definition.model), [], []
    for merge, number in zip(model.merges, numbers, strict=True):
        if (missing := model.missing_from(definition.tokens, *merge)) is None:
            merges.append(merge)
            continue
        problem = (
            f"is not in {vocabulary.name}. Are the two files from the same tokenizer?"
            if vocabulary
            else "is neither a byte nor made by a merge. Put the tokenizer's vocab.json in the same folder."
        )
        faults.append(
            Fault("merge-unknown-token", f"{source.name}, line {number}: {quoted(missing)} {problem}")
        )
    return replace(definition, model=replace(model, merges=merges), faults=tuple(faults))


def _with_special_tokens(definition: Definition, merges: Merges, preset: Preset) -> Definition:
    if "no-special" in preset.switches:
        return definition.assuming("special tokens", "No special tokens are assumed.")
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


def _with_stages(definition: Definition, merges: Merges, configs: Configs) -> Definition:
    if own_settings.KEY in configs.settings:
        return own_settings.apply(configs.settings[own_settings.KEY], definition, merges)
    if not _is_byte_level(definition.tokens):
        return _as_character_level(definition, merges)
    prefix = [PrefixSpace()] if configs.settings.get("add_prefix_space") is True else []
    definition = replace(definition, pre_tokenizers=(*prefix, Split(Pattern.named_or_written("gpt2"))))
    return definition.assuming(
        "split", "The files do not say how text is split, so GPT-2's pattern (gpt2) is assumed."
    )


def _is_byte_level(tokens: Mapping[str, int]) -> bool:
    ordinary = [token for token in tokens if not _MARKER.fullmatch(token)]
    if sum(token.endswith(END_OF_WORD) for token in tokens) > len(tokens) / 100:
        return False
    # A few added tokens may be written as plain text among spelled ones.
    return sum(byte_level.unspell(token) is None for token in ordinary[:5000]) <= len(ordinary[:5000]) / 50


def _as_character_level(definition: Definition, merges: Merges) -> Definition:
    tokens = definition.tokens
    unknown = next((token for token in ("<unk>", "[UNK]") if token in tokens), None)
    marked = any(token.endswith(END_OF_WORD) for token in tokens)
    rules = CharacterRules(unknown, suffix=END_OF_WORD * marked, suffix_apart=END_OF_WORD in tokens)
    if marked and all(symbol + END_OF_WORD in tokens for symbol in byte_level.ALPHABET):
        stages = Split(Pattern(_CLIP), Behavior.REMOVED, invert=True), SpellBytes()
        definition = replace(
            definition,
            normalizers=(NFC(), Lowercase()),
            pre_tokenizers=stages,
            decoders=(ByteLevel(), BPEDecoder()),
        )
        how = "bytes with </w>, so CLIP's lower-casing and split are assumed"
    elif not marked and any(token.startswith(MARK) for token in tokens):
        rules = replace(rules, byte_fallback=byte_token(0) in tokens)
        definition = replace(
            definition, pre_tokenizers=(Metaspace(),), decoders=(ByteFallback(), decoders.Metaspace())
        )
        how = f"characters with {MARK}, so that is assumed to stand for a space and to start each word"
    else:
        definition = replace(
            definition, pre_tokenizers=(WhitespaceSplit(),), decoders=(BPEDecoder(),) * marked
        )
        how = "characters, not bytes, so text is assumed to be split at whitespace"
    if not marked and any(
        right.startswith("##") and left + right not in tokens for left, right in merges[:100]
    ):
        rules, definition = (
            replace(rules, prefix="##"),
            replace(definition, decoders=(decoders.WordPiece(cleanup=False),)),
        )
    return replace(definition, model=BpeSettings(merges, rules)).assuming(
        "split", f"The vocabulary is of {how}."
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

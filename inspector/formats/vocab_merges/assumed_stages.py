"""The stages that a vocabulary suggests, since vocab.json and merges.txt name none."""

import re
from collections.abc import Mapping
from dataclasses import replace

from inspector.engine.definition import Definition
from inspector.engine.models.bpe.alphabets import END_OF_WORD, CharacterRules
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.stages import decoders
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

Merges = list[tuple[str, str]]

LIKE_A_SPECIAL_TOKEN = re.compile(r"<[^<>\s]+>|\[[A-Z_]+\d*\]")
CLIP_PATTERN = r"'s|'t|'re|'ve|'m|'ll|'d|\p{L}+|\p{N}|[^\s\p{L}\p{N}]+"
_SPLIT_AT_WHITESPACE = "characters, not bytes, so text is assumed to be split at whitespace"


def assume(tokens: Mapping[str, int], merges: Merges, *, prefix_space: bool) -> tuple[Definition, str]:
    """Return a definition, and a sentence that says what was assumed."""
    if not _is_byte_level(tokens):
        definition, reason = _of_characters(tokens, merges)
        return definition, f"The vocabulary is of {reason}."
    definition = Definition(tokens, BpeSettings(merges), pre_tokenizers=gpt2_split(prefix_space=prefix_space))
    return definition, "The files do not say how text is split, so GPT-2's pattern (gpt2) is assumed."


def gpt2_split(*, prefix_space: bool) -> tuple[PrefixSpace | Split, ...]:
    split = Split(Pattern.named_or_written("gpt2"))
    return (PrefixSpace(), split) if prefix_space else (split,)


def _is_byte_level(tokens: Mapping[str, int]) -> bool:
    word_ends = sum(token.endswith(END_OF_WORD) for token in tokens)
    if word_ends > len(tokens) / 100:
        return False
    sample = [token for token in tokens if not LIKE_A_SPECIAL_TOKEN.fullmatch(token)][:5000]
    # A few added tokens may be written as plain text among the spelled ones.
    not_spelled = sum(byte_level.unspell(token) is None for token in sample)
    return not_spelled <= len(sample) / 50


def _of_characters(tokens: Mapping[str, int], merges: Merges) -> tuple[Definition, str]:
    unknown = next((token for token in ("<unk>", "[UNK]") if token in tokens), None)
    if any(token.endswith(END_OF_WORD) for token in tokens):
        rules = CharacterRules(unknown, suffix=END_OF_WORD, suffix_apart=END_OF_WORD in tokens)
        return _with_word_ends(Definition(tokens, BpeSettings(merges, rules)))
    rules = CharacterRules(unknown)
    if any(token.startswith(MARK) for token in tokens):
        rules = replace(rules, byte_fallback=byte_token(0) in tokens)
        definition = Definition(
            tokens,
            BpeSettings(merges, rules),
            pre_tokenizers=(Metaspace(),),
            decoders=(decoders.ByteFallback(), decoders.Metaspace()),
        )
        reason = f"characters with {MARK}, so that is assumed to stand for a space and to start each word"
    else:
        definition = Definition(
            tokens, BpeSettings(merges, rules), pre_tokenizers=(WhitespaceSplit(),), decoders=()
        )
        reason = _SPLIT_AT_WHITESPACE
    # With a prefix, "a" and "##b" make "ab", so the two parts as written are no token.
    if any(right.startswith("##") and left + right not in tokens for left, right in merges[:100]):
        model = BpeSettings(merges, replace(rules, prefix="##"))
        definition = replace(definition, model=model, decoders=(decoders.WordPiece(cleanup=False),))
    return definition, reason


def _with_word_ends(definition: Definition) -> tuple[Definition, str]:
    if all(symbol + END_OF_WORD in definition.tokens for symbol in byte_level.ALPHABET):
        clip = replace(
            definition,
            normalizers=(NFC(), Lowercase()),
            pre_tokenizers=(Split(Pattern(CLIP_PATTERN), Behavior.REMOVED, invert=True), SpellBytes()),
            decoders=(decoders.ByteLevel(), decoders.BPEDecoder()),
        )
        return clip, "bytes with </w>, so CLIP's lower-casing and split are assumed"
    plain = replace(definition, pre_tokenizers=(WhitespaceSplit(),), decoders=(decoders.BPEDecoder(),))
    return plain, _SPLIT_AT_WHITESPACE

"""From learned tokens to a whole tokenizer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from inspector.engine.definition import Definition
from inspector.engine.models.base import ModelSettings
from inspector.engine.models.bpe.alphabets import END_OF_WORD, CharacterRules
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.models.lookup import LookupSettings
from inspector.engine.models.unigram.model import UnigramSettings
from inspector.engine.models.wordpiece import WordPieceSettings
from inspector.engine.stages import decoders
from inspector.engine.stages.added_tokens import AddedToken
from inspector.engine.stages.patterns import Pattern
from inspector.engine.stages.post_processors import PostProcessor
from inspector.engine.stages.word_marks import MARK
from inspector.engine.text.notation import Notation
from inspector.training.options import Options

Merges = list[tuple[str, str]]
_ROLES = {
    "eos": ("<|endoftext|>", "</s>", "<eos>"),
    "bos": ("<s>", "<bos>"),
    "pad": ("<|pad|>", "<pad>", "[PAD]"),
    "unk": ("<unk>", "[UNK]"),
    **{role: (f"[{role.upper()}]",) for role in ("cls", "sep", "mask")},
}


def notation_of(options: Options) -> Notation:
    if options.base:
        return options.base.notation
    family, suffix = options.family, END_OF_WORD * (options.end_of_word != "none")
    return Notation(
        family.byte_level, family.byte_fallback, MARK * family.marks_spaces, family.prefix, suffix
    )


def prefix_of(options: Options) -> str:
    return options.base.model.notation.prefix if options.base else options.family.prefix


def _model(
    options: Options, tokens: dict[str, int], merges: Merges, scores: Sequence[float]
) -> ModelSettings:
    family = options.family
    if family.byte_level:
        return BpeSettings(merges)
    unknown = family.special_tokens[0]
    if family.trainer == "unigram":
        # A special token scores least, so that it is not the likeliest way to spell its own text.
        padded = [*scores, *[min(scores, default=0)] * (len(tokens) - len(scores))]
        return UnigramSettings(padded, tokens[unknown], family.byte_fallback)
    if family.trainer == "words":
        return LookupSettings(unknown)
    if family.prefix:
        return WordPieceSettings(unknown, family.prefix)
    apart = options.end_of_word == "separate"
    return BpeSettings(
        merges, CharacterRules(unknown, False, family.byte_fallback, "", notation_of(options).suffix, apart)
    )


def _decoders(options: Options) -> tuple[decoders.Decoder, ...]:
    family = options.family
    if family.byte_level:
        return (decoders.ByteLevel(),)
    if family.marks_spaces:
        return (
            decoders.Replace(Pattern.of_text(MARK), " "),
            *[decoders.ByteFallback()] * family.byte_fallback,
            decoders.Fuse(),
        )
    if family.prefix:
        return (decoders.WordPiece(family.prefix),)
    if family.trainer == "words" and options.drops_whitespace:
        return ()
    return (decoders.Fuse(),) if options.end_of_word == "none" else (decoders.BPEDecoder(),)


def trained(
    options: Options, spellings: Sequence[str], merges: Merges, scores: Sequence[float]
) -> Definition:
    own = {spelling: token_id for token_id, spelling in enumerate(spellings)}
    tokens = dict(own)
    added = tuple(AddedToken(text, tokens.setdefault(text, len(tokens))) for text in options.reserved)
    return Definition(
        own if options.family.byte_level else tokens,
        _model(options, tokens, merges, scores),
        added,
        options.normalizers,
        options.pre_tokenizers,
        _decoders(options),
        PostProcessor.around([tokens["[CLS]"]], [tokens["[SEP]"]])
        if options.family.prefix
        else PostProcessor(),
    )


def roles_of(options: Options) -> dict[str, str]:
    """Give each role to the first of its usual tokens that was asked for."""
    roles: dict[str, str] = {}
    for role, texts in _ROLES.items():
        for text in texts:
            if text in options.reserved:
                roles.setdefault(role, text)
    return roles


def extended(options: Options, base: Definition, spellings: Sequence[str], merges: Merges) -> Definition:
    """The new tokens take the IDs after the highest old one, and the new merges come last."""
    old, first = cast(BpeSettings, base.model), len(spellings) - len(merges)
    ties = [*old.ties, *range(len(old.merges), len(old.merges) + len(merges))] if old.ties else ()
    definition = replace(
        base,
        tokens={**base.tokens, **{text: token_id for token_id, text in enumerate(spellings[first:], first)}},
        model=replace(old, merges=[*old.merges, *merges], ties=ties),
    )
    for text in options.special_tokens:
        definition = definition.with_special_token(text)
    return definition

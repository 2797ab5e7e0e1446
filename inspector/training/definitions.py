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
    family = options.family
    return Notation(
        byte_level=family.byte_level,
        byte_fallback=family.byte_fallback,
        space=MARK if family.marks_spaces else "",
        prefix=family.prefix,
        suffix="" if options.end_of_word == "none" else END_OF_WORD,
    )


def prefix_of(options: Options) -> str:
    """Return the mark of a token that continues a word, such as ##, if the model has one."""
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
    rules = CharacterRules(
        unknown=unknown,
        byte_fallback=family.byte_fallback,
        suffix=notation_of(options).suffix,
        suffix_apart=options.end_of_word == "separate",
    )
    return BpeSettings(merges, rules)


def _decoders(options: Options) -> tuple[decoders.Decoder, ...]:
    family = options.family
    if family.byte_level:
        return (decoders.ByteLevel(),)
    if family.marks_spaces:
        fallback = [decoders.ByteFallback()] if family.byte_fallback else []
        return (decoders.Replace(Pattern.of_text(MARK), " "), *fallback, decoders.Fuse())
    if family.prefix:
        return (decoders.WordPiece(family.prefix),)
    if family.trainer == "words" and options.drops_whitespace:
        return ()
    return (decoders.Fuse(),) if options.end_of_word == "none" else (decoders.BPEDecoder(),)


def trained(
    options: Options, spellings: Sequence[str], merges: Merges, scores: Sequence[float]
) -> Definition:
    """Return a new tokenizer. Its special tokens take the IDs after the learned ones."""
    learned = {spelling: token_id for token_id, spelling in enumerate(spellings)}
    tokens = dict(learned)
    for text in options.reserved:
        tokens.setdefault(text, len(tokens))
    post_processor = PostProcessor()
    if options.family.prefix:  # WordPiece, as BERT has it
        post_processor = PostProcessor.around([tokens["[CLS]"]], [tokens["[SEP]"]])
    return Definition(
        tokens=learned if options.family.byte_level else tokens,
        model=_model(options, tokens, merges, scores),
        added_tokens=tuple(AddedToken(text, tokens[text]) for text in options.reserved),
        normalizers=options.normalizers,
        pre_tokenizers=options.pre_tokenizers,
        decoders=_decoders(options),
        post_processor=post_processor,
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
    old = cast(BpeSettings, base.model)
    first_id = len(spellings) - len(merges)
    new_tokens = {text: token_id for token_id, text in enumerate(spellings[first_id:], first_id)}
    ties = [*old.ties, *range(len(old.merges), len(old.merges) + len(merges))] if old.ties else ()
    definition = replace(
        base,
        tokens={**base.tokens, **new_tokens},
        model=replace(old, merges=[*old.merges, *merges], ties=ties),
    )
    for text in options.special_tokens:
        definition = definition.with_special_token(text)
    return definition

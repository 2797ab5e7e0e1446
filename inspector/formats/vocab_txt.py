"""BERT's vocab.txt: one WordPiece token a line. The rest of BERT's pipeline is implied."""

import re
from dataclasses import replace
from typing import Any

from inspector.display import quoted
from inspector.engine.definition import Definition
from inspector.engine.models.wordpiece import WordPieceSettings
from inspector.engine.stages import decoders
from inspector.engine.stages.added_tokens import AddedToken
from inspector.engine.stages.class_splits import BertPreTokenizer
from inspector.engine.stages.normalizers import BertNormalizer
from inspector.engine.stages.post_processors import PostProcessor
from inspector.errors import InspectorError
from inspector.formats.configs import Configs
from inspector.formats.presets import Preset
from inspector.formats.source import Source, numbered

BERT_ROLES = {role: f"[{role.upper()}]" for role in ("unk", "sep", "cls", "pad", "mask")}
_MARKER_LINE = re.compile(r"(?:\A|[\r\n])\[(?:PAD|UNK|CLS)\][ \t]*[\r\n]")
_MARKER = re.compile(r"\[.+\]|<.+>")


def looks_like(source: Source) -> bool:
    named = "vocab" in source.name.lower() and source.path.suffix.lower() == ".txt"
    lines = source.opening.split("\n")
    one_word_each = sum(" " in line.strip() for line in lines) <= len(lines) // 20
    return one_word_each and (named or bool(_MARKER_LINE.search(source.opening)))


def as_bert(definition: Definition, normalizer: BertNormalizer) -> Definition:
    return replace(
        definition,
        normalizers=(normalizer,),
        pre_tokenizers=(BertPreTokenizer(),),
        decoders=(decoders.WordPiece(),),
        post_processor=PostProcessor.around(
            *([definition.id_of(definition.roles.get(role))] for role in ("cls", "sep"))
        ),
    )


def _spellings(source: Source, preset: Preset) -> tuple[list[str], dict[str, str]]:
    lines = [line.strip(" \t") for line in source.lines]
    filled = [number for number, line in enumerate(lines) if line]
    lines = lines[filled[0] : filled[-1] + 1] if filled else []
    if "" not in lines or not any(lines[1::2]):  # Double spacing can only be an accident.
        return [line.rstrip() or line for line in lines if line], {}
    place = f"{source.name}, line {filled[0] + lines.index('') + 1:,} is blank"
    if "skip-blank" in preset.switches:
        return [line.rstrip() or line for line in lines if line], {"blank lines": f"{place}, and is skipped."}
    taken = f"{place}. It takes an ID, as in `tokenizers`; if it is a slip, every later ID is too high."
    return [line.rstrip() or line for line in lines], {"blank lines": taken}


def _is_lower_case(definition: Definition, settings: dict[str, Any], preset: Preset) -> tuple[bool, str]:
    if chosen := preset.switches & {"cased", "uncased"}:
        return "uncased" in chosen, f"It was chosen to be {max(chosen)} when opening."
    if isinstance(lower := settings.get("do_lower_case"), bool):
        return lower, ""
    if any(token != token.lower() and not _MARKER.fullmatch(token) for token in definition.tokens):
        return (
            False,
            "No config says whether text is lower-cased. Some tokens have capitals, so it is assumed to be cased.",
        )
    return (
        True,
        "No config says whether text is lower-cased. No token has a capital, so it is assumed to be uncased.",
    )


def read(source: Source, preset: Preset) -> Definition:
    spellings, assumptions = _spellings(source, preset)
    tokens, shadowed = numbered(spellings, source.name)
    configs = Configs(source.path.parent)
    definition = configs.complete(
        Definition(
            "",
            tokens,
            WordPieceSettings(),
            shadowed=shadowed,
            assumptions=assumptions,
            files=(source.path,),
            format="vocab.txt",
        )
    )
    roles = {role: text for role, text in BERT_ROLES.items() if text in tokens} | dict(definition.roles)
    if "unk" not in roles:
        raise InspectorError(
            f"{source.name} has no [UNK] line, so it is not a WordPiece vocabulary. Is it the right file?"
        )
    added = {text: AddedToken(text, tokens[text]) for text in roles.values() if text in tokens}
    added |= {token.text: token for token in definition.added_tokens}
    definition = replace(
        definition, model=WordPieceSettings(roles["unk"]), roles=roles, added_tokens=tuple(added.values())
    )
    lower, why = _is_lower_case(definition, configs.settings, preset)
    accents = configs.settings.get("strip_accents")
    normalizer = BertNormalizer(
        True,
        configs.settings.get("tokenize_chinese_chars") is not False,
        accents if isinstance(accents, bool) else None,
        lower,
    )
    return as_bert(definition.assuming("case", why) if why else definition, normalizer)


def write(definition: Definition) -> tuple[dict[str, bytes], dict[str, Any]]:
    def refuse(reason: str) -> InspectorError:
        return InspectorError(f"vocab.txt cannot hold this tokenizer: {reason}. Save it as tokenizer-json.")

    model, normalizer = definition.model, next(iter(definition.normalizers), None)
    if not isinstance(model, WordPieceSettings) or model != WordPieceSettings(model.unknown):
        raise refuse(f"it is for WordPiece with BERT's settings, and this is {model.describe()}")
    if not (isinstance(normalizer, BertNormalizer) and normalizer.clean_text) or definition.stages[1:] != (
        BertPreTokenizer(),
    ):
        raise refuse("it implies BERT's normalizer and split, and this has others")
    spellings = {**definition.shadowed, **{token_id: text for text, token_id in definition.tokens.items()}}
    if len(spellings) != max(spellings) + 1:
        raise refuse("its IDs have gaps")
    if odd := [text for text in spellings.values() if re.search(r"^[ \t]|[\r\n]|\S\s+\Z", text)]:
        raise refuse(f"a line cannot hold the token {quoted(odd[0])}")
    config = {
        "tokenizer_class": "BertTokenizer",
        "unk_token": model.unknown,
        "do_lower_case": normalizer.lowercase,
        "strip_accents": normalizer.strip_accents,
        "tokenize_chinese_chars": normalizer.handle_chinese_chars,
    }
    lines = "".join(f"{spellings[token_id]}\n" for token_id in range(len(spellings)))
    return {"vocab.txt": lines.encode("utf-8", "surrogatepass")}, config

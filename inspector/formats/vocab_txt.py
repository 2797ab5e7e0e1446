"""BERT's vocab.txt: one WordPiece token a line. The rest of BERT's pipeline is implied."""

import re
from collections.abc import Mapping
from dataclasses import replace

from inspector.display import quoted
from inspector.engine.definition import Definition
from inspector.engine.models.wordpiece import WordPieceSettings
from inspector.engine.stages import decoders
from inspector.engine.stages.added_tokens import AddedToken
from inspector.engine.stages.class_splits import BertPreTokenizer
from inspector.engine.stages.normalizers import BertNormalizer
from inspector.engine.stages.post_processors import PostProcessor
from inspector.errors import InspectorError
from inspector.formats.base import Hints, Roles, TokenizerFile, Written
from inspector.formats.presets import Preset
from inspector.formats.source import Folder, Source
from inspector.formats.token_lists import numbered

_BERT_ROLES = {role: f"[{role.upper()}]" for role in ("unk", "sep", "cls", "pad", "mask")}
_MARKER_LINE = re.compile(r"(?:\A|[\r\n])\[(?:PAD|UNK|CLS)\][ \t]*[\r\n]")
_MARKER = re.compile(r"\[.+\]|<.+>")
_UNFIT_FOR_A_LINE = re.compile(r"^[ \t]|[\r\n]|\S\s+\Z")


def looks_like(source: Source) -> bool:
    is_named_so = "vocab" in source.name.lower() and source.path.suffix.lower() == ".txt"
    lines = source.opening.split("\n")
    one_word_each = sum(" " in line.strip() for line in lines) <= len(lines) // 20
    return one_word_each and not source.is_json and (is_named_so or bool(_MARKER_LINE.search(source.opening)))


def as_bert(
    definition: Definition, normalizer: BertNormalizer, cls: int | None, sep: int | None
) -> Definition:
    return replace(
        definition,
        normalizers=(normalizer,),
        pre_tokenizers=(BertPreTokenizer(),),
        decoders=(decoders.WordPiece(),),
        post_processor=PostProcessor.around([cls], [sep]),
    )


def _spellings(source: Source, preset: Preset) -> tuple[list[str], dict[str, str]]:
    """Return the tokens in their order, and what was assumed about blank lines among them."""
    # A token may itself be whitespace, such as U+2028, and then it is not trimmed away.
    trimmed = [line.strip(" \t") for line in source.lines]
    trimmed = [line.rstrip() or line for line in trimmed]
    filled = [number for number, line in enumerate(trimmed) if line]
    lines = trimmed[filled[0] : filled[-1] + 1] if filled else []
    without_blanks = [line for line in lines if line]
    is_double_spaced = not any(lines[1::2])  # which can only be an accident
    if "" not in lines or is_double_spaced:
        return without_blanks, {}
    place = f"{source.name}, line {filled[0] + lines.index('') + 1:,} is blank"
    if "skip-blank" in preset.switches:
        return without_blanks, {"blank lines": f"{place}, and is skipped."}
    taken = f"{place}. It takes an ID, as in `tokenizers`; if it is a slip, every later ID is too high."
    return lines, {"blank lines": taken}


def _is_lower_case(tokens: Mapping[str, int], hints: Hints) -> tuple[bool, str]:
    """Return whether text is lower-cased, and why that is assumed if no config says so."""
    if chosen := hints.preset.switches & {"cased", "uncased"}:
        return "uncased" in chosen, f"It was chosen to be {max(chosen)} when opening."
    if hints.lower_case is not None:
        return hints.lower_case, ""
    unsaid = "No config says whether text is lower-cased."
    if any(token != token.lower() and not _MARKER.fullmatch(token) for token in tokens):
        return False, f"{unsaid} Some tokens have capitals, so it is assumed to be cased."
    return True, f"{unsaid} No token has a capital, so it is assumed to be uncased."


def read(source: Source, _folder: Folder, hints: Hints) -> TokenizerFile:
    spellings, assumptions = _spellings(source, hints.preset)
    tokens, shadowed = numbered(spellings, source.name)
    roles = {role: text for role, text in _BERT_ROLES.items() if text in tokens} | dict(hints.roles)
    if "unk" not in roles:
        raise InspectorError(
            f"{source.name} has no [UNK] line, so it is not a WordPiece vocabulary. Is it the right file?"
        )
    # The configs add the tokens that they list, with their own flags.
    unlisted = [
        text for text in dict.fromkeys(roles.values()) if text in tokens and text not in hints.listed_tokens
    ]
    added = tuple(AddedToken(text, tokens[text]) for text in unlisted)
    lower_case, reason = _is_lower_case(tokens, hints)
    if reason:
        assumptions["case"] = reason
    normalizer = BertNormalizer(
        handle_chinese_chars=hints.split_chinese is not False,
        strip_accents=hints.strip_accents,
        lowercase=lower_case,
    )

    def id_of(role: str) -> int | None:
        return tokens.get(roles[role], hints.listed_tokens.get(roles[role])) if role in roles else None

    definition = Definition(tokens, WordPieceSettings(roles["unk"]), added_tokens=added, shadowed=shadowed)
    definition = as_bert(definition, normalizer, cls=id_of("cls"), sep=id_of("sep"))
    return TokenizerFile(definition, (source,), roles=roles, assumptions=assumptions)


def _refusal(reason: str) -> InspectorError:
    return InspectorError(f"vocab.txt cannot hold this tokenizer: {reason}. Save it as tokenizer-json.")


def write(definition: Definition, _roles: Roles, name: str) -> Written:
    model = definition.model
    if not isinstance(model, WordPieceSettings) or model != WordPieceSettings(model.unknown):
        raise _refusal(f"it is for WordPiece with BERT's settings, and this is {model.describe()}")
    match definition.stages:
        case (BertNormalizer(clean_text=True) as normalizer, BertPreTokenizer()):
            settings = {
                "unk_token": model.unknown,
                "do_lower_case": normalizer.lowercase,
                "strip_accents": normalizer.strip_accents,
                "tokenize_chinese_chars": normalizer.handle_chinese_chars,
            }
        case _:
            raise _refusal("it implies BERT's normalizer and split, and this has others")
    spellings = {**definition.shadowed, **{token_id: text for text, token_id in definition.tokens.items()}}
    if len(spellings) != max(spellings) + 1:
        raise _refusal("its IDs have gaps")
    if unfit := [text for text in spellings.values() if _UNFIT_FOR_A_LINE.search(text)]:
        raise _refusal(f"a line cannot hold the token {quoted(unfit[0])}")
    lines = "".join(f"{spellings[token_id]}\n" for token_id in range(len(spellings)))
    return Written({name: lines.encode("utf-8", "surrogatepass")}, settings, tokenizer_class="BertTokenizer")

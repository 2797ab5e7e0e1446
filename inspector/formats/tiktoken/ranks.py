"""Reading tiktoken's rank files: one token a line, in Base64, with its rank."""

import binascii
import hashlib
import re
from collections.abc import Mapping
from dataclasses import replace

from inspector.display import quoted
from inspector.engine.definition import Definition, Fault
from inspector.engine.models.bpe.derivation import with_derived_merges
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.stages.added_tokens import AddedToken
from inspector.engine.stages.patterns import NAMED, Pattern
from inspector.engine.stages.post_processors import PostProcessor
from inspector.engine.stages.pre_tokenizers import Behavior, Split
from inspector.engine.text import byte_level
from inspector.errors import InspectorError
from inspector.formats import regex_syntax
from inspector.formats.configs import Configs
from inspector.formats.fields import Fields
from inspector.formats.presets import NeedsPreset, Preset
from inspector.formats.source import Source, check_size, checked_id, checked_vocabulary
from inspector.formats.tiktoken import writer as rank_writer
from inspector.formats.tiktoken.known_files import RANK_PRESETS
from inspector.formats.vocab_merges.own_settings import checked_version

RANK_FORMAT = "tiktoken rank file"
_FIRST_LINE = re.compile(r"[A-Za-z0-9+/]{2,}={0,2}[ \t]+\d+[ \t]*(?:[\r\n]|\Z)")


def looks_like(source: Source) -> bool:
    return bool(_FIRST_LINE.match(source.opening)) and "= " in source.opening.replace("\t", " ")


def matches_only(pattern: Pattern) -> Split:
    """Split as tiktoken does, which drops the text between matches."""
    return Split(pattern) if pattern.name else Split(pattern, Behavior.REMOVED, invert=True)


def from_ranks(ranks: Mapping[bytes, int], source: Source, format: str) -> Definition:
    spelled = zip(byte_level.spell_all(ranks), ranks.values(), strict=True)
    # One call to `dict` would hold the GIL, and so the window, throughout.
    tokens = checked_vocabulary({spelling: rank for spelling, rank in spelled}, source.name)  # noqa: C416
    model = with_derived_merges(BpeSettings((), whole_pieces=True), tokens, "ranks")
    return Definition("", tokens, model, files=(source.path,), format=format)


def _read_ranks(source: Source) -> tuple[dict[bytes, int], tuple[Fault, ...]]:
    ranks, repeats = dict[bytes, int](), []
    check_size(len(source.lines) - source.lines.count(""), source.name)
    for number, line in enumerate(source.lines, 1):
        if parts := line.split():
            try:
                token, rank = parts
                # Whisper's file writes an empty token as a lone "=".
                if (data := b"" if token == "=" else binascii.a2b_base64(token, strict_mode=True)) in ranks:
                    repeats.append(
                        Fault("duplicate-token", f"rank {ranks[data]}, which line {number:,} repeats")
                    )
                ranks[data] = int(rank)
            except ValueError:
                raise InspectorError(
                    f"{source.name}, line {number:,}: {quoted(line)} is not a Base64 token and its rank. "
                    "Mend the line, or download the file again if it was cut short."
                ) from None
    return ranks, tuple(repeats)


def _named_by_hash(data: bytes) -> str:
    digest = hashlib.sha256(data).hexdigest()
    return next((name for name, preset in RANK_PRESETS.items() if preset.sha256 == digest), "")


def _recognised(ranks: Mapping[bytes, int]) -> str:
    """Hash the tokens as the published files lay them out, so that re-saving or renaming changes nothing."""
    lines = (
        b"%s %d\n" % (binascii.b2a_base64(data, newline=False), ranks[data])
        for data in sorted(ranks, key=ranks.__getitem__)
    )
    return _named_by_hash(b"".join(lines))


def _with_sidecar(definition: Definition, source: Source) -> Definition:
    fields = checked_version(Fields(source.json, source.name), rank_writer.VERSION)
    own = fields.get("token_inspector_pattern", str, "")
    pattern = Pattern(own) if own else regex_syntax.from_tiktoken(fields.get("pat_str", str))
    special, roles = fields.get("special_tokens", dict, {}), fields.get("token_inspector_roles", dict, {})
    template = (
        i if i is None else checked_id(i, "template", source.name)
        for i in fields.get("token_inspector_template", list, [None])
    )
    return replace(
        definition,
        pre_tokenizers=(
            Split(pattern)
            if fields.get("token_inspector_keeps_gaps", bool, False)
            else matches_only(pattern),
        ),
        added_tokens=tuple(
            AddedToken(text, checked_id(value, text, source.name)) for text, value in special.items()
        ),
        post_processor=PostProcessor(tuple(template)),
        roles={role: str(text) for role, text in roles.items()},
        files=(*definition.files, source.path),
    )


def _with_special_tokens(definition: Definition, name: str) -> Definition:
    preset, taken = RANK_PRESETS[name], set(definition.tokens.values())
    if definition.added_tokens or not taken.isdisjoint(preset.special_tokens.values()):
        return definition
    added = tuple(AddedToken(text, token_id) for text, token_id in preset.special_tokens.items())
    return replace(definition, added_tokens=added, roles=preset.roles).assuming(
        "special tokens", f"Rank files hold no special tokens, so {name}'s are assumed."
    )


def read(source: Source, preset: Preset) -> Definition:
    ranks, repeats = _read_ranks(source)
    known, chosen = (
        _named_by_hash(source.data) or _recognised(ranks),
        preset.split.lower().removesuffix("_base"),
    )
    sidecar = rank_writer.sidecar_of(source.path)
    if not (known or chosen or sidecar.is_file()):
        raise NeedsPreset(
            f"{source.name} is a rank file that does not say how text is split, and it is none of the well-known "
            f"ones (was it cut short?). Choose a preset: {', '.join(RANK_PRESETS | NAMED)}, or a pattern."
        )
    definition = replace(from_ranks(ranks, source, RANK_FORMAT), name=known, oddities=repeats)
    if sidecar.is_file():
        definition = _with_sidecar(definition, Source(sidecar))
        if not chosen:
            return definition
    definition, family = (
        Configs(source.path.parent).complete(definition),
        chosen if chosen in RANK_PRESETS else known,
    )
    if family and "no-special" not in preset.switches and not sidecar.is_file():
        definition = _with_special_tokens(definition, family)
    elif not definition.added_tokens:
        definition = definition.assuming("special tokens", "No special tokens are assumed.")
    if chosen and chosen not in RANK_PRESETS:
        pattern = (
            Pattern.named_or_written(chosen)
            if re.fullmatch(r"[\w-]+", chosen)
            else regex_syntax.from_tiktoken(preset.split)
        )
    else:
        pattern = Pattern.named_or_written(RANK_PRESETS[family].split)
    why = (
        "The split was chosen when opening"
        if chosen
        else f"The tokens are {known}'s, so its split is assumed"
    )
    definition = replace(definition, pre_tokenizers=(matches_only(pattern),))
    return definition.assuming("split", f"{why}: {pattern.name or pattern.source}.")

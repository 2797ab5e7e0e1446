"""Reading tiktoken's rank files: one token a line, in Base64, with its rank."""

import binascii
import hashlib
import re
from collections.abc import Mapping
from dataclasses import replace

from inspector.display import quoted
from inspector.engine.definition import Definition
from inspector.engine.models.bpe.derivation import with_derived_merges
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.stages.added_tokens import AddedToken
from inspector.engine.stages.patterns import NAMED, Pattern
from inspector.engine.stages.post_processors import PostProcessor
from inspector.engine.stages.pre_tokenizers import Behavior, Split
from inspector.engine.text import byte_level
from inspector.errors import InspectorError
from inspector.findings import Case
from inspector.formats import regex_syntax
from inspector.formats.base import Hints, TokenizerFile
from inspector.formats.fields import Fields
from inspector.formats.presets import NeedsPreset
from inspector.formats.source import Folder, Source
from inspector.formats.tiktoken import writer
from inspector.formats.tiktoken.known_files import RANK_PRESETS
from inspector.formats.token_lists import check_size, checked_id, checked_vocabulary

_FIRST_LINE = re.compile(r"[A-Za-z0-9+/]{2,}={0,2}[ \t]+\d+[ \t]*(?:[\r\n]|\Z)")


def looks_like(source: Source) -> bool:
    return bool(_FIRST_LINE.match(source.opening)) and "= " in source.opening.replace("\t", " ")


def matches_only(pattern: Pattern) -> Split:
    """Split as tiktoken does, which drops the text between matches."""
    return Split(pattern) if pattern.name else Split(pattern, Behavior.REMOVED, invert=True)


def from_ranks(ranks: Mapping[bytes, int], source: Source) -> Definition:
    spelled = zip(byte_level.spell_all(ranks), ranks.values(), strict=True)
    # One call to `dict` would hold the GIL, and so the window, throughout.
    tokens = checked_vocabulary({spelling: rank for spelling, rank in spelled}, source.name)  # noqa: C416
    model = with_derived_merges(BpeSettings((), whole_pieces=True), tokens, "ranks")
    return Definition(tokens, model)


def _read_ranks(source: Source) -> tuple[dict[bytes, int], tuple[Case, ...]]:
    """Return each token's rank, and a case for each token that comes twice."""
    ranks: dict[bytes, int] = {}
    repeats = []
    check_size(len(source.lines) - source.lines.count(""), source.name)
    for number, line in enumerate(source.lines, 1):
        parts = line.split()
        if not parts:
            continue
        try:
            token, rank = parts
            # Whisper's file writes an empty token as a lone "=".
            data = b"" if token == "=" else binascii.a2b_base64(token, strict_mode=True)
            if data in ranks:
                repeats.append(
                    Case.of("duplicate-token", f"rank {ranks[data]}, which line {number:,} repeats")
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


def _with_sidecar(file: TokenizerFile, sidecar: Source) -> TokenizerFile:
    fields = Fields(sidecar.json, sidecar.name)
    fields.check_version(writer.VERSION)
    own_pattern = fields.get("token_inspector_pattern", str, "")
    pattern = Pattern(own_pattern) if own_pattern else regex_syntax.from_tiktoken(fields.get("pat_str", str))
    keeps_gaps = fields.get("token_inspector_keeps_gaps", bool, False)
    special_tokens = tuple(
        AddedToken(text, checked_id(value, text, sidecar.name))
        for text, value in fields.get("special_tokens", dict, {}).items()
    )
    template = tuple(
        None if value is None else checked_id(value, "template", sidecar.name)
        for value in fields.get("token_inspector_template", list, [None])
    )
    file = file.changing(
        pre_tokenizers=(Split(pattern) if keeps_gaps else matches_only(pattern),),
        added_tokens=special_tokens,
        post_processor=PostProcessor(template),
    )
    roles = {role: str(text) for role, text in fields.get("token_inspector_roles", dict, {}).items()}
    return replace(file, roles=roles, sources=(*file.sources, sidecar))


def _with_special_tokens(file: TokenizerFile, family: str) -> TokenizerFile:
    """Assume those of a well-known file, unless their IDs are taken."""
    preset = RANK_PRESETS[family]
    if not set(file.definition.tokens.values()).isdisjoint(preset.special_tokens.values()):
        return file
    added = tuple(AddedToken(text, token_id) for text, token_id in preset.special_tokens.items())
    file = replace(file.changing(added_tokens=added), roles=preset.roles)
    return file.assuming("special tokens", f"Rank files hold no special tokens, so {family}'s are assumed.")


def _chosen_pattern(split: str) -> Pattern:
    name = family_name(split)
    if name in RANK_PRESETS:
        return Pattern.named_or_written(RANK_PRESETS[name].split)
    if re.fullmatch(r"[\w-]+", name):
        return Pattern.named_or_written(name)
    return regex_syntax.from_tiktoken(split)


def family_name(split: str) -> str:
    """Return `cl100k` for `CL100K_base`."""
    return split.lower().removesuffix("_base")


def read(source: Source, folder: Folder, hints: Hints) -> TokenizerFile:
    ranks, repeats = _read_ranks(source)
    known = _named_by_hash(source.data) or _recognised(ranks)
    split = hints.preset.split
    sidecar = folder.get(writer.sidecar_of(source.name))
    if not (known or split or sidecar):
        raise NeedsPreset(
            f"{source.name} is a rank file that does not say how text is split, and it is none of the well-known "
            f"ones (was it cut short?). Choose a preset: {', '.join(RANK_PRESETS | NAMED)}, or a pattern."
        )
    file = TokenizerFile(from_ranks(ranks, source), (source,), name=known, cases=repeats)
    if sidecar:
        file = _with_sidecar(file, sidecar)
        if not split:
            return replace(file, ignores_configs=True)
    if not (file.definition.added_tokens or hints.listed_tokens):
        family = family_name(split) if family_name(split) in RANK_PRESETS else known
        if family and not sidecar and "no-special" not in hints.preset.switches:
            file = _with_special_tokens(file, family)
        else:
            file = file.assuming("special tokens", "No special tokens are assumed.")
    pattern = _chosen_pattern(split or known)
    reason = (
        "The split was chosen when opening" if split else f"The tokens are {known}'s, so its split is assumed"
    )
    file = file.changing(pre_tokenizers=(matches_only(pattern),))
    return file.assuming("split", f"{reason}: {pattern.name or pattern.source}.")

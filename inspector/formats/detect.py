"""Telling what a file or folder holds, by its content, and handing it to the right reader."""

import re
from dataclasses import replace
from pathlib import Path

from inspector import files
from inspector.engine.definition import Definition
from inspector.errors import InspectorError
from inspector.formats import pair_finding, ranks, tokenizer_json, training_record, vocab_merges
from inspector.formats.presets import Preset
from inspector.formats.source import Source, files_in

_PLAIN_NAMES = re.compile(r"vocab|encoder|merges|tokenizer|", re.IGNORECASE)


def read(path: Path, preset: str | None = None) -> Definition:
    with files.reading(path):
        is_folder = path.is_dir()
    source = Source(_main_file(path) if is_folder else path)
    definition = training_record.with_counts(_read_file(source, preset), source.path.parent)
    return definition if definition.name else replace(definition, name=_name_for(source.path))


def looks_like_tokenizer(path: Path) -> bool:
    """Say whether something that was dropped on the window is meant as a tokenizer rather than as text."""
    source = Source(path)
    return path.is_dir() or _is_vocabulary(source) or _is_merges(source)


def _name_for(path: Path) -> str:
    stem = re.sub(r"[-_. ]*(vocab|merges|encoder|tokenizer)[-_. ]*", "", path.stem, flags=re.IGNORECASE)
    return stem or path.absolute().parent.name or path.name


def _main_file(folder: Path) -> Path:
    if whole := files_in(folder).get("tokenizer.json"):
        return whole
    found = pair_finding.merges_in(folder) or pair_finding.vocabularies_in(folder)
    usual = [path for path in found if _PLAIN_NAMES.fullmatch(path.stem)]
    if len(usual or found) == 1:
        return (usual or found)[0]
    if found:
        names = ", ".join(path.name for path in found[:4])
        raise InspectorError(f"{folder} holds several tokenizers ({names}). Open one of those files.")
    raise InspectorError(
        f"{folder} holds no tokenizer. Choose a folder with vocab.json and merges.txt in it."
    )


def _is_vocabulary(source: Source) -> bool:
    return pair_finding.looks_like_vocabulary(source) or pair_finding.is_named_vocabulary(source.path)


def _is_merges(source: Source) -> bool:
    return pair_finding.looks_like_merges(source) or pair_finding.is_named_merges(source.path)


def _read_file(source: Source, preset: str | None) -> Definition:
    source.refuse_placeholder()
    if source.opening.startswith("{") and isinstance(source.json.get("model"), dict):
        return tokenizer_json.read(source)
    if ranks.looks_like(source):
        return ranks.read(source, Preset.of(preset))
    if not _is_vocabulary(source) and not _is_merges(source):
        raise InspectorError(f"{source.name} is not a tokenizer file. Open a vocab.json or a merges.txt.")
    folder = source.path.parent
    vocabularies, merges = pair_finding.vocabularies_in(folder), pair_finding.merges_in(folder)
    if not _is_vocabulary(source):
        partner = pair_finding.partner_of(source.path, vocabularies, merges)
        return vocab_merges.read(Source(partner) if partner else None, source, preset)
    partner = pair_finding.partner_of(source.path, merges, vocabularies)
    if partner is None:
        raise InspectorError(f"{source.name} has no merges beside it. Put its merges.txt in the same folder.")
    return vocab_merges.read(source, Source(partner), preset)

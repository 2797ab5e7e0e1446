"""Telling what a file or folder holds, by its content, and handing it to the right reader."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from inspector import files
from inspector.engine.definition import Definition
from inspector.errors import InspectorError
from inspector.formats import training_record, vocab_txt
from inspector.formats.gguf import header as gguf_header
from inspector.formats.gguf import tokenizer as gguf_tokenizer
from inspector.formats.presets import Preset, with_split
from inspector.formats.sentencepiece import model_file as sentencepiece_model
from inspector.formats.source import Source, files_in
from inspector.formats.tiktoken import minbpe, ranks, tekken
from inspector.formats.tokenizer_json import document as tokenizer_json
from inspector.formats.vocab_merges import pair as vocab_merges
from inspector.formats.vocab_merges import partner as pair_finding

Reader = Callable[[Source, Preset], Definition]
_PLAIN_NAMES = re.compile(r"vocab|encoder|merges|tokenizer|spiece|tekken|", re.IGNORECASE)
_WHOLE_JSON = re.compile(r'"(?:added_tokens|pre_tokenizer|normalizer)"\s*:\s*[\[{n]|"default_vocab_size"')
_FORMAT_WORDS = re.compile(
    r"(?i)(?:[-_. ]*(?:ggml|vocab|merges|encoder|tokenizer|spiece|sentencepiece|\.bpe|\.model))+[-_. ]*"
)
_KNOWN = (
    "tokenizer.json, vocab.json with merges.txt, vocab.txt, a SentencePiece .model, a GGUF or a rank file"
)
_MOST_FILES_TRIED = 200


def read(path: Path, preset: str | None = None, *, lenient: bool = False) -> Definition:
    """With `lenient`, broken merges are left out and listed in the definition's faults."""
    with files.reading(path):
        is_folder = path.is_dir()
    source = Source(_main_file(path) if is_folder else path)
    source.refuse_placeholder()
    if not (reader := _reader_for(source)):
        raise InspectorError(f"{source.name} is not a tokenizer file. Open {_KNOWN}.")
    try:
        definition = reader(source, Preset.of(preset))
    except InspectorError as error:
        if not any(name in str(error) for name in (source.name, ".json", ".txt", ".jinja")):
            error.args = (f"{source.name}: {error}",)
        raise
    if definition.faults and not lenient:
        raise InspectorError(definition.faults[0].message)
    definition = training_record.with_counts(definition, source.path.parent)
    return definition if definition.name else replace(definition, name=_name_for(source.path))


def looks_like_tokenizer(path: Path) -> bool:
    """Say whether something that was dropped on the window is meant as a tokenizer rather than as text."""
    if path.is_dir():
        return True
    source = Source(path)
    if source.opening.startswith("{"):
        return (
            _is_vocabulary(source)
            or bool(_WHOLE_JSON.search(source.opening))
            or "tokenizer" in path.name.lower()
        )
    return _reader_for(source) is not None or path.suffix.lower() in (".gguf", ".model", ".tiktoken")


def holds_tokenizer(path: Path) -> bool:
    """Like `looks_like_tokenizer`, for where a folder could as well be one of texts."""
    try:
        return looks_like_tokenizer(_main_file(path) if path.is_dir() else path)
    except InspectorError:
        return False


def _name_for(path: Path) -> str:
    stem = _FORMAT_WORDS.sub(" ", path.stem).strip().replace(" ", "-")
    folder = path.absolute().parent
    if not stem and folder.parent.name == "snapshots":  # Hugging Face's cache
        return folder.parent.parent.name.removeprefix("models--").replace("--", "/")
    return stem or folder.name or path.name


def _single_files(folder: Path) -> list[Path]:
    found = []
    for path in sorted(files_in(folder).values())[:_MOST_FILES_TRIED]:
        with suppress(InspectorError):
            source = Source(path)
            # Only a model's first part has its tokenizer, and a projector for images has none.
            if not re.search(r"mmproj|-0*(?:[2-9]|[1-9]\d+)-of-\d+\.gguf$", path.name):
                is_json = source.opening.startswith("{")
                if (
                    _WHOLE_JSON.search(source.opening)
                    if is_json
                    else _reader_for(source) not in (None, _read_pair)
                ):
                    found.append(path)
    return [path for path in found if "config" not in path.name.lower()]


def _main_file(folder: Path) -> Path:
    if whole := files_in(folder).get("tokenizer.json"):
        return whole
    named_merges = [path for path in files_in(folder).values() if pair_finding.is_named_merges(path)]
    found = (
        sorted(named_merges)
        or _single_files(folder)
        or pair_finding.merges_in(folder)
        or pair_finding.vocabularies_in(folder)
    )
    found = found or [
        path for path in files_in(folder).values() if path.suffix.lower() in (".model", ".gguf")
    ]
    usual = [path for path in found if _PLAIN_NAMES.fullmatch(path.stem)]
    if len(usual or found) == 1:
        return (usual or found)[0]
    if found:
        names = ", ".join(path.name for path in found[:4])
        raise InspectorError(f"{folder} holds several tokenizers ({names}). Open one of those files.")
    raise InspectorError(f"{folder} holds no tokenizer. Choose a folder with {_KNOWN}.")


def _is_vocabulary(source: Source) -> bool:
    return pair_finding.looks_like_vocabulary(source) or pair_finding.is_named_vocabulary(source.path)


def _reader_for(source: Source) -> Reader | None:
    if source.head.startswith(gguf_header.MAGIC):
        return gguf_tokenizer.read
    if sentencepiece_model.looks_like(source):
        return _complete(sentencepiece_model.read)
    if minbpe.looks_like(source):
        return _complete(minbpe.read)
    if ranks.looks_like(source):
        return ranks.read
    if pair_finding.looks_like_merges(source) or pair_finding.is_named_merges(source.path):
        return _read_pair
    if source.opening.startswith("{") or pair_finding.is_named_vocabulary(source.path):
        return _read_json
    return vocab_txt.read if vocab_txt.looks_like(source) else None


def _complete(reader: Callable[[Source], Definition]) -> Reader:
    """Wrap the reader of a format that leaves nothing open, so that a preset can only overrule it."""
    return lambda source, preset: with_split(reader(source), preset.split) if preset.split else reader(source)


def _read_json(source: Source, preset: Preset) -> Definition:
    if isinstance(source.json.get("model"), dict):
        return _complete(tokenizer_json.read)(source, preset)
    if tekken.looks_like(source):
        return _complete(tekken.read)(source, preset)
    if not _is_vocabulary(source):
        raise InspectorError(f"{source.name} is JSON, but not a tokenizer. Open its folder, or {_KNOWN}.")
    folder = source.path.parent
    partner = pair_finding.partner_of(
        source.path, pair_finding.merges_in(folder), pair_finding.vocabularies_in(folder)
    )
    if partner is None:
        raise InspectorError(f"{source.name} has no merges beside it. Put its merges.txt in the same folder.")
    return vocab_merges.read(source, Source(partner), preset)


def _read_pair(source: Source, preset: Preset) -> Definition:
    folder = source.path.parent
    partner = pair_finding.partner_of(
        source.path, pair_finding.vocabularies_in(folder), pair_finding.merges_in(folder)
    )
    return vocab_merges.read(Source(partner) if partner else None, source, preset)

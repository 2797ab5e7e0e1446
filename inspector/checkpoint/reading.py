"""Opening a file or a folder as a Checkpoint: one format's reader, and then the configs."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from inspector import files
from inspector.checkpoint import chat_templates, conflicts
from inspector.checkpoint import file_names as names
from inspector.checkpoint.auto_tokenizer import completing, exact
from inspector.checkpoint.configs import Configs
from inspector.checkpoint.whole import Checkpoint, Origin
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.stages.patterns import Pattern
from inspector.errors import InspectorError
from inspector.formats import detect
from inspector.formats.base import Format, Hints, TokenizerFile
from inspector.formats.presets import TRANSFORMERS, NeedsPreset, Preset, with_split
from inspector.formats.source import Folder, Source
from inspector.formats.table import TOKENIZER_JSON, USUAL_NAMES

# A lenient reading leaves the broken part out and goes on. Any other refuses to open the tokenizer.
FATAL_CODES = ("merge-unknown-token",)
_FORMAT_WORDS = re.compile(
    r"(?i)(?:[-_. ]*(?:ggml|vocab|merges|encoder|tokenizer|spiece|sentencepiece|\.bpe|\.model))+[-_. ]*"
)


def read(path: Path, preset: str | None = None, *, lenient: bool = False) -> Checkpoint:
    with files.reading(path):
        is_folder = path.is_dir()
    if is_folder:
        return read_in(Folder.on_disk(path), None, preset, lenient=lenient)
    source = Source(path)
    source.refuse_placeholder()  # A missing file is reported as itself, and not as its folder.
    try:
        folder = Folder.on_disk(path.parent)
    except InspectorError:  # A file can be readable in a folder that cannot be listed.
        folder = Folder(path.parent, {})
    return read_in(folder, source, preset, lenient=lenient)


def read_in(
    folder: Folder, named: Source | None, preset: str | None = None, *, lenient: bool = False
) -> Checkpoint:
    """Read the named file of a folder, or with none the file that the folder as a whole stands for."""
    chosen = Preset.of(preset)
    if chosen.is_transformers:
        _refuse_lone_file(named)
        named = None
        main = exact.main_file(folder, Configs(folder))
    else:
        main = named or detect.main_file(folder)
    format = detect.format_of(main)
    try:
        file, configs = _file_and_configs(format, main, folder, chosen, by_folder=named is None)
        checkpoint = _checkpoint_of(file, main.path)
        if configs:
            checkpoint = configs.applied_to(checkpoint, states_roles=format is TOKENIZER_JSON)
            checkpoint = conflicts.noted(checkpoint, configs, file=file, format=format)
        if chosen.is_transformers:
            checkpoint = exact.applied(checkpoint, file, configs or Configs(folder))
    except InspectorError as error:
        if not any(name in str(error) for name in (main.name, ".json", ".txt", ".jinja")):
            error.args = (f"{main.name}: {error}",)
        raise
    fatal = [case for case in checkpoint.cases if case.code in FATAL_CODES]
    if fatal and not lenient:
        raise InspectorError(fatal[0].example.text)

    sources = [*file.sources, *(configs.sources if configs else ())]
    counts = _merge_counts(folder, checkpoint)
    if counts and (record := folder.get(names.TRAINING_RECORD)):
        sources.append(record)
    has_usual_name = main.name.lower() in USUAL_NAMES
    is_model_folder = bool(configs and (configs.tokenizer or "model_type" in configs.model))
    owns_folder = not format.holds_weights and (named is None or (has_usual_name and is_model_folder))
    documents = [] if format.holds_weights else [*sources]
    if configs and (owns_folder or has_usual_name):
        documents += _other_documents(folder)
    origin = Origin(
        main=main.path,
        format=file.variant or format.title,
        files=tuple(source.path for source in sources),
        documents=dict(_contents(folder, documents)),
        owns_folder=owns_folder,
        by_folder=named is None,
        preset=preset or "",
        weights=(main.path,) if format.holds_weights else _weights_in(folder, owns_folder),
    )
    return replace(checkpoint, origin=origin, merge_counts=counts)


def as_files_say(origin: Origin, documents: Folder | None = None) -> Checkpoint:
    """Read a checkpoint's documents again, the way that they were opened but with no preset and no edit."""
    documents = documents or origin.as_read()
    main = documents.get(origin.main.name)
    if main is None:
        raise InspectorError(f"{origin.main.name} is not held in memory. Open it again.")
    return read_in(documents, None if origin.by_folder else main)


def has_two_readings(checkpoint: Checkpoint) -> bool:
    """Say whether `AutoTokenizer` would open these same files, and has configs to go by."""
    origin = checkpoint.own_origin
    if origin is None or not origin.owns_folder:
        return False
    if origin.main.name.lower() == TOKENIZER_JSON.main_name:
        return len(origin.files) > 1
    return origin.by_folder and bool(checkpoint.tokenizer_class)


def _refuse_lone_file(named: Source | None) -> None:
    """A tokenizer's usual file stands for its folder. `AutoTokenizer` would never read any other."""
    if named and named.name.lower() not in USUAL_NAMES:
        raise NeedsPreset(
            f"The preset {TRANSFORMERS} is for a model's folder, and {named.name} is a file by itself. "
            "Open a folder, or leave the preset out."
        )


def _file_and_configs(
    format: Format, main: Source, folder: Folder, preset: Preset, *, by_folder: bool
) -> tuple[TokenizerFile, Configs | None]:
    """Read the tokenizer's own files. Return the configs too, if they are to be applied."""
    configs = Configs(folder) if format.uses_configs else None
    hints = configs.hints(preset) if configs else Hints(preset)
    file = format.read(main, folder, hints)
    if format.uses_templates:
        file = _with_templates_beside(file, folder)
    if file.ignores_configs:
        configs = None
    elif configs and (owner := _owner_of_configs(file, folder)) and not configs.fit(file.definition):
        configs = None
        file = format.read(main, folder, Hints(preset)).assuming(
            "configs",
            f"The configs in this folder do not fit {main.name}, so they are taken to be {owner}'s.",
        )
    elif configs and by_folder and format is not TOKENIZER_JSON and not preset.is_transformers:
        file = completing.completed(file, configs, hints)
    if preset.split and not format.applies_split:
        pattern = Pattern.named_or_written(preset.split)
        file = replace(file, definition=with_split(file.definition, pattern))
        file = file.assuming("split", f"The split was chosen when opening: {pattern.name or pattern.source}.")
    return file, configs


def _with_templates_beside(file: TokenizerFile, folder: Folder) -> TokenizerFile:
    """Take the folder's chat templates, unless they are another tokenizer's."""
    if _owner_of_configs(file, folder) and not Configs(folder).fit(file.definition):
        return file
    templates, sources = chat_templates.templates_in(folder)
    return replace(file, templates=templates, sources=(*file.sources, *sources)) if templates else file


def _owner_of_configs(file: TokenizerFile, folder: Folder) -> str:
    """Name the folder's own tokenizer, if this one only lies beside it under a name of its own."""
    if any(source.name.lower() in USUAL_NAMES for source in file.sources):
        return ""
    return next((name for name in USUAL_NAMES if folder.get(name)), "")


def _checkpoint_of(file: TokenizerFile, path: Path) -> Checkpoint:
    return Checkpoint(
        file.definition,
        name=file.name or _name_for(path),
        roles=file.roles,
        stop_ids=file.stop_ids,
        stop_reasons=file.stop_reasons,
        templates=file.templates,
        context_length=file.context_length,
        embedding_rows=file.embedding_rows,
        stored_settings=file.stored_settings,
        assumptions=file.assumptions,
        cases=file.cases,
    )


def _name_for(path: Path) -> str:
    """Name a tokenizer for its file, or for its folder if the file's name tells only the format."""
    stem = _FORMAT_WORDS.sub(" ", path.stem).strip().replace(" ", "-")
    folder = path.absolute().parent
    if not stem and folder.parent.name == "snapshots":  # Hugging Face's cache
        return folder.parent.parent.name.removeprefix("models--").replace("--", "/")
    return stem or folder.name or path.name


def training_record(folder: Folder) -> Source | None:
    """Return training.json if it is ours. One that is damaged or someone else's is no concern of ours."""
    with suppress(InspectorError):
        record = folder.get(names.TRAINING_RECORD)
        if record and isinstance(record.json.get("merge_counts"), list):
            return record
    return None


def _merge_counts(folder: Folder, checkpoint: Checkpoint) -> list[int]:
    record = training_record(folder)
    counts = record.json["merge_counts"] if record else []
    are_counts = all(type(count) is int and 0 <= count < 2**63 for count in counts)
    model = checkpoint.definition.model
    fit = isinstance(model, BpeSettings) and len(counts) == len(model.merges)
    return counts if are_counts and fit else []


def _other_documents(folder: Folder) -> list[Source]:
    """Return the files that had no say, but that a save must keep: other formats, and damaged configs."""
    found = [
        source
        for name, source in folder.sources.items()
        if names.is_tokenizer_file(name) or name in names.MODEL_CONFIGS
    ]
    record = training_record(folder)
    return [*found, record] if record else found


def _contents(folder: Folder, sources: list[Source]) -> Iterator[tuple[str, bytes]]:
    for source in sources:
        with suppress(InspectorError):  # A file that had no say cannot stop the tokenizer from opening.
            yield folder.name_of(source), source.data


def _weights_in(folder: Folder, owns_folder: bool) -> tuple[Path, ...]:
    if not owns_folder:
        return ()
    return tuple(source.path for name, source in folder.sources.items() if names.is_weights(name))

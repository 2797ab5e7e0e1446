"""Choosing the files that a tokenizer is saved as."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from inspector import files
from inspector.display import quoted
from inspector.engine.definition import Definition
from inspector.errors import InspectorError
from inspector.formats import vocab_txt
from inspector.formats.configs import CONFIG_NAME, ROLES, written_config
from inspector.formats.source import Source
from inspector.formats.tiktoken import writer as rank_writer
from inspector.formats.tokenizer_json import document as tokenizer_json
from inspector.formats.vocab_merges import own_settings
from inspector.formats.vocab_merges import pair as vocab_merges

# For each format, the name of its main file.
FORMATS = {
    "tokenizer-json": "tokenizer.json",
    "vocab-merges": "vocab.json",
    "tiktoken": "tokenizer.tiktoken",
    "vocab-txt": "vocab.txt",
}
_BY_ENDING = {
    "vocab.json": "vocab-merges",
    "merges.txt": "vocab-merges",
    "vocab.txt": "vocab-txt",
    ".json": "tokenizer-json",
    ".tiktoken": "tiktoken",
}

Files = dict[Path, bytes]


def _format_by_name(path: Path) -> str | None:
    return (
        None
        if path.is_dir()
        else next((f for end, f in _BY_ENDING.items() if path.name.lower().endswith(end)), None)
    )


def main_file(path: Path, format: str) -> Path:
    """Return the file that opens what `files_for` writes."""
    is_file = (
        _format_by_name(path)
        or (path.suffix and path.is_file())
        or (format == "tiktoken" and path.suffix == ".model")
    )
    if format in ("vocab-merges", "vocab-txt"):
        return (path.parent if _format_by_name(path) else path) / FORMATS[format]
    return path if is_file else path / FORMATS[format]


def files_for(definition: Definition, path: Path, format: str | None = None) -> Files:
    """Return the files that saving would write, so that the caller can ask before replacing any.

    With no format, a file's name decides. A folder gets tokenizer.json and the pair, or whichever can
    hold the tokenizer.
    """
    if (format := format or _format_by_name(path)) is None:
        return _every_usual_format(definition, path)
    if format not in FORMATS:
        raise InspectorError(
            f"There is no format named {quoted(format)}. Choose one of {', '.join(FORMATS)}."
        )
    main = main_file(path, format)
    if format == "tiktoken":
        return rank_writer.write(definition, main)
    contents, config = _contents(definition, format, main.name)
    return _in_folder(definition, main.parent, contents, config)


def _contents(definition: Definition, format: str, name: str) -> tuple[dict[str, bytes], dict[str, Any]]:
    if format == "vocab-merges":
        return vocab_merges.write(definition)
    if format == "vocab-txt":
        return vocab_txt.write(definition)
    return {name: tokenizer_json.write(definition)}, {"tokenizer_class": "PreTrainedTokenizerFast"}


def _every_usual_format(definition: Definition, folder: Path) -> Files:
    contents: dict[str, bytes] = {}
    config: dict[str, Any] = {}
    refusals = []
    for format in ("tokenizer-json", "vocab-merges"):
        try:
            more, more_config = _contents(definition, format, FORMATS[format])
            contents |= more
            config |= more_config
        except InspectorError as refusal:
            refusals.append(refusal)
    if not contents:
        raise refusals[0]
    if refusals and (stale := folder / "tokenizer.json").name not in contents and stale.exists():
        raise InspectorError(f"{stale} would be opened in place of this tokenizer. Choose another folder.")
    return _in_folder(definition, folder, contents, config)


def _in_folder(
    definition: Definition, folder: Path, contents: Mapping[str, bytes], config: dict[str, Any]
) -> Files:
    """Add tokenizer_config.json. Keys that are already there and say nothing of tokens are kept."""
    existing: dict[str, Any] = {}
    with suppress(InspectorError):
        existing = Source(folder / CONFIG_NAME).json
    outdated = {
        "additional_special_tokens",
        "extra_special_tokens",
        "add_bos_token",
        "add_eos_token",
        own_settings.KEY,
        *(f"{role}_token" for role in ROLES),
    }
    whole = (
        {key: value for key, value in existing.items() if key not in outdated}
        | written_config(definition)
        | config
    )
    return {folder / name: data for name, data in contents.items()} | {
        folder / CONFIG_NAME: files.json_bytes(whole)
    }

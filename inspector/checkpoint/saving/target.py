"""What the path that a user gives for a save stands for."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from inspector import files, outputs
from inspector.checkpoint import file_names as names
from inspector.checkpoint.whole import Checkpoint
from inspector.errors import InspectorError
from inspector.formats import detect, table
from inspector.formats.base import Format
from inspector.formats.source import Folder, Source


@dataclass(frozen=True, kw_only=True)
class Target:
    """Where a checkpoint is to go, and what is there now."""

    folder: Folder
    format: Format | None  # None leaves the choice to us
    file_name: str = ""  # if the user named a file rather than a folder
    in_place: bool = False  # The folder holds the very files that were read.
    alone: bool = False  # The folder is another tokenizer's, so nothing but the named file is touched.

    def main_name(self, format: Format) -> str:
        return self.file_name or format.main_name

    @property
    def has_own_name(self) -> bool:
        """Whether the file has a name of the user's, so that it is opened by that and not by its folder."""
        return bool(self.file_name) and self.file_name.lower() not in table.USUAL_NAMES


def target_for(checkpoint: Checkpoint, path: Path, format_id: str | None) -> Target:
    with files.reading(path):
        by_name = None if path.is_dir() else _format_by_name(path.name.lower())
        format = table.writable(format_id) if format_id else by_name
        is_file = bool(by_name) or _is_file_for(path, format)
        folder_path = path.parent if is_file else path
        if folder_path.exists() and not folder_path.is_dir():
            raise InspectorError(
                f"{folder_path} is a file. Give a folder, or a file name with a known ending."
            )
        outputs.refuse_hub_cache(folder_path)
        folder = Folder.on_disk(folder_path) if folder_path.exists() else Folder(folder_path, {})
    file_name = ""
    if format and is_file:
        file_name = path.name if _takes_any_name(format) else format.main_name
        _refuse_other_kinds(folder.path / file_name, checkpoint, format)
    target = Target(folder=folder, format=format, file_name=file_name)
    if target.has_own_name and belongs_to_another(folder, file_name):
        return Target(folder=folder, format=format, file_name=file_name, alone=True)
    return Target(
        folder=folder, format=format, file_name=file_name, in_place=_is_in_place(checkpoint, folder)
    )


def _format_by_name(name: str) -> Format | None:
    """A usual name, such as vocab.json, says more than an ending, such as .json."""
    by_name = (format for format in table.WRITABLE.values() if name.endswith(format.usual_names[0]))
    by_ending = (format for format in table.WRITABLE.values() if name.endswith(format.endings))
    return next(by_name, None) or next(by_ending, None)


def _takes_any_name(format: Format) -> bool:
    """Other programs know a format that has no ending of its own only by its usual names."""
    return bool(format.endings)


def _is_file_for(path: Path, format: Format | None) -> bool:
    if format is None or not _takes_any_name(format) or path.is_dir():
        return False
    # Meta calls its rank file tokenizer.model.
    usual_endings = {Path(name).suffix for usual in format.usual_names for name in usual}
    return path.suffix in usual_endings or (bool(path.suffix) and path.is_file())


def _refuse_other_kinds(path: Path, checkpoint: Checkpoint, format: Format) -> None:
    """Refuse a name that would put the tokenizer in place of a config, of weights or of its own source."""
    name = path.name.lower()
    if names.is_tokenizer_config(name) or name in names.MODEL_CONFIGS or names.is_weights(name):
        raise InspectorError(f"{path.name} is the name of another part of a model. Choose another name.")
    if checkpoint.origin:
        # A file may be saved over itself only in its own format.
        own = checkpoint.origin.files[:1] if checkpoint.format == format.title else ()
        outputs.refuse_inputs([path], (file for file in checkpoint.origin.files if file not in own))


def belongs_to_another(folder: Folder, file_name: str) -> bool:
    others = folder.changed({}, removed=[file_name, f"{file_name}.json"])
    if any(_is_tokenizer(source) for source in detect.leading_files(others)):
        return True
    has_configs = any(
        names.is_tokenizer_config(name) or name == names.MODEL_CONFIG for name in folder.sources
    )
    return has_configs and not folder.get(file_name)


def _is_tokenizer(source: Source) -> bool:
    with suppress(InspectorError):
        return detect.sniffed(source) is not None
    return False


def _is_in_place(checkpoint: Checkpoint, folder: Folder) -> bool:
    origin = checkpoint.origin
    if not (origin and origin.documents):
        return False
    with suppress(OSError):
        return folder.path.samefile(origin.folder)
    return False

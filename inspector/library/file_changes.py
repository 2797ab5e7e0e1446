"""Whether the files that a checkpoint was read from still hold what they held."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from inspector.checkpoint import file_names as names
from inspector.checkpoint.whole import Origin
from inspector.errors import InspectorError
from inspector.formats.source import MORE_TEMPLATES, Folder
from inspector.formats.tiktoken.writer import sidecar_of

# A GGUF has its tokenizer at the start, in far less than this. The weights that follow are too long to read.
_GGUF_BYTES_COMPARED = 64 << 20


@dataclass(frozen=True)
class FileState:
    """What a file holds."""

    digest: str
    status: tuple[int, ...] = ()  # While the disk reports the same, the file need not be read again.


States = Mapping[Path, FileState]


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def as_read(origin: Origin, on_disk: States) -> dict[Path, FileState]:
    """Return the states at opening. The disk, seen just afterwards, stands in for files that are not held."""
    if origin.folder.is_file():  # Ollama's documents are put together in memory, under their manifest's path.
        return dict(on_disk)
    held = {origin.folder / name: FileState(digest_of(data)) for name, data in origin.documents.items()}
    return {**on_disk, **held}


def on_disk(origin: Origin, earlier: States) -> dict[Path, FileState]:
    """Return the state of every file that had a say in the checkpoint, or would have one now."""
    states = {}
    for path in _files_with_a_say(origin):
        with suppress(OSError):  # A file that cannot be read is as good as deleted.
            found = path.stat()
            status = (found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns)
            if path in earlier and earlier[path].status == status:
                states[path] = earlier[path]
            elif path.is_file():
                states[path] = FileState(_digest_on_disk(path, is_gguf=path in origin.weights), status)
    return states


def _digest_on_disk(path: Path, *, is_gguf: bool) -> str:
    with path.open("rb") as file:
        if is_gguf:
            return digest_of(file.read(_GGUF_BYTES_COMPARED))
        return hashlib.file_digest(file, "sha256").hexdigest()


def _files_with_a_say(origin: Origin) -> set[Path]:
    paths = {origin.main, *origin.files, *(origin.folder / name for name in origin.documents)}
    if origin.main in origin.weights:
        return paths
    with suppress(InspectorError):  # The folder itself may be gone.
        for name, source in Folder.on_disk(origin.folder).sources.items():
            is_config = names.is_tokenizer_config(name) or name in names.MODEL_CONFIGS
            is_rival = (origin.by_folder or origin.owns_folder) and names.is_tokenizer_file(name)
            if is_config or is_rival or name == sidecar_of(origin.main.name.lower()):
                paths.add(source.path)
    return paths


def folders_of(origin: Origin) -> list[Path]:
    """Return the folders in which a file may appear. For one that is gone, that is the nearest above it."""
    folder = origin.folder.absolute()
    nearest = next((each for each in (folder, *folder.parents) if each.is_dir()), folder)
    return [nearest, folder / MORE_TEMPLATES]


def differences(before: States, now: States) -> dict[Path, str]:
    """Say what became of each file that differs."""
    found = {}
    for path in sorted({*before, *now}):
        old = before[path].digest if path in before else None
        new = now[path].digest if path in now else None
        if new == old:
            continue
        if old is None:
            found[path] = "is new"
        elif new is None:
            found[path] = "was deleted"
        else:
            found[path] = "has changed"
    return found

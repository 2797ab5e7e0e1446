"""The rest of a checkpoint's folder: small files that a save carries along, and weights that it does not."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from inspector import files, limits, paths
from inspector.checkpoint import file_names as names
from inspector.checkpoint.whole import Origin
from inspector.errors import InspectorError


class Companions(NamedTuple):
    """The files of a folder that are not the tokenizer's, by their paths from it."""

    carried: dict[str, bytes]
    left: list[str]  # all but the weights


def companions_of(origin: Origin, target: Path) -> Companions:
    """Take the folder's own files first, and then each subfolder that is small and holds no weights, whole."""
    found = Companions({}, [])
    try:
        entries = sorted(origin.folder.iterdir(), key=lambda entry: (entry.is_dir(), entry.name))
    except OSError:  # The folder has gone since it was read.
        return found
    for entry in entries:
        if _is_dealt_with(entry, origin) or Path(os.path.realpath(target)).is_relative_to(
            os.path.realpath(entry)
        ):
            continue
        contents = _small_contents(entry, origin.folder, found.carried)
        if contents is None:
            found.left.append(f"{entry.name}/" if entry.is_dir() else entry.name)
        else:
            found.carried.update(contents)
    return found


def _is_dealt_with(entry: Path, origin: Origin) -> bool:
    name = entry.name.lower()
    is_hidden = name.startswith(".") and name != ".gitattributes"  # such as .git, and our own backups
    is_document = any(document.partition("/")[0] == entry.name for document in origin.documents)
    return (
        is_hidden or is_document or names.is_weights(name) or name in (names.DOWNLOAD_RECEIPT, "__pycache__")
    )


def _files_under(entry: Path) -> Iterator[Path]:
    if entry.is_symlink() or not entry.is_dir():
        yield entry
        return
    for child in sorted(entry.iterdir()):
        yield from _files_under(child)


def _small_contents(entry: Path, folder: Path, carried: dict[str, bytes]) -> dict[str, bytes] | None:
    """Return the files at or under an entry, or None if any of them is not to be carried."""
    contents: dict[str, bytes] = {}
    room = limits.CARRIED_BYTES - sum(map(len, carried.values()))
    try:
        for path in _files_under(entry):
            name = path.relative_to(folder).as_posix()
            has_room = len(carried) + len(contents) < limits.CARRIED_FILES
            if not (has_room and _may_carry(path, name.lower(), folder)):
                return None
            contents[name] = files.read_bytes(path, min(room, limits.CARRIED_FILE_BYTES))
            room -= len(contents[name])
    except (OSError, InspectorError, RecursionError):
        return None
    return contents


def _may_carry(path: Path, name: str, folder: Path) -> bool:
    # Had this been a part of the tokenizer that was read, it would be a document. It could only mislead.
    is_another_tokenizers = names.is_tokenizer_file(name) or names.is_tokenizer_config(name)
    # A stranger's link could lead to a private file, which would then be shared with the saved folder.
    real = Path(os.path.realpath(path))
    stays_inside = real.is_relative_to(os.path.realpath(folder)) or paths.is_in_hub_cache(real)
    return path.is_file() and stays_inside and not (is_another_tokenizers or names.is_weights(name))

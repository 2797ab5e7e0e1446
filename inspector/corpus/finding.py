"""From paths, folders and globs to a list of files, in an order that never varies."""

import glob
import json
import os
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from inspector import files
from inspector.corpus.opening import FileRange
from inspector.errors import InspectorError
from inspector.progress import Progress, Work

_ENTRIES_PER_REPORT = 200
# What `datasets` writes beside the rows of one split, and beside the folders of several.
_SPLIT_RECORDS = {"state.json", "dataset_info.json"}
_SPLITS_RECORD = "dataset_dict.json"


class Skipped(NamedTuple):
    """A file that was left out, whole or in part, and why."""

    path: str
    reason: str


@dataclass
class Listing:
    """The files of a corpus, in the order in which they are read."""

    sizes: dict[Path, int] = field(default_factory=dict)
    source_of: dict[Path, int] = field(default_factory=dict)  # the index of the source that led to each
    skipped: list[Skipped] = field(default_factory=list)
    ranges: dict[Path, FileRange] = field(default_factory=dict)  # of the files that are read only in part

    @property
    def total_bytes(self) -> int:
        return sum(self.sizes.values())

    def by_own_names(self, skipped: Iterable[Skipped]) -> list[Skipped]:
        """Name files as this listing does, where they are named by their absolute paths."""
        names = {str(path.absolute()): str(path) for path in self.sizes}
        return [Skipped(names.get(path, path), reason) for path, reason in skipped]


def is_pattern(source: str) -> bool:
    return any(character in source for character in "*?[")


def _paths_named_by(source: str) -> list[Path]:
    """A source is a glob only if nothing has that very name."""
    path = Path(source).expanduser()
    if os.path.lexists(path):
        return [path]
    if not is_pattern(source):
        raise InspectorError(f"{source}: there is no such file or folder. Check the path.")
    matches = sorted(glob.glob(str(path), recursive=True))  # noqa: PTH207 (Path.glob takes no absolute pattern)
    if not matches:
        raise InspectorError(f"Nothing matches {source}. Check the pattern; ** also looks in subfolders.")
    return [Path(match) for match in matches]


def _is_hidden(path: Path, status: os.stat_result) -> bool:
    windows_attributes = getattr(status, "st_file_attributes", 0)
    return path.name.startswith(".") or bool(windows_attributes & stat.FILE_ATTRIBUTE_HIDDEN)


def _saved_shards(folder: Path) -> list[str] | None:
    """Return the names of the files of rows that `datasets` lists, or None if this is not its list."""
    try:
        state = json.loads(files.read_bytes(folder / "state.json"))
        return [str(shard["filename"]) for shard in state["_data_files"]]
    except (InspectorError, ValueError, LookupError, TypeError, RecursionError):
        return None


def _entries_to_read(folder: Path) -> tuple[list[Path], list[Skipped]]:
    """In a folder that `datasets` saved, only the shards are data: its caches hold the same rows again."""
    entries = {path.name: path for path in sorted(folder.iterdir())}
    shards = _saved_shards(folder) if entries.keys() >= _SPLIT_RECORDS else None
    if shards is None:
        return [path for name, path in entries.items() if name != _SPLITS_RECORD], []
    # Only a name that the folder holds is followed, so none can lead out of it.
    missing = [
        Skipped(str(folder / name), "listed in state.json, but missing")
        for name in shards
        if name not in entries
    ]
    unlisted = sorted(entries.keys() - _SPLIT_RECORDS - set(shards))
    others = [Skipped(str(folder / name), "not among the rows that state.json lists") for name in unlisted]
    return [entries[name] for name in shards if name in entries], missing + others


def _walk(root: Path, seen: set[object]) -> Iterator[tuple[Path, int] | Skipped]:
    """Yield each file with its size, depth first and by name. `seen` keeps links from repeating or looping."""
    waiting = [root]
    while waiting:
        path = waiting.pop()
        try:
            status = path.stat()
            # Some file systems have no inode numbers.
            identity = (status.st_dev, status.st_ino) if status.st_ino else path.resolve()
            if path != root and _is_hidden(path, status):
                yield Skipped(str(path), "hidden")
            elif identity in seen:
                if path.is_symlink():
                    yield Skipped(str(path), "a link to something that is already included")
            elif stat.S_ISDIR(status.st_mode):
                seen.add(identity)
                entries, left_out = _entries_to_read(path)
                yield from left_out
                waiting += reversed(entries)
            elif stat.S_ISREG(status.st_mode):
                seen.add(identity)
                yield path, status.st_size
            else:
                yield Skipped(str(path), "not an ordinary file")
        except OSError as error:
            yield Skipped(str(path), f"unreadable: {error.strerror}")


def find_files(sources: Iterable[str]) -> Work[Listing]:
    """List the files in these paths, folders and globs. A file that is named twice is listed once."""
    listing = Listing()
    seen: set[object] = set()
    # All names are resolved first, so that a mistyped one is refused before any long walk.
    roots = [(source, root) for source, name in enumerate(sources) for root in _paths_named_by(name)]
    for source, root in roots:
        for number, found in enumerate(_walk(root, seen), 1):
            if isinstance(found, Skipped):
                listing.skipped.append(found)
            else:
                path, size = found
                listing.sizes[path] = size
                listing.source_of[path] = source
            if number % _ENTRIES_PER_REPORT == 0:
                yield Progress("Finding files", len(listing.sizes), 0, "files")
    return listing

"""From paths, folders and globs to a list of files, in an order that never varies."""

import glob
import os
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from inspector.errors import InspectorError
from inspector.progress import Progress, Work


class Skipped(NamedTuple):
    path: str
    reason: str


@dataclass
class Listing:
    sizes: dict[Path, int] = field(default_factory=dict)
    source_of: dict[Path, int] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)

    @property
    def total_bytes(self) -> int:
        return sum(self.sizes.values())


def _named(source: str) -> list[Path]:
    path = Path(source).expanduser()
    if os.path.lexists(path):
        return [path]
    if not any(character in source for character in "*?["):
        raise InspectorError(f"{source}: there is no such file or folder. Check the path.")
    # Path.glob cannot take an absolute pattern.
    if not (matches := sorted(glob.glob(str(path), recursive=True))):  # noqa: PTH207
        raise InspectorError(f"Nothing matches {source}. Check the pattern; ** also looks in subfolders.")
    return [Path(match) for match in matches]


def _is_hidden(path: Path, status: os.stat_result) -> bool:
    return path.name.startswith(".") or bool(
        getattr(status, "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_HIDDEN
    )


def _walk(root: Path, seen: set[object]) -> Iterator[tuple[Path, int] | Skipped]:
    waiting = [root]
    while waiting:
        path = waiting.pop()
        try:
            status = path.stat()
            identity = (status.st_dev, status.st_ino) if status.st_ino else path.resolve()
            if path != root and _is_hidden(path, status):
                yield Skipped(str(path), "hidden")
            elif identity in seen:
                if path.is_symlink():
                    yield Skipped(str(path), "a link to something that is already included")
            elif stat.S_ISDIR(status.st_mode):
                seen.add(identity)
                waiting += sorted(path.iterdir(), reverse=True)
            elif stat.S_ISREG(status.st_mode):
                seen.add(identity)
                yield path, status.st_size
            else:
                yield Skipped(str(path), "not an ordinary file")
        except OSError as error:
            yield Skipped(str(path), f"unreadable: {error.strerror}")


def find_files(sources: Iterable[str]) -> Work[Listing]:
    """A file that is named twice is listed once."""
    listing, seen = Listing(), set[object]()
    for source, root in [(number, path) for number, name in enumerate(sources) for path in _named(name)]:
        for number, found in enumerate(_walk(root, seen), 1):
            if isinstance(found, Skipped):
                listing.skipped.append(found)
            else:
                listing.sizes[found[0]], listing.source_of[found[0]] = found[1], source
            if number % 200 == 0:
                yield Progress("Finding files", len(listing.sizes), 0, "files")
    return listing

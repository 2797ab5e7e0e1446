"""A folder's backups. Beside each lies a record of what its save wrote, so that the save can be undone safely."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path, PurePosixPath

from inspector import files, outputs
from inspector.errors import InspectorError
from inspector.formats.gguf.header import read_header
from inspector.formats.source import Source

OWN_FOLDER = ".token-inspector"
_VERSION = 1


def _fingerprint(data: bytes | None) -> str | None:
    return None if data is None else hashlib.sha256(data).hexdigest()


def record_of(written: Mapping[str, bytes | None], large_file: str = "") -> bytes:
    """`written` has None for a file that the save took away. Of a `large_file`, it has only the header."""
    fingerprints = {name: _fingerprint(data) for name, data in written.items()}
    return files.json_bytes({"version": _VERSION, "written": fingerprints, "large_file": large_file})


def record_path(backup: Path) -> Path:
    return backup.with_name(f"{backup.name}.json")


def free_path(folder: Path) -> Path:
    """Return the place for a new backup. The names sort by time."""
    stem = f"backup-{datetime.now():%Y-%m-%d-%H%M%S}"
    candidates = (folder / OWN_FOLDER / (stem if number == 1 else f"{stem}-{number}") for number in count(1))
    return next(path for path in candidates if not path.exists())


def names_in(folder: Path) -> Iterator[str]:
    return (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


@dataclass(frozen=True)
class Backup:
    """The files that one save replaced."""

    path: Path
    written: Mapping[str, str | None]  # the fingerprint of each file that the save wrote
    large_file: str  # the name of a GGUF, which is moved rather than read

    @property
    def folder(self) -> Path:
        return self.path.parent.parent

    @property
    def names(self) -> list[str]:
        return sorted(names_in(self.path))

    def concerns(self, path: Path) -> bool:
        """Several GGUFs may lie in one folder, beside a tokenizer's files."""
        return self.large_file == (path.name if path.suffix.lower() == ".gguf" else "")

    @property
    def is_last(self) -> bool:
        """Whether the files are still as its save left them."""
        try:
            return all(_fingerprint(self._on_disk(name)) == left for name, left in self.written.items())
        except InspectorError:
            return False

    def _on_disk(self, name: str) -> bytes | None:
        path = self.folder / name
        if not path.exists():
            return None
        return read_header(path)[1] if self.large_file else files.read_bytes(path)

    def forget(self) -> None:
        """Remove a backup whose file has been moved back."""
        record_path(self.path).unlink()
        self.path.rmdir()


def in_folder(folder: Path) -> list[Backup]:
    """Return the backups that can be restored, newest first."""
    found = []
    with suppress(OSError):
        records = (folder / OWN_FOLDER).glob("backup-*.json")
        for record in sorted(records, key=lambda path: (path.stat().st_mtime_ns, path.stem), reverse=True):
            with suppress(InspectorError):
                found += _read(record)
    return found


def _read(record: Path) -> list[Backup]:
    """A record may have come with a stranger's folder, so one that names anything outside it is passed over."""
    fields = Source(record).json
    written = fields.get("written")
    large_file = fields.get("large_file")
    path = record.with_suffix("")
    if fields.get("version") != _VERSION or not isinstance(written, dict) or large_file not in ("", *written):
        return []
    stays_inside = all(_is_plain_name(name) for name in written)
    has_links = path.is_symlink() or any(entry.is_symlink() for entry in path.rglob("*"))
    is_whole = path.is_dir() and set(names_in(path)) <= set(written)
    return [Backup(path, written, str(large_file))] if stays_inside and is_whole and not has_links else []


def _is_plain_name(name: str) -> bool:
    parts = PurePosixPath(name).parts
    return bool(parts) and not any(part in ("/", "..") or "\\" in part or ":" in part for part in parts)


def keep_large_file(path: Path, new_header: bytes | None) -> Path:
    """Put a GGUF that is about to be replaced into a backup, without copying it. Return the backup.

    `new_header` is that of the file which takes its place. Without it, no record is kept.
    """
    real = outputs.file_behind(path)
    backup = free_path(real.parent if real != path else path.parent)
    if backup.parent.is_symlink():
        raise InspectorError(f"{backup.parent} leads out of its folder. Remove that link, and save again.")
    backup.mkdir(parents=True)
    if new_header is not None:
        record_path(backup).write_bytes(record_of({real.name: new_header}, large_file=real.name))
    try:
        os.link(real, backup / real.name, follow_symlinks=False)  # The file is never missing from its place.
    except OSError:  # Some file systems have no links.
        real.replace(backup / real.name)
    return backup

"""What Hugging Face's libraries have downloaded. Their cache is only ever read.

They fetch one file at a time, so a snapshot may hold any part of its repository.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from inspector import paths
from inspector.checkpoint.file_names import OWN_CONFIG, is_weights
from inspector.errors import InspectorError
from inspector.formats.source import Folder, Source
from inspector.formats.table import TOKENIZER_JSON
from inspector.library import hub_files
from inspector.library.hub_names import MAIN
from inspector.library.remotes import Remote

_PATTERNS = (*(names[-1] for names in hub_files.NAME_SETS), *(f"*{ending}" for ending in hub_files.ENDINGS))


@dataclass(frozen=True)
class Cached:
    """A tokenizer in the cache."""

    main: Path  # its own file
    missing: list[str]  # files that the repository has or may have, and the cache has not
    is_other_revision: bool = False

    @property
    def is_complete(self) -> bool:
        return not (self.missing or self.is_other_revision)


def find(remote: Remote) -> Cached | None:
    """Look in the snapshot of the revision. Only for the main branch may the newest other one stand in."""
    storage = paths.hub_cache() / f"models--{remote.repository.replace('/', '--')}"
    with suppress(OSError):
        wanted = _snapshot_of(storage, remote.revision)
        snapshots = [wanted] if wanted else []
        if remote.revision == MAIN:
            snapshots += sorted(storage.glob("snapshots/*"), key=lambda path: -path.stat().st_mtime)
        for snapshot in snapshots:
            if main := _tokenizer_in(snapshot / remote.subfolder, remote.file):
                return Cached(main, missing_beside(main), is_other_revision=snapshot != wanted)
    return None


def _snapshot_of(storage: Path, revision: str) -> Path | None:
    with suppress(OSError, ValueError):
        return storage / "snapshots" / (storage / "refs" / revision).read_text("ascii").strip()
    if re.fullmatch("[0-9a-f]{7,40}", revision):
        return next(storage.glob(f"snapshots/{revision}*"), None)
    return None


def _tokenizer_in(folder: Path, named: str) -> Path | None:
    """Go by names alone, which is quick."""
    usual = (path for pattern in _PATTERNS for path in sorted(folder.glob(pattern)))
    candidates = [folder / named] if named else usual
    return next((path for path in candidates if path.is_file() and "mmproj" not in path.name), None)


def missing_beside(main: Path) -> list[str]:
    """Name the files that may belong with a tokenizer's own but were not fetched. Outside a cache there are none."""
    folder = main.absolute().parent
    snapshot = next(filter(_is_snapshot, (folder, *folder.parents)), None)
    if snapshot is None or is_weights(main.name):  # A GGUF holds all that it needs.
        return []
    storage = snapshot.parent.parent
    subfolder = "/".join(folder.relative_to(snapshot).parts)
    if listing := _listing(storage, snapshot.name):
        present = hub_files.inside(subfolder, listing)
        expected = [*hub_files.main_files(present), *hub_files.configs(present)]
        with suppress(InspectorError):
            expected += hub_files.class_files(present, Folder.on_disk(folder))
    else:
        # A library that asks for a file which the repository has not leaves an empty one of that name here.
        known_absent = storage / ".no_exist" / snapshot.name / subfolder
        partners = next((names for names in hub_files.NAME_SETS if main.name in names), ())
        possible = (TOKENIZER_JSON.main_name, *partners, *hub_files.CONFIGS)
        expected = [name for name in possible if name != OWN_CONFIG and not (known_absent / name).exists()]
    return [name for name in dict.fromkeys(expected) if not (folder / name).is_file()]


def _is_snapshot(folder: Path) -> bool:
    return folder.parent.name == "snapshots" and folder.parent.parent.name.startswith("models--")


def _listing(storage: Path, commit: str) -> list[str]:
    """Return the paths of all the repository's files, which `snapshot_download` records."""
    with suppress(InspectorError, KeyError, AttributeError):
        return list(Source(storage / "trees" / f"{commit}.json").json["files"].keys())
    return []


def tokenizers() -> Iterator[tuple[str, Path]]:
    for storage in sorted(paths.hub_cache().glob("models--*")):
        repository = storage.name.removeprefix("models--").replace("--", "/")
        if cached := find(Remote(repository, repository)):
            yield repository, cached.main

"""Changing several files of a folder at one stroke, so that a kill leaves it wholly old or wholly new.

No system call replaces two files at once, but one can replace a link that they all lead through:

1. The old and the new files are copied to `old/` and `new/` in a work folder, and a link `current` leads to `old`.
2. Each file in the folder is replaced by a link through `current`. Any program still reads the old content.
3. `current` is replaced by a link to `new`. This is the stroke.
4. Settling turns each link back into a file, and `old/` becomes the backup.

After a kill, the next save settles first, with whichever side `current` then leads to.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from inspector import outputs
from inspector.checkpoint.saving import backups
from inspector.checkpoint.saving.backups import OWN_FOLDER, names_in
from inspector.checkpoint.saving.plan import SavePlan
from inspector.display import listed
from inspector.errors import InspectorError

_SECONDS_TO_WAIT = 10  # for another save to the same folder


def commit(plan: SavePlan) -> list[str]:
    """Carry out a save. Return all that the user should be told of it."""
    if not (plan.writes or plan.retired or (plan.folder / OWN_FOLDER).exists()):
        return list(plan.notes)
    with outputs.writing(plan.folder), _locked(plan.folder):
        transaction = _Transaction(plan.folder)
        transaction.settle()
        plan.refuse_if_changed()
        try:
            transaction.prepare(plan)
            transaction.switch(plan)
        finally:
            backup = transaction.settle()
    if backup is None or not any(names_in(backup)):
        return list(plan.notes)
    moved = (
        f" Among them, {listed(plan.retired)} would have contradicted the new ones." if plan.retired else ""
    )
    return [*plan.notes, f"The files that were replaced are in {backup}.{moved}"]


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Keep other saves out of the folder. Afterwards, leave no folder of ours that is empty."""
    import filelock  # slow to import, and most runs save nothing

    own = folder / OWN_FOLDER
    if own.is_symlink() or (own / "saving").is_symlink():
        raise InspectorError(f"{own} leads out of its folder. Remove that link, and save again.")
    is_new = not folder.exists()
    own.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(own / "lock", timeout=_SECONDS_TO_WAIT):
            yield
    except filelock.Timeout:
        raise InspectorError(f"Another program is saving to {folder}. Try again when it is done.") from None
    finally:
        with suppress(OSError):
            if not (own / "saving").exists():
                (own / "lock").unlink(missing_ok=True)
            own.rmdir()
            if is_new:
                folder.rmdir()


class _Transaction:
    """The work folder of a save, in whatever state it is found."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._work = folder / OWN_FOLDER / "saving"
        self._old = self._work / "old"
        self._new = self._work / "new"
        self._links = self._work / "links"  # the user's own symbolic links, while ours stand in for them
        self._current = self._work / "current"
        self._record = self._work / "record.json"  # what undoing this save needs to know

    def prepare(self, plan: SavePlan) -> None:
        for side in (self._old, self._new):
            side.mkdir(parents=True)
        for name in (*plan.writes, *plan.retired):
            path = self._folder / name
            outputs.refuse_hub_cache(path.parent)
            outputs.refuse_unless_file(path)
            if path.exists():
                _write(self._old / name, path.read_bytes(), path.stat().st_mode)
                shutil.copystat(path, self._old / name)
        for name, data in plan.writes.items():
            old = self._old / name
            is_own_file = old.exists() and not _leads_to_cache(self._folder / name)
            _write(self._new / name, data, old.stat().st_mode if is_own_file else plan.modes.get(name))
        # An edit that only adds files replaces none, and can be undone all the same.
        is_edit = bool(plan.expected and (plan.writes or plan.retired))
        if not plan.restores and (is_edit or any(names_in(self._old))):
            _write(self._record, backups.record_of({**dict.fromkeys(plan.retired), **plan.writes}), None)

    def switch(self, plan: SavePlan) -> None:
        try:
            self._current.symlink_to(self._old.name, target_is_directory=True)
        except OSError:
            self._switch_without_links(plan)
            return
        linked = {}  # for each of the user's links, the file at its far end
        for name in (*plan.writes, *plan.retired):
            path = self._folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.is_symlink():
                linked[name] = outputs.file_behind(path)
                (self._links / name).parent.mkdir(parents=True, exist_ok=True)
                (self._links / name).symlink_to(path.readlink())
            self._replace_by_link(path, self._link_through_current(name))
        # The folder does not read these files just now, so they can change ahead of the stroke.
        outputs.write_files(
            {
                far: plan.writes[name]
                for name, far in linked.items()
                if name in plan.writes and far != self._folder / name
            }
        )
        self._replace_by_link(self._current, Path(self._new.name))

    def _switch_without_links(self, plan: SavePlan) -> None:
        """Where the file system has no links, the files change one by one, once the backup is complete."""
        self._work.joinpath("switched").touch()
        outputs.write_files({self._folder / name: data for name, data in plan.writes.items()})
        for name in plan.retired:
            (self._folder / name).unlink()

    def _link_through_current(self, name: str) -> Path:
        parent = os.path.realpath((self._folder / name).parent)
        return Path(os.path.relpath(Path(os.path.realpath(self._work), self._current.name, name), parent))

    def _replace_by_link(self, path: Path, destination: Path) -> None:
        spare = self._work / "spare"
        spare.unlink(missing_ok=True)
        spare.symlink_to(destination, target_is_directory=path == self._current)
        spare.replace(path)

    def settle(self) -> Path | None:
        """Make files of our links, and clear the work folder. Return the backup, if any file was replaced."""
        if not self._work.exists():
            return None
        went_through = self._work.joinpath("switched").exists()
        if self._current.is_symlink():
            went_through = self._current.readlink() == Path(self._new.name)
            for name in {*names_in(self._old), *names_in(self._new), *self._names_linked()}:
                self._settle_file(name, self._new if went_through else self._old)
        is_worth_keeping = self._old.exists() and (self._record.exists() or any(names_in(self._old)))
        backup = self._keep_backup() if went_through and is_worth_keeping else None
        shutil.rmtree(self._work)
        return backup

    def _names_linked(self) -> list[str]:
        return [
            path.relative_to(self._links).as_posix() for path in self._links.rglob("*") if path.is_symlink()
        ]

    def _settle_file(self, name: str, side: Path) -> None:
        path = self._folder / name
        if not (path.is_symlink() and path.readlink() == self._link_through_current(name)):
            return
        content = side / name
        users_link = self._links / name
        if not content.exists():
            path.unlink()
            with suppress(OSError):
                if path.parent != self._folder:
                    path.parent.rmdir()  # only if that was its last file
        elif users_link.is_symlink() and _holds(path.parent / users_link.readlink(), content.read_bytes()):
            self._replace_by_link(path, users_link.readlink())
        else:
            content.replace(path)

    def _keep_backup(self) -> Path:
        backup = self._old.replace(backups.free_path(self._folder))
        if self._record.exists():
            self._record.replace(backups.record_path(backup))
        return backup


def _write(path: Path, data: bytes, mode: int | None) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        if mode is not None:
            path.chmod(mode & 0o777)
        file.write(data)
        outputs.to_disk(file)


def _leads_to_cache(path: Path) -> bool:
    return path.is_symlink() and outputs.file_behind(path) == path


def _holds(path: Path, data: bytes) -> bool:
    with suppress(OSError):
        return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data
    return False

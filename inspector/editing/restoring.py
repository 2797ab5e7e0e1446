"""Undoing a save, from its backup."""

from pathlib import Path

from inspector import files, outputs
from inspector.checkpoint.saving import backups
from inspector.checkpoint.saving.backups import Backup
from inspector.checkpoint.saving.commit import commit
from inspector.checkpoint.saving.plan import SavePlan
from inspector.display import listed
from inspector.errors import InspectorError


def last_save(path: Path) -> Backup:
    """Return the backup of the save that left a folder, or a GGUF, as it is now."""
    folder = path if path.is_dir() else path.parent
    found = [backup for backup in backups.in_folder(folder) if backup.concerns(path)]
    for backup in found:
        if backup.is_last:
            return backup
    if found:
        raise InspectorError(
            f"The files in {folder} are not as any save left them, so none can be undone without losing something. "
            f"The newest backup is {found[0].path}: copy from it what you need."
        )
    raise InspectorError(f"{folder} has no backup. One is made whenever a save replaces a file.")


def restore(backup: Backup) -> list[str]:
    """Put the files back, and return what to tell the user. Those that this replaces go to a backup in turn."""
    if not backup.is_last:
        raise InspectorError(
            f"The files in {backup.folder} have changed since that save, so nothing was restored."
        )
    done = f"Restored {listed(list(backup.written))} in {backup.folder} to how it was before the save."
    if backup.large_file:
        path = backup.folder / backup.large_file
        with outputs.writing(path):
            kept = backups.keep_large_file(path, None)
            (backup.path / backup.large_file).replace(outputs.file_behind(path))
            backup.forget()
        return [done, f"The file that was replaced is in {kept}."]
    old_files = {name: files.read_bytes(backup.path / name) for name in backup.names}
    plan = SavePlan(
        folder=backup.folder,
        main=backup.folder,
        saved=tuple(old_files),
        writes=old_files,
        retired=tuple(name for name in backup.written if name not in old_files),
        restores=True,
    )
    return [done, *commit(plan)]

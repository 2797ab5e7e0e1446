"""The tokenizers that the user has trained, one folder each in the user's data folder."""

import re
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from inspector import paths
from inspector.checkpoint.file_names import TRAINING_RECORD
from inspector.errors import InspectorError
from inspector.progress import finish

if TYPE_CHECKING:  # Listing the runs should not have to import the trainer.
    from inspector.training.result import TrainingResult


def keep(learned: "TrainingResult", name: str, size: int | None = None) -> Path:
    """Save a run in a folder of its own, and return that."""
    from inspector.checkpoint.saving.commit import commit  # The window starts sooner without it.

    root = paths.user_data() / "trained"
    safe_name = re.sub(r"[^\w-]+", "-", name).strip("-")[:40] or "trained"
    stem = f"{safe_name}-{size or learned.size}"
    try:
        root.mkdir(parents=True, exist_ok=True)
        for number in count(1):
            folder = root / (stem if number == 1 else f"{stem} ({number})")
            with suppress(FileExistsError):
                folder.mkdir()  # This claims the name, even against another copy of the program.
                break
    except OSError as error:
        raise InspectorError(
            f"{root} cannot be written: {error.strerror}. Export the tokenizer elsewhere."
        ) from None
    try:
        commit(finish(learned.plan_save(folder, size=size)))
    finally:
        with suppress(OSError):
            folder.rmdir()  # only if nothing was written
    return folder


def folders() -> list[Path]:
    """Return the saved runs, newest first."""
    with suppress(OSError):
        records = (paths.user_data() / "trained").glob(f"*/{TRAINING_RECORD}")
        return [path.parent for path in sorted(records, key=lambda path: -path.stat().st_mtime)]
    return []

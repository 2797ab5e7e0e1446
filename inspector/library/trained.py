"""The tokenizers that the user has trained, one folder each in the user's data folder."""

import re
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from inspector import files, paths
from inspector.errors import InspectorError
from inspector.formats import saving, training_record

if TYPE_CHECKING:  # Listing the runs should not have to import the trainer.
    from inspector.training.result import TrainingResult


def files_for(
    learned: "TrainingResult", folder: Path, size: int | None = None, format: str | None = None
) -> saving.Files:
    tokenizer = saving.files_for(learned.definition(folder.name, size), folder, format)
    return tokenizer | {next(iter(tokenizer)).with_name(training_record.NAME): learned.record(size)}


def keep(learned: "TrainingResult", name: str, size: int | None = None) -> Path:
    """Save a run in a folder of its own, and return that."""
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
        files.write_files(files_for(learned, folder, size))
    finally:
        with suppress(OSError):
            folder.rmdir()  # only if nothing was written
    return folder


def folders() -> list[Path]:
    """Return the saved runs, newest first."""
    with suppress(OSError):
        records = (paths.user_data() / "trained").glob(f"*/{training_record.NAME}")
        return [path.parent for path in sorted(records, key=lambda path: -path.stat().st_mtime)]
    return []

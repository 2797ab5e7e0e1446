"""The tokenizers that the user has trained, one folder each in the user's data folder. Its name is the run's."""

import os
import re
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from inspector import paths
from inspector.checkpoint.file_names import TRAINING_RECORD
from inspector.display import quoted
from inspector.engine.stages.patterns import NAMED
from inspector.errors import InspectorError
from inspector.progress import finish

if TYPE_CHECKING:  # Listing the runs should not have to import the trainer.
    from inspector.training.options import Options
    from inspector.training.result import TrainingResult

MAX_NAME_BYTES = 200  # File systems allow 255, and a size or a number may be added.
_CORPUS_NAME_CHARACTERS = 24
_SPLIT_NAMES = {name: name for name in (*NAMED, "bert", "words")} | {"none": "unsplit"}
# What some system does not allow in a folder's name. A run should survive being copied to any of them.
_FORBIDDEN_CHARACTER = re.compile(r'[/\\:*?"<>|\x00-\x1f\x7f\ud800-\udfff]')
_DEVICE_NAME = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def root() -> Path:
    return paths.user_data() / "trained"


def default_name(corpus_name: str, options: "Options", size: int) -> str:
    """Name a run by its corpus, its model, the unusual options that change its tokens most, and its size."""
    parts = [_slug(corpus_name) or "text"]
    if options.extend:
        parts += ["extends", _slug(options.extend.name)]
    else:
        parts.append(options.model)
        if options.split != options.family.split:
            parts.append(_SPLIT_NAMES.get(options.split, "pattern"))
        if options.model == "wordpiece" and options.wordpiece_score == "frequency":
            parts.append("frequency")
        if options.end_of_word != "none":
            parts.append(options.end_of_word)
        if options.digits:
            parts.append(f"digits{options.digits}")
        parts += options.normalization
    return "-".join([*parts, str(size)])


def _slug(name: str) -> str:
    words = _FORBIDDEN_CHARACTER.sub(" ", name).replace(".", " ").split()
    return "-".join(words)[:_CORPUS_NAME_CHARACTERS].strip("-")


def check_name(name: str, *, renaming: Path | None = None) -> None:
    """Refuse a name that a folder cannot have, or that another run has."""
    if forbidden := _FORBIDDEN_CHARACTER.search(name):
        raise InspectorError(f"A run's name is its folder's, so it cannot hold {quoted(forbidden[0])}.")
    if not name or name != name.strip(". ") or _DEVICE_NAME.fullmatch(name):
        raise InspectorError(
            f"{quoted(name)} cannot be a folder's name. Choose another, with no dot at its start or end."
        )
    if len(name.encode()) > MAX_NAME_BYTES:
        raise InspectorError(f"A run's name can have at most {MAX_NAME_BYTES} bytes. Shorten it.")
    # Some file systems do not tell capitals from small letters.
    taken = {path.name.casefold() for path in root().glob("*") if path != renaming}
    if name.casefold() in taken:
        raise InspectorError(f"There is a run named {quoted(name)} already. Choose another name.")


def keep(learned: "TrainingResult", name: str, size: int | None = None) -> Path:
    """Save a run in a folder of its own, and return that. If the name is taken, a number is added."""
    from inspector.checkpoint.saving.commit import commit  # The window starts sooner without it.

    try:
        root().mkdir(parents=True, exist_ok=True)
        for number in count(1):
            folder = root() / (name if number == 1 else f"{name} ({number})")
            with suppress(FileExistsError):
                folder.mkdir()  # This claims the name, even against another copy of the program.
                break
    except OSError as error:
        raise InspectorError(
            f"{root()} cannot be written: {error.strerror}. Export the tokenizer elsewhere."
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
        records = root().glob(f"*/{TRAINING_RECORD}")
        return [path.parent for path in sorted(records, key=lambda path: -path.stat().st_mtime)]
    return []


def rename(folder: Path, name: str) -> Path:
    check_name(name, renaming=folder)
    try:
        return folder.rename(folder.with_name(name))
    except OSError as error:
        raise InspectorError(f"{folder} cannot be renamed: {error.strerror}.") from None


def delete(folder: Path) -> None:
    """Remove a run's folder with all that is in it. Of a link to a folder elsewhere, only the link goes."""
    try:
        if folder.is_symlink():
            folder.unlink()
        elif os.path.lexists(folder):
            shutil.rmtree(folder)
    except OSError as error:
        raise InspectorError(f"{error.filename or folder} cannot be deleted: {error.strerror}.") from None

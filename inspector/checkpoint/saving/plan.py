"""Working out a save: every file as it will be, opened again and checked, before anything is written."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from inspector import files, outputs
from inspector.checkpoint import file_names as names
from inspector.checkpoint import reading
from inspector.checkpoint.saving import verifying
from inspector.checkpoint.saving.companions import companions_of
from inspector.checkpoint.saving.staging import Stager
from inspector.checkpoint.saving.target import Target, target_for
from inspector.checkpoint.saving.tokenizer_files import Chooser
from inspector.checkpoint.whole import Checkpoint
from inspector.display import listed
from inspector.errors import InspectorError
from inspector.formats.source import Folder, Source
from inspector.progress import Progress, Work

WEIGHTS_LEFT = "The weights are not copied"


@dataclass(frozen=True, kw_only=True)
class SavePlan:
    """What a save will do to one folder. Files are named by their paths from it."""

    folder: Path
    main: Path  # what to open afterwards
    saved: tuple[str, ...]  # every file of the result, whether or not it changes
    writes: Mapping[str, bytes]  # those that are new or change
    retired: tuple[str, ...]  # files that would shadow or contradict the result, and so go to the backup
    modes: Mapping[str, int] = field(default_factory=dict)  # for new files that are copies
    notes: tuple[str, ...] = ()
    # For an edit in place: each file as it was read, or None for one that was not there.
    expected: Mapping[str, bytes | None] = field(default_factory=dict)
    restores: bool = False  # It undoes an earlier save.

    @property
    def existing(self) -> list[Path]:
        """The files that the user must allow us to replace."""
        paths = (self.folder / name for name in (*self.saved, *self.retired))
        return [path for path in paths if path.exists()]

    def describe(self) -> str:
        """Say what was done, once it has been."""
        if not (self.writes or self.retired):
            return f"{self.folder} already holds this tokenizer, so nothing was changed."
        names = listed(list(self.writes or self.saved), most=12)
        return f"Saved {names} in {self.folder}. Read back, it gives the same IDs on sample text."

    def refuse_if_changed(self) -> None:
        """Refuse to save over what another program has done since the files were read."""
        changed = [
            name
            for name, data in self.expected.items()
            if ((self.folder / name).exists() if data is None else not _is_there(name, data, self.folder))
        ]
        if changed:
            raise InspectorError(
                f"Something has changed {listed(changed)} in {self.folder} since it was opened, so nothing was "
                "saved. Save in a new place, or open it again and redo the edits."
            )

    def refuse_inputs(self, inputs: list[Path]) -> None:
        outputs.refuse_inputs((self.folder / name for name in (*self.writes, *self.retired)), inputs)


def plan_save(
    checkpoint: Checkpoint,
    path: Path,
    format_id: str | None = None,
    record: bytes | None = None,
    *,
    keep_formats: bool = False,
) -> Work[SavePlan]:
    """With no format, a file's name decides. `record` is the training.json of the run that made the tokenizer.

    With `keep_formats`, a folder gets the formats that the checkpoint has, and no others.
    """
    yield Progress("Preparing the files", 0, 0)
    target = target_for(checkpoint, path.expanduser(), format_id)
    baseline = _baseline(checkpoint)
    tokenizer_files = Chooser(checkpoint, baseline, target).choose(keep_formats=keep_formats)
    yield Progress("Opening the files again", 0, 0)
    stager = Stager(checkpoint, baseline, target, tokenizer_files, record)
    found = stager.patch_configs()
    yield from verifying.check_ids(checkpoint, found, tokenizer_files.main_name)

    contents, recoded = _readable_by_others(stager.contents(), target)
    notes = [*tokenizer_files.notes, *stager.notes(found)]
    if recoded:
        notes.append(f"Saved as plain UTF-8, which is all that other programs read: {listed(recoded)}.")
    contents |= _companions(checkpoint, target, contents, notes)
    contents = {_name_on_disk(name, target.folder): data for name, data in contents.items()}
    return SavePlan(
        folder=target.folder.path,
        main=found.origin.main if found.origin and stager.opens_by_name else target.folder.path,
        saved=tuple(contents),
        writes={
            name: data for name, data in contents.items() if not _is_there(name, data, target.folder.path)
        },
        retired=tuple(stager.retired()),
        modes=_modes(checkpoint, contents),
        notes=tuple(notes),
    )


def _baseline(checkpoint: Checkpoint) -> Checkpoint | None:
    """Return what the documents give by themselves. Whatever differs from that is an edit, or a preset's doing."""
    if checkpoint.origin:
        with suppress(InspectorError):  # A rank file may not open without a preset, and a GGUF is not held.
            return reading.as_files_say(checkpoint.origin)
    return None


def _readable_by_others(contents: dict[str, bytes], target: Target) -> tuple[dict[str, bytes], list[str]]:
    """Take byte-order marks and UTF-16 out of the copies in a new place. Name the files that had them."""
    recoded = {}
    for name, data in contents.items():
        if not target.in_place and json.detect_encoding(data) != "utf-8":
            with suppress(InspectorError):
                recoded[name] = files.decode_strictly(data, name).encode()
    return contents | recoded, list(recoded)


def _companions(
    checkpoint: Checkpoint, target: Target, contents: Mapping[str, bytes], notes: list[str]
) -> dict[str, bytes]:
    """Return the small files to carry along, and add to the notes what stays behind."""
    origin = checkpoint.origin
    if origin is None or target.in_place:
        return {}
    if origin.weights:
        notes.append(f"{WEIGHTS_LEFT}: {listed([path.name for path in origin.weights])}.")
    elif origin.as_read().get(names.MODEL_CONFIG):
        notes.append("The model's weights are not copied.")
    if target.file_name or not origin.owns_folder:
        return {}
    carried, left = companions_of(origin, target.folder.path)
    folder = target.folder.path
    clashing = [
        name
        for name, data in carried.items()
        if name in contents or ((folder / name).exists() and not _is_there(name, data, folder))
    ]
    if left:
        notes.append(f"Not copied, since they are large or not the tokenizer's: {listed(left)}.")
    if clashing:
        notes.append(f"Not copied, since the folder has its own: {listed(clashing)}.")
    return {
        name: data for name, data in carried.items() if name not in clashing and not (folder / name).exists()
    }


def _name_on_disk(name: str, folder: Folder) -> str:
    """A file that is there in another letter case is the one to replace."""
    source = folder.get(name)
    return folder.name_of(source) if source else name


def _is_there(name: str, data: bytes, folder: Path) -> bool:
    with suppress(InspectorError):
        return Source(folder / name).data == data
    return False


def _modes(checkpoint: Checkpoint, contents: Mapping[str, bytes]) -> dict[str, int]:
    """A copy is as private as its original, but can always be changed by its owner."""
    modes = {}
    for name in contents:
        with suppress(OSError):
            if checkpoint.origin:
                modes[name] = (checkpoint.origin.folder / name).stat().st_mode & 0o777 | 0o600
    return modes

"""Saving a history's edits: in place, or as a copy."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from inspector import paths
from inspector.checkpoint import file_names as names
from inspector.checkpoint import reading
from inspector.checkpoint.saving.commit import commit
from inspector.checkpoint.saving.plan import SavePlan, plan_save
from inspector.editing.changes import Change
from inspector.editing.gguf_saving import GgufPlan, plan_gguf, write_gguf
from inspector.editing.history import History
from inspector.editing.model_saving import (
    ModelPlan,
    plan_model,
    refuse_unless_new,
    with_surgery_noted,
    write_model,
)
from inspector.errors import InspectorError
from inspector.progress import Progress, Work


@dataclass(frozen=True, kw_only=True)
class PlannedSave:
    """A save that has been worked out, for the user to look over. Nothing has been written."""

    history: History
    plan: SavePlan | GgufPlan | ModelPlan
    in_place: bool
    changes: list[Change]


@dataclass(frozen=True, kw_only=True)
class Saved:
    """What a save did."""

    history: History  # After a save in place it has no unsaved changes.
    path: Path  # what to open
    messages: list[str]  # all that the user should be told, the main thing first


def why_not_in_place(history: History) -> str:
    """Return the reason why the edits can only be saved as a copy, if there is one."""
    origin = history.origin
    name = history.checkpoint.name
    if history.is_converted:
        return f"{name} has no files of its own that could hold these edits."
    rows = history.checkpoint.row_plan
    if history.checkpoint.rewrites_weights or (rows and rows.is_renumbered and origin.weights):
        return f"The edits change the rows of {name}, and its own weights are never overwritten."
    if paths.is_in_hub_cache(origin.main.parent):
        return f"{name} is in Hugging Face's cache, which other programs take to be as it was downloaded."
    if (origin.folder / names.DOWNLOAD_RECEIPT).exists():
        return f"{name} is a download, which its name must go on standing for."
    if origin.folder.name == "blobs" or history.steps[0].checkpoint.ollama:
        return f"{name} is in Ollama's store, which finds each file by the hash of its content."
    return ""


def _is_own_place(history: History, path: Path) -> bool:
    real = os.path.realpath(path)
    first = history.steps[0].checkpoint.origin
    return first is not None and real in (os.path.realpath(first.main), os.path.realpath(first.folder))


def plan(history: History, path: Path | None = None) -> Work[PlannedSave]:
    """With no path, the edits are saved in place."""
    yield Progress("Preparing the files", 0, 0)
    target = path.expanduser() if path else None
    in_place = target is None or _is_own_place(history, target)
    if in_place and (reason := why_not_in_place(history)):
        raise InspectorError(f"{reason} Save it in a new place.")
    result: SavePlan | GgufPlan | ModelPlan
    if history.is_gguf:
        result = plan_gguf(history, None if in_place else target)
    elif target is None or in_place:
        result = with_surgery_noted(_in_place(history), history.checkpoint)
    elif history.checkpoint.rewrites_weights:
        refuse_unless_new(target)
        small = yield from _as_copy(history, target)
        result = plan_model(history.checkpoint, small)
    else:
        result = yield from _as_copy(history, target)
    return PlannedSave(history=history, plan=result, in_place=in_place, changes=history.changes)


def _in_place(history: History) -> SavePlan:
    origin = history.origin
    on_disk = history.saved.documents
    documents = history.current.documents
    known = {name.lower() for name in on_disk}
    # A config that has appeared since would have a say in the result.
    absent = [name for name in (*names.TOKENIZER_CONFIGS, *names.MODEL_CONFIGS) if name not in known]
    result = SavePlan(
        folder=origin.folder,
        main=origin.folder if origin.by_folder else origin.main,
        saved=tuple(documents),
        writes={name: data for name, data in documents.items() if on_disk.get(name) != data},
        retired=tuple(name for name in on_disk if name not in documents),
        expected={**dict.fromkeys(absent), **on_disk},
    )
    result.refuse_if_changed()
    return result


def _as_copy(history: History, target: Path) -> Work[SavePlan]:
    checkpoint = history.checkpoint
    if checkpoint.as_transformers and checkpoint.own_origin:  # That is only a way to look at the files.
        checkpoint = replace(reading.as_files_say(checkpoint.own_origin), name=checkpoint.name)
    result = yield from plan_save(checkpoint, target, keep_formats=not history.is_converted)
    result.refuse_inputs(list(history.steps[0].checkpoint.files))
    return with_surgery_noted(result, history.checkpoint)


def carry_out(planned: PlannedSave) -> Work[Saved]:
    """Write the files. A cancel, or any error, leaves the old ones as they were."""
    history = planned.history
    if isinstance(planned.plan, GgufPlan):
        notes = yield from write_gguf(planned.plan)
    elif isinstance(planned.plan, ModelPlan):
        notes = yield from write_model(planned.plan)
    else:
        yield Progress("Writing the files", 0, 0)
        notes = commit(planned.plan)
    return Saved(
        history=replace(history, saved=history.current) if planned.in_place else history,
        path=planned.plan.main,
        messages=[planned.plan.describe(), *notes],
    )

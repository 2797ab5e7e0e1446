"""Writing a whole model whose vocabulary has changed. It is put together aside, and then takes its name."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from inspector import files, outputs
from inspector.checkpoint.saving.plan import WEIGHTS_LEFT, SavePlan
from inspector.checkpoint.whole import Checkpoint
from inspector.display import counted, file_size, listed
from inspector.editing.changes import Change
from inspector.errors import InspectorError
from inspector.formats.source import Source
from inspector.progress import Progress, Work
from inspector.weights import rewriting, weight_files
from inspector.weights.rewriting import Shard
from inspector.weights.row_plan import NEW, RowPlan
from inspector.weights.safetensors_file import INDEX_ENDING

ID_MAP = "token_id_map.json"
_ADAPTER_CONFIG = "adapter_config.json"


@dataclass(frozen=True, kw_only=True)
class ModelPlan:
    """All the files of a new folder."""

    main: Path
    small_files: Mapping[str, bytes]
    modes: Mapping[str, int]
    shards: list[Shard]
    notes: tuple[str, ...]

    @property
    def existing(self) -> list[Path]:
        return []

    @property
    def size(self) -> int:
        return sum(shard.size for shard in self.shards) + sum(map(len, self.small_files.values()))

    def describe(self) -> str:
        return f"Saved the whole model in {self.main}, {file_size(self.size)} with its weights."


def row_changes(checkpoint: Checkpoint) -> list[Change]:
    """Say what a save will do to the weights."""
    if not checkpoint.rewrites_weights:
        return []
    changes = []
    for tensor in checkpoint.planned_tensors().values():
        new_rows = int((tensor.plan.source_rows(tensor.source.rows) == NEW).sum())
        after = counted(tensor.rows, "row") + (f", {new_rows:,} of them started afresh" if new_rows else "")
        changes.append(Change(tensor.path.name, tensor.name, counted(tensor.source.rows, "row"), after))
    return changes


def with_surgery_noted(plan: SavePlan, checkpoint: Checkpoint) -> SavePlan:
    """Add to a save of the small files the map of the IDs, if they moved, and what the user must know."""
    rows = checkpoint.row_plan
    if rows is None:
        return plan
    plan = replace(plan, notes=(*plan.notes, *_surgery_notes(checkpoint, rows)))
    if not rows.is_renumbered:
        return plan
    id_map = files.json_bytes({"version": 1, "old_to_new": rows.new_id_of()}, indent=None)
    return replace(plan, saved=(*plan.saved, ID_MAP), writes={**plan.writes, ID_MAP: id_map})


def _surgery_notes(checkpoint: Checkpoint, rows: RowPlan) -> Iterator[str]:
    if not checkpoint.rewrites_weights:
        names = [path.name for path in checkpoint.origin.weights] if checkpoint.origin else []
        advice = (
            weight_files.pickle_advice(names) or "To change them too, edit a folder that has its safetensors."
        )
        yield f"Only the tokenizer has changed, and not the model's rows. {advice}"
    elif rows.started:
        yield f"{counted(len(rows.started), 'row')} started from a mean. Train the embeddings before relying on them."
    if rows.is_renumbered:
        yield f"The IDs have moved, and {ID_MAP} maps the old ones to the new. Tokenize any stored data again."
    is_other_model = rows.is_renumbered or len(checkpoint.definition.tokens) > rows.old_size
    if is_other_model and checkpoint.definition.notation.byte_level:
        yield "llama.cpp's converter tells a split by the IDs of a test text, so it may have to be told this one."


def plan_model(checkpoint: Checkpoint, small: SavePlan) -> ModelPlan:
    """`small` is the save of everything but the weights."""
    assert checkpoint.origin is not None
    planned = checkpoint.planned_tensors()
    weights = checkpoint.origin.weights
    shards = weight_files.safetensors_paths(weights)
    small_files = {name: data for name, data in small.writes.items() if name != _ADAPTER_CONFIG}
    main_name = weight_files.main_name([path.name for path in weights]) or ""
    if main_name.lower().endswith(INDEX_ENDING):
        small_files[main_name] = rewriting.index_for(Source(checkpoint.origin.folder / main_name), planned)
    stale = [path.name for path in weights if path not in shards and path.name != main_name]
    stale += [name for name in small.writes if name not in small_files]
    notes = [note for note in small.notes if not note.startswith(WEIGHTS_LEFT)]
    if stale:
        notes.append(f"Left out, since they are of the old vocabulary: {listed(stale, most=20)}.")
    result = ModelPlan(
        main=small.folder,
        small_files=small_files,
        modes=small.modes,
        shards=[rewriting.shard_for(path, planned) for path in shards],
        notes=tuple(notes),
    )
    outputs.refuse_if_no_room(result.main, result.size)
    return result


def refuse_unless_new(folder: Path) -> None:
    with outputs.writing(folder):
        if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
            raise InspectorError(
                f"{folder} is not empty, and a model with new weights needs a folder of its own. Name a new one."
            )


def write_model(plan: ModelPlan) -> Work[list[str]]:
    """Return all that the user should be told."""
    target = Path(os.path.realpath(plan.main))
    refuse_unless_new(target)
    with outputs.writing(plan.main):
        target.parent.mkdir(parents=True, exist_ok=True)
        aside = outputs.place_aside(target)
        try:
            aside.mkdir()
            yield from _write_files(plan, aside)
            with suppress(FileNotFoundError):
                target.rmdir()
            aside.rename(target)
        finally:
            shutil.rmtree(aside, ignore_errors=True)
    return list(plan.notes)


def _write_files(plan: ModelPlan, folder: Path) -> Work[None]:
    contents: dict[str, Iterable[bytes]] = {name: [data] for name, data in plan.small_files.items()}
    contents |= {shard.source.name: shard.blocks() for shard in plan.shards}
    modes = {shard.source.name: shard.source.stat().st_mode & 0o777 | 0o600 for shard in plan.shards}
    modes |= plan.modes
    progress = Progress("Writing the model", 0, plan.size, "bytes")
    for name, blocks in contents.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            if name in modes:
                path.chmod(modes[name])
            progress = yield from outputs.stream_to_disk(file, blocks, progress)

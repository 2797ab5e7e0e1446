"""Writing a GGUF with an edited header. The tensors are copied as a stream, byte for byte."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from inspector import files, outputs
from inspector.checkpoint.saving import backups
from inspector.display import file_size
from inspector.editing.history import History
from inspector.errors import InspectorError
from inspector.formats.gguf.header import parse
from inspector.progress import Progress, Work


@dataclass(frozen=True, kw_only=True)
class GgufPlan:
    """What a save will do to one GGUF."""

    source: Path
    main: Path  # the file to write
    old_header: bytes  # as the source had it when it was read
    header: bytes
    old_data_start: int
    data_start: int
    notes: tuple[str, ...] = ()

    @property
    def existing(self) -> list[Path]:
        return [self.main] if self.main.exists() else []

    @property
    def changes_nothing(self) -> bool:
        return self.main == self.source and self.header == self.old_header

    def describe(self) -> str:
        if self.changes_nothing:
            return f"{self.main} already holds this tokenizer, so nothing was changed."
        return f"Saved {self.main}. Its tensors are the same, byte for byte."

    def refuse_if_changed(self) -> None:
        with files.reading(self.source), self.source.open("rb") as file:
            opening = file.read(len(self.old_header))
        if opening != self.old_header:
            raise InspectorError(
                f"{self.source} has changed since it was opened, so nothing was saved. "
                "Open it again, and redo the edits."
            )


def plan_gguf(history: History, target: Path | None) -> GgufPlan:
    """A target that is a folder, or has no ending, gets the file under its own name."""
    source = history.origin.main
    main = target or source
    if target and (target.is_dir() or not target.suffix):
        main = target / (source.name if source.suffix else "model.gguf")
    elif target and target.suffix.lower() != ".gguf":
        raise InspectorError(
            f"{target.name} does not end in .gguf. Give such a name, or convert the tokenizer to another format."
        )
    outputs.refuse_hub_cache(main.parent)
    old_header = history.saved.documents[source.name]
    header = history.current.documents[source.name]
    parsed = parse(header, source.name)
    parts = parsed.values.get("split.count", 0)
    is_one_of_several = isinstance(parts, int) and parts > 1 and main != source
    note = f"It is the first of {parts} parts. Put copies of the others beside it, with names to match."
    result = GgufPlan(
        source=source,
        main=main,
        old_header=old_header,
        header=header,
        old_data_start=parsed.padded(len(old_header)),  # No edit changes the alignment.
        data_start=parsed.padded(len(header)),
        notes=(note,) if is_one_of_several else (),
    )
    result.refuse_if_changed()
    return result


def write_gguf(plan: GgufPlan) -> Work[list[str]]:
    """Return all that the user should be told. The file that is replaced goes to the backup."""
    if plan.changes_nothing:
        return []
    plan.refuse_if_changed()
    with files.reading(plan.source):
        size = plan.source.stat().st_size
    new_size = plan.data_start + max(size - plan.old_data_start, 0)
    outputs.refuse_if_no_room(plan.main, new_size)
    backup = None
    with outputs.replacing(plan.main) as file:
        progress = Progress("Copying the tensors", 0, new_size, "bytes")
        yield from outputs.stream_to_disk(file, _blocks(plan, size), progress)
        plan.refuse_if_changed()
        if plan.main.exists():
            backup = backups.keep_large_file(plan.main, plan.header)
    if backup is None:
        return list(plan.notes)
    return [
        *plan.notes,
        f"The file that was replaced is in {backup}. Delete it there to free {file_size(size)}.",
    ]


def _blocks(plan: GgufPlan, size: int) -> Iterator[bytes]:
    yield plan.header
    if size >= plan.old_data_start:  # A file with no tensors may end without padding.
        yield bytes(plan.data_start - len(plan.header))
        yield from files.read_stretch(plan.source, plan.old_data_start, size - plan.old_data_start)

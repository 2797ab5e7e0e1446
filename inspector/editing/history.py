"""A checkpoint's edits so far. A History is immutable, so that a thread can make the next one."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from inspector import paths
from inspector.checkpoint import reading
from inspector.checkpoint.saving.plan import plan_save
from inspector.checkpoint.saving.target import belongs_to_another
from inspector.checkpoint.saving.tokenizer_files import same_definition
from inspector.checkpoint.whole import Checkpoint, Origin
from inspector.editing.changes import Change, Documents, changes_between
from inspector.editing.draft import Draft
from inspector.editing.edits import Edit
from inspector.editing.folder_draft import FolderDraft
from inspector.editing.gguf_draft import GgufDraft
from inspector.editing.model_saving import row_changes
from inspector.errors import InspectorError
from inspector.formats import detect
from inspector.formats.gguf.header import read_header
from inspector.formats.source import Folder, Source
from inspector.formats.table import GGUF, RANK_FILE, USUAL_NAMES
from inspector.progress import Progress, Work
from inspector.weights.row_plan import RowPlan


@dataclass(frozen=True)
class Step:
    """The documents after an edit, and what reading them gives."""

    title: str  # of the edit
    documents: Documents
    checkpoint: Checkpoint
    notes: tuple[str, ...] = ()  # what the user should know of the edit

    def is_same_as(self, other: "Step") -> bool:
        return self.documents == other.documents and self.checkpoint.row_plan is other.checkpoint.row_plan


@dataclass(frozen=True, kw_only=True)
class History:
    """The steps from the checkpoint as it was opened. Those after `position` have been undone."""

    origin: Origin  # how the documents are read
    steps: tuple[Step, ...]
    position: int = 0
    saved: Step  # the one that is on disk
    is_converted: bool = False  # Its own files could not hold an edit, so the documents were made for it.

    @property
    def current(self) -> Step:
        return self.steps[self.position]

    @property
    def checkpoint(self) -> Checkpoint:
        return self.current.checkpoint

    @property
    def is_gguf(self) -> bool:
        return self.origin.format == GGUF.title

    @property
    def is_modified(self) -> bool:
        return not self.current.is_same_as(self.saved)

    @cached_property
    def changes(self) -> list[Change]:
        return [*changes_between(self.saved.documents, self.current.documents), *row_changes(self.checkpoint)]

    @property
    def undo_title(self) -> str:
        """It is empty if there is nothing to undo."""
        return self.current.title

    @property
    def redo_title(self) -> str:
        undone = self.steps[self.position + 1 :]
        return undone[0].title if undone else ""

    def undone(self) -> "History":
        return replace(self, position=self.position - 1) if self.undo_title else self

    def redone(self) -> "History":
        return replace(self, position=self.position + 1) if self.redo_title else self

    def edited(self, edits: Sequence[Edit], title: str = "") -> Work["History"]:
        """Apply edits as one step. If any is refused, none is applied."""
        step = replace(self.current, notes=())
        for number, edit in enumerate(edits):
            yield Progress(edit.describe(), number, len(edits), "edits")
            step = self._after(edit, step)
        return self.followed_by(step, title or "; ".join(edit.describe() for edit in edits))

    def followed_by(self, step: Step, title: str) -> "History":
        """Take the outcome of any number of edits as one step, unless it changes nothing."""
        if step.is_same_as(self.current):
            return self
        steps = (*self.steps[: self.position + 1], replace(step, title=title))
        return replace(self, steps=steps, position=self.position + 1)

    def _after(self, edit: Edit, step: Step) -> Step:
        draft = self._draft(step)
        edit.apply(draft, step.checkpoint)
        before = step.checkpoint
        rows = edit.planned_rows(before)
        if self.is_converted:  # The weights beside its first files are not the documents'.
            before = replace(before, origin=self.origin).running_as(before)
        if rows and rows is not before.row_plan:
            _follow_rows(draft, before, rows)
        documents = draft.documents()
        checkpoint = before
        if documents != step.documents:
            checkpoint = _sharing(_read(self.origin, documents), before)
        checkpoint = checkpoint.with_rows(rows)
        if not edit.is_in(checkpoint):
            reader = "llama.cpp" if self.is_gguf else f"the class {checkpoint.tokenizer_class or 'in force'}"
            raise InspectorError(
                f"“{edit.describe()}” would have no effect on {self.origin.main.name}, since {reader} overrules "
                "it. Nothing was changed. Save it as tokenizer.json first, and edit that."
            )
        return Step(edit.describe(), documents, checkpoint, (*step.notes, *edit.cautions(before)))

    def _draft(self, step: Step) -> Draft:
        if self.is_gguf:
            name = self.origin.main.name
            return GgufDraft(name, step.documents[name], step.checkpoint)
        # The first checkpoint of a converted one still names its old files.
        checkpoint = replace(step.checkpoint, origin=self.origin)
        return FolderDraft(Folder(self.origin.folder, {}).changed(step.documents), checkpoint)


def _follow_rows(draft: Draft, checkpoint: Checkpoint, rows: RowPlan) -> None:
    """Give the config the height that the table will have. Weights that cannot be rewritten refuse the edit."""
    if checkpoint.has_whole_weights:
        old_rows = checkpoint.find_tables().input.rows
        draft.set_vocab_size(old_rows, checkpoint.with_rows(rows).find_tables().input.rows)


def begin(checkpoint: Checkpoint) -> Work[History]:
    """Return a history with no edits."""
    yield Progress("Reading the files", 0, 0)
    origin = checkpoint.own_origin
    if origin and origin.format == GGUF.title:
        _, header = read_header(origin.main)
        return _unedited(checkpoint, origin, {origin.main.name: header})
    if origin and _holds_edits(origin, checkpoint):
        return _unedited(checkpoint, origin, origin.documents)
    # Nothing is ever written to this folder. It only gives the documents a place.
    plan = yield from plan_save(checkpoint, paths.user_data() / "unsaved")
    converted = reading.read_in(Folder(plan.folder, {}).changed(plan.writes), None).origin
    assert converted is not None
    return replace(_unedited(checkpoint, converted, converted.documents), is_converted=True)


def _unedited(checkpoint: Checkpoint, origin: Origin, documents: Documents) -> History:
    first = Step("", documents, checkpoint)
    return History(origin=origin, steps=(first,), saved=first)


def _holds_edits(origin: Origin, checkpoint: Checkpoint) -> bool:
    """Say whether the checkpoint is just what its documents give, and they are its own and can take configs."""
    main = origin.as_read().get(origin.main.name)
    if main is None:
        return False
    format = detect.format_of(main)
    if format is RANK_FILE or not format.uses_configs or _lies_beside_another(origin.main):
        return False
    again = _read(origin, origin.documents)
    same_facts = (again.roles, again.stop_ids) == (checkpoint.roles, checkpoint.stop_ids)
    same_templates = again.templates == checkpoint.templates
    return same_facts and same_templates and same_definition(again.definition, checkpoint.definition)


def _lies_beside_another(main: Path) -> bool:
    with suppress(InspectorError):  # The folder may have gone, or never have been on disk.
        is_usual = main.name.lower() in USUAL_NAMES
        return not is_usual and belongs_to_another(Folder.on_disk(main.parent), main.name)
    return False


def _read(origin: Origin, documents: Documents) -> Checkpoint:
    weights = {path.name.lower(): Source(path) for path in origin.weights}
    folder = Folder(origin.folder, weights).changed(documents)
    named = None if origin.by_folder else folder.get(origin.main.name)
    if named is None and not origin.by_folder:
        raise InspectorError(f"{origin.main.name} is the file that is open, so it must stay.")
    return reading.read_in(folder, named, origin.preset or None, lenient=True)


def _sharing(new: Checkpoint, old: Checkpoint) -> Checkpoint:
    """Most edits leave the tokens alone. Their steps then share one definition and one pipeline."""
    same_processor = new.definition.post_processor.original == old.definition.post_processor.original
    new = replace(
        new,
        name=old.name,
        is_edited=True,
        notices=new.notices or old.notices,
        hub_name=old.hub_name,
        fetched_tables=old.fetched_tables,
    )
    if same_processor and same_definition(new.definition, old.definition):
        return new.running_as(old)
    return new

"""A checkpoint as a whole."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from inspector.checkpoint.ollama_settings import OllamaSettings
from inspector.engine.definition import Definition
from inspector.engine.pipeline import Pipeline
from inspector.errors import InspectorError
from inspector.findings import Case
from inspector.formats.base import Roles
from inspector.formats.source import Folder
from inspector.formats.templates import ChatTemplate
from inspector.weights import placing, weight_files
from inspector.weights.row_plan import PlannedTensor, RowPlan
from inspector.weights.tables import Tables, find_tables


@dataclass(frozen=True, kw_only=True)
class Origin:
    """The files that a checkpoint was read from. An edit never changes them: saving patches them."""

    main: Path  # the tokenizer's own file
    format: str  # its title
    files: tuple[Path, ...]  # those that had a say in what was read
    # The bytes of those and of the tokenizer's other files, by their paths from the folder. A GGUF is not held.
    documents: Mapping[str, bytes]
    owns_folder: bool  # The rest of the folder belongs with it, as opposed to lying beside it.
    by_folder: bool = False  # The folder was opened, so its class had a say in what the files leave open.
    preset: str = ""  # with which it was read
    weights: tuple[Path, ...] = ()

    @property
    def folder(self) -> Path:
        return self.main.parent

    def as_read(self) -> Folder:
        """Return the documents as a folder, whatever has happened on disk since."""
        return Folder(self.folder, {}).changed(self.documents)


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """A tokenizer, and all that its files and the model's say about it. It is immutable: an edit is a copy."""

    definition: Definition
    name: str = ""
    origin: Origin | None = None  # None for one that was made here
    roles: Roles = field(default_factory=dict)
    # Special tokens that a config names for templates, by names that do not end in _token as roles' do.
    named_tokens: Mapping[str, str] = field(default_factory=dict)
    stop_ids: tuple[int, ...] = ()  # where the model's own files stop generation
    # Why, by ID, where a program has rules of its own: "llama.cpp knows it by name".
    stop_reasons: Mapping[int, str] = field(default_factory=dict)
    templates: Mapping[str, ChatTemplate] = field(default_factory=dict)  # by name; "default" is the usual one
    ollama: OllamaSettings | None = None  # if it is one of Ollama's models
    tokenizer_class: str = ""  # by which `transformers` reads it
    as_transformers: bool = False  # It was read as that class reads it, and not as the files say.
    is_edited: bool = False  # since it was opened
    is_extension: bool = False  # Training added merges to it, so its origin is that of its base.
    padding_side: str = ""  # if a config gives one
    context_length: int | None = None
    embedding_rows: int | None = None  # as a config or a GGUF's keys give it
    row_plan: RowPlan | None = None  # what edits of the vocabulary do to the model's rows
    hub_name: str = ""  # by which it was opened, if it is a model on the hub
    fetched_tables: Path | None = None  # a file with only the embedding tables of a model on the hub
    # What the file stores and counting ignores: truncation, padding and dropout.
    stored_settings: Mapping[str, str] = field(default_factory=dict)
    # What the files left open, by topic, and what was assumed about it.
    assumptions: Mapping[str, str] = field(default_factory=dict)
    cases: tuple[Case, ...] = ()  # faults that were noticed in reading
    merge_counts: Sequence[int] = ()  # how often each merge occurred in training, if that is known
    notices: tuple[str, ...] = ()  # what anyone who counts with this tokenizer should know

    @cached_property
    def pipeline(self) -> Pipeline:
        """The running tokenizer. It is built on first use, so that a broken checkpoint can still be checked."""
        return Pipeline(self.definition)

    @property
    def _weights(self) -> tuple[Path, ...]:
        return self.origin.weights if self.origin else ()

    @property
    def has_whole_weights(self) -> bool:
        """Whether the model lies beside the tokenizer, in files that can be rewritten."""
        return weight_files.main_name([path.name for path in self._weights]) is not None

    @property
    def rewrites_weights(self) -> bool:
        return self.row_plan is not None and self.has_whole_weights

    def find_tables(self, chosen: str | None = None) -> Tables:
        """Read the headers of the weights, and return the tables as any edits will leave them.

        `chosen` names the input table, where its name is none that we know.
        """
        size = self.definition.next_id
        if self.fetched_tables and not self.rewrites_weights:
            return find_tables(weight_files.tensors_in([self.fetched_tables]), size, chosen)
        tensors = weight_files.tensors_in(self._weights)
        tables = find_tables(tensors, size, chosen)
        return placing.planned_tables(tensors, tables, self.row_plan) if self.row_plan else tables

    @property
    def row_count(self) -> int | None:
        """How many rows the embedding has: by the weights if they can be read, and else by the config."""
        try:
            return self.find_tables().input.rows
        except InspectorError:
            return self.embedding_rows

    def planned_tensors(self) -> dict[str, PlannedTensor]:
        """Return the tensors that the edits change, by name."""
        if not (self.row_plan and self.has_whole_weights):
            return {}
        tensors = weight_files.tensors_in(self._weights)
        return placing.planned_tensors(tensors, find_tables(tensors, self.row_plan.old_size), self.row_plan)

    def with_rows(self, plan: RowPlan | None) -> "Checkpoint":
        if plan is self.row_plan:
            return self
        copy = replace(self, row_plan=plan)
        if plan and plan.is_renumbered:  # The hub's tables are for the old IDs.
            copy = replace(copy, hub_name="", fetched_tables=None)
        return copy.running_as(self)

    def running_as(self, other: "Checkpoint") -> "Checkpoint":
        """Return a copy that shares the definition and the pipeline of another, whose definition is equal."""
        copy = replace(self, definition=other.definition)
        if "pipeline" in vars(other):
            vars(copy)["pipeline"] = other.pipeline
        return copy

    def __getstate__(self) -> dict[str, Any]:
        """Another process builds its own pipeline sooner than it could be sent one."""
        return {name: value for name, value in vars(self).items() if name != "pipeline"}

    @property
    def own_origin(self) -> Origin | None:
        """The files that a save or a restore may replace. An extension's origin belongs to its base."""
        return None if self.is_extension else self.origin

    @property
    def format(self) -> str:
        return self.origin.format if self.origin else ""

    @property
    def files(self) -> tuple[Path, ...]:
        return self.origin.files if self.origin else ()

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.notices, *self.assumptions.values())

    def role_id(self, role: str) -> int | None:
        return self.definition.id_of(self.roles.get(role))

    def adds(self, role: str) -> bool:
        """Say whether encoding with special tokens puts "bos" before each text, or "eos" after it."""
        before, after = self.definition.post_processor.sides
        return self.role_id(role) in (before if role == "bos" else after)

    @property
    def ending_ids(self) -> set[int]:
        """The stop tokens and EOS: all that some program takes as the end of a reply."""
        eos = self.role_id("eos")
        return {*self.stop_ids} if eos is None else {*self.stop_ids, eos}

    @property
    def token_variables(self) -> dict[str, str]:
        """The special tokens, by the names that a chat template knows them by."""
        return {**self.named_tokens, **{f"{role}_token": text for role, text in self.roles.items()}}

    def own_template(self, *, tools: bool) -> ChatTemplate | None:
        """Choose among the named templates as `transformers` does. Where it finds no default, take the first."""
        preferred = ("tool_use", "default") if tools else ("default",)
        for name in (*preferred, *self.templates):
            if name in self.templates:
                return self.templates[name]
        return None

    def with_special_token(self, text: str) -> "Checkpoint":
        return replace(self, definition=self.definition.with_special_token(text))

    def with_role(self, role: str, text: str) -> "Checkpoint":
        """A token that has a role is special, as it is in `transformers`."""
        return replace(self.with_special_token(text), roles={**self.roles, role: text})

    def with_template(self, template: ChatTemplate) -> "Checkpoint":
        return replace(self, templates={**self.templates, "default": template})
